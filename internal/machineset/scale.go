package machineset

import (
	"cmp"
	"slices"
	"time"
)

const (
	// MaxReplicas is the ceiling of a set, and the most nodes that Kubernetes supports in a cluster.
	// https://kubernetes.io/docs/setup/best-practices/cluster-large/
	MaxReplicas = 5000
	// maxMachines bounds the surge. So many provider IDs fit in etcd's 1.5 MiB even with the longest names.
	maxMachines = 5500
	// maxCreations bounds one plan. The new machines wake the set for the next.
	maxCreations = 200
	// maxVacated bounds, for each replica, the deletions that take no surge, so that stuck ones cannot pile up.
	// Azure holds a failed VM's network interface for as long as it takes to refuse about three more.
	maxVacated = 5
)

// Machine is what the decision needs to know of one machine.
type Machine struct {
	Name    string
	Zone    string
	Created time.Time
	// Ready means that it can run pods.
	Ready bool
	// Unhealthy means that it is known to be broken, where a machine that is only not Ready may still be starting.
	Unhealthy bool
	// NeedsRemediation means that a health check has asked for its replacement.
	NeedsRemediation bool
	Outdated         bool
	// MarkedForDeletion means that it has the delete-machine annotation.
	MarkedForDeletion bool
	Deleting          bool
	Preserved         bool
	// Fallback means that it stands in for what Azure had no capacity for.
	Fallback bool
	// Refused means that it has never run, and that Azure has no capacity where it is.
	Refused bool
	// Lapsed means that its VM is no longer retried.
	Lapsed bool
	// Evicted means that Azure has taken its Spot VM back.
	Evicted bool
}

// vacant reports whether the machine is known to have no running VM.
func (m Machine) vacant() bool { return m.Refused || m.Evicted }

// preservedFailed reports whether the machine is kept out of service for debugging.
func (m Machine) preservedFailed() bool { return m.Preserved && m.NeedsRemediation }

// Set is the desired and the observed state of a set.
type Set struct {
	Replicas       int
	MaxSurge       int
	MaxUnavailable int
	// MaxExtra is how many preserved failed machines do not count towards Replicas.
	MaxExtra int
	// Blocked means that something a new machine needs is missing.
	Blocked bool
	// Full means that Azure has lately refused all that a new machine could be.
	Full bool
	// Zones are where new machines may go. It is empty for a set that is not spread over zones.
	Zones    []string
	Machines []Machine
}

// Cause is why a machine is removed.
type Cause string

// The causes of a deletion.
const (
	ScaleDown   Cause = "scale-down"
	Remediation Cause = "remediation"
	Rollout     Cause = "rollout"
	NoCapacity  Cause = "no capacity"
	Eviction    Cause = "eviction"
)

// Deletion is one machine to delete.
type Deletion struct {
	Name  string
	Cause Cause
}

// Plan is the next step. Its parts are independent: the bounds hold whichever of them succeed.
type Plan struct {
	// Create has the zone of each machine to make, which is empty in a set without zones.
	Create []string
	Delete []Deletion
}

// Empty reports whether there is nothing to do.
func (p Plan) Empty() bool { return len(p.Create) == 0 && len(p.Delete) == 0 }

// Counts counts a set's machines.
type Counts struct {
	// Active machines are neither being deleted nor preserved as failed. Ready, UpToDate and Outdated count among them.
	Active, Ready, UpToDate, Outdated int
	// Deleting machines are not preserved as failed. DeletingOutdated counts the outdated among them.
	Deleting, DeletingOutdated int
	// Held is how many replicas are taken by preserved failed machines beyond MaxExtra.
	Held int
}

// Counts counts the machines.
func (s Set) Counts() Counts {
	var counts Counts
	preservedFailed := 0
	for _, m := range s.Machines {
		switch {
		case m.preservedFailed():
			preservedFailed++
		case m.Deleting:
			counts.Deleting++
			if m.Outdated {
				counts.DeletingOutdated++
			}
		}
	}
	active := s.active()
	counts.Active = len(active)
	counts.Ready = count(active, func(m Machine) bool { return m.Ready })
	counts.Outdated = count(active, func(m Machine) bool { return m.Outdated })
	counts.UpToDate = counts.Active - counts.Outdated
	counts.Held = max(0, preservedFailed-s.MaxExtra)
	return counts
}

// Decide returns the set's next step.
func Decide(s Set) Plan {
	// Percentages can round to two zeros, with which nothing could ever be replaced.
	if s.MaxSurge == 0 && s.MaxUnavailable == 0 {
		s.MaxSurge = 1
	}
	active := s.inDeletionOrder()
	// Each kind of deletion waits for a pass of its own, so that it counts what the one before really did.
	if surplus := s.surplus(active); len(surplus) > 0 {
		return Plan{Delete: deletions(surplus, ScaleDown)}
	}
	if s.Blocked {
		return Plan{}
	}
	plan := Plan{Create: s.additions(active)}
	for _, m := range active {
		if cause := s.ReplacedFor(m); cause != "" {
			plan.Delete = append(plan.Delete, Deletion{Name: m.Name, Cause: cause})
		}
	}
	if len(plan.Delete) == 0 {
		plan.Delete = deletions(s.rolloutDeletions(active), Rollout)
	}
	return plan
}

