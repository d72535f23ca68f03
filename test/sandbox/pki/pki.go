// Package pki makes the certificates, keys and kubeconfigs of the sandbox's API servers.
package pki

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"
)

const validity = 365 * 24 * time.Hour

// KeyPair is a certificate and its private key.
type KeyPair struct {
	CertPEM, KeyPEM []byte
}

// TLS returns the pair in the form that a tls.Config takes.
func (p KeyPair) TLS() (tls.Certificate, error) { return tls.X509KeyPair(p.CertPEM, p.KeyPEM) }

// Write stores the pair as dir/name.crt and dir/name.key, creating dir.
func (p KeyPair) Write(dir, name string) (certFile, keyFile string, err error) {
	certFile, keyFile = filepath.Join(dir, name+".crt"), filepath.Join(dir, name+".key")
	if err := WriteFile(certFile, p.CertPEM); err != nil {
		return "", "", err
	}
	return certFile, keyFile, WriteFile(keyFile, p.KeyPEM)
}

// WriteFile stores a file that only its owner can read, creating its directory.
func WriteFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o600)
}

// CA is a certificate authority.
type CA struct {
	KeyPair
	cert *x509.Certificate
	key  crypto.PrivateKey
}

// NewCA makes a self-signed authority.
func NewCA(name string) (*CA, error) {
	pair, err := new(CA).issue(&x509.Certificate{
		Subject:               pkix.Name{CommonName: name},
		KeyUsage:              x509.KeyUsageCertSign,
		IsCA:                  true,
		BasicConstraintsValid: true,
	})
	if err != nil {
		return nil, err
	}
	return LoadCA(pair.CertPEM, pair.KeyPEM)
}

// LoadCA reads an authority with an RSA or ECDSA key, such as the one Cluster API makes for a cluster.
func LoadCA(certPEM, keyPEM []byte) (*CA, error) {
	pair := KeyPair{CertPEM: certPEM, KeyPEM: keyPEM}
	parsed, err := pair.TLS()
	if err != nil {
		return nil, fmt.Errorf("reading a certificate authority: %w", err)
	}
	return &CA{KeyPair: pair, cert: parsed.Leaf, key: parsed.PrivateKey}, nil
}

// Pool holds only this authority.
func (ca *CA) Pool() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(ca.cert)
	return pool
}

// Server issues a serving certificate for 127.0.0.1, localhost and hosts, which are names or addresses.
func (ca *CA) Server(hosts ...string) (KeyPair, error) {
	template := &x509.Certificate{
		// KubeadmControlPlane looks for this name when it reads an API server's certificate expiry.
		Subject:     pkix.Name{CommonName: "kube-apiserver"},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, host := range append([]string{"127.0.0.1", "localhost"}, hosts...) {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return ca.issue(template)
}

// Client issues a certificate with which Kubernetes authenticates user as a member of groups.
func (ca *CA) Client(user string, groups ...string) (KeyPair, error) {
	return ca.issue(&x509.Certificate{
		Subject:     pkix.Name{CommonName: user, Organization: groups},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	})
}

// issue signs template for a new key. The zero CA signs with that same key.
func (ca *CA) issue(template *x509.Certificate) (KeyPair, error) {
	key, keyPEM, err := newKey()
	if err != nil {
		return KeyPair{}, err
	}
	template.KeyUsage |= x509.KeyUsageDigitalSignature
	template.NotBefore = time.Now().Add(-time.Hour)
	template.NotAfter = time.Now().Add(validity)
	parent, signer := ca.cert, ca.key
	if parent == nil {
		parent, signer = template, key
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
	if err != nil {
		return KeyPair{}, fmt.Errorf("signing a certificate for %s: %w", template.Subject.CommonName, err)
	}
	return KeyPair{CertPEM: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), KeyPEM: keyPEM}, nil
}

// NewKey makes a private key in PEM form. kube-apiserver accepts it for both
// --service-account-signing-key-file and --service-account-key-file.
func NewKey() ([]byte, error) {
	_, keyPEM, err := newKey()
	return keyPEM, err
}

func newKey() (*ecdsa.PrivateKey, []byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	der, err := x509.MarshalECPrivateKey(key)
	if err != nil {
		return nil, nil, err
	}
	return key, pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}), nil
}
