//go:build e2e

package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/workload"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/harness"
)

// The region has no zones, so the control plane and the workers each get an availability set.
func TestMachineDeploymentLife(t *testing.T) {
	w := newWorld(t, "md")
	w.Apply(w.Generate("machinedeployment", 2, "AZURE_LOCATION=North Central US", "AZURE_NODE_MACHINE_TYPE=standard_d4s_V5"))
	setID := w.ID(machineSetType, w.Name+"-workers-md")

	step(t, w, "each VM takes two writes and is its Node's namesake", func(t *testing.T, w *harness.World) {
		for _, machine := range append(w.WaitMachines("-workers", 2), soleControlPlaneMachine(w, "")) {
			name := machine.Spec.InfrastructureRef.Name
			w.WaitReady("CapstanMachine", name)
			require.Equal(t, name, machine.Status.NodeRef.Name)
			require.Equal(t, "azure://"+w.ID(machineVMType, name), w.Node(machine).Spec.ProviderID)
			require.Len(t, w.Writes("", "/"+name).Lines(), 2)

			status := harness.Get[infrav1.CapstanMachine](w, name).Status
			require.Equal(t, infrav1.VMRunning, status.PowerState)
			require.Len(t, status.Addresses, 2)
			w.WaitCondition("CapstanMachine", name, "AvailabilitySetReady", "True")
			w.WaitCondition("CapstanMachine", name, "MatchesSpec", "True")
		}
	})

	step(t, w, "sets are Aligned with the region's fault domains", func(t *testing.T, w *harness.World) {
		for _, id := range []string{setID, w.ID(machineSetType, w.Name+"-cp")} {
			require.Equal(t, "Aligned", w.Field(id, "sku", "name"))
			require.Equal(t, "3", w.Field(id, "properties", "platformFaultDomainCount"))
			require.Equal(t, w.Namespace+"/"+w.Name, w.Field(id, "tags", "capstan-cluster"))
		}
		require.Len(t, w.Writes("PUT", "availabilitySets/").Lines(), 2)
	})

	step(t, w, "azure.json names the control plane's identity and the mark", func(t *testing.T, w *harness.World) {
		data := harness.Get[corev1.Secret](w, "-azure-json").Data
		controlPlane, worker := string(data["control-plane-azure.json"]), string(data["worker-node-azure.json"])
		require.Contains(t, controlPlane, w.Env["AZURE_CONTROL_PLANE_IDENTITY_ID"])
		require.NotContains(t, worker, "userAssignedIdentityID")
		for _, file := range []string{controlPlane, worker} {
			require.Contains(t, file, "capstan-cluster="+w.Namespace+"/"+w.Name)
			require.NotContains(t, file, w.Env["AZURE_CLIENT_SECRET"])
		}
	})

	step(t, w, "the template publishes capacity", func(t *testing.T, w *harness.World) {
		w.WaitCondition("CapstanMachineTemplate", "-workers", "Ready", "True Ready")
		status := harness.Get[infrav1.CapstanMachineTemplate](w, "-workers").Status
		require.Equal(t, "4", status.Capacity.Cpu().String())
		require.Equal(t, "16Gi", status.Capacity.Memory().String())
		require.Equal(t, infrav1.MachineNodeInfo{Architecture: "amd64", OperatingSystem: "linux"}, status.NodeInfo)
	})

	step(t, w, "nothing is written at rest, not even over a user's own azure.json", func(_ *testing.T, w *harness.World) {
		w.Patch("Secret", "-azure-json", "stringData: {worker-node-azure.json: my-own-azure-json}")
		w.RequireAtRest()
	})

	step(t, w, "a new template rolls out although the old one is pruned", func(t *testing.T, w *harness.World) {
		old, mark := w.Machines("-workers"), w.Mark()
		w.Apply(machineTemplate(w, "-next", "{vmSize: Standard_D2s_v5}"))
		w.Patch("MachineDeployment", "-workers", "spec: {template: {spec: {infrastructureRef: {name: $NAME-next}}}}")
		w.Delete("CapstanMachineTemplate", "-workers")
		for _, machine := range old {
			w.WaitGone("Machine", machine.Name)
			name := machine.Spec.InfrastructureRef.Name
			require.Empty(t, w.ResourcesMatching("/"+name))
			require.Len(t, w.Writes("", "/"+name).After(mark).Lines(), 1)
		}
		for _, machine := range w.WaitMachines("-workers", 2) {
			require.Equal(t, "Standard_D2s_v5", w.Field(w.ID(machineVMType, machine.Status.NodeRef.Name), "properties", "hardwareProfile", "vmSize"))
			require.Contains(t, bootstrapDataOf(w, machine), "my-own-azure-json")
		}
	})

	step(t, w, "it scales to zero with both templates and the bootstrap data pruned", func(t *testing.T, w *harness.World) {
		for _, machine := range w.Machines("-workers") {
			w.Delete("Secret", *machine.Spec.Bootstrap.DataSecretName)
		}
		bootstrap := w.Generate("machinedeployment", 0).Only("KubeadmConfigTemplate", "")
		w.Delete("CapstanMachineTemplate", "-next")
		w.Delete("KubeadmConfigTemplate", "-workers")
		w.Scale("MachineDeployment", "-workers", 0)
		w.WaitMachines("-workers", 0)
		require.Len(t, w.ResourcesMatching("-workers"), 1, "only the availability set stays")
		w.Apply(bootstrap.Plus(machineTemplate(w, "-next", "{vmSize: Standard_D2s_v5}")))
	})

	step(t, w, "a set in another region is reported and kept", func(t *testing.T, w *harness.World) {
		w.ARM(http.MethodDelete, setID, "")
		w.ARM(http.MethodPut, setID, `{"location": "northeurope", "sku": {"name": "Aligned"}, "tags": {"capstan-cluster": "$NAMESPACE/$NAME"},
			"properties": {"platformFaultDomainCount": 2, "platformUpdateDomainCount": 5}}`)
		mark := w.Mark()
		w.Scale("MachineDeployment", "-workers", 1)
		w.WaitCondition("CapstanMachine", soleMachineName(w, "-workers"), "AvailabilitySetReady", "False AvailabilitySetMismatch", "northeurope", "northcentralus")
		require.Empty(t, w.Writes("", "").After(mark).Lines())
	})

	step(t, w, "a lost set is made again before the VM", func(t *testing.T, w *harness.World) {
		mark := w.Mark()
		w.ARM(http.MethodDelete, setID, "")
		w.WaitMachines("-workers", 1)
		writes := w.Writes("", "").After(mark).Lines()
		require.Len(t, writes, 3)
		require.Contains(t, writes[0], "availabilitySets")
	})

	step(t, w, "a set lost between its check and the VM's create is made again", func(t *testing.T, w *harness.World) {
		w.Scale("MachineDeployment", "-workers", 0)
		w.WaitMachines("-workers", 0)
		mark := w.Mark()
		release := w.Fault(azuresim.Fault{Method: http.MethodPut, Path: "/virtualMachines/", Effect: "reject", Status: 404, Code: "NotFound"})
		w.Scale("MachineDeployment", "-workers", 1)
		w.Until("a refused VM", func() bool { return len(w.Writes("PUT", "/virtualMachines/").After(mark)) > 0 })
		w.ARM(http.MethodDelete, setID, "")
		release()
		w.WaitMachines("-workers", 1)
		require.Len(t, w.Writes("PUT", "/availabilitySets/").After(mark).Lines(), 1)
	})

	step(t, w, "a Node that turns unready has its VM read at once", func(t *testing.T, w *harness.World) {
		machine := w.WaitMachines("-workers", 1)[0]
		period, err := time.ParseDuration(w.Env["CAPSTAN_SYNC_PERIOD"])
		require.NoError(t, err)
		mark := w.Mark()
		w.Until("two reads of the VM in one sync period, which a resync never makes", func() bool {
			for _, ready := range []bool{false, true} {
				w.SetNodeReady(machine.Spec.ProviderID, ready)
				w.Until("the Node to follow", func() bool { return workload.Ready(w.Node(machine)) == ready })
			}
			reads := w.Requests("GET", "/virtualMachines/"+machine.Status.NodeRef.Name).After(mark)
			return len(reads) > len(slices.CompactFunc(reads, func(a, b azuresim.Request) bool {
				return a.Time.Truncate(period).Equal(b.Time.Truncate(period))
			}))
		})
	})

	step(t, w, "a stopped VM is noticed and left stopped", func(t *testing.T, w *harness.World) {
		name, mark := soleMachineName(w, "-workers"), w.Mark()
		w.ARM(http.MethodPost, w.ID(machineVMType, name)+"/deallocate", "")
		w.WaitCondition("CapstanMachine", name, "Ready", "False VMNotRunning", "deallocated")
		require.Equal(t, infrav1.VMDeallocated, harness.Get[infrav1.CapstanMachine](w, name).Status.PowerState)
		w.ARM(http.MethodPost, w.ID(machineVMType, name)+"/start", "")
		w.WaitReady("CapstanMachine", name)
		require.Empty(t, w.Writes("", "").After(mark).Lines())
	})

	step(t, w, "a VM that ran and vanished is not rebuilt", func(t *testing.T, w *harness.World) {
		name, mark := soleMachineName(w, "-workers"), w.Mark()
		w.ARM(http.MethodDelete, w.ID(machineVMType, name), "")
		w.WaitCondition("CapstanMachine", name, "Ready", "False VMGone", "no longer exists")
		w.Resync()
		require.Empty(t, w.Writes("", "").After(mark).Lines())
		require.True(t, *harness.Get[infrav1.CapstanMachine](w, name).Status.Initialization.Provisioned)
	})

	step(t, w, "the set goes with its MachineDeployment", func(_ *testing.T, w *harness.World) {
		w.Delete("MachineDeployment", "-workers")
		w.Until("the workers' resources to be gone", func() bool { return len(w.ResourcesMatching("-workers")) == 0 })
	})

	step(t, w, "a Cluster deleted halfway through a create leaves nothing", func(t *testing.T, w *harness.World) {
		mark := w.Mark()
		w.Fault(azuresim.Fault{Method: http.MethodPut, Path: "/virtualMachines/", Effect: "hold"})
		w.Apply(machineDeployment(w, "-late", 1, "{vmSize: Standard_D2s_v5}"))
		w.WaitCondition("CapstanMachine", soleMachineName(w, "-late"), "Ready", "False Provisioning", "VM")
		require.Len(t, w.Writes("PUT", "").After(mark).Lines(), 3)
		w.Delete("Cluster", "")
		w.WaitEmpty()
		require.Len(t, w.Writes("PUT", "").After(mark).Lines(), 3, "nothing is created once the Cluster is deleting")
	})
}

