package aksmachinepool

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/collections"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/abort"
	"github.com/capstan-provider/capstan/internal/agentpool"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/poolmachine"
	"github.com/capstan-provider/capstan/internal/workload"
)

// replicasManager is the field manager of our notes of the live count.
const replicasManager = "capstan-live-count"

// decide puts a snapshot in the terms of package agentpool, and returns its plan.
func decide(t target, seen snapshot) agentpool.Plan {
	switch successor := seen.machines.Successor; {
	case !seen.running:
		return agentpool.Plan{}
	case t.deleting():
		return agentpool.DecideDeletion(stateOf(t, seen), seen.awaitingNewPool())
	case successor != nil:
		// Under Orphan the nodes outlast the pool, so whether it has been pruned yet must make no difference.
		return agentpool.DecideDeletion(stateOf(t, seen), seen.awaitingNewPool() || t.orphans())
	default:
		want := wanted(t, seen.machinePool)
		want.Invalid = cmp.Or(want.Invalid, refusedHere(t, seen, want.Shape))
		return agentpool.Decide(withoutSettled(t, seen, want, stateOf(t, seen)))
	}
}

// refusedHere says what is valid in itself, and would be refused by this cluster or with what the agent pool has.
func refusedHere(t target, seen snapshot, shape string) string {
	for _, pool := range seen.pools {
		if pool.Shape == shape || shape == "" {
			if _, err := t.spec.Diff(pool.Pool); err != nil {
				return err.Error()
			}
			return ""
		}
	}
	if t.spec.Shape != nil && aks.IsWindows(*t.spec.Shape) && !seen.cluster.Windows {
		return "AKS takes a Windows pool only in a cluster that was created with the AKSControlPlane's spec.windows"
	}
	return ""
}

// needsFreshReads reports whether a plan starts something, which must not rest on cached reads.
func needsFreshReads(t target, seen snapshot, plan agentpool.Plan) bool {
	// A deletion is not left to wait a sync period to see that its cluster runs again.
	if t.deleting() && (len(seen.pools) == 0 || !seen.running) {
		return true
	}
	if !seen.running || t.observing() {
		return false
	}
	starts := func(step agentpool.Step) bool {
		return len(step.DeleteMachines) > 0 || (step.Update != nil && t.client.PoolChangeDue(t.ref, step.Pool, t.spec, *step.Update))
	}
	if create := plan.Create; create != nil {
		name := t.spec.Name(freeRevision(t, seen, create.Revision))
		if t.client.PoolChangeDue(t.ref, name, t.spec, create.PoolChange) || (create.IfRefused != nil && starts(*create.IfRefused)) {
			return true
		}
	}
	stored, _ := draining(t.pool)
	return len(seen.lostPools()) > 0 || plan.Replicas != nil || plan.Draining != stored || plan.Batches != batches(t.pool) ||
		slices.ContainsFunc(plan.Steps, starts)
}

// freeRevision skips revisions whose name another agent pool has, such as that of the pool which this one supersedes.
func freeRevision(t target, seen snapshot, revision int) int {
	for seen.inAzure(t.spec.Name(revision)) != nil {
		revision++
	}
	return revision
}

func wanted(t target, machinePool *clusterv1.MachinePool) agentpool.Wanted {
	wanted := agentpool.Wanted{
		Mode:               t.spec.Mode(),
		Replicas:           ptr.Deref(machinePool.Spec.Replicas, 1),
		ReplicasUndeclared: replicasUndeclared(machinePool),
		ScaledExternally:   annotations.ReplicasManagedByExternalAutoscaler(machinePool),
		Autoscaling:        t.pool.Spec.Autoscaling,
		AutoscalingCleared: t.spec.AutoscalingCleared(),
		Replacement:        t.pool.Spec.Replacement,
		Version:            machinePool.Spec.Template.Spec.Version,
		MinimumNodeImage:   t.pool.Spec.MinimumNodeImageVersion,
		HowToResume:        abort.HowToResume("aksmachinepool", t.pool),
	}
	if inherited := poolmachine.InheritedFields(t.pool); len(inherited) > 0 {
		wanted.Undeclared = t.spec.Undeclared(inherited)
	}
	if shape := t.spec.Shape; shape != nil {
		// Validate has already said why a shape has no hash.
		wanted.Shape, _ = aks.ShapeHash(*shape)
	}
	if err := agentpool.Check(t.spec, t.account); err != nil {
		wanted.Invalid = err.Error()
	}
	return wanted
}

