//go:build e2e

package upgrade

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/harness"
)

// everyShapeField sets all that the release's AKSMachineShape has. It takes the subnets of nodes and of pods.
const everyShapeField = `
spec:
  template:
    spec:
      vmSize: Standard_D4ds_v5
      zones: ["2", "1"]
      osType: Linux
      osSKU: AzureLinux
      osDisk: {sizeGB: 64, type: Ephemeral}
      spot: {evictionPolicy: Deallocate, maxPrice: "0.05123"}
      subnetID: %s
      podSubnetID: %s
      maxPods: 50
      kubelet:
        cpuManagerPolicy: static
        cpuCFSQuota: false
        cpuCFSQuotaPeriod: 50ms
        imageGCHighThreshold: 90
        imageGCLowThreshold: 70
        topologyManagerPolicy: restricted
        allowedUnsafeSysctls: [net.*, kernel.msg*]
        failSwapOn: false
        containerLogMaxSizeMB: 20
        containerLogMaxFiles: 3
        podMaxPids: 999
      encryptionAtHost: true
      fips: true
      ultraSSD: true
      nodePublicIP: true
      patch: {properties: {linuxOSConfig: {swapFileSizeMB: 1024}}}`

// inPlaceSettings fill the pool's record of applied fields, with a digest for the patch.
const inPlaceSettings = `
spec:
  nodeLabels: {team: shop}
  nodeTaints: [{key: dedicated, value: shop, effect: NoSchedule}]
  tags: {team: shop}
  upgrade: {drainTimeoutMinutes: 10}
  patch: {properties: {scaleDownMode: Deallocate}}`

// copyWorkers is a flavor's worker pool under another name.
func copyWorkers(w *harness.World, flavor harness.Manifest, name string, size int) harness.Manifest {
	return w.Parse(strings.ReplaceAll(flavor.Only("", "-workers").YAML(), "workers", name)).
		Edit("MachinePool", "", fmt.Sprintf("spec: {replicas: %d}", size))
}

func createAKS(c *cluster, w *harness.World) {
	flavor := w.Generate(c.flavor, 1)
	// The shape needs subnets to name, and the flavor leaves the network to AKS.
	w.Apply(flavor.Edit("CapstanCluster", "", "spec: {network: {managed: {}}}").Plus(
		copyWorkers(w, flavor, "auto", 1).Edit("MachinePool", "", "spec: {replicas: null}").
			Edit("AKSMachinePool", "", "spec: {autoscaling: {minCount: 1, maxCount: 5}}"),
		copyWorkers(w, flavor, "leaving", 1).Edit("AKSMachinePool", "", ignoreAfter),
		copyWorkers(w, flavor, "shrinking", 2).Edit("AKSMachinePool", "", ignoreAfter),
	))

	w.WaitReady("CapstanCluster", "")
	network := harness.Get[infrav1.CapstanCluster](w, "").Status.Network
	podSubnet := network.VirtualNetworkID + "/subnets/pods"
	w.ARM(http.MethodPut, podSubnet, `{"properties": {"addressPrefix": "10.1.64.0/20"}}`)
	w.WaitField(podSubnet, "Succeeded", "properties", "provisioningState")
	w.Apply(copyWorkers(w, flavor, "shaped", 1).Edit("AKSMachinePool", "", inPlaceSettings).
		Edit("AKSMachineTemplate", "", fmt.Sprintf(everyShapeField, network.NodeSubnet.ID, podSubnet)))

	// After a replacement, the agent pool no longer has the name that the manifest gives it.
	w.WaitMachines("-workers", 1)
	w.Apply(copyWorkers(w, flavor, "bigger", 1).Only("AKSMachineTemplate", "").Edit("", "", "spec: {template: {spec: {vmSize: Standard_D8s_v5}}}"))
	w.Patch("AKSMachinePool", "-workers", "spec: {templateRef: {name: $NAME-bigger}}")

	// The autoscaler leaves a count that no manifest holds.
	autoscaled := group{name: "-auto", size: 2, scale: func(w *harness.World, size int) {
		w.WaitField(w.AgentPoolID("auto"), "Succeeded", "properties", "provisioningState")
		harness.SimPost(w, "/sim/actions", azuresim.Action{Action: "autoscale", ID: w.AgentPoolID("auto"), Count: size})
	}}
	w.WaitMachines("-auto", 1)
	autoscaled.scale(w, autoscaled.size)

	c.drains = []drain{blockDeletion(w, "-leaving"), blockScaleDown(w, "-shrinking")}
	w.Until("the first agent pool to be replaced", func() bool { return len(w.ResourcesMatching("/agentPools/workers$")) == 0 })
	c.groups = []group{autoscaled, scaledByReplicas("MachinePool", "-workers", 1), scaledByReplicas("MachinePool", "-shaped", 1)}
	w.WaitMachines("-system", 1)
}

