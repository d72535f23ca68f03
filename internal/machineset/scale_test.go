package machineset

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// fleet builds machines, oldest first, from descriptions such as "a old unready".
func fleet(descriptions ...string) []Machine {
	var machines []Machine
	for i, description := range descriptions {
		name, traits, _ := strings.Cut(description, " ")
		has := func(trait string) bool { return strings.Contains(traits, trait) }
		broken := has("unhealthy") || has("toRemediate")
		_, zone, _ := strings.Cut(traits, "zone=")
		machines = append(machines, Machine{
			Name: name, Zone: zone, Created: time.Unix(int64(i), 0),
			Ready: !broken && !has("unready"), Unhealthy: broken, NeedsRemediation: has("toRemediate"),
			Outdated: has("old"), MarkedForDeletion: has("marked"), Deleting: has("deleting"), Preserved: has("preserved"),
		})
	}
	return machines
}

func TestDecide(t *testing.T) {
	tests := map[string]struct {
		set    Set
		create int
		remove string
	}{
		"scale-down order": {
			set:    Set{Machines: fleet("kept preserved marked", "marked marked", "sick unhealthy", "slow unready", "old old", "elder", "newest")},
			remove: "marked sick slow old newest elder kept",
		},
		"a blocked set scales down": {
			set: Set{Replicas: 1, Blocked: true, Machines: fleet("a", "b")}, remove: "b",
		},
		"a blocked set keeps what it cannot replace": {
			set: Set{Replicas: 3, MaxUnavailable: 2, Blocked: true, Machines: fleet("a old", "b toRemediate")},
		},
		"only a toRemediate machine is replaced": {
			set: Set{Replicas: 2, Machines: fleet("a unhealthy", "b toRemediate")}, remove: "b",
		},
		"a stuck drain does not hold up its replacement": {
			set: Set{Replicas: 2, Machines: fleet("a", "b deleting")}, create: 1,
		},
		"machines being deleted use up the surge": {
			set: Set{Replicas: 2, Machines: fleet("a old", "b old deleting", "c")},
		},
		"an unready new machine removes no old one": {
			set: Set{Replicas: 2, Machines: fleet("a old", "b old", "c unready")},
		},
		"an unreachable cluster is not rolled away": {
			set: Set{Replicas: 2, Machines: fleet("a old unready", "b old unready")}, create: 1,
		},
		"a second change first removes the failed attempt": {
			set: Set{Replicas: 2, Machines: fleet("a old", "b old", "c old unready")}, remove: "c",
		},
		"the autoscaler's choice goes first in a rollout": {
			set: Set{Replicas: 2, Machines: fleet("a old", "b marked", "c")}, remove: "b",
		},
		"a preserved failed machine is replaced at once": {
			set: Set{Replicas: 1, MaxExtra: 1, Machines: fleet("a preserved toRemediate")}, create: 1,
		},
		"beyond the extra machines it holds a replica": {
			set: Set{Replicas: 1, MaxExtra: 1, Machines: fleet("a preserved toRemediate", "b preserved toRemediate")},
		},
		"it outlives a scale-down to zero": {
			set: Set{Machines: fleet("a preserved toRemediate old", "b")}, remove: "b",
		},
		"held replicas of a bad image push out no working machine": {
			set: Set{Replicas: 1, Machines: fleet("a old", "b preserved toRemediate")},
		},
		"a rollout passes a held replica": {
			set: Set{Replicas: 2, Machines: fleet("a old", "b old preserved toRemediate", "c")}, remove: "a",
		},
		"a preserved healthy machine is rolled last": {
			set: Set{Replicas: 2, MaxSurge: 2, Machines: fleet("a old", "b old preserved", "c", "d")}, remove: "a",
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			plan := Decide(test.set)
			var removed []string
			for _, deletion := range plan.Delete {
				removed = append(removed, deletion.Name)
			}
			assert.Equal(t, test.remove, strings.Join(removed, " "))
			assert.Len(t, plan.Create, test.create)
		})
	}
}

func TestNewMachinesFillTheEmptiestZone(t *testing.T) {
	plan := Decide(Set{Replicas: 6, Zones: []string{"1", "2", "3"}, Machines: fleet("a zone=1", "b zone=1", "c zone=3")})
	assert.Equal(t, []string{"2", "2", "3"}, plan.Create)
}
