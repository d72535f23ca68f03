package aksmachinepool

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/agentpool"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/drain"
	"github.com/capstan-provider/capstan/internal/drift"
	"github.com/capstan-provider/capstan/internal/plan"
	"github.com/capstan-provider/capstan/internal/poolmachine"
)

// refusals are the reasons of a plan that only another manifest, or a person, would end.
var refusals = []string{
	infrav1.TooManyReplicasReason, infrav1.AgentPoolInvalidReason, infrav1.NotFoundReason, infrav1.AgentPoolGoneReason, infrav1.LastSystemPoolReason,
	infrav1.OperationAbortedReason, infrav1.WaitingForControlPlaneUpgradeReason, infrav1.AgentPoolStoppedReason, infrav1.NodeImageUnavailableReason,
}

// Previewer says what passes over a cluster's pools would do. It writes nothing.
type Previewer struct {
	Accounts     account.Resolver
	Cluster      *clusterv1.Cluster
	ControlPlane *infrav1.AKSControlPlane
	// After is the managed cluster once its own changes are made.
	After *aks.Cluster
	// Declared are the AKSMachinePools of the manifests, and Removed those that have left them.
	Declared, Removed []infrav1.AKSMachinePool
}

// preview is one pool's, with every node taken to be Ready.
type preview struct {
	target
	seen  snapshot
	state agentpool.Seen
	after *aks.Cluster
}

func (p Previewer) observe(ctx context.Context, machinePool *clusterv1.MachinePool, pool *infrav1.AKSMachinePool) (v preview, err error) {
	r := &Reconciler{Frame: &controller.Frame{Client: p.Accounts.Client}, Accounts: p.Accounts}
	shape, err := poolmachine.AKSShape(ctx, r.Client, pool)
	if err != nil {
		return v, err
	}
	if v.target, err = r.connect(ctx, &scope{Object: pool, Cluster: p.Cluster}, machinePool, p.ControlPlane, shape); err != nil {
		return v, err
	}
	v.after, v.seen = p.After, snapshot{machinePool: machinePool, siblings: slices.Concat(p.Declared, p.Removed)}
	if v.seen.cluster, v.seen.all, v.seen.pools, err = readAgentPools(ctx, v.target, azure.Cached); err != nil {
		return v, err
	}
	v.seen.cluster = cmp.Or(v.seen.cluster, p.After)
	if pool.Spec.MinimumNodeImageVersion != "" && len(v.seen.pools) > 0 {
		v.seen.latestImage = readLatestImage(ctx, v.target, v.seen.pools[0], v.client.Began())
	}
	return v, nil
}

// settle looks past the operations that are running, and past the cluster's own changes.
func (p Previewer) settle(v *preview) {
	v.state = stateOf(v.target, v.seen)
	v.state.ControlPlaneVersion, v.state.ClusterBusy = p.After.Version, false
	v.state.OtherSystemPool = slices.ContainsFunc(p.Declared, func(other infrav1.AKSMachinePool) bool {
		return other.Name != v.pool.Name && other.Spec.Mode == infrav1.AKSPoolModeSystem
	}) || slices.ContainsFunc(v.seen.all, func(pool aks.Pool) bool {
		owner := v.seen.ownerOf(pool)
		return pool.System && v.seen.pool(pool.Name) == nil && (owner == nil || (owner.Spec.Mode == "" && owner.DeletionTimestamp.IsZero()))
	})
	for i := range v.state.Pools {
		pool := &v.state.Pools[i]
		if pool.Busy = false; v.seen.cluster.Power == infrav1.AKSStopped && v.machinePool != nil {
			// A stopped cluster does not show the counts that it starts with.
			pool.Stopped, pool.Count = false, ptr.Deref(v.machinePool.Spec.Replicas, 1)
		}
		pool.Nodes = readyNodes(pool.Count)
	}
}

