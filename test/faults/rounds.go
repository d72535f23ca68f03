package main

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
)

// playRounds runs each chain under each effect. A fault can keep a later write from being made, as a kill
// does the Event that would have followed, so further rounds fault only what is still untried.
func (s *site) playRounds(ctx context.Context) ([]*outcome, error) {
	var outcomes []*outcome
	for _, chain := range s.chains {
		outcomes = append(outcomes, &outcome{chain: chain, effect: none})
	}
	for _, effect := range slices.DeleteFunc(s.effects, func(e effect) bool { return e == none }) {
		for _, reference := range outcomes[:len(s.chains)] {
			outcomes = append(outcomes, &outcome{chain: reference.chain, effect: effect, reference: reference})
		}
	}
	if err := s.playAll(ctx, outcomes); err != nil {
		return nil, err
	}
	for round := 2; round <= s.rounds; round++ {
		var firsts, sequels []*outcome
		for _, first := range outcomes {
			if left := first.missed(s.points); len(left) > 0 && len(first.failures) == 0 {
				fmt.Printf("Round %d of %s faults the %d points that are left\n", round, first, len(left))
				firsts = append(firsts, first)
				sequels = append(sequels, &outcome{chain: first.chain.until(left[len(left)-1].stage), effect: first.effect, reference: first.reference, only: left})
			}
		}
		if err := s.playAll(ctx, sequels); err != nil {
			return nil, err
		}
		for i, first := range firsts {
			first.absorb(sequels[i])
		}
	}
	return outcomes, nil
}

func (s *site) playAll(ctx context.Context, outcomes []*outcome) error {
	var runs errgroup.Group
	runs.SetLimit(s.parallel)
	for _, result := range outcomes {
		runs.Go(func() error {
			if ctx.Err() == nil {
				s.play(ctx, result)
			}
			return ctx.Err()
		})
	}
	err := runs.Wait()
	for _, result := range outcomes {
		result.compare()
	}
	return err
}
