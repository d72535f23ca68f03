package controller

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/capstan-provider/capstan/internal/trouble"
)

// finish saves the outcome of a pass, and then announces the troubles that it has begun or ended. A save is
// conditional and stores what has been announced, so neither a second controller nor a restart repeats an Event.
func (s *Scope[T]) finish(ctx context.Context) error {
	var events []trouble.Event
	if s.released() {
		events = trouble.EndAll(s.Object)
	} else {
		events = trouble.Review(s.Object, s.frame.Clock.Now())
	}
	if err := s.save(ctx, !s.frame.Secondary && hasVerdict(s.Object)); err != nil || s.frame.Recorder == nil {
		return err
	}
	for _, event := range events {
		s.frame.Recorder.Event(s.Object, event.Type, event.Reason, event.Message)
	}
	return nil
}

// nextReview brings a pass when the clock alone changes an object's troubles, since some kinds wait only for watches.
func (f *Frame) nextReview(object trouble.Object) ctrl.Result {
	at, due := trouble.NextReview(object)
	if !due || f.Secondary {
		return ctrl.Result{}
	}
	return ctrl.Result{RequeueAfter: max(at.Sub(f.Clock.Now()), f.PollInterval)}
}
