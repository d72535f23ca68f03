//go:build e2e

package e2e

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/harness"
)

func TestPreservationInAMachineSet(t *testing.T) {
	w := newWorld(t, "keep")
	w.Apply(w.Generate("machineset", 2).Edit("MachineHealthCheck", "-workers", promptChecks))
	machines := waitSet(w, "-workers", 2, anyMember)
	kept, doomed := machines[0], machines[1]
	history := recordMachines(w)

	step(t, w, "when-failed keeps a machine with no gap, while another is replaced", func(t *testing.T, w *harness.World) {
		app := w.PinnedApp("shop", kept)
		app.DeleteBudget()
		agents := runNodeAgents(w, 2)
		askToPreserve(w, kept, "false")
		editNode(w, kept, func(node *corev1.Node) { node.Annotations[infrav1.PreserveAnnotation] = "when-failed" })
		w.SetNodeReady(kept.Spec.ProviderID, false)
		w.SetNodeReady(doomed.Spec.ProviderID, false)
		w.Until("the decision", func() bool { return preserveUntil(w, kept) != "" })
		w.RestartManager()

		waitPreserved(w, kept, "True PreservedFailed", "when-failed")
		w.WaitGone("Machine", doomed.Name)
		waitInService(w, 2, kept)
		w.WaitReady(machineSet, "-workers")
		w.Until("the drain", func() bool { return len(app.Pods()) == 0 })
		require.Equal(t, agents[kept.Name], nodeAgents(w)[kept.Name], "DaemonSet pods stay")
		history.requireNoGap(w, kept)
		require.WithinDuration(t, time.Now().Add(96*time.Hour), parseTime(w, preserveUntil(w, kept)), time.Hour)
		requireKeptForDebugging(t, w, kept)
	})

	step(t, w, "it outlives a rollout and a scale-down", func(_ *testing.T, w *harness.World) {
		w.Scale("MachinePool", "-workers", 1)
		w.Patch("MachinePool", "-workers", "spec: {template: {spec: {version: v1.34.1}}}")
		w.Until("the rollout", func() bool {
			members := setMembers(w, "-workers")
			return len(members) == 2 && members[1].Spec.Version == "v1.34.1"
		})
		waitInService(w, 1, kept)
		w.WaitReady(machineSet, "-workers")
		history.requireNoGap(w, kept)
		w.RequireAtRest()
	})

	step(t, w, "an unreadable expiry warns once and deletes nothing, and a past one has it replaced", func(t *testing.T, w *harness.World) {
		w.HoldRestarts(func() {
			setPreserveUntil(w, kept, "tomorrow")
			w.WaitEvent("Warning InvalidPreserveAnnotation", "RFC 3339")
		})
		w.RestartManager()
		w.Resync()
		require.Equal(t, "tomorrow", preserveUntil(w, kept))
		require.Len(t, w.Events("InvalidPreserveAnnotation"), 1)

		w.HoldRestarts(func() {
			setPreserveUntil(w, kept, time.Now().Add(2*time.Second).Format(time.RFC3339))
			w.WaitEvent("PreservationReleased", kept.Name, "expired")
			require.Positive(t, w.Metric("capstan_preservation_changes_total", w.Namespace, `change="expired"`))
		})
		w.WaitGone("Machine", kept.Name)
		w.WaitGone("Secret", kept.Name+"-boot-log")
	})
	step(t, w, "now keeps a healthy machine, last to go, and expires once", preservationOfAHealthyMachine)
	step(t, w, "a scale-down decides on preservation before it removes an unhealthy machine", preservationDuringAScaleDown)
	step(t, w, "machines that never join are kept, and do not pile up", preservationOfABadImage)
}

func requireKeptForDebugging(t *testing.T, w *harness.World, kept clusterv1.Machine) {
	node := w.Node(kept)
	require.True(t, node.Spec.Unschedulable)
	require.True(t, nodeIsPreserved(node))
	require.Equal(t, "true", node.Annotations[autoscalerShield])
	require.Contains(t, harness.Get[infrav1.CapstanMachineSet](w, "-workers").Spec.ProviderIDList, kept.Spec.ProviderID)
	require.Empty(t, w.Writes("DELETE|PATCH|POST", kept.Name).Lines())
	require.Regexp(t, "when-failed +"+preserveUntil(w, kept), w.Kubectl("", "get", "capstanmachine", kept.Name))
	require.Equal(t, "Cluster", harness.Get[infrav1.CapstanRemediationTemplate](w, "-workers").OwnerReferences[0].Kind)
	w.WaitCondition("CapstanRemediation", kept.Name, "Ready", "True PreservedFailed")
	w.Until("the gauge", func() bool { return w.Metric("capstan_preserved_machines", w.Namespace, `state="failed"`) == 1 })
	requireBootLog(t, w, kept)
}

