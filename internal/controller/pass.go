package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/cluster-api/util/labels"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/capstan-provider/capstan/internal/azure"
)

// cacheCatchUp is how soon a pass is repeated when it worked from a stale copy.
const cacheCatchUp = 200 * time.Millisecond

// Object is a Capstan object. Its status must have observedGeneration.
type Object interface {
	client.Object
	conditions.Setter
}

// Pass is one reconcile of one object.
type Pass[T Object] struct {
	// Object is the pass's own copy. Whatever is changed on it is saved when the pass ends.
	Object T
	// Cluster is nil until Cluster API has linked the object to one, and after that Cluster is gone.
	Cluster *clusterv1.Cluster

	env     *Env
	stored  client.Object
	primary bool
}

// Reconcile is the body of a pass.
type Reconcile[T Object] func(ctx context.Context, pass *Pass[T]) (ctrl.Result, error)

// Run reads an object into empty, honours the watch filter and pause, calls reconcile, saves what
// changed even if that failed, and turns passing errors into a requeue.
func Run[T Object](ctx context.Context, env *Env, request ctrl.Request, empty T, reconcile Reconcile[T]) (ctrl.Result, error) {
	return env.Requeue(run(ctx, request, &Pass[T]{Object: empty, env: env, primary: true}, reconcile))
}

// RunSecondary is Run for a second controller of a kind. It leaves Paused and observedGeneration to the first.
func RunSecondary[T Object](ctx context.Context, env *Env, request ctrl.Request, empty T, reconcile Reconcile[T]) (ctrl.Result, error) {
	return env.Requeue(run(ctx, request, &Pass[T]{Object: empty, env: env}, reconcile))
}

func run[T Object](ctx context.Context, request ctrl.Request, pass *Pass[T], reconcile Reconcile[T]) (ctrl.Result, error) {
	env, object := pass.env, pass.Object
	if err := env.Client.Get(ctx, request.NamespacedName, object); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if env.WatchFilter != "" && !labels.HasWatchLabel(object, env.WatchFilter) {
		return ctrl.Result{}, nil
	}
	if env.behindOurWrite(object) {
		// The watch brings a pass as soon as the cache has caught up.
		return env.Poll(), nil
	}
	pass.stored = copyOf(object)

	var err error
	if pass.Cluster, err = env.clusterOf(ctx, object); err != nil {
		return ctrl.Result{}, err
	}
	if pass.Cluster != nil {
		ctx = ctrl.LoggerInto(ctx, ctrl.LoggerFrom(ctx).WithValues("Cluster", klog.KObj(pass.Cluster)))
	}
	// Pause holds deletion too: clusterctl move deletes the objects that it has copied.
	paused := pausedCondition(pass.Cluster, object)
	if pass.primary {
		conditions.Set(object, paused)
	}
	if paused.Status == metav1.ConditionTrue {
		return ctrl.Result{}, pass.Save(ctx)
	}

	result, err := reconcile(ctx, pass)
	if apierrors.IsConflict(err) {
		// What the pass concluded came from a stale copy, so it is not worth showing.
		object.SetConditions(conditionsOf(pass.stored))
	}
	setReconciling(object)
	return result, errors.Join(err, pass.save(ctx, pass.primary))
}

func conditionsOf(object client.Object) []metav1.Condition {
	return slices.Clone(object.(conditions.Getter).GetConditions()) //nolint:forcetypeassert // It is a copy of an Object.
}

// Deleting reports whether the object is being deleted.
func (p *Pass[T]) Deleting() bool { return !p.Object.GetDeletionTimestamp().IsZero() }

// ClusterDeleting reports whether the object's Cluster is being deleted. Nothing may be created then.
func (p *Pass[T]) ClusterDeleting() bool {
	return p.Cluster != nil && !p.Cluster.DeletionTimestamp.IsZero()
}

