package controller

import (
	"context"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Save stores the object now. Call it before an action that relies on something being stored.
//
// Unlike Cluster API's patch helper it is always conditional on the resource version, so a
// pass that worked from a stale copy stores nothing. It writes nothing if nothing changed.
func (p *Pass[T]) Save(ctx context.Context) error { return p.save(ctx, false) }

func (p *Pass[T]) save(ctx context.Context, observed bool) error {
	if err := p.saveAllButStatus(ctx); err != nil {
		return err
	}
	if p.Deleting() && len(p.Object.GetFinalizers()) == 0 {
		p.env.saved.Delete(p.Object.GetUID())
		return nil
	}
	if observed {
		statusOf(p.Object).FieldByName("ObservedGeneration").SetInt(p.Object.GetGeneration())
	}
	if equality.Semantic.DeepEqual(statusOf(p.stored).Interface(), statusOf(p.Object).Interface()) {
		return nil
	}
	sent := copyOf(p.Object)
	if err := p.env.Client.Status().Patch(ctx, sent, Locked(p.stored)); err != nil {
		return p.saveFailed(err)
	}
	p.savedAs(sent)
	p.stored = copyOf(p.Object)
	return nil
}

func (p *Pass[T]) saveAllButStatus(ctx context.Context) error {
	sent := copyOf(p.Object)
	statusOf(sent).Set(statusOf(copyOf(p.stored)))
	if equality.Semantic.DeepEqual(sent, p.stored) {
		return nil
	}
	stored := copyOf(sent)
	if err := p.env.Client.Patch(ctx, sent, Locked(p.stored)); err != nil {
		return p.saveFailed(err)
	}
	// Our own write to the spec does not outdate the conditions.
	current := p.Object.GetConditions()
	for i := range current {
		if current[i].ObservedGeneration == p.Object.GetGeneration() {
			current[i].ObservedGeneration = sent.GetGeneration()
		}
	}
	p.stored = stored
	p.savedAs(sent)
	return nil
}

func (p *Pass[T]) savedAs(answer client.Object) {
	for _, object := range []client.Object{p.Object, p.stored} {
		object.SetResourceVersion(answer.GetResourceVersion())
		object.SetGeneration(answer.GetGeneration())
	}
	p.env.saved.Store(answer.GetUID(), answer.GetResourceVersion())
}

// saveFailed treats a vanished object as a stale copy, which ends the pass quietly.
func (p *Pass[T]) saveFailed(err error) error {
	if apierrors.IsNotFound(err) {
		err = apierrors.NewConflict(p.Object.GetObjectKind().GroupVersionKind().GroupVersion().WithResource("").GroupResource(), p.Object.GetName(), err)
	}
	return fmt.Errorf("saving %s: %w", p.Object.GetName(), err)
}

// Locked returns a merge patch from before that conflicts if the object has changed since.
func Locked(before client.Object) client.Patch {
	return client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
}

func statusOf(object client.Object) reflect.Value {
	return reflect.ValueOf(object).Elem().FieldByName("Status")
}

func copyOf(object client.Object) client.Object {
	return object.DeepCopyObject().(client.Object) //nolint:forcetypeassert // A copy has its original's type.
}
