package agentpool

import (
	"slices"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// DecideDeletion returns the next steps for an AKSMachinePool that is deleted, or whose MachinePool names another.
// While awaitingNewPool, the nodes that should take over its workloads are not Ready.
func DecideDeletion(seen Seen, awaitingNewPool bool) Plan {
	// The MachinePool may yet be pointed back at a pool that was halfway through its batches.
	d := decision{Seen: seen, plan: Plan{Batches: seen.Batches}}
	if !awaitingNewPool && !seen.OtherSystemPool && slices.ContainsFunc(seen.Pools, func(p Pool) bool { return p.System && !p.Deleting }) {
		d.plan.explain(infrav1.LastSystemPoolReason,
			"This is the cluster's last System pool, which AKS needs: add another System pool with a Ready node, or delete the Cluster")
		return d.plan
	}

	d.plan.Draining = AllPools
	if awaitingNewPool {
		d.plan.Draining = seen.Draining
	}
	for i := range seen.Pools {
		pool := &seen.Pools[i]
		begun := pool.Deleting || (seen.Draining == AllPools && pool.pastDrain() && (!pool.System || seen.OtherSystemPool))
		if awaitingNewPool && !begun {
			d.plan.add(d.reconcileOld(pool, false))
		} else {
			d.plan.add(Step{Pool: pool.Name, DeletePool: true})
		}
	}
	return d.plan
}
