// Package preserve decides which machines are kept for debugging, and until when. Decide is pure,
// and a Store carries it out on Machines. Everything that could delete a failed machine goes through
// Store.Reconcile first, which is what leaves no instant at which one is unprotected.
package preserve

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

const (
	defaultMaxExtra = 3
	defaultDuration = 96 * time.Hour
)

// Policy is a remediation template's settings with the defaults filled in.
type Policy struct {
	MaxMachines int
	MaxExtra    int
	Duration    time.Duration
}

// PolicyOf fills in the defaults.
func PolicyOf(spec infrav1.Preservation) Policy {
	return Policy{
		MaxMachines: int(ptr.Deref(spec.MaxMachines, 0)),
		MaxExtra:    int(ptr.Deref(spec.MaxExtraMachines, defaultMaxExtra)),
		Duration:    cmp.Or(time.Duration(ptr.Deref(spec.DurationSeconds, 0))*time.Second, defaultDuration),
	}
}

// NodeState is what is known of a machine's Node.
type NodeState int

// The states of a Node.
const (
	// NodeAbsent means that it never joined, or has been deleted.
	NodeAbsent NodeState = iota
	NodePresent
	// NodeUnseen means that the workload cluster cannot be reached, so the Node's annotation is unknown.
	NodeUnseen
)

// Machine is what the decision needs to know of one machine.
type Machine struct {
	Name            string
	Annotations     map[string]string
	Node            NodeState
	NodeAnnotations map[string]string
	Policy          Policy
	Deleting        bool
	// Requested means that a health check has asked for the machine's remediation.
	Requested bool
	// ScalingDown means that its set is about to remove it as unhealthy, which a health check may not have said yet.
	ScalingDown bool
	// LooksHealthy means that its Node is ready and no health check's rule matches.
	LooksHealthy bool
	// OwnerRemediates means that a health check could have it deleted without asking Capstan.
	OwnerRemediates bool
}

// Input is the machines of one MachinePool or MachineDeployment.
type Input struct {
	Machines []Machine
	// Replacements is how many failed machines that were never preserved may be deleted now. The rest are
	// recorded as failed and wait. It is 0 for a CapstanMachineSet, which deletes those itself when it can replace them.
	Replacements int
}

// Change is a step in a preservation that is worth an Event and a metric.
type Change string

// The changes. The last three are the ways in which a machine is released.
const (
	Started   Change = "started"
	Recovered Change = "recovered"
	Expired   Change = "expired"
	Withdrawn Change = "withdrawn"
	OverCap   Change = "over-cap"
)

// Action is one write to one Machine. It must fail if the Machine has changed since it was read.
type Action struct {
	Name string
	// Delete means that the Machine is deleted. Otherwise Annotations replace its annotations.
	Delete      bool
	Annotations map[string]string
	Change      Change
}

// verdict is what should become of one machine.
type verdict struct {
	record Record
	delete bool
	change Change
}

// Decide returns the writes that the group needs. They are independent: the cap holds whichever succeed.
func Decide(group Input, now time.Time) []Action {
	machines := slices.Clone(group.Machines)
	// Under a lowered cap those that expire last stay.
	slices.SortFunc(machines, func(a, b Machine) int {
		return cmp.Or(b.expiry().Compare(a.expiry()), cmp.Compare(a.Name, b.Name))
	})
	verdicts := map[string]verdict{}
	tally := tally{replacements: group.Replacements}
	for _, m := range machines {
		switch record := RecordOf(m.Annotations); {
		case m.Deleting:
			verdicts[m.Name] = verdict{record: record}
		case record.Preserved():
			verdicts[m.Name] = tally.review(m, now)
		}
	}

	var actions []Action
	for _, m := range machines {
		v, decided := verdicts[m.Name]
		if !decided {
			v = tally.admit(m, now)
		}
		if v.delete {
			actions = append(actions, Action{Name: m.Name, Delete: true, Change: v.change})
		} else if annotations := m.annotate(v.record, now); !maps.Equal(annotations, m.Annotations) {
			actions = append(actions, Action{Name: m.Name, Annotations: annotations, Change: v.change})
		}
	}
	return actions
}

// tally is what one decision has counted so far.
type tally struct {
	// staying counts the automatic preservations that go on. Freeing counts those that end in this pass:
	// their places are not given away before that write is known to have succeeded.
	staying, freeing int
	replacements     int
}

