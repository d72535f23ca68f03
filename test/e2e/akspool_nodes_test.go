//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/harness"
)

const aksPool = "AKSMachinePool"

func aksProviderIDs(machines []clusterv1.Machine) []string {
	var ids []string
	for _, machine := range machines {
		ids = append(ids, machine.Spec.ProviderID)
	}
	return ids
}

// waitAKSPool waits until a pool has so many ready Machines, and Azure and Capstan are done with it.
func waitAKSPool(w *harness.World, name string, count int) []clusterv1.Machine {
	w.T.Helper()
	w.WaitMachines(name, count)
	w.WaitReady(aksPool, name)
	return w.WaitMachines(name, count)
}

// replaceAKSNode deletes a Machine and waits until its pool is whole again.
func replaceAKSNode(w *harness.World, pool string, machine clusterv1.Machine, count int) []clusterv1.Machine {
	w.T.Helper()
	w.Delete("Machine", machine.Name)
	w.WaitGone("Machine", machine.Name)
	return waitAKSPool(w, pool, count)
}

func TestAKSPoolNodes(t *testing.T) {
	w := newWorld(t, "nodes")
	w.Apply(w.Generate("aks", 3))
	workers, workersID := waitAKSPool(w, "-workers", 3), w.AgentPoolID("workers")

	step(t, w, "each node is a Machine, and the Cluster owns the template", func(t *testing.T, w *harness.World) {
		listed := func() []string { return harness.Get[clusterv1.MachinePool](w, "-workers").Spec.ProviderIDList }
		w.Until("Cluster API to copy the provider IDs", func() bool { return len(listed()) == len(workers) })
		require.ElementsMatch(t, aksProviderIDs(workers), listed())
		for _, machine := range workers {
			require.Equal(t, w.Name+"-workers", w.Node(machine).Labels[infrav1.AKSPoolLabel])
			w.WaitReady("AKSMachine", machine.Name)
		}
		owners := harness.Get[infrav1.AKSMachineTemplate](w, "-workers").OwnerReferences
		require.Len(t, owners, 1)
		require.Equal(t, "Cluster", owners[0].Kind)
	})

	step(t, w, "the MachinePool's counts follow its Machines", func(_ *testing.T, w *harness.World) {
		waitCounted := func(want int32) {
			w.Until(fmt.Sprintf("%d ready and available replicas", want), func() bool {
				status := harness.Get[clusterv1.MachinePool](w, "-workers").Status
				return ptr.Deref(status.ReadyReplicas, 0) == want && ptr.Deref(status.AvailableReplicas, 0) == want
			})
		}
		waitCounted(3)
		w.SetNodeReady(workers[0].Spec.ProviderID, false)
		waitCounted(2)
		w.WaitCondition(aksPool, "-workers", "Ready", "False AKSNodesNotReady", "2 of 3")
		w.SetNodeReady(workers[0].Spec.ProviderID, true)
		waitCounted(3)
	})

	step(t, w, "deleting a Machine drains it, removes that node and restores the count", func(t *testing.T, w *harness.World) {
		victim := workers[1]
		app := w.PinnedApp("held", victim)
		w.Delete("Machine", victim.Name)
		w.WaitCondition("AKSMachine", victim.Name, "Deleting", app.Budget)
		require.Empty(t, w.Writes("POST", "/deleteMachines"))

		app.DeleteBudget()
		w.WaitGone("Machine", victim.Name)
		after := waitAKSPool(w, "-workers", 3)
		require.Subset(t, aksProviderIDs(after), []string{workers[0].Spec.ProviderID, workers[2].Spec.ProviderID})
		require.NotContains(t, aksProviderIDs(after), victim.Spec.ProviderID)
		deletions := w.Writes("POST", "/deleteMachines").Accepted()
		require.Len(t, deletions, 1)
		require.JSONEq(t, fmt.Sprintf(`{"machineNames": [%q]}`, victim.Status.NodeRef.Name), string(deletions[0].Body))
		workers = after
	})

	step(t, w, "a System pool's last node gets its replacement first", func(t *testing.T, w *harness.World) {
		since := w.Mark()
		replaceAKSNode(w, "-system", waitAKSPool(w, "-system", 1)[0], 1)
		writes := w.Writes("", "/agentPools/system").After(since).Accepted()
		require.Len(t, writes, 2, writes.Lines())
		require.Contains(t, string(writes[0].Body), `"count":2`)
		require.Contains(t, writes[1].URL, "deleteMachines")
	})

	step(t, w, "a node that AKS replaces loses its Machine", func(t *testing.T, w *harness.World) {
		since := w.Mark()
		harness.SimPost(w, "/sim/actions", azuresim.Action{Action: "replace-node", ID: workers[0].Spec.ProviderID})
		w.WaitGone("Machine", workers[0].Name)
		workers = waitAKSPool(w, "-workers", 3)
		require.Empty(t, w.Writes("", "").After(since).Lines())
	})

	step(t, w, "labels, taints and tags change in place", func(t *testing.T, w *harness.World) {
		w.HoldRestarts(func() {
			w.Patch(aksPool, "-workers", "spec: {nodeLabels: {team: a}, tags: {cost: b}, nodeTaints: [{key: k, value: v, effect: PreferNoSchedule}]}")
			w.WaitEvent("Updated", "nodeLabels.team", "nodeTaints", "tags.cost")
		})
		w.Until("the Node to have the label and the taint", func() bool {
			node := w.Node(workers[0])
			return node.Labels["team"] == "a" && slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == "k" })
		})
		w.WaitField(workersID, "b", "properties", "tags", "cost")

		w.Patch(aksPool, "-workers", "spec: {nodeLabels: null, tags: null, nodeTaints: null}")
		w.WaitReady(aksPool, "-workers")
		for _, path := range [][]string{{"tags", "cost"}, {"nodeLabels", "team"}, {"nodeTaints"}} {
			require.Empty(t, w.Field(workersID, append([]string{"properties"}, path...)...), path)
		}
		require.ElementsMatch(t, aksProviderIDs(workers), aksProviderIDs(w.Machines("-workers")))
	})

	step(t, w, "a scale-down takes the marked node, and goes to zero", func(t *testing.T, w *harness.World) {
		since := w.Mark()
		w.Patch("Machine", workers[0].Name, `metadata: {annotations: {cluster.x-k8s.io/delete-machine: ""}}`)
		w.Scale("MachinePool", "-workers", 2)
		require.ElementsMatch(t, aksProviderIDs(workers[1:]), aksProviderIDs(waitAKSPool(w, "-workers", 2)))
		// This way leaves replicas without a manager, as Cluster API's default has none.
		w.Kubectl("", "scale", "machinepool", w.Name+"-workers", "--replicas=0")
		waitAKSPool(w, "-workers", 0)
		require.Equal(t, "0", w.Field(workersID, "properties", "count"))
		require.Empty(t, w.Writes("PUT", "").After(since).Lines(), "a lower count would let Azure choose the nodes")
		w.Until("the MachinePool to count no node", func() bool {
			return ptr.Deref(harness.Get[clusterv1.MachinePool](w, "-workers").Status.Replicas, -1) == 0
		})
	})

	step(t, w, "the cluster autoscaler's calls scale it from zero and back", autoscaleFromZero)

	step(t, w, "a refusal and a failure are shown and pass by themselves", func(_ *testing.T, w *harness.World) {
		lift := w.Fault(azuresim.Fault{Method: "PUT", Path: "/agentPools/workers", Effect: "reject", Status: 403, Code: "RequestDisallowedByPolicy"})
		w.Scale("MachinePool", "-workers", 2)
		w.WaitCondition(aksPool, "-workers", "Ready", "False AzureRefused", "RequestDisallowedByPolicy")
		liftFailure := w.Fault(azuresim.Fault{Method: "PUT", Path: "/agentPools/workers", Effect: "fail-operation", Code: "AllocationFailed"})
		lift()
		w.WaitCondition(aksPool, "-workers", "Ready", "False AgentPoolFailed", "AllocationFailed")
		liftFailure()
		workers = waitAKSPool(w, "-workers", 2)
		w.WaitField(workersID, "Succeeded", "properties", "provisioningState")
	})

	step(t, w, "a scale-down ends if Azure refills the nodes that it is told to delete", func(_ *testing.T, w *harness.World) {
		w.Behave(azuresim.Behaviour{DeleteMachinesKeepsCount: true})
		w.Scale("MachinePool", "-workers", 1)
		w.WaitField(workersID, "1", "properties", "count")
		workers = waitAKSPool(w, "-workers", 1)
		w.Behave(azuresim.Behaviour{})
	})

	step(t, w, "a pool that is not ours is a conflict, and one of ours that vanishes is made again", func(t *testing.T, w *harness.World) {
		w.ARM("PUT", w.AgentPoolID("theirs"), `{"properties": {"mode": "User", "count": 0, "vmSize": "Standard_D2s_v5"}}`)
		w.Apply(w.AKSPool("theirs", 1))
		w.WaitCondition(aksPool, "-theirs", "Ready", "False Conflict")
		w.Delete("MachinePool", "-theirs")
		w.WaitGone(aksPool, "-theirs")
		require.Empty(t, w.Writes("", "/agentPools/theirs").Lines())

		w.ARM("DELETE", workersID, "")
		w.WaitGone("Machine", workers[0].Name)
		workers = waitAKSPool(w, "-workers", 1)
		require.Equal(t, "Succeeded", w.Field(w.AgentPoolID("theirs"), "properties", "provisioningState"))
	})
}

