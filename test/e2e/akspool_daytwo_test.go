//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/harness"
)

func waitReplicas(w *harness.World, pool string, want int32) {
	w.T.Helper()
	w.Until(fmt.Sprintf("spec.replicas to be %d", want), func() bool {
		return ptr.Deref(harness.Get[clusterv1.MachinePool](w, pool).Spec.Replicas, -1) == want
	})
}

func TestAKSPoolCountAndUpgrades(t *testing.T) {
	w := newWorld(t, "daytwo")
	manifest := w.Generate("aks", 2, "KUBERNETES_VERSION=v1.34.1")
	w.Apply(manifest)
	waitAKSPool(w, "-workers", 2)
	id := w.AgentPoolID("workers")
	declared := manifest.Only("MachinePool", "-workers")
	undeclared := declared.Edit("", "", "spec: {replicas: null}")
	autoscale := func(w *harness.World, count int) {
		harness.SimPost(w, "/sim/actions", azuresim.Action{Action: "autoscale", ID: id, Count: count})
		waitReplicas(w, "-workers", int32(count))
		waitAKSPool(w, "-workers", count)
	}
	setAutoscaling := func(w *harness.World, bounds string) {
		w.Patch(aksPool, "-workers", "spec: {autoscaling: "+bounds+"}")
		w.WaitReady(aksPool, "-workers")
	}

	step(t, w, "handing the count over and back, in either order, removes no node", func(t *testing.T, w *harness.World) {
		w.Apply(undeclared)
		waitReplicas(w, "-workers", 2)
		setAutoscaling(w, "{minCount: 1, maxCount: 5}")
		autoscale(w, 3)
		setAutoscaling(w, "null")
		require.Equal(t, "false", w.Field(id, "properties", "enableAutoScaling"))
		w.Apply(declared.Edit("", "", "spec: {replicas: 3}"))

		setAutoscaling(w, "{minCount: 1, maxCount: 5}")
		w.Patch("MachinePool", "-workers", "spec: {replicas: null}")
		waitReplicas(w, "-workers", 3)
		w.Apply(declared)
		setAutoscaling(w, "null")
		waitReplicas(w, "-workers", 3)
		require.Equal(t, "3", w.Field(id, "properties", "count"))
		require.Empty(t, w.Writes("POST", "/deleteMachines").Lines())
	})

	step(t, w, "an external autoscaler's count stands", func(t *testing.T, w *harness.World) {
		since := w.Mark()
		w.Apply(undeclared.Edit("", "", "metadata: {annotations: {cluster.x-k8s.io/replicas-managed-by: external}}"))
		waitReplicas(w, "-workers", 3)
		w.ARM("PUT", id, `{"properties": {"mode": "User", "count": 1}}`)
		waitReplicas(w, "-workers", 1)
		waitAKSPool(w, "-workers", 1)
		require.Empty(t, w.Writes("", "").After(since).Lines())

		w.Apply(declared)
		waitAKSPool(w, "-workers", 2)
	})

	step(t, w, "an autoscaled pool without replicas starts empty", func(t *testing.T, w *harness.World) {
		w.Apply(w.AKSPool("burst", 0).
			Edit("MachinePool", "", "spec: {replicas: null, template: {spec: {version: v1.34.1}}}").
			Edit(aksPool, "", "spec: {autoscaling: {minCount: 0, maxCount: 3}}"))
		w.WaitReady(aksPool, "-burst")
		waitReplicas(w, "-burst", 0)
		require.Equal(t, "0", w.Field(w.AgentPoolID("burst"), "properties", "count"))
	})

	step(t, w, "a pool waits for the control plane, then follows it", func(t *testing.T, w *harness.World) {
		since := w.Mark()
		w.Patch("MachinePool", "-workers", "spec: {template: {spec: {version: v1.34.2}}}")
		w.WaitCondition(aksPool, "-workers", "Ready", "False WaitingForControlPlaneUpgrade", "1.34.1")
		w.Patch("AKSControlPlane", "", "spec: {version: v1.34.2}")
		w.WaitField(id, "1.34.2", "properties", "currentOrchestratorVersion")
		waitAKSPool(w, "-workers", 2)
		writes := w.Writes("", "").After(since)
		require.Len(t, writes.Accepted(), 2, writes.Lines())
		require.Len(t, writes, 2, "writes collided")
		require.Contains(t, writes[1].URL, "/agentPools/workers")
		require.Equal(t, "1.34.1", w.Field(w.AgentPoolID("system"), "properties", "currentOrchestratorVersion"))
	})

	step(t, w, "a node image upgrade is asked for in the manifest", func(t *testing.T, w *harness.World) {
		harness.SimPost(w, "/sim/actions", azuresim.Action{Action: "publish-node-image", ID: w.ManagedClusterID()})
		// Status alone would show the image only hours later. A minimum that is not met makes Capstan look.
		w.Patch(aksPool, "-workers", "spec: {minimumNodeImageVersion: 209901.01.0}")
		var image infrav1.AKSNodeImageStatus
		w.Until("a newer image in status", func() bool {
			image = harness.Get[infrav1.AKSMachinePool](w, "-workers").Status.NodeImage
			return image.Latest != "" && image.Latest != image.Current
		})
		w.Patch(aksPool, "-workers", "spec: {minimumNodeImageVersion: "+image.Latest+"}")
		w.WaitReady(aksPool, "-workers")
		require.Equal(t, image.Latest, harness.Get[infrav1.AKSMachinePool](w, "-workers").Status.NodeImage.Current)
		require.Len(t, w.Writes("POST", "/upgradeNodeImageVersion").Accepted(), 1)
	})

	step(t, w, "nothing fights an upgrade that AKS starts, and nothing is downgraded after it", func(t *testing.T, w *harness.World) {
		waitAKSPool(w, "-workers", 2)
		since, nodes := w.Mark(), len(harness.List[infrav1.AKSMachineList](w).Items)
		harness.SimPost(w, "/sim/actions", azuresim.Action{Action: "auto-upgrade", ID: w.ManagedClusterID(), Version: "1.34.3", Hold: w.Subscription})
		w.Until("the surge node to get an AKSMachine", func() bool { return len(harness.List[infrav1.AKSMachineList](w).Items) > nodes })
		w.Sim("DELETE", "/sim/faults?id="+w.Subscription, "")
		w.WaitField(id, "1.34.3", "properties", "currentOrchestratorVersion")
		w.WaitField(w.ManagedClusterID(), "Succeeded", "properties", "provisioningState")
		waitAKSPool(w, "-workers", 2)
		waitAKSPool(w, "-system", 1)
		require.Empty(t, w.Writes("", "").After(since).Lines())

		w.Scale("MachinePool", "-workers", 3)
		waitAKSPool(w, "-workers", 3)
		require.Contains(t, string(w.Writes("PUT", "").After(since)[0].Body), `"orchestratorVersion":"1.34.3"`)
	})
}
