package agentpool

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/aks"
)

type decision struct {
	Wanted
	Seen
	plan Plan
}

// Decide returns the next steps from what is seen towards what is wanted.
func Decide(wanted Wanted, seen Seen) Plan {
	d := decision{Wanted: wanted, Seen: seen}
	if err := CheckReplicas(d.Replicas); err != nil {
		d.plan.explain(infrav1.TooManyReplicasReason, err.Error())
	}
	if d.Invalid != "" {
		d.plan.explain(infrav1.AgentPoolInvalidReason, d.Invalid)
	}
	d.resumeAutoscaler()
	keep, other := d.roles()
	if keep != nil {
		d.plan.Keep = keep.Name
	}
	if keep != nil && keep.Held {
		d.explainAbort(keep)
	}
	outdated := keep != nil && d.Shape != "" && keep.Shape != d.Shape
	d.plan.Replacing = other != nil || outdated

	switch {
	case keep == nil:
		d.createFirst(other)
	case other != nil && d.inBatches():
		d.replaceInBatches(keep, other, outdated)
	case other != nil:
		d.replace(keep, other, outdated)
	case outdated:
		d.noteCount(keep)
		step := d.reconcileOld(keep, !d.create(keep))
		step.DeleteMachines = append(step.DeleteMachines, d.makeRoom(keep)...)
		d.plan.add(step)
		if scaling := d.reconcileOld(keep, true); d.plan.Create != nil && (len(scaling.DeleteMachines) > 0 || scaling.Update != nil) {
			d.plan.Create.IfRefused = &scaling
		}
	default:
		if keep.Autoscaling != nil && !keep.Busy {
			d.plan.Batches = Batches{}
		}
		d.noteCount(keep)
		d.plan.add(d.reconcileKept(keep, d.size(keep), false))
	}
	return d.plan
}

// roles picks the pool to keep and the next one to remove. Either may be nil.
func (d *decision) roles() (keep, other *Pool) {
	newestFirst := make([]*Pool, len(d.Pools))
	for i := range d.Pools {
		newestFirst[i] = &d.Pools[i]
	}
	oldestFirst := slices.Clone(newestFirst)
	slices.Reverse(oldestFirst)

	// When no pool has the wanted shape, the one that holds the workloads stays until there is room for a third.
	// Without a template the newest is the last shape that was known to be wanted.
	fallback, leaving := oldestFirst, d.Draining
	if d.Shape == "" {
		fallback, leaving = newestFirst, cmp.Or(d.Draining, d.Batches.From)
	}
	keep = cmp.Or(
		first(newestFirst, func(p *Pool) bool { return !p.Deleting && !d.committed(p) && d.Shape != "" && p.Shape == d.Shape }),
		first(fallback, func(p *Pool) bool { return !p.Deleting && p.Name != leaving }),
		first(fallback, func(p *Pool) bool { return !p.Deleting }),
	)
	other = cmp.Or(
		first(oldestFirst, func(p *Pool) bool { return p != keep && p.Name == d.Draining }),
		first(oldestFirst, func(p *Pool) bool { return p != keep }),
	)
	return keep, other
}

func (d *decision) committed(pool *Pool) bool { return pool.Name == d.Draining && pool.pastDrain() }

func first(pools []*Pool, matches func(*Pool) bool) *Pool {
	if i := slices.IndexFunc(pools, matches); i >= 0 {
		return pools[i]
	}
	return nil
}

// createFirst makes the first pool, or makes again one that someone deleted.
func (d *decision) createFirst(deleting *Pool) {
	switch {
	case len(d.Undeclared) > 0:
		d.plan.explain(infrav1.AgentPoolGoneReason, fmt.Sprintf("The adopted agent pool was deleted outside Capstan. It had settings that "+
			"the manifest lacks, so it is not made again: %s. Declare them, or remove the annotation %s to do without them",
			strings.Join(d.Undeclared, ", "), infrav1.InheritedFieldsAnnotation))
	case deleting == nil:
		d.create(nil)
	default:
		d.plan.explain(infrav1.ProvisioningReason, fmt.Sprintf("Agent pool %s is being deleted in Azure and will be made again", deleting.Name))
	}
}