// replicasUndeclared reports whether no one but us has written spec.replicas. Cluster API's webhook defaults
// an omitted value to 1 after the API server has worked out ownership, so a default has no manager.
func replicasUndeclared(pool *clusterv1.MachinePool) bool {
	replicas := fieldpath.MakePathOrDie("spec", "replicas")
	managers := slices.DeleteFunc(slices.Clone(pool.ManagedFields), func(entry metav1.ManagedFieldsEntry) bool {
		owned := &fieldpath.Set{}
		return entry.FieldsV1 == nil || owned.FromJSON(entry.FieldsV1.GetRawReader()) != nil || !owned.Has(replicas)
	})
	// The scale subresource records none either, for a 0 or where there was none. Only an autoscaler's bounds give another default than 1.
	if len(managers) == 0 && ptr.Deref(pool.Spec.Replicas, 1) != 1 && !metav1.HasAnnotation(pool.ObjectMeta, clusterv1.AutoscalerMinSizeAnnotation) {
		return false
	}
	return len(pool.ManagedFields) > 0 && !slices.ContainsFunc(managers, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager != replicasManager })
}

func stateOf(t target, seen snapshot) agentpool.Seen {
	state := agentpool.Seen{
		Batches:             batches(t.pool),
		OtherSystemPool:     otherSystemPool(t, seen),
		ControlPlaneVersion: seen.cluster.Version,
		ClusterBusy:         seen.cluster.Busy(),
		LatestNodeImage:     seen.latestImage,
	}
	state.Draining, _ = draining(t.pool)
	// Azure may show a version as current from the moment that it is asked for, also if the upgrade then fails.
	if running := aks.AzureVersion(t.controlPlane.RunningVersion()); aks.Newer(seen.cluster.Version, running) {
		state.ControlPlaneVersion = running
	}
	for _, pool := range seen.pools {
		found := poolState(t.spec, pool)
		found.Held = pool.Aborted() && !t.deleting() && abort.Holds(t.pool, pool.Name, manifestOf(t, seen))
		state.Pools = append(state.Pools, found)
	}
	return state
}

// manifestOf leaves out the template, so that pruning it resumes nothing.
func manifestOf(t target, seen snapshot) abort.Manifest {
	manifest := struct {
		Spec     infrav1.AKSMachinePoolSpec
		Replicas *int32
		Version  string
	}{Spec: t.pool.Spec}
	manifest.Spec.ProviderIDList = nil
	if seen.machinePool != nil {
		manifest.Replicas, manifest.Version = seen.machinePool.Spec.Replicas, seen.machinePool.Spec.Template.Spec.Version
	}
	return abort.ManifestOf(manifest, t.pool, t.controlPlane)
}

func poolState(spec aks.PoolSpec, pool agentPool) agentpool.Pool {
	// An invalid spec has no drift, and is reported as invalid.
	diff, _ := spec.Diff(pool.Pool)
	state := agentpool.Pool{Pool: pool.Pool, Busy: pool.busy(), Deleting: pool.deleting(), Refilled: pool.refilled(), Drift: aks.FieldNames(diff.Changes)}
	switch last := pool.operation; {
	case pool.Failed() && pool.Failure != nil:
		state.Failure = pool.Failure.Error()
	case last.LastFailure != nil && (last.Running || pool.Failed()):
		state.Failure = last.LastFailure.Error()
	case pool.Failed():
		state.Failure = "its provisioning state is " + pool.State
	}
	for _, n := range pool.nodes {
		state.Nodes = append(state.Nodes, nodeState(pool.Pool, n))
	}
	return state
}

func nodeState(pool aks.Pool, n node) agentpool.Node {
	state := agentpool.Node{Name: n.Name, Ready: workload.Ready(n.node), Deleting: n.deleting()}
	if n.node != nil {
		state.Outdated = aks.Newer(pool.TargetVersion, n.node.Status.NodeInfo.KubeletVersion) ||
			agentpool.ImageOlder(n.node.Labels[nodeImageLabel], pool.NodeImage)
	}
	if n.member != nil {
		state.MarkedForDeletion = n.member.MarkedForDeletion()
		state.NeedsRemediation = n.member.Machine != nil && collections.IsUnhealthyAndOwnerRemediated(n.member.Machine)
	}
	return state
}

// otherSystemPool reports whether a System pool that is not ours will stay.
func otherSystemPool(t target, seen snapshot) bool {
	return slices.ContainsFunc(seen.all, func(pool aks.Pool) bool {
		if !pool.System || !inService(pool, seen.nodes) || pool.OwnedBy(t.spec.OwnerTag, t.spec.Owner) {
			return false
		}
		owner := seen.ownerOf(pool)
		return owner == nil || owner.DeletionTimestamp.IsZero() || (t.deleting() && deletedBefore(t.pool, owner))
	})
}

// inService reports whether a pool can take on pods. One whose creation failed exists too, with no node,
// and is Updating while it is resubmitted.
func inService(pool aks.Pool, nodes workload.Nodes) bool {
	if pool.Deleting() || pool.Creating() {
		return false
	}
	for _, node := range nodes {
		if inAgentPool(node, pool.Name) && workload.Ready(node) {
			return true
		}
	}
	return nodes == nil && azure.Settled(pool.State) && !pool.Failed()
}

// deletedBefore lets all but the last of several deleted System pools go.
func deletedBefore(a, b *infrav1.AKSMachinePool) bool {
	return cmp.Or(a.DeletionTimestamp.Compare(b.DeletionTimestamp.Time), cmp.Compare(a.Name, b.Name)) < 0
}
