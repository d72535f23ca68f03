package azure_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	testingclock "k8s.io/utils/clock/testing"

	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
)

const pollInterval = 10 * time.Second

// writer deletes one resource group through Session.Write.
type writer struct {
	*testing.T
	sim     *azuresim.Simulator
	session *azure.Session
	clock   *testingclock.FakeClock
	write   azure.Write
}

func newWriter(t *testing.T, fault azuresim.Fault) *writer {
	w := &writer{T: t, clock: testingclock.NewFakeClock(time.Now()), write: azure.Write{Method: http.MethodDelete, ID: azure.GroupID(azuretest.SubscriptionID, "g")}}
	w.sim, _ = azuretest.Start(t, azuresim.Options{OperationTime: time.Millisecond})
	w.session = azuretest.Connect(t, w.sim, azure.Settings{PollInterval: pollInterval, SyncPeriod: time.Minute, RateFactor: 1e6, Clock: w.clock})
	_, err := groups(t, w.session).CreateOrUpdate(t.Context(), "g", armresources.ResourceGroup{Location: new("westeurope")}, nil)
	require.NoError(t, err)
	_, err = w.sim.AddFault(fault)
	require.NoError(t, err)
	return w
}

// after moves the clock on and tries the write.
func (w *writer) after(wait time.Duration) (azure.WriteState, error) {
	w.clock.Step(wait)
	return w.session.Write(w.Context(), w.write, func() error {
		_, err := groups(w.T, w.session).BeginDelete(w.Context(), "g", nil)
		return err
	})
}

func (w *writer) requireAfter(wait time.Duration, want azure.WriteState) {
	w.Helper()
	state, err := w.after(wait)
	require.Equal(w, want, state, "%v", err)
}

func TestARefusedWriteBacksOffAndRepeatsItsError(t *testing.T) {
	w := newWriter(t, azuresim.Fault{Method: http.MethodDelete, Effect: azuresim.Reject, Status: http.StatusConflict, Code: "ScopeLocked"})
	w.requireAfter(0, azure.Failed)
	for _, wait := range []time.Duration{pollInterval, 2 * pollInterval, 4 * pollInterval, time.Minute, time.Minute} {
		state, err := w.after(wait - time.Second)
		require.Equal(t, azure.BackingOff, state)
		require.ErrorContains(t, err, "ScopeLocked")
		require.Equal(t, time.Second, azure.NextTry(err))
		w.requireAfter(time.Second, azure.Failed)
	}
	assert.Len(t, w.sim.Requests(azuresim.Filter{Method: http.MethodDelete}), 6)

	w.write.Digest = "corrected"
	w.requireAfter(0, azure.Failed)
	w.session.ResetBackOff(w.write.ID)
	w.requireAfter(0, azure.Failed)
}

func TestABusyResourceIsNoReasonToBackOff(t *testing.T) {
	w := newWriter(t, azuresim.Fault{Method: http.MethodDelete, Effect: azuresim.Reject, Status: http.StatusConflict, Code: "AnotherOperationInProgress", Times: 1})
	w.requireAfter(0, azure.Failed)
	w.requireAfter(0, azure.Sent)
}

func TestAWriteWaitsForItsOperationAndBacksOffFromItsFailure(t *testing.T) {
	w := newWriter(t, azuresim.Fault{Method: http.MethodDelete, Effect: azuresim.FailOperation, Status: http.StatusConflict, Code: "ResourceGroupDeletionBlocked", Times: 1})
	w.requireAfter(0, azure.Sent)
	w.requireAfter(0, azure.Running)
	require.NoError(t, w.sim.Settle(t.Context()))

	state, err := w.after(time.Minute)
	require.Equal(t, azure.BackingOff, state)
	require.ErrorContains(t, err, "ResourceGroupDeletionBlocked")
	w.requireAfter(pollInterval, azure.Sent)
}

func TestAnOperationWhosePollsAreThrottledForGoodIsGivenUp(t *testing.T) {
	w := newWriter(t, azuresim.Fault{Method: http.MethodGet, Effect: azuresim.Reject, Status: http.StatusTooManyRequests})
	w.requireAfter(0, azure.Sent)
	w.clock.Step(time.Minute / 2)
	require.True(t, w.session.Operation(t.Context(), w.write.ID).Running)
	for range 3 {
		w.clock.Step(time.Minute)
		w.session.Operation(t.Context(), w.write.ID)
	}
	assert.False(t, w.session.Operation(t.Context(), w.write.ID).Running)
}
