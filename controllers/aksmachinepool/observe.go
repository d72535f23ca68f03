package aksmachinepool

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/poolmachine"
)

// errConnecting ends a pass of a manager that has just started, before it takes every Node for unready.
var errConnecting = controller.Waitingf(infrav1.WorkloadUnreachableReason, "Connecting to the cluster")

// observe reads a pool's state and changes nothing. After an error the snapshot holds what was read before it.
func (r *Reconciler) observe(ctx context.Context, t target, freshness azure.Freshness, known map[string]mismatch) (snapshot, error) {
	seen, err := r.readObjects(ctx, t, freshness)
	if err != nil {
		return seen, err
	}
	clusterFreshness := freshness
	if freshness == azure.Fresh && !t.deleting() && len(seen.machines.Members) == 0 && len(t.pool.Status.Pools) == 0 {
		// A new pool often wakes on the very read that shows its cluster to run.
		clusterFreshness = azure.JustRead
	}
	if seen.cluster, seen.all, seen.pools, err = readAgentPools(ctx, t, clusterFreshness); err != nil {
		return seen, err
	}
	if err := confirmLostPools(ctx, t, seen); err != nil {
		return seen, err
	}
	if seen.running = running(t, seen.cluster); !seen.running {
		return seen, nil
	}
	if seen.nodes == nil && len(seen.machines.Members) > 0 && !t.deleting() && r.Clusters.Connecting(ctx, t.cluster) {
		return seen, errConnecting
	}

	lists, err := r.readLists(ctx, t, &seen, freshness, known)
	if err != nil || seen.stale {
		return seen, err
	}
	for i := range seen.pools {
		seen.pools[i] = withNodes(ctx, t, seen, seen.pools[i], lists[i])
	}
	seen.latestImage, seen.complete = r.latestImage(ctx, t, seen.pools), true
	return seen, nil
}

// readLists returns the machines of each agent pool, and notes in the snapshot how they disagree with the Nodes.
func (r *Reconciler) readLists(ctx context.Context, t target, seen *snapshot, freshness azure.Freshness, known map[string]mismatch) ([][]aks.Machine, error) {
	lists, now := make([][]aks.Machine, len(seen.pools)), r.Clock.Now()
	seen.mismatches = map[string]mismatch{}
	for i, pool := range seen.pools {
		if freshness == azure.Cached {
			machines, found := knownMachines(t, *seen, pool)
			if listing := r.listingOf(t, pool, machines, found, known[pool.Name].skipped); listing != readList {
				lists[i], seen.mismatches[pool.Name] = machines, mismatch{skipped: listing != readAfresh}
				seen.stale, seen.putOff = seen.stale || listing == readAfresh, seen.putOff || listing == putOffList
				continue
			}
		}
		list, err := listMachines(ctx, t, pool, seen.nodes, freshness)
		if err != nil {
			return nil, err
		}
		lists[i] = list.Machines
		if found := mismatchOf(pool, list.Machines, seen.nodes).continuing(known[pool.Name], now); found.exists() {
			due := now.Sub(list.ReadAt) >= found.pause(now, r.PollInterval) && t.client.CanSpareMachines(pool.Pool)
			seen.mismatches[pool.Name] = found
			seen.stale = seen.stale || (freshness == azure.Cached && due)
			seen.mismatched = seen.mismatched || freshness == azure.Cached
		}
	}
	return lists, nil
}

func (r *Reconciler) readObjects(ctx context.Context, t target, freshness azure.Freshness) (seen snapshot, err error) {
	reader := client.Reader(r.Client)
	seen.machinePool = t.machinePool
	if freshness == azure.Fresh {
		reader = r.Client.Live
		if seen.machinePool, err = poolmachine.Live(ctx, r.Client, t.machinePool); err != nil {
			return seen, err
		}
	}
	if seen.machines, err = poolmachine.AKS.List(ctx, reader, t.pool, seen.machinePool); err != nil {
		return seen, err
	}
	// This follows the reading of the Machines, so that those which a prune has taken are never replaced.
	if freshness == azure.Fresh && !t.deleting() {
		if pruned, err := poolmachine.Pruned(ctx, r.Client, t.pool, seen.machinePool, t.cluster); pruned {
			return seen, cmp.Or(err, controller.Waitingf(infrav1.DeletingReason, "The pool, its Cluster or its namespace is being deleted"))
		}
	}
	siblings := &infrav1.AKSMachinePoolList{}
	if err := r.Client.List(ctx, siblings, client.InNamespace(t.cluster.Namespace),
		client.MatchingLabels{clusterv1.ClusterNameLabel: t.cluster.Name}, client.UnsafeDisableDeepCopy); err != nil {
		return seen, fmt.Errorf("listing AKSMachinePools: %w", err)
	}
	seen.siblings, seen.nodes = siblings.Items, r.Clusters.Nodes(ctx, t.cluster)
	return seen, nil
}

// readAgentPools finds our agent pools by their tags.
func readAgentPools(ctx context.Context, t target, freshness azure.Freshness) (cluster *aks.Cluster, all []aks.Pool, ours []agentPool, err error) {
	// An operation that is seen to end outdates what was read of its pool, so those that we know of come first.
	operations := map[string]azure.Operation{}
	for _, pool := range t.pool.Status.Pools {
		operations[pool.Name] = t.client.PoolOperation(ctx, t.ref, pool.Name)
	}
	if cluster, err = t.client.Cluster(ctx, t.ref, freshness); cluster == nil {
		return nil, nil, nil, err
	}
	if all, err = cluster.Pools(); err != nil {
		return nil, nil, nil, err
	}
	for _, pool := range all {
		if !pool.OwnedBy(t.spec.OwnerTag, t.spec.Owner) || cluster.OwnerTag != t.spec.OwnerTag {
			continue
		}
		operation, polled := operations[pool.Name]
		if !polled {
			operation = t.client.PoolOperation(ctx, t.ref, pool.Name)
		}
		ours = append(ours, agentPool{Pool: pool, operation: operation})
	}
	slices.SortFunc(ours, func(a, b agentPool) int {
		return cmp.Or(cmp.Compare(b.Revision, a.Revision), cmp.Compare(a.Name, b.Name))
	})
	return cluster, all, ours, nil
}

// running reports whether the managed cluster is one whose pools can be looked after.
func running(t target, cluster *aks.Cluster) bool {
	return cluster != nil && !cluster.Creating() && !cluster.Deleting() && cluster.Power == infrav1.AKSRunning &&
		(cluster.OwnerTag == t.spec.OwnerTag || (cluster.OwnerTag == "" && t.controlPlane.Observing() && t.account.AllowAdoption))
}
