package agentpool

import (
	"cmp"
	"fmt"
	"slices"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/aks"
)

// maxReplicas is the most nodes that AKS puts in a pool.
// https://learn.microsoft.com/azure/aks/quotas-skus-regions
const maxReplicas = 1000

// CheckReplicas refuses replicas above the ceiling.
func CheckReplicas(replicas int32) error {
	if replicas <= maxReplicas {
		return nil
	}
	return fmt.Errorf("the MachinePool asks for %d replicas and an AKS pool holds at most %d, so no node is added: correct replicas, or split the pool", replicas, maxReplicas)
}

func (w Wanted) aboveCeiling() bool { return w.Replicas > maxReplicas }

// FirstCount is the size at which a pool with no predecessor starts.
func (w Wanted) FirstCount() int32 {
	count := w.Replicas
	if w.Autoscaling != nil {
		if w.ReplicasUndeclared && count == 1 {
			// That is Cluster API's default, which nobody asked for.
			count = 0
		}
		count = min(max(count, w.Autoscaling.MinCount), w.Autoscaling.MaxCount)
	}
	if w.Mode == infrav1.AKSPoolModeSystem {
		count = max(count, 1)
	}
	return count
}

// autoscalingOf is the autoscaler that the pool should have: the manifest's, or one that others turned on.
func (d *decision) autoscalingOf(pool *Pool) *infrav1.AKSAutoscaling {
	if d.Autoscaling != nil || d.AutoscalingCleared {
		return d.Autoscaling
	}
	return pool.Autoscaling
}

// followsAzure reports whether an autoscaler owns the count, or is about to, or has not let go of it yet.
func (d *decision) followsAzure(pool *Pool) bool {
	return d.ScaledExternally || d.Autoscaling != nil || pool.Autoscaling != nil
}

// autoscaled reports whether the count stays with an autoscaler, so that replicas are only a note of it.
func (d *decision) autoscaled(pool *Pool) bool {
	return d.ScaledExternally || d.autoscalingOf(pool) != nil
}

// size is the number of nodes that should stay, given the pool that runs the workloads.
func (d *decision) size(active *Pool) int32 {
	live := active.live()
	size := d.Replicas
	switch {
	case d.autoscaled(active) || d.aboveCeiling():
		size = live
	case active.Autoscaling != nil:
		// The count is changing hands. Replicas may be stale, so never shrink to it.
		size = max(size, live)
	case d.ReplicasUndeclared:
		// Replicas may be Cluster API's default. The cluster autoscaler's look the same, but it marks the nodes that are to go.
		size = max(size, live-active.count(func(n Node) bool { return n.MarkedForDeletion && !n.Deleting }))
	}
	if d.Mode == infrav1.AKSPoolModeSystem || (active.System && d.Mode == "") {
		size = max(size, 1)
	}
	return size
}

// noteCount plans to write the live count to the MachinePool, unless its replicas are what rules.
// An upgrade's surge nodes are not part of that count.
func (d *decision) noteCount(active *Pool) {
	if active.Busy || active.Held || active.upgrading() || active.Stopped || d.ClusterBusy || (d.aboveCeiling() && !d.autoscaled(active)) {
		return
	}
	if size := d.size(active); size != d.Replicas && (d.followsAzure(active) || d.ReplicasUndeclared) {
		d.plan.Replicas = &size
	}
}

// countFor is the count to send. It never falls below the nodes that exist, because AKS would then
// choose which to remove and drain them outside the policy.
func countFor(pool *Pool, size int32) int32 {
	nodes := pool.remaining() + pool.deleting()
	if awaitsLastNode(pool) {
		return max(size, nodes+1)
	}
	if pool.Refilled && pool.deleting() == 0 {
		// Naming nodes did not shrink the pool, so a lower count is the only way left.
		return size
	}
	return max(size, min(pool.Count, nodes))
}

// awaitsLastNode reports whether every node of a System pool is deleting. AKS needs one to stay.
func awaitsLastNode(pool *Pool) bool {
	return pool.System && pool.deleting() > 0 && pool.remaining() == 0
}

// drainable names the deleting nodes that may be drained now.
func (d *decision) drainable(pool *Pool) []string {
	lastReady := pool.ready() == 0 && pool.count(func(n Node) bool { return n.Ready }) > 0
	if pool.Stopped || pool.Held || awaitsLastNode(pool) || (pool.System && lastReady) {
		return nil
	}
	var names []string
	for _, node := range pool.Nodes {
		if node.Deleting {
			names = append(names, node.Name)
		}
	}
	return names
}

// scaleDown picks the nodes above size: marked ones first, then broken ones, then the newest.
// Nodes above Azure's own count are AKS's to remove.
func scaleDown(pool *Pool, size int32) []string {
	if pool.System {
		size = max(size, 1)
	}
	excess := min(pool.Count-pool.deleting(), pool.remaining()) - size
	if excess <= 0 || pool.Refilled || pool.upgrading() {
		return nil
	}
	return pick(pool, excess, deletePriority)
}

// pick names so many nodes that are not deleting: by their rank, and then the newest.
func pick(pool *Pool, count int32, rank func(Node) int) []string {
	candidates := slices.DeleteFunc(slices.Clone(pool.Nodes), func(n Node) bool { return n.Deleting })
	slices.Reverse(candidates)
	slices.SortStableFunc(candidates, func(a, b Node) int { return cmp.Compare(rank(a), rank(b)) })
	var names []string
	for i := range count {
		names = append(names, candidates[i].Name)
	}
	return names
}

func deletePriority(node Node) int {
	switch {
	case node.MarkedForDeletion:
		return 0
	case node.NeedsRemediation || !node.Ready:
		return 1
	default:
		return 2
	}
}

// remediation picks one node that a MachineHealthCheck has unhealthy, when no other is deleting.
func remediation(pool *Pool) []string {
	i := slices.IndexFunc(pool.Nodes, func(n Node) bool { return n.NeedsRemediation })
	if i < 0 || pool.deleting() > 0 {
		return nil
	}
	return []string{pool.Nodes[i].Name}
}

// Size is the number of nodes at which a pool would stay.
func (w Wanted) Size(pool aks.Pool) int32 { return (&decision{Wanted: w}).size(&Pool{Pool: pool}) }

// Differences describes how a pool's count, autoscaler and version would change, for a pool that is only observed.
func (w Wanted) Differences(pool aks.Pool) []string {
	var differences []string
	if err := CheckReplicas(w.Replicas); err != nil {
		differences = append(differences, "count: "+err.Error())
	}
	if size := w.Size(pool); size != pool.Count {
		differences = append(differences, fmt.Sprintf("count: %d -> %d", pool.Count, size))
	}
	if bounds := w.Autoscaling; bounds != nil && (pool.Autoscaling == nil || *bounds != *pool.Autoscaling) {
		differences = append(differences, fmt.Sprintf("autoscaling: from %d to %d nodes", bounds.MinCount, bounds.MaxCount))
	}
	if aks.Newer(w.Version, pool.TargetVersion) {
		differences = append(differences, fmt.Sprintf("orchestratorVersion: %s -> %s", pool.TargetVersion, aks.AzureVersion(w.Version)))
	}
	if ImageOlder(pool.NodeImage, w.MinimumNodeImage) {
		differences = append(differences, fmt.Sprintf("nodeImageVersion: %s -> the latest", pool.NodeImage))
	}
	return differences
}
