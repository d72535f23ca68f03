//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/harness"
)

const adminGroup = "5f1d0c3e-7a52-4b9e-8d36-0c2a4e6b8f10"

// withVariables sets variables of a manifest's Cluster from a YAML map, and keeps its others.
func withVariables(w *harness.World, manifest harness.Manifest, variables string) harness.Manifest {
	w.T.Helper()
	var cluster clusterv1.Cluster
	require.NoError(w.T, runtime.DefaultUnstructuredConverter.FromUnstructured(manifest.Only("Cluster", "").Objects[0].Object, &cluster))
	var values map[string]apiextensionsv1.JSON
	require.NoError(w.T, yaml.Unmarshal([]byte(variables), &values))
	all := cluster.Spec.Topology.Variables
	for name, value := range values {
		all = slices.DeleteFunc(all, func(variable clusterv1.ClusterVariable) bool { return variable.Name == name })
		all = append(all, clusterv1.ClusterVariable{Name: name, Value: value})
	}
	patch, err := yaml.Marshal(clusterv1.Cluster{Spec: clusterv1.ClusterSpec{Topology: clusterv1.Topology{Variables: all}}})
	require.NoError(w.T, err)
	return manifest.Edit("Cluster", "", string(patch))
}

// topologyPool is the MachinePool of an entry in the Cluster's topology.
func topologyPool(w *harness.World, name string) clusterv1.MachinePool {
	w.T.Helper()
	var pools []clusterv1.MachinePool
	w.Until("the MachinePool for "+name, func() bool {
		pools = harness.List[clusterv1.MachinePoolList](w, client.MatchingLabels{clusterv1.ClusterTopologyMachinePoolNameLabel: name}).Items
		return len(pools) == 1
	})
	return pools[0]
}

// assertFields compares what Azure holds with values by their dotted paths.
func assertFields(w *harness.World, id string, want map[string]string) {
	w.T.Helper()
	for path, value := range want {
		assert.Equal(w.T, value, w.Field(id, strings.Split(path, ".")...), path)
	}
}

