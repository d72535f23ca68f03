package gateway

import (
	"context"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	crcontroller "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/gateway"
)

// SetupWithManager adds the controller to the manager. It needs neither a gateway nor Gateway API to be there.
func (r *Reconciler) SetupWithManager(_ context.Context, mgr ctrl.Manager) error {
	if err := gatewayv1.Install(mgr.GetScheme()); err != nil {
		return err
	}
	w := &watcher{namespace: r.WatchNamespace, mapper: mgr.GetRESTMapper(), pending: []schema.GroupVersionKind{
		corev1.SchemeGroupVersion.WithKind("Service"),
		discoveryv1.SchemeGroupVersion.WithKind("EndpointSlice"),
		schema.GroupVersion(gatewayv1.GroupVersion).WithKind("ReferenceGrant"),
		schema.GroupVersion(gatewayv1.GroupVersion).WithKind("TLSRoute"),
	}}
	r.publisher = gateway.Publisher{Gateway: r.Gateway.NamespacedName, Live: r.Client.Live, Writer: r.Client}
	r.watchRoutes = w.watchInstalledKinds
	var err error
	if w.cache, err = labelledCache(mgr); err != nil {
		return fmt.Errorf("creating the cache of gateway objects: %w", err)
	}
	published := handler.EnqueueRequestsFromMapFunc(r.publishedCluster)
	w.controller, err = ctrl.NewControllerManagedBy(mgr).Named("gateway").WithOptions(r.Options()).
		For(&infrav1.CapstanCluster{}, builder.WithPredicates(predicate.NewPredicateFuncs(func(object client.Object) bool {
			cluster, ok := object.(*infrav1.CapstanCluster)
			return ok && usesGateway(cluster)
		}))).
		Watches(&clusterv1.Cluster{}, published, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&infrav1.CapstanMachine{}, published, builder.WithPredicates(predicate.Funcs{
			CreateFunc: func(event.CreateEvent) bool { return false },
			UpdateFunc: func(event.UpdateEvent) bool { return false },
		})).
		Build(r)
	if err != nil {
		return err
	}
	return w.watchInstalledKinds()
}

// labelledCache spans namespaces, since routes are not in their cluster's. It holds only Capstan's objects.
func labelledCache(mgr ctrl.Manager) (cache.Cache, error) {
	ours, err := labels.Parse(gateway.Label)
	if err != nil {
		return nil, err
	}
	labelled, err := cache.New(mgr.GetConfig(), cache.Options{
		HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), DefaultLabelSelector: ours,
	})
	if err != nil {
		return nil, err
	}
	return labelled, mgr.Add(labelled)
}

// publishedCluster maps a Cluster or a machine to its CapstanCluster, if that uses the gateway.
func (r *Reconciler) publishedCluster(ctx context.Context, object client.Object) []ctrl.Request {
	requests := r.InCluster(&infrav1.CapstanClusterList{})(ctx, object)
	return slices.DeleteFunc(requests, func(request ctrl.Request) bool {
		cluster := &infrav1.CapstanCluster{}
		return r.Client.Get(ctx, request.NamespacedName, cluster) != nil || !usesGateway(cluster)
	})
}

// watcher starts each watch once its kind is installed. Watching a missing kind would stop the manager.
type watcher struct {
	namespace  string
	mapper     meta.RESTMapper
	cache      cache.Cache
	controller crcontroller.Controller

	mu      sync.Mutex
	pending []schema.GroupVersionKind
}

func (w *watcher) watchInstalledKinds() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.pending) > 0 {
		kind := w.pending[0]
		_, err := w.mapper.RESTMapping(kind.GroupKind(), kind.Version)
		if meta.IsNoMatchError(err) {
			return nil
		}
		if err == nil {
			object := &metav1.PartialObjectMetadata{}
			object.SetGroupVersionKind(kind)
			err = w.controller.Watch(source.Kind[client.Object](w.cache, object, handler.EnqueueRequestsFromMapFunc(w.owner)))
		}
		if err != nil {
			return fmt.Errorf("watching %ss: %w", kind.Kind, err)
		}
		w.pending = w.pending[1:]
	}
	return nil
}

func (w *watcher) owner(_ context.Context, object client.Object) []ctrl.Request {
	owner, isOurs := gateway.OwnerOf(object)
	if !isOurs || (w.namespace != "" && owner.Namespace != w.namespace) {
		return nil
	}
	return []ctrl.Request{{NamespacedName: owner}}
}
