// Package scale decides which machines a CapstanMachineSet adds, rolls and removes. It reads and writes nothing.
package scale

import (
	"cmp"
	"slices"
	"time"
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
	// Condemned means that a health check has asked for its replacement.
	Condemned bool
	Outdated  bool
	// Marked means that it has the delete-machine annotation.
	Marked    bool
	Deleting  bool
	Preserved bool
}

// parked reports whether the machine is kept out of service for debugging.
func (m Machine) parked() bool { return m.Preserved && m.Condemned }

// Set is the desired and the observed state of a set.
type Set struct {
	Replicas       int
	MaxSurge       int
	MaxUnavailable int
	// MaxExtra is how many preserved failed machines do not count towards Replicas.
	MaxExtra int
	// Blocked means that something a new machine needs is missing.
	Blocked bool
	// Zones are where new machines may go. It is empty for a set that is not spread over zones.
	Zones    []string
	Machines []Machine
}

// Cause is why a machine is removed.
type Cause string

// The causes of a removal.
const (
	ScaleDown   Cause = "scale-down"
	Remediation Cause = "remediation"
	Rollout     Cause = "rollout"
)

// Removal is one machine to delete.
type Removal struct {
	Name  string
	Cause Cause
}

// Plan is the next step. Its parts are independent: the bounds hold whichever of them succeed.
type Plan struct {
	// Create has the zone of each machine to make, which is empty in a set without zones.
	Create []string
	Remove []Removal
}

// Empty reports whether there is nothing to do.
func (p Plan) Empty() bool { return len(p.Create) == 0 && len(p.Remove) == 0 }

// Census counts a set's machines.
type Census struct {
	// Active machines are neither being deleted nor preserved as failed. Ready, UpToDate and Outdated count among them.
	Active, Ready, UpToDate, Outdated int
	// Deleting machines are not preserved as failed. Retiring counts the outdated among them.
	Deleting, Retiring int
	// Held is how many replicas are taken by preserved failed machines beyond MaxExtra.
	Held int
}

// Census counts the machines.
func (s Set) Census() Census {
	var census Census
	parked := 0
	for _, m := range s.Machines {
		switch {
		case m.parked():
			parked++
		case m.Deleting:
			census.Deleting++
			if m.Outdated {
				census.Retiring++
			}
		}
	}
	active := s.active()
	census.Active = len(active)
	census.Ready = count(active, func(m Machine) bool { return m.Ready })
	census.Outdated = count(active, func(m Machine) bool { return m.Outdated })
	census.UpToDate = census.Active - census.Outdated
	census.Held = max(0, parked-s.MaxExtra)
	return census
}

// Decide returns the set's next step.
func Decide(s Set) Plan {
	// Percentages can round to two zeros, with which nothing could ever be replaced.
	if s.MaxSurge == 0 && s.MaxUnavailable == 0 {
		s.MaxSurge = 1
	}
	active := s.inRemovalOrder()
	// Each kind of removal waits for a pass of its own, so that it counts what the one before really did.
	if surplus := s.surplus(active); len(surplus) > 0 {
		return Plan{Remove: removals(surplus, ScaleDown)}
	}
	if s.Blocked {
		return Plan{}
	}
	plan := Plan{Create: s.additions(active)}
	if condemned := filter(active, func(m Machine) bool { return m.Condemned }); len(condemned) > 0 {
		plan.Remove = removals(condemned, Remediation)
	} else {
		plan.Remove = removals(s.superseded(active), Rollout)
	}
	return plan
}

// surplus returns the machines beyond replicas, leaving a rollout its surge. Held replicas play no part:
// if they did, the failing machines of a bad image would push out the working ones.
func (s Set) surplus(active []Machine) []Machine {
	limit := s.Replicas
	if !s.Blocked {
		census := s.Census()
		limit += min(s.MaxSurge, census.Outdated, census.UpToDate, s.Replicas)
	}
	return active[:max(0, len(active)-limit)]
}

// additions returns a zone for each machine to make, filling the emptiest zone first.
func (s Set) additions(active []Machine) []string {
	census := s.Census()
	lacking := s.Replicas - census.Held - census.UpToDate
	room := s.Replicas + s.MaxSurge - census.Held - census.Active - census.Deleting

	current, all := map[string]int{}, map[string]int{}
	for _, m := range active {
		all[m.Zone]++
		if !m.Outdated {
			current[m.Zone]++
		}
	}
	var zones []string
	for range min(lacking, room) {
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

// superseded returns the machines that a rollout can remove now.
func (s Set) superseded(active []Machine) []Machine {
	census := s.Census()
	floor := s.Replicas - s.MaxUnavailable
	// Held replicas lower the floor only once the new shape has been seen to work.
	if slices.ContainsFunc(active, func(m Machine) bool { return m.Ready && !m.Outdated }) {
		floor -= census.Held
	}
	// New machines that are not ready earn no removal, not even of old ones that are not ready either:
	// every machine looks like that while the workload cluster cannot be reached.
	budget := census.Active - floor - count(active, func(m Machine) bool { return !m.Ready && !m.Outdated })
	ready, left := census.Ready, census.Active
	unpreserved := slices.ContainsFunc(active, func(m Machine) bool { return m.Outdated && !m.Preserved })

	var gone []Machine
	for _, m := range active {
		// The autoscaler marks a machine and lowers replicas, which during a rollout looks like surge.
		wanted := m.Outdated || (m.Marked && left > s.Replicas)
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
	return filter(s.Machines, func(m Machine) bool { return !m.Deleting && !m.parked() })
}

// inRemovalOrder returns the active machines, the first to go first.
func (s Set) inRemovalOrder() []Machine {
	active := s.active()
	slices.SortFunc(active, func(a, b Machine) int {
		return cmp.Or(
			trueFirst(!a.Preserved, !b.Preserved),
			trueFirst(a.Marked, b.Marked),
			trueFirst(a.Condemned, b.Condemned),
			trueFirst(a.Unhealthy, b.Unhealthy),
			trueFirst(!a.Ready, !b.Ready),
			trueFirst(a.Outdated, b.Outdated),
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

func removals(machines []Machine, cause Cause) []Removal {
	var list []Removal
	for _, m := range machines {
		list = append(list, Removal{Name: m.Name, Cause: cause})
	}
	return list
}

func filter(machines []Machine, keep func(Machine) bool) []Machine {
	return slices.DeleteFunc(slices.Clone(machines), func(m Machine) bool { return !keep(m) })
}

func count(machines []Machine, match func(Machine) bool) int { return len(filter(machines, match)) }
