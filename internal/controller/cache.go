package controller

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ObjectCache holds a value for each object of one kind. Pass it to Run, which drops an object's value
// however the object goes. Losing a value may cost a call, and must change no decision.
type ObjectCache[V any] struct {
	mu      sync.Mutex
	entries map[client.ObjectKey]cached[V]
}

type cached[V any] struct {
	uid   types.UID
	value V
}

// Forgetter drops what it holds for an object that is gone.
type Forgetter interface{ Forget(client.ObjectKey) }

// Get returns an object's value. That of an earlier object of the same name does not count.
func (c *ObjectCache[V]) Get(object client.Object) (value V, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry, found := c.entries[client.ObjectKeyFromObject(object)]; found && entry.uid == object.GetUID() {
		return entry.value, true
	}
	return value, false
}

// Set stores an object's value.
func (c *ObjectCache[V]) Set(object client.Object, value V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[client.ObjectKey]cached[V]{}
	}
	c.entries[client.ObjectKeyFromObject(object)] = cached[V]{uid: object.GetUID(), value: value}
}

// Forget implements Forgetter.
func (c *ObjectCache[V]) Forget(key client.ObjectKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.entries, key)
}
