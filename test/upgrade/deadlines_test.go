//go:build e2e

package upgrade

import (
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/harness"
)

// ignoreAfter is longer than any run, so that no deadline passes.
const ignoreAfter = "spec: {deletion: {podDisruptionBudgets: IgnoreAfter, ignoreAfterSeconds: 86400}}"

var overriddenAt = regexp.MustCompile(`overridden at (\d{4}-\S+Z)`)

// drain is a removal of nodes that a budget blocks under IgnoreAfter.
type drain struct {
	// pool is the name of the MachinePool, and remaining how many nodes the removal leaves it.
	pool      string
	remaining int
	// reporter is the object whose Deleting condition gives the deadline.
	reporter object
	app      *harness.App
	pods     []string
	deadline string
}

// guard pins a pod to each node of a pool.
func guard(w *harness.World, suffix string, size int) drain {
	app := w.PinnedApp(strings.TrimPrefix(suffix, "-"), w.WaitMachines(suffix, size)...)
	return drain{pool: w.Name + suffix, app: app, pods: app.PodNames()}
}

// blockDeletion deletes a pool of one node.
func blockDeletion(w *harness.World, suffix string) drain {
	d := guard(w, suffix, 1)
	d.reporter = infrastructureOf(w.Machines(d.pool)[0])
	if d.reporter.kind == "AKSMachine" {
		// An agent pool is drained as a whole, where a set leaves it to its machines.
		d.reporter = object{"AKSMachinePool", d.pool}
	}
	w.Delete("MachinePool", d.pool)
	d.deadline = d.shownDeadline(w)
	return d
}

// blockScaleDown scales a pool from two nodes to one.
func blockScaleDown(w *harness.World, suffix string) drain {
	d := guard(w, suffix, 2)
	d.remaining = 1
	w.Scale("MachinePool", d.pool, d.remaining)
	w.Until("a Machine of "+d.pool+" to be chosen", func() bool {
		machines := w.Machines(d.pool)
		chosen := slices.IndexFunc(machines, func(m clusterv1.Machine) bool { return m.DeletionTimestamp != nil })
		if chosen >= 0 {
			d.reporter = infrastructureOf(machines[chosen])
		}
		return chosen >= 0
	})
	d.deadline = d.shownDeadline(w)
	return d
}

func infrastructureOf(machine clusterv1.Machine) object {
	return object{machine.Spec.InfrastructureRef.Kind, machine.Spec.InfrastructureRef.Name}
}

// concerns reports whether the drain keeps an object from being Ready.
func (d drain) concerns(o object) bool { return o.name == d.pool || o == d.reporter }

func (d drain) shownDeadline(w *harness.World) string {
	w.T.Helper()
	message := w.WaitCondition(d.reporter.kind, d.reporter.name, infrav1.DeletingCondition,
		"True "+infrav1.BlockedByPodDisruptionBudgetReason, d.app.Budget).Message
	found := overriddenAt.FindStringSubmatch(message)
	require.NotNil(w.T, found, "%v gives no deadline: %s", d.reporter, message)
	return found[1]
}

func (d drain) assertSameDeadline(w *harness.World) {
	awaitFreshReports(w, infrav1.DeletingCondition, d.reporter)
	assert.Equal(w.T, d.deadline, d.shownDeadline(w), "the deadline of %v", d.reporter)
}

func (d drain) waitFinished(w *harness.World) {
	w.WaitGone(d.reporter.kind, d.reporter.name)
	w.WaitMachines(d.pool, d.remaining)
}

// preservation is a failed machine that is kept. In a set, the Machine and the CapstanMachine share a name.
type preservation struct {
	machine string
	expiry  expiry
}

// expiry is the end of a preservation, in each place that gives it.
type expiry struct{ Annotation, Status, Condition string }

var keptUntil = regexp.MustCompile(`until \d{4}-\S+Z`)

// preserve breaks the only machine of a set, after asking for it to be kept.
func preserve(w *harness.World, suffix string) *preservation {
	machine := w.WaitMachines(suffix, 1)[0]
	w.Patch("Machine", machine.Name, "metadata: {annotations: {"+infrav1.PreserveAnnotation+": now}}")
	w.WaitCondition("CapstanMachine", machine.Name, infrav1.PreservedCondition, "True")
	w.SetNodeReady(machine.Spec.ProviderID, false)
	p := &preservation{machine: machine.Name}
	p.expiry = p.shownExpiry(w)
	return p
}

// is reports whether a machine is the preserved one. There may be none.
func (p *preservation) is(name string) bool { return p != nil && p.machine == name }

func (p *preservation) shownExpiry(w *harness.World) expiry {
	w.T.Helper()
	condition := w.WaitCondition("CapstanMachine", p.machine, infrav1.PreservedCondition, "True "+infrav1.PreservedFailedReason, "until")
	status := harness.Get[infrav1.CapstanMachine](w, p.machine).Status.Preservation
	require.NotNil(w.T, status)
	shown := expiry{
		Annotation: harness.Get[clusterv1.Machine](w, p.machine).Annotations[infrav1.PreserveUntilAnnotation],
		Status:     status.Until.String(),
		Condition:  keptUntil.FindString(condition.Message),
	}
	require.NotEmpty(w.T, shown.Annotation)
	require.NotEmpty(w.T, shown.Condition, condition.Message)
	return shown
}

func (p *preservation) assertSameExpiry(w *harness.World) {
	awaitFreshReports(w, infrav1.PreservedCondition, object{"CapstanMachine", p.machine})
	assert.Equal(w.T, p.expiry, p.shownExpiry(w), "the expiry of %s", p.machine)
}
