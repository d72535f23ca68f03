package azure

import (
	"cmp"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"
)

// ledgerMemory is how long a finished write is remembered, at the least.
const ledgerMemory = time.Hour

// ledger remembers what a session wrote. It lives in memory only: all it holds is a hint.
type ledger struct {
	settings Settings

	mu         sync.Mutex
	operations map[string]trackedOperation
	// changed is when a resource was last written, or an operation on it ended.
	changed map[string]time.Time
	// childChanged is the same for anything inside a resource.
	childChanged map[string]time.Time
	sweptAt      time.Time
}

type trackedOperation struct {
	Operation
	url string
	// byStatusCode is true for a Location URL, which answers 202 until the operation ends.
	byStatusCode bool
	nextPoll     time.Time
	failedPolls  int
}

func newLedger(settings Settings) *ledger {
	return &ledger{
		settings: settings, operations: map[string]trackedOperation{},
		changed: map[string]time.Time{}, childChanged: map[string]time.Time{},
	}
}

// recordWrite notes a write. The response is nil if none came, and the write may then have been applied.
func (l *ledger) recordWrite(c call, response *http.Response) {
	id, action := c.target()
	l.mu.Lock()
	defer l.mu.Unlock()
	now := l.settings.Clock.Now()
	l.sweep(now)
	l.touch(id, now)
	if response == nil || response.StatusCode >= http.StatusBadRequest {
		return
	}
	statusURL := response.Header.Get("Azure-AsyncOperation")
	tracked := trackedOperation{
		Operation:    Operation{Method: c.method, Action: action, Running: true, StartedAt: now},
		url:          cmp.Or(statusURL, response.Header.Get("Location")),
		byStatusCode: statusURL == "",
		nextPoll:     l.nextPoll(response),
	}
	if tracked.url == "" {
		delete(l.operations, id)
		return
	}
	if previous := l.operations[id]; previous.Method == c.method {
		tracked.Failures, tracked.LastFailure = previous.Failures, previous.LastFailure
	}
	l.operations[id] = tracked
}

func (l *ledger) nextPoll(response *http.Response) time.Time {
	interval := l.settings.PollInterval
	return l.settings.Clock.Now().Add(min(max(retryAfter(response), interval/2), 3*interval))
}

func (l *ledger) operation(id string) trackedOperation {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.operations[id]
}

// update stores the result of a poll, unless a newer write has replaced the operation.
func (l *ledger) update(id string, polled trackedOperation) Operation {
	l.mu.Lock()
	defer l.mu.Unlock()
	if current := l.operations[id]; current.url != polled.url {
		return current.Operation
	}
	l.operations[id] = polled
	if !polled.Running {
		l.touch(id, l.settings.Clock.Now())
	}
	return polled.Operation
}

func (l *ledger) touch(id string, now time.Time) {
	l.changed[id] = now
	for parent := parentOf(id); strings.Contains(parent, "/providers/"); parent = parentOf(parent) {
		l.childChanged[parent] = now
	}
}

// changedAt is the last time that we changed a resource, something inside it or something around it.
func (l *ledger) changedAt(id string) time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	latest := l.childChanged[id]
	for ; id != ""; id = parentOf(id) {
		if at := l.changed[id]; at.After(latest) {
			latest = at
		}
	}
	return latest
}

func parentOf(id string) string { return id[:max(0, strings.LastIndex(id, "/"))] }

func (l *ledger) sweep(now time.Time) {
	memory := max(ledgerMemory, 2*l.settings.SyncPeriod)
	if now.Sub(l.sweptAt) < memory {
		return
	}
	l.sweptAt = now
	old := func(_ string, at time.Time) bool { return now.Sub(at) > memory }
	maps.DeleteFunc(l.changed, old)
	maps.DeleteFunc(l.childChanged, old)
	maps.DeleteFunc(l.operations, func(id string, tracked trackedOperation) bool { return old(id, tracked.nextPoll) })
}
