package aksmachinepool

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/agentpool"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/workload"
)

// replicasManager is the field manager of our notes of the live count.
const replicasManager = "capstan-live-count"

// wanted turns the manifests into the decision's input.
func (p *pass) wanted() agentpool.Wanted {
	wanted := agentpool.Wanted{
		Mode:               p.spec.Mode(),
		Replicas:           ptr.Deref(p.machinePool.Spec.Replicas, 1),
		ReplicasUndeclared: replicasUndeclared(p.machinePool),
		ScaledExternally:   annotations.ReplicasManagedByExternalAutoscaler(p.machinePool),
		Autoscaling:        p.Object.Spec.Autoscaling,
		AutoscalingCleared: p.spec.AutoscalingCleared(),
		Version:            p.machinePool.Spec.Template.Spec.Version,
		MinimumNodeImage:   p.Object.Spec.MinimumNodeImageVersion,
	}
	if shape := p.spec.Shape; shape != nil {
		// Validate has already said why a shape has no hash.
		wanted.Shape, _ = aks.ShapeHash(*shape)
	}
	if err := agentpool.Check(p.spec, p.account); err != nil {
		wanted.Invalid = err.Error()
	}
	return wanted
}

// replicasUndeclared reports whether no one but us has written spec.replicas. Cluster API's webhook defaults
// an omitted value to 1 after the API server has worked out ownership, so a default has no manager.
func replicasUndeclared(pool *clusterv1.MachinePool) bool {
	replicas := fieldpath.MakePathOrDie("spec", "replicas")
	return len(pool.ManagedFields) > 0 && !slices.ContainsFunc(pool.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		owned := &fieldpath.Set{}
		return entry.Manager != replicasManager && entry.FieldsV1 != nil &&
			owned.FromJSON(entry.FieldsV1.GetRawReader()) == nil && owned.Has(replicas)
	})
}

// seen turns the observation into the decision's input.
func (p *pass) seen(ctx context.Context) (agentpool.Seen, error) {
	otherSystemPool, err := p.otherSystemPool(ctx)
	if err != nil {
		return agentpool.Seen{}, err
	}
	seen := agentpool.Seen{
		Retiring:            p.retiring().pool,
		CreateRefused:       p.memory.attempts[creationKey].err != nil,
		OtherSystemPool:     otherSystemPool,
		ControlPlaneVersion: p.cluster.Version,
		ClusterBusy:         p.cluster.Busy(),
	}
	// Azure may show a version as current from the moment that it is asked for, also if the upgrade then fails.
	if running := aks.AzureVersion(p.controlPlane.RunningVersion()); aks.Newer(p.cluster.Version, running) {
		seen.ControlPlaneVersion = running
	}
	for _, pool := range p.pools {
		// An invalid spec has no drift, and is reported as invalid.
		diff, _ := p.spec.Diff(pool.Pool.Pool)
		pool.Drift, pool.Refilled = aks.FieldNames(diff.Changes), p.memory.refilled(pool)
		for _, m := range pool.members {
			pool.Nodes = append(pool.Nodes, nodeOf(pool.Pool.Pool, m))
		}
		seen.Pools = append(seen.Pools, pool.Pool)
	}
	p.readLatestImage(ctx)
	seen.LatestNodeImage = p.latestImage
	return seen, nil
}

// readLatestImage falls back on the last answer, since nothing else should wait for this one.
func (p *pass) readLatestImage(ctx context.Context) {
	p.latestImage = p.Object.Status.NodeImage.Latest
	if len(p.pools) == 0 || p.pools[0].Busy {
		return
	}
	latest, err := p.client.LatestNodeImage(ctx, p.pools[0].Pool.Pool)
	if err != nil {
		ctrl.LoggerFrom(ctx).V(2).Info("Could not read the latest node image", "cause", err.Error())
		return
	}
	p.latestImage = latest
}

func nodeOf(pool aks.Pool, m member) agentpool.Node {
	node := agentpool.Node{Name: m.Name, Ready: workload.Ready(m.node), Leaving: m.mirror.leaving()}
	if m.node != nil {
		node.Outdated = aks.Newer(pool.TargetVersion, m.node.Status.NodeInfo.KubeletVersion) ||
			agentpool.ImageOlder(m.node.Labels[nodeImageLabel], pool.NodeImage)
	}
	if m.mirror != nil && m.mirror.machine != nil {
		node.Unwanted = metav1.HasAnnotation(m.mirror.machine.ObjectMeta, clusterv1.DeleteMachineAnnotation)
		node.Unhealthy = condemned(m.mirror.machine)
	}
	return node
}

// condemned reports whether a MachineHealthCheck has left a Machine to its owner. For a pool, Cluster API does nothing more.
func condemned(machine *clusterv1.Machine) bool {
	return conditions.IsFalse(machine, clusterv1.MachineHealthCheckSucceededCondition) &&
		conditions.IsFalse(machine, clusterv1.MachineOwnerRemediatedCondition)
}

// otherSystemPool reports whether a System pool that is not ours will stay.
func (p *pass) otherSystemPool(ctx context.Context) (bool, error) {
	siblings := &infrav1.AKSMachinePoolList{}
	if err := p.env.Client.List(ctx, siblings, client.InNamespace(p.Cluster.Namespace),
		client.MatchingLabels{clusterv1.ClusterNameLabel: p.Cluster.Name}, client.UnsafeDisableDeepCopy); err != nil {
		return false, fmt.Errorf("listing AKSMachinePools: %w", err)
	}
	for _, pool := range p.all {
		if !pool.System || !p.inService(pool) || pool.OwnedBy(p.spec.Mark, p.spec.Owner) {
			continue
		}
		i := slices.IndexFunc(siblings.Items, func(sibling infrav1.AKSMachinePool) bool { return agentpool.Owner(&sibling) == pool.Owner })
		if i < 0 || siblings.Items[i].DeletionTimestamp.IsZero() || (p.Deleting() && deletedBefore(p.Object, &siblings.Items[i])) {
			return true, nil
		}
	}
	return false, nil
}

// inService reports whether a pool can take on pods. One whose creation failed exists too, with no node,
// and is Updating while it is resubmitted.
func (p *pass) inService(pool aks.Pool) bool {
	if pool.Deleting() || pool.State == "Creating" {
		return false
	}
	for _, node := range p.workloadNodes {
		if node.Labels[agentPoolLabel] == pool.Name && workload.Ready(node) {
			return true
		}
	}
	return p.workloadNodes == nil && azure.Settled(pool.State) && !pool.Failed()
}

// deletedBefore lets all but the last of several deleted System pools go.
func deletedBefore(a, b *infrav1.AKSMachinePool) bool {
	return cmp.Or(a.DeletionTimestamp.Compare(b.DeletionTimestamp.Time), cmp.Compare(a.Name, b.Name)) < 0
}
