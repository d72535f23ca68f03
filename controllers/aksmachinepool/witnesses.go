package aksmachinepool

import (
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/agentpool"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/workload"
)

// maxLookups is how many machines of an agent pool one pass may find gone by name.
const maxLookups = 20

// confirmLostPools returns nil only if nothing speaks against the absence of the agent pools that we knew and that
// Azure no longer shows. Their Machines are about to be deleted, and so their Nodes, undrained.
func confirmLostPools(ctx context.Context, t target, seen snapshot) error {
	lost := sets.New(seen.lostPools()...)
	for _, pool := range t.pool.Status.Pools {
		lost.Insert(pool.Name)
	}
	for _, name := range sets.List(lost) {
		if seen.inAzure(name) != nil || t.account.Session.Deleted(aks.PoolID(t.client.ClusterID(t.ref), name)) {
			continue
		}
		if hasReadyNode(seen.nodes, name) {
			return controller.Waitingf(infrav1.AzureUnavailableReason, "Azure does not show agent pool %s, which still has Ready Nodes", name)
		}
		if seen.cluster == nil {
			continue
		}
		if err := t.client.ConfirmPoolAbsence(ctx, t.ref, name); err != nil {
			t.account.Session.Invalidate(seen.cluster.ID)
			return err
		}
	}
	return nil
}

// setAgentPoolLost reports the agent pools that are confirmed gone, and that Capstan did not delete. Ready cannot,
// since it goes on to describe the new pool.
func setAgentPoolLost(object *infrav1.AKSMachinePool, t target, seen snapshot, plan agentpool.Plan) {
	known := sets.New[string]()
	for _, pool := range t.pool.Status.Pools {
		known.Insert(pool.Name)
	}
	for _, m := range seen.machines.Members {
		if !m.Deleting() {
			known.Insert(m.Infra.Spec.AgentPool)
		}
	}
	removed, _ := draining(t.pool)
	lost := slices.DeleteFunc(sets.List(known), func(name string) bool {
		return seen.inAzure(name) != nil || removed == name || removed == agentpool.AllPools
	})
	switch keep := seen.pool(plan.Keep); {
	case len(lost) > 0:
		conditions.Set(object, controller.True(infrav1.AgentPoolLostCondition, infrav1.AgentPoolGoneReason,
			"Agent pool "+strings.Join(lost, ", ")+" was deleted outside Capstan"))
	case keep != nil && !keep.busy() && !keep.Failed(), seen.machines.Successor != nil:
		conditions.Delete(object, infrav1.AgentPoolLostCondition)
	}
}

func hasReadyNode(nodes workload.Nodes, pool string) bool {
	for _, node := range nodes {
		if inAgentPool(node, pool) && workload.Ready(node) {
			return true
		}
	}
	return false
}

// listMachines refuses an empty list that the count and the Nodes both contradict. A plan made from it would
// leave the choice of nodes, and their drain, to AKS.
func listMachines(ctx context.Context, t target, pool agentPool, nodes workload.Nodes, freshness azure.Freshness) (aks.MachineList, error) {
	list, err := t.client.Machines(ctx, pool.Pool, freshness)
	switch {
	case pool.deleting() && azure.Is(err, azure.Unavailable):
		// The list may go before its pool does, and no machine of such a pool is taken for gone.
		return list, nil
	case err == nil && freshness == azure.Fresh && len(list.Machines) == 0 && pool.Count > 0 && !pool.busy() && hasReadyNode(nodes, pool.Name):
		return list, azure.Contradiction("Azure lists no machine in agent pool %s, which has Ready Nodes", pool.Name)
	default:
		return list, err
	}
}

// withNodes joins a pool's machines with their Nodes and AKSMachines. A machine that we know of stays
// until a second witness agrees with the list that it is gone.
func withNodes(ctx context.Context, t target, seen snapshot, pool agentPool, listed []aks.Machine) agentPool {
	members := map[string]*member{}
	for i, m := range seen.machines.Members {
		if m.Infra.Spec.AgentPool == pool.Name {
			members[m.Infra.Spec.MachineName] = &seen.machines.Members[i]
		}
	}
	add := func(machine aks.Machine) {
		found := node{Machine: machine, node: seen.nodes.Get(machine.ProviderID), member: members[machine.Name]}
		// Cluster API matches provider IDs with their letter case, so the Node's spelling wins.
		if found.node != nil {
			found.ProviderID = found.node.Spec.ProviderID
		} else if found.member != nil && strings.EqualFold(found.member.Infra.Spec.ProviderID, machine.ProviderID) {
			found.ProviderID = found.member.Infra.Spec.ProviderID
		}
		pool.nodes = append(pool.nodes, found)
		delete(members, machine.Name)
	}

	deleted := machineDeletions(t.pool)[pool.Name]
	deleted.Done = deleted.Done || (len(deleted.Names) > 0 && aks.MachinesDeleted(pool.operation, deleted.Names))
	for _, machine := range listed {
		if !deleted.took(machine.Name) {
			add(machine)
		}
	}
	lookups := maxLookups
	for _, name := range slices.Sorted(maps.Keys(members)) {
		m := members[name]
		verdict := unlisted(pool, len(listed), *m, seen.nodes)
		if !pool.deleting() && deleted.took(name) {
			verdict = gone
		}
		if verdict == undecided && lookups > 0 {
			if exists, err := t.client.MachineExists(ctx, pool.Pool, name); err != nil {
				// The machine stays, and the pass goes on with what it has learnt.
				lookups = 0
			} else if !exists {
				verdict, lookups = gone, lookups-1
			}
		}
		if verdict != gone {
			add(aks.Machine{Name: name, ProviderID: m.Infra.Spec.ProviderID})
		}
	}
	pool.deleted = deleted.asOf(pool)
	return pool
}

// verdict is what the witnesses say of a machine that Azure's list lacks.
type verdict int

const (
	undecided verdict = iota
	present
	gone
)

// unlisted asks the witnesses that cost no call, so that hundreds of nodes can go at once.
func unlisted(pool agentPool, listed int, m member, nodes workload.Nodes) verdict {
	node := nodes.Get(m.Infra.Spec.ProviderID)
	switch {
	case pool.deleting(), workload.Ready(node):
		return present
	case listed >= int(pool.Count):
		return gone
	case nodes != nil && node == nil && m.Machine != nil && m.Machine.Status.NodeRef.IsDefined():
		// The cloud provider deletes the Node of a VM that it finds gone.
		return gone
	default:
		return undecided
	}
}
