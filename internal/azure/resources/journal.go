package resources

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/capstan-provider/capstan/internal/drift"
)

// Journal follows what Azure keeps of the writes to a cluster's resources, for one pass. Steps that run
// together share it.
type Journal struct {
	mu     sync.Mutex
	record drift.Record
	// unkept has an entry for each resource that the pass has found at rest.
	unkept map[string][]string
	// foreseen is nil unless this is a preview.
	foreseen *[]Foreseen
}

// NewJournal returns a Journal that keeps a record up to date.
func NewJournal(record drift.Record) *Journal {
	return &Journal{record: record, unkept: map[string][]string{}}
}

// Follow makes Ensure keep a journal of the group.
func (g *Group) Follow(journal *Journal) { g.owner.Journal = journal }

// Unkept words the differences that no write would remove.
func (j *Journal) Unkept() []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	var texts []string
	for _, name := range slices.Sorted(maps.Keys(j.unkept)) {
		for _, text := range j.unkept[name] {
			texts = append(texts, name+": "+text)
		}
	}
	return texts
}

// Prune drops the resources that have left the manifest. Call it after a pass that has ensured all the others.
func (j *Journal) Prune() {
	j.mu.Lock()
	defer j.mu.Unlock()
	maps.DeleteFunc(j.record, func(name string, _ drift.Writes) bool {
		_, ensured := j.unkept[name]
		return !ensured
	})
}

// shortName is the type and name in an ID, which tell a cluster's resources apart.
func shortName(id string) string {
	parts := strings.Split(id, "/")
	return strings.Join(parts[max(len(parts)-2, 0):], "/")
}

// atRest takes the differences of a healthy resource, and reports whether none of them calls for a write.
// leftOut words what is not even asked of it.
func (j *Journal) atRest(id string, differences, contested []drift.Difference, leftOut []string) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	name := shortName(id)
	j.record.Seen(name, differences, contested...)
	due, settled := j.record[name].Split(differences)
	if len(due) == 0 {
		j.unkept[name] = append(drift.Describe(settled), leftOut...)
	}
	return len(due) == 0
}

func (j *Journal) sent(id string, carried, answered []drift.Difference) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.record.Sent(shortName(id), carried, answered)
}

func (j *Journal) forget(id string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.record.Forget(shortName(id))
}
