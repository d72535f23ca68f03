package akscontrolplane

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/secret"
)

// These annotations on the kubeconfig Secret give its credential's life, since a token does not show it.
const (
	issuedAnnotation  = "capstan.cluster.x-k8s.io/credential-issued"
	expiresAnnotation = "capstan.cluster.x-k8s.io/credential-expires"
)

// principalAnnotation says whose token the kubeconfig Secret holds, so that a change of identity replaces it.
const principalAnnotation = "capstan.cluster.x-k8s.io/credential-principal"

// kubeconfig is access to a workload cluster. The zero value is none.
type kubeconfig struct {
	server          *clientcmdapi.Cluster
	user            *clientcmdapi.AuthInfo
	endpoint        clusterv1.APIEndpoint
	issued, expires time.Time
	// principal is empty for a certificate, which is the same whoever has fetched it.
	principal string
}

// parseKubeconfig takes the server and the client certificate of the current context. It drops exec plugins,
// which Cluster API refuses, and the static token that AKS adds. Its errors never quote the input.
func parseKubeconfig(data []byte) (kubeconfig, error) {
	config, err := clientcmd.Load(data)
	if err != nil {
		return kubeconfig{}, errors.New("the kubeconfig is not valid YAML")
	}
	current := config.Contexts[config.CurrentContext]
	if current == nil || config.Clusters[current.Cluster] == nil {
		return kubeconfig{}, errors.New("the kubeconfig has no current context")
	}
	server, user := config.Clusters[current.Cluster], cmp.Or(config.AuthInfos[current.AuthInfo], &clientcmdapi.AuthInfo{})
	parsed := kubeconfig{
		server: &clientcmdapi.Cluster{Server: server.Server, CertificateAuthorityData: server.CertificateAuthorityData, TLSServerName: server.TLSServerName},
		user:   &clientcmdapi.AuthInfo{ClientCertificateData: user.ClientCertificateData, ClientKeyData: user.ClientKeyData},
	}
	if certificates, err := cert.ParseCertsPEM(user.ClientCertificateData); err == nil {
		parsed.issued, parsed.expires = certificates[0].NotBefore, certificates[0].NotAfter
	} else {
		parsed.user = &clientcmdapi.AuthInfo{Token: user.Token}
	}
	parsed.endpoint, err = endpointOf(server.Server)
	return parsed, err
}

func endpointOf(server string) (clusterv1.APIEndpoint, error) {
	address, err := url.Parse(server)
	if err != nil || address.Hostname() == "" {
		return clusterv1.APIEndpoint{}, errors.New("the kubeconfig's server is not a URL")
	}
	port, err := strconv.ParseUint(cmp.Or(address.Port(), "443"), 10, 16)
	if err != nil {
		return clusterv1.APIEndpoint{}, fmt.Errorf("the kubeconfig's server has a bad port: %w", err)
	}
	return clusterv1.APIEndpoint{Host: address.Hostname(), Port: int32(port)}, nil
}

// kubeconfigIn returns what a Secret holds. One that cannot be read holds none, and so gets replaced.
func kubeconfigIn(stored *corev1.Secret) kubeconfig {
	parsed, err := parseKubeconfig(stored.Data[secret.KubeconfigDataName])
	if err != nil {
		return kubeconfig{}
	}
	if parsed.hasToken() {
		// A missing time reads as long ago, which renews the token.
		parsed.issued, _ = time.Parse(time.RFC3339, stored.Annotations[issuedAnnotation])
		parsed.expires, _ = time.Parse(time.RFC3339, stored.Annotations[expiresAnnotation])
		parsed.principal = stored.Annotations[principalAnnotation]
	}
	return parsed
}

func (k kubeconfig) storeIn(stored *corev1.Secret, clusterName string) error {
	data, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{clusterName: k.server},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{clusterName + "-admin": k.user},
		Contexts:       map[string]*clientcmdapi.Context{clusterName: {Cluster: clusterName, AuthInfo: clusterName + "-admin"}},
		CurrentContext: clusterName,
	})
	if err != nil {
		return fmt.Errorf("encoding the kubeconfig: %w", err)
	}
	stored.Data = map[string][]byte{secret.KubeconfigDataName: data}
	metav1.SetMetaDataAnnotation(&stored.ObjectMeta, issuedAnnotation, k.issued.UTC().Format(time.RFC3339))
	metav1.SetMetaDataAnnotation(&stored.ObjectMeta, expiresAnnotation, k.expires.UTC().Format(time.RFC3339))
	if delete(stored.Annotations, principalAnnotation); k.principal != "" {
		stored.Annotations[principalAnnotation] = k.principal
	}
	return nil
}

func (k kubeconfig) withToken(token string, now, expires time.Time) kubeconfig {
	if k.user.Token != token || k.expires.IsZero() {
		k.user, k.issued, k.expires = &clientcmdapi.AuthInfo{Token: token}, now, expires
	}
	return k
}

func (k kubeconfig) hasToken() bool { return k.user != nil && k.user.Token != "" }

func (k kubeconfig) usable(now time.Time) bool { return now.Before(k.expires) }

func (k kubeconfig) expired(now time.Time) bool { return !k.expires.IsZero() && !k.usable(now) }

// renewAt is halfway through the credential's life, which leaves time to ride out an outage.
func (k kubeconfig) renewAt() time.Time { return k.issued.Add(k.expires.Sub(k.issued) / 2) }

func (k kubeconfig) describe() string {
	if k.hasToken() {
		return "an Entra token of " + cmp.Or(k.principal, "the CapstanIdentity")
	}
	return "AKS's admin certificate"
}