func TestTheAKSClassNeedsNoFork(t *testing.T) {
	w := newWorld(t, "aks-variables")
	manifest := withVariables(w, w.Generate("aks-topology", 1), `
network: {managed: {cidrBlock: 10.7.0.0/16}}
tags: {team: 'shop: "a", {b}'}
tier: Standard
podNetwork: {plugin: azure, pluginMode: overlay, dataplane: cilium}
apiServer: {authorizedIPRanges: [203.0.113.0/24]}
entraID: {azureRBAC: true, adminGroupIDs: [`+adminGroup+`]}
workloadIdentity: true
autoUpgrade: {channel: patch}
maintenanceWindows: [{for: ClusterUpgrades, frequency: Daily, startTime: "02:00", durationHours: 4}]
zones: ["1", "2"]
nodeLabels: {tier: shared}
replacement: {maxSurge: 25%}
deletion: {podDisruptionBudgets: IgnoreAfter, ignoreAfterSeconds: 600}`).Edit("Cluster", "", `
spec:
  topology:
    workers:
      machinePools:
        - {class: system, name: system, replicas: 1}
        - class: user
          name: batch
          variables:
            overrides:
              - {name: zones, value: ["3"]}
              - {name: spot, value: {}}
              - {name: tags, value: {team: batch}}
              - {name: nodeLabels, value: {tier: batch}}
              - {name: nodeTaints, value: [{key: batch, effect: NoSchedule}]}
              - {name: autoscaling, value: {minCount: 2, maxCount: 4}}
              - {name: azureResources, value: Orphan}`)
	policyOf := func(w *harness.World, pool string) infrav1.DeletionPolicy {
		return harness.Get[infrav1.AKSMachinePool](w, topologyPool(w, pool).Spec.Template.Spec.InfrastructureRef.Name).Spec.Deletion
	}

	step(t, w, "the variables reach Azure, and a pool overrides them", func(t *testing.T, w *harness.World) {
		w.Apply(manifest)
		w.WaitMachines(topologyPool(w, "batch").Name, 2)
		assertFields(w, w.ManagedClusterID(), map[string]string{
			"sku.tier":  "Standard",
			"tags.team": `shop: "a", {b}`,
			"properties.networkProfile.networkDataplane":          "cilium",
			"properties.aadProfile.adminGroupObjectIDs":           "[" + adminGroup + "]",
			"properties.securityProfile.workloadIdentity.enabled": "true",
			"properties.autoUpgradeProfile.upgradeChannel":        "patch",
		})
		assert.Contains(t, w.Field(w.ManagedClusterID(), "properties", "apiServerAccessProfile"), "203.0.113.0/24")
		w.Until("the maintenance window", func() bool { return len(w.ResourcesMatching("/maintenanceConfigurations/")) == 1 })
		assertFields(w, w.Field(w.AgentPoolID("system"), "properties", "vnetSubnetID"), map[string]string{"properties.addressPrefix": "10.7.128.0/17"})
		assertFields(w, w.AgentPoolID("system"), map[string]string{"properties.availabilityZones": "[1 2]", "properties.nodeLabels.tier": "shared"})
		assertFields(w, w.AgentPoolID("batch"), map[string]string{
			"properties.availabilityZones": "[3]",
			"properties.scaleSetPriority":  "Spot",
			"properties.tags.team":         "batch",
			"properties.nodeLabels.tier":   "batch",
			"properties.maxCount":          "4",
		})
		assert.Contains(t, w.Field(w.AgentPoolID("batch"), "properties", "nodeTaints"), "batch")

		policy := infrav1.DeletionPolicy{PodDisruptionBudgets: infrav1.PodDisruptionBudgetsIgnoreAfter, IgnoreAfterSeconds: new(int32(600))}
		assert.Equal(t, policy, policyOf(w, "system"))
		policy.AzureResources = infrav1.AzureResourcesOrphan
		assert.Equal(t, policy, policyOf(w, "batch"))
		assert.Equal(t, "25% 25%", w.Kubectl("", "get", "aksmachinepools", "-o", "jsonpath={..spec.replacement.maxSurge}"))
	})
	step(t, w, "an apply warns of what the class cannot change", func(t *testing.T, w *harness.World) { dryRunsOfAClass(t, w, manifest) })
	step(t, w, "a misspelt field is named", func(_ *testing.T, w *harness.World) {
		w.Apply(withVariables(w, manifest, "autoUpgrade: {chanel: patch}").Only("Cluster", ""))
		w.WaitCondition("Cluster", "", clusterv1.ClusterTopologyReconciledCondition, "False", "chanel")
	})
	step(t, w, "is deleted", deleteFlavorCluster)
}

