package preserve

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// TestMain fixes the seed and the number of cases. Flags on the command line override both.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1000", "rapid.steps": "60"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

const foreignSkipRemediation = "someone else's"

// world is a group under an API server that refuses a write to a Machine that has changed since it was read.
type world struct {
	now      time.Time
	policy   Policy
	machines map[string]*Machine
	versions map[string]int
	// pending are the writes of the last decision, which go stale as the world moves on.
	pending []write
}

// write is an action with all that it was decided on.
type write struct {
	Action
	seen    Machine
	version int
	at      time.Time
}

func (w *world) decide(replacements int) {
	group, seen := Input{Replacements: replacements}, map[string]Machine{}
	for name, m := range w.machines {
		view := *m
		view.Policy, view.Annotations, view.NodeAnnotations = w.policy, maps.Clone(m.Annotations), nil
		if m.Node == NodePresent {
			view.NodeAnnotations = maps.Clone(m.NodeAnnotations)
		} else {
			view.LooksHealthy = false
		}
		group.Machines, seen[name] = append(group.Machines, view), view
	}
	w.pending = nil
	for _, action := range Decide(group, w.now) {
		w.pending = append(w.pending, write{Action: action, seen: seen[action.Name], version: w.versions[action.Name], at: w.now})
	}
}

// commit makes one write, and checks what must be true of every write.
func (w *world) commit(t *rapid.T, write write) {
	m, seen := w.machines[write.Name], write.seen
	if write.version != w.versions[m.Name] {
		return
	}
	require.Equal(t, m.Annotations, seen.Annotations, "deciding changes nothing in place")
	was := m.record()
	m.apply(write.Action)
	w.versions[m.Name]++
	if write.Delete {
		checkDeletion(t, write)
		return
	}

	is := m.record()
	if expiry, had := seen.Annotations[untilKey]; is.Preserved() && had {
		require.Equal(t, expiry, m.Annotations[untilKey], "an expiry is never overwritten")
	} else if is.Preserved() {
		until, _ := Until(m.Annotations)
		require.Equal(t, write.at.Add(seen.Policy.Duration), until, "the decision and its expiry are one write")
	}
	if is.Mode == Automatic && was.Mode != Automatic {
		require.LessOrEqual(t, w.automatic(), seen.Policy.MaxMachines)
	}
	if is.Failed && !seen.LooksHealthy {
		require.Contains(t, m.Annotations, shieldKey)
	}
	if write.Change == Expired && was.Mode == Now {
		require.True(t, is.NowExpired)
	}
	require.Equal(t, seen.Annotations[wishKey], m.Annotations[wishKey])
	require.Equal(t, seen.Annotations[shieldKey] == foreignSkipRemediation, m.Annotations[shieldKey] == foreignSkipRemediation)
}

func checkDeletion(t *rapid.T, write write) {
	seen, was := write.seen, RecordOf(write.seen.Annotations)
	require.False(t, seen.LooksHealthy, "a healthy machine is never deleted")
	require.True(t, seen.Requested || seen.ScalingDown || was.Failed, "only a failed machine is deleted")
	if until, ok := Until(seen.Annotations); was.Preserved() && ok && !write.at.Before(until) {
		return
	}
	require.NotEqual(t, NodeUnseen, seen.Node, "a Node that cannot be seen may be asking to be kept")
	if write.Change == OverCap {
		require.Equal(t, Automatic, was.Mode)
		return
	}
	if asked := seen.askedFor(); asked != Now || !was.NowExpired {
		require.Contains(t, []Mode{"", optOut}, asked, "a machine that asks to be kept is kept until it expires")
	}
}

func (w *world) automatic() int {
	count := 0
	for _, m := range w.machines {
		if m.record().Mode == Automatic && !m.Deleting {
			count++
		}
	}
	return count
}

func (w *world) settle(t *rapid.T) {
	for range 10 {
		if w.decide(len(w.machines)); len(w.pending) == 0 {
			return
		}
		for _, write := range w.pending {
			w.commit(t, write)
		}
	}
	t.Fatal("the decision never settles")
}