// ReplacedFor returns why a machine is to be replaced whatever a rollout's bounds, or "".
func (s Set) ReplacedFor(m Machine) Cause {
	switch {
	case m.Deleting, m.Preserved:
		return ""
	case m.Evicted:
		return Eviction
	case m.Refused && (!s.Full || m.Lapsed):
		return NoCapacity
	case m.NeedsRemediation:
		return Remediation
	default:
		return ""
	}
}

// surplus returns the machines beyond replicas, leaving a rollout its surge. Held replicas play no part:
// if they did, the failing machines of a bad image would push out the working ones.
func (s Set) surplus(active []Machine) []Machine {
	limit := s.Replicas
	if !s.Blocked {
		counts := s.Counts()
		limit += min(s.MaxSurge, counts.Outdated, counts.UpToDate, s.Replicas)
	}
	return active[:max(0, len(active)-limit)]
}

// additions returns a zone for each machine to make, filling the emptiest zone first.
func (s Set) additions(active []Machine) []string {
	counts := s.Counts()
	lacking := s.Replicas - counts.Held - counts.UpToDate
	room := s.Replicas + s.MaxSurge - counts.Held - counts.Active - counts.Deleting
	room += min(count(s.Machines, func(m Machine) bool { return m.Deleting && m.vacant() && !m.preservedFailed() }), maxVacated*s.Replicas)

	current, all := map[string]int{}, map[string]int{}
	for _, m := range active {
		all[m.Zone]++
		if !m.Outdated {
			current[m.Zone]++
		}
	}
	var zones []string
	for range min(lacking, room, maxMachines-len(s.Machines), maxCreations) {
		zone := ""
		if len(s.Zones) > 0 {
			zone = slices.MinFunc(s.Zones, func(a, b string) int {
				return cmp.Or(cmp.Compare(current[a], current[b]), cmp.Compare(all[a], all[b]))
			})
		}
		current[zone]++
		all[zone]++
		zones = append(zones, zone)
	}
	return zones
}

// rolloutDeletions returns the machines that a rollout can remove now.
func (s Set) rolloutDeletions(active []Machine) []Machine {
	counts := s.Counts()
	floor := s.Replicas - s.MaxUnavailable
	// Held replicas lower the floor only once the new shape has been seen to work.
	if slices.ContainsFunc(active, func(m Machine) bool { return m.Ready && !m.Outdated }) {
		floor -= counts.Held
	}
	// New machines that are not ready earn no deletion, not even of old ones that are not ready either:
	// every machine looks like that while the workload cluster cannot be reached.
	budget := counts.Active - floor - count(active, func(m Machine) bool { return !m.Ready && !m.Outdated })
	ready, left := counts.Ready, counts.Active
	unpreserved := slices.ContainsFunc(active, func(m Machine) bool { return m.Outdated && !m.Preserved })

	var gone []Machine
	for _, m := range active {
		// The autoscaler marks a machine and lowers replicas, which during a rollout looks like surge.
		wanted := m.Outdated || (m.MarkedForDeletion && left > s.Replicas)
		if !wanted || len(gone) >= budget {
			continue
		}
		if m.Ready && (ready <= floor || (m.Preserved && unpreserved)) {
			continue
		}
		if m.Ready {
			ready--
		}
		left--
		gone = append(gone, m)
	}
	return gone
}

func (s Set) active() []Machine {
	return filter(s.Machines, func(m Machine) bool { return !m.Deleting && !m.preservedFailed() })
}

// inDeletionOrder returns the active machines, the first to go first.
func (s Set) inDeletionOrder() []Machine {
	active := s.active()
	slices.SortFunc(active, func(a, b Machine) int {
		return cmp.Or(
			trueFirst(!a.Preserved, !b.Preserved),
			trueFirst(a.MarkedForDeletion, b.MarkedForDeletion),
			trueFirst(a.vacant(), b.vacant()),
			trueFirst(a.NeedsRemediation, b.NeedsRemediation),
			trueFirst(a.Unhealthy, b.Unhealthy),
			trueFirst(!a.Ready, !b.Ready),
			trueFirst(a.Outdated, b.Outdated),
			trueFirst(a.Fallback, b.Fallback),
			b.Created.Compare(a.Created),
			cmp.Compare(a.Name, b.Name),
		)
	})
	return active
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}

func deletions(machines []Machine, cause Cause) []Deletion {
	var list []Deletion
	for _, m := range machines {
		list = append(list, Deletion{Name: m.Name, Cause: cause})
	}
	return list
}

func filter(machines []Machine, keep func(Machine) bool) []Machine {
	return slices.DeleteFunc(slices.Clone(machines), func(m Machine) bool { return !keep(m) })
}

func count(machines []Machine, match func(Machine) bool) int { return len(filter(machines, match)) }
