package main

import (
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/capstan-provider/capstan/test/sandbox/pki"
)

// serveManagement puts the injector in front of the management cluster, and writes a kubeconfig that
// leads there. Its token is the manager's own, so the shipped RBAC applies.
func (r *run) serveManagement(serving pki.KeyPair, kubeconfig string) {
	direct, err := clientcmd.BuildConfigFromFlags("", r.site.stack.Capstan.Kubeconfig())
	require.NoError(r.T, err)
	address, err := url.Parse(direct.Host)
	require.NoError(r.T, err)
	certificate, err := serving.TLS()
	require.NoError(r.T, err)

	ca, quiet := r.site.stack.Cluster.CA, log.New(io.Discard, "", 0)
	proxy := httputil.NewSingleHostReverseProxy(address)
	proxy.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: ca.Pool()}, ForceAttemptHTTP2: true}
	proxy.ErrorLog = quiet
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.injector.serve(management, w, request, proxy)
	}))
	server.EnableHTTP2, server.TLS, server.Config.ErrorLog = true, &tls.Config{Certificates: []tls.Certificate{certificate}}, quiet
	server.StartTLS()
	r.T.Cleanup(func() { _ = server.Config.Close() })
	require.NoError(r.T, pki.Access{Server: server.URL, CAPEM: ca.CertPEM, Token: direct.BearerToken}.WriteKubeconfig(kubeconfig))
}
