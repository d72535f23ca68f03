package azure

import (
	"context"
	"maps"
	"strings"
	"sync"
	"time"
)

const (
	// listLag is how far behind a write Azure's lists are assumed to run, at most.
	listLag = 2 * time.Minute
	// A long period has as many sync periods as fit into longestPeriod, up to mostPeriods.
	longestPeriod = time.Hour
	mostPeriods   = 6
	// itemsPerCall is what a source with an Overview is taken to get for each call of its List: two pages for 50.
	itemsPerCall = 25
)

// Freshness says how recent an answer must be.
type Freshness int

const (
	// Cached accepts what was read in this sync period, unless we have changed it since or it was still changing.
	Cached Freshness = iota
	// Fresh always asks Azure.
	Fresh
	// JustRead is Fresh, but accepts a GET of a moment ago if we have written nothing since.
	JustRead
	// Vouched is for a caller with other proof of what an Overview leaves out. It accepts what was read in this
	// long period, which is an hour by default, and is otherwise like Cached.
	Vouched
)

// Source reads one type of resource from Azure.
type Source[T any] struct {
	// Get reads one resource.
	Get func(ctx context.Context, id string) (T, error)
	// List reads all in the subscription, by ID. Without it each resource is read once per period.
	List func(ctx context.Context) (map[string]T, error)
	// Overview is a cheaper List that leaves something out. It serves Vouched reads alone.
	Overview func(ctx context.Context) (map[string]T, error)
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
	// overviews are kept for a long period.
	overviews *SharedReads[map[string]T]

	mu      sync.Mutex
	entries map[string]entry[T]
	period  time.Time
	// singles counts the reads of this period that were made in place of the list.
	singles int
}

type entry[T any] struct {
	value    T
	found    bool
	readAt   time.Time
	fromList bool
	// fromWrite means that the value is Azure's answer to a write.
	fromWrite bool
	// partial is true of what came from an Overview.
	partial bool
}

