//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/harness"
)

// reshapeAKSPool points a pool at a new template of the given size.
func reshapeAKSPool(w *harness.World, pool, size string) {
	w.T.Helper()
	name := strings.ToLower(strings.ReplaceAll(size, "_", "-"))
	w.Apply(w.Parse(fmt.Sprintf(`{"apiVersion": "infrastructure.cluster.x-k8s.io/v1beta1", "kind": "AKSMachineTemplate",
		"metadata": {"name": %q}, "spec": {"template": {"spec": {"vmSize": %q}}}}`, name, size)))
	w.Patch(aksPool, pool, "spec: {templateRef: {name: "+name+"}}")
}

// waitAgentPools waits until a pool spans agent pools of the given sizes, newest first, and returns their names.
func waitAgentPools(w *harness.World, pool string, sizes ...string) (names []string) {
	w.T.Helper()
	w.Eventually(fmt.Sprintf("agent pools of sizes %v", sizes), func() error {
		var seen []string
		names = nil
		for _, agentPool := range harness.Get[infrav1.AKSMachinePool](w, pool).Status.Pools {
			seen, names = append(seen, agentPool.VMSize), append(names, agentPool.Name)
		}
		require.LessOrEqual(w.T, len(seen), 2)
		if !slices.Equal(seen, sizes) {
			return fmt.Errorf("%v", seen)
		}
		return nil
	})
	return names
}

// countPods returns how many pods an app has had, from now until the step ends.
func countPods(w *harness.World, app *harness.App) func() int32 {
	var made atomic.Int32
	ctx, stop := context.WithCancel(w.Ctx)
	w.T.Cleanup(stop)
	w.FollowWorkload(ctx, &corev1.PodList{}, func(event watch.EventType, _ client.Object) {
		if event == watch.Added {
			made.Add(1)
		}
	}, func(err error) { w.T.Errorf("watching the pods: %v", err) }, client.MatchingLabels{"app": app.Name})
	return made.Load
}

