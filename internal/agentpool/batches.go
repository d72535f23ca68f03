package agentpool

import (
	"fmt"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/words"
)

// Batches is what a replacement in batches stores, because neither agent pool shows it halfway.
type Batches struct {
	// From names the pool that gives up its nodes. It is empty until the first batch is due.
	From string `json:"from,omitempty"`
	// Size stands for the live count, from the new pool's creation on.
	Size int32 `json:"size,omitempty"`
	// Autoscaling is an autoscaler that others turned on, until the pool that stays has it.
	Autoscaling infrav1.AKSAutoscaling `json:"autoscaling,omitzero"`
}

func (d *decision) inBatches() bool { return InBatches(d.Replacement) || d.Batches.From != "" }

// resumeAutoscaler takes a stored autoscaler for the manifest's, unless that has a word of its own on the matter.
func (d *decision) resumeAutoscaler() {
	if bounds := d.Batches.Autoscaling; bounds.MaxCount > 0 && d.Autoscaling == nil && !d.AutoscalingCleared {
		d.Autoscaling, d.plan.Batches.Autoscaling = &bounds, bounds
	}
}

// storeAutoscaler notes a pool's autoscaler if the manifest could not bring it back.
func (d *decision) storeAutoscaler(pool *Pool) {
	if pool.Autoscaling != nil && d.Autoscaling == nil && !d.AutoscalingCleared {
		d.plan.Batches.Autoscaling = *pool.Autoscaling
	}
}

// firstBatch cuts a new pool down to what the surge allows, and reports whether that leaves it a node.
func (d *decision) firstBatch(creation *Creation, predecessor *Pool) bool {
	progress := d.plan.Progress
	if progress.Room() == 0 && progress.Size > 0 {
		d.plan.explain(infrav1.AgentPoolReplacingReason, fmt.Sprintf(
			"Agent pool %s is scaled down to %s first, since maxSurge leaves no room for its replacement", predecessor.Name, words.Count(progress.Size, "node")))
		return false
	}
	d.plan.Batches.Size = progress.Size
	creation.Count, creation.StopAutoscaler = new(progress.Room()), predecessor.Autoscaling != nil
	return true
}

// makeRoom picks the surge nodes that a failed upgrade has left, if they are in the way of the first batch.
// A scale-down leaves those to AKS, but nothing resubmits a pool that is due for replacement.
func (d *decision) makeRoom(pool *Pool) []string {
	progress := d.plan.Progress
	if progress == nil || progress.Room() > 0 || !InBatches(d.Replacement) || !pool.upgrading() || !d.writable(pool) || d.followsAzure(pool) {
		return nil
	}
	return nextBatch(pool, progress.Size)
}

// replaceInBatches grows the pool that stays as far as the surge allows, and takes from the other as many nodes as
// have turned Ready. It reads its progress from the two pools, so a revert is the same with their roles swapped.
func (d *decision) replaceInBatches(keep, other *Pool, outdated bool) {
	begun, last := d.Batches.From != "", other.Name == d.Draining || other.Deleting
	if last {
		d.plan.Draining = other.Name
	}
	if d.aboveCeiling() {
		// Each pool keeps what it has.
		d.plan.Batches = d.Batches
		d.plan.add(d.reconcileOld(other, false))
		d.plan.add(d.reconcileOld(keep, false))
		return
	}
	// An upgrade waits for the end, since AKS adds surge nodes of its own for it.
	d.Version, d.MinimumNodeImage = "", ""
	successor := keep.Revision > other.Revision
	surging := successor && !last
	size := d.batchedSize(keep, other, surging)
	d.plan.Progress = d.progress(size, keep.occupies(), other.occupies())
	progress := *d.plan.Progress
	if keep.Failure != "" {
		d.explainFailure(keep)
	}

	ready := keep.ready() >= size && !keep.Upgrading() && (!surging || (!keep.Busy && !keep.Failed()))
	// Nodes also look unready while the cluster is out of reach, so the pool that stays must have its size.
	neverServed := !successor && other.ready() == 0 && (keep.remaining() >= size || len(other.Nodes) == 0)
	emptied := begun && other.remaining() == 0 && keep.ready() > 0
	lastSystem := other.System && !keep.System && !d.OtherSystemPool
	switch {
	case other.Deleting || (!lastSystem && (ready || neverServed || emptied || d.committed(other))):
		d.remove(keep, other)
	case lastSystem:
		d.awaitSystemPool(keep, other)
	default:
		begun = d.giveWay(keep, other, &progress) || begun
	}
	if d.plan.Batches.Size = size; begun {
		d.plan.Batches.From = other.Name
		d.storeAutoscaler(keep)
	}
	if begun || d.plan.Draining != "" {
		d.storeAutoscaler(other)
	}
	d.plan.add(d.grow(keep, other, progress, outdated, surging || begun || keep.live() < size))
}

