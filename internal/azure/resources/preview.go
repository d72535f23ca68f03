package resources

import (
	"slices"
	"strings"

	"github.com/capstan-provider/capstan/internal/drift"
)

// Foreseen is a write that a preview has held back.
type Foreseen struct {
	ID               string
	Creates, Deletes bool
	Differences      []drift.Difference
}

// NewPreview returns a Journal under which Ensure writes nothing, and goes on as if each write had succeeded.
func NewPreview(record drift.Record) *Journal {
	journal := NewJournal(record)
	journal.foreseen = &[]Foreseen{}
	return journal
}

// Previewing reports whether writes are held back.
func (j *Journal) Previewing() bool { return j != nil && j.foreseen != nil }

// Foresee notes a write of a preview.
func (j *Journal) Foresee(write Foreseen) {
	j.mu.Lock()
	defer j.mu.Unlock()
	*j.foreseen = append(*j.foreseen, write)
}

// Foreseen returns the writes of a preview, by ID.
func (j *Journal) Foreseen() []Foreseen {
	return slices.SortedFunc(slices.Values(*j.foreseen), func(a, b Foreseen) int { return strings.Compare(a.ID, b.ID) })
}
