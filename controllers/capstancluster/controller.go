// Package capstancluster reconciles what a cluster's machines share in Azure: the resource group,
// the network and the API server's load balancer. It is the last of a cluster's objects to go.
package capstancluster

import (
	"context"
	"time"

	"k8s.io/client-go/tools/record"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/workload"
)

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=capstanclusters,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=capstanclusters/status,verbs=patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=akscontrolplanes;aksmachinepools;aksmachines;capstanmachinesets;capstanmachines,verbs=get;list;watch

type scope = controller.Scope[*infrav1.CapstanCluster]

// Reconciler reconciles CapstanClusters.
type Reconciler struct {
	*controller.Frame
	Accounts           account.Resolver
	Clusters           *workload.Clusters
	Recorder           record.EventRecorder
	LeftoverScanPeriod time.Duration

	// lastScan holds the last finished scan for leftovers.
	lastScan controller.ObjectCache[scan]
}

// SetupWithManager adds the CapstanCluster controller to a manager.
func (r *Reconciler) SetupWithManager(_ context.Context, mgr ctrl.Manager) error {
	list := &infrav1.CapstanClusterList{}
	deletions := builder.WithPredicates(predicate.Funcs{
		CreateFunc: func(event.CreateEvent) bool { return false },
		UpdateFunc: func(event.UpdateEvent) bool { return false },
	})
	b := r.Builder(mgr, "capstancluster", &infrav1.CapstanCluster{}, list)
	for _, kind := range dependentKinds() {
		b = b.Watches(kind.object, handler.EnqueueRequestsFromMapFunc(r.InCluster(list)), deletions)
	}
	// A control plane makes the Cluster an owner of its template before it makes a machine from it.
	b = b.Watches(&infrav1.CapstanMachineTemplate{}, handler.EnqueueRequestsFromMapFunc(r.InCluster(list)))
	return b.Watches(&infrav1.CapstanMachine{}, handler.EnqueueRequestsFromMapFunc(r.InCluster(list)), builder.WithPredicates(predicate.Funcs{
		CreateFunc: func(e event.CreateEvent) bool { return isControlPlane(e.Object) },
		UpdateFunc: func(e event.UpdateEvent) bool {
			return isControlPlane(e.ObjectNew) && e.ObjectOld.GetGeneration() != e.ObjectNew.GetGeneration()
		},
	})).Complete(r)
}

func isControlPlane(machine client.Object) bool {
	_, labelled := machine.GetLabels()[clusterv1.MachineControlPlaneLabel]
	return labelled
}

// handsOff reports whether an object is another system's. One that was handed over still has our finalizer to lose.
func handsOff(cluster *infrav1.CapstanCluster) bool {
	return cluster.ExternallyManaged() && (cluster.DeletionTimestamp.IsZero() || !controllerutil.ContainsFinalizer(cluster, infrav1.CapstanClusterFinalizer))
}

// Reconcile makes one pass over an object.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	// This comes before the frame, which would write the Paused condition.
	if cached := (&infrav1.CapstanCluster{}); r.Client.Get(ctx, request.NamespacedName, cached) == nil && handsOff(cached) {
		return ctrl.Result{}, nil
	}
	return controller.Run(ctx, r.Frame, request, &infrav1.CapstanCluster{}, func(ctx context.Context, s *scope) (ctrl.Result, error) {
		if handsOff(s.Object) {
			return ctrl.Result{}, nil
		}
		if err := r.noteControlPlane(ctx, s.Object); err != nil {
			return ctrl.Result{}, err
		}
		if s.Deleting() {
			return r.reconcileDelete(ctx, s)
		}
		defer noteProvisioned(s.Object)
		return r.reconcileNormal(ctx, s)
	}, &r.lastScan)
}
