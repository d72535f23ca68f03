//go:build e2e

package model

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/capstan-provider/capstan/test/azuresim"
)

const editsPerRun = 16

// action is a kind of edit.
type action string

const (
	scale         action = "scale"
	reshape       action = "change the shape"
	changeVersion action = "change the version"
	changeMode    action = "change the mode"
	changePolicy  action = "change the policy"
	autoscaling   action = "switch autoscaling"
	autoscale     action = "play the autoscaler"
	pruneTemplate action = "prune or restore the template"
	rename        action = "rename"
	revert        action = "apply an old revision"
	pauseCluster  action = "pause the Cluster"
	pausePool     action = "pause the pool"
	deleteMachine action = "delete a Machine"
	deletePool    action = "delete the pool"
	deleteOwner   action = "delete the MachinePool"
	failMachine   action = "fail a machine that asks to be kept"
	loseInAzure   action = "delete in Azure"
)

// deck holds each action as often as it should be drawn.
func deck(k *kind) []action {
	both := []action{
		scale, scale, scale, reshape, reshape, reshape, changeVersion, changeMode, changePolicy, autoscale, pruneTemplate, rename, rename,
		revert, revert, pauseCluster, pausePool, deleteMachine, deleteMachine, deletePool, deleteOwner, loseInAzure,
	}
	if k == aks {
		return append(both, autoscaling, autoscaling, changeVersion)
	}
	return append(both, failMachine, failMachine)
}

// edit is one step of a plan.
type edit struct {
	action action
	// revision is what Git holds afterwards.
	revision revision
	// pick chooses among the Machines that exist at that moment.
	pick       int
	foreground bool
	// blocks is whether the workload's budget refuses evictions from this edit on.
	blocks bool
	// resumes lifts every pause first.
	resumes bool
	// shortage is what Azure lacks from this edit on.
	shortage shortage
	// writes is how many writes to Azure the next edit waits for.
	writes int
}

// plan is all that a seed fixes.
type plan struct {
	kind      *kind
	seed      uint64
	behaviour azuresim.Behaviour
	first     revision
	edits     []edit
	// beginsHalfway is whether the first edit starts a replacement in batches, and the second waits for its first batch.
	// At their usual pace, edits hardly ever let one get that far.
	beginsHalfway bool
	// endsByScaling is whether the pool, without its template, is last scaled down or deleted.
	endsByScaling bool
	// teardownSeed orders the deletion of the manifest.
	teardownSeed uint64
}

type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

// other picks a value that is not the present one.
func other[V comparable](d dice, present V, values ...V) V {
	values = slices.DeleteFunc(slices.Clone(values), func(value V) bool { return value == present })
	return values[d.IntN(len(values))]
}

func newPlan(k *kind, seed uint64) plan {
	d := dice{rand.New(rand.NewPCG(seed, uint64(slices.Index(kinds, k))))}
	p := plan{kind: k, seed: seed, endsByScaling: d.oneIn(2), teardownSeed: d.Uint64()}
	p.first = revision{name: "-a", replicas: 2 + d.IntN(2), size: sizes[0], mode: k.modes[0], policy: respect}
	history, actions, blocks := []revision{p.first}, deck(k), d.oneIn(2)
	d.Shuffle(len(actions), reflect.Swapper(actions))
	if p.beginsHalfway = k == aks && seed%2 == 1; p.beginsHalfway {
		reflect.Swapper(actions)(0, slices.Index(actions, reshape))
	}
	paused := false
	for _, action := range actions[:editsPerRun] {
		e := edit{
			action: action, revision: d.commit(k, action, history), pick: d.IntN(60), foreground: d.oneIn(3),
			blocks: blocks != d.oneIn(4), resumes: paused && !d.oneIn(3),
		}
		blocks, paused = e.blocks, (paused && !e.resumes) || action == pauseCluster || action == pausePool
		if !paused && action != changePolicy && action != pruneTemplate {
			e.writes = []int{0, 1, 1, 1, 2}[d.IntN(5)]
		}
		p.edits, history = append(p.edits, e), append(history, e.revision)
	}
	// The switches come last, so that a new one leaves each seed's edits as they are.
	p.behaviour = d.behaviour()
	if k == set {
		d.drawShortages(p.edits)
	}
	return p
}

