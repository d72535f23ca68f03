package agentpool

import (
	"cmp"
	"flag"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/intstr"
	"pgregory.net/rapid"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

const (
	largestPool = 9
	// enoughPasses take the largest pool back and forth again, a node at a time.
	enoughPasses = 2*largestPool*6 + 10
)

func maxSurge(value string) infrav1.AKSPoolReplacement {
	return infrav1.AKSPoolReplacement{MaxSurge: new(intstr.Parse(value))}
}

func drawSurge(t *rapid.T) infrav1.AKSPoolReplacement {
	return maxSurge(rapid.SampledFrom([]string{"1", "2", "3", "20", "1%", "34%", "99%"}).Draw(t, "maxSurge"))
}

// checkProperty draws the same cases each time.
func checkProperty(t *testing.T, property func(*rapid.T)) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	require.NoError(t, flag.Set("rapid.checks", "500"))
	rapid.Check(t, property)
}

// batchRun checks the bounds of a replacement at each pass.
type batchRun struct {
	*cloud
	// least and most bound the size. They differ only where an autoscaler has moved it during a replacement.
	least, most int32
}

func (r *batchRun) resize(size int32) { r.least, r.most = size, size }

func (r *batchRun) drawPool(t *rapid.T) Pool {
	return r.Pools[rapid.IntRange(0, len(r.Pools)-1).Draw(t, "pool")]
}

func (r *batchRun) checked(pass func() Plan) Plan {
	servingBefore, totalBefore := r.tally()
	plan := pass()
	serving, total := r.tally()
	require.GreaterOrEqual(r.t, serving, min(servingBefore, r.least), "Ready capacity dropped: %+v", plan)
	require.LessOrEqual(r.t, total, max(totalBefore, r.most+Surge(r.Replacement, r.most)), "the total passed replicas and surge: %+v", plan)
	for _, step := range plan.Steps {
		if len(step.DeleteMachines) > 0 && step.Pool != plan.Keep {
			require.Equal(r.t, step.Pool, plan.Batches.From, "pods are not steered away from the nodes that go next")
			require.Nil(r.t, r.pool(step.Pool).Autoscaling, "an autoscaler would answer the drain")
		}
	}
	return plan
}

// events are what happens between edits, in any order. Passes come most often, so that runs get far.
func (r *batchRun) events() map[string]func(*rapid.T) {
	return map[string]func(*rapid.T){
		"pass":                          func(*rapid.T) { r.checked(r.pass) },
		"restart before the first step": func(*rapid.T) { r.checked(r.store) },
		"end an operation": func(t *rapid.T) {
			r.finish(r.drawPool(t).Name, rapid.Bool().Draw(t, "fails"))
		},
		"boot and drain some nodes": func(t *rapid.T) { r.advance(func() bool { return rapid.Bool().Draw(t, "node") }) },
		"run smoothly": func(t *rapid.T) {
			for range rapid.IntRange(1, 4).Draw(t, "passes") {
				r.proceed()
				r.checked(r.pass)
			}
		},
	}
}

// edits adds a revert, a third shape, a pruned template and another surge to the events.
func (r *batchRun) edits() map[string]func(*rapid.T) {
	actions := r.events()
	actions["reshape"] = func(t *rapid.T) { r.Shape = rapid.SampledFrom([]string{"x", "y", "z", ""}).Draw(t, "shape") }
	actions["change the surge"] = func(t *rapid.T) { r.Replacement = drawSurge(t) }
	actions["break a node"] = func(t *rapid.T) {
		if nodes := r.drawPool(t).Nodes; len(nodes) > 0 {
			nodes[rapid.IntRange(0, len(nodes)-1).Draw(t, "node")].Ready = false
		}
	}
	return actions
}

// requireFinishes returns the one pool that is left.
func (r *batchRun) requireFinishes() Pool {
	r.Shape = cmp.Or(r.Shape, "y")
	var plan Plan
	for range enoughPasses {
		r.proceed()
		plan = r.checked(r.pass)
	}
	left := r.Pools[0]
	require.Equal(r.t, Plan{Keep: left.Name}, plan, "it did not finish: %+v", r.Seen)
	require.Equal(r.t, r.Shape, left.Shape)
	require.Equal(r.t, r.Replicas, left.ready())
	require.Len(r.t, left.Nodes, int(r.Replicas))
	return left
}