func requireBootLog(t *testing.T, w *harness.World, machine clusterv1.Machine) {
	w.Until("the boot log", func() bool { return w.Exists("Secret", machine.Name+"-boot-log") })
	require.NotEmpty(t, harness.Get[corev1.Secret](w, machine.Name+"-boot-log").Data[infrav1.BootLogKey])
}

func preservationOfAHealthyMachine(t *testing.T, w *harness.World) {
	elder := waitInService(w, 1)[0]
	w.Scale("MachinePool", "-workers", 2)
	newest := waitInService(w, 1, elder)[0]
	defer w.Fault(azuresim.Fault{Path: "retrieveBootDiagnosticsData", Effect: "reject"})()
	w.HoldRestarts(func() {
		askToPreserve(w, newest, " Now ")
		w.WaitEvent("PreservationStarted", newest.Name)
		w.WaitEvent("BootLogUnavailable", newest.Name)
	})
	waitPreserved(w, newest, "True PreservedHealthy")
	require.False(t, w.Node(newest).Spec.Unschedulable)

	w.Scale("MachinePool", "-workers", 1)
	w.WaitGone("Machine", elder.Name)

	setPreserveUntil(w, newest, time.Now().Format(time.RFC3339))
	waitPreserved(w, newest, "False NotPreserved")
	w.RestartManager()
	w.Resync()
	require.Empty(t, preserveUntil(w, newest))
	require.NotContains(t, w.Node(newest).Annotations, autoscalerShield)
	require.False(t, nodeIsPreserved(w.Node(newest)))
}

func preservationDuringAScaleDown(_ *testing.T, w *harness.World) {
	sick := waitInService(w, 1)[0]
	w.Patch("MachineHealthCheck", "-workers", `spec: {checks: {unhealthyNodeConditions: [{type: Ready, status: "False", timeoutSeconds: 3600}]}}`)
	askToPreserve(w, sick, "when-failed")
	w.SetNodeReady(sick.Spec.ProviderID, false)
	w.WaitCondition("Machine", sick.Name, clusterv1.MachineNodeReadyCondition, "False")
	w.Scale("MachinePool", "-workers", 0)
	waitPreserved(w, sick, "True PreservedFailed")
	w.WaitReady(machineSet, "-workers")

	w.Kubectl("", "annotate", "machine", sick.Name, infrav1.PreserveAnnotation+"-")
	w.WaitGone("Machine", sick.Name)
}

func preservationOfABadImage(t *testing.T, w *harness.World) {
	setPreservation(w, "{maxMachines: 5, maxExtraMachines: 1}")
	w.Sim(http.MethodPost, "/sim/boot-rules", `{"cluster": "$NAME", "name": "-workers-", "effect": "never-join"}`)
	// The webhook allows no start-up timeout under 30 seconds, so the check is on the Machine's condition.
	w.Patch("MachineHealthCheck", "-workers", `spec: {checks: {unhealthyMachineConditions: [{type: NodeReady, status: Unknown, timeoutSeconds: 1}]}}`)
	w.Scale("MachinePool", "-workers", 1)
	w.WaitCondition(machineSet, "-workers", "Ready", "False ReplicasHeldByPreservedMachines")
	machines := w.Machines("-workers")
	require.Len(t, machines, 2)
	for _, machine := range machines {
		waitPreserved(w, machine, "True PreservedFailed", "automatic")
		require.False(t, machine.Status.NodeRef.IsDefined())
		requireBootLog(t, w, machine)
	}

	w.Delete("MachinePool", "-workers")
	w.WaitGone("MachinePool", "-workers")
	require.Empty(t, w.ResourcesMatching("-workers"), "deleting the pool wins")
}

