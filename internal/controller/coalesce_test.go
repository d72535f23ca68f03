package controller

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/workqueue"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
)

func TestABurstOfEventsCostsOnePassAndLaterEventsDoNotPutItOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[ctrl.Request]())
		defer queue.ShutDown()
		frame := &Frame{Settings: Settings{PollInterval: 10 * time.Second}}
		wake := frame.Coalesced(func(context.Context, client.Object) []ctrl.Request { return []ctrl.Request{{}} })

		for range 100 {
			require.Zero(t, queue.Len())
			wake.Create(t.Context(), event.CreateEvent{Object: &clusterv1.Machine{}}, queue)
			time.Sleep(10 * time.Millisecond)
			synctest.Wait()
		}
		require.Equal(t, 1, queue.Len())
	})
}
