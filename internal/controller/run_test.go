package controller

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"
	testingclock "k8s.io/utils/clock/testing"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/test/eventtest"
)

type clusterScope = Scope[*infrav1.CapstanCluster]

var key = client.ObjectKey{Namespace: "team", Name: "web"}

func testFrame(paused bool) *Frame {
	meta := metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Generation: 3, Labels: map[string]string{clusterv1.ClusterNameLabel: key.Name}}
	scheme := runtime.NewScheme()
	utilruntime.Must(errors.Join(clusterv1.AddToScheme(scheme), infrav1.AddToScheme(scheme)))
	store := fake.NewClientBuilder().WithScheme(scheme).WithStatusSubresource(&infrav1.CapstanCluster{}).
		WithObjects(&infrav1.CapstanCluster{ObjectMeta: meta}, &clusterv1.Cluster{ObjectMeta: meta, Spec: clusterv1.ClusterSpec{Paused: &paused}}).Build()
	return &Frame{Settings: Settings{PollInterval: 10 * time.Second, SyncPeriod: 10 * time.Minute}, Client: Client{Client: store, Live: store}, Clock: clock.RealClock{}}
}

func runOnce(t *testing.T, frame *Frame, body func(*clusterScope)) (*infrav1.CapstanCluster, ctrl.Result) {
	t.Helper()
	result, err := Run(t.Context(), frame, ctrl.Request{NamespacedName: key}, &infrav1.CapstanCluster{}, func(_ context.Context, s *clusterScope) (ctrl.Result, error) {
		body(s)
		return ctrl.Result{}, nil
	})
	require.NoError(t, err)
	stored := &infrav1.CapstanCluster{}
	require.NoError(t, frame.Client.Get(t.Context(), key, stored))
	return stored, result
}

func setReady(s *clusterScope) {
	s.Object.Annotations = map[string]string{"seen": "yes"}
	SetReady(s.Object, True("", infrav1.ReadyReason, ""))
}

func TestAPassSavesWhatChangedAndThenNothing(t *testing.T) {
	frame := testFrame(false)
	first, _ := runOnce(t, frame, setReady)
	require.Equal(t, "yes", first.Annotations["seen"])
	require.True(t, conditions.IsTrue(first, infrav1.ReadyCondition))
	require.Equal(t, first.Generation, first.Status.ObservedGeneration)

	second, _ := runOnce(t, frame, setReady)
	require.Equal(t, first.ResourceVersion, second.ResourceVersion)
}

func TestAPassOnAStaleCopySavesNothing(t *testing.T) {
	frame := testFrame(false)
	stored, result := runOnce(t, frame, func(s *clusterScope) {
		other := s.Object.DeepCopy()
		other.Finalizers = []string{"example.com/other"}
		require.NoError(t, frame.Client.Update(t.Context(), other))
		setReady(s)
	})
	require.Empty(t, stored.Annotations)
	require.Empty(t, stored.Status.Conditions)
	require.Equal(t, cacheCatchUp, result.RequeueAfter)
}

func TestPauseAndTheWatchFilterStopAPass(t *testing.T) {
	stored, _ := runOnce(t, testFrame(true), setReady)
	require.Empty(t, stored.Annotations)
	require.True(t, conditions.IsTrue(stored, clusterv1.PausedCondition))

	filtered := testFrame(false)
	filtered.WatchFilter = "blue"
	stored, _ = runOnce(t, filtered, setReady)
	require.Empty(t, stored.Status.Conditions)
}

func TestOnlyErrorsThatNeedFixingBackOff(t *testing.T) {
	frame := testFrame(false)
	busy, refused := &azure.Error{Class: azure.Busy}, &azure.Error{Class: azure.Refused}

	result, err := frame.Requeue(ctrl.Result{}, errors.Join(fmt.Errorf("pool: %w", busy), Waitingf("Any", "soon")))
	require.NoError(t, err)
	require.Equal(t, frame.PollInterval, result.RequeueAfter)

	result, err = frame.Requeue(ctrl.Result{}, &azure.Error{Class: azure.Throttled, RetryAfter: time.Minute})
	require.NoError(t, err)
	require.GreaterOrEqual(t, result.RequeueAfter, time.Minute)

	_, err = frame.Requeue(ctrl.Result{}, errors.Join(busy, refused))
	require.ErrorIs(t, err, refused)
}

func TestEachKindOfWaitHasItsRequeue(t *testing.T) {
	frame := testFrame(false)
	frame.Clock = testingclock.NewFakeClock(time.Now().Truncate(frame.SyncPeriod))

	result, err := frame.Requeue(ctrl.Result{}, Blockedf("Any", "until an edit"))
	require.NoError(t, err)
	require.GreaterOrEqual(t, result.RequeueAfter, frame.SyncPeriod)

	_, err = frame.Requeue(ctrl.Result{}, Problemf("Any", "until it is fixed"))
	require.Error(t, err)
}

