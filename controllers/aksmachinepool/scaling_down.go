package aksmachinepool

import (
	"slices"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/agentpool"
	"github.com/capstan-provider/capstan/internal/poolmachine"
)

// setScalingDown leaves the last verdict when a pass has not got as far as the nodes.
func setScalingDown(object *infrav1.AKSMachinePool, res result) {
	if !res.seen.complete {
		return
	}
	scale := poolmachine.Scale{Drains: res.drains}
	if owner := res.seen.machinePool; owner != nil && object.DeletionTimestamp.IsZero() && res.seen.machines.Successor == nil {
		scale.Desired = ptr.Deref(owner.Spec.Replicas, 1)
	}
	for _, pool := range res.seen.pools {
		scale.Replicas += int32(len(pool.nodes))
		scale.Removing = scale.Removing || slices.ContainsFunc(pool.nodes, node.deleting) || slices.ContainsFunc(res.plan.Steps, func(step agentpool.Step) bool {
			lowers := step.Update != nil && ptr.Deref(step.Update.Count, pool.Count) < pool.Count
			return step.Pool == pool.Name && (step.DeletePool || len(step.DeleteMachines) > 0 || lowers)
		})
	}
	conditions.Set(object, scale.ScalingDown())
}
