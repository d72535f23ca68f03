//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/harness"
)

var controlPlaneOnly = client.HasLabels{clusterv1.MachineControlPlaneLabel}

// waitForKubeadmControlPlane waits until the control plane is so many machines that pass all of
// KubeadmControlPlane's checks, etcd's membership among them.
func waitForKubeadmControlPlane(w *harness.World, count int, version string) []clusterv1.Machine {
	w.T.Helper()
	var machines []clusterv1.Machine
	w.Eventually(fmt.Sprintf("%d control plane Machines at %s", count, version), func() error {
		machines = harness.List[clusterv1.MachineList](w, controlPlaneOnly).Items
		for i := range machines {
			machine := &machines[i]
			if !harness.InService(machine) || !conditions.IsTrue(machine, clusterv1.MachineReadyCondition) || !conditions.IsTrue(machine, "EtcdMemberHealthy") {
				return fmt.Errorf("%s: %s", machine.Name, conditions.GetMessage(machine, clusterv1.MachineReadyCondition))
			}
			if running := machine.Status.NodeInfo.KubeletVersion; running != version {
				return fmt.Errorf("%s runs %s", machine.Name, running)
			}
		}
		if len(machines) != count {
			return fmt.Errorf("there are %d", len(machines))
		}
		return nil
	})
	w.WaitCondition("Cluster", "", clusterv1.ClusterControlPlaneAvailableCondition, "True")
	return machines
}

func bootstrapDataOf(w *harness.World, machine clusterv1.Machine) string {
	return string(harness.Get[corev1.Secret](w, *machine.Spec.Bootstrap.DataSecretName).Data["value"])
}

func vmIDOf(machine clusterv1.Machine) string {
	return strings.TrimPrefix(machine.Spec.ProviderID, "azure://")
}

func deleteFlavorCluster(_ *testing.T, w *harness.World) {
	w.Delete("Cluster", "")
	w.WaitEmpty()
}

func TestFlavorMachineSet(t *testing.T) {
	w := newWorld(t, "flavor-set")
	version := w.Env["KUBERNETES_VERSION"]

	step(t, w, "comes up unedited", func(t *testing.T, w *harness.World) {
		w.Apply(w.Generate("machineset", 2).Plus(storageClassOf(w, "addons-helm-chart-proxies.yaml")))
		waitForKubeadmControlPlane(w, 1, version)
		for _, worker := range w.WaitMachines("-workers", 2) {
			require.NotEmpty(t, w.Field(vmIDOf(worker), "properties", "availabilitySet", "id"))
		}
		w.WaitCondition("Cluster", "", clusterv1.ClusterAvailableCondition, "True")
		waitHealthCheck(w, "-workers", 2, 2)
		waitDefaultStorageClass(w)
	})
	step(t, w, "the control plane has an etcd disk and its own identity", func(t *testing.T, w *harness.World) {
		machine := waitForKubeadmControlPlane(w, 1, version)[0]
		vm := w.ARM(http.MethodGet, vmIDOf(machine), "").Object
		disks, _, err := unstructured.NestedSlice(vm, "properties", "storageProfile", "dataDisks")
		require.NoError(t, err)
		require.Len(t, disks, 1)
		identity := strings.ToLower(w.Env["AZURE_CONTROL_PLANE_IDENTITY_ID"])
		require.Contains(t, strings.ToLower(fmt.Sprint(vm["identity"])), identity)

		data := bootstrapDataOf(w, machine)
		require.Contains(t, strings.ToLower(data), identity)
		require.Contains(t, data, "/var/lib/etcddisk/etcd")
		require.NotContains(t, data, w.Env["AZURE_CLIENT_SECRET"])
		require.NotContains(t, data, w.Env["AZURE_CLIENT_ID"])
	})
	step(t, w, "the control plane grows over the zones", func(t *testing.T, w *harness.World) {
		w.Scale("KubeadmControlPlane", "-control-plane", 3)
		var zones []string
		for _, machine := range waitForKubeadmControlPlane(w, 3, version) {
			zones = append(zones, w.Node(machine).Labels[corev1.LabelTopologyZone])
		}
		require.ElementsMatch(t, []string{"westeurope-1", "westeurope-2", "westeurope-3"}, zones)
		w.Until("the certificates' expiry to be known", func() bool {
			return !slices.ContainsFunc(harness.List[clusterv1.MachineList](w, controlPlaneOnly).Items, func(machine clusterv1.Machine) bool {
				return machine.Status.CertificatesExpiryDate.IsZero()
			})
		})
	})
	step(t, w, "the control plane shrinks", func(t *testing.T, w *harness.World) {
		w.Scale("KubeadmControlPlane", "-control-plane", 1)
		waitForKubeadmControlPlane(w, 1, version)
		w.WaitCondition("KubeadmControlPlane", "-control-plane", "EtcdClusterHealthy", "True")
		require.Len(t, w.ResourcesMatching("/virtualMachines/[^/]*control-plane[^/]*$"), 1)
	})
	step(t, w, "is deleted", deleteFlavorCluster)
}

