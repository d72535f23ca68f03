// Package graph creates things in dependency order and removes them in reverse, from one set of edges.
//
// A graph keeps no state between passes. Each pass asks every step that may run whether it is done,
// so a restart, or something vanishing behind our back, needs no special handling.
package graph

import (
	"context"
	"errors"
	"fmt"
	"sync"
)

// Action moves one step towards its goal without waiting, and reports whether the goal is reached.
// A nil Action has nothing to do.
type Action func(context.Context) (done bool, err error)

// Step is one thing to create and remove.
type Step struct {
	Name string
	// Needs names the steps that are created before this one and removed after it.
	Needs  []string
	Ensure Action
	Delete Action
}

// Graph is a set of steps without cycles.
type Graph struct {
	steps    []Step
	needs    [][]int
	neededBy [][]int
}

// New builds a graph. A step must come after the steps it needs, which rules out cycles.
func New(steps ...Step) (*Graph, error) {
	g := &Graph{steps: steps, needs: make([][]int, len(steps)), neededBy: make([][]int, len(steps))}
	position := make(map[string]int, len(steps))
	for i, step := range steps {
		if _, taken := position[step.Name]; taken {
			return nil, fmt.Errorf("step %q is declared twice", step.Name)
		}
		for _, name := range step.Needs {
			needed, declared := position[name]
			if !declared {
				return nil, fmt.Errorf("step %q needs %q, which is not declared before it", step.Name, name)
			}
			g.needs[i] = append(g.needs[i], needed)
			g.neededBy[needed] = append(g.neededBy[needed], i)
		}
		position[step.Name] = i
	}
	return g, nil
}

// Ensure makes one pass that runs each step's Ensure once all that it needs is done.
func (g *Graph) Ensure(ctx context.Context) Results {
	return g.walk(ctx, g.needs, func(step Step) Action { return step.Ensure })
}

// Delete makes one pass that runs each step's Delete once all that needs it is gone.
func (g *Graph) Delete(ctx context.Context) Results {
	return g.walk(ctx, g.neededBy, func(step Step) Action { return step.Delete })
}

// walk runs independent steps in parallel. What a step wrote is visible to the steps that wait for it.
func (g *Graph) walk(ctx context.Context, after [][]int, action func(Step) Action) Results {
	results := make(Results, len(g.steps))
	finished := make([]chan struct{}, len(g.steps))
	for i := range finished {
		finished[i] = make(chan struct{})
	}
	var running sync.WaitGroup
	for i, step := range g.steps {
		running.Go(func() {
			defer close(finished[i])
			for _, earlier := range after[i] {
				<-finished[earlier]
				if results[earlier].State != Done {
					results[i] = Result{Step: step.Name, State: Blocked}
					return
				}
			}
			results[i] = run(ctx, step.Name, action(step))
		})
	}
	running.Wait()
	return results
}

func run(ctx context.Context, name string, action Action) (result Result) {
	if action == nil {
		return Result{Step: name, State: Done}
	}
	// controller-runtime recovers only its own goroutine, and one cluster must not crash the manager.
	defer func() {
		if cause := recover(); cause != nil {
			result = Result{Step: name, State: Failed, Err: fmt.Errorf("%s: panic: %v", name, cause)}
		}
	}()
	switch done, err := action(ctx); {
	case err != nil:
		return Result{Step: name, State: Failed, Err: fmt.Errorf("%s: %w", name, err)}
	case done:
		return Result{Step: name, State: Done}
	default:
		return Result{Step: name, State: Running}
	}
}

// State is how far a step got in one pass.
type State int

const (
	// Blocked steps did not run, because a step that comes first is not done.
	Blocked State = iota
	// Running steps are under way.
	Running
	// Failed steps returned an error.
	Failed
	// Done steps have reached their goal.
	Done
)

// Result is the outcome of one step.
type Result struct {
	Step  string
	State State
	// Err is set for a Failed step, and names it.
	Err error
}

// Results are the outcomes of one pass, in the order the steps were declared.
type Results []Result

// Done reports whether every step has reached its goal.
func (r Results) Done() bool { return len(r.In(Done)) == len(r) }

// In names the steps in a state.
func (r Results) In(state State) []string {
	var names []string
	for _, result := range r {
		if result.State == state {
			names = append(names, result.Step)
		}
	}
	return names
}

// Err joins the errors of the failed steps.
func (r Results) Err() error {
	errs := make([]error, len(r))
	for i, result := range r {
		errs[i] = result.Err
	}
	return errors.Join(errs...)
}