// batchedSize is the number of nodes that should stay, of which each pool may hold only a part.
func (d *decision) batchedSize(keep, other *Pool, surging bool) int32 {
	active := keep
	// A pool that has taken over and is then reverted may have grown under its autoscaler.
	if surging || (other.Autoscaling != nil && other.Name != d.Draining && other.live() > keep.live()) {
		active = other
	}
	whole := func(count int32) *Pool { return &Pool{Pool: aks.Pool{Count: count, System: keep.System}} }
	switch suspended := d.Autoscaling != nil && active.Autoscaling == nil && d.Draining == ""; {
	case d.Batches.From != "" || (suspended && d.Batches.Size > 0):
		count := d.Batches.Size
		for _, pool := range []*Pool{keep, other} {
			if pool.Autoscaling != nil {
				count = max(count, pool.live())
			}
		}
		if d.Autoscaling != nil {
			count = max(count, d.Autoscaling.MinCount)
		}
		active = whole(count)
	case suspended:
		// A new management cluster has no record, and may have come in halfway.
		both := keep.live() + other.live()
		if count := min(both-Surge(d.Replacement, both), d.Autoscaling.MaxCount); count > active.live() {
			active = whole(count)
		}
	}
	d.noteCount(active)
	return d.size(active)
}

// giveWay plans the step of the pool that goes, and reports whether it has nodes to give up.
func (d *decision) giveWay(keep, other *Pool, progress *Progress) bool {
	needed := max(progress.Size-keep.ready(), 0)
	allowed := progress.Size + progress.Surge - progress.New
	stay := needed
	if keep.Busy || keep.Failed() || keep.ready() < keep.remaining() {
		// The batch is not complete, so only lower replicas take nodes away.
		stay = max(needed, allowed)
	}
	if keep.Upgrading() {
		// AKS began this upgrade, and takes its surge nodes away again.
		stay = max(stay, other.remaining())
	}
	if other.System {
		stay = max(stay, 1)
	}
	count := min(stay, other.live())
	if keep.Failure != "" {
		// Its replacement is not coming soon, so it follows higher replicas too.
		count, progress.Old = max(count, min(needed, allowed)), max(progress.Old, needed)
	}
	due := max(other.remaining(), other.live()) > stay

	step := Step{Pool: other.Name, Drain: d.drainable(other)}
	switch {
	case other.Held:
		d.explainAbort(other)
	case !d.writable(other):
	case other.Autoscaling == nil:
		step.DeleteMachines = nextBatch(other, stay)
		if count = countFor(other, count); count != other.Count {
			step.Update = &aks.PoolChange{Count: &count}
		}
	case due:
		// It would answer the drain with new nodes, and AKS's own choice of nodes would ignore the policy.
		step.Update = &aks.PoolChange{StopAutoscaler: true}
	}
	d.plan.add(step)
	d.plan.explain(infrav1.AgentPoolReplacingReason, fmt.Sprintf("Replacing agent pool %s with %s in batches of %d: %d of %d nodes are Ready%s",
		other.Name, keep.Name, progress.Surge, keep.ready(), progress.Size, unready(keep)))
	return due
}

// nextBatch picks the nodes above stay. Those that are not Ready go first, so that the Ready capacity holds.
func nextBatch(pool *Pool, stay int32) []string {
	if pool.Refilled {
		return nil
	}
	return pick(pool, pool.remaining()-stay, func(node Node) int {
		if !node.Ready {
			return -1
		}
		return deletePriority(node)
	})
}

// grow plans the step of the pool that stays.
func (d *decision) grow(keep, other *Pool, progress Progress, outdated, pinned bool) Step {
	// It never gives back what it has, apart from the nodes that a failure has left unready.
	has := keep.live()
	if keep.Failed() {
		has = keep.ready()
	}
	size := min(has, progress.Size)
	// Azure may still hold the nodes that the other pool is losing.
	if !other.Busy || other.Deleting || keep.Failed() {
		size = max(size, progress.Room())
	}
	if keep.System {
		size = max(size, 1)
	}

	step := Step{Pool: keep.Name, Drain: d.drainable(keep)}
	switch {
	case keep.Autoscaling != nil && pinned && keep.live() < size && d.writable(keep):
		d.storeAutoscaler(keep)
		step.Update = &aks.PoolChange{StopAutoscaler: true}
	case !outdated:
		step = d.reconcileKept(keep, size, pinned)
	case keep.Autoscaling == nil && d.writable(keep):
		// It only carries the workloads until there is room for a third pool, so its settings are left alone.
		step.DeleteMachines = scaleDown(keep, size)
		if count := countFor(keep, size); count != keep.Count {
			step.Update = &aks.PoolChange{Count: &count}
		} else if keep.Failed() && !keep.upgrading() {
			step.Update = &aks.PoolChange{}
		}
	}
	return step
}
