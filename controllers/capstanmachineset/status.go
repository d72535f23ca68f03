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
	"github.com/capstan-provider/capstan/internal/drain"
	"github.com/capstan-provider/capstan/internal/machineset"
	"github.com/capstan-provider/capstan/internal/poolmachine"
	"github.com/capstan-provider/capstan/internal/words"
)

// maxNamed keeps the conditions of a large set readable.
const maxNamed = 5

// setStatus writes what the pass saw to the set. scaleErr is why it could not scale, if it could not.
func (s *scope) setStatus(scaleErr error) {
	set, counts := s.Object, s.state.Counts()

	preserved, running := 0, false
	for i, m := range s.machines.Members {
		running = running || m.Infra.Spec.ProviderID != ""
		if s.state.Machines[i].Preserved {
			preserved++
		}
	}
	if running || s.state.Replicas == 0 {
		set.Status.Initialization.Provisioned, set.Status.Ready = ptr.To(true), ptr.To(true)
	}
	set.Status.InfrastructureMachineKind = infrav1.CapstanMachineKind
	set.Status.Replicas = counted(counts.Active + counts.Deleting + s.held(counts))
	set.Status.ReadyReplicas = counted(s.machinesThatAre(clusterv1.MachineReadyCondition))
	set.Status.AvailableReplicas = counted(s.machinesThatAre(clusterv1.MachineAvailableCondition))
	set.Status.Placement = cmp.Or(s.want.Placement, set.Status.Placement)
	set.Status.UpToDateReplicas = counted(counts.UpToDate)
	set.Status.PreservedMachines = counted(preserved)
	set.Status.Fallbacks = s.fallbacks()

	conditions.Set(set, s.scalingDown(counts.Active, counts.Deleting, s.state.Replicas))
	conditions.Set(set, s.notDeleting())
	conditions.Set(set, s.rollingOut(counts))
	controller.SetReady(set, s.ready(counts, scaleErr))
}

func counted(machines int) *int32 { return ptr.To(int32(machines)) } //nolint:gosec // No set has 2^31 machines.

// machinesThatAre counts as Cluster API does for the MachinePool. That controller watches the set and not the
// Machines, so it is a change in this count that keeps its readyReplicas current.
func (s *scope) machinesThatAre(conditionType string) int {
	count := 0
	for _, machine := range s.machines.All() {
		if conditions.IsTrue(machine, conditionType) {
			count++
		}
	}
	return count
}

// held returns how many of the replicas that the set lacks are held by preserved machines.
func (s *scope) held(counts machineset.Counts) int {
	return min(counts.Held, max(0, s.state.Replicas-counts.Active))
}

func (s *scope) scalingDown(staying, deleting, desired int) metav1.Condition {
	condition := poolmachine.Scale{Replicas: *counted(staying + deleting), Desired: *counted(desired), Removing: deleting > 0}.ScalingDown()
	if condition.Status == metav1.ConditionTrue {
		condition.Message = sentences(condition.Message+".", s.deletions())
	}
	return condition
}

// rollingOut holds until the last outdated machine is gone and the new ones are ready, since a rollout can stall on either.
func (s *scope) rollingOut(counts machineset.Counts) metav1.Condition {
	progress := fmt.Sprintf("%d of %d machines are outdated.", counts.Outdated, counts.Active)
	switch {
	case counts.Outdated > 0:
	case counts.DeletingOutdated > 0:
		progress = "The last outdated machines are being deleted."
	case conditions.IsTrue(s.Object, clusterv1.RollingOutCondition) && counts.Ready+counts.Held < s.state.Replicas:
		progress = fmt.Sprintf("No machine is outdated, and %d of %d are ready.", counts.Ready, s.state.Replicas)
	default:
		return controller.False(clusterv1.RollingOutCondition, infrav1.SetNotRollingOutReason, "")
	}
	return controller.True(clusterv1.RollingOutCondition, infrav1.SetRollingOutReason, sentences(progress, s.unready(), s.deletions()))
}

