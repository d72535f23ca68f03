// Package controller is the frame of a reconcile pass: reading the object, pause, saving and requeues.
package controller

import (
	"errors"
	"math/rand/v2"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"
	"sigs.k8s.io/cluster-api/util"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/capstan-provider/capstan/internal/azure"
)

// Settings are the manager's flags that apply to every controller.
type Settings struct {
	WatchFilter  string
	Concurrency  int
	SyncPeriod   time.Duration
	PollInterval time.Duration
}

// Frame runs the passes of one controller.
type Frame struct {
	Settings
	Client Client
	Clock  clock.PassiveClock
	// Recorder, if set, is told when a trouble begins and ends.
	Recorder record.EventRecorder
	// Secondary is true for a second controller of a kind. It leaves Paused, Reconciling and observedGeneration to the first.
	Secondary bool

	// written holds the resource version of our last write to each object, until the cache shows it.
	written ObjectCache[string]
}

// Poll is the result of a pass that is waiting for something to change.
func (f *Frame) Poll() ctrl.Result { return ctrl.Result{RequeueAfter: f.PollInterval} }

// SlowPoll is the result of a pass that waits for what a watch will probably report first.
func (f *Frame) SlowPoll() ctrl.Result {
	const polls = 6
	return ctrl.Result{RequeueAfter: polls * f.PollInterval}
}

// Resync is the result of a pass that found nothing to do. All objects wake early in the next
// sync period, so that they share that period's lists.
func (f *Frame) Resync() ctrl.Result {
	now := f.Clock.Now()
	next := now.Truncate(f.SyncPeriod).Add(f.SyncPeriod)
	return ctrl.Result{RequeueAfter: next.Sub(now) + jitter(f.SyncPeriod/20)}
}

// Requeue turns errors that have a time for their next try into that time. Only the others are logged,
// and back off in the work queue.
func (f *Frame) Requeue(result ctrl.Result, err error) (ctrl.Result, error) {
	if err == nil {
		return result, nil
	}
	var soonest ctrl.Result
	for _, cause := range causes(err) {
		var next ctrl.Result
		switch {
		case apierrors.IsConflict(cause):
			next.RequeueAfter = cacheCatchUp
		case azure.NextTry(cause) > 0:
			next.RequeueAfter = azure.NextTry(cause)
		case azure.IsThrottled(cause):
			next.RequeueAfter = azure.AsError(cause).RetryAfter + jitter(f.PollInterval)
		case azure.IsBusy(cause), RetryOf(cause) == Poll:
			next = f.Poll()
		case RetryOf(cause) == Watch:
			next = f.Resync()
		default:
			return ctrl.Result{}, err
		}
		soonest = util.LowestNonZeroResult(soonest, next)
	}
	return ctrl.Result{RequeueAfter: max(soonest.RequeueAfter, cacheCatchUp)}, nil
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

func jitter(most time.Duration) time.Duration {
	return rand.N(max(most, 1))
}
