package graph_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/capstan-provider/capstan/internal/graph"
)

// TestMain fixes the seed. -rapid.seed on the command line still overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "20260105"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// thing is a resource that takes some calls to create or remove, some of which fail.
type thing struct {
	needs, neededBy []string
	exists, ready   bool
	slowCalls       int
	failingCalls    int
	stuck           bool
}

// world checks, at each call, the order that a cloud would enforce.
type world struct {
	mu         sync.Mutex
	names      []string
	things     map[string]*thing
	calls      map[string]int
	violations []string
}

func drawWorld(t *rapid.T) (*world, *graph.Graph) {
	w := &world{things: map[string]*thing{}, calls: map[string]int{}}
	var steps []graph.Step
	for i := range rapid.IntRange(1, 12).Draw(t, "steps") {
		name, it := fmt.Sprint("step", i), &thing{}
		for _, earlier := range w.names {
			if rapid.IntRange(0, 3).Draw(t, name+" needs "+earlier) == 0 {
				it.needs = append(it.needs, earlier)
				w.things[earlier].neededBy = append(w.things[earlier].neededBy, name)
			}
		}
		w.names, w.things[name] = append(w.names, name), it
		steps = append(steps, graph.Step{
			Name: name, Needs: it.needs, Ensure: w.action(name, true), Delete: w.action(name, false),
		})
	}
	g, err := graph.New(steps...)
	require.NoError(t, err)
	return w, g
}

// drawTrouble makes steps slow or failing, and returns how many passes that can cost.
func (w *world) drawTrouble(t *rapid.T) (passes int) {
	for _, name := range w.names {
		it := w.things[name]
		it.slowCalls, it.failingCalls = rapid.IntRange(0, 2).Draw(t, "slow"), rapid.IntRange(0, 1).Draw(t, "failing")
		passes += it.slowCalls + it.failingCalls
	}
	return passes
}

func (w *world) action(name string, create bool) graph.Action {
	return func(context.Context) (bool, error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		it := w.things[name]
		w.calls[name]++
		if create && slices.ContainsFunc(it.needs, func(other string) bool { return !w.things[other].ready }) {
			w.violations = append(w.violations, name+" was created before what it needs")
		}
		if !create && slices.ContainsFunc(it.neededBy, func(other string) bool { return w.things[other].exists }) {
			w.violations = append(w.violations, name+" was removed while in use")
		}
		it.exists = it.exists || create
		switch {
		case it.stuck:
			return false, nil
		case it.failingCalls > 0:
			it.failingCalls--
			return true, errors.New("refused")
		case it.slowCalls > 0:
			it.slowCalls--
			return false, nil
		}
		it.exists, it.ready = create, create
		return true, nil
	}
}

func (w *world) pass(t *rapid.T, walk func(context.Context) graph.Results) graph.Results {
	clear(w.calls)
	results := walk(t.Context())
	require.Empty(t, w.violations)
	for _, result := range results {
		require.Equal(t, result.State != graph.Blocked, w.calls[result.Step] == 1, "%+v", result)
		require.Equal(t, result.State == graph.Failed, result.Err != nil, "%+v", result)
	}
	return results
}

func (w *world) converge(t *rapid.T, walk func(context.Context) graph.Results, passes int) {
	for range passes {
		w.pass(t, walk)
	}
	require.True(t, w.pass(t, walk).Done(), "not done after %d passes", passes+1)
}

// reachable returns the steps that the edges lead to from a step.
func (w *world) reachable(from string, edges func(*thing) []string) []string {
	var found []string
	for _, next := range edges(w.things[from]) {
		found = append(append(found, next), w.reachable(next, edges)...)
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func TestCreatesInOrderAndRemovesInReverse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w, g := drawWorld(t)
		w.converge(t, g.Ensure, w.drawTrouble(t))
		for name, it := range w.things {
			require.True(t, it.ready, name)
		}
		w.converge(t, g.Delete, w.drawTrouble(t))
		for name, it := range w.things {
			require.False(t, it.exists, name)
		}
	})
}

func TestRemovalFinishesFromHalfwayThroughCreation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w, g := drawWorld(t)
		for range rapid.IntRange(0, w.drawTrouble(t)).Draw(t, "passes") {
			w.pass(t, g.Ensure)
		}
		w.converge(t, g.Delete, w.drawTrouble(t))
		for name, it := range w.things {
			require.False(t, it.exists, name)
		}
	})
}

func TestAStuckStepBlocksExactlyWhatDependsOnIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w, g := drawWorld(t)
		stuck := rapid.SampledFrom(w.names).Draw(t, "stuck")
		w.things[stuck].stuck = true

		created := w.pass(t, g.Ensure)
		require.Equal(t, []string{stuck}, created.In(graph.Running))
		require.ElementsMatch(t, w.reachable(stuck, func(it *thing) []string { return it.neededBy }), created.In(graph.Blocked))

		removed := w.pass(t, g.Delete)
		require.Equal(t, []string{stuck}, removed.In(graph.Running))
		require.ElementsMatch(t, w.reachable(stuck, func(it *thing) []string { return it.needs }), removed.In(graph.Blocked))
	})
}

func TestIndependentStepsOverlap(t *testing.T) {
	meeting := make(chan struct{})
	g, err := graph.New(
		graph.Step{Name: "left", Ensure: func(context.Context) (bool, error) { meeting <- struct{}{}; return true, nil }},
		graph.Step{Name: "right", Ensure: func(context.Context) (bool, error) { <-meeting; return true, nil }},
	)
	require.NoError(t, err)
	assert.True(t, g.Ensure(t.Context()).Done())
}

func TestFailuresNameTheirStep(t *testing.T) {
	refused := errors.New("refused")
	g, err := graph.New(
		graph.Step{Name: "subnet", Ensure: func(context.Context) (bool, error) { return false, refused }},
		graph.Step{Name: "gateway", Ensure: func(context.Context) (bool, error) { panic("oops") }},
	)
	require.NoError(t, err)
	err = g.Ensure(t.Context()).Err()
	require.ErrorIs(t, err, refused)
	assert.EqualError(t, err, "subnet: refused\ngateway: panic: oops")
}

func TestBadGraphsAreRefused(t *testing.T) {
	_, err := graph.New(graph.Step{Name: "a"}, graph.Step{Name: "a"})
	require.ErrorContains(t, err, "declared twice")

	_, err = graph.New(graph.Step{Name: "a", Needs: []string{"b"}}, graph.Step{Name: "b", Needs: []string{"a"}})
	require.ErrorContains(t, err, `needs "b"`)
}
