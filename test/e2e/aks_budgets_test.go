//go:build e2e

package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/harness"
)

const (
	ignoreBudgets  = "spec: {deletion: {podDisruptionBudgets: Ignore, ignoreAfterSeconds: null}}"
	budgetsHonored = "ignore-pod-disruption-budget=false"
	budgetsIgnored = "ignore-pod-disruption-budget=true"
)

// guardedPool is an AKS pool whose every node runs a pod that its budget will not let go.
type guardedPool struct {
	// name is the pool's name in Azure, and object that of its objects.
	name, object string
	machines     []clusterv1.Machine
	app          *harness.App
	pods         []string
}

func guardPool(w *harness.World, name string, nodes int) guardedPool {
	w.T.Helper()
	pool := guardedPool{name: name, object: "-" + name, machines: w.WaitMachines("-"+name, nodes)}
	w.WaitReady("AKSMachinePool", pool.object)
	pool.app = w.PinnedApp(name, pool.machines...)
	pool.pods = pool.app.PodNames()
	return pool
}

// removals are the calls that remove the pool or any of its nodes.
func (p guardedPool) removals(w *harness.World) harness.Requests {
	return w.Writes("DELETE|POST", "/agentPools/"+p.name+`\b`)
}

func (p guardedPool) requireUntouched(w *harness.World) {
	w.T.Helper()
	require.Empty(w.T, p.removals(w).Lines())
	require.Equal(w.T, p.pods, p.app.PodNames())
}

func (p guardedPool) requireDeletedWith(w *harness.World, query string) {
	w.T.Helper()
	w.WaitGone("MachinePool", p.object)
	w.WaitMachines(p.object, 0)
	require.False(w.T, w.Exists("AKSMachinePool", p.object))
	require.Empty(w.T, w.ResourcesMatching("/agentPools/"+p.name+"$"))
	require.NotEmpty(w.T, p.removals(w))
	for _, request := range p.removals(w).Lines() {
		require.Regexp(w.T, "^DELETE .*"+query, request)
	}
}

func TestAKSPoolDeletionFollowsItsBudgetPolicy(t *testing.T) {
	w := newWorld(t, "budgets")
	w.Apply(w.Generate("aks", 2).Plus(w.AKSPool("ignore", 1), w.AKSPool("deadline", 1), w.AKSPool("argo", 2), w.AKSPool("stuck", 1)).
		Edit("AKSMachinePool", "-ignore", ignoreBudgets).
		Edit("AKSMachinePool", "-deadline", "spec: {deletion: {podDisruptionBudgets: IgnoreAfter, ignoreAfterSeconds: 3600}}"))

	step(t, w, "Respect cordons the pool, names the blockers and waits", func(t *testing.T, w *harness.World) {
		pool := guardPool(w, "workers", 2)
		w.Delete("MachinePool", pool.object)
		w.WaitCondition("AKSMachinePool", pool.object, "Deleting", "True BlockedByPodDisruptionBudget", pool.app.Budget, pool.pods[0], pool.pods[1])
		for _, machine := range pool.machines {
			require.True(t, w.Node(machine).Spec.Unschedulable)
		}
		w.Resync()
		pool.requireUntouched(w)

		pool.app.DeleteBudget()
		pool.requireDeletedWith(w, budgetsHonored)
		require.Empty(t, w.Events("Overridden"))
	})

	step(t, w, "Ignore does not wait, and records what it overrode", func(t *testing.T, w *harness.World) {
		pool := guardPool(w, "ignore", 1)
		w.HoldRestarts(func() {
			w.Delete("MachinePool", pool.object)
			w.WaitEvent("Warning PodDisruptionBudgetOverridden AKSMachinePool/", pool.app.Budget, pool.pods[0])
			require.Positive(t, w.Metric("capstan_pdb_overrides_total", w.Name, `pdb="`+pool.app.Budget+`"`))
		})
		pool.requireDeletedWith(w, budgetsIgnored)
	})

	step(t, w, "IgnoreAfter shows a deadline that a restart does not move", func(t *testing.T, w *harness.World) {
		pool := guardPool(w, "deadline", 1)
		w.Delete("MachinePool", pool.object)
		w.WaitCondition("AKSMachinePool", pool.object, "Deleting", pool.app.Budget)
		began := harness.Get[infrav1.AKSMachinePool](w, pool.object).DeletionTimestamp.Time
		shownDeadline := func() time.Time {
			message := w.WaitCondition("AKSMachinePool", pool.object, "Deleting", pool.app.Budget).Message
			deadline, err := time.Parse(time.RFC3339, regexp.MustCompile(`\d{4}-\S+Z`).FindString(message))
			require.NoError(t, err, message)
			return deadline
		}
		before := shownDeadline()
		require.WithinDuration(t, began.Add(time.Hour), before, 30*time.Second)
		w.RestartManager()
		w.Resync()
		require.Equal(t, before, shownDeadline())
		pool.requireUntouched(w)

		wait := time.Since(before.Add(-time.Hour)).Round(time.Second) + 5*time.Second
		w.Patch("AKSMachinePool", pool.object, fmt.Sprintf("spec: {deletion: {ignoreAfterSeconds: %.0f}}", wait.Seconds()))
		pool.requireDeletedWith(w, budgetsIgnored)
		require.False(t, pool.removals(w)[0].Time.Before(before.Add(wait-time.Hour)), "the DELETE came before the deadline")
	})

	step(t, w, "the policy holds under foreground deletion, and editing it frees the deletion", func(_ *testing.T, w *harness.World) {
		pool := guardPool(w, "argo", 2)
		w.Delete("MachinePool", pool.object, harness.Foreground)
		w.WaitCondition("AKSMachinePool", pool.object, "Deleting", "BlockedByPodDisruptionBudget", pool.app.Budget)
		w.Resync()
		pool.requireUntouched(w)

		w.Patch("AKSMachinePool", pool.object, ignoreBudgets)
		pool.requireDeletedWith(w, budgetsIgnored)
	})

	step(t, w, "the last System pool waits and is not drained", func(t *testing.T, w *harness.World) {
		system := w.WaitMachines("-system", 1)[0]
		w.Delete("MachinePool", "-system")
		w.WaitCondition("AKSMachinePool", "-system", "Deleting", "True", "System")
		w.Resync()
		require.False(t, w.Node(system).Spec.Unschedulable)
		require.Empty(t, w.Writes("DELETE|POST", "/agentPools/system").Lines())
	})

	step(t, w, "deleting the Cluster frees waiting pools with one DELETE", func(t *testing.T, w *harness.World) {
		pool := guardPool(w, "stuck", 1)
		w.Delete("MachinePool", pool.object)
		w.WaitCondition("AKSMachinePool", pool.object, "Deleting", pool.app.Budget)

		since := w.Mark()
		w.Delete("Cluster", "")
		w.WaitEmpty()
		require.Len(t, w.Writes("", "/managedClusters/").After(since).Lines(), 1)
		require.Len(t, w.Writes("DELETE", "/managedClusters/[^/]+$").After(since), 1)
	})
}