func TestInvariantsHoldUnderRandomEvents(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := &world{now: noon, machines: map[string]*Machine{}, versions: map[string]int{}}
		w.policy = Policy{MaxMachines: rapid.IntRange(0, 2).Draw(t, "cap"), Duration: time.Hour}
		var names []string
		for i := range 5 {
			names = append(names, fmt.Sprint("m", i))
			w.machines[names[i]] = healthy(names[i], "")
		}
		pick := func(t *rapid.T) *Machine { return w.machines[rapid.SampledFrom(names).Draw(t, "machine")] }
		edit := func(t *rapid.T, annotations map[string]string, key string, values ...string) {
			delete(annotations, key)
			if value := rapid.SampledFrom(append(values, "")).Draw(t, key); value != "" {
				annotations[key] = value
			}
		}
		editMachine := func(t *rapid.T, key string, values ...string) {
			m := pick(t)
			edit(t, m.Annotations, key, values...)
			w.versions[m.Name]++
		}
		wishes := []string{"now", "when-failed", "false", " Now ", "yes"}

		t.Repeat(map[string]func(*rapid.T){
			"decide": func(t *rapid.T) { w.decide(rapid.IntRange(0, 2).Draw(t, "replacements")) },
			"write": func(t *rapid.T) {
				if len(w.pending) > 0 {
					w.commit(t, rapid.SampledFrom(w.pending).Draw(t, "write"))
				}
			},
			"settle": w.settle,
			"fail":   func(t *rapid.T) { m := pick(t); m.LooksHealthy, m.Requested = false, true },
			"leave":  func(t *rapid.T) { m := pick(t); m.LooksHealthy, m.ScalingDown = false, true },
			"heal":   func(t *rapid.T) { m := pick(t); m.LooksHealthy, m.ScalingDown = true, false },
			"health check": func(t *rapid.T) {
				if m := pick(t); m.Annotations[shieldKey] == "" {
					m.Requested = !m.LooksHealthy
				}
			},
			"lose node":        func(t *rapid.T) { pick(t).Node = NodeState(rapid.IntRange(0, 2).Draw(t, "state")) },
			"annotate machine": func(t *rapid.T) { editMachine(t, wishKey, wishes...) },
			"annotate node":    func(t *rapid.T) { edit(t, pick(t).NodeAnnotations, wishKey, wishes...) },
			"edit expiry":      func(t *rapid.T) { editMachine(t, untilKey, w.now.Add(3*time.Hour).Format(time.RFC3339), "soon") },
			"shield":           func(t *rapid.T) { editMachine(t, shieldKey, foreignSkipRemediation) },
			"set cap":          func(t *rapid.T) { w.policy.MaxMachines = rapid.IntRange(0, 2).Draw(t, "cap") },
			"set duration":     func(t *rapid.T) { w.policy.Duration = time.Duration(rapid.IntRange(1, 3).Draw(t, "hours")) * time.Hour },
			"wait": func(t *rapid.T) {
				w.now = w.now.Add(time.Duration(rapid.IntRange(1, 90).Draw(t, "minutes")) * time.Minute)
			},
		})

		for _, m := range w.machines {
			m.Node = NodePresent
		}
		w.settle(t)
		require.LessOrEqual(t, w.automatic(), w.policy.MaxMachines)
		for _, m := range w.machines {
			if m.Requested && !m.LooksHealthy {
				require.True(t, m.Deleting || m.record().Preserved(), "a failed machine is kept or replaced")
				require.Contains(t, m.Annotations, shieldKey)
			}
		}

		w.now = w.now.Add(4 * time.Hour)
		w.settle(t)
		for _, m := range w.machines {
			if _, expires := Until(m.Annotations); expires && !m.Deleting {
				require.False(t, m.record().Preserved(), "%s outlived its expiry: %v", m.Name, m.Annotations)
			}
		}
	})
}

func TestHealthyMachinesWithoutTheAnnotationAreNeverWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := healthy("a", "")
		m.Node, m.LooksHealthy = NodeState(rapid.IntRange(0, 2).Draw(t, "node")), rapid.Bool().Draw(t, "looks healthy")
		m.Deleting, m.OwnerRemediates, m.Policy.MaxMachines = rapid.Bool().Draw(t, "deleting"), rapid.Bool().Draw(t, "exposed"), 1
		require.Empty(t, Decide(Input{Machines: []Machine{*m}, Replacements: 1}, noon))
	})
}