func TestAKSPoolReplacement(t *testing.T) {
	const d2, d4, d8, e2 = "Standard_D2s_v5", "Standard_D4s_v5", "Standard_D8s_v5", "Standard_E2s_v5"
	w := newWorld(t, "replace")
	manifest := w.Generate("aks", 2, "AZURE_NODE_MACHINE_TYPE="+d4).Edit("AKSMachineTemplate", "-workers", `spec: {template: {spec: {zones: ["1", "2"]}}}`)
	w.Apply(manifest)
	workers := waitAKSPool(w, "-workers", 2)
	original := "spec: {templateRef: {name: $NAME-workers}}"

	step(t, w, "Cluster API shows each node's zone and addresses", func(_ *testing.T, w *harness.World) {
		w.Until("a Machine with addresses in each zone", func() bool {
			var zones []string
			for _, machine := range w.Machines("-workers") {
				if len(machine.Status.Addresses) > 0 {
					zones = append(zones, machine.Status.FailureDomain)
				}
			}
			return slices.Contains(zones, "1") && slices.Contains(zones, "2")
		})
	})

	step(t, w, "a dry run is a plan", func(t *testing.T, w *harness.World) {
		said, err := w.DryRun(manifest.Only(aksPool, "-workers").Edit("", "",
			`spec: {templateRef: null, machine: {vmSize: Standard_D4s_v5, zones: ["1"]}, deletion: {podDisruptionBudgets: Ignore}}`))
		require.NoError(t, err)
		for _, want := range []string{"replaces 2 nodes", "Zones dropped: 2.", "weakens", "podDisruptionBudgets: Ignore"} {
			require.Contains(t, said, want)
		}
	})

	step(t, w, "a failed new pool leaves the old untouched, and a revert cleans up", func(t *testing.T, w *harness.World) {
		since := w.Mark()
		lift := w.Fault(azuresim.Fault{Method: "PUT", Path: "/agentPools/", Effect: "fail-operation", Code: "AllocationFailed"})
		reshapeAKSPool(w, "-workers", d8)
		w.WaitCondition(aksPool, "-workers", "Ready", "False AgentPoolFailed", "AllocationFailed")
		require.False(t, w.Node(workers[0]).Spec.Unschedulable)

		w.Patch(aksPool, "-workers", original)
		waitAgentPools(w, "-workers", d4)
		lift()
		require.ElementsMatch(t, aksProviderIDs(workers), aksProviderIDs(waitAKSPool(w, "-workers", 2)))
		require.Empty(t, w.Writes("", `/agentPools/workers\b`).After(since).Lines())
	})

	step(t, w, "a revert in the middle of the drain reopens the old pool", func(t *testing.T, w *harness.World) {
		held := w.PinnedApp("held", workers[0])
		reshapeAKSPool(w, "-workers", d8)
		w.WaitCondition(aksPool, "-workers", "Deleting", held.Budget)
		require.True(t, w.Node(workers[1]).Spec.Unschedulable)

		w.Patch(aksPool, "-workers", original)
		waitAgentPools(w, "-workers", d4)
		require.ElementsMatch(t, aksProviderIDs(workers), aksProviderIDs(waitAKSPool(w, "-workers", 2)))
		require.False(t, w.Node(workers[1]).Spec.Unschedulable)
		held.DeleteBudget()
	})

	step(t, w, "workloads move once, through a second change, a restart and a pruned template", func(t *testing.T, w *harness.World) {
		app := w.App("moving", 2, 1, corev1.PodSpec{NodeSelector: map[string]string{infrav1.AKSPoolLabel: w.Name + "-workers"}})
		pods := app.PodNames()
		lift := w.Fault(azuresim.Fault{Method: "PUT", Path: "/agentPools/", Effect: "hold"})
		reshapeAKSPool(w, "-workers", d8)
		w.Delete("AKSMachineTemplate", "-workers")
		waitAgentPools(w, "-workers", d8, d4)
		reshapeAKSPool(w, "-workers", d2)
		w.RestartManager()
		w.WaitCondition(aksPool, "-workers", "RollingOut", "True", "in favour of workers")
		liftLast := w.Fault(azuresim.Fault{Method: "PUT", Path: "/agentPools/", Effect: "hold"})
		lift()
		waitAgentPools(w, "-workers", d2, d4)
		require.Equal(t, pods, app.PodNames(), "pods moved before their last home was ready")

		liftLast()
		name := waitAgentPools(w, "-workers", d2)[0]
		waitAKSPool(w, "-workers", 2)
		w.Until("both pods to run on the new pool", func() bool {
			moved := app.Pods()
			return len(moved) == 2 && strings.Contains(moved[0].Spec.NodeName, name) && strings.Contains(moved[1].Spec.NodeName, name)
		})
		deletes := w.Writes("DELETE", `/agentPools/workers\b`).Accepted()
		require.Len(t, deletes, 1)
		require.Contains(t, deletes[0].URL, "ignore-pod-disruption-budget=false")
	})

	step(t, w, "an autoscaled pool is replaced at its live size, with the old autoscaler off first", func(t *testing.T, w *harness.World) {
		w.Patch(aksPool, "-workers", "spec: {autoscaling: {minCount: 1, maxCount: 5}}")
		w.WaitReady(aksPool, "-workers")
		old := waitAgentPools(w, "-workers", d2)[0]
		harness.SimPost(w, "/sim/actions", azuresim.Action{Action: "autoscale", ID: w.AgentPoolID(old), Count: 3})
		held := w.PinnedApp("heldtoo", w.WaitMachines("-workers", 3)[0])

		reshapeAKSPool(w, "-workers", e2)
		blocked := w.WaitCondition(aksPool, "-workers", "Deleting", held.Budget)
		require.Equal(t, "false", w.Field(w.AgentPoolID(old), "properties", "enableAutoScaling"), blocked.Message)
		w.RestartManager()
		held.DeleteBudget()
		id := w.AgentPoolID(waitAgentPools(w, "-workers", e2)[0])
		workers = waitAKSPool(w, "-workers", 3)
		require.Equal(t, "3", w.Field(id, "properties", "count"))
		require.Equal(t, "5", w.Field(id, "properties", "maxCount"))
	})

	step(t, w, "batches fit a quota that two whole pools do not, and move each pod once", func(t *testing.T, w *harness.World) {
		old := waitAgentPools(w, "-workers", e2)[0]
		// These pods would rather stay in the old pool, so only its taint sends them to the new one.
		app := w.App("homesick", 6, 3, corev1.PodSpec{
			NodeSelector: map[string]string{infrav1.AKSPoolLabel: w.Name + "-workers"},
			Affinity: &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{
				Weight: 100, Preference: corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{
					{Key: corev1.LabelInstanceTypeStable, Operator: corev1.NodeSelectorOpIn, Values: []string{e2}},
				}},
			}}}},
		})
		podsMade := countPods(w, app)

		// The cluster uses 10 vCPUs. Each new node takes 4, and each old one frees 2.
		w.Behave(azuresim.Behaviour{CoreQuota: 18})
		defer w.Behave(azuresim.Behaviour{})
		reshapeAKSPool(w, "-workers", d4)
		w.WaitCondition(aksPool, "-workers", "Ready", "Total Regional vCPUs", "4 vCPUs short", "maxSurge that fits is 1")
		w.Patch(aksPool, "-workers", "spec: {replacement: {maxSurge: 1}}")
		id := w.AgentPoolID(waitAgentPools(w, "-workers", d4)[0])
		workers = waitAKSPool(w, "-workers", 3)
		w.Until("all pods to run again", func() bool { return len(app.Pods()) == 6 && podsMade() >= 12 })
		require.EqualValues(t, 12, podsMade(), "a pod moved twice")
		require.Len(t, w.Writes("POST", "/agentPools/"+old+"/deleteMachines").Accepted(), 2)
		require.Equal(t, "5", w.Field(id, "properties", "maxCount"))
	})

	step(t, w, "the only System pool is replaced", func(t *testing.T, w *harness.World) {
		reshapeAKSPool(w, "-system", e2)
		id := w.AgentPoolID(waitAgentPools(w, "-system", e2)[0])
		waitAKSPool(w, "-system", 1)
		require.Equal(t, "System", w.Field(id, "properties", "mode"))
		require.Len(t, w.ResourcesMatching("/agentPools/[^/]+$"), 2)
	})

	step(t, w, "a management cluster that knows nothing takes the replaced pools back with no write", func(t *testing.T, w *harness.World) {
		since := w.Mark()
		w.Patch("CapstanCluster", "", "spec: {deletion: {azureResources: Orphan}}")
		w.Delete("Cluster", "")
		w.WaitNoObjects()
		w.Until("the templates to go with their Cluster", func() bool { return len(harness.List[infrav1.AKSMachineTemplateList](w).Items) == 0 })
		w.Apply(manifest.
			Edit("AKSMachineTemplate", "", "spec: {template: {spec: {zones: null, vmSize: "+e2+"}}}").
			Edit("AKSMachineTemplate", "-workers", "spec: {template: {spec: {vmSize: "+d4+"}}}").
			Edit("MachinePool", "-workers", "spec: {replicas: null}").
			Edit(aksPool, "-workers", "spec: {autoscaling: {minCount: 1, maxCount: 5}}"))
		require.ElementsMatch(t, aksProviderIDs(workers), aksProviderIDs(waitAKSPool(w, "-workers", 3)))
		waitAKSPool(w, "-system", 1)
		w.RequireAtRest()
		require.Empty(t, w.Writes("", "").After(since).Lines())
	})
}