func TestAKSNodeRemovalFollowsItsBudgetPolicy(t *testing.T) {
	w := newWorld(t, "shrink")
	w.Apply(w.Generate("aks", 2).Plus(w.AKSPool("blind", 1), w.AKSPool("single", 2)))

	step(t, w, "a scale-down waits under Respect until the policy is edited", func(t *testing.T, w *harness.World) {
		pool := guardPool(w, "workers", 2)
		w.Scale("MachinePool", pool.object, 1)
		w.Until("an AKSMachine to name the budget", func() bool { return aksMachineBlocked(w, pool, "BlockedByPodDisruptionBudget", pool.app.Budget) })
		w.Resync()
		pool.requireUntouched(w)
		require.Equal(t, "2", w.Field(w.AgentPoolID(pool.name), "properties", "count"))

		w.HoldRestarts(func() {
			w.Patch("AKSMachinePool", pool.object, ignoreBudgets)
			w.WaitEvent("Warning PodDisruptionBudgetOverridden", pool.app.Budget)
		})
		w.WaitMachines(pool.object, 1)
		w.WaitField(w.AgentPoolID(pool.name), "1", "properties", "count")
		require.Len(t, pool.removals(w).Accepted(), 1)
		require.Len(t, pool.app.Pods(), 1)
	})

	step(t, w, "budgets that cannot be seen are still respected", func(t *testing.T, w *harness.World) {
		pool, single := guardPool(w, "blind", 1), guardPool(w, "single", 2)
		w.Behave(azuresim.Behaviour{DrainMinutes: 2})
		w.SetReachable(false)
		w.Delete("MachinePool", pool.object)
		w.Delete("Machine", single.machines[0].Name)

		w.WaitCondition("AKSMachinePool", pool.object, "Deleting", "PodDrainFailure")
		w.Until("the DELETE to be tried again", func() bool { return len(pool.removals(w).Accepted()) > 1 })
		for _, request := range pool.removals(w) {
			require.Contains(t, request.URL, budgetsHonored)
		}
		require.Equal(t, pool.pods, pool.app.PodNames())
		w.Until("the single node to wait", func() bool { return aksMachineBlocked(w, single, "WorkloadUnreachable") })
		single.requireUntouched(w)

		w.Patch("AKSMachinePool", pool.object, ignoreBudgets)
		w.WaitGone("AKSMachinePool", pool.object)
		removals := pool.removals(w)
		require.Contains(t, removals[len(removals)-1].URL, budgetsIgnored)
		single.requireUntouched(w)
	})
}

func aksMachineBlocked(w *harness.World, pool guardedPool, texts ...string) bool {
	return slices.ContainsFunc(pool.machines, func(machine clusterv1.Machine) bool {
		return harness.Says(w.Condition("AKSMachine", machine.Spec.InfrastructureRef.Name, "Deleting"), texts...)
	})
}
