package aksmachinepool

import (
	"cmp"
	"slices"

	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/workload"
)

// support is how far a pool's count and Nodes bear out the machines that we know of.
type support int

const (
	// unsupported machines differ from the count, or are changing.
	unsupported support = iota
	// disputed machines match the count, and not the Nodes.
	disputed
	// counted machines match the count, and some Node is not Ready or cannot be seen.
	counted
	// vouched machines match the count, and are exactly the pool's Nodes, all Ready. A list could add nothing.
	vouched
)

// knownMachines returns the machines of an agent pool that have AKSMachines, in the order of Azure's list.
func knownMachines(t target, seen snapshot, pool agentPool) ([]aks.Machine, support) {
	var known []aks.Machine
	ready, leaving := true, len(machineDeletions(t.pool)[pool.Name].Names) > 0
	for _, m := range seen.machines.Members {
		if spec := m.Infra.Spec; spec.AgentPool == pool.Name {
			known = append(known, aks.Machine{Name: spec.MachineName, ProviderID: spec.ProviderID})
			ready, leaving = ready && workload.Ready(seen.nodes.Get(spec.ProviderID)), leaving || m.Deleting()
		}
	}
	slices.SortFunc(known, func(a, b aks.Machine) int { return cmp.Compare(a.Name, b.Name) })
	switch {
	case leaving || t.deleting() || pool.busy() || pool.Failed() || len(known) != int(pool.Count):
		return known, unsupported
	case mismatchOf(pool, known, seen.nodes).exists():
		return known, disputed
	case !ready || seen.nodes == nil:
		return known, counted
	default:
		return known, vouched
	}
}

// listing is what a pass does about a pool's list of machines.
type listing int

const (
	readList listing = iota
	// skipList takes the known machines for the list. No machine is ever found gone that way.
	skipList
	// putOffList is skipList until the budget has room.
	putOffList
	// readAfresh reads the cluster again too, since its count is probably out of date.
	readAfresh
)

// listingOf is for a pass that may use caches. One that starts something always reads the list.
func (r *Reconciler) listingOf(t target, pool agentPool, known []aks.Machine, found support, wasSkipped bool) listing {
	switch {
	case found == vouched:
		return skipList
	case len(known) == 0 && pool.Creating() && t.client.FollowsPool(pool.Pool) && r.Clock.Since(pool.operation.StartedAt) < r.SyncPeriod:
		// A new pool counts for nothing until its operation ends. One that takes long gets its Machines all the same.
		return skipList
	case found == counted && !t.client.CanSpareMachines(pool.Pool):
		return putOffList
	case found == disputed && wasSkipped && t.client.CanSpareMachines(pool.Pool):
		return readAfresh
	default:
		return readList
	}
}
