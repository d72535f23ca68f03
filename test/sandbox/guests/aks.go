package guests

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/sandbox/pki"
)

const tokenReviewPath = "/token-review"

// RunCluster makes an AKS API server answer.
func (g *Guests) RunCluster(ctx context.Context, spec azuresim.GuestCluster) (azuresim.ClusterAccess, error) {
	c, err := g.aksCluster(spec)
	if err != nil {
		return azuresim.ClusterAccess{}, fmt.Errorf("preparing %s: %w", spec.ID, err)
	}
	if err := c.start(ctx); err != nil {
		return azuresim.ClusterAccess{}, fmt.Errorf("starting %s: %w", spec.ID, err)
	}
	return azuresim.ClusterAccess{
		Server:       "https://" + c.endpoint,
		CAPEM:        c.admin.CAPEM,
		AdminCertPEM: c.admin.Client.CertPEM,
		AdminKeyPEM:  c.admin.Client.KeyPEM,
	}, nil
}

func (g *Guests) aksCluster(spec azuresim.GuestCluster) (*cluster, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	c := g.clusters[key(spec.ID)]
	if c == nil {
		ca, err := pki.NewCA("ca")
		if err != nil {
			return nil, err
		}
		wanted := clusterSpec{id: spec.ID, ca: ca, tokenWebhook: g.url + tokenReviewPath + spec.ID}
		if g.options.ShareAPIServer {
			wanted.share = &share{name: rand.Text(), nodeWatches: map[string]int{}}
			if wanted.share.server, err = g.sharedServer(); err != nil {
				return nil, err
			}
		}
		if c, err = g.addCluster(wanted); err != nil {
			return nil, err
		}
		if c.endpoint, err = c.door.listen("127.0.0.1:0"); err != nil {
			g.discard(c)
			return nil, err
		}
	}
	c.acceptsToken = spec.AcceptsToken
	return c, nil
}

// StopCluster silences an AKS API server and keeps its data.
func (g *Guests) StopCluster(clusterID string) {
	if c := g.cluster(clusterID); c != nil {
		c.stop()
	}
}

// DeleteCluster ends an AKS API server and drops its data.
func (g *Guests) DeleteCluster(clusterID string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if c := g.clusters[key(clusterID)]; c != nil {
		g.discard(c)
	}
}

// reviewToken is the API servers' authentication webhook. It stands in for AKS's Entra ID integration.
func (g *Guests) reviewToken(w http.ResponseWriter, r *http.Request, clusterID string) {
	var review authenticationv1.TokenReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		http.Error(w, "the body is not a TokenReview: "+err.Error(), http.StatusBadRequest)
		return
	}
	var accepts func(string) (string, bool)
	g.mu.Lock()
	if c := g.clusters[key(clusterID)]; c != nil {
		accepts = c.acceptsToken
	}
	g.mu.Unlock()

	review.Status = authenticationv1.TokenReviewStatus{}
	if accepts != nil {
		review.Status.User.Username, review.Status.Authenticated = accepts(review.Spec.Token)
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review)
}

// Drain cordons AKS nodes and tries once to evict their pods. It returns those whose eviction was refused.
func (g *Guests) Drain(ctx context.Context, clusterID string, nodeNames []string) ([]string, error) {
	c := g.cluster(clusterID)
	if c == nil {
		return nil, fmt.Errorf("cluster %s is not running", clusterID)
	}
	cordon := []byte(`{"spec":{"unschedulable":true}}`)
	draining := map[string]bool{}
	for _, name := range nodeNames {
		_, err := c.client.CoreV1().Nodes().Patch(ctx, name, types.MergePatchType, cordon, metav1.PatchOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("cordoning %s: %w", name, err)
		}
		draining[name] = true
	}
	pods, err := c.client.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing pods: %w", err)
	}
	var remaining []string
	for i := range pods.Items {
		pod := &pods.Items[i]
		if draining[pod.Spec.NodeName] && needsEviction(pod) && !evict(ctx, c.client, pod) {
			remaining = append(remaining, pod.Namespace+"/"+pod.Name)
		}
	}
	return remaining, nil
}

func needsEviction(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOf(pod)
	return pod.DeletionTimestamp == nil && (owner == nil || owner.Kind != "DaemonSet")
}

func evict(ctx context.Context, client kubernetes.Interface, pod *corev1.Pod) bool {
	eviction := &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}}
	err := client.CoreV1().RESTClient().Post().
		Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").
		Body(eviction).MaxRetries(0).Do(ctx).Error()
	return err == nil || apierrors.IsNotFound(err)
}
