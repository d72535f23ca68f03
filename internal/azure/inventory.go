package azure

import (
	"context"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"
)

// listLag is how far behind a write Azure's lists are assumed to run, at most.
const listLag = 2 * time.Minute

// Freshness says how recent an answer must be.
type Freshness int

const (
	// Cached accepts what was read in this sync period, unless we have changed it since or it was still changing.
	Cached Freshness = iota
	// Fresh always asks Azure.
	Fresh
)

// Source reads one type of resource from Azure.
type Source[T any] struct {
	// Get reads one resource.
	Get func(ctx context.Context, id string) (T, error)
	// List reads all in the subscription, by ID. Without it each resource is read once per period.
	List func(ctx context.Context) (map[string]T, error)
	// Settled reports whether a resource has stopped changing. Without it all count as settled.
	Settled func(T) bool
}

// Inventory shares reads, so that the cost of a sync period grows with list pages and not with resources.
// The values it returns are shared and must not be changed.
type Inventory[T any] struct {
	session *Session
	source  Source[T]

	listing  sync.Mutex
	listedAt time.Time
	listed   map[string]T
	listErr  error

	mu      sync.Mutex
	entries map[string]entry[T]
	period  time.Time
}

type entry[T any] struct {
	value    T
	found    bool
	readAt   time.Time
	fromList bool
}

// NewInventory returns an empty inventory.
func NewInventory[T any](session *Session, source Source[T]) *Inventory[T] {
	return &Inventory[T]{session: session, source: source, entries: map[string]entry[T]{}}
}

// Get returns a resource. Only a GET can find it missing, never a list.
func (i *Inventory[T]) Get(ctx context.Context, id string, freshness Freshness) (value T, found bool, err error) {
	key := strings.ToLower(id)
	if freshness == Cached {
		known, usable := i.lookUp(key)
		if !usable && i.source.List != nil && i.listCanTell(key, i.session.Now()) {
			// An identity with roles on single groups may be refused the list, and still be allowed the GET.
			if _, err := i.List(ctx, Cached); err != nil && !forbidden(err) {
				return value, false, err
			}
			known, usable = i.lookUp(key)
		}
		if usable {
			return known.value, known.found, nil
		}
	}

	read := entry[T]{readAt: i.session.Now()}
	if value, err = i.source.Get(ctx, id); err == nil {
		read.value, read.found = value, true
	} else if !IsNotFound(err) {
		return read.value, false, err
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	if !i.entries[key].readAt.After(read.readAt) {
		i.entries[key] = read
	}
	return read.value, read.found, nil
}

// List returns all resources by lower-case ID. Lists lag, so confirm with a Fresh Get before acting.
func (i *Inventory[T]) List(ctx context.Context, freshness Freshness) (map[string]T, error) {
	i.listing.Lock()
	defer i.listing.Unlock()
	startedAt := i.session.Now()
	if freshness == Cached && !i.listedAt.Before(i.periodStart()) {
		return i.listed, i.listErr
	}
	items, err := i.source.List(ctx)
	if err != nil && !forbidden(err) {
		return nil, err
	}
	i.listedAt, i.listErr, i.listed = startedAt, err, make(map[string]T, len(items))

	i.mu.Lock()
	defer i.mu.Unlock()
	maps.DeleteFunc(i.entries, func(_ string, known entry[T]) bool { return known.fromList })
	// A recent GET knows better than a list. The window is short of a period, so that lists take over again.
	recent := startedAt.Add(-min(listLag, i.session.settings.SyncPeriod/4))
	for id, item := range items {
		key := strings.ToLower(id)
		i.listed[key] = item
		if i.listCanTell(key, startedAt) && i.entries[key].readAt.Before(recent) {
			i.entries[key] = entry[T]{value: item, found: true, readAt: startedAt, fromList: true}
		}
	}
	return i.listed, err
}

func (i *Inventory[T]) listCanTell(key string, listedAt time.Time) bool {
	return listedAt.Sub(i.session.ledger.changedAt(key)) > listLag
}

func (i *Inventory[T]) lookUp(key string) (known entry[T], usable bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if start := i.periodStart(); start.After(i.period) {
		maps.DeleteFunc(i.entries, func(_ string, known entry[T]) bool { return known.readAt.Before(i.period) })
		i.period = start
	}
	known = i.entries[key]
	if known.readAt.Before(i.period) || !known.readAt.After(i.session.ledger.changedAt(key)) {
		return known, false
	}
	changing := known.found && i.source.Settled != nil && !i.source.Settled(known.value)
	return known, !changing || i.session.Now().Sub(known.readAt) < i.session.settings.PollInterval/2
}

// periodStart is the same instant for all objects, which lets them share one list.
func (i *Inventory[T]) periodStart() time.Time {
	return i.session.Now().Truncate(i.session.settings.SyncPeriod)
}

func forbidden(err error) bool {
	found := AsError(err)
	return found != nil && found.Status == http.StatusForbidden
}

// Invalidate makes the next Cached read of a resource, and of all inside it, ask Azure.
// Call it when something other than our own write says that the resource changed.
func (s *Session) Invalidate(resourceID string) {
	s.ledger.mu.Lock()
	defer s.ledger.mu.Unlock()
	s.ledger.touch(strings.ToLower(resourceID), s.Now())
}
