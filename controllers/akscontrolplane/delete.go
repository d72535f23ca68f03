package akscontrolplane

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
)

func (r *reconciler) reconcileDelete(ctx context.Context, p *pass) (ctrl.Result, error) {
	err := r.remove(ctx, p)
	if err == nil {
		controllerutil.RemoveFinalizer(p.Object, infrav1.AKSControlPlaneFinalizer)
		return ctrl.Result{}, nil
	}
	reason, message := controller.Reason(err), err.Error()
	if reason != infrav1.DeletingReason && reason != infrav1.WaitingForClusterDeletionReason {
		message = "The managed cluster remains: " + message + ". To leave it in Azure, set the CapstanCluster's spec.deletion.azureResources to Orphan"
	}
	conditions.Set(p.Object, controller.True(infrav1.DeletingCondition, reason, message))
	controller.SetReady(p.Object, controller.False(infrav1.ReadyCondition, infrav1.DeletingReason, message))
	if _, isHalt := errors.AsType[halt](err); isHalt {
		return r.env.Rest(), nil
	}
	return ctrl.Result{}, err
}

// remove returns nil once the object may go.
func (r *reconciler) remove(ctx context.Context, p *pass) error {
	controlPlane, clusterName := p.Object, controller.ClusterName(p.Object)
	if !controllerutil.ContainsFinalizer(controlPlane, infrav1.AKSControlPlaneFinalizer) {
		return nil
	}
	capstanCluster, err := r.env.CapstanCluster(ctx, controlPlane.Namespace, clusterName)
	if err != nil {
		return err
	}
	switch {
	case stage(controlPlane) == "" && (capstanCluster == nil || !capstanCluster.ReachedAzure()):
		// Nothing was written, so not even bad credentials may hold the object.
		return nil
	case capstanCluster == nil:
		return r.leave(p, "its CapstanCluster is gone")
	case capstanCluster.Spec.Deletion.AzureResources == infrav1.AzureResourcesOrphan:
		return r.leave(p, "spec.deletion.azureResources is Orphan")
	case controlPlane.Observing():
		return r.leave(p, "it was only observed")
	case p.Cluster != nil && !isControlPlaneOf(p.Cluster, controlPlane):
		return r.leave(p, "the Cluster has another control plane")
	case p.Cluster != nil && !p.ClusterDeleting():
		return r.waitForCluster(ctx, p)
	}
	if err := r.waitForPools(ctx, controlPlane.Namespace, clusterName); err != nil {
		return err
	}
	return r.deleteManagedCluster(azure.Urgent(ctx), p)
}

func (r *reconciler) leave(p *pass, why string) error {
	name := p.Object.Status.ID
	if name == "" {
		name = aks.ClusterName(p.Object, controller.ClusterName(p.Object))
	}
	r.env.Recorder.Eventf(p.Object, corev1.EventTypeNormal, "Orphaned", "Left managed cluster %s in Azure with its pools, since %s", name, why)
	return nil
}

// waitForCluster keeps status and the kubeconfig current, since the cluster and its pools go on running.
func (r *reconciler) waitForCluster(ctx context.Context, p *pass) error {
	managed, err := r.observe(ctx, p)
	if err == nil && (managed.live == nil || !managed.marked()) && stage(p.Object) == "" {
		return nil
	}
	if err == nil && managed.live != nil && managed.marked() {
		err = r.publish(ctx, p, managed)
	}
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Could not refresh the managed cluster's status")
	}
	return halted(infrav1.WaitingForClusterDeletionReason, "The managed cluster is deleted only with Cluster %s, and runs until then", p.Cluster.Name)
}

// waitForPools keeps Cluster API's order when everything is deleted at once. Pools go without calling Azure.
func (r *reconciler) waitForPools(ctx context.Context, namespace, clusterName string) error {
	pools := &clusterv1.MachinePoolList{}
	if err := r.env.Client.List(ctx, pools, client.InNamespace(namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: clusterName}); err != nil {
		return fmt.Errorf("listing MachinePools: %w", err)
	}
	var names []string
	for _, pool := range pools.Items {
		if !pool.DeletionTimestamp.IsZero() {
			names = append(names, pool.Name)
		}
	}
	if len(names) > 0 {
		slices.Sort(names)
		return controller.Waitingf(infrav1.DeletingReason, "Waiting for MachinePools to go: %s", strings.Join(names, ", "))
	}
	return nil
}

func (r *reconciler) deleteManagedCluster(ctx context.Context, p *pass) error {
	managed, err := r.observe(ctx, p)
	switch {
	case err != nil:
		return err
	case managed.live == nil:
		return nil
	case !managed.marked():
		return r.leave(p, "it is not marked as this Cluster's")
	}
	conditions.Set(p.Object, controller.False(infrav1.ControlPlaneAvailableCondition, infrav1.DeletingReason, ""))
	setObserved(p.Object, managed.live)

	// Only our own DELETE matters here. Any other operation is displaced by it.
	var previous azure.Operation
	if managed.operation.Method == http.MethodDelete {
		previous = managed.operation
	}
	if !managed.live.Deleting() && !previous.Running && !r.env.Clock.Now().Before(previous.RetryAt) {
		if err := managed.client.DeleteCluster(ctx, managed.ref); err != nil {
			return err
		}
		r.env.Recorder.Eventf(p.Object, corev1.EventTypeNormal, infrav1.DeletingReason, "Deleting managed cluster %s with its pools and node resource group", managed.ref.Name)
	}
	if previous.LastFailure != nil {
		return controller.Waitingf(infrav1.AzureRefusedReason, "%v", previous.LastFailure)
	}
	return controller.Waitingf(infrav1.DeletingReason, "Azure is deleting managed cluster %s", managed.ref.Name)
}
