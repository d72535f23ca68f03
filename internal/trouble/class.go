// Package trouble knows which reasons need a person, and follows those that an object has.
package trouble

import (
	"iter"
	"maps"
	"time"
)

// Kind is what a reason means to whoever looks after the object.
type Kind int

const (
	// Normal needs nobody.
	Normal Kind = iota
	// Intended is a halt that someone has chosen.
	Intended
	// Wait is a normal stage, which is warned of only if it lasts.
	Wait
	// Fault is warned of at once.
	Fault
	// Notice is a Fault that leaves the object healthy.
	Notice
)

// Class is what the marker of a reason says. api/v1beta1/troubles.go describes the markers.
type Class struct {
	Kind Kind
	// After is how long the reason may last before it needs a person.
	After time.Duration
	// Alert is empty if the reason never needs a person.
	Alert string
}

// Classes returns every reason with its class.
func Classes() iter.Seq2[string, Class] { return maps.All(classes) }