// Pool previews a pool of the manifests.
func (p Previewer) Pool(ctx context.Context, machinePool *clusterv1.MachinePool, pool *infrav1.AKSMachinePool) ([]plan.Change, error) {
	v, err := p.observe(ctx, machinePool, pool)
	if err != nil {
		return plan.OrRefuse(nil, "", err)
	}
	id := v.id(v.spec.Name(1))
	var marks []drift.Difference
	found, err := toAdopt(v.target, v.seen)
	if err == nil && found != nil && len(v.seen.pools) == 0 {
		var adopted aks.Pool
		adopted, err = v.spec.Adopted(*found)
		v.seen.pools, marks = []agentPool{{Pool: adopted}}, []drift.Difference{drift.Between("tags."+azure.OwnerTagKey, nil, &v.spec.OwnerTag)}
	}
	if err != nil {
		return plan.OrRefuse(nil, id, err)
	}
	p.settle(&v)
	want := wanted(v.target, machinePool)
	want.ReplicasUndeclared = machinePool.Spec.Replicas == nil
	want.Invalid = cmp.Or(want.Invalid, refusedHere(v.target, v.seen, want.Shape))
	want, state := withoutSettled(v.target, v.seen, want, v.state)
	decided := agentpool.Decide(want, state)

	// Batches come to the same end as a replacement at once, and that shows in a single plan.
	atOnce := want
	atOnce.Replacement = infrav1.AKSPoolReplacement{}
	outcome := agentpool.Decide(atOnce, state)
	outcome.Progress = decided.Progress
	changes, err := v.changes(want, outcome, marks)
	if progress := decided.Progress; progress != nil && progress.Surge < progress.Old {
		v.inBatches(changes, decided.Keep, *progress)
	}
	for i := range changes {
		changes[i].Unconfirmed = v.observing()
	}
	if decided.Keep != "" {
		id = v.id(decided.Keep)
	}
	// A plan gives one reason, and the next step's hides what would then be left.
	for _, stage := range []agentpool.Plan{decided, agentpool.Decide(want, afterChanges(want, state))} {
		if err == nil && slices.Contains(refusals, stage.Reason) {
			err = errors.New(stage.Message)
		}
	}
	return plan.OrRefuse(changes, id, err)
}

// afterChanges returns the state once the settings, the count and a version that is allowed have been sent.
func afterChanges(want agentpool.Wanted, state agentpool.Seen) agentpool.Seen {
	state.Pools = slices.Clone(state.Pools)
	for i := range state.Pools {
		pool := &state.Pools[i]
		pool.Drift, pool.Count, pool.Autoscaling = nil, want.Size(pool.Pool), cmp.Or(want.Autoscaling, pool.Autoscaling)
		if pool.Nodes = readyNodes(pool.Count); aks.Newer(want.Version, pool.TargetVersion) && !aks.Newer(want.Version, state.ControlPlaneVersion) {
			pool.TargetVersion = aks.AzureVersion(want.Version)
		}
	}
	return state
}

func readyNodes(count int32) (nodes []agentpool.Node) {
	for n := range int(count) {
		nodes = append(nodes, agentpool.Node{Name: strconv.Itoa(n), Ready: true})
	}
	return nodes
}

func (v preview) id(name string) string { return aks.PoolID(v.client.ClusterID(v.ref), name) }

func (v preview) drainOf(pool aks.Pool, nodes int32) *plan.Drain {
	return &plan.Drain{AgentPool: pool.Name, Nodes: nodes, Policy: drain.Describe(v.pool.Spec.Deletion)}
}

func (v preview) adds(pool aks.Pool, count int32) *plan.Nodes {
	return &plan.Nodes{Count: count, VMSize: pool.VMSize, Zones: pool.Zones, Spot: pool.Spot(), Addresses: v.after.AddressesPerNode(pool)}
}

func (v preview) changes(want agentpool.Wanted, decided agentpool.Plan, marks []drift.Difference) ([]plan.Change, error) {
	if decided.Create != nil {
		change, err := v.creation(decided.Create)
		if err != nil {
			return nil, err
		}
		return []plan.Change{change}, nil
	}
	size := want.Size
	if len(v.state.Pools) > 1 && decided.Progress != nil {
		size = func(aks.Pool) int32 { return decided.Progress.Size }
	}
	var changes []plan.Change
	for _, pool := range v.state.Pools {
		switch {
		case pool.Name != decided.Keep && !pool.Deleting:
			changes = append(changes, plan.Change{
				Action: plan.Delete, Resource: pool.ID, Reason: "Its replacement is under way", Drain: v.drainOf(pool.Pool, pool.Count),
			})
		case pool.Name == decided.Keep && !pool.Held && !pool.Stopped:
			if change := v.update(want, pool.Pool, size(pool.Pool), marks); len(change.Fields) > 0 || change.Reason != "" {
				changes = append(changes, change)
			}
		}
	}
	return changes, nil
}

// inBatches notes on the changes of a replacement that the old nodes go as the new ones come.
func (v preview) inBatches(changes []plan.Change, keep string, progress agentpool.Progress) {
	// While there is one agent pool, that is the old one.
	old := v.seen.pools[max(slices.IndexFunc(v.seen.pools, func(pool agentPool) bool { return pool.Name != keep }), 0)]
	for _, change := range changes {
		if change.Drain != nil && change.Action != plan.Update {
			change.Drain.Batch = progress.Surge
		}
		if change.Adds != nil {
			change.Adds.Replaces = &plan.Replaced{Nodes: *v.adds(old.Pool, old.Count), Peak: progress.Peak}
		}
	}
}

