package capstanmachineset

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/scale"
)

// maxNamed keeps the conditions of a large set readable.
const maxNamed = 5

// report writes what the pass saw to the set.
func (f *facts) report() {
	set, census := f.Object, f.state.Census()

	// Cluster API deletes the Node of an ID that leaves this list, undrained, so an ID stays until its machine is gone.
	set.Spec.ProviderIDList = f.retainedIDs
	preserved := 0
	for i, m := range f.members {
		if id := m.infra.Spec.ProviderID; id != "" {
			set.Spec.ProviderIDList = append(set.Spec.ProviderIDList, id)
		}
		if f.state.Machines[i].Preserved {
			preserved++
		}
	}
	if len(set.Spec.ProviderIDList) > 0 || f.state.Replicas == 0 {
		set.Status.Initialization.Provisioned, set.Status.Ready = ptr.To(true), ptr.To(true)
	}
	set.Status.InfrastructureMachineKind = infrav1.CapstanMachineKind
	set.Status.Replicas = counted(census.Active + census.Deleting + f.held(census))
	set.Status.ReadyReplicas = counted(f.readyMachines())
	set.Status.UpToDateReplicas = counted(census.UpToDate)
	set.Status.PreservedMachines = counted(preserved)

	conditions.Set(set, f.notDeleting())
	conditions.Set(set, f.rollingOut(census))
	controller.SetReady(set, f.ready(census))
}

func counted(machines int) *int32 { return ptr.To(int32(machines)) } //nolint:gosec // No set has 2^31 machines.

// readyMachines counts as Cluster API does for the MachinePool. That controller watches the set and not the
// Machines, so it is a change in this count that keeps its readyReplicas current.
func (f *facts) readyMachines() int {
	count := 0
	for _, machine := range slices.Concat(f.machines(), f.strays) {
		if conditions.IsTrue(machine, clusterv1.MachineReadyCondition) {
			count++
		}
	}
	return count
}

// held returns how many of the replicas that the set lacks are held by preserved machines.
func (f *facts) held(census scale.Census) int {
	return min(census.Held, max(0, f.state.Replicas-census.Active))
}

// rollingOut holds until the last outdated machine is gone and the new ones are ready, since a rollout can stall on either.
func (f *facts) rollingOut(census scale.Census) metav1.Condition {
	progress := fmt.Sprintf("%d of %d machines are outdated.", census.Outdated, census.Active)
	switch {
	case census.Outdated > 0:
	case census.Retiring > 0:
		progress = "The last outdated machines are being deleted."
	case conditions.IsTrue(f.Object, clusterv1.RollingOutCondition) && census.Ready+census.Held < f.state.Replicas:
		progress = fmt.Sprintf("No machine is outdated, and %d of %d are ready.", census.Ready, f.state.Replicas)
	default:
		return controller.False(clusterv1.RollingOutCondition, infrav1.SetNotRollingOutReason, "")
	}
	return controller.True(clusterv1.RollingOutCondition, infrav1.SetRollingOutReason, sentences(progress, f.unready(), f.removals()))
}

func (f *facts) ready(census scale.Census) metav1.Condition {
	notReady := func(reason string, parts ...string) metav1.Condition {
		return controller.False(infrav1.ReadyCondition, reason, sentences(parts...))
	}
	progress := fmt.Sprintf("%d of %d machines are ready.", census.Ready, f.state.Replicas)
	availability := conditions.Get(f.Object, infrav1.AvailabilitySetReadyCondition)
	switch {
	case f.closing():
		return notReady(infrav1.DeletingReason, "The MachinePool or its Cluster is being deleted.", f.removals())
	case f.obstacle != nil:
		return controller.Failed(infrav1.ReadyCondition, f.obstacle)
	case census.Held > 0 && census.UpToDate < f.state.Replicas:
		return notReady(infrav1.SetReplicasHeldReason, progress,
			fmt.Sprintf("%d preserved failed machines are beyond maxExtraMachines and hold a replica each.", census.Held))
	case conditions.IsTrue(f.Object, clusterv1.RollingOutCondition):
		return notReady(infrav1.SetRollingOutReason, conditions.GetMessage(f.Object, clusterv1.RollingOutCondition))
	case census.Active < f.state.Replicas:
		return notReady(infrav1.SetScalingUpReason, progress, f.removals())
	case census.Active+census.Deleting > f.state.Replicas:
		return notReady(infrav1.SetScalingDownReason, fmt.Sprintf("Scaling down to %d machines.", f.state.Replicas), f.removals())
	case f.unready() != "":
		return notReady(infrav1.SetMachinesNotReadyReason, progress, f.unready())
	case f.inAvailabilitySet() > 0 && availability != nil && availability.Status != metav1.ConditionTrue:
		return *availability
	default:
		return controller.True(infrav1.ReadyCondition, infrav1.ReadyReason, "")
	}
}

// unready says which machines in service are not ready, and why.
func (f *facts) unready() string {
	var lines []string
	for i, m := range f.members {
		state, vm := f.state.Machines[i], conditions.Get(m.infra, infrav1.ReadyCondition)
		switch {
		case state.Deleting || (state.Preserved && state.Condemned):
		case vm == nil:
			lines = append(lines, state.Name+" is new.")
		case vm.Status != metav1.ConditionTrue:
			lines = append(lines, state.Name+": "+strings.TrimSuffix(cmp.Or(vm.Message, vm.Reason), ".")+".")
		case !state.Ready:
			lines = append(lines, state.Name+" has no ready Node.")
		}
	}
	return some(lines)
}

// removalProgress is the Deleting condition that sums up those of the machines. What blocks comes first.
func (f *facts) removalProgress() metav1.Condition {
	reason := infrav1.DeletingReason
	var blocked, moving []string
	for _, m := range f.members {
		if !m.deleting() {
			continue
		}
		deleting := conditions.Get(m.infra, infrav1.DeletingCondition)
		switch {
		case deleting == nil || deleting.Status != metav1.ConditionTrue || deleting.Reason == infrav1.DeletingReason:
			moving = append(moving, m.infra.Name+" is being deleted.")
		case deleting.Reason == infrav1.DrainingReason:
			moving = append(moving, m.infra.Name+": "+deleting.Message)
		default:
			reason = deleting.Reason
			blocked = append(blocked, m.infra.Name+": "+deleting.Message)
		}
	}
	return controller.True(infrav1.DeletingCondition, reason, some(slices.Concat(blocked, moving)))
}

// notDeleting names what holds a removal. The set itself stays, but this is where people look.
func (f *facts) notDeleting() metav1.Condition {
	if progress := f.removalProgress(); progress.Reason != infrav1.DeletingReason {
		return controller.False(infrav1.DeletingCondition, progress.Reason, progress.Message)
	}
	return controller.False(infrav1.DeletingCondition, infrav1.NotDeletingReason, "")
}

func (f *facts) removals() string {
	var waiting []string
	for _, name := range f.undecided {
		waiting = append(waiting, name+" stays until its preservation is decided, which needs its Node in sight and its Machine not paused.")
	}
	return sentences(f.removalProgress().Message, some(waiting))
}

func some(lines []string) string {
	if len(lines) > maxNamed {
		lines = append(lines[:maxNamed], fmt.Sprintf("There are %d more.", len(lines)-maxNamed))
	}
	return sentences(lines...)
}

func sentences(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}