// create plans a new pool, and reports whether the manifest allows one.
func (d *decision) create(predecessor *Pool) bool {
	if d.Shape == "" {
		d.plan.explain(infrav1.NotFoundReason, "The agent pool cannot be created without its AKSMachineTemplate")
	}
	if d.Shape == "" || d.Invalid != "" || d.aboveCeiling() {
		return false
	}
	creation := &Creation{Revision: 1, PoolChange: aks.PoolChange{Settings: true}}
	floor, count := "", d.FirstCount()
	if predecessor != nil {
		creation.Revision, creation.Predecessor = predecessor.Revision+1, predecessor.Name
		floor, count = predecessor.Version, d.size(predecessor)
		d.plan.Progress = d.progress(count, 0, min(predecessor.Count, predecessor.occupies()))
	} else {
		creation.Autoscaling = d.Autoscaling
	}
	var allowed bool
	if creation.Version, allowed = d.versionFrom(floor); !allowed {
		d.waitForControlPlane()
		return false
	}
	creation.Version, creation.Count = cmp.Or(creation.Version, d.ControlPlaneVersion), &count
	if predecessor != nil && InBatches(d.Replacement) && !d.firstBatch(creation, predecessor) {
		return false
	}

	switch {
	case d.ClusterBusy:
		d.plan.explain(infrav1.AzureBusyReason, "A new agent pool waits for an operation on the cluster to end")
		return true
	case predecessor != nil:
		d.plan.explain(infrav1.AgentPoolReplacingReason, "Creating an agent pool to replace "+predecessor.Name)
	default:
		d.plan.explain(infrav1.ProvisioningReason, "Creating the agent pool")
	}
	d.plan.Create = creation
	return true
}

// replace moves the work from one pool to the other, and removes the one that gave it up.
func (d *decision) replace(keep, other *Pool, outdated bool) {
	begun := other.Name == d.Draining || other.Deleting
	successor := keep.Revision > other.Revision
	// Until the drain begins the old pool runs the workloads, so its size is the live one.
	surging := successor && !begun
	active := keep
	if surging {
		active = other
	}
	d.noteCount(active)
	size := d.size(active)
	if d.aboveCeiling() {
		// Each pool keeps what it has.
		size = d.size(keep)
	}
	d.plan.Progress = d.progress(size, keep.occupies(), other.occupies())
	if keep.Failure != "" {
		d.explainFailure(keep)
	}

	ready := keep.ready() >= size && (!surging || (!keep.Busy && !keep.Failed() && !d.aboveCeiling()))
	neverServed := !successor && other.ready() == 0
	lastSystem := other.System && !keep.System && !d.OtherSystemPool
	if begun {
		d.plan.Draining = other.Name
	}
	switch {
	case other.Deleting || (!lastSystem && (ready || neverServed || d.committed(other))):
		d.remove(keep, other)
	case lastSystem:
		d.awaitSystemPool(keep, other)
	default:
		d.plan.explain(infrav1.AgentPoolReplacingReason, fmt.Sprintf("Agent pool %s stays until %s is ready: %d of %d nodes are Ready",
			other.Name, keep.Name, keep.ready(), size))
		d.plan.add(d.reconcileOld(other, surging && keep.Failure != ""))
	}

	if outdated {
		d.plan.add(d.reconcileOld(keep, true))
	} else {
		d.plan.add(d.reconcileKept(keep, size, surging))
	}
}

func (d *decision) remove(keep, other *Pool) {
	d.plan.Draining = other.Name
	d.plan.explain(infrav1.AgentPoolReplacingReason, fmt.Sprintf("Removing agent pool %s in favour of %s", other.Name, keep.Name))
	d.plan.add(Step{Pool: other.Name, DeletePool: true})
}

func (d *decision) awaitSystemPool(keep, other *Pool) {
	d.plan.explain(infrav1.LastSystemPoolReason, fmt.Sprintf("Agent pool %s is the last System pool and its replacement %s is "+
		"a User pool: add another System pool, or set mode: System", other.Name, keep.Name))
	d.plan.add(d.reconcileOld(other, false))
}

