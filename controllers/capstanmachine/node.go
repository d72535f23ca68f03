package capstanmachine

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/workload"
)

// nodeState is the status of a Node's Ready condition, or why there is none.
type nodeState string

const (
	nodeReady          = nodeState(corev1.ConditionTrue)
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

// suggestsChange reports whether a change in a Node is worth a read of its VM. Joining is not.
func suggestsChange(before, now nodeState, power infrav1.VMPowerState, controlPlane bool) bool {
	switch {
	case before == now:
		return false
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