func TestFlavorMachineDeployment(t *testing.T) {
	w := newWorld(t, "flavor-md")

	step(t, w, "comes up unedited", func(t *testing.T, w *harness.World) {
		w.Apply(w.Generate("machinedeployment", 1).Plus(storageClassOf(w, "addons-flux.yaml")))
		waitForKubeadmControlPlane(w, 1, w.Env["KUBERNETES_VERSION"])
		worker := w.WaitMachines("-workers", 1)[0]
		w.WaitCondition("Cluster", "", clusterv1.ClusterAvailableCondition, "True")
		require.Contains(t, bootstrapDataOf(w, worker), "/etc/kubernetes/azure.json")
		require.NotContains(t, bootstrapDataOf(w, worker), w.Env["AZURE_CONTROL_PLANE_IDENTITY_ID"])
		waitHealthCheck(w, "-control-plane", 1, 1)
		waitHealthCheck(w, "-workers", 1, 1)
		waitDefaultStorageClass(w)
	})
	step(t, w, "is deleted", deleteFlavorCluster)
}

func TestFlavorPrivate(t *testing.T) {
	w := newWorld(t, "flavor-private")
	management := w.Named(w.Name + "-management")
	hub, own := management.ID("Microsoft.Network/virtualNetworks", "hub"), w.ID("Microsoft.Network/virtualNetworks", w.Name+"-vnet")

	step(t, w, "without its variables it applies over a cluster that was made without a network", func(t *testing.T, w *harness.World) {
		old := w.Named(w.Name + "-old")
		manifest := old.Generate("private", 0).Only("CapstanCluster", "")
		old.Kubectl(manifest.Edit("", "", "spec: {network: null}").YAML(), "apply", "-f", "-")
		old.Kubectl(manifest.YAML(), "apply", "-f", "-")
		old.Apply(manifest)
		require.EqualValues(t, "10.1.0.0/16", harness.Get[infrav1.CapstanCluster](old, "").Spec.Network.Managed.CIDRBlock)
		old.Delete("CapstanCluster", "")
	})
	step(t, w, "comes up unedited, under its DNS name", func(t *testing.T, w *harness.World) {
		w.Put(management.GroupID(), `{"location": "westeurope"}`)
		w.Put(hub, `{"location": "westeurope", "properties": {"addressSpace": {"addressPrefixes": ["10.1.0.0/16"]}}}`)
		w.Apply(w.Generate("private", 1, "AZURE_NETWORK_CIDR=10.42.0.0/20", "AZURE_MANAGEMENT_NETWORK_IDS=["+hub+"]"))
		machine := waitForKubeadmControlPlane(w, 1, w.Env["KUBERNETES_VERSION"])[0]
		w.WaitMachines("-workers", 1)

		host := harness.Get[clusterv1.Cluster](w, "").Spec.ControlPlaneEndpoint.Host
		require.Equal(t, "apiserver."+w.Name+".capstan.internal", host)
		require.Contains(t, bootstrapDataOf(w, machine), "127.0.0.1 "+host)
		address := harness.Get[infrav1.CapstanCluster](w, "").Status.Network.APIServerIP
		record := w.ID("Microsoft.Network/privateDnsZones", w.Name+".capstan.internal") + "/A/apiserver"
		require.Contains(t, w.Field(record, "properties"), address)
	})
	step(t, w, "has its own range, and the management network resolves and reaches it", func(t *testing.T, w *harness.World) {
		require.Equal(t, "[10.42.0.0/20]", w.Field(own, "properties", "addressSpace", "addressPrefixes"))
		var linked []string
		for _, link := range w.ResourcesMatching("/virtualNetworkLinks/") {
			linked = append(linked, w.Field(link, "properties", "virtualNetwork", "id"))
		}
		require.ElementsMatch(t, []string{own, hub}, linked)
		for _, network := range []string{own, hub} {
			w.Until("a peering of "+network, func() bool {
				return strings.Contains(w.Field(network, "properties", "virtualNetworkPeerings"), "peeringState:Connected")
			})
		}
	})
	step(t, w, "is deleted, and leaves the management network as it was", func(t *testing.T, w *harness.World) {
		w.Delete("Cluster", "")
		w.WaitNoObjects()
		require.ElementsMatch(t, []string{management.GroupID(), hub}, w.Resources())
	})
}

