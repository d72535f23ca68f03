package capstanmachine

import (
	"context"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/availability"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/controller"
)

// keepVM creates the VM if it has never run, and otherwise only reports on it.
func (r *reconciler) keepVM(ctx context.Context, p *pass) (ctrl.Result, error) {
	if err := r.connect(ctx, p); err != nil {
		return ctrl.Result{}, err
	}
	if p.Object.Spec.ProviderID == "" {
		return r.provision(ctx, p)
	}
	vm, found, err := r.readVM(ctx, p)
	switch {
	case err != nil:
		return ctrl.Result{}, err
	case !found:
		return r.reportGone(ctx, p), nil
	default:
		return r.report(ctx, p, vm)
	}
}

// provision brings a VM that has never run as far as running.
func (r *reconciler) provision(ctx context.Context, p *pass) (ctrl.Result, error) {
	place := placementOf(p.Object, p.machine)
	p.Object.Status.AvailabilitySetName = place.availabilitySet
	if !p.account.CapstanCluster.ReachedAzure() {
		return ctrl.Result{}, errWaitingForCluster
	}

	last := p.account.Session.Operation(ctx, p.compute.VMID(p.account.ResourceGroup, p.vmName))
	// An earlier operation was for an earlier machine of this name.
	if last.Method != http.MethodPut || last.StartedAt.Before(p.Object.CreationTimestamp.Time) {
		last = azure.Operation{}
	}
	if last.Running {
		controller.SetReady(p.Object, provisioning(p.vmName, last))
		return r.Poll(), nil
	}
	vm, found, err := p.compute.VM(ctx, p.account.ResourceGroup, p.vmName, azure.Cached)
	vanished := false
	if err == nil && !found {
		vanished, err = wasCreated(ctx, p, last)
	}
	switch {
	case err != nil:
		return ctrl.Result{}, err
	case found && !azure.Marked(vm.Tags, p.account.Mark):
		return ctrl.Result{}, conflict("VM "+p.vmName, p.account.Mark)
	case found && hasRun(vm):
		r.recordRun(ctx, p)
		return r.report(ctx, p, vm)
	case vanished:
		r.recordRun(ctx, p)
		return r.reportGone(ctx, p), nil
	case found && vm.Failed() && p.Object.Status.Preservation != nil:
		r.setReady(p, notReady(infrav1.VMFailedReason, "The VM is not retried while it is preserved: "+failureOf(vm)))
		return r.Rest(), nil
	case found && !vm.Failed():
		controller.SetReady(p.Object, provisioning(p.vmName, last))
		return r.Poll(), nil
	}

	if found || last.Err != nil {
		r.setReady(p, failedToProvision(vm, last))
	}
	if wait := last.RetryAt.Sub(r.Clock.Now()); last.Err != nil && wait > 0 {
		return ctrl.Result{RequeueAfter: wait}, nil
	}
	if err := mayCreate(p); err != nil {
		return ctrl.Result{}, err
	}
	if found {
		return r.Poll(), r.retry(ctx, p, place)
	}
	if err := r.create(ctx, p, place); err != nil {
		return ctrl.Result{}, err
	}
	controller.SetReady(p.Object, provisioning(p.vmName, last))
	return r.Poll(), nil
}

// wasCreated reports whether a VM that is missing was created and is gone already, as a Spot VM can be.
func wasCreated(ctx context.Context, p *pass, last azure.Operation) (bool, error) {
	if last.Method != "" {
		return last.Err == nil, nil
	}
	// A restart forgets the operation. Status still shows that Azure accepted it, and a VM takes its interface along.
	if len(p.Object.Status.Addresses) == 0 || conditions.GetReason(p.Object, infrav1.ReadyCondition) != infrav1.ProvisioningReason {
		return false, nil
	}
	_, found, err := p.compute.NIC(ctx, p.account.ResourceGroup, p.vmName, azure.Fresh)
	return !found, err
}

// recordRun sets the provider ID, after which the VM is never created again.
func (r *reconciler) recordRun(ctx context.Context, p *pass) {
	p.Object.Spec.ProviderID = compute.ProviderID(p.compute.VMID(p.account.ResourceGroup, p.vmName))
	setLastingStatus(p)
	r.Recorder.Eventf(p.Object, corev1.EventTypeNormal, "Created", "VM %s has been created", p.vmName)
	r.nodeStates.Store(p.Object.UID, r.nodeState(ctx, p))
}

// hasRun counts a VM that booted although Azure gave up waiting for it.
func hasRun(vm compute.VM) bool {
	return vm.Succeeded() || (vm.Failed() && vm.Power == infrav1.VMRunning)
}

// readVM reads from the shared list, unless the Node suggests that the VM has changed.
func (r *reconciler) readVM(ctx context.Context, p *pass) (compute.VM, bool, error) {
	now := r.nodeState(ctx, p)
	before, _ := r.nodeStates.Load(p.Object.UID)
	freshness := azure.Cached
	if was, known := before.(nodeState); known && suggestsChange(was, now, p.Object.Status.PowerState, p.controlPlane()) {
		ctx, freshness = azure.Urgent(ctx), azure.Fresh
	}
	vm, found, err := p.compute.VM(ctx, p.account.ResourceGroup, p.vmName, freshness)
	if err == nil && (now != clusterUnreachable || p.controlPlane()) {
		r.nodeStates.Store(p.Object.UID, now)
	}
	return vm, found, err
}

// report describes a VM that has run. Nothing is ever written to such a VM.
func (r *reconciler) report(ctx context.Context, p *pass, vm compute.VM) (ctrl.Result, error) {
	if !azure.Marked(vm.Tags, p.account.Mark) {
		r.setReady(p, controller.Failed(infrav1.ReadyCondition, conflict("VM "+p.vmName, p.account.Mark)))
		return r.Rest(), nil
	}
	setVMStatus(p.Object, vm)
	r.setReady(p, readiness(vm, p.Object.Status.PowerState))

	if len(p.Object.Status.Addresses) == 0 {
		nic, _, err := p.compute.NIC(ctx, p.account.ResourceGroup, p.vmName, azure.Cached)
		if err != nil {
			return ctrl.Result{}, err
		}
		p.Object.Status.Addresses = addresses(p.vmName, nic)
	}
	if vm.PowerChanging() || !azure.Settled(vm.ProvisioningState) {
		return r.Poll(), nil
	}
	return r.Rest(), nil
}

func (r *reconciler) reportGone(ctx context.Context, p *pass) ctrl.Result {
	p.Object.Status.PowerState = ""
	conditions.Delete(p.Object, infrav1.MachineMatchesSpecCondition)
	r.setReady(p, notReady(infrav1.VMGoneReason, "VM "+p.vmName+" ran and no longer exists. It is not rebuilt: delete the Machine to replace it."))
	if name := p.Object.Status.AvailabilitySetName; name != "" {
		conditions.Set(p.Object, availability.Observe(ctx, p.account, name).Condition)
	}
	return r.Rest()
}
