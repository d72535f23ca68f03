package metrics

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/prometheus/common/expfmt"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

func TestOnlyObjectsInTroubleHaveSamples(t *testing.T) {
	began := metav1.NewTime(time.Date(2026, 1, 2, 3, 0, 0, 0, time.UTC))
	pool := func(name string, conditions ...metav1.Condition) *infrav1.AKSMachinePool {
		return &infrav1.AKSMachinePool{
			ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: name, Labels: map[string]string{"cluster.x-k8s.io/cluster-name": "shop"}},
			Status:     infrav1.AKSMachinePoolStatus{Conditions: conditions},
		}
	}
	ready := metav1.Condition{Type: "Ready", Status: "True"}
	stuck := pool("stuck", metav1.Condition{Type: "Ready", Status: "False", Reason: "Deleting"},
		metav1.Condition{Type: "Deleting", Status: "True", Reason: "BlockedByPodDisruptionBudget"})
	stuck.DeletionTimestamp, stuck.Finalizers = &began, []string{"example.com/held"}
	scheme := runtime.NewScheme()
	require.NoError(t, infrav1.AddToScheme(scheme))
	reader := fake.NewClientBuilder().WithScheme(scheme).WithObjects(stuck, pool("fine", ready),
		pool("another-managers"),
		pool("pruned", ready, metav1.Condition{Type: "TemplateAvailable", Status: "False", Reason: "NotFound"}),
		pool("rolling", ready, metav1.Condition{Type: "RollingOut", Status: "True", Reason: "AgentPoolReplacing", LastTransitionTime: began}),
	).Build()

	serves := func(_ context.Context, object client.Object) (bool, error) {
		return object.GetName() != "another-managers", nil
	}

	page, err := testutil.CollectAndFormat(Objects{Reader: reader, Clock: clocktesting.NewFakePassiveClock(began.Add(time.Minute)), Serves: serves}, expfmt.TypeTextPlain,
		"capstan_not_ready", "capstan_template_missing", "capstan_rollout_seconds", "capstan_deletion_seconds", "capstan_deletion_blocked")
	require.NoError(t, err)
	samples := slices.DeleteFunc(strings.Split(strings.TrimSpace(string(page)), "\n"), func(line string) bool { return line[0] == '#' })
	require.Equal(t, []string{
		`capstan_deletion_blocked{cluster="shop",kind="AKSMachinePool",name="stuck",namespace="team",reason="BlockedByPodDisruptionBudget"} 1`,
		`capstan_deletion_seconds{cluster="shop",kind="AKSMachinePool",name="stuck",namespace="team",reason="BlockedByPodDisruptionBudget"} 60`,
		`capstan_not_ready{cluster="shop",kind="AKSMachinePool",name="stuck",namespace="team",reason="Deleting"} 1`,
		`capstan_rollout_seconds{cluster="shop",kind="AKSMachinePool",name="rolling",namespace="team",reason="AgentPoolReplacing"} 60`,
		`capstan_template_missing{cluster="shop",kind="AKSMachinePool",name="pruned",namespace="team",reason="NotFound"} 1`,
	}, samples)
}
