package guests

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"

	"github.com/capstan-provider/capstan/test/sandbox/process"
)

// Interceptor gets a request to a cluster, with the handler that passes it to the API server.
// The cluster's ID is that of the AKS cluster, or of the first control plane VM.
type Interceptor func(clusterID string, w http.ResponseWriter, r *http.Request, next http.Handler)

// backend is the address behind the cluster's door: the API server, or a proxy that ends TLS for an Interceptor.
func (c *cluster) backend() (string, error) {
	if c.options.Intercept == nil {
		return process.Address(c.port), nil
	}
	serving, err := c.ca.Server(c.names...)
	if err != nil {
		return "", err
	}
	certificate, err := serving.TLS()
	if err != nil {
		return "", err
	}
	admin, err := c.admin.Client.TLS()
	if err != nil {
		return "", err
	}
	listener, err := listenOnLoopback()
	if err != nil {
		return "", err
	}
	// A client's certificate cannot be passed on, so the admin's stands in. Every authenticated caller may do everything.
	withCertificate, withToken := c.proxy(admin), c.proxy()
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			next := withToken
			if len(r.TLS.VerifiedChains) > 0 {
				next = withCertificate
			}
			c.options.Intercept(c.id, w, r, next)
		}),
		TLSConfig:         &tls.Config{Certificates: []tls.Certificate{certificate}, ClientCAs: c.ca.Pool(), ClientAuth: tls.VerifyClientCertIfGiven},
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          log.New(io.Discard, "", 0),
	}
	go func() { _ = server.ServeTLS(listener, "", "") }() // It returns only when the server is closed.
	context.AfterFunc(c.ctx, func() { _ = server.Close() })
	return listener.Addr().String(), nil
}

// proxy speaks HTTP/1.1 to the API server, which port-forwards need.
func (c *cluster) proxy(certificates ...tls.Certificate) http.Handler {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "https", Host: process.Address(c.port)})
	proxy.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: c.ca.Pool(), Certificates: certificates}, MaxIdleConnsPerHost: 16}
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	return proxy
}