func createMachineSets(c *cluster, w *harness.World) {
	flavor := w.Generate(c.flavor, 1)
	w.Apply(flavor.
		Edit("MachineHealthCheck", "-workers", harness.PromptChecks(5)).
		Plus(
			copyWorkers(w, flavor, "leaving", 1).Edit("CapstanMachineSet", "", ignoreAfter),
			copyWorkers(w, flavor, "shrinking", 2).Edit("CapstanMachineSet", "", ignoreAfter),
		))
	c.preserved = preserve(w, "-workers")
	c.drains = []drain{blockDeletion(w, "-leaving"), blockScaleDown(w, "-shrinking")}
	c.groups = []group{scaledByReplicas("MachinePool", "-workers", 1)}
}

func createMachineDeployment(c *cluster, w *harness.World) {
	w.Apply(w.Generate(c.flavor, 1))
	c.groups = []group{scaledByReplicas("MachineDeployment", "-workers", 1)}
}

// createFromClass leaves the released ClusterClass in place, as an upgrade does.
func createFromClass(c *cluster, w *harness.World) {
	flavor := w.Generate(c.flavor, 1)
	if c.flavor == "machineset-topology" {
		flavor = flavor.Edit("Cluster", "", "spec: {topology: {workers: {machineDeployments: [{class: machinedeployment, name: deployed, replicas: 1}]}}}")
	}
	w.Apply(flavor)
	w.WaitCondition("Cluster", "", clusterv1.ClusterAvailableCondition, "True")
	topology := harness.Get[clusterv1.Cluster](w, "").Spec.Topology.Workers.MachinePools
	var pools []clusterv1.MachinePool
	w.Until("the class's MachinePools", func() bool {
		pools = harness.List[clusterv1.MachinePoolList](w).Items
		return len(pools) == len(topology)
	})
	for _, pool := range pools {
		index := slices.IndexFunc(topology, func(entry clusterv1.MachinePoolTopology) bool {
			return entry.Name == pool.Labels[clusterv1.ClusterTopologyMachinePoolNameLabel]
		})
		c.groups = append(c.groups, group{name: pool.Name, size: 1, scale: func(w *harness.World, size int) {
			patch := fmt.Appendf(nil, `[{"op": "replace", "path": "/spec/topology/workers/machinePools/%d/replicas", "value": %d}]`, index, size)
			require.NoError(w.T, w.Client.Patch(w.Ctx, w.Ref("Cluster", ""), client.RawPatch(types.JSONPatchType, patch)))
		}})
	}
}

func updateSelector(w *harness.World) {
	w.Apply(w.Generate("machinedeployment", 1).Only("MachineDeployment", ""))
	w.Until("the new selector", func() bool {
		return strings.Contains(harness.Get[clusterv1.MachineDeployment](w, "-workers").Status.Selector, clusterv1.MachineDeploymentNameLabel)
	})
	require.Len(w.T, harness.List[clusterv1.MachineSetList](w).Items, 1)
}

// updateClass applies the checkout's version of the cluster's ClusterClass.
func updateClass(w *harness.World) {
	name := harness.Get[clusterv1.Cluster](w, "").Spec.Topology.ClassRef.Name
	w.Kubectl("", "apply", "--server-side", "--force-conflicts", "-f", filepath.Join(harness.Root(), "templates", "clusterclass-"+name+".yaml"))
	w.Until("Cluster API to take the new class", func() bool {
		class := harness.List[clusterv1.ClusterClassList](w).Items[0]
		return class.Status.ObservedGeneration == class.Generation
	})
}

// shapes is all that would start a rollout if it changed. It shows one before any node has gone.
func shapes(w *harness.World) string {
	return w.Kubectl("", "get", "kubeadmcontrolplane,capstanmachineset,aksmachinepool", "-o",
		"jsonpath={.items[*].spec['kubeadmConfigSpec','machineTemplate','machine','placement']}")
}

func updateVMClass(w *harness.World) {
	before := harness.List[clusterv1.MachineDeploymentList](w).Items[0].Spec.Template.Spec.Bootstrap.ConfigRef.Name
	updateClass(w)
	w.Until("the MachineDeployment to follow the new class", func() bool {
		return strings.Contains(w.Kubectl("", "get", "kubeadmconfigtemplate", before, "-o", "jsonpath={.metadata.annotations}"), "capstan-vm-machinedeployment")
	})
	require.Len(w.T, harness.List[clusterv1.MachineSetList](w).Items, 1)
}
