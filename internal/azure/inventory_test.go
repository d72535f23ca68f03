package azure

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clocktesting "k8s.io/utils/clock/testing"
)

const testVM = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/virtualMachines/vm"

// shelf is a source whose list can differ from what exists.
type shelf struct {
	*Inventory[string]
	clock          *clocktesting.FakePassiveClock
	exists, listed map[string]string
	listErr        error
	gets, lists    int
}

func newShelf(exists map[string]string) *shelf {
	s := &shelf{clock: clocktesting.NewFakePassiveClock(time.Now().Truncate(time.Hour)), exists: exists, listed: maps.Clone(exists)}
	settings := Settings{SyncPeriod: 10 * time.Minute, PollInterval: 10 * time.Second, Clock: s.clock}
	s.Inventory = NewInventory(&Session{settings: settings, ledger: newLedger(settings)}, Source[string]{
		Get: func(_ context.Context, id string) (string, error) {
			s.gets++
			if state, found := s.exists[id]; found {
				return state, nil
			}
			return "", &Error{Class: NotFound}
		},
		List: func(context.Context) (map[string]string, error) {
			s.lists++
			return s.listed, s.listErr
		},
		Settled: Settled,
	})
	return s
}

func (s *shelf) readAfter(t *testing.T, wait time.Duration, id string) string {
	t.Helper()
	s.clock.SetTime(s.clock.Now().Add(wait))
	state, _, err := s.Get(t.Context(), id, Cached)
	require.NoError(t, err)
	return state
}

func TestAPeriodCostsOneList(t *testing.T) {
	s := newShelf(map[string]string{testVM + "1": "Succeeded", testVM + "2": "Succeeded"})
	for range 15 {
		require.Equal(t, "Succeeded", s.readAfter(t, 0, testVM+"1"))
		require.Equal(t, "Succeeded", s.readAfter(t, 110*time.Second, testVM+"2"))
	}
	require.Equal(t, 3, s.lists)
	require.Zero(t, s.gets)
}

func TestOnlyAGetFindsSomethingMissing(t *testing.T) {
	s := newShelf(map[string]string{testVM: "Succeeded"})
	s.listed = nil
	require.Equal(t, "Succeeded", s.readAfter(t, 0, testVM))
	require.Empty(t, s.readAfter(t, 0, testVM+"2"))
	require.Equal(t, 2, s.gets)
}

func TestALaggingListDoesNotUndoOurWrite(t *testing.T) {
	s := newShelf(map[string]string{testVM: "Succeeded"})
	require.Equal(t, "Succeeded", s.readAfter(t, 9*time.Minute+50*time.Second, testVM))
	s.session.ledger.recordWrite(parseCall("DELETE", testVM), nil)
	delete(s.exists, testVM)

	require.Empty(t, s.readAfter(t, time.Second, testVM))
	s.readAfter(t, 20*time.Second, testVM+"2")
	require.Equal(t, 2, s.lists)
	require.Empty(t, s.readAfter(t, 0, testVM))
}

func TestWritesInsideAndAroundAResourceOutdateIt(t *testing.T) {
	for _, written := range []string{testVM + "/extensions/e", "/subscriptions/s/resourcegroups/G"} {
		s := newShelf(map[string]string{testVM: "Succeeded"})
		s.readAfter(t, 0, testVM)
		s.exists[testVM] = "Failed"
		s.session.ledger.recordWrite(parseCall("DELETE", written), nil)
		require.Equal(t, "Failed", s.readAfter(t, time.Second, testVM))
	}
}

func TestWhatIsStillChangingIsReadAgain(t *testing.T) {
	s := newShelf(map[string]string{testVM: "Creating"})
	require.Equal(t, "Creating", s.readAfter(t, 0, testVM))
	s.exists[testVM] = "Succeeded"
	require.Equal(t, "Succeeded", s.readAfter(t, 10*time.Second, testVM))
}

func TestARefusedListFallsBackToGets(t *testing.T) {
	s := newShelf(map[string]string{testVM: "Succeeded"})
	s.listed, s.listErr = nil, &Error{Class: Refused, Status: http.StatusForbidden}
	require.Equal(t, "Succeeded", s.readAfter(t, 0, testVM))
	require.Empty(t, s.readAfter(t, 0, testVM+"2"))
	require.Equal(t, 1, s.lists)
}