func (s *scope) ready(counts machineset.Counts, scaleErr error) metav1.Condition {
	notReady := func(reason string, parts ...string) metav1.Condition {
		return controller.False(infrav1.ReadyCondition, reason, sentences(parts...))
	}
	progress := fmt.Sprintf("%d of %d machines are ready.", counts.Ready, s.state.Replicas)
	availability := conditions.Get(s.Object, infrav1.AvailabilitySetReadyCondition)
	switch {
	case s.ownerDeleting():
		return notReady(infrav1.DeletingReason, "The MachinePool or its Cluster is being deleted.", s.deletions())
	case s.machines.Successor != nil:
		return notReady(infrav1.SupersededReason, s.machines.Successor.Message()+".", s.deletions())
	case scaleErr != nil:
		return controller.Failed(infrav1.ReadyCondition, scaleErr)
	case counts.Held > 0 && counts.UpToDate < s.state.Replicas:
		return notReady(infrav1.SetReplicasHeldReason, progress,
			fmt.Sprintf("%d preserved failed machines are beyond maxExtraMachines and hold a replica each.", counts.Held))
	case s.outOfCapacity():
		return notReady(infrav1.SetNoCapacityReason, progress, s.noCapacity(), s.unready())
	case conditions.IsTrue(s.Object, clusterv1.RollingOutCondition):
		return notReady(infrav1.SetRollingOutReason, conditions.GetMessage(s.Object, clusterv1.RollingOutCondition))
	case counts.Active < s.state.Replicas:
		return notReady(infrav1.SetScalingUpReason, progress, s.deletions())
	case counts.Active+counts.Deleting > s.state.Replicas:
		return notReady(infrav1.SetScalingDownReason, fmt.Sprintf("Scaling down to %s.", words.Count(s.state.Replicas, "machine")), s.deletions())
	case s.unready() != "":
		return notReady(infrav1.SetMachinesNotReadyReason, progress, s.unready())
	case s.inAvailabilitySet() > 0 && availability != nil && availability.Status != metav1.ConditionTrue:
		return *availability
	default:
		return controller.True(infrav1.ReadyCondition, infrav1.ReadyReason, "")
	}
}

// unready says which machines in service are not ready, and why.
func (s *scope) unready() string {
	var lines []string
	for i, m := range s.machines.Members {
		state, vm := s.state.Machines[i], conditions.Get(m.Infra, infrav1.ReadyCondition)
		switch {
		case state.Deleting || (state.Preserved && state.NeedsRemediation):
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

// deletionProgress is the Deleting condition that sums up those of the machines. What blocks comes first.
func (s *scope) deletionProgress() metav1.Condition {
	reason := infrav1.DeletingReason
	var blocked, moving []string
	for _, m := range s.machines.Members {
		if !m.Deleting() {
			continue
		}
		deleting := conditions.Get(m.Infra, infrav1.DeletingCondition)
		switch {
		case m.Paused():
			// A paused CapstanMachine reports nothing itself.
			held := drain.Holds(poolmachine.VMs.Node(m))
			reason, blocked = held.Reason(), append(blocked, held.Message())
		case deleting == nil || deleting.Status != metav1.ConditionTrue || deleting.Reason == infrav1.DeletingReason:
			moving = append(moving, m.Infra.Name+" is being deleted.")
		case deleting.Reason == infrav1.DrainingReason:
			moving = append(moving, m.Infra.Name+": "+deleting.Message)
		default:
			reason = deleting.Reason
			blocked = append(blocked, m.Infra.Name+": "+deleting.Message)
		}
	}
	return controller.True(infrav1.DeletingCondition, reason, some(slices.Concat(blocked, moving)))
}

// notDeleting names what holds a deletion. The set itself stays, but this is where people look.
func (s *scope) notDeleting() metav1.Condition {
	if progress := s.deletionProgress(); progress.Reason != infrav1.DeletingReason {
		return controller.False(infrav1.DeletingCondition, progress.Reason, progress.Message)
	}
	if successor := s.machines.Successor; successor != nil && !successor.Ready() && len(s.machines.Members) > 0 {
		return controller.False(infrav1.DeletingCondition, infrav1.WaitingForNewPoolReason, successor.Message())
	}
	return controller.False(infrav1.DeletingCondition, infrav1.NotDeletingReason, "")
}

func (s *scope) deletions() string {
	var waiting []string
	for _, name := range s.undecided {
		waiting = append(waiting, name+" stays until its preservation is decided, which needs its Node in sight and its Machine not paused.")
	}
	return sentences(s.deletionProgress().Message, some(waiting))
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
