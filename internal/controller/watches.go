package controller

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	crcontroller "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// passTimeout frees a worker from a call that hangs.
const passTimeout = 3 * time.Minute

// Options are the options of a controller whose tenants are namespaces.
func (f *Frame) Options() crcontroller.Options { return f.options(namespaceOf) }

// options make failures back off up to half a sync period.
func (f *Frame) options(tenantOf func(ctrl.Request) string) crcontroller.Options {
	return crcontroller.Options{
		NewQueue: func(name string, limiter workqueue.TypedRateLimiter[ctrl.Request]) workqueue.TypedRateLimitingInterface[ctrl.Request] {
			inner := priorityqueue.New(name, func(o *priorityqueue.Opts[ctrl.Request]) { o.RateLimiter = limiter })
			return newFairQueue(inner, f.Concurrency, tenantOf, clock.RealClock{})
		},
		MaxConcurrentReconciles: workerFactor * f.Concurrency,
		ReconciliationTimeout:   passTimeout,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](f.PollInterval/4, f.SyncPeriod/2),
	}
}

// Builder starts a controller for a kind that belongs to a cluster. Beside the kind itself it watches
// what all such kinds depend on: the Cluster, the CapstanCluster and the identity.
func (f *Frame) Builder(mgr ctrl.Manager, name string, object client.Object, list client.ObjectList) *builder.Builder {
	inCluster := f.InCluster(list)
	return ctrl.NewControllerManagedBy(mgr).Named(name).For(object).WithOptions(f.options(f.subscriptionOf(object))).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(inCluster), builder.WithPredicates(OnChange(clusterChanged))).
		Watches(&infrav1.CapstanCluster{}, handler.EnqueueRequestsFromMapFunc(inCluster), builder.WithPredicates(OnChange(capstanClusterChanged))).
		Watches(&infrav1.CapstanIdentity{}, handler.EnqueueRequestsFromMapFunc(f.usingIdentity(inCluster)))
}

// OnChange passes creations, deletions, and the updates that changed says matter.
func OnChange[T client.Object](changed func(before, after T) bool) predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(update event.UpdateEvent) bool {
		before, isT := update.ObjectOld.(T)
		after, _ := update.ObjectNew.(T)
		return !isT || changed(before, after)
	}}
}

func clusterChanged(before, after *clusterv1.Cluster) bool {
	return before.Generation != after.Generation || Protected(before) != Protected(after) ||
		before.Labels[clusterv1.WatchLabel] != after.Labels[clusterv1.WatchLabel] ||
		!equality.Semantic.DeepEqual(before.Status.Initialization, after.Status.Initialization)
}

func capstanClusterChanged(before, after *infrav1.CapstanCluster) bool {
	statuses := func(cluster *infrav1.CapstanCluster) map[string]bool {
		holds := map[string]bool{}
		for _, c := range cluster.Status.Conditions {
			holds[c.Type] = meta.IsStatusConditionTrue(cluster.Status.Conditions, c.Type)
		}
		return holds
	}
	return before.Generation != after.Generation || !equality.Semantic.DeepEqual(statuses(before), statuses(after)) ||
		!equality.Semantic.DeepEqual(before.Status.Initialization, after.Status.Initialization) ||
		!equality.Semantic.DeepEqual(before.Status.Network, after.Status.Network)
}

// InCluster maps a Cluster, or any object of one, to that cluster's objects of the list's kind.
func (f *Frame) InCluster(list client.ObjectList) handler.MapFunc {
	return func(ctx context.Context, object client.Object) []ctrl.Request {
		name := ClusterName(object)
		if _, isCluster := object.(*clusterv1.Cluster); isCluster {
			name = object.GetName()
		}
		if name == "" {
			return nil
		}
		return f.Requests(ctx, list, client.InNamespace(object.GetNamespace()), client.MatchingLabels{clusterv1.ClusterNameLabel: name})
	}
}

// Requests returns a request for each cached object of the list's kind that the options select.
func (f *Frame) Requests(ctx context.Context, kind client.ObjectList, options ...client.ListOption) []ctrl.Request {
	list := kind.DeepCopyObject().(client.ObjectList) //nolint:forcetypeassert // A copy has its original's type.
	var requests []ctrl.Request
	err := f.Client.List(ctx, list, append(options, client.UnsafeDisableDeepCopy)...)
	if err == nil {
		err = meta.EachListItem(list, func(item runtime.Object) error {
			if object, ok := item.(client.Object); ok {
				requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(object)})
			}
			return nil
		})
	}
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Could not list the objects to wake")
	}
	return requests
}

func (f *Frame) usingIdentity(inCluster handler.MapFunc) handler.MapFunc {
	return func(ctx context.Context, identity client.Object) []ctrl.Request {
		clusters := &infrav1.CapstanClusterList{}
		if err := f.Client.List(ctx, clusters, client.UnsafeDisableDeepCopy); err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Could not list the clusters to wake")
		}
		var requests []ctrl.Request
		for i := range clusters.Items {
			if clusters.Items[i].Spec.IdentityRef.Name == identity.GetName() {
				requests = append(requests, inCluster(ctx, &clusters.Items[i])...)
			}
		}
		return requests
	}
}