func TestTheVMClassNeedsNoFork(t *testing.T) {
	w := newWorld(t, "vm-variables")
	manifest := withVariables(w, w.Generate("machineset-topology", 1), `
network: {managed: {cidrBlock: 10.7.0.0/16}}
allowedCIDRs: [203.0.113.0/24]
failureDomains: {zones: ["2", "3"]}
tags: {team: shop}
azureResources: Delete
image: {gallery: {name: ClusterAPI-f72ceb4f-5159-4c26-a0fe-2ea738f0d019, image: capi-ubun2-2404, version: 1.34.1}}
nodeLabels: {tier: shared, example.com/empty: ""}
fallback: {onDemand: true}
deletion: {podDisruptionBudgets: Ignore}`).Edit("Cluster", "", `
spec:
  topology:
    workers:
      machinePools:
        - class: machineset
          name: batch
          failureDomains: ["3"]
          metadata:
            annotations:
              cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "1"
              cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "3"
          variables:
            overrides:
              - {name: spot, value: {}}
              - {name: tags, value: {team: batch}}
              - {name: nodeLabels, value: {tier: batch}}
              - {name: nodeTaints, value: [{key: batch, effect: NoSchedule}]}
      machineDeployments:
        - class: machinedeployment
          name: web
          replicas: 1
          failureDomain: "2"
          variables:
            overrides:
              - {name: placement, value: Zones}
              - {name: machineTags, value: {role: web}}`)
	var batch, web clusterv1.Machine

	step(t, w, "the variables reach Azure and the Nodes, and a pool overrides them", func(t *testing.T, w *harness.World) {
		w.Apply(manifest)
		pool := topologyPool(w, "batch")
		batch = w.WaitMachines(pool.Name, 1)[0]
		web = w.WaitMachines(harness.List[clusterv1.MachineDeploymentList](w).Items[0].Name, 1)[0]

		assertFields(w, vmIDOf(batch), map[string]string{"zones": "[3]", "properties.priority": "Spot", "tags.team": "batch"})
		assertFields(w, vmIDOf(web), map[string]string{"zones": "[2]", "tags.team": "shop", "tags.role": "web"})
		for _, machine := range harness.List[clusterv1.MachineList](w).Items {
			assert.Contains(t, w.Field(vmIDOf(machine), "properties", "storageProfile", "imageReference"), "1.34.1")
		}
		assert.Equal(t, "batch", w.Node(batch).Labels["tier"])
		assert.Contains(t, w.Node(batch).Spec.Taints, corev1.Taint{Key: "batch", Effect: corev1.TaintEffectNoSchedule})
		assert.Subset(t, w.Node(web).Labels, map[string]string{"tier": "shared", "example.com/empty": ""})

		infra := harness.List[infrav1.CapstanClusterList](w).Items[0]
		assert.Len(t, infra.Status.FailureDomains, 2)
		assertFields(w, infra.Status.Network.NodeSubnet.ID, map[string]string{"properties.addressPrefix": "10.7.128.0/17"})
		assert.Contains(t, fmt.Sprint(w.ARM(http.MethodGet, infra.Status.Network.ControlPlaneSubnet.SecurityGroupID, "")), "203.0.113.0/24")
		set := harness.Get[infrav1.CapstanMachineSet](w, pool.Spec.Template.Spec.InfrastructureRef.Name)
		assert.Equal(t, infrav1.DeletionPolicy{PodDisruptionBudgets: infrav1.PodDisruptionBudgetsIgnore}, set.Spec.Deletion)
		assert.Equal(t, infrav1.SetFallback{OnDemand: new(true)}, set.Spec.Fallback)
	})
	step(t, w, "the flavor's revision lifts the limit on nodes and formats the temporary disk", func(t *testing.T, w *harness.World) {
		data := bootstrapDataOf(w, harness.List[clusterv1.MachineList](w, controlPlaneOnly).Items[0])
		assert.Regexp(t, `name: allocate-node-cidrs\s+value: "false"`, data)
		assert.Contains(t, data, "ephemeral0.1")
	})
	step(t, w, "the control plane, the pool and the deployment have health checks", func(_ *testing.T, w *harness.World) {
		w.Until("three health checks with a machine each", func() bool {
			checks := harness.List[clusterv1.MachineHealthCheckList](w).Items
			return len(checks) == 3 && !slices.ContainsFunc(checks, func(check clusterv1.MachineHealthCheck) bool {
				return check.Status.CurrentHealthy == nil || *check.Status.CurrentHealthy != 1
			})
		})
	})
	step(t, w, "a label that would stop the kubelet, or add to its flag, is refused", func(t *testing.T, w *harness.World) {
		for labels, message := range map[string]string{
			"{node-role.kubernetes.io/worker: ''}": "a kubelet does not start",
			"{'a=b,c': d}":                         "must be a Kubernetes label key",
			"{a: 'b,c=d'}":                         "should match",
		} {
			_, err := w.DryRun(withVariables(w, manifest, "nodeLabels: "+labels).Only("Cluster", ""))
			assert.ErrorContains(t, err, message)
		}
	})
	step(t, w, "an autoscaler's count and new tags replace nothing", func(t *testing.T, w *harness.World) {
		pool := topologyPool(w, "batch").Name
		w.Scale("MachinePool", pool, 2)
		w.Apply(withVariables(w, manifest, "{tags: {team: search}, azureResources: Orphan}").Only("Cluster", ""))
		w.WaitField(vmIDOf(web), "search", "tags", "team")
		assert.Equal(t, batch.Name, w.WaitMachines(pool, 2)[0].Name)
		assert.Len(t, harness.List[clusterv1.MachineSetList](w).Items, 1)
	})
	step(t, w, "is orphaned", func(t *testing.T, w *harness.World) {
		w.Delete("Cluster", "")
		w.WaitNoObjects()
		assert.Len(t, w.ResourcesMatching("/virtualMachines/[^/]*$"), 4)
	})
}
