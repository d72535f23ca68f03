package aksmachinepool

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/capstan-provider/capstan/internal/workload"
	"github.com/capstan-provider/capstan/test/azuresim"
)

// guest is an in-memory workload cluster. The simulator boots its Nodes, and its one budget lets no pod go.
type guest struct {
	clustercache.ClusterCache
	azuresim.Guests
	t   *testing.T
	api client.Client
	// connecting is true of a manager that has not tried the cluster yet.
	connecting bool
	health     clustercache.HealthCheckingState
}

var budget = metav1.ObjectMeta{Namespace: "shop", Name: "web"}

func newGuest(t *testing.T) *guest {
	index := workload.ProviderIDIndex
	return &guest{t: t, api: newAPI().
		WithIndex(&corev1.Node{}, index.Field, index.ExtractValue).
		WithIndex(&corev1.Pod{}, "spec.nodeName", func(object client.Object) []string {
			pod, _ := object.(*corev1.Pod)
			return []string{pod.Spec.NodeName}
		}).
		WithObjects(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: budget.Namespace}}).
		WithObjects(&policyv1.PodDisruptionBudget{ObjectMeta: budget, Spec: policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}}}).
		WithInterceptorFuncs(interceptor.Funcs{
			SubResourceCreate: func(context.Context, client.Client, string, client.Object, client.Object, ...client.SubResourceCreateOption) error {
				return apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", 0)
			},
		}).Build()}
}

// guard puts a pod under the budget on a Node.
func (g *guest) guard(node *corev1.Node) {
	require.NoError(g.t, g.api.Create(g.t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: budget.Namespace, Name: "on-" + node.Name}, Spec: corev1.PodSpec{NodeName: node.Name},
	}))
}

func (g *guest) pods() []corev1.Pod {
	pods := &corev1.PodList{}
	require.NoError(g.t, g.api.List(g.t.Context(), pods))
	return pods.Items
}

func (g *guest) GetClient(context.Context, client.ObjectKey) (client.Client, error) {
	if g.connecting {
		return nil, clustercache.ErrClusterNotConnected
	}
	return g.api, nil
}

func (g *guest) GetReader(ctx context.Context, cluster client.ObjectKey) (client.Reader, error) {
	return g.GetClient(ctx, cluster)
}

func (g *guest) Watch(context.Context, client.ObjectKey, clustercache.Watcher) error { return nil }

func (g *guest) GetHealthCheckingState(context.Context, client.ObjectKey) clustercache.HealthCheckingState {
	return g.health
}

func (g *guest) RunCluster(context.Context, azuresim.GuestCluster) (azuresim.ClusterAccess, error) {
	return azuresim.ClusterAccess{Server: "https://127.0.0.1:1"}, nil
}

func (g *guest) StopCluster(string) {}

func (g *guest) Drain(context.Context, string, []string) ([]string, error) { return nil, nil }

func (g *guest) Boot(host azuresim.Host) {
	assert.NoError(g.t, client.IgnoreAlreadyExists(g.api.Create(context.Background(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: host.ComputerName, Labels: host.Labels},
		Spec:       corev1.NodeSpec{ProviderID: "azure://" + strings.ToLower(host.ID)},
		Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	})))
}

func (g *guest) Remove(hostID string) {
	node, err := workload.Node(context.Background(), g.api, "azure://"+hostID)
	if assert.NoError(g.t, err) && node != nil {
		assert.NoError(g.t, g.api.Delete(context.Background(), node))
	}
}
