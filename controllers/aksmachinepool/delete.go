package aksmachinepool

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/controller"
)

const orphanedEvent = "Orphaned"

// reconcileDelete reports whether nothing of the pool is left to wait for.
func (p *pass) reconcileDelete(ctx context.Context) (gone bool, err error) {
	if !controllerutil.ContainsFinalizer(p.Object, infrav1.AKSMachinePoolFinalizer) {
		return true, nil
	}
	// Deleting the managed cluster takes its pools along, and Cluster API starts that only after we are gone.
	if p.Cluster == nil || p.ClusterDeleting() {
		return p.release(ctx, false)
	}
	capstanCluster, err := p.env.CapstanCluster(ctx, p.Cluster.Namespace, p.Cluster.Name)
	if err != nil {
		return false, err
	}
	if err := p.readControlPlane(ctx); err != nil {
		return false, err
	}
	switch {
	case capstanCluster == nil || p.controlPlane == nil || !capstanCluster.ReachedAzure() || p.controlPlane.Observing():
		return p.release(ctx, true)
	case p.Object.Spec.Deletion.Orphans(capstanCluster.Spec.Deletion.AzureResources):
		return p.orphan(ctx)
	}

	if err := p.connect(ctx); err != nil {
		return false, err
	}
	if err := p.observe(ctx, azure.Cached); err != nil {
		return false, err
	}
	if len(p.pools) == 0 || (p.retiring().pool != allPools && !p.heldAsLastSystemPool()) {
		if err := p.observe(ctx, azure.Fresh); err != nil {
			return false, err
		}
	}
	if len(p.pools) == 0 {
		// A pool that has lost our tags lives on, and so must its Nodes.
		return p.release(ctx, slices.ContainsFunc(p.strayPools(), func(name string) bool { return p.inAzure(name) != nil }))
	}
	return false, p.deletePools(ctx)
}

func (p *pass) heldAsLastSystemPool() bool {
	return conditions.GetReason(p.Object, infrav1.DeletingCondition) == infrav1.LastSystemPoolReason
}

func (p *pass) deletePools(ctx context.Context) error {
	if !p.running() {
		wait := p.clusterWait()
		return controller.Waitingf(wait.Reason, "%s. The pool is deleted once it runs, or with the Cluster", wait.Message)
	}
	otherSystemPool, err := p.otherSystemPool(ctx)
	if err != nil {
		return err
	}
	if !otherSystemPool && slices.ContainsFunc(p.pools, func(pool *agentPool) bool { return pool.System && !pool.Going }) {
		return errors.Join(controller.Waitingf(infrav1.LastSystemPoolReason,
			"This is the cluster's last System pool, which AKS needs: add another System pool with a Ready node, or delete the Cluster"), p.setRetiring(ctx, ""))
	}
	if err := p.setRetiring(ctx, allPools); err != nil {
		return err
	}
	var failures []error
	if len(p.pools) > 1 {
		// Both close before either is drained. Each drain reports its own failure to cordon.
		for _, pool := range p.pools {
			_ = p.setUnschedulable(ctx, pool.members, true)
		}
	}
	for _, pool := range p.pools {
		failures = append(failures, p.retire(ctx, pool, p.retiring().since))
	}
	return errors.Join(failures...)
}

// orphan leaves Azure and the workloads as they are. It needs no credentials.
func (p *pass) orphan(ctx context.Context) (bool, error) {
	if err := p.readMirrors(ctx, azure.Fresh); err != nil {
		return false, err
	}
	p.readNodes(ctx)
	var cordoned []member
	for _, m := range p.mirrors {
		if retiring := p.retiring().pool; m.infra != nil && (retiring == allPools || retiring == m.infra.Spec.AgentPool || beingDrained(m.infra)) {
			cordoned = append(cordoned, member{node: p.workloadNodes[strings.ToLower(m.infra.Spec.ProviderID)]})
		}
	}
	// Orphan is the way out of a stuck deletion, so an unreachable cluster must not hold it.
	if err := p.setUnschedulable(ctx, cordoned, false); err != nil && len(cordoned) > 0 {
		p.env.Recorder.Eventf(p.Object, corev1.EventTypeWarning, orphanedEvent, "Nodes stay cordoned, so uncordon them: %v", err)
	}
	gone, err := p.release(ctx, true)
	if gone {
		names := make([]string, len(p.Object.Status.Pools))
		for i, pool := range p.Object.Status.Pools {
			names[i] = pool.Name
		}
		p.event(orphanedEvent, "Left in Azure, as azureResources: Orphan asks: agent pools %s", cmp.Or(strings.Join(names, ", "), "(none)"))
	}
	return gone, err
}

func beingDrained(infra *infrav1.AKSMachine) bool {
	reason := conditions.GetReason(infra, infrav1.DeletingCondition)
	return reason == infrav1.BlockedByPodDisruptionBudgetReason || reason == infrav1.DrainingReason
}

// release lets the pool's Machines and AKSMachines go, with no call to Azure.
func (p *pass) release(ctx context.Context, keepNodes bool) (bool, error) {
	if err := p.readMirrors(ctx, azure.Fresh); err != nil {
		return false, err
	}
	var failures []error
	for _, m := range p.mirrors {
		failures = append(failures, p.letGo(ctx, m, keepNodes))
	}
	err := errors.Join(failures...)
	return err == nil, err
}
