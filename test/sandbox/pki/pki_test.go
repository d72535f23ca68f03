package pki

import (
	"crypto/x509"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAReloadedAuthorityIssuesCertificatesThatTheOriginalTrusts(t *testing.T) {
	original, err := NewCA("test")
	require.NoError(t, err)
	ca, err := LoadCA(original.CertPEM, original.KeyPEM)
	require.NoError(t, err)
	verify := func(pair KeyPair, options x509.VerifyOptions) *x509.Certificate {
		parsed, err := pair.TLS()
		require.NoError(t, err)
		options.Roots = original.Pool()
		_, err = parsed.Leaf.Verify(options)
		require.NoError(t, err)
		return parsed.Leaf
	}

	server, err := ca.Server("api.test", "127.1.2.3")
	require.NoError(t, err)
	for _, host := range []string{"api.test", "127.1.2.3", "127.0.0.1"} {
		verify(server, x509.VerifyOptions{DNSName: host})
	}

	client, err := ca.Client("admin", "system:masters")
	require.NoError(t, err)
	subject := verify(client, x509.VerifyOptions{KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}).Subject
	require.Equal(t, "CN=admin,O=system:masters", subject.String())
}
