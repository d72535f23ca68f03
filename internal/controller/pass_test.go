package controller

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
)

type clusterPass = Pass[*infrav1.CapstanCluster]

var key = client.ObjectKey{Namespace: "team", Name: "web"}

func testEnv(paused bool) *Env {
	meta := metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Generation: 3, Labels: map[string]string{clusterv1.ClusterNameLabel: key.Name}}
	store := fake.NewClientBuilder().WithScheme(Scheme()).WithStatusSubresource(&infrav1.CapstanCluster{}).
		WithObjects(&infrav1.CapstanCluster{ObjectMeta: meta}, &clusterv1.Cluster{ObjectMeta: meta, Spec: clusterv1.ClusterSpec{Paused: &paused}}).Build()
	return &Env{Settings: Settings{PollInterval: 10 * time.Second, SyncPeriod: 10 * time.Minute}, Client: store, Live: store, Clock: clock.RealClock{}}
}

func runOnce(t *testing.T, env *Env, body func(*clusterPass)) (*infrav1.CapstanCluster, ctrl.Result) {
	t.Helper()
	result, err := Run(t.Context(), env, ctrl.Request{NamespacedName: key}, &infrav1.CapstanCluster{}, func(_ context.Context, pass *clusterPass) (ctrl.Result, error) {
		body(pass)
		return ctrl.Result{}, nil
	})
	require.NoError(t, err)
	stored := &infrav1.CapstanCluster{}
	require.NoError(t, env.Client.Get(t.Context(), key, stored))
	return stored, result
}

func markReady(pass *clusterPass) {
	pass.Object.Annotations = map[string]string{"seen": "yes"}
	SetReady(pass.Object, True("", infrav1.ReadyReason, ""))
}

func TestAPassSavesWhatChangedAndThenNothing(t *testing.T) {
	env := testEnv(false)
	first, _ := runOnce(t, env, markReady)
	require.Equal(t, "yes", first.Annotations["seen"])
	require.True(t, conditions.IsTrue(first, infrav1.ReadyCondition))
	require.Equal(t, first.Generation, first.Status.ObservedGeneration)

	second, _ := runOnce(t, env, markReady)
	require.Equal(t, first.ResourceVersion, second.ResourceVersion)
}

func TestAPassOnAStaleCopySavesNothing(t *testing.T) {
	env := testEnv(false)
	stored, result := runOnce(t, env, func(pass *clusterPass) {
		other := pass.Object.DeepCopy()
		other.Finalizers = []string{"example.com/other"}
		require.NoError(t, env.Client.Update(t.Context(), other))
		markReady(pass)
	})
	require.Empty(t, stored.Annotations)
	require.Empty(t, stored.Status.Conditions)
	require.Equal(t, cacheCatchUp, result.RequeueAfter)
}

func TestPauseAndTheWatchFilterStopAPass(t *testing.T) {
	stored, _ := runOnce(t, testEnv(true), markReady)
	require.Empty(t, stored.Annotations)
	require.True(t, conditions.IsTrue(stored, clusterv1.PausedCondition))

	filtered := testEnv(false)
	filtered.WatchFilter = "blue"
	stored, _ = runOnce(t, filtered, markReady)
	require.Empty(t, stored.Status.Conditions)
}

func TestOnlyErrorsThatNeedFixingBackOff(t *testing.T) {
	env := testEnv(false)
	busy, refused := &azure.Error{Kind: azure.Busy}, &azure.Error{Kind: azure.Refused}

	result, err := env.Requeue(ctrl.Result{}, errors.Join(fmt.Errorf("pool: %w", busy), Waitingf("Any", "soon")))
	require.NoError(t, err)
	require.Equal(t, env.PollInterval, result.RequeueAfter)

	result, err = env.Requeue(ctrl.Result{}, &azure.Error{Kind: azure.Throttled, RetryAfter: time.Minute})
	require.NoError(t, err)
	require.GreaterOrEqual(t, result.RequeueAfter, time.Minute)

	_, err = env.Requeue(ctrl.Result{}, errors.Join(busy, refused))
	require.ErrorIs(t, err, refused)
}

func TestAnIdentitysLimitsCoverBroughtResources(t *testing.T) {
	account := Account{identity: &infrav1.CapstanIdentity{Spec: infrav1.CapstanIdentitySpec{
		AllowedSubscriptions: []infrav1.GUID{"AB"}, AllowedResourceGroups: []string{"Team-*", "network"},
	}}}
	require.NoError(t, account.Allows("", "/subscriptions/ab/resourceGroups/team-a/providers/x/y/z", "/subscriptions/ab/resourceGroups/NETWORK/providers/x/y/z"))
	require.ErrorContains(t, account.Allows("/subscriptions/cd/resourceGroups/team-a/providers/x/y/z"), "subscription cd")
	require.ErrorContains(t, account.Allows("/subscriptions/ab/resourceGroups/networks/providers/x/y/z"), "resource group networks")
}
