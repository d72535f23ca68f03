package azure

import "strings"

// justRead returns what a GET found a moment ago, unless we have changed the resource since.
func (i *Inventory[T]) justRead(key string) (known entry[T], usable bool) {
	const momentsPerPoll = 5
	known, usable = i.lookUp(key, Cached)
	return known, usable && !known.fromList && !known.fromWrite &&
		i.session.Now().Sub(known.readAt) < i.session.settings.PollInterval/momentsPerPoll
}

// Answered stores a resource as Azure's answer to a write showed it. Only Cached reads use that.
func (i *Inventory[T]) Answered(id string, value T) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.entries[strings.ToLower(id)] = entry[T]{value: value, found: true, readAt: i.session.Now(), fromWrite: true}
}

// Following reports whether an operation of ours runs on a resource and is being polled, so that its end will be
// noticed without a read of the resource. It calls nothing.
func (s *Session) Following(resourceID string) bool {
	// Nobody polls for an object that is paused, and a poll may be throttled or fail.
	const silentPolls = 4
	tracked := s.ledger.operation(strings.ToLower(resourceID))
	return tracked.Running && s.Now().Sub(tracked.answeredAt) < silentPolls*s.settings.PollInterval
}
