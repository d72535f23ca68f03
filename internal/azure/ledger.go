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
	// tries holds the last try of each kind of write to each resource.
	tries map[string]map[verb]try
	// changed is when a resource was last written, or an operation on it ended.
	changed map[string]time.Time
	// childChanged is the same for anything inside a resource.
	childChanged map[string]time.Time
	// listCosts holds the size of each list that operations were followed by.
	listCosts map[string]listCost
	expiredAt time.Time
}

type trackedOperation struct {
	Operation
	url string
	// byStatusCode is true for a Location URL, which answers 202 until the operation ends.
	byStatusCode bool
	nextPoll     time.Time
	failedPolls  int
	// answeredAt is when Azure last answered the write or a poll.
	answeredAt time.Time
	trail      trail
}

type verb struct{ method, action string }

type try struct {
	digest  string
	count   int
	retryAt time.Time
	err     error
}

func newLedger(settings Settings) *ledger {
	return &ledger{
		settings: settings, operations: map[string]trackedOperation{}, tries: map[string]map[verb]try{},
		changed: map[string]time.Time{}, childChanged: map[string]time.Time{}, listCosts: map[string]listCost{},
	}
}

// recordWrite notes a write. The response is nil if none came, and the write may then have been applied.
func (l *ledger) recordWrite(c call, response *http.Response) {
	id, action := c.target()
	l.mu.Lock()
	defer l.mu.Unlock()
	now := l.settings.Clock.Now()
	l.expire(now)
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
		answeredAt:   now,
		trail:        trailOf(c, response),
	}
	if tracked.url == "" {
		delete(l.operations, id)
		return
	}
	if previous := l.operations[id]; previous.Method == c.method {
		tracked.LastFailure = previous.LastFailure
	}
	l.operations[id] = tracked
}

// backOff returns how long a write must wait, and the error of its last try.
func (l *ledger) backOff(w Write) (wait time.Duration, last error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	tried := l.tries[strings.ToLower(w.ID)][verb{w.Method, w.Action}]
	if tried.count == 0 || tried.digest != w.Digest {
		return 0, nil
	}
	return tried.retryAt.Sub(l.settings.Clock.Now()), tried.err
}

// recordTry notes a try, and returns how long the next must wait.
func (l *ledger) recordTry(w Write, err error) time.Duration {
	id, key := strings.ToLower(w.ID), verb{w.Method, w.Action}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.tries[id] == nil {
		l.tries[id] = map[verb]try{}
	}
	next := try{digest: w.Digest, count: 1, err: err}
	if last := l.tries[id][key]; last.digest == w.Digest {
		next.count += last.count
	}
	wait := l.delay(next.count)
	next.retryAt = l.settings.Clock.Now().Add(wait)

	if err == nil {
		// A resource that is deleted, or made again, starts afresh.
		maps.DeleteFunc(l.tries[id], func(other verb, _ try) bool {
			return (other.method == http.MethodDelete) != (w.Method == http.MethodDelete)
		})
		if started := l.operations[id]; started.Running && (verb{started.Method, started.Action}) == key {
			started.digest = w.Digest
			l.operations[id] = started
		}
	}
	l.tries[id][key] = next
	return wait
}

// delay doubles with each try, from a poll interval to a sync period.
func (l *ledger) delay(tries int) time.Duration {
	const mostDoublings = 10
	return min(l.settings.PollInterval<<min(tries-1, mostDoublings), l.settings.SyncPeriod)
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
	key := verb{polled.Method, polled.Action}
	if last, tried := l.tries[id][key]; tried && polled.Err != nil && last.digest == polled.digest {
		last.err, last.retryAt = polled.Err, polled.EndedAt.Add(l.delay(last.count))
		l.tries[id][key] = last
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

func (l *ledger) expire(now time.Time) {
	memory := max(ledgerMemory, 2*l.settings.SyncPeriod)
	if now.Sub(l.expiredAt) < memory {
		return
	}
	l.expiredAt = now
	old := func(_ string, at time.Time) bool { return now.Sub(at) > memory }
	maps.DeleteFunc(l.changed, old)
	maps.DeleteFunc(l.childChanged, old)
	maps.DeleteFunc(l.listCosts, func(list string, cost listCost) bool { return old(list, cost.readAt) })
	maps.DeleteFunc(l.operations, func(id string, tracked trackedOperation) bool { return old(id, tracked.nextPoll) })
	maps.DeleteFunc(l.tries, func(id string, tries map[verb]try) bool {
		maps.DeleteFunc(tries, func(_ verb, last try) bool { return old(id, last.retryAt) })
		return len(tries) == 0
	})
}
