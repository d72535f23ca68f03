package azure

import (
	"context"
	"maps"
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
	// JustRead is Fresh, but accepts a GET of a moment ago if we have written nothing since.
	JustRead
)

// Source reads one type of resource from Azure.
type Source[T any] struct {
	// Get reads one resource.
	Get func(ctx context.Context, id string) (T, error)
	// List reads all in the subscription, by ID. Without it each resource is read once per period.
	List func(ctx context.Context) (map[string]T, error)
	// Settled reports whether a resource has stopped changing. Without it all count as settled.
	Settled func(T) bool
	// APIVersion is that of the list which confirms an absence. Without it the caller needs a second witness of its own.
	APIVersion string
}

// Inventory shares reads, so that the cost of a sync period grows with list pages and not with resources.
// The values it returns are shared and must not be changed.
type Inventory[T any] struct {
	session *Session
	source  Source[T]
	lists   *SharedReads[map[string]T]

	mu      sync.Mutex
	entries map[string]entry[T]
	period  time.Time
}

type entry[T any] struct {
	value    T
	found    bool
	readAt   time.Time
	fromList bool
	// fromWrite means that the value is Azure's answer to a write.
	fromWrite bool
}

// NewInventory returns an empty inventory.
func NewInventory[T any](session *Session, source Source[T]) *Inventory[T] {
	return &Inventory[T]{
		session: session, source: source, entries: map[string]entry[T]{},
		lists: NewSharedReads[map[string]T](session, session.settings.SyncPeriod),
	}
}

// Get returns a resource. Only a GET can find it missing, never a list, and a second witness must agree.
func (i *Inventory[T]) Get(ctx context.Context, id string, freshness Freshness) (value T, found bool, err error) {
	known, err := i.read(ctx, id, freshness)
	if err != nil || known.found || i.source.APIVersion == "" {
		return known.value, known.found, err
	}
	if err = i.session.confirmAbsence(ctx, id, i.source.APIVersion, known.readAt); err != nil {
		i.mu.Lock()
		defer i.mu.Unlock()
		delete(i.entries, strings.ToLower(id))
	}
	return value, false, err
}

// GetUnconfirmed saves the second witness. It is for a caller that has its own, or whose next step is a
// create that Azure would refuse if the resource existed.
func (i *Inventory[T]) GetUnconfirmed(ctx context.Context, id string, freshness Freshness) (value T, found bool, err error) {
	known, err := i.read(ctx, id, freshness)
	return known.value, known.found, err
}

func (i *Inventory[T]) read(ctx context.Context, id string, freshness Freshness) (entry[T], error) {
	key := strings.ToLower(id)
	if freshness == JustRead {
		if known, usable := i.justRead(key); usable {
			return known, nil
		}
	}
	if freshness == Cached {
		known, usable := i.lookUp(key)
		if !usable && i.source.List != nil && !i.session.settings.ReadOnly && i.listCanTell(key, i.session.Now()) {
			switch _, err := i.List(ctx); {
			case IsThrottled(err), Is(err, Unauthenticated):
				return entry[T]{}, err
			case err != nil && !Forbidden(err):
				// Single reads stand in for a list that fails, as far as the budget can spare them.
				ctx = Optional(ctx)
			}
			known, usable = i.lookUp(key)
		}
		if usable {
			return known, nil
		}
	}

	read := entry[T]{readAt: i.session.Now()}
	if value, err := i.source.Get(ctx, id); err == nil {
		read.value, read.found = value, true
	} else if !IsNotFound(err) {
		return read, err
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	if !i.entries[key].readAt.After(read.readAt) {
		i.entries[key] = read
	}
	return read, nil
}

// List returns this sync period's list, by lower-case ID. Lists lag, so confirm with a Fresh Get before acting.
func (i *Inventory[T]) List(ctx context.Context) (map[string]T, error) {
	return i.lists.Get(ctx, "", i.periodStart(), i.list)
}

func (i *Inventory[T]) list(ctx context.Context) (map[string]T, error) {
	startedAt := i.session.Now()
	items, err := i.source.List(ctx)
	if err != nil {
		return nil, MustExist(err)
	}
	listed := make(map[string]T, len(items))

	i.mu.Lock()
	defer i.mu.Unlock()
	maps.DeleteFunc(i.entries, func(_ string, known entry[T]) bool { return known.fromList })
	// A recent GET knows better than a list. The window is short of a period, so that lists take over again.
	recent := startedAt.Add(-min(listLag, i.session.settings.SyncPeriod/4))
	for id, item := range items {
		key := strings.ToLower(id)
		listed[key] = item
		if i.listCanTell(key, startedAt) && i.entries[key].readAt.Before(recent) {
			i.entries[key] = entry[T]{value: item, found: true, readAt: startedAt, fromList: true}
		}
	}
	return listed, nil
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

// Invalidate makes the next Cached read of a resource, and of all inside it, ask Azure.
// Call it when something other than our own write says that the resource changed.
func (s *Session) Invalidate(resourceID string) {
	s.ledger.mu.Lock()
	defer s.ledger.mu.Unlock()
	s.ledger.touch(strings.ToLower(resourceID), s.Now())
}