func TestAKSPoolOrphan(t *testing.T) {
	w := newWorld(t, "orphanpool")
	manifest := w.Generate("aks", 2)
	pool := manifest.Only("", "-workers")
	w.Apply(manifest)
	workers := waitAKSPool(w, "-workers", 2)
	app := w.PinnedApp("kept", workers...)
	pods, since := app.PodNames(), w.Mark()

	takeBack := func(t *testing.T, w *harness.World) {
		w.WaitGone("MachinePool", "-workers")
		w.WaitMachines("-workers", 0)
		w.Apply(pool.Edit(aksPool, "", "spec: {deletion: {azureResources: Orphan}}"))
		require.ElementsMatch(t, aksProviderIDs(workers), aksProviderIDs(waitAKSPool(w, "-workers", 2)))
		for _, machine := range workers {
			require.False(t, w.Node(machine).Spec.Unschedulable)
		}
		require.Equal(t, pods, app.PodNames())
		require.Empty(t, w.Writes("", "").After(since).Lines())
	}
	step(t, w, "it frees a stuck deletion and reopens the nodes", func(t *testing.T, w *harness.World) {
		w.Delete("MachinePool", "-workers")
		w.WaitCondition(aksPool, "-workers", "Deleting", app.Budget)
		w.HoldRestarts(func() {
			w.Patch(aksPool, "-workers", "spec: {deletion: {azureResources: Orphan}}")
			w.WaitEvent("Orphaned", "agent pools workers")
		})
		takeBack(t, w)
	})
	step(t, w, "a foreground prune evicts nothing", func(t *testing.T, w *harness.World) {
		app.DeleteBudget()
		w.Delete("MachinePool", "-workers", harness.Foreground)
		takeBack(t, w)
	})
	step(t, w, "a scale-down still removes its node", func(t *testing.T, w *harness.World) {
		w.Scale("MachinePool", "-workers", 1)
		waitAKSPool(w, "-workers", 1)
		require.Equal(t, "1", w.Field(w.AgentPoolID("workers"), "properties", "count"))
	})
}