// commit returns the revision that follows an action.
func (d dice) commit(k *kind, action action, history []revision) revision {
	r := history[len(history)-1]
	switch action {
	case scale:
		r.replicas = other(d, r.replicas, 0, 1, 2, 3, maxReplicas)
	case reshape:
		r.size, r.noTemplate = other(d, r.size, sizes...), false
		if k == aks {
			// It takes no throw of the dice, which leaves each seed's other edits as they are.
			r.maxSurge = maxSurges[len(history)%len(maxSurges)]
		}
	case changeVersion:
		r.patch = other(d, r.patch, 0, 1, 2, newestPatch)
	case changeMode:
		r.mode = other(d, r.mode, k.modes...)
	case changePolicy:
		r.policy = other(d, r.policy, respect, ignore, ignoreSoon, ignoreLater)
	case autoscaling:
		r.autoscaled = !r.autoscaled
	case autoscale:
		if k == set {
			r.replicas = max(r.replicas-1, 0)
		}
	case pruneTemplate:
		r.noTemplate = !r.noTemplate
	case rename:
		r.name, r.unpruned = other(d, r.name, slices.Sorted(maps.Keys(poolNames))...), r.name
		if !d.oneIn(3) {
			r.unpruned = ""
		}
	case revert:
		r = history[d.IntN(len(history))]
	}
	r.replicas = max(r.replicas, r.fewest())
	return r
}

// behaviour turns on a third of the simulator's switches, whichever it has.
func (d dice) behaviour() azuresim.Behaviour {
	behaviour := azuresim.Behaviour{PageSize: []int{0, 2}[d.IntN(2)], ListLagMilliseconds: []int{0, 0, 1500}[d.IntN(3)]}
	for _, field := range reflect.ValueOf(&behaviour).Elem().Fields() {
		if field.Kind() == reflect.Bool {
			field.SetBool(d.oneIn(3))
		}
	}
	// The sandbox has the rate limits on for all, the flavor names an identity that nobody makes, and the versions are old.
	behaviour.RateLimits, behaviour.RequireIdentities, behaviour.OldMinorsLongTermOnly = false, false, false
	return behaviour
}

// last is the revision that a run settles on. Without its template a pool may rightly never get there.
func (p plan) last() revision {
	last := p.edits[len(p.edits)-1].revision
	last.noTemplate = false
	return last
}

func (e edit) String() string {
	text := string(e.action)
	if e.foreground && slices.Contains([]action{deleteMachine, deletePool, deleteOwner}, e.action) {
		text += " in the foreground"
	}
	if e.resumes {
		text = "resume, " + text
	}
	if e.shortage != "" {
		text += ", with " + string(e.shortage)
	}
	return fmt.Sprintf("%s: %s; budget blocks: %t", text, e.revision, e.blocks)
}

func (p plan) String() string {
	switches, _ := json.Marshal(p.behaviour)
	lines := []string{fmt.Sprintf("Seed %d of the %s, with the switches %s", p.seed, p.kind.pool, switches), "start: " + p.first.String()}
	for i, e := range p.edits {
		lines = append(lines, fmt.Sprintf("%5d. %s", i+1, e))
	}
	return strings.Join(lines, "\n")
}

func TestASeedFixesThePlan(t *testing.T) {
	require.Equal(t, newPlan(aks, 7), newPlan(aks, 7))
	require.NotEqual(t, newPlan(aks, 7).edits, newPlan(aks, 8).edits)
}

func TestTwentySeedsDrawEveryAction(t *testing.T) {
	for _, k := range kinds {
		var drawn []action
		for seed := range uint64(20) {
			for _, e := range newPlan(k, seed+1).edits {
				drawn = append(drawn, e.action)
			}
		}
		require.Subset(t, drawn, deck(k))
	}
}

func TestTheSliceReplacesInBatchesAndAtOnce(t *testing.T) {
	var drawn []string
	for seed := range uint64(3) {
		for _, e := range newPlan(aks, seed+1).edits {
			if e.action == reshape {
				drawn = append(drawn, e.revision.maxSurge)
			}
		}
	}
	require.Subset(t, drawn, maxSurges)
}
