package workload

import (
	"context"
	"time"

	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// GetClusterSource wakes a controller when a cluster connects or disconnects. A new manager connects to every
// cluster, which would queue the whole fleet ahead of an edit. So at first these rank with the initial lists.
func (c *Clusters) GetClusterSource(controllerName string, wake func(context.Context, client.Object) []ctrl.Request,
	options ...clustercache.GetClusterSourceOption,
) source.Source {
	connections := c.ClusterCache.GetClusterSource(controllerName, wake, options...)
	return source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
		if ranked, ok := queue.(priorityqueue.PriorityQueue[ctrl.Request]); ok {
			queue = yielding{PriorityQueue: ranked, clock: c.Clock, until: c.Clock.Now().Add(reconnectGrace)}
		}
		return connections.Start(ctx, queue)
	})
}

// yielding adds requests at a low priority until a time.
type yielding struct {
	priorityqueue.PriorityQueue[ctrl.Request]
	clock clock.PassiveClock
	until time.Time
}

func (q yielding) Add(request ctrl.Request) {
	var options priorityqueue.AddOpts
	if q.clock.Now().Before(q.until) {
		options.Priority = new(handler.LowPriority)
	}
	q.AddWithOpts(options, request)
}
