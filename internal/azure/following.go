package azure

import (
	"context"
	"net/http"
	"path"
	"strings"
	"time"
)

const (
	// pollsPerPage is how many polls each page of a list must save. Azure may ask for three intervals between polls.
	pollsPerPage = 3
	// trustedIntervals is how long, in poll intervals, lists alone may say that an operation runs. They can be stale.
	trustedIntervals = 12

	stateCreating = "creating"
	stateDeleting = "deleting"
)

// trail is where an operation shows without a poll. It is empty for one that only a poll can follow.
type trail struct {
	// list is the lower-case path of the list that holds the resource, and uri the request for it.
	list, uri string
	// state is the resource's provisioning state while the operation runs, in lower case.
	state string
}

// trailOf covers new and deleted VMs, which come in crowds. A write to a VM that exists is left out,
// since a list could still show how the one before it ended.
func trailOf(c call, response *http.Response) trail {
	if c.service != "compute" || len(c.segments) != 2 || c.segments[0] != "virtualmachines" || response.Request == nil {
		return trail{}
	}
	target := response.Request.URL
	found := trail{list: parentOf(c.path), uri: URI(parentOf(target.Path), target.Query().Get("api-version"))}
	switch {
	case c.method == http.MethodDelete:
		found.state = stateDeleting
	case c.method == http.MethodPut && response.StatusCode == http.StatusCreated:
		found.state = stateCreating
	default:
		return trail{}
	}
	return found
}

// progress is what one list shows of the operations in it.
type progress struct {
	// states holds provisioning states by name, both in lower case.
	states map[string]string
	readAt time.Time
}

// listCost is how many pages a list had when it was last read.
type listCost struct {
	pages  int
	readAt time.Time
}

// follow looks for an operation in a list that many share, and reports whether that has made a poll needless.
// Only a poll can end a deletion, or say why an operation failed.
func (s *Session) follow(ctx context.Context, id string, tracked *trackedOperation) bool {
	now, interval := s.Now(), s.settings.PollInterval
	trustedSince := now.Add(-trustedIntervals * interval)
	if tracked.trail.list == "" || tracked.answeredAt.Before(trustedSince) {
		return false
	}
	notBefore := now.Add(time.Nanosecond - interval)
	if notBefore.Before(tracked.StartedAt) {
		notBefore = tracked.StartedAt
	}
	followed := tracked.trail
	if !s.ledger.listPays(followed.list, notBefore, trustedSince) {
		return false
	}
	listed, err := s.progress.Get(ctx, followed.list, notBefore, func(ctx context.Context) (progress, error) {
		return s.readProgress(ctx, followed)
	})
	switch state := listed.states[path.Base(id)]; {
	case err != nil:
		return false
	case state == followed.state:
		// All that share the list look again when it runs out, so that none is told late.
		tracked.nextPoll = listed.readAt.Add(interval)
		return true
	case state == "succeeded" && followed.state == stateCreating:
		s.end(&tracked.Operation, nil)
		return true
	default:
		return false
	}
}

func (s *Session) readProgress(ctx context.Context, followed trail) (progress, error) {
	found := progress{states: map[string]string{}, readAt: s.Now()}
	items, pages, err := listPages[struct {
		ID         string `json:"id"`
		Properties struct {
			ProvisioningState string `json:"provisioningState"`
		} `json:"properties"`
	}](ctx, s, followed.uri)
	if err != nil {
		return progress{}, err
	}
	for _, item := range items {
		found.states[path.Base(strings.ToLower(item.ID))] = strings.ToLower(item.Properties.ProvisioningState)
	}
	s.ledger.mu.Lock()
	defer s.ledger.mu.Unlock()
	s.ledger.listCosts[followed.list] = listCost{pages: pages, readAt: found.readAt}
	return found, nil
}

// listPays reports whether a list has been read since notBefore, or holds enough running operations to cost
// less than their polls. One that has had no answer since a time has been abandoned, and does not count.
func (l *ledger) listPays(list string, notBefore, since time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	last := l.listCosts[list]
	if !last.readAt.Before(notBefore) {
		return true
	}
	needed := pollsPerPage * max(1, last.pages)
	for _, tracked := range l.operations {
		if tracked.Running && tracked.trail.list == list && !tracked.answeredAt.Before(since) {
			if needed--; needed == 0 {
				return true
			}
		}
	}
	return false
}

// NextLook is how long to wait before asking about a resource's operation again. It is at most a poll interval.
func (s *Session) NextLook(resourceID string) time.Duration {
	tracked := s.ledger.operation(strings.ToLower(resourceID))
	if wait := tracked.nextPoll.Sub(s.Now()); tracked.Running && wait > 0 {
		return min(wait, s.settings.PollInterval)
	}
	return s.settings.PollInterval
}

// NoteCreated ends the operation that creates a resource, which the caller has read as succeeded.
func (s *Session) NoteCreated(resourceID string) {
	id := strings.ToLower(resourceID)
	s.ledger.mu.Lock()
	defer s.ledger.mu.Unlock()
	if tracked := s.ledger.operations[id]; tracked.Running && tracked.Method == http.MethodPut {
		s.end(&tracked.Operation, nil)
		s.ledger.operations[id] = tracked
	}
}
