// Package workloadtest is an in-memory workload cluster, for unit tests of what drains nodes.
package workloadtest

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	clienttesting "k8s.io/client-go/testing"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/capstan-provider/capstan/internal/manager"
	"github.com/capstan-provider/capstan/internal/workload"
)

const (
	// Budget is the cluster's one PodDisruptionBudget, which lets no pod of its namespace go.
	Budget = guarded + "/web"

	guarded, open = "shop", "batch"
	// kubelet is the finalizer by which a pod takes its time to stop.
	kubelet = "example.com/kubelet"
)

// Cluster stands in for the cluster cache, with one cluster.
type Cluster struct {
	clustercache.ClusterCache
	// API never fails.
	API client.WithWatch
	// Disconnected is true while there is no connection, and Health is what the probes have shown.
	Disconnected bool
	Health       clustercache.HealthCheckingState
	// Fail, if set, can fail a list that the manager asks for.
	Fail func(client.ObjectList) error
	// Empty, if set, can make such a list come back with no items.
	Empty func(client.ObjectList, *client.ListOptions) bool

	t *testing.T
}

// NewAPI starts an in-memory API server. It tracks no managed fields, which would take most of a test's time.
func NewAPI() *fake.ClientBuilder {
	scheme := manager.Scheme()
	return fake.NewClientBuilder().WithScheme(scheme).WithObjectTracker(clienttesting.NewObjectTracker(scheme, serializer.NewCodecFactory(scheme).UniversalDecoder()))
}

// New returns a cluster that answers and has no Nodes.
func New(t *testing.T) *Cluster {
	index := workload.ProviderIDIndex
	return &Cluster{t: t, Health: clustercache.HealthCheckingState{LastProbeTime: time.Now()}, API: NewAPI().
		WithIndex(&corev1.Node{}, index.Field, index.ExtractValue).
		WithIndex(&corev1.Pod{}, "spec.nodeName", func(object client.Object) []string {
			pod, _ := object.(*corev1.Pod)
			return []string{pod.Spec.NodeName}
		}).
		WithObjects(
			&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: guarded}}, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: open}},
			&policyv1.PodDisruptionBudget{
				ObjectMeta: metav1.ObjectMeta{Namespace: guarded, Name: "web"}, Spec: policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}},
			}).
		WithInterceptorFuncs(interceptor.Funcs{
			SubResourceCreate: func(ctx context.Context, api client.Client, _ string, pod, _ client.Object, _ ...client.SubResourceCreateOption) error {
				if pod.GetNamespace() == guarded {
					return apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", 0)
				}
				return api.Delete(ctx, pod.DeepCopyObject().(client.Object)) //nolint:forcetypeassert // A copy has its original's type.
			},
		}).Build()}
}

// Join adds a Ready Node, unless it is there.
func (c *Cluster) Join(name, providerID string, labels map[string]string) {
	assert.NoError(c.t, client.IgnoreAlreadyExists(c.API.Create(context.Background(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Spec:       corev1.NodeSpec{ProviderID: providerID},
		Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	})))
}

// Node returns a Node by name, or nil.
func (c *Cluster) Node(name string) *corev1.Node {
	node := &corev1.Node{}
	if err := c.API.Get(c.t.Context(), client.ObjectKey{Name: name}, node); err != nil {
		require.NoError(c.t, client.IgnoreNotFound(err))
		return nil
	}
	return node
}

// Guard puts a pod under the Budget on a Node.
func (c *Cluster) Guard(node string) { c.run(metav1.ObjectMeta{Namespace: guarded}, node) }

// RunSlowPod puts a pod on a Node that may be evicted, and that then runs on until StopPods.
func (c *Cluster) RunSlowPod(node string) {
	c.run(metav1.ObjectMeta{Namespace: open, Finalizers: []string{kubelet}}, node)
}

func (c *Cluster) run(meta metav1.ObjectMeta, node string) {
	meta.Name = "on-" + node
	require.NoError(c.t, c.API.Create(c.t.Context(), &corev1.Pod{
		ObjectMeta: meta, Spec: corev1.PodSpec{NodeName: node}, Status: corev1.PodStatus{Phase: corev1.PodRunning},
	}))
}

// StopPods ends the pods that are shutting down. There must be some.
func (c *Cluster) StopPods() {
	stopping := slices.DeleteFunc(c.Pods(), func(pod corev1.Pod) bool { return pod.DeletionTimestamp.IsZero() })
	require.NotEmpty(c.t, stopping, "no pod was told to stop")
	for _, pod := range stopping {
		pod.Finalizers = nil
		require.NoError(c.t, c.API.Update(c.t.Context(), &pod))
	}
}

// Pods returns all pods.
func (c *Cluster) Pods() []corev1.Pod {
	pods := &corev1.PodList{}
	require.NoError(c.t, c.API.List(c.t.Context(), pods))
	return pods.Items
}

// FailLists makes every list of the type of kind fail, until Fail is set to nil.
func (c *Cluster) FailLists(kind client.ObjectList) {
	c.Fail = func(list client.ObjectList) error {
		if fmt.Sprintf("%T", list) == fmt.Sprintf("%T", kind) {
			return apierrors.NewServiceUnavailable("etcd is busy")
		}
		return nil
	}
}

// GetClient implements clustercache.ClusterCache.
func (c *Cluster) GetClient(context.Context, client.ObjectKey) (client.Client, error) {
	if c.Disconnected {
		return nil, clustercache.ErrClusterNotConnected
	}
	return interceptor.NewClient(c.API, interceptor.Funcs{
		List: func(ctx context.Context, api client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
			if c.Fail != nil && c.Fail(list) != nil {
				return c.Fail(list)
			}
			if c.Empty != nil && c.Empty(list, (&client.ListOptions{}).ApplyOptions(options)) {
				return nil
			}
			return api.List(ctx, list, options...)
		},
	}), nil
}

// GetReader implements clustercache.ClusterCache.
func (c *Cluster) GetReader(ctx context.Context, cluster client.ObjectKey) (client.Reader, error) {
	return c.GetClient(ctx, cluster)
}

// GetUncachedClient implements clustercache.ClusterCache.
func (c *Cluster) GetUncachedClient(ctx context.Context, cluster client.ObjectKey) (client.Client, error) {
	return c.GetClient(ctx, cluster)
}

// Watch implements clustercache.ClusterCache.
func (c *Cluster) Watch(ctx context.Context, cluster client.ObjectKey, _ clustercache.Watcher) error {
	_, err := c.GetClient(ctx, cluster)
	return err
}

// GetHealthCheckingState implements clustercache.ClusterCache.
func (c *Cluster) GetHealthCheckingState(context.Context, client.ObjectKey) clustercache.HealthCheckingState {
	return c.Health
}

// Serving is the status of a Cluster whose API server answers, with one ready worker.
func Serving() clusterv1.ClusterStatus {
	return clusterv1.ClusterStatus{
		Conditions: []metav1.Condition{{Type: clusterv1.ClusterRemoteConnectionProbeCondition, Status: metav1.ConditionTrue}},
		Workers:    &clusterv1.WorkersStatus{ReadyReplicas: new(int32(1))},
	}
}
