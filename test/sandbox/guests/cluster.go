package guests

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"path/filepath"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/capstan-provider/capstan/test/sandbox/pki"
	"github.com/capstan-provider/capstan/test/sandbox/process"
)

const startTimeout = 5 * time.Minute

// clusterSpec is what differs between the API servers of simulated clusters.
type clusterSpec struct {
	id string
	ca *pki.CA
	// names are the serving certificate's names and addresses, beside loopback.
	names        []string
	tokenWebhook string
	// share is set for a cluster that has no API server of its own.
	share *share
}

// cluster is one Kubernetes control plane with its kubelets.
type cluster struct {
	clusterSpec
	options    Options
	log        logr.Logger
	dir        string
	etcdPrefix string
	port       int
	// admin and client go straight to the API server. Everyone else comes through door.
	admin    pki.Access
	client   kubernetes.Interface
	door     *door
	kubelets *kubelets

	// These fields are guarded by Guests.mu.
	endpoint     string
	acceptsToken func(token string) (principalID string, ok bool)
	kubeadm      *kubeadmCluster
	addOns       addOns

	// ctx ends when the cluster is closed.
	ctx    context.Context
	cancel context.CancelFunc
	// power orders starts and stops. halt is set while the cluster runs.
	power sync.Mutex
	halt  func()
}

// addCluster prepares a cluster without starting it. The caller holds g.mu.
func (g *Guests) addCluster(spec clusterSpec) (*cluster, error) {
	if err := g.ctx.Err(); err != nil {
		return nil, err
	}
	// A random suffix keeps a cluster apart from a deleted one of the same name.
	name := path.Base(key(spec.id)) + "-" + key(rand.Text()[:6])
	c := &cluster{
		clusterSpec: spec,
		options:     g.options,
		log:         g.options.Log.WithValues("guest", name),
		dir:         filepath.Join(g.options.Dir, name),
		etcdPrefix:  "/guests/" + name,
	}
	var err error
	if c.port, err = process.FreePort(); err != nil {
		return nil, err
	}
	if err := c.issueCredentials(); err != nil {
		process.ReleasePort(c.port)
		return nil, err
	}
	c.ctx, c.cancel = context.WithCancel(g.ctx)
	backend, err := c.backend()
	if err != nil {
		c.cancel()
		process.ReleasePort(c.port)
		return nil, err
	}
	c.door = newDoor(backend)
	c.kubelets = newKubelets(c.client, c.log)
	g.clusters[key(spec.id)] = c
	return c, nil
}

func (c *cluster) issueCredentials() error {
	admin, err := c.ca.Client("admin", "system:masters")
	if err != nil {
		return err
	}
	c.admin = pki.Access{Server: "https://" + process.Address(c.port), CAPEM: c.ca.CertPEM, Client: admin}
	c.client, err = kubernetes.NewForConfig(&rest.Config{
		Host:            c.admin.Server,
		TLSClientConfig: rest.TLSClientConfig{CAData: c.ca.CertPEM, CertData: admin.CertPEM, KeyData: admin.KeyPEM},
		ContentConfig:   rest.ContentConfig{ContentType: runtime.ContentTypeProtobuf},
		WarningHandler:  rest.NoWarnings{},
		QPS:             -1,
	})
	if err != nil {
		return err
	}
	return c.writeFiles()
}

// start returns once the API server is ready. It does nothing to a cluster that is running.
func (c *cluster) start(ctx context.Context) error {
	c.power.Lock()
	defer c.power.Unlock()
	if c.halt != nil || c.ctx.Err() != nil {
		return c.ctx.Err()
	}
	stopAPIServer, err := c.startAPIServer(ctx)
	if err != nil {
		return err
	}

	running, stop := context.WithCancel(c.ctx)
	var work sync.WaitGroup
	work.Go(func() { c.kubelets.run(running) })
	if c.share == nil {
		work.Go(func() { c.runControllersOnDemand(running) })
	}
	c.halt = func() {
		stop()
		work.Wait()
		stopAPIServer()
	}
	c.door.setServing(true)
	return nil
}

func (c *cluster) startAPIServer(ctx context.Context) (stop func(), err error) {
	if c.share != nil {
		return c.share.serve(ctx, c)
	}
	apiServer, err := process.Start(c.apiServerSpec())
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	defer context.AfterFunc(c.ctx, cancel)()
	if err := apiServer.WaitReady(ctx, c.ready); err != nil {
		apiServer.Kill()
		return nil, err
	}
	return apiServer.Kill, nil
}

func (c *cluster) ready(ctx context.Context) error {
	return c.client.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
}

// stop ends the processes and keeps the data.
func (c *cluster) stop() {
	c.power.Lock()
	defer c.power.Unlock()
	c.door.setServing(false)
	if c.halt != nil {
		c.halt()
		c.halt = nil
	}
}

func (c *cluster) close() {
	c.cancel()
	c.stop()
	c.door.close()
	process.ReleasePort(c.port)
}

// dropData deletes the cluster's keys through etcd's JSON gateway.
func (c *cluster) dropData(ctx context.Context) error {
	// "0" is the character after "/", so the range is exactly the prefix.
	body, err := json.Marshal(map[string][]byte{"key": []byte(c.etcdPrefix + "/"), "range_end": []byte(c.etcdPrefix + "0")})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.options.EtcdURL+"/v3/kv/deleterange", bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("etcd answered %s", response.Status)
	}
	return nil
}
