package capstanmachine

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/disruption"
	"github.com/capstan-provider/capstan/internal/keeper"
)

// cascadePolls is how many polls Azure gets to delete a VM's parts by itself.
const cascadePolls = 6

// hold puts the pre-drain hook on a Machine whose drain is Capstan's to decide: that of a set, and
// any worker whose deletion might be an orphaning.
func (r *reconciler) hold(ctx context.Context, p *pass) error {
	if p.controlPlane() || disruption.Held(p.machine) {
		return nil
	}
	if !p.inSet() {
		capstanCluster, err := r.CapstanCluster(ctx, p.Object.Namespace, p.clusterName())
		if err != nil || !p.policy().Orphans(clusterPolicy(capstanCluster)) {
			return err
		}
	}
	return r.Drainer.Hold(ctx, p.machine)
}

// prepareRemoval serves a Machine that is being deleted and has not yet deleted its CapstanMachine.
func (r *reconciler) prepareRemoval(ctx context.Context, p *pass) (ctrl.Result, error) {
	orphan, err := r.orphans(ctx, p)
	switch {
	case err != nil:
		return ctrl.Result{}, err
	case orphan && !p.controlPlane():
		return ctrl.Result{}, client.IgnoreNotFound(r.Client.Delete(ctx, p.Object.DeepCopy()))
	case !p.inSet():
		setDeleting(p.Object, infrav1.DeletingReason, "Waiting for Cluster API to finish with the Machine's Node")
		return ctrl.Result{}, r.unhook(ctx, p.machine)
	}
	if drained, err := r.drain(ctx, p); !drained {
		return r.Poll(), err
	}
	// Cluster API now waits for the Node's volumes, which an IgnoreAfter deadline may yet cut short.
	return r.Rest(), nil
}

// remove finishes a CapstanMachine that is being deleted.
func (r *reconciler) remove(ctx context.Context, p *pass) (ctrl.Result, error) {
	if !controllerutil.ContainsFinalizer(p.Object, infrav1.CapstanMachineFinalizer) {
		return ctrl.Result{}, nil
	}
	orphan, err := r.orphans(ctx, p)
	if err != nil {
		return ctrl.Result{}, err
	}
	steps := []func(context.Context, *pass) (bool, error){r.drain, r.removeVM}
	if orphan {
		steps = []func(context.Context, *pass) (bool, error){r.leaveVM}
	}
	for _, step := range steps {
		if done, err := step(ctx, p); !done {
			return r.Poll(), err
		}
	}
	r.nodeStates.Delete(p.Object.UID)
	controllerutil.RemoveFinalizer(p.Object, infrav1.CapstanMachineFinalizer)
	return ctrl.Result{}, nil
}

// drain empties the Node and then frees the Machine. It runs in the finalizer too, for workers of every kind,
// since Cluster API skips its own drain once the CapstanMachine is being deleted, as under foreground deletion.
func (r *reconciler) drain(ctx context.Context, p *pass) (done bool, err error) {
	if p.controlPlane() {
		return true, nil
	}
	outcome := disruption.Outcome{Done: true}
	if p.inSet() || !exemptFromDrain(p.machine, r.Clock.Now()) {
		request := disruption.Request{
			Cluster: p.Cluster, Subject: p.Object, Policy: p.policy(), Since: p.removalStart(),
			ProviderIDs: []string{p.Object.Spec.ProviderID}, Machine: p.machine, MachineLabels: p.Object.Labels,
		}
		if p.set != nil {
			request.Subject = p.set
		}
		if outcome, err = r.Drainer.Drain(ctx, request); err != nil {
			setDeleting(p.Object, controller.Reason(err), strings.TrimSpace(fmt.Sprintf("%s Draining failed: %v", outcome.Message(), err)))
			return false, err
		}
	}
	setDeleting(p.Object, outcome.Reason(), outcome.Message())
	if !outcome.Done {
		return false, nil
	}
	// A broken kubelet never unmounts its volumes, and a pool's Machine has no timeout for that wait.
	stranded := p.machine != nil && keeper.NodeIsDown(p.machine)
	err = r.Drainer.Release(ctx, p.machine, outcome.Override || stranded)
	return err == nil, err
}

// exemptFromDrain gives the cases in which Cluster API would not drain one of its own Machines either.
func exemptFromDrain(machine *clusterv1.Machine, now time.Time) bool {
	if machine == nil {
		return false
	}
	timeout := time.Duration(ptr.Deref(machine.Spec.Deletion.NodeDrainTimeoutSeconds, 0)) * time.Second
	timedOut := timeout > 0 && !machine.DeletionTimestamp.IsZero() && now.Sub(machine.DeletionTimestamp.Time) >= timeout
	return timedOut || !machine.Status.NodeRef.IsDefined()
}

func (r *reconciler) removeVM(ctx context.Context, p *pass) (gone bool, err error) {
	capstanCluster, err := r.CapstanCluster(ctx, p.Object.Namespace, p.clusterName())
	if err != nil {
		return false, err
	}
	if capstanCluster == nil || !capstanCluster.ReachedAzure() {
		if id := p.Object.Spec.ProviderID; id != "" {
			r.Recorder.Eventf(p.Object, corev1.EventTypeWarning, orphanedEvent, "Left %s in Azure, since no CapstanCluster gives access to it", id)
		}
		return true, nil
	}

	remaining := []string{"VM " + p.vmName}
	if err = r.connect(ctx, p); err == nil {
		remaining, err = p.compute.RemoveVM(ctx, compute.Removal{
			Group: p.account.ResourceGroup, Name: p.vmName, Mark: p.account.Mark,
			DataDisks: p.Object.Spec.DataDisks, CascadeGrace: cascadePolls * r.PollInterval,
		})
	}
	message := "Waiting for Azure to delete " + strings.Join(remaining, ", ")
	if err != nil {
		setDeleting(p.Object, controller.Reason(err), fmt.Sprintf("%s: %v", message, err))
		return false, err
	}
	setDeleting(p.Object, infrav1.DeletingReason, message)
	return len(remaining) == 0, nil
}

// policy is the set's. Other machines respect budgets and follow their cluster.
func (p *pass) policy() infrav1.DeletionPolicy {
	if p.set == nil {
		return infrav1.DeletionPolicy{}
	}
	return p.set.Spec.Deletion
}

// removalStart is the earliest stored time at which this machine was doomed.
func (p *pass) removalStart() time.Time {
	stamps := []*metav1.Time{p.Object.DeletionTimestamp}
	if p.machine != nil {
		stamps = append(stamps, p.machine.DeletionTimestamp)
	}
	if p.set != nil {
		stamps = append(stamps, p.set.DeletionTimestamp)
	}
	var earliest time.Time
	for _, stamp := range stamps {
		if stamp != nil && (earliest.IsZero() || stamp.Time.Before(earliest)) {
			earliest = stamp.Time
		}
	}
	return earliest
}

// unhook hands a Machine back to Cluster API, which then drains it as it would any other.
func (r *reconciler) unhook(ctx context.Context, machine *clusterv1.Machine) error {
	if !disruption.Held(machine) {
		return nil
	}
	freed := machine.DeepCopy()
	delete(freed.Annotations, disruption.Hook)
	if err := r.Client.Patch(ctx, freed, controller.Locked(machine)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("lifting the hook of Machine %s: %w", machine.Name, err)
	}
	return nil
}