func TestBatchesKeepTheirBoundsAndFinishThroughAnyEdits(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		wanted, fewest := Wanted{Shape: "x", Replacement: drawSurge(t)}, int32(0)
		if rapid.Bool().Draw(t, "the only System pool") {
			wanted.Mode, fewest = infrav1.AKSPoolModeSystem, 1
		}
		replicas := rapid.Int32Range(fewest, largestPool)
		wanted.Replicas = largestPool + fewest - replicas.Draw(t, "replicas below the largest")
		r := &batchRun{cloud: newCloud(t, wanted, func(p *Pool) { p.System = fewest > 0 })}
		r.resize(r.Replicas)
		r.Shape = "y"

		actions := r.edits()
		actions["scale"] = func(t *rapid.T) {
			r.Replicas = replicas.Draw(t, "replicas")
			r.resize(r.Replicas)
		}
		t.Repeat(actions)
		r.requireFinishes()
	})
}

func TestBatchesKeepAnAutoscaledPoolsSizeAndGiveItsAutoscalerBack(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		size := rapid.Int32Range(1, largestPool)
		wanted := Wanted{Shape: "x", Replacement: drawSurge(t), Replicas: largestPool + 1 - size.Draw(t, "size below the largest"), ReplicasUndeclared: true}
		r := &batchRun{cloud: newCloud(t, wanted, autoscaled)}
		bounds := r.Pools[0].Autoscaling
		if rapid.Bool().Draw(t, "the manifest has the autoscaler") {
			r.Autoscaling = bounds
		}
		r.resize(r.Replicas)
		r.Shape = "y"

		actions := r.edits()
		actions["autoscale"] = func(t *rapid.T) {
			for i := range r.Pools {
				if p := &r.Pools[i]; p.Autoscaling != nil && !p.Busy && p.Name != r.Draining {
					p.Count = size.Draw(t, "count")
					r.fill(p)
					r.least, r.most = p.live(), max(r.most, p.Count)
				}
			}
		}
		t.Repeat(actions)
		left := r.requireFinishes()
		require.Equal(t, bounds, left.Autoscaling)
		require.GreaterOrEqual(t, left.Count, r.least)
		require.LessOrEqual(t, left.Count, r.most)
	})
}

func TestBatchesFinishWhereAzureRefillsDeletedNodes(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		r := &batchRun{cloud: newCloud(t, Wanted{Shape: "x", Replacement: drawSurge(t), Replicas: rapid.Int32Range(1, largestPool).Draw(t, "replicas")})}
		r.resize(r.Replicas)
		r.Shape, r.refills = "y", true
		t.Repeat(r.events())
		r.requireFinishes()
	})
}

func TestTheSurgeThatIsSaidToFitAQuotaDoes(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		size, left := rapid.Int32Range(1, largestPool).Draw(t, "replicas"), rapid.Int64Range(0, 60).Draw(t, "left")
		takes, frees := rapid.Int64Range(1, 8).Draw(t, "takes"), rapid.Int64Range(0, 8).Draw(t, "frees")
		r := &batchRun{cloud: newCloud(t, Wanted{Shape: "x", Replicas: size})}
		r.resize(size)
		r.Shape = "y"
		atOnce := *Decide(r.Wanted, r.Seen).Progress
		fits := atOnce.LargestSurge(takes, frees, left)
		if fits < size {
			atOnce.Surge = fits + 1
			require.Greater(t, atOnce.Peak(takes, frees), left, "a larger surge fits too")
		}
		if fits == 0 {
			return
		}

		r.Replacement.MaxSurge = new(intstr.FromInt32(fits))
		requireWithinQuota := func(t *rapid.T) {
			used := -int64(size) * frees
			for _, p := range r.Pools {
				used += int64(p.Count) * map[string]int64{"x": frees, "y": takes}[p.Shape]
			}
			require.LessOrEqual(t, used, left)
		}
		actions := r.events()
		// rapid runs the action without a name after each of the others.
		actions[""] = requireWithinQuota
		t.Repeat(actions)
		for range enoughPasses {
			r.proceed()
			r.pass()
			requireWithinQuota(t)
		}
		require.Len(t, r.Pools, 1)
	})
}
