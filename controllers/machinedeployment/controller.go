// Package machinedeployment deletes the availability set of a MachineDeployment that is gone.
//
// A MachineDeployment has no object of Capstan's that could hold a finalizer, and at zero replicas no
// machine either, so its set is found by a tag. A CapstanMachineSet removes its own set, and a control
// plane's goes with the cluster.
package machinedeployment

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/placement"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinedeployments,verbs=get;list;watch

// Reconciler is a second controller of CapstanClusters.
type Reconciler struct {
	*controller.Frame
	Accounts account.Resolver
	Recorder record.EventRecorder
}

// SetupWithManager adds the controller to a manager.
func (r *Reconciler) SetupWithManager(_ context.Context, mgr ctrl.Manager) error {
	list := &infrav1.CapstanClusterList{}
	wake := handler.EnqueueRequestsFromMapFunc(r.InCluster(list))
	whenGone := builder.WithPredicates(predicate.Funcs{
		CreateFunc: func(event.CreateEvent) bool { return false },
		UpdateFunc: func(event.UpdateEvent) bool { return false },
	})
	return r.Builder(mgr, "availabilityset", &infrav1.CapstanCluster{}, list).
		Watches(&clusterv1.MachineDeployment{}, wake, whenGone).
		Watches(&infrav1.CapstanMachine{}, wake, whenGone).
		Complete(r)
}

// Reconcile makes one pass over an object.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	return controller.Run(ctx, r.Frame, request, &infrav1.CapstanCluster{}, r.reconcile)
}

func (r *Reconciler) reconcile(ctx context.Context, s *controller.Scope[*infrav1.CapstanCluster]) (ctrl.Result, error) {
	capstanCluster := s.Object
	// A cluster that is being deleted removes all of its sets itself.
	if s.Cluster == nil || s.ClusterDeleting() || s.Deleting() || !capstanCluster.ReachedAzure() ||
		s.Cluster.Spec.ControlPlaneRef.Kind == "AKSControlPlane" || capstanCluster.Spec.Deletion.AzureResources == infrav1.AzureResourcesOrphan {
		return ctrl.Result{}, nil
	}
	acct, err := r.Accounts.Of(ctx, capstanCluster, s.Cluster.Name)
	if err != nil {
		return ctrl.Result{}, err
	}
	sets, err := placement.OfMachineDeployments(ctx, acct)
	for set, deployment := range sets {
		err = errors.Join(err, r.deleteIfUnused(ctx, acct, set, client.ObjectKey{Namespace: capstanCluster.Namespace, Name: deployment}))
	}
	return r.Resync(), err
}

func (r *Reconciler) deleteIfUnused(ctx context.Context, acct *account.Account, set string, deployment client.ObjectKey) error {
	if found, err := r.Client.Find(ctx, deployment, &clusterv1.MachineDeployment{}); found || err != nil {
		return err
	}
	machines := &infrav1.CapstanMachineList{}
	if err := r.Client.List(ctx, machines, client.InNamespace(deployment.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("listing CapstanMachines: %w", err)
	}
	if slices.ContainsFunc(machines.Items, func(machine infrav1.CapstanMachine) bool { return machine.Status.AvailabilitySetName == set }) {
		return nil
	}
	members, err := placement.Delete(ctx, acct, set)
	if err == nil && members == 0 {
		r.Recorder.Eventf(acct.CapstanCluster, corev1.EventTypeNormal, "AvailabilitySetDeleted",
			"Deleted availability set %s, since MachineDeployment %s is gone", set, deployment.Name)
	}
	return err
}
