//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/harness"
)

func waitAKSControlPlaneVersion(w *harness.World, version string) {
	w.T.Helper()
	w.Until("the control plane to run "+version, func() bool { return harness.Get[infrav1.AKSControlPlane](w, "").RunningVersion() == version })
}

// waitAgentPoolSettled waits until a property of an agent pool has a value and the operation that set it has ended.
func waitAgentPoolSettled(w *harness.World, pool, want string, property ...string) {
	w.T.Helper()
	w.WaitField(w.AgentPoolID(pool), want, append([]string{"properties"}, property...)...)
	w.WaitField(w.AgentPoolID(pool), "Succeeded", "properties", "provisioningState")
}

func TestAKSClusterUpgradeAndPower(t *testing.T) {
	w := newWorld(t, "aks-power")

	step(t, w, "a creation that fails is resubmitted", func(t *testing.T, w *harness.World) {
		lift := w.Fault(azuresim.Fault{Method: "PUT", Path: aksClusterPath, Effect: azuresim.FailOperation})
		w.Apply(aksSystemOnly(w, "KUBERNETES_VERSION=v1.32.5"))
		w.WaitCondition(aksControlPlane, "", "Ready", "False ManagedClusterFailed")
		assert.Nil(t, harness.Get[infrav1.AKSControlPlane](w, "").Status.Initialization.ControlPlaneInitialized)
		lift()
		w.WaitReady(aksControlPlane, "")
		w.WaitReady("AKSMachinePool", "-system")
	})

	step(t, w, "a skipped minor is refused with the path", func(t *testing.T, w *harness.World) {
		mark := w.Mark()
		w.Patch(aksControlPlane, "", "spec: {version: v1.35.1}")
		w.WaitCondition(aksControlPlane, "", "Ready", "False MinorVersionSkipped", "v1.33, then v1.34, then v1.35.1")
		assert.Empty(t, w.Writes("", "").After(mark).Lines())
	})

	step(t, w, "the control plane goes first and alone", func(t *testing.T, w *harness.World) {
		mark := w.Mark()
		release := w.Fault(azuresim.Fault{Method: "PUT", Path: aksClusterPath, Effect: azuresim.Hold})
		w.Patch("MachinePool", "-system", "spec: {template: {spec: {version: v1.33.2}}}")
		w.Patch(aksControlPlane, "", "spec: {version: 1.33.2}")
		w.WaitCondition(aksControlPlane, "", "Ready", "False ControlPlaneUpgrading")
		assert.Equal(t, "v1.32.5", harness.Get[infrav1.AKSControlPlane](w, "").RunningVersion())
		writes := w.Writes("", "").After(mark)
		require.Len(t, writes, 1)
		assert.Contains(t, string(writes[0].Body), `"kubernetesVersion":"1.33.2"`)
		assert.NotContains(t, string(writes[0].Body), "agentPoolProfiles")

		release()
		waitAKSControlPlaneVersion(w, "v1.33.2")
		waitAgentPoolSettled(w, "system", "1.33.2", "currentOrchestratorVersion")
		assert.Len(t, w.Writes("", "").After(mark).Lines(), 2)
	})

	step(t, w, "no downgrade follows Azure's own upgrade", func(t *testing.T, w *harness.World) {
		w.Sim(http.MethodPost, "/sim/actions", fmt.Sprintf(`{"action": "auto-upgrade", "id": %q, "version": "1.33.6"}`, w.ManagedClusterID()))
		mark := w.Mark()
		w.Patch(aksControlPlane, "", "spec: {tier: Standard}")
		w.WaitReady(aksControlPlane, "")
		waitAKSControlPlaneVersion(w, "v1.33.6")
		writes := w.Writes("", "").After(mark)
		require.Len(t, writes, 1)
		assert.Contains(t, string(writes[0].Body), `"kubernetesVersion":"1.33.6"`)
	})

	step(t, w, "nothing else is written while it is stopped or starting", func(t *testing.T, w *harness.World) {
		mark := w.Mark()
		w.Patch(aksControlPlane, "", "spec: {powerState: Stopped}")
		w.WaitCondition(aksControlPlane, "", "Ready", "True ManagedClusterStopped")
		w.WaitCondition(aksControlPlane, "", "Available", "False ManagedClusterStopped")
		stopped := w.Machines("-system")[0].Name
		w.WaitCondition("Machine", stopped, "InfrastructureReady", "False ManagedClusterStopped")
		w.WaitCondition("Machine", stopped, "Ready", "False")
		w.Patch("AKSMachinePool", "-system", "spec: {nodeLabels: {step: two}}")
		w.Scale("MachinePool", "-system", 2)
		w.WaitCondition("AKSMachinePool", "-system", "Ready", "ManagedClusterStopped")

		release := w.Fault(azuresim.Fault{Method: "POST", Path: "/start$", Effect: azuresim.Hold})
		w.Patch(aksControlPlane, "", "spec: {powerState: null, tier: null}")
		w.WaitCondition(aksControlPlane, "", "Ready", "False ManagedClusterStopped", "Starting")
		w.Resync()
		assert.Equal(t, infrav1.AKSStarting, harness.Get[infrav1.AKSControlPlane](w, "").Status.PowerState)
		writes := w.Writes("", "").After(mark).Lines()
		require.Len(t, writes, 2)
		assert.Contains(t, writes[0], "/stop?")
		assert.Contains(t, writes[1], "/start?")

		release()
		w.WaitReady(aksControlPlane, "")
		waitAgentPoolSettled(w, "system", "two", "nodeLabels", "step")
		waitAgentPoolSettled(w, "system", "2", "count")
		w.WaitMachines("-system", 2)
		assert.Equal(t, "Free", w.Field(w.ManagedClusterID(), "sku", "tier"))
		all := w.Writes("", "").After(mark)
		assert.Equal(t, all.Lines(), all.Accepted().Lines(), "no write collides")
	})

	step(t, w, "a stop by hand stays, and deletion still works", func(t *testing.T, w *harness.World) {
		w.ARM(http.MethodPost, w.ManagedClusterID()+"/stop", "")
		mark := w.Mark()
		w.Patch(aksControlPlane, "", "spec: {tier: Standard}")
		w.WaitCondition(aksControlPlane, "", "Ready", "False ManagedClusterStopped", "outside Capstan")
		assert.Empty(t, w.Writes("", "").After(mark).Lines())

		w.Delete("Cluster", "")
		w.WaitEmpty()
		assert.Len(t, w.Writes("", "/managedClusters/").After(mark).Lines(), 1)
	})
}

