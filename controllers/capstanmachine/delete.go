package capstanmachine

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/drain"
	"github.com/capstan-provider/capstan/internal/placement"
)

// cascadePolls is how many polls Azure gets to delete a VM's parts by itself.
const cascadePolls = 6

// addHook puts the pre-drain hook on a Machine whose drain is Capstan's to decide: that of a set, and
// any worker whose deletion might be an orphaning.
func (r *Reconciler) addHook(ctx context.Context, s *scope) error {
	if s.controlPlane() || drain.HasHook(s.machine) {
		return nil
	}
	if !s.inSet() {
		capstanCluster, err := r.Accounts.CapstanCluster(ctx, s.Object.Namespace, s.clusterName())
		if err != nil || !s.policy().Orphans(clusterPolicy(capstanCluster)) {
			return err
		}
	}
	return r.Drainer.AddHook(ctx, s.machine)
}

// reconcileMachineDeletion serves a Machine that is being deleted and has not yet deleted its CapstanMachine.
func (r *Reconciler) reconcileMachineDeletion(ctx context.Context, s *scope) (ctrl.Result, error) {
	orphan, err := r.orphans(ctx, s)
	switch {
	case err != nil:
		return ctrl.Result{}, err
	case orphan && !s.controlPlane():
		return ctrl.Result{}, client.IgnoreNotFound(r.Client.Delete(ctx, s.Object.DeepCopy()))
	case s.inSet():
		_, _, err = r.endNode(ctx, s)
		return r.Poll(), err
	}
	// Cluster API drains this one. What it leaves undone is done when the CapstanMachine is deleted.
	reason, message := infrav1.DeletingReason, "Waiting for Cluster API to finish with the Machine's Node"
	held := drain.Outcome{PreDrainHooks: drain.PreDrainHooks(s.machine), PreTerminateHooks: drain.PreTerminateHooks(s.machine)}
	if len(held.PreDrainHooks)+len(held.PreTerminateHooks) > 0 && !s.controlPlane() {
		reason, message = held.Reason(), message+". "+held.Message()
	}
	setDeleting(s.Object, reason, message)
	return ctrl.Result{}, r.Drainer.RemoveHook(ctx, s.machine)
}

// reconcileDelete finishes a CapstanMachine that is being deleted.
func (r *Reconciler) reconcileDelete(ctx context.Context, s *scope) (ctrl.Result, error) {
	if !controllerutil.ContainsFinalizer(s.Object, infrav1.CapstanMachineFinalizer) {
		return ctrl.Result{}, nil
	}
	if done, err := r.delete(ctx, s); !done || err != nil {
		return r.pollVM(s), err
	}
	controllerutil.RemoveFinalizer(s.Object, infrav1.CapstanMachineFinalizer)
	return ctrl.Result{}, nil
}

// delete ends the node of every kind of worker, since Cluster API skips its own drain once the
// CapstanMachine is being deleted, as under foreground deletion.
func (r *Reconciler) delete(ctx context.Context, s *scope) (done bool, err error) {
	switch orphan, err := r.orphans(ctx, s); {
	case err != nil:
		return false, err
	case orphan:
		return true, r.orphanVM(ctx, s)
	case s.controlPlane():
		return r.deleteVM(ctx, s)
	}
	node, done, err := r.endNode(ctx, s)
	if done {
		done, err = r.deleteVM(ctx, s)
	}
	if !done {
		return false, err
	}
	if err := r.Drainer.DeleteNode(ctx, s.Cluster, node); err != nil {
		setDeleting(s.Object, controller.Reason(err), err.Error())
		return false, err
	}
	return true, r.Drainer.RemoveHook(ctx, s.machine)
}

func (r *Reconciler) deleteVM(ctx context.Context, s *scope) (gone bool, err error) {
	if _, seen := r.gone.Get(s.Object); seen {
		return true, nil
	}
	capstanCluster, err := r.Accounts.CapstanCluster(ctx, s.Object.Namespace, s.clusterName())
	if err != nil {
		return false, err
	}
	if capstanCluster == nil || !capstanCluster.ReachedAzure() {
		if id := s.Object.Spec.ProviderID; id != "" {
			r.Recorder.Eventf(s.Object, corev1.EventTypeWarning, orphanedEvent, "Left %s in Azure, since no CapstanCluster gives access to it", id)
		}
		return true, nil
	}

	remaining := []string{"VM " + s.vmName}
	if err = r.connect(ctx, s); err == nil {
		remaining, err = s.compute.DeleteVM(ctx, compute.VMDeletion{
			Group: s.account.ResourceGroup, Name: s.vmName, OwnerTag: s.account.OwnerTag,
			DataDisks: s.Object.Spec.DataDisks, CascadeGrace: cascadePolls * r.PollInterval,
			Made:      s.Object.Spec.ProviderID != "" || metav1.HasAnnotation(s.Object.ObjectMeta, infrav1.VMAcceptedAnnotation),
			NodeReady: s.Object.Spec.ProviderID != "" && !s.ClusterDeleting() && r.nodeState(ctx, s) == nodeReady,
		})
	}
	if _, lost := errors.AsType[*azure.LostTagError](err); lost {
		if s.policy().Orphans(clusterPolicy(capstanCluster)) {
			r.Recorder.Eventf(s.Object, corev1.EventTypeWarning, orphanedEvent, "Left VM %s in Azure, since it has lost its owner tag", s.vmName)
			return true, nil
		}
		err = fmt.Errorf("%w. To leave it in Azure, set spec.deletion.azureResources to Orphan on its set or its CapstanCluster", err)
	}
	// An externally managed cluster has no teardown, so the last VM of an availability set takes that along.
	if set := s.Object.Status.AvailabilitySetName; err == nil && len(remaining) == 0 && set != "" &&
		capstanCluster.ExternallyManaged() && !s.inSet() && (s.Cluster == nil || s.ClusterDeleting()) {
		if _, err = placement.Delete(ctx, s.account, set); err != nil {
			remaining = []string{"availability set " + set}
		}
	}
	message := "Waiting for Azure to delete " + strings.Join(remaining, ", ")
	if err != nil {
		setDeleting(s.Object, controller.Reason(err), fmt.Sprintf("%s: %v", message, err))
		return false, err
	}
	setDeleting(s.Object, infrav1.DeletingReason, message)
	// A VM that was never seen to run may still appear, from a write whose answer was lost.
	if len(remaining) == 0 && s.Object.Spec.ProviderID != "" {
		r.gone.Set(s.Object, struct{}{})
	}
	return len(remaining) == 0, nil
}