func TestObservedGenerationAdvancesOnlyWithAVerdict(t *testing.T) {
	setOld := func(s *clusterScope) {
		s.Object.Status.Conditions = append(s.Object.Status.Conditions, metav1.Condition{
			Type: infrav1.ReadyCondition, Status: metav1.ConditionTrue, ObservedGeneration: s.Object.Generation - 1,
		})
	}
	for name, test := range map[string]struct {
		body     func(*clusterScope)
		err      error
		advances bool
	}{
		"Ready is true":                {body: setReady, advances: true},
		"Ready is false":               {body: func(s *clusterScope) { SetReady(s.Object, False("", "Refused", "")) }, err: errors.New("no"), advances: true},
		"Ready is unknown":             {body: func(s *clusterScope) { SetReady(s.Object, Unknown("", "Throttled", "")) }},
		"Ready is of an old manifest":  {body: setOld},
		"the pass ended before Ready":  {body: func(*clusterScope) {}, err: errors.New("no")},
		"the pass worked on old reads": {body: setReady, err: apierrors.NewConflict(schema.GroupResource{}, "other", errors.New("stale"))},
	} {
		frame, stored := testFrame(false), &infrav1.CapstanCluster{}
		_, _ = Run(t.Context(), frame, ctrl.Request{NamespacedName: key}, &infrav1.CapstanCluster{}, func(_ context.Context, s *clusterScope) (ctrl.Result, error) {
			test.body(s)
			return ctrl.Result{}, test.err
		})
		require.NoError(t, frame.Client.Get(t.Context(), key, stored))
		assert.Equal(t, test.advances, stored.Status.ObservedGeneration == stored.Generation, name)
	}
}

// clusterctl move deletes a paused object past its finalizers, so no pass sees it go.
func TestWhatIsCachedForAnObjectGoesWithIt(t *testing.T) {
	for name, leave := range map[string]func(*Frame, *infrav1.CapstanCluster){
		"it is deleted unseen": func(f *Frame, object *infrav1.CapstanCluster) {
			require.NoError(t, f.Client.Delete(t.Context(), object))
		},
		"it leaves the watch filter": func(f *Frame, _ *infrav1.CapstanCluster) { f.WatchFilter = "blue" },
	} {
		frame, cache := testFrame(false), &ObjectCache[string]{}
		object, _ := runOnce(t, frame, setReady)
		cache.Set(object, "known")
		require.NotEmpty(t, frame.written.entries)

		leave(frame, object)
		_, err := Run(t.Context(), frame, ctrl.Request{NamespacedName: key}, &infrav1.CapstanCluster{}, nil, cache)
		require.NoError(t, err)
		assert.Empty(t, cache.entries, name)
		assert.Empty(t, frame.written.entries, name)
	}
}

func TestAnObjectInheritsNothingFromAnEarlierOneOfItsName(t *testing.T) {
	cache, object := &ObjectCache[string]{}, &infrav1.CapstanCluster{ObjectMeta: metav1.ObjectMeta{Name: "web", UID: "first"}}
	cache.Set(object, "known")
	object.UID = "second"
	_, found := cache.Get(object)
	assert.False(t, found)
}

func TestATroubleIsAnnouncedOnlyByThePassThatStoresIt(t *testing.T) {
	frame, events, now := testFrame(false), record.NewFakeRecorder(10), testingclock.NewFakeClock(time.Now().Truncate(time.Second))
	frame.Recorder, frame.Clock = events, now
	say := func(reason string) func(*clusterScope) {
		return func(s *clusterScope) { SetReady(s.Object, False("", reason, "why")) }
	}
	runOnce(t, frame, func(s *clusterScope) {
		other := s.Object.DeepCopy()
		other.Finalizers = []string{"example.com/other"}
		require.NoError(t, frame.Client.Update(t.Context(), other))
		say(infrav1.AzureRefusedReason)(s)
	})
	assert.Empty(t, eventtest.Take(events), "a stale copy")

	runOnce(t, frame, say(infrav1.AzureRefusedReason))
	assert.Equal(t, "Warning AzureRefused why", eventtest.Take(events))
	restarted := &Frame{Settings: frame.Settings, Client: frame.Client, Clock: now, Recorder: events}
	runOnce(t, restarted, say(infrav1.AzureRefusedReason))
	runOnce(t, restarted, setReady)
	assert.Equal(t, "Normal Resolved AzureRefused has ended", eventtest.Take(events))

	_, result := runOnce(t, restarted, say(infrav1.ProvisioningReason))
	require.Equal(t, time.Hour, result.RequeueAfter, "no watch will say that the wait has lasted")
	now.Step(result.RequeueAfter)
	stored, result := runOnce(t, restarted, say(infrav1.ProvisioningReason))
	assert.Equal(t, "Warning Provisioning This has lasted 1h. why", eventtest.Take(events))
	assert.Zero(t, result)

	require.NoError(t, frame.Client.Delete(t.Context(), stored))
	_, err := Run(t.Context(), restarted, ctrl.Request{NamespacedName: key}, &infrav1.CapstanCluster{}, func(_ context.Context, s *clusterScope) (ctrl.Result, error) {
		s.Object.Finalizers = nil
		return ctrl.Result{}, nil
	})
	require.NoError(t, err)
	assert.Equal(t, "Normal Resolved Provisioning has ended", eventtest.Take(events))
}
