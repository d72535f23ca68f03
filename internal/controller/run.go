package controller

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// cacheCatchUp is how soon a pass is repeated when it worked from a stale copy.
const cacheCatchUp = 200 * time.Millisecond

// Object is a Capstan object, whose own type is T.
type Object[T any] interface {
	client.Object
	conditions.Setter
	DeepCopy() T
	CopyStatusFrom(T)
	SetObservedGeneration(int64)
}

// Scope is what every pass starts from.
type Scope[T Object[T]] struct {
	// Object is the pass's own copy. Whatever is changed on it is saved when the pass ends.
	Object T
	// Cluster is nil until Cluster API has linked the object to one, and after that Cluster is gone.
	Cluster *clusterv1.Cluster

	frame  *Frame
	stored T
}

// Reconcile is the body of a pass.
type Reconcile[T Object[T]] func(ctx context.Context, s *Scope[T]) (ctrl.Result, error)

// Run reads an object into empty, honours the watch filter and pause, calls reconcile, saves what changed
// even if that failed, and works out the requeue. When the object is gone, the caches forget it.
func Run[T Object[T]](ctx context.Context, frame *Frame, request ctrl.Request, empty T, reconcile Reconcile[T], caches ...Forgetter) (ctrl.Result, error) {
	err := frame.Client.Get(ctx, request.NamespacedName, empty)
	served := false
	if err == nil {
		served, err = frame.Serves(ctx, empty)
	}
	switch {
	case client.IgnoreNotFound(err) != nil:
		return ctrl.Result{}, err
	case !served:
		frame.written.Forget(request.NamespacedName)
		for _, cache := range caches {
			cache.Forget(request.NamespacedName)
		}
		return ctrl.Result{}, nil
	case frame.behindOurWrite(empty):
		// The watch brings a pass as soon as the cache has caught up.
		return frame.Poll(), nil
	default:
		return frame.Requeue(run(ctx, &Scope[T]{Object: empty, frame: frame, stored: empty.DeepCopy()}, reconcile))
	}
}

func run[T Object[T]](ctx context.Context, s *Scope[T], reconcile Reconcile[T]) (_ ctrl.Result, err error) {
	if s.Cluster, err = s.frame.Client.Cluster(ctx, s.Object.GetNamespace(), ClusterName(s.Object)); err != nil {
		return ctrl.Result{}, err
	}
	if s.Cluster != nil {
		ctx = ctrl.LoggerInto(ctx, ctrl.LoggerFrom(ctx).WithValues("Cluster", klog.KObj(s.Cluster)))
	}

	// Pause holds deletion too: clusterctl move deletes the objects that it has copied.
	paused := pausedCondition(s.Cluster, s.Object)
	if err := s.frame.Client.pauseInDeletedNamespace(ctx, s.Cluster, &paused); err != nil {
		return ctrl.Result{}, err
	}
	if !s.frame.Secondary {
		conditions.Set(s.Object, paused)
	}
	if paused.Status == metav1.ConditionTrue {
		return ctrl.Result{}, s.Save(ctx)
	}

	result, err := reconcile(ctx, s)
	lostReady := conditions.IsTrue(s.stored, infrav1.ReadyCondition) && conditions.IsFalse(s.Object, infrav1.ReadyCondition)
	if apierrors.IsConflict(err) && !lostReady {
		// What the pass concluded came from a stale copy, so it is not worth showing, unless it has disproved Ready.
		s.Object.SetConditions(s.stored.DeepCopy().GetConditions())
	}
	if !s.frame.Secondary {
		setReconciling(s.Object)
	}
	return result, errors.Join(err, s.save(ctx, !s.frame.Secondary && hasVerdict(s.Object)))
}

// hasVerdict reports whether Ready says True or False of the object's present generation.
func hasVerdict[T Object[T]](object T) bool {
	ready := conditions.Get(object, infrav1.ReadyCondition)
	return ready != nil && ready.ObservedGeneration == object.GetGeneration() && ready.Status != metav1.ConditionUnknown
}

// Deleting reports whether the object is being deleted.
func (s *Scope[T]) Deleting() bool { return !s.Object.GetDeletionTimestamp().IsZero() }

// ClusterDeleting reports whether the object's Cluster is being deleted. Nothing may be created then.
func (s *Scope[T]) ClusterDeleting() bool {
	return s.Cluster != nil && !s.Cluster.DeletionTimestamp.IsZero()
}

// AddFinalizer stores a finalizer now, so that the pass may go on to create things.
func (s *Scope[T]) AddFinalizer(ctx context.Context, finalizer string) error {
	if s.Deleting() || !controllerutil.AddFinalizer(s.Object, finalizer) {
		return nil
	}
	return s.Save(ctx)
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

// behindOurWrite does the job of Cluster API's DeferNextReconcileUntilCacheUpToDate. That comes only with a
// builder which allows one pass a second and replaces the work queue's back-off.
func (f *Frame) behindOurWrite(object client.Object) bool {
	written, found := f.written.Get(object)
	if !found {
		return false
	}
	if order, err := resourceversion.CompareResourceVersion(object.GetResourceVersion(), written); err == nil && order < 0 {
		return true
	}
	f.written.Forget(client.ObjectKeyFromObject(object))
	return false
}
