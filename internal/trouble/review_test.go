package trouble

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

var began = time.Date(2026, 1, 2, 3, 0, 0, 0, time.UTC)

// review gives a pool conditions, written as "Ready False Provisioning, ...", and returns the Events of that minute.
func review(pool *infrav1.AKSMachinePool, minute int, conditions string) string {
	pool.Status.Conditions = nil
	for text := range strings.SplitSeq(conditions, ", ") {
		words := strings.Fields(text)
		pool.Status.Conditions = append(pool.Status.Conditions, metav1.Condition{Type: words[0], Status: metav1.ConditionStatus(words[1]), Reason: words[2]})
	}
	var lines []string
	for _, event := range Review(pool, began.Add(time.Duration(minute)*time.Minute)) {
		if event.Reason == resolvedEvent {
			lines = append(lines, event.Message)
		} else {
			lines = append(lines, event.Type+" "+event.Reason)
		}
	}
	return strings.Join(lines, ", ")
}

func TestEachTroubleHasOneWarningAndOneEnd(t *testing.T) {
	const ready, refused, provisioning = "Ready True Ready", "Ready False AzureRefused", "Ready False Provisioning"
	type pass struct {
		minute           int
		conditions, want string
	}
	for name, passes := range map[string][]pass{
		"a fault on two conditions": {
			{0, refused + ", NetworkReady False AzureRefused", "Warning AzureRefused"}, {500, refused, ""}, {500, ready, "AzureRefused has ended"}, {501, ready, ""},
		},
		"a fault beside Ready": {{0, ready + ", MatchesSpec False VMFailed", "Warning VMFailed"}, {1, ready, "VMFailed has ended"}},
		"retries that show other reasons": {
			{0, refused, "Warning AzureRefused"}, {10, "Ready Unknown AzureThrottled", ""}, {11, refused, ""}, {20, provisioning, ""}, {21, refused, ""},
			{30, provisioning, ""}, {32, provisioning, "AzureRefused has ended"},
		},
		"a fault that comes back":             {{0, refused, "Warning AzureRefused"}, {1, ready, "AzureRefused has ended"}, {2, refused, "Warning AzureRefused"}},
		"a notice keeps no other from ending": {{0, refused + ", FieldsIgnored True NoEffect", "Warning AzureRefused, Warning NoEffect"}, {1, ready + ", FieldsIgnored True NoEffect", "AzureRefused has ended"}},
		"a wait that passes":                  {{0, provisioning, ""}, {59, provisioning, ""}, {60, ready, ""}, {61, provisioning, ""}},
		"a wait that lasts":                   {{0, provisioning, ""}, {60, provisioning, "Warning Provisioning"}, {120, provisioning, ""}, {121, ready, "Provisioning has ended"}},
		"a pass without a verdict":            {{0, provisioning, ""}, {50, "Ready Unknown AzureUnavailable", ""}, {60, provisioning, "Warning Provisioning"}},
		"one wait after another":              {{0, provisioning, ""}, {50, "Ready False AKSNodesNotReady", ""}, {70, provisioning, ""}},
		"a fault that is given time": {
			{0, "Deleting False BlockedByPodDisruptionBudget", "Warning BlockedByPodDisruptionBudget"}, {90, "Deleting False BlockedByPodDisruptionBudget", ""},
		},
		"a halt that is intended": {{0, "Ready False ManagedClusterStopped", ""}, {9000, "Ready False ManagedClusterStopped", ""}},
	} {
		pool := &infrav1.AKSMachinePool{}
		for _, p := range passes {
			assert.Equal(t, p.want, review(pool, p.minute, p.conditions), "%s, in minute %d", name, p.minute)
			stored := pool.Status.TroubleStatus.DeepCopy()
			assert.Empty(t, review(pool, p.minute, p.conditions), name)
			assert.Equal(t, *stored, pool.Status.TroubleStatus, "%s: a second pass writes", name)
		}
	}
}

func TestTheNextReviewIsWhenTheClockChangesSomething(t *testing.T) {
	pool := &infrav1.AKSMachinePool{}
	next := func() time.Duration {
		if at, due := NextReview(pool); due {
			return at.Sub(began)
		}
		return 0
	}
	review(pool, 0, "Ready False AzureRefused")
	assert.Zero(t, next())
	review(pool, 10, "Ready False BlockedByPodDisruptionBudget")
	assert.Equal(t, 12*time.Minute, next())
	review(pool, 12, "Ready False BlockedByPodDisruptionBudget")
	assert.Equal(t, 40*time.Minute, next())
	assert.False(t, pool.Status.Troubles[0].NeedsPerson)
	review(pool, 40, "Ready False BlockedByPodDisruptionBudget")
	assert.True(t, pool.Status.Troubles[0].NeedsPerson)
	assert.Zero(t, next())
}

func TestAPauseDoesNotCountTowardsAWait(t *testing.T) {
	const conditions = "Ready False Provisioning, FieldsIgnored True NoEffect"
	pool := &infrav1.AKSMachinePool{}
	review(pool, 0, conditions)
	Suspend(pool)
	assert.Empty(t, review(pool, 600, conditions))
	assert.Equal(t, []string{infrav1.NoEffectReason}, Warned(pool))
}

func TestADeletionIgnoresTheConditionsThatItNoLongerKeeps(t *testing.T) {
	pool := &infrav1.AKSMachinePool{ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: &metav1.Time{Time: began}}}
	assert.Equal(t, "Warning AzureRefused", review(pool, 0, "Deleting True AzureRefused, AgentPoolLost True AgentPoolGone"))
}

func TestAWarningHasTheFullestMessageThatFits(t *testing.T) {
	pool := &infrav1.AKSMachinePool{Status: infrav1.AKSMachinePoolStatus{Conditions: []metav1.Condition{
		{Type: "Ready", Reason: "AzureRefused", Message: "100% of\nit " + strings.Repeat("é", 900)}, {Type: "NetworkReady", Reason: "AzureRefused", Message: "See Ready"},
	}}}
	message := Review(pool, began)[0].Message
	assert.Regexp(t, `^100% of; it é+\.\.\.$`, message)
	assert.Less(t, len(message), 1024)
}
