package controller

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Save stores the object now. Call it before an action that relies on something being stored.
//
// Unlike Cluster API's patch helper it is always conditional on the resource version, so a
// stale copy is never stored. It writes nothing if nothing changed.
func (s *Scope[T]) Save(ctx context.Context) error { return s.save(ctx, false) }

func (s *Scope[T]) save(ctx context.Context, observed bool) error {
	if err := s.saveAllButStatus(ctx); err != nil {
		return err
	}
	if s.released() {
		return nil
	}
	if observed {
		s.Object.SetObservedGeneration(s.Object.GetGeneration())
	}
	if equality.Semantic.DeepEqual(s.stored, s.Object) {
		return nil
	}
	sent := s.Object.DeepCopy()
	if err := s.frame.Client.Status().Patch(ctx, sent, Locked(s.stored)); err != nil {
		return s.saveFailed(err)
	}
	s.stored = s.Object.DeepCopy()
	s.savedAs(sent)
	return nil
}

// released reports whether the object goes with its next save.
func (s *Scope[T]) released() bool { return s.Deleting() && len(s.Object.GetFinalizers()) == 0 }

func (s *Scope[T]) saveAllButStatus(ctx context.Context) error {
	sent := s.Object.DeepCopy()
	sent.CopyStatusFrom(s.stored)
	if equality.Semantic.DeepEqual(sent, s.stored) {
		return nil
	}
	stored := sent.DeepCopy()
	if err := s.frame.Client.Patch(ctx, sent, Locked(s.stored)); err != nil {
		return s.saveFailed(err)
	}
	// Our own write to the spec does not outdate the conditions.
	current := s.Object.GetConditions()
	for i := range current {
		if current[i].ObservedGeneration == s.Object.GetGeneration() {
			current[i].ObservedGeneration = sent.GetGeneration()
		}
	}
	s.stored = stored
	s.savedAs(sent)
	return nil
}

func (s *Scope[T]) savedAs(answer T) {
	for _, object := range []T{s.Object, s.stored} {
		object.SetResourceVersion(answer.GetResourceVersion())
		object.SetGeneration(answer.GetGeneration())
	}
	s.frame.written.Set(s.Object, answer.GetResourceVersion())
}

// saveFailed treats a vanished object as a stale copy, which ends the pass quietly.
func (s *Scope[T]) saveFailed(err error) error {
	if apierrors.IsNotFound(err) {
		err = apierrors.NewConflict(s.Object.GetObjectKind().GroupVersionKind().GroupVersion().WithResource("").GroupResource(), s.Object.GetName(), err)
	}
	return fmt.Errorf("saving %s: %w", s.Object.GetName(), err)
}
