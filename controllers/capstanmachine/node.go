package capstanmachine

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/workload"
)

// nodeState is the status of a Node's Ready condition, or why there is none.
type nodeState string

const (
	nodeReady = nodeState(corev1.ConditionTrue)
	// nodeUnseen is the state before this process has looked.
	nodeUnseen         = nodeState("")
	nodeAbsent         = nodeState("Absent")
	clusterUnreachable = nodeState("Unreachable")
)

// nodeState also starts the watch that wakes the machine when the state changes.
func (r *Reconciler) nodeState(ctx context.Context, s *scope) nodeState {
	if s.Cluster == nil || r.nodes.Start(ctx, s.Cluster) != nil {
		return clusterUnreachable
	}
	node, err := r.Clusters.Node(ctx, s.Cluster, s.Object.Spec.ProviderID)
	switch {
	case err != nil:
		return clusterUnreachable
	case node == nil:
		return nodeAbsent
	default:
		return nodeState(workload.ReadyStatus(node))
	}
}

// joined reports whether a VM that has no provider ID yet has a Node. It starts the same watch.
func (r *Reconciler) joined(ctx context.Context, s *scope) bool {
	if s.Cluster == nil || r.nodes.Start(ctx, s.Cluster) != nil {
		return false
	}
	node, _ := r.Clusters.Find(ctx, s.Cluster, s.providerID(), s.vmName)
	return node != nil
}

// vouchedFor reports whether all is well with a VM, and its Node proves that it still exists and runs.
// One with anything to report is read in each sync period, so that a repair shows soon.
func vouchedFor(machine *infrav1.CapstanMachine, node nodeState) bool {
	return node == nodeReady && machine.Status.PowerState == infrav1.VMRunning &&
		conditions.IsTrue(machine, infrav1.ReadyCondition) && conditions.IsTrue(machine, infrav1.MachineMatchesSpecCondition)
}

// suggestsChange reports whether a change in a Node is worth a read of its VM. Joining is not.
func suggestsChange(before, now nodeState, power infrav1.VMPowerState, controlPlane bool) bool {
	switch {
	case before == now:
		return false
	case before == nodeUnseen:
		// The Node may have turned since the list was read, while the cluster was still being connected to.
		return now != nodeReady && now != clusterUnreachable && power == infrav1.VMRunning
	case now == nodeReady:
		return power != infrav1.VMRunning
	case before == nodeAbsent, before == clusterUnreachable:
		return now == nodeState(corev1.ConditionUnknown)
	case now == clusterUnreachable:
		// A silent API server says something of the VMs that run it, and nothing of the workers.
		return controlPlane
	default:
		return true
	}
}
