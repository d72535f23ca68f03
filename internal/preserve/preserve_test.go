package preserve

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

const (
	wishKey   = infrav1.PreserveAnnotation
	untilKey  = infrav1.PreserveUntilAnnotation
	shieldKey = clusterv1.MachineSkipRemediationAnnotation
)

var noon = time.Date(2030, time.January, 1, 12, 0, 0, 0, time.UTC)

func healthy(name, requested string) *Machine {
	m := &Machine{
		Name: name, Annotations: map[string]string{}, Node: NodePresent, NodeAnnotations: map[string]string{},
		LooksHealthy: true, Policy: Policy{Duration: time.Hour},
	}
	if requested != "" {
		m.Annotations[wishKey] = requested
	}
	return m
}

func broken(name, requested string) *Machine {
	m := healthy(name, requested)
	m.Requested, m.LooksHealthy = true, false
	return m
}

func (m *Machine) record() Record { return RecordOf(m.Annotations) }

// settle applies decisions to the machines until there are none, and returns the changes.
func settle(t *testing.T, now time.Time, machines ...*Machine) []Change {
	t.Helper()
	var changes []Change
	for range 5 {
		group, byName := Input{Replacements: len(machines)}, map[string]*Machine{}
		for _, m := range machines {
			group.Machines, byName[m.Name] = append(group.Machines, *m), m
		}
		actions := Decide(group, now)
		if len(actions) == 0 {
			return changes
		}
		for _, action := range actions {
			byName[action.Name].apply(action)
			if action.Change != "" {
				changes = append(changes, action.Change)
			}
		}
	}
	require.Fail(t, "the decision never settles")
	return nil
}

func (m *Machine) apply(action Action) {
	if action.Delete {
		m.Deleting = true
	} else {
		m.Annotations = action.Annotations
	}
}

func TestWhoIsKept(t *testing.T) {
	tests := []struct {
		onMachine, onNode string
		cap               int
		want              Mode
	}{
		{want: ""},
		{cap: 1, want: Automatic},
		{onMachine: "false", cap: 1, want: ""},
		{onMachine: "when-failed", want: WhenFailed},
		{onMachine: " Now ", want: Now},
		{onMachine: "now", onNode: "false", want: ""},
		{onMachine: "false", onNode: "when-failed", want: WhenFailed},
		{onMachine: "true", want: WhenFailed},
		{onMachine: "false", onNode: "yes", want: WhenFailed},
	}
	for _, test := range tests {
		m := broken("a", test.onMachine)
		m.Policy.MaxMachines = test.cap
		if test.onNode != "" {
			m.NodeAnnotations[wishKey] = test.onNode
		}
		settle(t, noon, m)
		assert.Equal(t, test.want, m.record().Mode, "%+v", test)
		assert.Equal(t, test.want == "", m.Deleting, "%+v", test)
		assert.Contains(t, m.Annotations, shieldKey, "a lingering request must not hold up the health check")
	}
}

func TestExpiryDoesNotStartTheSamePreservationAgain(t *testing.T) {
	m := healthy("a", "now")
	assert.Equal(t, []Change{Started}, settle(t, noon, m))
	assert.Equal(t, "2030-01-01T13:00:00Z", m.Annotations[untilKey])

	later := noon.Add(time.Hour)
	assert.Equal(t, []Change{Expired}, settle(t, later, m))
	assert.False(t, m.Deleting)
	assert.NotContains(t, m.Annotations, untilKey)

	m.Annotations[untilKey] = "2030-01-02t00:00:00z"
	assert.Equal(t, []Change{Started}, settle(t, later, m), "a new expiry is a new request")
	assert.Equal(t, "2030-01-02t00:00:00z", m.Annotations[untilKey])
}