// NewInventory returns an empty inventory.
func NewInventory[T any](session *Session, source Source[T]) *Inventory[T] {
	return &Inventory[T]{
		session: session, source: source, entries: map[string]entry[T]{},
		lists:     NewSharedReads[map[string]T](session, session.settings.SyncPeriod),
		overviews: NewSharedReads[map[string]T](session, session.settings.longPeriod()),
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
	if freshness == Cached || freshness == Vouched {
		known, usable := i.lookUp(key, freshness)
		if !usable && i.source.List != nil && !i.session.settings.ReadOnly && i.listCanTell(key, i.session.Now()) {
			switch err := i.refresh(ctx, freshness); {
			case IsThrottled(err), Is(err, Unauthenticated):
				return entry[T]{}, err
			case err != nil && !Forbidden(err):
				// Single reads stand in for a list that fails, as far as the budget can spare them.
				ctx = Optional(ctx)
			}
			known, usable = i.lookUp(key, freshness)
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

// refresh reads the list that serves a freshness, if it is worth its pages.
func (i *Inventory[T]) refresh(ctx context.Context, freshness Freshness) (err error) {
	switch {
	case i.source.Overview != nil && freshness == Vouched:
		_, err = i.Overview(ctx, i.longPeriodStart())
	case i.source.Overview == nil, !i.takeSingle():
		_, err = i.List(ctx)
	}
	return err
}

// takeSingle reports whether this period's single reads have still cost less than the list would.
// Where most resources are vouched for, the few others do not need one.
func (i *Inventory[T]) takeSingle() bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.singles++
	return i.singles <= len(i.entries)/itemsPerCall
}

// List returns this sync period's list, by lower-case ID. Lists lag, so confirm with a Fresh Get before acting.
func (i *Inventory[T]) List(ctx context.Context) (map[string]T, error) {
	return i.ListSince(ctx, time.Time{})
}

// ListSince is List, read again if this period's is older than a time.
func (i *Inventory[T]) ListSince(ctx context.Context, notBefore time.Time) (map[string]T, error) {
	if start := i.periodStart(); notBefore.Before(start) {
		notBefore = start
	}
	return i.lists.Get(ctx, "", notBefore, func(ctx context.Context) (map[string]T, error) {
		return i.list(ctx, i.source.List, false)
	})
}

// Overview is List for the source's Overview, as read at some time since notBefore.
func (i *Inventory[T]) Overview(ctx context.Context, notBefore time.Time) (map[string]T, error) {
	return i.overviews.Get(ctx, "", notBefore, func(ctx context.Context) (map[string]T, error) {
		return i.list(ctx, i.source.Overview, true)
	})
}

func (i *Inventory[T]) list(ctx context.Context, read func(context.Context) (map[string]T, error), partial bool) (map[string]T, error) {
	startedAt, period := i.session.Now(), i.periodStart()
	items, err := read(ctx)
	if err != nil {
		return nil, MustExist(err)
	}
	listed := make(map[string]T, len(items))

	i.mu.Lock()
	defer i.mu.Unlock()
	// An overview leaves alone what Cached reads can still use.
	needed := func(known entry[T]) bool { return partial && !known.partial && !known.readAt.Before(period) }
	maps.DeleteFunc(i.entries, func(_ string, known entry[T]) bool { return known.fromList && !needed(known) })
	// A recent GET knows better than a list. The window is short of a period, so that lists take over again.
	recent := startedAt.Add(-min(listLag, i.session.settings.SyncPeriod/4))
	for id, item := range items {
		key := strings.ToLower(id)
		listed[key] = item
		if known := i.entries[key]; i.listCanTell(key, startedAt) && known.readAt.Before(recent) && !needed(known) {
			i.entries[key] = entry[T]{value: item, found: true, readAt: startedAt, fromList: true, partial: partial}
		}
	}
	return listed, nil
}

func (i *Inventory[T]) listCanTell(key string, listedAt time.Time) bool {
	return listedAt.Sub(i.session.ledger.changedAt(key)) > listLag
}

func (i *Inventory[T]) lookUp(key string, freshness Freshness) (known entry[T], usable bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if start := i.periodStart(); start.After(i.period) {
		oldest := i.period
		if i.source.Overview != nil {
			oldest = oldest.Truncate(i.session.settings.longPeriod())
		}
		maps.DeleteFunc(i.entries, func(_ string, known entry[T]) bool { return known.readAt.Before(oldest) })
		i.period, i.singles = start, 0
	}
	known = i.entries[key]
	current := !known.partial && !known.readAt.Before(i.period)
	if freshness == Vouched {
		current = !known.readAt.Before(i.longPeriodStart())
	}
	if !current || !known.readAt.After(i.session.ledger.changedAt(key)) {
		return known, false
	}
	changing := known.found && i.source.Settled != nil && !i.source.Settled(known.value)
	return known, !changing || i.session.Now().Sub(known.readAt) < i.session.settings.PollInterval/2
}

// periodStart is the same instant for all objects, which lets them share one list.
func (i *Inventory[T]) periodStart() time.Time {
	return i.session.Now().Truncate(i.session.settings.SyncPeriod)
}

func (i *Inventory[T]) longPeriodStart() time.Time {
	return i.session.Now().Truncate(i.session.settings.longPeriod())
}

// longPeriod is a whole number of sync periods, so that it begins when objects wake.
func (s Settings) longPeriod() time.Duration {
	return s.SyncPeriod * min(max(longestPeriod/s.SyncPeriod, 1), mostPeriods)
}

// Invalidate makes the next Cached read of a resource, and of all inside it, ask Azure.
// Call it when something other than our own write says that the resource changed.
func (s *Session) Invalidate(resourceID string) {
	s.ledger.mu.Lock()
	defer s.ledger.mu.Unlock()
	s.ledger.touch(strings.ToLower(resourceID), s.Now())
}