func TestAKSPoolBadInput(t *testing.T) {
	w := newWorld(t, "badpool")
	manifest := w.AKSPool("a", 1)
	pool, template := manifest.Only(aksPool, ""), manifest.Only("AKSMachineTemplate", "")
	refused := func(m harness.Manifest, patch, want string) {
		t.Helper()
		_, err := w.DryRun(m.Edit("", "", patch))
		assert.ErrorContains(t, err, want, patch)
	}
	for patch, want := range map[string]string{
		"{poolName: My-Pool}":                                     "at most 12 lower-case letters and digits",
		"{poolName: thirteenchars}":                               "spec.poolName",
		"{machine: {vmSize: Standard_D2s_v5}}":                    "exactly one of templateRef and machine",
		"{templateRef: null}":                                     "exactly one of templateRef and machine",
		"{deletion: {podDisruptionBudgets: IgnoreAfter}}":         "set ignoreAfterSeconds",
		"{deletion: {ignoreAfterSeconds: 5}}":                     "remove it, or set that policy",
		"{autoscaling: {minCount: 3, maxCount: 2}}":               "minCount is above maxCount",
		"{mode: System, autoscaling: {minCount: 0, maxCount: 2}}": "a System pool needs a node",
		"{nodeLabels: {kubernetes.azure.com/mode: x}}":            "reserved",
		"{tags: {capstan-pool: x}}":                               "reserved",
		"{replacement: {maxSurge: 0}}":                            "a number from 1 to 1000",
		"{replacement: {maxSurge: 101%}}":                         "a percentage from 1% to 100%",
		"{upgrade: {maxSurge: lots}}":                             "maxSurge must be",
		"{upgrade: {maxUnavailable: lots}}":                       "maxUnavailable must be",
		"{upgrade: {maxSurge: 10%, maxUnavailable: 10%}}":         "remove maxSurge or maxUnavailable",
		"{mode: System, upgrade: {maxUnavailable: 10%}}":          "a System pool always surges",
		"{minimumNodeImageVersion: latest}":                       "status.nodeImage.latest",
	} {
		refused(pool, "spec: "+patch, want)
	}
	w.HoldRestarts(func() {
		refused(pool, "spec: {patch: {properties: {scaleDwonMode: Delete}}}", "scaleDwonMode is not a field")
		refused(template, "spec: {template: {spec: {patch: {properties: {count: 2}}}}}", "set the MachinePool's replicas")
	})

	w.Apply(pool.Plus(template))
	refused(pool, "spec: {poolName: b}", "poolName cannot be added, changed or removed")
	refused(template, "spec: {template: {spec: {vmSize: Standard_D8s_v5}}}", "create one with another name")
}
