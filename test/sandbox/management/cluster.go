// Package management runs the sandbox's management cluster: etcd, kube-apiserver and kube-controller-manager.
package management

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/capstan-provider/capstan/test/sandbox/pki"
	"github.com/capstan-provider/capstan/test/sandbox/process"
)

// Issuer is the issuer of the cluster's service account tokens. Nothing dials it.
const Issuer = "https://issuer.sandbox.test"

// auditPolicy records Capstan's writes, so that tests can show that it makes none at rest.
const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- level: None
  resources: [{group: coordination.k8s.io}, {group: authentication.k8s.io}, {group: authorization.k8s.io}]
- level: Metadata
  userGroups: ["system:serviceaccounts:capstan-system"]
  verbs: [create, update, patch, delete, deletecollection]
`

// Options say where the cluster finds its programs and keeps its files.
type Options struct {
	Bin, StateDir, LogDir string
	// Kubeconfig is the file that receives the administrator's kubeconfig.
	Kubeconfig string
}

// Cluster is a running management cluster. It has no nodes.
type Cluster struct {
	// CA signs the serving certificates of the API server and of the managers.
	CA *pki.CA
	// EtcdURL is plain HTTP. Other API servers may use it under their own prefixes.
	EtcdURL string
	// Config and Client act as the administrator.
	Config *rest.Config
	Client kubernetes.Interface
	// Failed receives an error if one of the cluster's processes ends.
	Failed chan error

	options   Options
	processes []*process.Process
}

// Start runs etcd and the API server, and waits until they answer.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	c := &Cluster{options: options, Failed: make(chan error, 3)}
	err := c.startEtcd(ctx)
	if err == nil {
		err = c.startAPIServer(ctx)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Close kills the processes. Their data is of no further use, so nothing is gained by a graceful stop.
func (c *Cluster) Close() {
	for _, p := range slices.Backward(c.processes) {
		p.Kill()
	}
}

func (c *Cluster) run(ctx context.Context, name string, ready process.Probe, args ...string) error {
	p, err := process.Start(process.Spec{
		Name: name, Path: filepath.Join(c.options.Bin, name), Args: args,
		// Memory is cheaper than CPU here.
		Env:     []string{"GOGC=200"},
		LogFile: filepath.Join(c.options.LogDir, name+".log"),
	})
	if err != nil {
		return err
	}
	c.processes = append(c.processes, p)
	go func() {
		<-p.Done()
		c.Failed <- p.Err()
	}()
	return p.WaitReady(ctx, ready)
}

func (c *Cluster) startEtcd(ctx context.Context) error {
	var clientPort, peerPort int
	if err := process.FreePorts(&clientPort, &peerPort); err != nil {
		return err
	}
	c.EtcdURL = "http://" + process.Address(clientPort)
	peerURL := "http://" + process.Address(peerPort)
	return c.run(ctx, "etcd", process.HTTPOK(http.DefaultClient, c.EtcdURL+"/health"),
		"--data-dir="+filepath.Join(c.options.StateDir, "etcd"),
		"--listen-client-urls="+c.EtcdURL, "--advertise-client-urls="+c.EtcdURL,
		"--listen-peer-urls="+peerURL, "--initial-advertise-peer-urls="+peerURL, "--initial-cluster=default="+peerURL,
		"--unsafe-no-fsync", "--logger=zap", "--log-level=error",
	)
}

func (c *Cluster) startAPIServer(ctx context.Context) error {
	port, err := process.FreePort()
	if err != nil {
		return err
	}
	file := func(name string) string { return filepath.Join(c.options.StateDir, "kube-apiserver", name) }
	if err := c.writeCredentials(file, "https://"+process.Address(port)); err != nil {
		return fmt.Errorf("making the API server's credentials: %w", err)
	}
	ready := func(ctx context.Context) error {
		return c.Client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
	}
	return c.run(ctx, "kube-apiserver", ready,
		"--etcd-servers="+c.EtcdURL, "--etcd-prefix=/management",
		"--etcd-count-metric-poll-period=0", "--etcd-db-metric-poll-interval=0",
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+strconv.Itoa(port),
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=127.96.0.0/16",
		"--tls-cert-file="+file("tls.crt"), "--tls-private-key-file="+file("tls.key"),
		"--token-auth-file="+file("tokens.csv"), "--authorization-mode=RBAC",
		"--service-account-issuer="+Issuer,
		"--service-account-key-file="+file("sa.key"), "--service-account-signing-key-file="+file("sa.key"),
		"--audit-policy-file="+file("audit.yaml"), "--audit-log-path="+filepath.Join(c.options.LogDir, "audit.log"),
		"--enable-priority-and-fairness=false", "--profiling=false",
	)
}

func (c *Cluster) writeCredentials(file func(string) string, server string) (err error) {
	if c.CA, err = pki.NewCA("sandbox"); err != nil {
		return err
	}
	serving, err := c.CA.Server()
	if err != nil {
		return err
	}
	signingKey, err := pki.NewKey()
	if err != nil {
		return err
	}
	token := rand.Text()
	c.Config = &rest.Config{Host: server, BearerToken: token, QPS: -1, TLSClientConfig: rest.TLSClientConfig{CAData: c.CA.CertPEM}}
	if c.Client, err = kubernetes.NewForConfig(c.Config); err != nil {
		return err
	}
	return errors.Join(
		pki.WriteFile(file("tls.crt"), serving.CertPEM),
		pki.WriteFile(file("tls.key"), serving.KeyPEM),
		pki.WriteFile(file("sa.key"), signingKey),
		pki.WriteFile(file("tokens.csv"), []byte(token+",admin,admin,system:masters\n")),
		pki.WriteFile(file("audit.yaml"), []byte(auditPolicy)),
		c.Access(token).WriteKubeconfig(c.options.Kubeconfig),
	)
}

// Access is how the holder of token reaches the cluster.
func (c *Cluster) Access(token string) pki.Access {
	return pki.Access{Name: "capstan-sandbox", Server: c.Config.Host, CAPEM: c.CA.CertPEM, Token: token}
}

// StartControllers runs the few Kubernetes controllers that Cluster API relies on. Call it after
// installing CRDs: the garbage collector looks for new kinds only every 30 seconds.
func (c *Cluster) StartControllers(ctx context.Context) error {
	ready := func(ctx context.Context) error {
		_, err := c.Client.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		return err
	}
	return c.run(ctx, "kube-controller-manager", ready,
		"--kubeconfig="+c.options.Kubeconfig, "--leader-elect=false", "--secure-port=0",
		"--controllers=garbagecollector,namespace,serviceaccount,clusterrole-aggregation",
		"--kube-api-qps=200", "--kube-api-burst=400",
	)
}