func TestAKSClusterClass(t *testing.T) {
	w := newWorld(t, "aks-class")
	manifest := w.Generate("aks-topology", 1, "KUBERNETES_VERSION=v1.33.2")
	w.Apply(manifest)
	waitPools := func(w *harness.World, version string) {
		waitAgentPoolSettled(w, "system", version, "currentOrchestratorVersion")
		waitAgentPoolSettled(w, "workers", version, "currentOrchestratorVersion")
		w.WaitCondition("Cluster", "", "TopologyReconciled", "True")
		for _, pool := range harness.List[infrav1.AKSMachinePoolList](w).Items {
			w.WaitReady("AKSMachinePool", pool.Name)
		}
	}

	step(t, w, "the flavor comes up", func(t *testing.T, w *harness.World) {
		waitPools(w, "1.33.2")
		w.WaitCondition("Cluster", "", "Available", "True")
		assert.Equal(t, "System", w.Field(w.AgentPoolID("system"), "properties", "mode"))
		for _, pool := range harness.List[clusterv1.MachinePoolList](w).Items {
			assert.Equal(t, new(""), pool.Spec.Template.Spec.Bootstrap.DataSecretName)
			w.WaitMachines(pool.Name, 1)
		}
	})

	step(t, w, "the topology's version rolls the control plane and then the pools", func(t *testing.T, w *harness.World) {
		mark := w.Mark()
		w.Patch("Cluster", "", "spec: {topology: {version: v1.34.1}}")
		waitPools(w, "1.34.1")
		writes := w.Writes("", "").After(mark).Lines()
		require.Len(t, writes, 3)
		assert.NotContains(t, writes[0], "agentPools")
	})

	step(t, w, "an orphaned cluster is taken back, though its objects get new names", func(t *testing.T, w *harness.World) {
		variables := harness.Get[clusterv1.Cluster](w, "").Spec.Topology.Variables
		policy := slices.IndexFunc(variables, func(variable clusterv1.ClusterVariable) bool { return variable.Name == "azureResources" })
		w.Kubectl("", "patch", "cluster", w.Name, "--type=json", "-p",
			fmt.Sprintf(`[{"op": "replace", "path": "/spec/topology/variables/%d/value", "value": "Orphan"}]`, policy))
		w.Until("the policy to arrive", func() bool {
			return harness.List[infrav1.CapstanClusterList](w).Items[0].Spec.Deletion.AzureResources == infrav1.AzureResourcesOrphan
		})
		mark := w.Mark()
		w.Delete("Cluster", "")
		w.WaitNoObjects()

		w.Apply(manifest.Edit("Cluster", "", "spec: {topology: {version: v1.34.1}}"))
		w.WaitCondition("Cluster", "", "ControlPlaneAvailable", "True")
		waitPools(w, "1.34.1")
		assert.Empty(t, w.Writes("", "").After(mark).Lines())

		w.Delete("Cluster", "")
		w.WaitEmpty()
	})
}
