package placement

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/compute"
)

const ownerTag = "team/prod"

func ours() compute.AvailabilitySet {
	return compute.AvailabilitySet{Name: "web", Location: "westeurope", Aligned: true, Tags: map[string]string{azure.OwnerTagKey: ownerTag}}
}

func TestARegionMatchesInAnySpelling(t *testing.T) {
	assert.True(t, judge(ours(), ownerTag, "West Europe").Ready())
}

func TestAnotherRegionIsReportedWithBothValues(t *testing.T) {
	state := judge(ours(), ownerTag, "North Europe")
	assert.Equal(t, infrav1.AvailabilitySetMismatchReason, state.Condition.Reason)
	assert.Contains(t, state.Condition.Message, "is in westeurope, and the cluster is in northeurope")
	assert.False(t, state.Ready() || state.Missing())
}

func TestAnEmptyRegionIsAnErrorAndNoDifference(t *testing.T) {
	state := judge(ours(), ownerTag, " ")
	require.ErrorIs(t, state.Err, azure.ErrNoLocation)
	assert.Equal(t, metav1.ConditionUnknown, state.Condition.Status)
}

func TestAStrangersOrClassicSetIsNotUsed(t *testing.T) {
	assert.Equal(t, infrav1.ConflictReason, judge(ours(), "team/other", "westeurope").Condition.Reason)

	classic := ours()
	classic.Aligned = false
	assert.Equal(t, infrav1.AvailabilitySetMismatchReason, judge(classic, ownerTag, "westeurope").Condition.Reason)
}
