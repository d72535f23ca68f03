// Package capstancluster reconciles what a cluster's machines share in Azure: the resource group,
// the network and the API server's load balancer. It is the last of a cluster's objects to go.
package capstancluster

import (
	"context"
	"sync"

	"sigs.k8s.io/cluster-api/util/annotations"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
)

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=capstanclusters,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=capstanclusters/status,verbs=patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=akscontrolplanes;aksmachinepools;aksmachines;capstanmachinesets;capstanmachines,verbs=get;list;watch

type pass = controller.Pass[*infrav1.CapstanCluster]

type reconciler struct {
	env *controller.Env
	// lastScan maps a CapstanCluster's UID to its last finished scan for leftovers.
	lastScan sync.Map
}

// Setup adds the CapstanCluster controller to a manager.
func Setup(_ context.Context, mgr ctrl.Manager, env *controller.Env) error {
	list := &infrav1.CapstanClusterList{}
	deletions := builder.WithPredicates(predicate.Funcs{
		CreateFunc: func(event.CreateEvent) bool { return false },
		UpdateFunc: func(event.UpdateEvent) bool { return false },
	})
	b := env.Builder(mgr, "capstancluster", &infrav1.CapstanCluster{}, list)
	for _, kind := range dependentKinds() {
		b = b.Watches(kind.object, handler.EnqueueRequestsFromMapFunc(env.InCluster(list)), deletions)
	}
	return b.Complete(&reconciler{env: env})
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	return controller.Run(ctx, r.env, request, &infrav1.CapstanCluster{}, func(ctx context.Context, p *pass) (ctrl.Result, error) {
		switch {
		case p.Deleting():
			return r.tearDown(ctx, p)
		case annotations.IsExternallyManaged(p.Object):
			return ctrl.Result{}, nil
		default:
			return r.provision(ctx, p)
		}
	})
}