func TestPreservationUnderAMachineDeployment(t *testing.T) {
	w := newWorld(t, "keepmd")
	w.Apply(w.Generate("machinedeployment", 3).Edit("MachineHealthCheck", "-workers", promptChecks))
	machines := w.WaitMachines("-workers", 3)
	history := recordMachines(w)
	var kept []clusterv1.Machine

	step(t, w, "the cap holds when all fail at once", func(_ *testing.T, w *harness.World) {
		setPreservation(w, "{maxMachines: 2, durationSeconds: 3600}")
		for _, machine := range machines {
			w.SetNodeReady(machine.Spec.ProviderID, false)
		}
		w.Until("the first request", func() bool { return len(harness.List[infrav1.CapstanRemediationList](w).Items) > 0 })
		w.RestartManager()
		w.Until("one to be replaced", func() bool {
			kept = slices.DeleteFunc(slices.Clone(machines), func(m clusterv1.Machine) bool { return !w.Exists("Machine", m.Name) })
			return len(kept) == 2
		})
		waitInService(w, 1, kept...)
		setPreservation(w, "{durationSeconds: 1}")
		for _, machine := range kept {
			waitPreserved(w, machine, "True PreservedFailed", "automatic")
			history.requireNoGap(w, machine)
		}
		setPreservation(w, "{durationSeconds: 3600}")
	})

	step(t, w, "lowering the cap releases the earliest expiry, and its stuck drain holds up nobody", func(_ *testing.T, w *harness.World) {
		// A pre-drain hook holds the Machine, with its request, as a blocked drain would.
		w.Patch("Machine", kept[0].Name, "metadata: {annotations: {pre-drain.delete.hook.machine.cluster.x-k8s.io/test: held}}")
		setPreserveUntil(w, kept[1], time.Now().Add(2*time.Hour).Format(time.RFC3339))
		setPreservation(w, "{maxMachines: 1}")
		w.WaitCondition("CapstanRemediation", kept[0].Name, "Ready", "True Replacing")

		next := waitInService(w, 1, kept...)[0]
		w.SetNodeReady(next.Spec.ProviderID, false)
		w.WaitGone("Machine", next.Name)
		w.Patch("Machine", kept[0].Name, "metadata: {annotations: {pre-drain.delete.hook.machine.cluster.x-k8s.io/test: null}}")
		w.WaitGone("Machine", kept[0].Name)
	})

	step(t, w, "recovery undoes only what Capstan did", func(t *testing.T, w *harness.World) {
		automatic, manual := kept[1], waitInService(w, 2, kept...)[0]
		editNode(w, manual, func(node *corev1.Node) {
			node.Spec.Unschedulable = true
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, autoscalerShield, "true")
		})
		askToPreserve(w, manual, "yes")
		waitPreserved(w, manual, "False InvalidPreserveAnnotation", `"now", "when-failed" or "false"`)
		w.SetNodeReady(manual.Spec.ProviderID, false)
		waitPreserved(w, manual, "True PreservedFailed", "when-failed")

		for _, machine := range []clusterv1.Machine{automatic, manual} {
			w.SetNodeReady(machine.Spec.ProviderID, true)
		}
		for _, machine := range []clusterv1.Machine{automatic, manual} {
			waitPreserved(w, machine, "False")
			w.WaitCondition("Machine", machine.Name, clusterv1.MachineHealthCheckSucceededCondition, "True")
			w.Until("the Node to be released", func() bool { return !nodeIsPreserved(w.Node(machine)) })
			node := w.Node(machine)
			require.Equal(t, machine.Name == manual.Name, node.Spec.Unschedulable)
			require.Equal(t, machine.Name == manual.Name, node.Annotations[autoscalerShield] == "true")
			require.NotContains(t, harness.Get[clusterv1.Machine](w, machine.Name).Annotations, clusterv1.MachineSkipRemediationAnnotation)
			require.Empty(t, preserveUntil(w, machine))
		}
	})

	step(t, w, "deleting the Machine or the Cluster wins", func(_ *testing.T, w *harness.World) {
		machines := waitInService(w, 3)
		for _, machine := range machines[:2] {
			askToPreserve(w, machine, "now")
			waitPreserved(w, machine, "True")
		}
		w.Delete("Machine", machines[0].Name)
		w.WaitGone("Machine", machines[0].Name)
		w.Delete("Cluster", "")
		w.WaitEmpty()
	})
}
