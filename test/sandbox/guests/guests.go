// Package guests runs the software inside the simulator's resources. Each simulated cluster is a real
// kube-apiserver, controller manager and scheduler. Kubelets, cloud-init and kubeadm are simulated.
package guests

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"

	"github.com/capstan-provider/capstan/test/azuresim"
)

// Options says where guests find their programs and keep their data.
type Options struct {
	// Dir receives a directory of certificates and logs for each cluster.
	Dir string
	// EtcdURL is a plain HTTP etcd on loopback. Each cluster takes a key prefix in it.
	EtcdURL string
	// APIServer, ControllerManager and Scheduler are the paths of those Kubernetes programs.
	APIServer, ControllerManager, Scheduler string
	Log                                     logr.Logger
	// Intercept, if set, gets each request to a cluster's endpoint.
	Intercept Interceptor
	// ShareAPIServer makes all AKS clusters use one kube-apiserver, so that a hundred fit in memory.
	ShareAPIServer bool
}

// Guests implements azuresim.Guests.
type Guests struct {
	options Options
	// server is both the managers' proxy and the API servers' token webhook.
	server *http.Server
	url    string

	ctx    context.Context
	cancel context.CancelFunc
	work   sync.WaitGroup

	mu sync.Mutex
	// Both maps are keyed by resource ID in lower case. A kubeadm cluster has the ID of its first VM.
	clusters map[string]*cluster
	hosts    map[string]*host
	rules    []bootRule
}

var _ azuresim.Guests = (*Guests)(nil)

// New starts the proxy. Clusters start when the simulator asks for them.
func New(options Options) (*Guests, error) {
	if options.Dir == "" || options.EtcdURL == "" {
		return nil, errors.New("guests need both Options.Dir and Options.EtcdURL")
	}
	listener, err := listenOnLoopback()
	if err != nil {
		return nil, fmt.Errorf("starting the guests' proxy: %w", err)
	}
	g := &Guests{
		options:  options,
		url:      "http://" + listener.Addr().String(),
		clusters: map[string]*cluster{},
		hosts:    map[string]*host{},
	}
	g.ctx, g.cancel = context.WithCancel(context.Background())
	g.server = serve(listener, func(w http.ResponseWriter, r *http.Request) {
		if clusterID, found := strings.CutPrefix(r.URL.Path, tokenReviewPath); found && r.URL.Host == "" {
			g.reviewToken(w, r, clusterID)
			return
		}
		g.tunnel(w, r)
	})
	return g, nil
}

// ProxyURL is the value of HTTPS_PROXY for programs that dial a simulated cluster's private address or DNS name.
func (g *Guests) ProxyURL() string { return g.url }

// Close ends every cluster and waits for its processes.
func (g *Guests) Close() {
	g.mu.Lock()
	g.cancel()
	for _, c := range g.clusters {
		g.work.Go(c.close)
	}
	clear(g.clusters)
	g.mu.Unlock()
	_ = g.server.Close()
	g.work.Wait()
}

// discard forgets a cluster, and ends it in the background. The caller holds g.mu.
func (g *Guests) discard(c *cluster) {
	if g.clusters[key(c.id)] != c {
		return
	}
	delete(g.clusters, key(c.id))
	c.door.close()
	g.work.Go(func() {
		c.close()
		if err := c.dropData(g.ctx); err != nil && g.ctx.Err() == nil {
			c.log.Error(err, "Could not drop a deleted cluster's data")
		}
	})
}

func (g *Guests) cluster(id string) *cluster {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.clusters[key(id)]
}

func key(id string) string { return strings.ToLower(id) }

// resourceGroup returns the group's name in an ARM resource ID, in lower case.
func resourceGroup(id string) string {
	_, rest, _ := strings.Cut(key(id), "/resourcegroups/")
	group, _, _ := strings.Cut(rest, "/")
	return group
}

func listenOnLoopback() (net.Listener, error) { return net.Listen("tcp", "127.0.0.1:0") }

func serve(listener net.Listener, handler http.HandlerFunc) *http.Server {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // It returns only when the server is closed.
	return server
}
