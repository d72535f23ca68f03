//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/harness"
)

func TestMachineTrouble(t *testing.T) {
	w := newWorld(t, "vm")
	w.Behave(azuresim.Behaviour{LateCascade: true, UntaggedDisks: true, OmitPowerState: true})
	w.Apply(w.Generate("machinedeployment", 0))
	const plain = "{vmSize: Standard_D2s_v5}"

	step(t, w, "what Azure would refuse is refused before any write", func(t *testing.T, w *harness.World) {
		w.Apply(machineDeployment(w, "-typo", 1, "{vmSize: Standard_D2z_v9}").Plus(
			machineDeployment(w, "-both", 1, "{vmSize: Standard_D2s_v5, placement: AvailabilitySet}").
				Edit("MachineDeployment", "", `spec: {template: {spec: {failureDomain: "1"}}}`)))
		w.WaitCondition("CapstanMachine", soleMachineName(w, "-typo"), "Ready", "False VMSizeUnknown", "Standard_D2z_v9")
		w.WaitCondition("CapstanMachineTemplate", "-typo", "Ready", "False VMSizeUnknown")
		w.WaitCondition("CapstanMachine", soleMachineName(w, "-both"), "Ready", "False InvalidMachine", "both zone 1 and an availability set")
		for _, group := range []string{"-typo", "-both"} {
			w.Delete("MachineDeployment", group)
			w.WaitGone("MachineDeployment", group)
		}
		require.Empty(t, w.Writes("", "-typo|-both").Lines())
	})

	step(t, w, "the control plane takes a zone and joins the load balancer", func(t *testing.T, w *harness.World) {
		machine := soleControlPlaneMachine(w, "")
		name := machine.Spec.InfrastructureRef.Name
		require.Equal(t, "["+machine.Spec.FailureDomain+"]", w.Field(w.ID(machineVMType, name), "zones"))
		require.Equal(t, machine.Spec.FailureDomain, machine.Status.FailureDomain)
		require.Contains(t, w.Field(w.ID("Microsoft.Network/networkInterfaces", name+"-nic"), "properties", "ipConfigurations"), "backendAddressPools")
		require.Empty(t, w.ResourcesMatching("availabilitySets"))
	})

	step(t, w, "a failed allocation is shown and retried", func(t *testing.T, w *harness.World) {
		lift := w.Fault(azuresim.Fault{Method: http.MethodPut, Path: "/virtualMachines/.*-workers-", Effect: "fail-operation", Code: "AllocationFailed"})
		w.Scale("MachineDeployment", "-workers", 1)
		name := soleMachineName(w, "-workers")
		w.WaitCondition("CapstanMachine", name, "Ready", "False VMFailed", "AllocationFailed")
		require.Empty(t, harness.Get[infrav1.CapstanMachine](w, name).Spec.ProviderID)
		lift()
		require.Equal(t, name, w.WaitMachines("-workers", 1)[0].Spec.InfrastructureRef.Name)
		require.Empty(t, w.Writes("DELETE", "").Lines())
	})

	step(t, w, "failed and refused creates leave nothing behind", func(t *testing.T, w *harness.World) {
		w.Fault(azuresim.Fault{Method: http.MethodPut, Path: "/virtualMachines/.*-failed-", Effect: "fail-operation", Code: "AllocationFailed"})
		w.Fault(azuresim.Fault{Method: http.MethodPut, Path: "/virtualMachines/.*-quota-", Effect: "reject", Status: 409, Code: "OperationNotAllowed", Message: "Over the core quota"})
		w.Apply(machineDeployment(w, "-failed", 1, plain).Plus(machineDeployment(w, "-quota", 1, plain)))
		w.WaitCondition("CapstanMachine", soleMachineName(w, "-failed"), "Ready", "False VMFailed", "AllocationFailed")
		w.WaitCondition("CapstanMachine", soleMachineName(w, "-quota"), "Ready", "False AzureRefused", "OperationNotAllowed", "quota")
		w.Delete("MachineDeployment", "-failed")
		w.Delete("MachineDeployment", "-quota")
		w.WaitGone("MachineDeployment", "-failed")
		w.WaitGone("MachineDeployment", "-quota")
		require.Empty(t, w.ResourcesMatching("(virtualMachines|networkInterfaces|disks)/.*-(failed|quota)-"))
		w.Until("their availability sets to be gone", func() bool { return len(w.ResourcesMatching("-failed|-quota")) == 0 })
	})

	step(t, w, "a stranger's VM of the same name is reported and kept", func(t *testing.T, w *harness.World) {
		w.Fault(azuresim.Fault{Method: http.MethodPut, Path: "/virtualMachines/.*-taken-", Effect: "reject"})
		w.Apply(machineDeployment(w, "-taken", 1, "{vmSize: Standard_D2s_v5, placement: NoAvailabilitySet}"))
		name := soleMachineName(w, "-taken")
		w.WaitCondition("CapstanMachine", name, "Ready", "AzureUnavailable")

		nicID, vmID := w.ID("Microsoft.Network/networkInterfaces", "stranger"), w.ID(machineVMType, name)
		cluster := harness.Get[infrav1.CapstanCluster](w, "")
		w.ARM(http.MethodPut, nicID, fmt.Sprintf(`{"location": %q, "properties": {"ipConfigurations": [{"name": "a", "properties": {"subnet": {"id": %q}}}]}}`,
			cluster.Spec.Location, cluster.Status.Network.NodeSubnet.ID))
		w.ARM(http.MethodPut, vmID, fmt.Sprintf(`{"location": %q, "properties": {"hardwareProfile": {"vmSize": "Standard_D2s_v5"},
			"storageProfile": {"imageReference": {"publisher": "p", "offer": "o", "sku": "s", "version": "latest"}, "osDisk": {"createOption": "FromImage"}},
			"osProfile": {"computerName": "stranger", "adminUsername": "someone", "adminPassword": "Only-for-a-test-1"},
			"networkProfile": {"networkInterfaces": [{"id": %q}]}}}`, cluster.Spec.Location, nicID))
		w.WaitCondition("CapstanMachine", name, "Ready", "False Conflict", "capstan-cluster")

		w.Delete("MachineDeployment", "-taken")
		w.WaitGone("MachineDeployment", "-taken")
		require.Len(t, w.ResourcesMatching("/virtualMachines/"+name), 1)
		require.Empty(t, w.ResourcesMatching("/"+name+"-nic"))
		require.Empty(t, w.Writes("", "/virtualMachines/"+name).Accepted().Lines())
	})

	step(t, w, "foreground deletion of a Machine respects budgets", func(t *testing.T, w *harness.World) {
		machine := w.WaitMachines("-workers", 1)[0]
		app, mark := w.PinnedApp("web", machine), w.Mark()
		w.Delete("Machine", machine.Name, harness.Foreground)
		w.WaitCondition("CapstanMachine", machine.Spec.InfrastructureRef.Name, "Deleting", "True BlockedByPodDisruptionBudget", app.Budget)
		require.Empty(t, w.Writes("DELETE", "").After(mark).Lines())
		app.DeleteBudget()
		w.WaitGone("Machine", machine.Name)
		require.Len(t, w.Writes("DELETE", "").After(mark).Lines(), 1)
	})

	step(t, w, "under Orphan a scale-down still deletes its VM", func(t *testing.T, w *harness.World) {
		w.Patch("CapstanCluster", "", "spec: {deletion: {azureResources: Orphan}}")
		w.Scale("MachineDeployment", "-workers", 2)
		w.WaitMachines("-workers", 2)
		w.Scale("MachineDeployment", "-workers", 1)
		w.WaitMachines("-workers", 1)
		require.Len(t, w.ResourcesMatching("virtualMachines/.*-workers-"), 1)
	})

	step(t, w, "under Orphan a pruned MachineDeployment keeps its VM, Node and pods", func(t *testing.T, w *harness.World) {
		machine := w.WaitMachines("-workers", 1)[0]
		app, mark := w.PinnedApp("db", machine), w.Mark()
		pods := app.PodNames()
		w.HoldRestarts(func() {
			w.Delete("MachineDeployment", "-workers")
			w.WaitEvent("Orphaned", machine.Spec.InfrastructureRef.Name)
		})
		w.WaitGone("MachineDeployment", "-workers")
		w.WaitGone("CapstanMachine", machine.Spec.InfrastructureRef.Name)
		require.Empty(t, w.Writes("", "").After(mark).Lines())
		require.False(t, w.Node(machine).Spec.Unschedulable)
		require.Equal(t, pods, app.PodNames())
	})

	step(t, w, "deletion finishes after the resource group was removed by hand", func(_ *testing.T, w *harness.World) {
		w.Patch("CapstanCluster", "", "spec: {deletion: {azureResources: Delete}}")
		w.Patch("Cluster", "", "spec: {paused: true}")
		w.WaitCondition("CapstanCluster", "", "Paused", "True")
		w.ARM(http.MethodDelete, w.GroupID(), "")
		w.Until("the group to be gone", func() bool { return len(w.Resources()) == 0 })
		w.Delete("Cluster", "")
		w.Patch("Cluster", "", "spec: {paused: false}")
		w.WaitEmpty()
	})
}