func TestRecoveryWaitsForTheHealthCheckAndEndsAllButNow(t *testing.T) {
	for requested, lasts := range map[string]bool{"now": true, "when-failed": false, "": false} {
		m := broken("a", requested)
		m.Policy.MaxMachines = 1
		settle(t, noon, m)

		m.LooksHealthy = true
		assert.Empty(t, settle(t, noon, m))
		assert.NotContains(t, m.Annotations, shieldKey)

		m.Requested = false
		assert.Equal(t, []Change{Recovered}, settle(t, noon, m))
		assert.Equal(t, lasts, m.record().Preserved(), requested)
		assert.False(t, m.record().Failed)
	}
}

func TestLoweringTheCapReleasesTheEarliestExpiry(t *testing.T) {
	early, late, manual := broken("early", ""), broken("late", ""), broken("manual", "when-failed")
	early.Policy.MaxMachines, late.Policy.MaxMachines = 2, 2
	settle(t, noon, manual, early)
	settle(t, noon.Add(time.Minute), manual, early, late)

	early.Policy.MaxMachines, late.Policy.MaxMachines = 1, 1
	assert.Equal(t, []Change{OverCap}, settle(t, noon.Add(time.Minute), manual, early, late))
	assert.Equal(t, []bool{true, false, false}, []bool{early.Deleting, late.Deleting, manual.Deleting})
}

func TestRemovingTheAnnotationReplacesAFailedMachineThoughTheCapHasRoom(t *testing.T) {
	m := broken("a", "when-failed")
	m.Policy.MaxMachines = 1
	settle(t, noon, m)
	delete(m.Annotations, wishKey)
	assert.Equal(t, []Change{Withdrawn}, settle(t, noon, m))
	assert.True(t, m.Deleting)
}

func TestFalseEndsAPreservation(t *testing.T) {
	failed, working := broken("failed", ""), healthy("working", "now")
	failed.Policy.MaxMachines = 1
	settle(t, noon, failed, working)
	failed.Annotations[wishKey], working.NodeAnnotations[wishKey] = "false", "false"
	assert.Equal(t, []Change{Withdrawn, Withdrawn}, settle(t, noon, failed, working))
	assert.True(t, failed.Deleting)
	assert.False(t, working.Deleting || working.record().Preserved())
}

func TestLosingTheNodeThatAskedIsNoWithdrawal(t *testing.T) {
	m := broken("a", "")
	m.NodeAnnotations[wishKey] = "when-failed"
	settle(t, noon, m)
	for _, state := range []NodeState{NodeUnseen, NodeAbsent} {
		m.Node, m.NodeAnnotations = state, nil
		assert.Empty(t, settle(t, noon, m))
	}
}

func TestAMachineThatIsLeavingIsDecidedFirst(t *testing.T) {
	m := healthy("a", "when-failed")
	m.LooksHealthy, m.ScalingDown = false, true
	settle(t, noon, m)
	m.ScalingDown = false
	settle(t, noon, m)
	assert.Equal(t, Record{Mode: WhenFailed, Failed: true}, m.record())
}

func TestNowSkipsAnOrdinaryHealthCheck(t *testing.T) {
	m := healthy("a", "now")
	m.OwnerRemediates = true
	settle(t, noon, m)
	assert.Contains(t, m.Annotations, shieldKey)
}

func TestComplaintListsTheAcceptedForms(t *testing.T) {
	assert.Empty(t, Complaint(map[string]string{wishKey: " NOW", untilKey: "2030-01-01T13:00:00+01:00"}, nil))
	assert.Contains(t, Complaint(nil, map[string]string{wishKey: "true"}), `Node's `+wishKey+` is "true": write "now", "when-failed" or "false"`)
	assert.Contains(t, Complaint(map[string]string{untilKey: "tomorrow"}, nil), "RFC 3339")
}

func TestDefaults(t *testing.T) {
	assert.Equal(t, Policy{MaxExtra: 3, Duration: 96 * time.Hour}, PolicyOf(infrav1.Preservation{}))
	assert.Zero(t, PolicyOf(infrav1.Preservation{MaxExtraMachines: ptr.To[int32](0)}).MaxExtra)
}