// reconcileOld leaves a pool that is due for replacement as it is, so that its workloads move only once.
// It still follows the replicas if its replacement is not coming soon.
func (d *decision) reconcileOld(pool *Pool, scale bool) Step {
	step := Step{Pool: pool.Name, Drain: d.drainable(pool)}
	if !d.writable(pool) || pool.Autoscaling != nil {
		return step
	}
	size := pool.remaining()
	if scale && !d.followsAzure(pool) {
		size = d.size(pool)
		step.DeleteMachines = scaleDown(pool, size)
	}
	if count := countFor(pool, size); count != pool.Count && (scale || awaitsLastNode(pool)) {
		step.Update = &aks.PoolChange{Count: &count}
	}
	return step
}

// reconcileKept brings the pool that stays in line with the manifest. A pinned pool has the given size and no
// autoscaler of ours, which would remove its nodes while they are still empty.
func (d *decision) reconcileKept(pool *Pool, size int32, pinned bool) Step {
	step := Step{Pool: pool.Name, Drain: d.drainable(pool)}
	if pool.Failure != "" {
		d.explainFailure(pool)
	}
	if d.writable(pool) {
		if !d.followsAzure(pool) {
			step.DeleteMachines = scaleDown(pool, size)
		}
		if len(step.DeleteMachines) == 0 && !d.aboveCeiling() {
			step.DeleteMachines = remediation(pool)
		}
		image := d.wantsImage(pool) && d.imageOffered()
		if updates := d.updates(pool, size, pinned); len(updates) > 0 {
			step.Update, step.Later, step.ImageLater = &updates[0], append(step.Later, updates[1:]...), image
		} else {
			step.UpgradeImage = image
		}
	}
	d.explainPool(pool, step, size)
	return step
}

// updates returns the writes that are due, in order. Autoscaler, count, settings and version each get their own,
// since AKS refuses some mixes, and so that one which it refuses holds back no other.
func (d *decision) updates(pool *Pool, size int32, pinned bool) (changes []aks.PoolChange) {
	settings := len(pool.Drift) > 0 && d.Invalid == "" && !d.demotesLastSystemPool(pool)
	autoscaling := d.autoscalingOf(pool)
	if d.Autoscaling != nil && ((pinned && pool.Autoscaling == nil) || awaitsLastNode(pool)) {
		autoscaling = nil
	}
	count := countFor(pool, size)
	setsCount := autoscaling == nil && (!d.ScaledExternally || pinned || awaitsLastNode(pool))
	version, allowed := d.versionFrom(pool.TargetVersion)

	var scaling aks.PoolChange
	switch {
	case autoscaling == nil && pool.Autoscaling != nil:
		scaling.StopAutoscaler = true
	case autoscaling != nil && (pool.Autoscaling == nil || *autoscaling != *pool.Autoscaling):
		scaling.Autoscaling = autoscaling
	case setsCount && count != pool.Count:
		scaling.Count = &count
	}
	scales := scaling != aks.PoolChange{}
	if scales && settings && scaling.Count == nil {
		// AKS takes these two together, which saves an operation.
		both := scaling
		both.Settings = true
		changes = append(changes, both)
	}
	if scales {
		changes = append(changes, scaling)
	}
	if settings {
		changes = append(changes, aks.PoolChange{Settings: true})
	}
	switch {
	case allowed && aks.Newer(version, pool.TargetVersion):
		changes = append(changes, aks.PoolChange{Version: version})
	case pool.Failed() && (len(changes) == 0 || pool.upgrading()):
		// Any write resubmits a failed pool, but an unfinished upgrade must not depend on one that is refused.
		changes = append(changes, aks.PoolChange{})
	}
	return changes
}

func (d *decision) writable(pool *Pool) bool {
	return !pool.Busy && !pool.Stopped && !pool.Held && !d.ClusterBusy
}

func (d *decision) demotesLastSystemPool(pool *Pool) bool {
	return pool.System && d.Mode == infrav1.AKSPoolModeUser && !d.OtherSystemPool
}
