package capstanmachine

import (
	"cmp"
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/placement"
)

// reconcileVM creates the VM if it has never run, and otherwise only reports on it.
func (r *Reconciler) reconcileVM(ctx context.Context, s *scope) (ctrl.Result, error) {
	if err := r.connect(ctx, s); err != nil {
		return ctrl.Result{}, err
	}
	if s.Object.Spec.ProviderID == "" {
		return r.provision(ctx, s)
	}
	s.node = r.nodeState(ctx, s)
	vm, found, err := r.readVM(ctx, s)
	switch {
	case err != nil:
		return ctrl.Result{}, err
	case !found:
		return r.reportGone(ctx, s), nil
	default:
		return r.report(ctx, s, vm)
	}
}

// provision brings a VM that has never run as far as running.
func (r *Reconciler) provision(ctx context.Context, s *scope) (ctrl.Result, error) {
	place := placement.Of(s.Object, s.machine)
	s.Object.Status.AvailabilitySetName = place.AvailabilitySet
	if !s.account.CapstanCluster.ReachedAzure() {
		return ctrl.Result{}, errWaitingForCluster
	}

	last := r.creation(ctx, s)
	if last.Running {
		setProvisioning(s, last)
		return r.pollVM(s), nil
	}
	vm, found, err := s.compute.VMBeforeCreate(ctx, s.account.ResourceGroup, s.vmName)
	vanished := false
	if err == nil && !found {
		vanished, err = wasCreated(ctx, s, last)
	}
	if err == nil && vanished {
		vm, found, err = s.compute.VM(ctx, s.account.ResourceGroup, s.vmName, azure.Cached)
		vanished = !found
	}
	switch {
	case err != nil:
		return ctrl.Result{}, err
	case found && !azure.OwnedBy(vm.Tags, s.account.OwnerTag):
		return ctrl.Result{}, azure.CheckOwner("VM "+s.vmName, vm.Tags, s.account.OwnerTag)
	case found && hasRun(vm):
		r.recordRun(ctx, s)
		return r.report(ctx, s, vm)
	case vanished:
		r.recordRun(ctx, s)
		return r.reportGone(ctx, s), nil
	case found && vm.Failed() && s.Object.Status.Preservation != nil:
		r.setReady(s, notReady(infrav1.VMFailedReason, "The VM is not retried while it is preserved: "+failureOf(vm)))
		return r.Resync(), nil
	case found && !vm.Failed():
		setProvisioning(s, last)
		return r.Poll(), nil
	}

	if found || last.Err != nil {
		delete(s.Object.Annotations, infrav1.VMAcceptedAnnotation)
		r.setReady(s, failedToProvision(vm, last))
		s.noteShortage(cmp.Or(compute.ShortageOf(last.Err), vm.Shortage()))
		if r.awaitsFallback(s, last) {
			return r.Poll(), nil
		}
	}
	if err := mayCreate(s); err != nil {
		return ctrl.Result{}, err
	}
	if found {
		err = r.retry(ctx, s, place, vm)
	} else if err = r.create(ctx, s, place); err == nil {
		setProvisioning(s, last)
	}
	s.noteRefusal(err)
	if err != nil && errors.Is(err, last.Err) {
		// It is backing off, and Ready already shows why.
		return ctrl.Result{RequeueAfter: azure.NextTry(err)}, nil
	}
	return r.Poll(), err
}

// creation returns the last try to create the VM. A Node that has joined is a sign of its end that may come before any poll.
func (r *Reconciler) creation(ctx context.Context, s *scope) azure.Operation {
	// An earlier operation was for an earlier machine of this name.
	group, since := s.account.ResourceGroup, s.Object.CreationTimestamp.Time
	last := s.compute.Creation(ctx, group, s.vmName, since)
	if last.Running && r.joined(ctx, s) && s.compute.ConfirmCreation(ctx, group, s.vmName) {
		return s.compute.Creation(ctx, group, s.vmName, since)
	}
	return last
}

func setProvisioning(s *scope, last azure.Operation) {
	if last.LastFailure == nil {
		metav1.SetMetaDataAnnotation(&s.Object.ObjectMeta, infrav1.VMAcceptedAnnotation, "true")
		s.noteShortage("")
	}
	controller.SetReady(s.Object, provisioning(s.vmName, last))
}

// wasCreated reports whether a VM that is missing was created and is gone already, as a Spot VM can be.
func wasCreated(ctx context.Context, s *scope, last azure.Operation) (bool, error) {
	if !last.StartedAt.IsZero() {
		return last.Err == nil, nil
	}
	// A restart forgets the operation. A VM takes its interface along.
	if !metav1.HasAnnotation(s.Object.ObjectMeta, infrav1.VMAcceptedAnnotation) {
		return false, nil
	}
	_, found, err := s.compute.NIC(ctx, s.account.ResourceGroup, s.vmName, azure.Fresh)
	return !found, err
}