func TestFlavorMachineSetTopology(t *testing.T) {
	w := newWorld(t, "flavor-class")
	const upgraded = "v1.34.3"
	manifest := w.Generate("machineset-topology", 1)
	waitForWorker := func(w *harness.World, size, version string) {
		w.Eventually("one ready worker of size "+size+" at "+version, func() error {
			workers := harness.List[clusterv1.MachineList](w, client.HasLabels{clusterv1.MachinePoolNameLabel}).Items
			if len(workers) != 1 || !harness.InService(&workers[0]) {
				return fmt.Errorf("%d workers, or none ready", len(workers))
			}
			has := w.Field(vmIDOf(workers[0]), "properties", "hardwareProfile", "vmSize") + " " + workers[0].Status.NodeInfo.KubeletVersion
			if has != size+" "+version {
				return fmt.Errorf("it is %s", has)
			}
			return nil
		})
	}

	step(t, w, "comes up unedited", func(t *testing.T, w *harness.World) {
		w.Apply(manifest)
		machine := waitForKubeadmControlPlane(w, 1, w.Env["KUBERNETES_VERSION"])[0]
		require.Contains(t, bootstrapDataOf(w, machine), w.Env["AZURE_CONTROL_PLANE_IDENTITY_ID"])
		waitForWorker(w, w.Env["AZURE_NODE_MACHINE_TYPE"], w.Env["KUBERNETES_VERSION"])
		w.Until("the health check to watch the worker", func() bool {
			healthy := harness.Get[clusterv1.MachineHealthCheck](w, "-workers").Status.CurrentHealthy
			return healthy != nil && *healthy == 1
		})
	})
	step(t, w, "a new version and size roll the control plane and the workers", func(_ *testing.T, w *harness.World) {
		w.Apply(w.Generate("machineset-topology", 1, "KUBERNETES_VERSION="+upgraded, "AZURE_NODE_MACHINE_TYPE=Standard_D8s_v5").Only("Cluster", ""))
		waitForKubeadmControlPlane(w, 1, upgraded)
		waitForWorker(w, "Standard_D8s_v5", upgraded)
		w.WaitCondition("Cluster", "", clusterv1.ClusterTopologyReconciledCondition, "True")
	})
	step(t, w, "the class makes MachineDeployments too", func(_ *testing.T, w *harness.World) {
		w.Patch("Cluster", "", "spec: {topology: {workers: {machineDeployments: [{class: machinedeployment, name: more, replicas: 1}]}}}")
		w.Until("a MachineDeployment", func() bool { return len(harness.List[clusterv1.MachineDeploymentList](w).Items) > 0 })
		w.WaitMachines(harness.List[clusterv1.MachineDeploymentList](w).Items[0].Name, 1)
	})
	step(t, w, "is deleted", deleteFlavorCluster)
}