func (v preview) creation(creation *agentpool.Creation) (plan.Change, error) {
	var old *aks.Pool
	if predecessor := v.seen.pool(creation.Predecessor); predecessor != nil {
		old = &predecessor.Pool
	}
	made, fields, err := withDefaultSubnet(v.target, v.seen).Preview(freeRevision(v.target, v.seen, creation.Revision), old, creation.PoolChange)
	change := plan.Change{Action: plan.Create, Resource: v.id(made.Name), Fields: plan.Fields(fields), Adds: v.adds(made, made.Count)}
	change.Adds.Version = creation.Version
	if old == nil || err != nil {
		return change, err
	}
	fixed, err := v.spec.ShapeDiff(*old)
	differences := slices.Concat([]drift.Difference{drift.Between("name", old.Name, made.Name)}, aks.Differences(fixed), v.differences(*old, made.Count))
	change.Action, change.Resource, change.Fields, change.Drain = plan.Replace, old.ID, plan.Fields(differences), v.drainOf(*old, old.Count)
	if len(fixed) == 0 {
		change.Reason = "Its shape in the manifest has changed, by a field that was removed or that Azure has already"
	}
	return change, err
}

func (v preview) update(want agentpool.Wanted, pool aks.Pool, size int32, marks []drift.Difference) plan.Change {
	differences := v.differences(pool, size)
	lastSystemPool := pool.System && want.Mode == infrav1.AKSPoolModeUser && !v.state.OtherSystemPool
	if want.Invalid != "" || lastSystemPool || (want.Shape != "" && want.Shape != pool.Shape) {
		differences = slices.DeleteFunc(differences, func(d drift.Difference) bool { return d.Field != "count" })
	}
	if v.observing() {
		marks, differences = nil, slices.DeleteFunc(differences, func(d drift.Difference) bool { return d.Field == labelField })
	}
	change := plan.Change{Action: plan.Update, Resource: pool.ID, Fields: plan.Fields(append(marks, differences...))}
	switch upgrades := slices.ContainsFunc(differences, func(d drift.Difference) bool {
		return d.Field == "orchestratorVersion" || d.Field == "nodeImageVersion"
	}); {
	case upgrades:
		change.Drain = &plan.Drain{AgentPool: pool.Name, Nodes: pool.Count, Policy: "AKS's own upgrade, which respects budgets"}
	case size < pool.Count:
		change.Drain = v.drainOf(pool, pool.Count-size)
	case len(change.Fields) == 0 && pool.Failed():
		change.Reason = "It is sent again, since it is " + pool.State
	}
	if size > pool.Count {
		change.Adds = v.adds(pool, size-pool.Count)
	}
	return change
}

// differences leaves out what an earlier write has left, and a version or an image that has to wait.
func (v preview) differences(pool aks.Pool, size int32) []drift.Difference {
	found := differencesOf(v.target, pool, v.seen.latestImage)
	if version := aks.AzureVersion(v.machinePool.Spec.Template.Spec.Version); aks.Newer(version, v.after.Version) {
		found.version = nil
	}
	if v.seen.latestImage == "" || agentpool.ImageOlder(v.seen.latestImage, v.pool.Spec.MinimumNodeImageVersion) {
		found.image = nil
	}
	due, _ := drift.Load(v.pool)[pool.Name].Split(found.all())
	if diff, err := v.spec.Diff(pool); err == nil && len(due) > 0 {
		due = append(due, aks.Differences(diff.Implied)...)
	}
	if size != pool.Count {
		due = append(due, drift.Between("count", pool.Count, size))
	}
	return due
}

// Removal previews the pruning of a pool that has left the manifests.
func (p Previewer) Removal(ctx context.Context, pool *infrav1.AKSMachinePool) ([]plan.Change, error) {
	v, err := p.observe(ctx, nil, pool)
	if err != nil || len(v.seen.pools) == 0 {
		return plan.OrRefuse(nil, "", err)
	}
	p.settle(&v)
	stays := v.observing() || v.orphans()
	if decided := agentpool.DecideDeletion(v.state, false); !stays && slices.Contains(refusals, decided.Reason) {
		return plan.OrRefuse(nil, v.seen.newest().ID, errors.New(decided.Message))
	}
	var changes []plan.Change
	for _, agent := range v.seen.pools {
		change := plan.Change{Action: plan.Delete, Resource: agent.ID, Reason: "Once its object is pruned", Drain: v.drainOf(agent.Pool, agent.Count)}
		if stays {
			change = plan.Change{Action: plan.Orphan, Resource: agent.ID, Reason: "Once its object is pruned, it runs on without one"}
		}
		changes = append(changes, change)
	}
	return changes, nil
}
