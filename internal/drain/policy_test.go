package drain

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	capidrain "sigs.k8s.io/cluster-api/core/reconcilers/machine/drain"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

var (
	start   = time.Date(2026, 1, 2, 3, 0, 0, 0, time.UTC)
	respect = infrav1.DeletionPolicy{PodDisruptionBudgets: infrav1.PodDisruptionBudgetsRespect}
	ignore  = infrav1.DeletionPolicy{PodDisruptionBudgets: infrav1.PodDisruptionBudgetsIgnore}
)

func after(seconds int32) infrav1.DeletionPolicy {
	return infrav1.DeletionPolicy{PodDisruptionBudgets: infrav1.PodDisruptionBudgetsIgnoreAfter, IgnoreAfterSeconds: &seconds}
}

func TestBudgetsAreOverriddenOnlyWhenThePolicySaysSo(t *testing.T) {
	muchLater := start.AddDate(1, 0, 0)
	require.False(t, Decide(infrav1.DeletionPolicy{}, start, muchLater).Override)
	require.False(t, Decide(respect, start, muchLater).Override)
	require.True(t, Decide(ignore, start, start).Override)
	require.False(t, Decide(after(600), start, start.Add(599*time.Second)).Override)
	require.True(t, Decide(after(600), start, start.Add(600*time.Second)).Override)
	require.False(t, Decide(after(600), time.Time{}, muchLater).Override, "an unknown start is not a start long ago")
}

func TestWeakens(t *testing.T) {
	strongestFirst := []infrav1.DeletionPolicy{respect, after(600), after(60), ignore}
	for i, before := range strongestFirst {
		for j, now := range strongestFirst {
			require.Equal(t, j > i, Weakens(before, now), "from %d to %d", i, j)
		}
	}
}

func TestOnlyBudgetsThatRefusedAreBlamed(t *testing.T) {
	pod := func(name, app string) []*corev1.Pod {
		return []*corev1.Pod{{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, Labels: map[string]string{"app": app}}}}
	}
	budget := func(namespace, app string) policyv1.PodDisruptionBudget {
		return policyv1.PodDisruptionBudget{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: app},
			Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}},
		}
	}
	outcome := Outcome{Decision: Decide(after(600), start, start)}
	round := eviction{outcome: &outcome, budgets: []policyv1.PodDisruptionBudget{budget("shop", "web"), budget("other", "web"), budget("shop", "db")}}
	round.report(capidrain.EvictionResult{PodsFailedEviction: map[string][]*corev1.Pod{
		"Cannot evict pod as it would violate the pod's disruption budget.": pod("web-1", "web"),
		"a webhook denied it": pod("db-1", "db"),
	}}, false)

	require.Equal(t, infrav1.BlockedByPodDisruptionBudgetReason, outcome.Reason())
	require.Equal(t, "PodDisruptionBudget shop/web blocks the eviction of shop/web-1. Waiting for shop/db-1 (a webhook denied it) to leave. "+
		"Budgets will be overridden at 2026-01-02T03:10:00Z.", outcome.Message())
}

func TestALongListOfBlockersIsCutShort(t *testing.T) {
	outcome := Outcome{Blockers: map[string][]string{}}
	for i := range 200 {
		outcome.Blockers[fmt.Sprintf("shop/app-%03d", i)] = make([]string, 50)
	}
	require.Contains(t, outcome.Message(), "and 40 more")
	require.Contains(t, outcome.Message(), "So do 190 more budgets.")
}