// AddFinalizer stores a finalizer now, so that the pass may go on to create things.
func (p *Pass[T]) AddFinalizer(ctx context.Context, finalizer string) error {
	if p.Deleting() || !controllerutil.AddFinalizer(p.Object, finalizer) {
		return nil
	}
	return p.Save(ctx)
}

// ClusterName returns the name of an object's Cluster, or "" if it has none yet.
func ClusterName(object client.Object) string {
	if name := object.GetLabels()[clusterv1.ClusterNameLabel]; name != "" {
		return name
	}
	return OwnerName(object, clusterv1.ClusterKind)
}

// OwnerName returns the name of an object's owner of a kind, or "".
func OwnerName(object client.Object, kind string) string {
	for _, owner := range object.GetOwnerReferences() {
		if owner.Kind == kind {
			return owner.Name
		}
	}
	return ""
}

func (e *Env) clusterOf(ctx context.Context, object client.Object) (*clusterv1.Cluster, error) {
	key := client.ObjectKey{Namespace: object.GetNamespace(), Name: ClusterName(object)}
	if key.Namespace == "" || key.Name == "" {
		return nil, nil
	}
	cluster := &clusterv1.Cluster{}
	if found, err := e.Find(ctx, key, cluster); !found {
		return nil, err
	}
	return cluster, nil
}

// Find reads an object from the cache, and asks the API server before it calls one missing.
func (e *Env) Find(ctx context.Context, key client.ObjectKey, into client.Object) (bool, error) {
	err := e.Client.Get(ctx, key, into)
	if apierrors.IsNotFound(err) {
		err = e.Live.Get(ctx, key, into)
	}
	if client.IgnoreNotFound(err) != nil {
		return false, fmt.Errorf("reading %s: %w", key, err)
	}
	return err == nil, nil
}

func pausedCondition(cluster *clusterv1.Cluster, object client.Object) metav1.Condition {
	switch {
	case cluster != nil && ptr.Deref(cluster.Spec.Paused, false):
		return True(clusterv1.PausedCondition, clusterv1.PausedReason, "Cluster spec.paused is true")
	case annotations.HasPaused(object):
		return True(clusterv1.PausedCondition, clusterv1.PausedReason, "The object has the annotation "+clusterv1.PausedAnnotation)
	default:
		return False(clusterv1.PausedCondition, clusterv1.NotPausedReason, "")
	}
}

func (e *Env) behindOurWrite(object client.Object) bool {
	saved, found := e.saved.Load(object.GetUID())
	if !found {
		return false
	}
	version, _ := saved.(string)
	if order, err := resourceversion.CompareResourceVersion(object.GetResourceVersion(), version); err == nil && order < 0 {
		return true
	}
	e.saved.CompareAndDelete(object.GetUID(), saved)
	return false
}

// Requeue keeps errors that pass by themselves out of the log and out of the back-off.
func (e *Env) Requeue(result ctrl.Result, err error) (ctrl.Result, error) {
	if err == nil {
		return result, nil
	}
	var soonest time.Duration
	for _, cause := range causes(err) {
		var after time.Duration
		problem, _ := errors.AsType[*Problem](cause)
		switch {
		case apierrors.IsConflict(cause):
			after = cacheCatchUp
		case azure.IsThrottled(cause):
			after = azure.AsError(cause).RetryAfter + jitter(e.PollInterval)
		case azure.IsBusy(cause), problem != nil && problem.Waiting:
			after = e.PollInterval
		default:
			return ctrl.Result{}, err
		}
		if soonest == 0 || after < soonest {
			soonest = after
		}
	}
	return ctrl.Result{RequeueAfter: max(soonest, cacheCatchUp)}, nil
}

// causes flattens joined errors.
func causes(err error) []error {
	var joined interface{ Unwrap() []error }
	if !errors.As(err, &joined) {
		return []error{err}
	}
	var all []error
	for _, inner := range joined.Unwrap() {
		all = append(all, causes(inner)...)
	}
	return all
}
