package aksmachinepool

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/agentpool"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/drain"
	"github.com/capstan-provider/capstan/internal/poolmachine"
	"github.com/capstan-provider/capstan/internal/workload"
)

// storeDraining stores which agent pool is being drained, after it has uncordoned any that is to stay after all.
func (r *Reconciler) storeDraining(ctx context.Context, s *scope, seen snapshot, name string) error {
	previous, _ := draining(s.Object)
	if previous == name {
		return nil
	}
	for _, pool := range seen.pools {
		if (previous != pool.Name && previous != agentpool.AllPools) || name == agentpool.AllPools || pool.deleting() {
			continue
		}
		var staying []*corev1.Node
		for _, n := range pool.nodes {
			if !n.deleting() || s.Deleting() {
				staying = append(staying, n.node)
			}
		}
		if err := r.Drainer.Uncordon(ctx, s.Cluster, staying); err != nil {
			return fmt.Errorf("uncordoning agent pool %s: %w", pool.Name, err)
		}
	}
	setDraining(s.Object, name, cmp.Or(poolmachine.DeletionStart(s.Object), r.Clock.Now()))
	return s.Save(ctx)
}

// cordonPools closes all agent pools that are to go before any is drained, so that no pod moves twice.
func (r *Reconciler) cordonPools(ctx context.Context, t target, seen snapshot, steps []agentpool.Step) {
	if len(steps) < 2 || slices.ContainsFunc(steps, func(step agentpool.Step) bool { return !step.DeletePool }) {
		return
	}
	for _, step := range steps {
		r.Drainer.Cordon(ctx, t.cluster, nodesToDrain(*seen.pool(step.Pool), seen.nodes, time.Time{}))
	}
}

// deletePool takes one agent pool a step towards its end: autoscaler off, the end of each node, DELETE.
func (r *Reconciler) deletePool(ctx context.Context, s *scope, t target, seen snapshot, pool agentPool) ([]drain.Outcome, error) {
	if err := r.stopAutoscaler(ctx, s, t, pool); err != nil {
		return nil, err
	}
	_, since := draining(s.Object)
	nodes := nodesToDrain(pool, seen.nodes, since)
	outcomes, err := r.Drainer.End(ctx, drain.Request{Cluster: t.cluster, Subject: t.pool, Policy: t.pool.Spec.Deletion, Nodes: nodes, Together: true})
	if err != nil {
		return outcomes, fmt.Errorf("draining agent pool %s: %w", pool.Name, err)
	}
	if all := drain.Join(outcomes...); !all.Done && !azureDrains(all, nodes) {
		return outcomes, nil
	}

	override := drain.Decide(t.pool.Spec.Deletion, since, r.Clock.Now()).Override
	if !pool.deleting() || override {
		state, err := t.client.DeletePool(ctx, t.ref, pool.Pool, override)
		if err != nil {
			return outcomes, writeError("deleting", pool.Name, err)
		}
		if state == azure.Sent {
			r.event(t, infrav1.DeletingReason, "Deleting agent pool %s with ignore-pod-disruption-budget=%t", pool.Name, override)
		}
	}
	if failure := t.client.DeleteFailure(ctx, pool.ID); failure != nil {
		return outcomes, controller.Waitingf(infrav1.AzureRefusedReason, "deleting agent pool %s: %v", pool.Name, failure)
	}
	return outcomes, nil
}

// azureDrains reports whether the drain may be left to Azure. That can see the budgets of a cluster which we
// have lost, and the DELETE tells it to honour them, but it knows nothing of hooks and pauses.
func azureDrains(all drain.Outcome, nodes []drain.Node) bool {
	return all.Lost && len(all.PreDrainHooks) == 0 && drain.Holds(nodes...).Done
}

// nodesToDrain includes the Nodes that have joined and that Azure's list does not show yet.
func nodesToDrain(pool agentPool, joined workload.Nodes, since time.Time) []drain.Node {
	var nodes []drain.Node
	listed := sets.New[string]()
	for _, n := range pool.nodes {
		nodes = append(nodes, n.toDrain())
		listed.Insert(strings.ToLower(n.ProviderID))
	}
	for id, node := range joined {
		if inAgentPool(node, pool.Name) && !listed.Has(id) {
			nodes = append(nodes, drain.Node{ProviderID: id})
		}
	}
	for i := range nodes {
		nodes[i].Since = since
	}
	return nodes
}

// stopAutoscaler keeps the autoscaler from answering the drain with new nodes in the same pool.
// It returns nil when the drain may begin.
func (r *Reconciler) stopAutoscaler(ctx context.Context, s *scope, t target, pool agentPool) error {
	switch {
	case pool.deleting() || len(pool.nodes) == 0:
		return nil
	case pool.Autoscaling == nil && pool.State == "Updating":
		// Azure shows the autoscaler as off from the moment that it is asked to.
		return controller.Waitingf(infrav1.DeletingReason, "Waiting for Azure to finish updating agent pool %s before its drain", pool.Name)
	case pool.Autoscaling == nil:
		return nil
	}
	err := r.update(ctx, s, t, pool.Pool, aks.PoolChange{StopAutoscaler: true}, true)
	if s.Deleting() && (azure.Is(err, azure.Refused) || azure.IsNotFound(err) || controller.Reason(err) == infrav1.AgentPoolFailedReason) {
		// Azure may refuse every update to a pool and still delete it.
		return nil
	}
	return cmp.Or(err, controller.Waitingf(infrav1.DeletingReason, "Turning off the autoscaler of agent pool %s before its drain", pool.Name))
}
