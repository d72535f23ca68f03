package akscontrolplane

import (
	"slices"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/drift"
)

func changeWrites(controlPlane *infrav1.AKSControlPlane, change func(drift.Record)) {
	record := drift.Load(controlPlane)
	change(record)
	record.Store(&controlPlane.ObjectMeta)
}

// planCluster compares the cluster with its manifest, and leaves out what an earlier write has failed to change.
func planCluster(controlPlane *infrav1.AKSControlPlane, managed *managedCluster, spec aks.ClusterSpec) (aks.ClusterPlan, error) {
	plan, err := aks.PlanCluster(managed.live, spec, applied(controlPlane).Fields())
	if err != nil {
		return plan, err
	}
	changeWrites(controlPlane, func(record drift.Record) {
		switch {
		case managed.busy():
		case managed.live.Failed(), managed.operation.Err != nil:
			record.Forget(aks.ClusterResource)
		default:
			record.Seen(aks.ClusterResource, plan.Differences())
		}
	})
	return plan.Without(drift.Load(controlPlane)[aks.ClusterResource])
}

// noteCreation records what a policy has made of a new cluster, which saves the write that would find it out.
func noteCreation(controlPlane *infrav1.AKSControlPlane, spec aks.ClusterSpec, answer *aks.Answer) {
	created := aks.ClusterPlan{Diff: aks.Diff{Sent: applied(controlPlane).Fields()}}
	changeWrites(controlPlane, func(record drift.Record) {
		record.Forget(aks.ClusterResource)
		record.Sent(aks.ClusterResource, nil, created.Unmet(spec, answer))
	})
}

// unkept words the differences that no write would remove.
func unkept(spec aks.ClusterSpec, plan aks.ClusterPlan, windows windowDifferences) []string {
	return slices.Concat(drift.Describe(plan.Settled), drift.Describe(windows.settled), plan.Accepted,
		drift.FoldedTags(spec.Tags.Strings()))
}
