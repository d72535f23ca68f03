package pki

import (
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Access is how one user reaches one API server: with a client certificate or a token.
type Access struct {
	// Name names the kubeconfig's cluster, user and context. The default is "sandbox".
	Name   string
	Server string
	CAPEM  []byte
	Client KeyPair
	Token  string
}

// Kubeconfig renders the access as a self-contained kubeconfig.
func (a Access) Kubeconfig() ([]byte, error) {
	name := a.Name
	if name == "" {
		name = "sandbox"
	}
	return clientcmd.Write(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{name: {Server: a.Server, CertificateAuthorityData: a.CAPEM}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{
			name: {ClientCertificateData: a.Client.CertPEM, ClientKeyData: a.Client.KeyPEM, Token: a.Token},
		},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
}

// WriteKubeconfig stores the kubeconfig at path.
func (a Access) WriteKubeconfig(path string) error {
	content, err := a.Kubeconfig()
	if err != nil {
		return err
	}
	return WriteFile(path, content)
}
