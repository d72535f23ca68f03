package guests

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/capstan-provider/capstan/test/sandbox/pki"
	"github.com/capstan-provider/capstan/test/sandbox/process"
)

const (
	sharedID = "shared"
	// clusterLabel says which of the clusters that share an API server a Node belongs to.
	clusterLabel = "sandbox.test/cluster"
)

// share stands in for an AKS cluster's API server. It has the cluster's own address and authority, passes
// requests to an API server that others use too, and keeps their Nodes out of lists and watches.
type share struct {
	server *cluster
	// name is the value of clusterLabel.
	name string

	mu sync.Mutex
	// nodeWatches counts the open ones by user agent.
	nodeWatches map[string]int
}

// sharedServer is the cluster whose API server all AKS clusters use. The caller holds g.mu.
func (g *Guests) sharedServer() (*cluster, error) {
	if c := g.clusters[sharedID]; c != nil {
		return c, nil
	}
	ca, err := pki.NewCA("ca")
	if err != nil {
		return nil, err
	}
	return g.addCluster(clusterSpec{id: sharedID, ca: ca})
}

// serve answers on the cluster's port, to holders of its client certificates.
func (s *share) serve(ctx context.Context, c *cluster) (stop func(), err error) {
	if err := s.server.start(ctx); err != nil {
		return nil, fmt.Errorf("starting the shared API server: %w", err)
	}
	serving, err := c.ca.Server(c.names...)
	if err != nil {
		return nil, err
	}
	certificate, err := serving.TLS()
	if err != nil {
		return nil, err
	}
	quiet, admin := log.New(io.Discard, "", 0), s.server.admin
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "https", Host: process.Address(s.server.port)})
	proxy.ErrorLog = quiet
	if proxy.Transport, err = rest.TransportFor(&rest.Config{
		TLSClientConfig: rest.TLSClientConfig{CAData: admin.CAPEM, CertData: admin.Client.CertPEM, KeyData: admin.Client.KeyPEM},
	}); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", process.Address(c.port))
	if err != nil {
		return nil, err
	}
	server := &http.Server{
		Handler:           s.scoping(proxy),
		TLSConfig:         &tls.Config{Certificates: []tls.Certificate{certificate}, ClientCAs: c.ca.Pool(), ClientAuth: tls.RequireAndVerifyClientCert},
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          quiet,
	}
	go func() { _ = server.ServeTLS(listener, "", "") }() // It returns only when the server is closed.
	return func() { _ = server.Close() }, nil
}

func (s *share) scoping(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && r.URL.Path == "/api/v1/nodes" {
			query := r.URL.Query()
			query.Set("labelSelector", strings.TrimSuffix(clusterLabel+"="+s.name+","+query.Get("labelSelector"), ","))
			r.URL.RawQuery = query.Encode()
			if query.Get("watch") == "true" {
				s.countWatch(r.UserAgent(), 1)
				defer s.countWatch(r.UserAgent(), -1)
			}
		}
		next.ServeHTTP(w, r)
	})
}

func (s *share) countWatch(userAgent string, change int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.nodeWatches[userAgent] += change
}

func (s *share) isWatchedBy(userAgent string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for agent, open := range s.nodeWatches {
		if open > 0 && strings.HasPrefix(agent, userAgent) {
			return true
		}
	}
	return false
}

func (g *Guests) serveNodeWatches(w http.ResponseWriter, r *http.Request) {
	if !g.options.ShareAPIServer {
		http.Error(w, "watches are counted only in a sandbox with --share-api-server", http.StatusConflict)
		return
	}
	watched := []string{}
	g.mu.Lock()
	for _, c := range g.clusters {
		if c.share != nil && c.share.isWatchedBy(r.URL.Query().Get("userAgent")) {
			watched = append(watched, c.id)
		}
	}
	g.mu.Unlock()
	slices.Sort(watched)
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(watched)
}
