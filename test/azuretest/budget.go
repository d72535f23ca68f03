package azuretest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	testingclock "k8s.io/utils/clock/testing"

	"github.com/capstan-provider/capstan/internal/azure"
)

// SpendAKSBudget draws on the budget that all AKS pools of a subscription share.
func SpendAKSBudget(t *testing.T, session *azure.Session, clusterID string, calls int) {
	t.Helper()
	for range calls {
		_, err := azure.Get[struct{}](t.Context(), session, azure.URI(clusterID+"/agentPools", "2026-01-01"))
		require.NoError(t, err)
	}
}

// Ticking is a fake clock that never gives the same time twice. A read counts only if it comes after the last write.
type Ticking struct{ *testingclock.FakeClock }

// Now moves the clock on a little.
func (c Ticking) Now() time.Time {
	c.Step(time.Microsecond)
	return c.FakeClock.Now()
}
