package poolmachine

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capstan-provider/capstan/internal/workload"
)

// ProviderIDs is the next spec.providerIDList of a pool.
//
// Cluster API copies that list to the MachinePool, and deletes, undrained, the Node of any ID that leaves it
// (deleteRetiredNodes in Cluster API v1.14). So the list holds the machines of all pools of the MachinePool,
// and an ID without a machine stays while its Node is Ready, as an orphaned one is, or cannot be seen.
type ProviderIDs struct {
	// List is sorted, and includes Kept.
	List []string
	// Kept stay only for their Nodes. Dropped were listed and no longer are.
	Kept, Dropped []string
}

// ProviderIDs works out the list from the IDs of the pool's own nodes and those that it lists now.
func (m Machines[T]) ProviderIDs(own, listed []string, machinePool *clusterv1.MachinePool, nodes workload.Nodes) ProviderIDs {
	var ids ProviderIDs
	seen := sets.New("")
	isNew := func(id string) bool {
		defer seen.Insert(strings.ToLower(id))
		return !seen.Has(strings.ToLower(id))
	}
	for _, id := range slices.Concat(own, m.others) {
		if isNew(id) {
			ids.List = append(ids.List, id)
		}
	}
	for i, id := range slices.Concat(listed, machinePool.Spec.ProviderIDList) {
		switch {
		case !isNew(id):
		case nodes == nil || workload.Ready(nodes.Get(id)):
			ids.Kept = append(ids.Kept, id)
		case i < len(listed):
			ids.Dropped = append(ids.Dropped, id)
		}
	}
	ids.List = append(ids.List, ids.Kept...)
	slices.Sort(ids.List)
	return ids
}

// WithDropped returns the list without dropping anything, as is right in a prune.
func (p ProviderIDs) WithDropped() []string {
	return slices.Sorted(slices.Values(slices.Concat(p.List, p.Dropped)))
}
