package harness

import (
	"context"
	"fmt"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Follow calls see with each object that exists, and then with every later version, until ctx ends.
// If it ever cannot go on without missing one, it calls lost.
//
// A plain watch would not do: the API server ends those of a slow reader, and those that ask for the
// latest version of a kind that is idle.
func (w *World) Follow(ctx context.Context, list client.ObjectList, see func(watch.EventType, client.Object), lost func(error), options ...client.ListOption) {
	w.T.Helper()
	// The API server starts a kind's watch cache on first use, and cannot serve what came before that.
	w.Eventually(fmt.Sprintf("the watch cache of a %T", list), func() error {
		first, err := w.Client.Watch(ctx, list, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}})
		if err == nil {
			first.Stop()
		}
		return err
	})
	require.NoError(w.T, w.Client.List(ctx, list, options...))
	require.NoError(w.T, meta.EachListItem(list, func(item runtime.Object) error {
		if object, ok := item.(client.Object); ok {
			see(watch.Added, object)
		}
		return nil
	}))
	watcher, err := watchtools.NewRetryWatcherWithContext(ctx, list.GetResourceVersion(), &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, from metav1.ListOptions) (watch.Interface, error) {
			return w.Client.Watch(ctx, list, (&client.ListOptions{Raw: &from}).ApplyOptions(options))
		},
	})
	require.NoError(w.T, err)
	go func() {
		for event := range watcher.ResultChan() {
			if object, ok := event.Object.(client.Object); ok {
				see(event.Type, object)
			} else if ctx.Err() == nil {
				lost(fmt.Errorf("following a %T: %w", list, apierrors.FromObject(event.Object)))
			}
		}
	}()
}