// review decides on a machine that is preserved.
func (t *tally) review(m Machine, now time.Time) verdict {
	v := m.review(now)
	if v.record.Mode == Automatic && t.staying >= m.Policy.MaxMachines && m.Node != NodeUnseen {
		v = m.release(OverCap)
	}
	if v.record.Mode == Automatic {
		t.staying++
	} else if RecordOf(m.Annotations).Mode == Automatic {
		t.freeing++
	}
	return v
}

func (m Machine) review(now time.Time) verdict {
	was := RecordOf(m.Annotations)
	if !now.Before(m.expiry()) {
		return m.release(Expired)
	}
	record := was
	record.Failed = m.failed()
	if m.Node != NodeUnseen {
		switch requested, fromNode := m.requested(); {
		case requested == Now || requested == WhenFailed:
			record.Mode, record.FromNode = requested, fromNode
		case requested == unreadable, requested == "" && was.Mode == Automatic:
		case requested == "" && was.FromNode && m.Node == NodeAbsent:
		default:
			return m.release(Withdrawn)
		}
	}
	v := verdict{record: record}
	if was.Failed && !record.Failed {
		v.change = Recovered
	}
	if !record.Failed && record.Mode != Now {
		return verdict{record: Record{NowExpired: was.NowExpired}, change: cmp.Or(v.change, Withdrawn)}
	}
	return v
}

// release ends a preservation. A failed machine is deleted with its record in place, so that a restart
// in between cannot preserve it afresh. One that looks healthy again is spared.
func (m Machine) release(change Change) verdict {
	if m.failed() && !m.LooksHealthy {
		return verdict{delete: true, change: change}
	}
	was := RecordOf(m.Annotations)
	requested, _ := m.requested()
	nowExpired := was.NowExpired || (change == Expired && (was.Mode == Now || requested == Now))
	return verdict{record: Record{NowExpired: nowExpired}, change: change}
}

// admit decides on a machine that is not preserved.
func (t *tally) admit(m Machine, now time.Time) verdict {
	record := RecordOf(m.Annotations)
	requested, fromNode := m.requested()
	// Taking "now" off, or writing a new expiry, makes the next "now" a new request.
	until, hasExpiry := Until(m.Annotations)
	if (hasExpiry && now.Before(until)) || (m.Node != NodeUnseen && m.askedFor() != Now && m.askedFor() != unreadable) {
		record.NowExpired = false
	}
	record.Failed = m.failed()
	broken := record.Failed && !m.LooksHealthy
	start := func(mode Mode) verdict {
		record.Mode, record.FromNode = mode, fromNode
		return verdict{record: record, change: Started}
	}

	switch {
	case requested == Now:
		return start(Now)
	case !broken:
		return verdict{record: record}
	case requested == WhenFailed || requested == unreadable:
		return start(WhenFailed)
	case requested == "" && t.staying+t.freeing < m.Policy.MaxMachines:
		t.staying++
		return start(Automatic)
	case m.Node == NodeUnseen, requested == "" && t.staying < m.Policy.MaxMachines:
		// Its Node may ask for it, or a place is about to be free. Decide later.
		return verdict{record: RecordOf(m.Annotations)}
	case t.replacements > 0:
		t.replacements--
		return verdict{delete: true}
	default:
		return verdict{record: record}
	}
}

// failed reports whether the machine is out of service. It returns to service only when it looks healthy
// and the health check has withdrawn its request.
func (m Machine) failed() bool {
	if RecordOf(m.Annotations).Failed {
		return m.Requested || !m.LooksHealthy
	}
	return (m.Requested || m.ScalingDown) && !m.LooksHealthy
}

// askedFor returns the value of the preserve annotation that counts.
func (m Machine) askedFor() Mode {
	return cmp.Or(requestIn(m.NodeAnnotations), requestIn(m.Annotations))
}

// requested returns what is asked for and still in force, and whether the Node asks.
func (m Machine) requested() (requested Mode, fromNode bool) {
	requested, fromNode = m.askedFor(), requestIn(m.NodeAnnotations) != ""
	nowExpired := RecordOf(m.Annotations).NowExpired
	if requested == Now && nowExpired {
		return "", false
	}
	if requested == unreadable && requestIn(m.Annotations) == Now && !nowExpired {
		return Now, false
	}
	return requested, fromNode
}

// expiry is when the preservation ends. One that cannot be read never comes.
func (m Machine) expiry() time.Time {
	if until, ok := Until(m.Annotations); ok {
		return until
	}
	return time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC)
}
