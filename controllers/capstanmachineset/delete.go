package capstanmachineset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/drain"
	"github.com/capstan-provider/capstan/internal/poolmachine"
)

// reconcileDelete deletes the machines, preserved ones too, and then the availability set. The machines drain
// themselves under the set's policy, which is why the set outlives them.
func (r *Reconciler) reconcileDelete(ctx context.Context, s *scope) (ctrl.Result, error) {
	controller.SetReady(s.Object, controller.False(infrav1.ReadyCondition, infrav1.DeletingReason, "The set is being deleted"))
	conditions.Delete(s.Object, clusterv1.RollingOutCondition)

	capstanCluster, err := r.Accounts.CapstanCluster(ctx, s.Object.Namespace, controller.ClusterName(s.Object))
	if err != nil {
		return ctrl.Result{}, err
	}
	if err := r.observeDeletion(ctx, s); err != nil {
		return ctrl.Result{}, err
	}
	conditions.Set(s.Object, s.scalingDown(0, len(s.machines.Members), 0))
	orphan := s.orphans(capstanCluster)
	if orphan {
		r.listOrphans(s)
	}
	if err := r.reconcileObjects(ctx, s); err != nil || len(s.machines.Members) > 0 {
		return r.Poll(), errors.Join(err, r.deleteAll(ctx, s, orphan))
	}

	if !orphan && capstanCluster != nil && capstanCluster.ReachedAzure() {
		// It may be gone before the answer comes.
		conditions.Delete(s.Object, infrav1.AvailabilitySetReadyCondition)
		if err := r.deleteAvailabilitySet(ctx, s); err != nil {
			conditions.Set(s.Object, controller.True(infrav1.DeletingCondition, controller.Reason(err), fmt.Sprintf(
				"Availability set %s remains: %v. To leave it behind, set spec.deletion.azureResources: Orphan.", s.availabilitySetName(), err)))
			return ctrl.Result{}, err
		}
	}
	controllerutil.RemoveFinalizer(s.Object, infrav1.CapstanMachineSetFinalizer)
	return ctrl.Result{}, nil
}

func (s *scope) orphans(capstanCluster *infrav1.CapstanCluster) bool {
	return capstanCluster != nil && s.Object.Spec.Deletion.Orphans(capstanCluster.Spec.Deletion.AzureResources)
}

// observeDeletion reads the MachinePool live, since a commit that renames the set edits that as it prunes
// the set. Only the API server can say that no machine is left.
func (r *Reconciler) observeDeletion(ctx context.Context, s *scope) (err error) {
	if s.machinePool, err = poolmachine.Live(ctx, r.Client, s.machinePool); err != nil {
		return err
	}
	if s.machines, err = poolmachine.VMs.List(ctx, r.Client, s.Object, s.machinePool); err != nil || len(s.machines.Members) > 0 {
		return err
	}
	s.machines, err = poolmachine.VMs.List(ctx, r.Client.Live, s.Object, s.machinePool)
	return err
}

// deleteAll deletes the members that are not being deleted yet.
func (r *Reconciler) deleteAll(ctx context.Context, s *scope, orphan bool) error {
	remaining := slices.DeleteFunc(slices.Clone(s.machines.Members), member.Deleting)
	if !orphan {
		conditions.Set(s.Object, s.deletionProgress())
	}
	drains := !orphan && s.Cluster != nil && !s.ClusterDeleting()
	if drains {
		if err := r.awaitNewPool(ctx, s, remaining); err != nil {
			poolmachine.SetDeletionWaited(s.Object)
			conditions.Set(s.Object, controller.True(infrav1.DeletingCondition, controller.Reason(err), err.Error()))
			return err
		}
	}
	if drains && len(remaining) > 0 {
		if r.Clusters.Connecting(ctx, s.Cluster) {
			return nil
		}
		// All are cordoned before their machines drain one by one, so that no pod moves twice.
		nodes := make([]drain.Node, len(remaining))
		for i, m := range remaining {
			nodes[i] = poolmachine.VMs.Node(m)
		}
		r.Drainer.Cordon(ctx, s.Cluster, nodes)
	}
	var failures []error
	for _, m := range remaining {
		failures = append(failures, r.deleter().Delete(ctx, m))
	}
	return errors.Join(failures...)
}

// awaitNewPool returns a Problem while the nodes that are to take over the set's pods are not Ready.
func (r *Reconciler) awaitNewPool(ctx context.Context, s *scope, remaining []member) error {
	if successor := s.machines.Successor; successor != nil && !successor.Ready() && len(remaining) > 0 {
		return controller.Waitingf(infrav1.WaitingForNewPoolReason, "%s", successor.Message())
	}
	removal := poolmachine.Removal{Pool: s.Object, Policy: s.Object.Spec.Deletion, Since: s.Object.DeletionTimestamp.Time}
	return removal.AwaitNewcomers(ctx, r.Client, r.Clock.Now())
}

// listOrphans says, once, what is left in Azure.
func (r *Reconciler) listOrphans(s *scope) {
	conditions.Set(s.Object, controller.True(infrav1.DeletingCondition, infrav1.DeletingReason, "Leaving the VMs running, as azureResources: Orphan asks."))
	if listed, _ := r.orphansListed.Get(s.Object); listed {
		return
	}
	r.orphansListed.Set(s.Object, true)
	var left []string
	if metav1.HasAnnotation(s.Object.ObjectMeta, infrav1.AvailabilitySetAnnotation) {
		left = append(left, "availability set "+s.availabilitySetName())
	}
	for _, m := range s.machines.Members {
		left = append(left, "VM "+compute.VMName(m.Infra.Name))
	}
	if len(left) > 0 {
		r.Recorder.Event(s.Object, corev1.EventTypeNormal, "Orphaned", "Left in Azure: "+strings.Join(left, ", "))
	}
}
