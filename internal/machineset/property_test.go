package machineset

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// TestMain fixes the seed and the number of cases. Flags on the command line override both.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1500"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// world is a set whose plans are carried out, each under the bounds that must always hold.
type world struct {
	Set
	made int
}

func drawWorld(t *rapid.T) *world {
	w := &world{Set: Set{
		Replicas:       rapid.IntRange(0, 8).Draw(t, "replicas"),
		MaxSurge:       rapid.IntRange(0, 3).Draw(t, "maxSurge"),
		MaxUnavailable: rapid.IntRange(0, 3).Draw(t, "maxUnavailable"),
		MaxExtra:       rapid.IntRange(0, 3).Draw(t, "maxExtra"),
		Zones:          []string{"1", "2", "3"}[:rapid.IntRange(0, 3).Draw(t, "zones")],
	}}
	if w.MaxSurge+w.MaxUnavailable == 0 {
		w.MaxSurge = 1
	}
	return w
}

// step carries out the parts of the next plan that succeed, and reports whether there was one.
func (w *world) step(t *rapid.T, succeeds func() bool) bool {
	plan, before := Decide(w.Set), w.Counts()
	if w.Blocked {
		require.Empty(t, plan.Create)
		require.Len(t, plan.Delete, max(0, before.Active-w.Replicas), "a blocked set removes its surplus and nothing else")
	}
	for _, zone := range plan.Create {
		if succeeds() {
			w.made++
			w.Machines = append(w.Machines, Machine{Name: fmt.Sprint(w.made), Zone: zone, Created: time.Unix(int64(w.made), 0)})
			now := w.Counts()
			vacated := count(w.Machines, func(m Machine) bool { return m.Deleting && m.vacant() && !m.preservedFailed() })
			require.LessOrEqual(t, now.Active+now.Deleting+now.Held-min(vacated, maxVacated*w.Replicas), w.Replicas+w.MaxSurge)
			require.LessOrEqual(t, now.UpToDate+now.Held, w.Replicas)
		}
	}
	for _, deletion := range plan.Delete {
		if succeeds() {
			w.delete(t, deletion)
		}
	}
	return !plan.Empty()
}

func (w *world) delete(t *rapid.T, deletion Deletion) {
	m := &w.Machines[slices.IndexFunc(w.Machines, func(m Machine) bool { return m.Name == deletion.Name })]
	require.False(t, m.preservedFailed(), "a preserved failed machine is never removed")
	require.False(t, m.Deleting)
	m.Deleting = true
	now := w.Counts()
	switch deletion.Cause {
	case ScaleDown:
		require.GreaterOrEqual(t, now.Active, w.Replicas)
	case Remediation:
		require.True(t, m.NeedsRemediation)
	case Eviction:
		require.True(t, m.Evicted && !m.Preserved)
	case NoCapacity:
		require.True(t, m.Refused && !m.Preserved)
		require.True(t, !w.Full || m.Lapsed, "a machine with nowhere else to go stays while it is retried")
	case Rollout:
		require.True(t, m.Outdated || m.MarkedForDeletion)
		if m.Ready {
			require.GreaterOrEqual(t, now.Ready+now.Held, w.Replicas-w.MaxUnavailable)
		}
	}
}

// settle runs plans until there are none, while deletions finish and new machines become ready or not.
func (w *world) settle(t *rapid.T, newMachinesWork bool) {
	for range 100 {
		w.Machines = filter(w.Machines, func(m Machine) bool { return !m.Deleting })
		for i, m := range w.Machines {
			if !m.Outdated && !m.NeedsRemediation && !m.vacant() {
				w.Machines[i].Ready, w.Machines[i].Unhealthy = newMachinesWork, false
			}
		}
		if !w.step(t, func() bool { return true }) {
			return
		}
	}
	t.Fatalf("the set never settles: %+v", w.Set)
}

func (w *world) changeShape() {
	for i := range w.Machines {
		w.Machines[i].Outdated = true
	}
}

func joined(m Machine) Machine {
	m.Ready, m.Unhealthy, m.NeedsRemediation, m.Refused, m.Evicted = true, false, false, false, false
	return m
}

func TestBoundsHoldAndTheSetConverges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		toOne := func(change func(*Machine)) func(*rapid.T) {
			return func(t *rapid.T) {
				if len(w.Machines) > 0 {
					change(&w.Machines[rapid.IntRange(0, len(w.Machines)-1).Draw(t, "machine")])
				}
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"reconcile": func(t *rapid.T) { w.step(t, func() bool { return rapid.Bool().Draw(t, "succeeds") }) },
			"settle":    func(t *rapid.T) { w.settle(t, rapid.Bool().Draw(t, "new machines work")) },
			"scale":     func(t *rapid.T) { w.Replicas = rapid.IntRange(0, 8).Draw(t, "replicas") },
			"prune":     func(t *rapid.T) { w.Blocked = rapid.Bool().Draw(t, "blocked") },
			"reshape":   func(*rapid.T) { w.changeShape() },
			"join":      toOne(func(m *Machine) { *m = joined(*m) }),
			"refuse":    toOne(func(m *Machine) { m.Ready, m.Refused = false, true }),
			"lapse":     toOne(func(m *Machine) { m.Lapsed = true }),
			"evict":     toOne(func(m *Machine) { m.Ready, m.Evicted = false, true }),
			"fill":      func(t *rapid.T) { w.Full = rapid.Bool().Draw(t, "full") },
			"break":     toOne(func(m *Machine) { m.Ready, m.Unhealthy = false, true }),
			"condemn":   toOne(func(m *Machine) { m.Ready, m.Unhealthy, m.NeedsRemediation = false, true, true }),
			"preserve":  toOne(func(m *Machine) { m.Preserved = true }),
			"mark":      toOne(func(m *Machine) { m.MarkedForDeletion = true }),
			"delete":    toOne(func(m *Machine) { m.Deleting = true }),
		})

		w.Blocked, w.Full = false, false
		// Someone is debugging these, until that expires.
		for i, m := range w.Machines {
			w.Machines[i].Preserved = m.Preserved && !m.vacant()
		}
		// Replicas are held only until the preserved machines expire.
		for w.Counts().Held > 0 {
			expired := slices.IndexFunc(w.Machines, Machine.preservedFailed)
			w.Machines = slices.Delete(w.Machines, expired, expired+1)
		}
		w.settle(t, true)
		require.Equal(t, Counts{Active: w.Replicas, Ready: w.Replicas, UpToDate: w.Replicas}, w.Counts())
	})
}

func TestARolloutThatNeverBecomesReadyKeepsTheOldMachines(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		w.settle(t, true)
		w.changeShape()
		for range 20 {
			w.settle(t, false)
			preserve := rapid.Bool().Draw(t, "preserve")
			for i, m := range w.Machines {
				if !m.Outdated && !m.NeedsRemediation {
					w.Machines[i].NeedsRemediation, w.Machines[i].Preserved = true, preserve
				}
			}
			require.GreaterOrEqual(t, w.Counts().Ready, w.Replicas-w.MaxUnavailable)
			require.LessOrEqual(t, len(w.Machines), w.Replicas+w.MaxSurge+w.MaxExtra)
		}
	})
}

func TestZonesStayBalancedThroughARollout(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		w.Zones = []string{"1", "2", "3"}
		w.settle(t, true)
		w.changeShape()
		w.settle(t, true)
		for _, zone := range w.Zones {
			require.InDelta(t, float64(w.Replicas)/3, count(w.Machines, func(m Machine) bool { return m.Zone == zone }), 0.9)
		}
	})
}