func TestMachineAdmission(t *testing.T) {
	w := newWorld(t, "machine-input")
	const identity = "/subscriptions/$SUBSCRIPTION/resourceGroups/g/providers/Microsoft.Compute/disks/d"
	for spec, complaint := range map[string]string{
		`{vmSize: "D4 v5"}`: "such as Standard_D4s_v5",
		`{vmSize: a, spot: {}, placement: AvailabilitySet}`:                                          "refuses Spot VMs in an availability set",
		`{vmSize: a, spot: {maxPrice: "0"}}`:                                                         "a price above zero",
		`{vmSize: a, image: {}}`:                                                                     "exactly one of gallery, marketplace and id",
		`{vmSize: a, sshPublicKey: c3NoLXJzYQ==}`:                                                    "do not encode it in base64",
		`{vmSize: a, osDisk: {ephemeral: CacheDisk, caching: None}}`:                                 "an ephemeral OS disk lives on the host",
		`{vmSize: a, tags: {Capstan-Role: x}}`:                                                       "reserved",
		`{vmSize: a, patch: [a]}`:                                                                    "expected map",
		`{vmSize: a, network: {patch: ` + strings.Repeat("{a: ", 17) + "b" + strings.Repeat("}", 19): "network.patch: its value is nested more than 16 levels",
		`{vmSize: a, userAssignedIdentityIDs: ["` + identity + `"]}`:                                 "user-assigned identity",
		`{vmSize: a, dataDisks: [{name: a, lun: 0, sizeGiB: 1}, {name: b, lun: 0, sizeGiB: 1}]}`:     "its own lun",
	} {
		output, err := w.DryRun(machineTemplate(w, "-bad", spec))
		require.Error(t, err, spec)
		require.Contains(t, output, complaint)
	}

	step(t, w, "a template is immutable, but for a ClusterClass's dry run", func(t *testing.T, w *harness.World) {
		w.Apply(machineTemplate(w, "", `{vmSize: Standard_D2s_v5, sshPublicKey: "ssh-ed25519 AAAAC3Nz me@host\n"}`))
		w.WaitCondition("CapstanMachineTemplate", "", "Ready", "True Unused")
		changed := machineTemplate(w, "", "{vmSize: Standard_D4s_v5}")
		output, err := w.DryRun(changed)
		require.Error(t, err)
		require.Contains(t, output, "create one with a new name")

		changed = changed.Edit("", "", "metadata: {annotations: {"+clusterv1.TopologyDryRunAnnotation+": ''}}")
		_, err = w.DryRun(changed)
		require.NoError(t, err)
		_, err = w.KubectlVerdict(changed.YAML(), "apply", "--server-side", "-f", "-")
		require.Error(t, err, "the annotation counts only in a dry run")
	})

	step(t, w, "a machine keeps its shape and its place", func(t *testing.T, w *harness.World) {
		machine := w.Parse(`
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanMachine
metadata: {name: $NAME}
spec: {vmSize: Standard_D2s_v5, zone: "1", providerID: "azure:///a", patch: {a: {b: 1}}, network: {patch: {a: 1}}}`)
		w.Apply(machine)
		w.WaitCondition("CapstanMachine", "", "Ready", "False WaitingForMachine")
		for patch, complaint := range map[string]string{
			"spec: {vmSize: Standard_D4s_v5}":           "vmSize cannot change",
			"spec: {osDisk: {sizeGiB: 64}}":             "osDisk cannot change",
			"spec: {patch: {a: {b: 2}}}":                "patch cannot change",
			"spec: {patch: null}":                       "patch cannot change",
			"spec: {patch: {a: null, c: {b: 1}}}":       "patch cannot change",
			"spec: {network: {patch: {a: 2}}}":          "network cannot change",
			"spec: {network: {patch: {a: null, c: 1}}}": "network.patch cannot change",
			"spec: {providerID: null}":                  "providerID records the VM that ran",
			"spec: {availabilitySetName: set}":          "never both",
		} {
			output, err := w.DryRun(machine.Edit("", "", patch))
			require.Error(t, err, patch)
			require.Contains(t, output, complaint)
		}
	})
}
