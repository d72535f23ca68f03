package guests

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/capstan-provider/capstan/test/sandbox/pki"
	"github.com/capstan-provider/capstan/test/sandbox/process"
)

const (
	kubeadmConfigMap = "kubeadm-config"
	kubeadmConfigKey = "ClusterConfiguration"
)

// kubeadmCluster is what a cluster on plain VMs has beyond an AKS cluster. Guests.mu guards it.
type kubeadmCluster struct {
	// caHash is how a joining host recognises the cluster's authority.
	caHash       string
	controlPlane map[string]*host
	// frontends forward to at least one control plane VM that is running.
	frontends   []string
	etcd        *etcdMembers
	kubeletPort int32
}

// kubeadmInit starts a cluster with the authorities that cloud-init wrote to h.
func (g *Guests) kubeadmInit(ctx context.Context, h *host) error {
	c, err := g.addKubeadmCluster(h)
	if err != nil {
		return err
	}
	if err = c.start(ctx); err == nil {
		_, err = c.client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Create(ctx, &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Name: kubeadmConfigMap},
			Data:       map[string]string{kubeadmConfigKey: h.bootstrap.init.source},
		}, metav1.CreateOptions{})
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if err == nil {
		h.version = h.bootstrap.init.KubernetesVersion
		err = g.join(ctx, h, c)
	}
	if err != nil {
		g.discard(c)
	}
	return err
}

func (g *Guests) addKubeadmCluster(h *host) (*cluster, error) {
	config := h.bootstrap.init
	endpointHost, _, err := net.SplitHostPort(config.ControlPlaneEndpoint)
	if err != nil {
		return nil, fmt.Errorf("controlPlaneEndpoint: %w", err)
	}
	ca, err := h.bootstrap.authority("/etc/kubernetes/pki/ca")
	if err != nil {
		return nil, err
	}
	caPair, err := ca.TLS()
	if err != nil {
		return nil, err
	}
	etcdCA, err := h.bootstrap.authority("/etc/kubernetes/pki/etcd/ca")
	if err != nil {
		// With an external etcd the key is absent, and nobody asks the members anything.
		etcdCA = ca
	}

	g.mu.Lock()
	defer g.mu.Unlock()
	// A VM can be made again under its old name while the cluster that it founded lives on.
	id := h.ID
	for g.clusters[key(id)] != nil {
		id += "-again"
	}
	c, err := g.addCluster(clusterSpec{id: id, ca: ca, names: append([]string{endpointHost}, config.APIServer.CertSANs...)})
	if err != nil {
		return nil, err
	}
	hash := sha256.Sum256(caPair.Leaf.RawSubjectPublicKeyInfo)
	c.endpoint = config.ControlPlaneEndpoint
	c.kubeadm = &kubeadmCluster{caHash: "sha256:" + hex.EncodeToString(hash[:]), controlPlane: map[string]*host{}}
	if c.kubeadm.etcd, err = serveEtcdMembers(c.ctx, etcdCA, c.kubelets.isPoweredOn); err == nil {
		c.kubeadm.kubeletPort, err = c.servePortForwards(map[string]string{
			"etcd":           c.kubeadm.etcd.address,
			"kube-apiserver": process.Address(c.port),
		})
	}
	if err != nil {
		g.discard(c)
		return nil, err
	}
	return c, nil
}

func (b *bootstrap) authority(path string) (*pki.CA, error) {
	ca, err := pki.LoadCA([]byte(b.files[path+".crt"]), []byte(b.files[path+".key"]))
	if err != nil {
		return nil, fmt.Errorf("%s.crt: %w", path, err)
	}
	return ca, nil
}

// kubeadmJoin checks what kubeadm checks: the endpoint answers, its authority matches, and the token is valid.
func (g *Guests) kubeadmJoin(ctx context.Context, h *host) error {
	discovery := h.bootstrap.join
	candidates := g.clustersAt(discovery.APIServerEndpoint)
	if len(candidates) == 0 {
		return fmt.Errorf("no API server answers at %s", discovery.APIServerEndpoint)
	}
	i := slices.IndexFunc(candidates, func(c *cluster) bool {
		return len(discovery.CACertHashes) == 0 || slices.Contains(discovery.CACertHashes, c.kubeadm.caHash)
	})
	if i < 0 {
		return fmt.Errorf("the authority of the cluster at %s is not among caCertHashes", discovery.APIServerEndpoint)
	}
	c := candidates[i]
	if err := c.checkToken(ctx, discovery.Token); err != nil {
		return err
	}
	configMap, err := c.client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, kubeadmConfigMap, metav1.GetOptions{})
	if err != nil {
		return err
	}
	var config clusterConfiguration
	if err := yaml.Unmarshal([]byte(configMap.Data[kubeadmConfigKey]), &config); err != nil {
		return fmt.Errorf("reading %s: %w", kubeadmConfigMap, err)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	h.version = config.KubernetesVersion
	return g.join(ctx, h, c)
}

func (c *cluster) checkToken(ctx context.Context, token string) error {
	id, secret, _ := strings.Cut(token, ".")
	stored, err := c.client.CoreV1().Secrets(metav1.NamespaceSystem).Get(ctx, "bootstrap-token-"+id, metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("the bootstrap token is not valid for this cluster: %w", err)
	}
	if string(stored.Data["token-secret"]) != secret {
		return errors.New("the bootstrap token is not valid for this cluster")
	}
	if expiry, err := time.Parse(time.RFC3339, string(stored.Data["expiration"])); err == nil && time.Now().After(expiry) {
		return errors.New("the bootstrap token has expired")
	}
	return nil
}

// rebalance makes the cluster answer on the frontends of its running control plane VMs. The caller holds Guests.mu.
func (c *cluster) rebalance() {
	var frontends, public []string
	for _, h := range c.kubeadm.controlPlane {
		for _, frontend := range h.Frontends {
			address := net.JoinHostPort(frontend.Address, strconv.Itoa(frontend.Port))
			if !h.running || slices.Contains(frontends, address) {
				continue
			}
			frontends = append(frontends, address)
			if isLoopback(address) {
				public = append(public, address)
			}
		}
	}
	c.kubeadm.frontends = frontends
	c.door.setServing(len(frontends) > 0)
	if err := c.door.listenOnly(public); err != nil {
		c.log.Error(err, "The cluster does not answer on its public address")
	}
}

// answersAt reports whether address is a frontend of a kubeadm cluster, or its endpoint's DNS name,
// which is taken to lead to a frontend. The caller holds Guests.mu.
func (c *cluster) answersAt(address string) bool {
	if c.kubeadm == nil || len(c.kubeadm.frontends) == 0 {
		return false
	}
	if _, err := netip.ParseAddrPort(address); err == nil {
		return slices.Contains(c.kubeadm.frontends, address)
	}
	return strings.EqualFold(address, c.endpoint)
}