// recordRun sets the provider ID, after which the VM is never created again.
func (r *Reconciler) recordRun(ctx context.Context, s *scope) {
	s.Object.Spec.ProviderID = s.providerID()
	delete(s.Object.Annotations, infrav1.VMAcceptedAnnotation)
	delete(s.Object.Annotations, joinTokenAnnotation)
	delete(s.Object.Annotations, infrav1.JoinTokenLapsedAnnotation)
	s.noteShortage("")
	setLastingStatus(s)
	r.Recorder.Eventf(s.Object, corev1.EventTypeNormal, "Created", "VM %s has been created", s.vmName)
	s.node = r.nodeState(ctx, s)
	r.nodeStates.Set(s.Object, s.node)
}

func (s *scope) providerID() string {
	return compute.ProviderID(s.account.Session.SubscriptionID, s.account.ResourceGroup, s.vmName)
}

// hasRun counts a VM that booted although Azure gave up waiting for it.
func hasRun(vm compute.VM) bool {
	return vm.Succeeded() || (vm.Failed() && vm.Power == infrav1.VMRunning)
}

// readVM reads from the shared list, unless the Node suggests that the VM has changed.
func (r *Reconciler) readVM(ctx context.Context, s *scope) (compute.VM, bool, error) {
	now, freshness := s.node, azure.Cached
	switch was, _ := r.nodeStates.Get(s.Object); {
	case suggestsChange(was, now, s.Object.Status.PowerState, s.controlPlane()):
		ctx, freshness = azure.Urgent(ctx), azure.Fresh
	case vouchedFor(s.Object, now):
		freshness = azure.Vouched
	}
	vm, found, err := s.compute.VM(ctx, s.account.ResourceGroup, s.vmName, freshness)
	if err == nil && freshness == azure.Vouched && !vm.Succeeded() {
		// Only a whole read says what is wrong.
		vm, found, err = s.compute.VM(ctx, s.account.ResourceGroup, s.vmName, azure.Cached)
	}
	if err == nil && (now != clusterUnreachable || s.controlPlane()) {
		r.nodeStates.Set(s.Object, now)
	}
	return vm, found, err
}

// report describes a VM that has run. Only tags are ever written to such a VM.
func (r *Reconciler) report(ctx context.Context, s *scope, vm compute.VM) (ctrl.Result, error) {
	if !azure.OwnedBy(vm.Tags, s.account.OwnerTag) {
		r.setReady(s, controller.Failed(infrav1.ReadyCondition, azure.CheckOwner("VM "+s.vmName, vm.Tags, s.account.OwnerTag)))
		return r.Resync(), nil
	}
	setVMStatus(s.Object, vm)
	r.noteEviction(s, vm.Deleting())
	r.setReady(s, readiness(vm, s.Object.Status.PowerState))

	retagging := false
	if azure.Settled(vm.ProvisioningState) {
		retagging, s.tagErr = retag(ctx, s)
	}
	if s.tagErr != nil {
		conditions.Set(s.Object, controller.Failed(infrav1.MachineMatchesSpecCondition, s.tagErr))
	} else {
		conditions.Set(s.Object, matchesSpec(s.Object.Spec.CapstanMachineShape, s.wantedTags(), vm))
	}

	if len(s.Object.Status.Addresses) == 0 {
		nic, _, err := s.compute.NIC(ctx, s.account.ResourceGroup, s.vmName, azure.Cached)
		if err != nil {
			return ctrl.Result{}, err
		}
		s.Object.Status.Addresses = addresses(s.vmName, nic)
	}
	if retagging || vm.PowerChanging() || !azure.Settled(vm.ProvisioningState) {
		return r.Poll(), nil
	}
	return r.Resync(), nil
}

func (r *Reconciler) reportGone(ctx context.Context, s *scope) ctrl.Result {
	s.Object.Status.PowerState = ""
	r.noteEviction(s, true)
	conditions.Delete(s.Object, infrav1.MachineMatchesSpecCondition)
	r.setReady(s, notReady(infrav1.VMGoneReason, "VM "+s.vmName+" ran and no longer exists. It is not rebuilt: delete the Machine to replace it."))
	if name := s.Object.Status.AvailabilitySetName; name != "" {
		conditions.Set(s.Object, placement.Observe(ctx, s.account, name).Condition)
	}
	return r.Resync()
}