func TestMachineControlPlane(t *testing.T) {
	w := newWorld(t, "kcp")
	manifest := w.Generate("machinedeployment", 0, "AZURE_LOCATION=northcentralus")
	w.Apply(manifest)
	var running string

	step(t, w, "it rolls to a template with another identity", func(t *testing.T, w *harness.World) {
		first := soleControlPlaneMachine(w, "")
		identity := w.ID("Microsoft.ManagedIdentity/userAssignedIdentities", "second")
		w.Apply(machineTemplate(w, "-next", `{vmSize: Standard_D8s_v5, userAssignedIdentityIDs: ["`+identity+`"]}`))
		w.Patch("KubeadmControlPlane", "-control-plane", "spec: {machineTemplate: {spec: {infrastructureRef: {name: $NAME-next}}}}")

		second := soleControlPlaneMachine(w, first.Name)
		running = second.Spec.InfrastructureRef.Name
		require.Empty(t, w.ResourcesMatching("/"+first.Spec.InfrastructureRef.Name))
		require.Equal(t, w.Name+"-cp", harness.Get[infrav1.CapstanMachine](w, running).Status.AvailabilitySetName)
		require.Contains(t, string(harness.Get[corev1.Secret](w, "-azure-json").Data["control-plane-azure.json"]), identity)
	})

	step(t, w, "a control plane VM without an object stops a new control plane", func(t *testing.T, w *harness.World) {
		mark := w.Mark()
		w.Patch("CapstanCluster", "", "spec: {deletion: {azureResources: Orphan}}")
		w.Delete("Cluster", "")
		w.WaitNoObjects()
		for _, dependant := range [][2]string{{"Secret", "-azure-json"}, {"Secret", "-ca"}, {"CapstanMachineTemplate", "-control-plane"}, {"CapstanMachineTemplate", "-workers"}, {"KubeadmConfigTemplate", "-workers"}} {
			w.WaitGone(dependant[0], dependant[1])
		}
		w.WaitForgotten()

		w.Apply(manifest)
		var machines []infrav1.CapstanMachine
		w.Until("a new control plane machine", func() bool {
			machines = harness.List[infrav1.CapstanMachineList](w, client.HasLabels{"cluster.x-k8s.io/control-plane"}).Items
			return len(machines) > 0
		})
		w.WaitCondition("CapstanMachine", machines[0].Name, "Ready", "False ControlPlaneVMsExist", running)
		require.Empty(t, w.Writes("", "").After(mark).Lines())

		w.ARM(http.MethodDelete, w.ID(machineVMType, running), "")
		w.WaitReady("CapstanMachine", machines[0].Name)
	})
}
