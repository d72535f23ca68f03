// Package availabilityset removes the availability set of a MachineDeployment that is gone.
//
// A MachineDeployment has no object of Capstan's that could hold a finalizer, and at zero replicas no
// machine either, so its set is found by a tag. A CapstanMachineSet removes its own set, and a control
// plane's goes with the cluster.
package availabilityset

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/controller"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinedeployments,verbs=get;list;watch

type reconciler struct{ *controller.Env }

// Setup adds the controller to a manager.
func Setup(_ context.Context, mgr ctrl.Manager, env *controller.Env) error {
	list := &infrav1.CapstanClusterList{}
	wake := handler.EnqueueRequestsFromMapFunc(env.InCluster(list))
	whenGone := builder.WithPredicates(predicate.Funcs{
		CreateFunc: func(event.CreateEvent) bool { return false },
		UpdateFunc: func(event.UpdateEvent) bool { return false },
	})
	return env.Builder(mgr, "availabilityset", &infrav1.CapstanCluster{}, list).
		Watches(&clusterv1.MachineDeployment{}, wake, whenGone).
		Watches(&infrav1.CapstanMachine{}, wake, whenGone).
		Complete(reconciler{env})
}

func (r reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	return controller.RunSecondary(ctx, r.Env, request, &infrav1.CapstanCluster{}, r.reconcile)
}

func (r reconciler) reconcile(ctx context.Context, pass *controller.Pass[*infrav1.CapstanCluster]) (ctrl.Result, error) {
	capstanCluster := pass.Object
	// A cluster that is being deleted removes all of its sets itself.
	if pass.Cluster == nil || pass.ClusterDeleting() || pass.Deleting() || !capstanCluster.ReachedAzure() ||
		pass.Cluster.Spec.ControlPlaneRef.Kind == "AKSControlPlane" || capstanCluster.Spec.Deletion.AzureResources == infrav1.AzureResourcesOrphan {
		return ctrl.Result{}, nil
	}
	account, err := r.AccountOf(ctx, capstanCluster, pass.Cluster.Name)
	if err != nil {
		return ctrl.Result{}, err
	}
	vms, err := compute.For(account.Session)
	if err != nil {
		return ctrl.Result{}, err
	}
	sets, err := vms.MarkedAvailabilitySets(ctx, account.ResourceGroup, account.Mark)
	for _, set := range sets {
		err = errors.Join(err, r.removeIfUnused(ctx, account, vms, set))
	}
	return r.Rest(), err
}

func (r reconciler) removeIfUnused(ctx context.Context, account *controller.Account, vms *compute.Client, set compute.AvailabilitySet) error {
	deployment := client.ObjectKey{Namespace: account.CapstanCluster.Namespace, Name: azure.Tag(set.Tags, compute.MachineDeploymentTag)}
	if deployment.Name == "" {
		return nil
	}
	if found, err := r.Find(ctx, deployment, &clusterv1.MachineDeployment{}); found || err != nil {
		return err
	}
	machines := &infrav1.CapstanMachineList{}
	if err := r.Client.List(ctx, machines, client.InNamespace(deployment.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("listing CapstanMachines: %w", err)
	}
	if slices.ContainsFunc(machines.Items, func(machine infrav1.CapstanMachine) bool { return machine.Status.AvailabilitySetName == set.Name }) {
		return nil
	}
	members, err := vms.RemoveAvailabilitySet(ctx, account.ResourceGroup, set.Name, account.Mark)
	if err == nil && members == 0 {
		r.Recorder.Eventf(account.CapstanCluster, corev1.EventTypeNormal, "AvailabilitySetDeleted",
			"Deleted availability set %s, since MachineDeployment %s is gone", set.Name, deployment.Name)
	}
	return err
}
