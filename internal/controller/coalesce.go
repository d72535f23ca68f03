package controller

import (
	"context"

	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
)

// Coalesced wakes a group for the events of its members, a tenth of a poll interval later. A pass over a
// group reads every member, so without the wait a scale-up would cost the square of the group's size.
func (f *Frame) Coalesced(groups handler.MapFunc) handler.EventHandler {
	delay := f.PollInterval / 10
	type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]
	// The queue keeps one entry for each group, with the earliest of its times.
	wake := func(ctx context.Context, q queue, members ...client.Object) {
		for _, member := range members {
			for _, request := range groups(ctx, member) {
				q.AddAfter(request, delay)
			}
		}
	}
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) { wake(ctx, q, e.Object) },
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) { wake(ctx, q, e.ObjectOld, e.ObjectNew) },
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { wake(ctx, q, e.Object) },
	}
}
