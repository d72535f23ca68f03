package workload_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/capstan-provider/capstan/internal/workload"
)

// connections makes its source as the cluster cache does.
type connections struct {
	clustercache.ClusterCache
	events chan event.GenericEvent
}

func (c connections) GetClusterSource(_ string, wake func(context.Context, client.Object) []ctrl.Request, _ ...clustercache.GetClusterSourceOption) source.Source {
	return source.Channel(c.events, handler.EnqueueRequestsFromMapFunc(wake))
}

func TestOnlyANewManagersConnectionsYieldToEdits(t *testing.T) {
	cache, clock := connections{events: make(chan event.GenericEvent)}, clocktesting.NewFakePassiveClock(time.Now())
	clusters, queue := &workload.Clusters{ClusterCache: cache, Clock: clock}, priorityqueue.New[ctrl.Request](t.Name())
	t.Cleanup(queue.ShutDown)
	require.NoError(t, clusters.GetClusterSource("pools", func(_ context.Context, cluster client.Object) []ctrl.Request {
		return []ctrl.Request{{NamespacedName: client.ObjectKeyFromObject(cluster)}}
	}).Start(t.Context(), queue))
	priorityOnConnecting := func(name string) int {
		cache.events <- event.GenericEvent{Object: &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: name}}}
		request, priority, _ := queue.GetWithPriority()
		require.Equal(t, name, request.Name)
		return priority
	}

	require.Negative(t, priorityOnConnecting("at-the-start"))
	clock.SetTime(clock.Now().Add(time.Minute))
	require.Zero(t, priorityOnConnecting("after-an-outage"))
}