func TestAFailedListBacksOffAndSingleReadsStandIn(t *testing.T) {
	s := newShelf(map[string]string{testVM + "1": "Succeeded", testVM + "2": "Succeeded", testVM + "3": "Succeeded"})
	s.listErr = &Error{Class: Unavailable, Status: http.StatusInternalServerError}
	require.Equal(t, "Succeeded", s.readAfter(t, 0, testVM+"1"))
	require.Equal(t, "Succeeded", s.readAfter(t, time.Second, testVM+"2"))
	require.Equal(t, []int{1, 2}, []int{s.lists, s.gets})

	s.listErr = nil
	require.Equal(t, "Succeeded", s.readAfter(t, 10*time.Second, testVM+"3"))
	require.Equal(t, []int{2, 2}, []int{s.lists, s.gets})
}

func TestAListThatHangsIsSentOnceAndNotWaitedFor(t *testing.T) {
	s := newShelf(map[string]string{testVM + "1": "Succeeded", testVM + "2": "Succeeded"})
	s.session.settings.PollInterval = time.Millisecond
	var lists atomic.Int32
	s.source.List = func(context.Context) (map[string]string, error) {
		lists.Add(1)
		<-t.Context().Done()
		return nil, t.Context().Err()
	}
	require.Equal(t, "Succeeded", s.readAfter(t, 0, testVM+"1"))
	require.Equal(t, "Succeeded", s.readAfter(t, time.Hour, testVM+"2"))
	require.EqualValues(t, 1, lists.Load())
}

// withOverview gives a shelf of many resources an overview, which shows each as "Succeeded".
func withOverview(size int) (s *shelf, overviews *int) {
	exists, overview := map[string]string{}, map[string]string{}
	for i := range size {
		exists[fmt.Sprint(testVM, i)], overview[fmt.Sprint(testVM, i)] = "Failed", "Succeeded"
	}
	s, overviews = newShelf(exists), new(int)
	s.source.Overview = func(context.Context) (map[string]string, error) {
		*overviews++
		return overview, nil
	}
	return s, overviews
}

func (s *shelf) vouched(t *testing.T, id string) string {
	t.Helper()
	state, _, err := s.Get(t.Context(), id, Vouched)
	require.NoError(t, err)
	return state
}

func TestAFewReadsBesideVouchedOnesNeedNoList(t *testing.T) {
	s, overviews := withOverview(100)
	for range 12 {
		require.Equal(t, "Succeeded", s.vouched(t, testVM+"0"))
		require.Equal(t, "Failed", s.readAfter(t, 0, testVM+"1"), "an overview serves no Cached read")
		s.clock.SetTime(s.clock.Now().Add(10 * time.Minute))
	}
	require.Equal(t, []int{2, 0, 12}, []int{*overviews, s.lists, s.gets})

	for id := range s.exists {
		require.Equal(t, "Failed", s.readAfter(t, 0, id))
	}
	require.Equal(t, []int{1, 12 + 100/itemsPerCall}, []int{s.lists, s.gets})
}

func TestAnOverviewKeepsWhatTheWholeListShowed(t *testing.T) {
	s, _ := withOverview(2)
	s.readAfter(t, 0, testVM+"0")
	s.clock.SetTime(s.clock.Now().Add(5 * time.Minute))
	_, err := s.Overview(t.Context(), s.clock.Now())
	require.NoError(t, err)
	require.Equal(t, "Failed", s.readAfter(t, 0, testVM+"1"))
	require.Zero(t, s.gets)
}

func TestALongPeriodIsWholeSyncPeriodsWithinAnHour(t *testing.T) {
	for sync, long := range map[time.Duration]time.Duration{
		15 * time.Second: 90 * time.Second, 10 * time.Minute: time.Hour, 25 * time.Minute: 50 * time.Minute, 2 * time.Hour: 2 * time.Hour,
	} {
		require.Equal(t, long, Settings{SyncPeriod: sync}.longPeriod())
	}
}
