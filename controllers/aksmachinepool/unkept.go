package aksmachinepool

import (
	"maps"
	"slices"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/agentpool"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/drift"
)

// differences is how an agent pool differs from the manifest, by the write that would change it. The count is not
// among them: a pool that lacks nodes does not work, and Azure may have them later.
type differences struct {
	settings, autoscaling, version, image []drift.Difference
	// accepted words the differences that are known to need no write.
	accepted []string
}

func differencesOf(t target, pool aks.Pool, latestImage string) differences {
	// An invalid spec has no differences, and is reported as invalid.
	diff, _ := t.spec.Diff(pool)
	found := differences{settings: aks.Differences(diff.Changes), accepted: diff.Accepted}
	if bounds := drift.Between("autoscaling", pool.Autoscaling, t.spec.Spec.Autoscaling); string(bounds.Have) != string(bounds.Want) &&
		(t.spec.Spec.Autoscaling != nil || t.spec.AutoscalingCleared()) {
		found.autoscaling = append(found.autoscaling, bounds)
	}
	if t.machinePool != nil {
		if version := aks.AzureVersion(t.machinePool.Spec.Template.Spec.Version); aks.Newer(version, pool.TargetVersion) {
			found.version = append(found.version, drift.Between("orchestratorVersion", pool.TargetVersion, version))
		}
	}
	if agentpool.ImageOlder(pool.NodeImage, t.spec.Spec.MinimumNodeImageVersion) {
		found.image = append(found.image, drift.Between("nodeImageVersion", pool.NodeImage, latestImage))
	}
	return found
}

func (d differences) all() []drift.Difference {
	return slices.Concat(d.settings, d.autoscaling, d.version, d.image)
}

// carriedBy returns the settings and bounds that a PUT sends.
func (d differences) carriedBy(t target, change aks.PoolChange) []drift.Difference {
	var carried []drift.Difference
	if change.Settings {
		carried = append(carried, d.settings...)
	}
	if change.Autoscaling != nil || (change.StopAutoscaler && t.spec.AutoscalingCleared()) {
		carried = append(carried, d.autoscaling...)
	}
	return carried
}

// writeFailed reports whether the pool's last write has failed, which says nothing of what Azure keeps.
func (p agentPool) writeFailed() bool { return p.Failed() || p.operation.Err != nil }

// withoutSettled hides from a decision the differences that an earlier write has failed to change.
func withoutSettled(t target, seen snapshot, wanted agentpool.Wanted, state agentpool.Seen) (agentpool.Wanted, agentpool.Seen) {
	record := drift.Load(t.pool)
	for i, pool := range seen.pools {
		writes := record[pool.Name]
		if len(writes) == 0 || pool.writeFailed() {
			continue
		}
		found, shown := differencesOf(t, pool.Pool, seen.latestImage), &state.Pools[i]
		// A write for one setting sends the settled ones again, since it may bring what they lacked.
		if due, _ := writes.Split(found.settings); len(due) == 0 {
			shown.Drift = nil
		}
		if slices.ContainsFunc(found.version, writes.Settled) {
			shown.TargetVersion = aks.AzureVersion(wanted.Version)
		}
		if slices.ContainsFunc(found.image, writes.Settled) {
			shown.NodeImage = wanted.MinimumNodeImage
		}
		if i == 0 && slices.ContainsFunc(found.autoscaling, writes.Settled) {
			// Replicas that an autoscaler was to own do not start to rule because Azure has left it off.
			wanted.ScaledExternally = wanted.ScaledExternally || pool.Autoscaling == nil
			wanted.Autoscaling, wanted.AutoscalingCleared = pool.Autoscaling, false
		}
	}
	return wanted, state
}

func changeWrites(pool *infrav1.AKSMachinePool, change func(drift.Record)) {
	record := drift.Load(pool)
	change(record)
	record.Store(&pool.ObjectMeta)
}

// reviewWrites notes what has come of earlier writes, and reports what Azure has not kept of the pool that stays.
func (r *Reconciler) reviewWrites(object *infrav1.AKSMachinePool, t target, seen snapshot, keep string) {
	if t.deleting() || t.spec.Validate() != nil {
		return
	}
	changeWrites(object, func(record drift.Record) {
		maps.DeleteFunc(record, func(name string, _ drift.Writes) bool { return seen.pool(name) == nil })
		for _, pool := range seen.pools {
			if pool.busy() {
				continue
			}
			found := differencesOf(t, pool.Pool, seen.latestImage)
			if record.Seen(pool.Name, found.all()); pool.writeFailed() {
				record.Forget(pool.Name)
			}
			if pool.Name == keep {
				_, settled := record[pool.Name].Split(found.all())
				reason, changed := infrav1.ValueNotKeptReason, shapeChanges(t, pool.Pool)
				if len(changed) > 0 {
					reason = infrav1.ShapeChangedReason
				}
				controller.Report(object, infrav1.AzureDiffersCondition, reason,
					slices.Concat(changed, drift.Describe(settled), found.accepted, drift.FoldedTags(t.spec.Spec.Tags.Strings())))
			}
		}
	})
}

// shapeChanges words how a pool differs from the very shape that it was made from.
func shapeChanges(t target, pool aks.Pool) []string {
	if t.spec.Shape == nil {
		return nil
	}
	// The spec is valid.
	if hash, _ := aks.ShapeHash(*t.spec.Shape); hash != pool.Shape {
		return nil
	}
	changes, _ := t.spec.ShapeDiff(pool)
	texts := describe(changes)
	for i := range texts {
		texts[i] += " (the shape of agent pool " + pool.Name + " has changed in Azure)"
	}
	return texts
}

// notePut records a PUT that Azure has accepted. before is nil for a new pool.
func notePut(object *infrav1.AKSMachinePool, t target, name string, before *aks.Pool, change aks.PoolChange, answer *aks.Answer) {
	changeWrites(object, func(record drift.Record) {
		var had, has differences
		if before == nil {
			record.Forget(name)
		} else {
			had = differencesOf(t, *before, "")
		}
		if pool, found := answer.Pool(); found {
			has = differencesOf(t, pool, "")
		}
		answered := has.carriedBy(t, change)
		// A policy may give a settled field another value at every write, whatever the write is for.
		_, settled := record[name].Split(had.settings)
		for _, difference := range has.settings {
			if slices.ContainsFunc(settled, func(other drift.Difference) bool { return other.Field == difference.Field }) {
				answered = append(answered, difference)
			}
		}
		if change.Version != "" {
			// Nobody can undo an upgrade, so one that leaves the version as it was has had no effect.
			answered = append(answered, had.version...)
		}
		record.Sent(name, had.carriedBy(t, change), answered)
	})
}

// noteImageUpgrade records an upgrade of the node image. It replaces every node, so it gets a single try.
func noteImageUpgrade(object *infrav1.AKSMachinePool, t target, pool aks.Pool, latest string) {
	changeWrites(object, func(record drift.Record) { record.Sent(pool.Name, nil, differencesOf(t, pool, latest).image) })
}
