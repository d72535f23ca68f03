package aksmachinepool

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/workload"
)

// mismatch is how a list of machines disagrees with the Nodes and the count. It is how Capstan notices
// within a sync period that an autoscaler or an upgrade has changed a pool.
type mismatch struct {
	counts
	since time.Time
	// skipped means that the list was not read, so there was nothing to disagree.
	skipped bool
}

type counts struct {
	// unlisted are Nodes without a machine, and unjoined the reverse.
	unlisted, unjoined int
	// uncounted is the number of machines above the count.
	uncounted int
}

func mismatchOf(pool agentPool, listed []aks.Machine, nodes workload.Nodes) (found mismatch) {
	ids := sets.New[string]()
	for _, machine := range listed {
		ids.Insert(strings.ToLower(machine.ProviderID))
	}
	joined := 0
	for id, node := range nodes {
		if ids.Has(id) {
			joined++
		} else if inAgentPool(node, pool.Name) {
			found.unlisted++
		}
	}
	if pool.busy() {
		return found
	}
	found.uncounted = len(listed) - int(pool.Count)
	if nodes != nil {
		found.unjoined = len(listed) - joined
	}
	return found
}

func (m mismatch) exists() bool { return m.counts != counts{} }

// continuing keeps the age of an earlier mismatch that has not changed.
func (m mismatch) continuing(earlier mismatch, now time.Time) mismatch {
	if m.counts == earlier.counts {
		return earlier
	}
	return mismatch{counts: m.counts, since: now}
}

// pause is how old a list may get. What lasts, such as a node that never joins, is asked about less and less often.
func (m mismatch) pause(now time.Time, least time.Duration) time.Duration {
	const ageToPause = 4
	return max(least, now.Sub(m.since)/ageToPause)
}
