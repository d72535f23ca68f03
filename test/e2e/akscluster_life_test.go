//go:build e2e

package e2e

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/harness"
)

const (
	aksControlPlane = "AKSControlPlane"
	// aksClusterPath matches calls to a managed cluster itself, and not to its pools.
	aksClusterPath = `/managedClusters/[^/]+$`
)

// aksSystemOnly is the aks flavor without its User pool.
func aksSystemOnly(w *harness.World, variables ...string) harness.Manifest {
	return w.Generate("aks", 0, variables...).Without("", "-workers")
}

// requireKubeconfigWorks lists Nodes with the kubeconfig Secret, and returns the kubeconfig.
func requireKubeconfigWorks(w *harness.World) string {
	w.T.Helper()
	kubeconfig := harness.Get[corev1.Secret](w, "-kubeconfig").Data["value"]
	workload, err := harness.NewClient(kubeconfig)
	require.NoError(w.T, err)
	require.NoError(w.T, workload.List(w.Ctx, &corev1.NodeList{}))
	return string(kubeconfig)
}

func TestAKSClusterLife(t *testing.T) {
	w := newWorld(t, "aks-life")
	manifest := aksSystemOnly(w).
		Edit("CapstanCluster", "", "spec: {network: {managed: {}}}").
		Edit(aksControlPlane, "", "spec: {oidcIssuer: true, tags: {team: shop}}")

	step(t, w, "creation waits for a System pool with a known shape", func(t *testing.T, w *harness.World) {
		w.Apply(manifest.Without("AKSMachineTemplate", ""))
		w.WaitCondition(aksControlPlane, "", "Ready", "False WaitingForSystemPool", "AKSMachineTemplate")
		assert.Empty(t, w.Writes("", aksClusterPath))
	})

	step(t, w, "a refusal shows Azure's code and passes once it is fixed", func(t *testing.T, w *harness.World) {
		lift := w.Fault(azuresim.Fault{Method: "PUT", Path: aksClusterPath, Effect: azuresim.Reject, Status: 403, Code: "RequestDisallowedByPolicy"})
		w.Apply(manifest)
		w.WaitCondition(aksControlPlane, "", "Ready", "False AzureRefused", "RequestDisallowedByPolicy")
		lift()
		w.WaitReady(aksControlPlane, "")
		w.WaitMachines("-system", 1)

		created := w.Writes("", "/managedClusters/").Accepted()
		require.Len(t, created, 1, "the System pool comes with the cluster")
		assert.Contains(t, string(created[0].Body), `"name":"system"`)
		assert.Contains(t, string(created[0].Body), harness.Get[infrav1.CapstanCluster](w, "").Status.Network.NodeSubnet.ID)
		assert.Contains(t, w.Field(w.AgentPoolID("system"), "properties", "vnetSubnetID"), "/subnets/")
		assert.Equal(t, w.Namespace+"/"+w.Name, w.Field(w.ManagedClusterID(), "tags", "capstan-cluster"))
	})

	step(t, w, "status and the kubeconfig meet the contract", func(t *testing.T, w *harness.World) {
		w.WaitCondition("Cluster", "", "ControlPlaneAvailable", "True")
		controlPlane := harness.Get[infrav1.AKSControlPlane](w, "")
		assert.Equal(t, controlPlane.Spec.ControlPlaneEndpoint, harness.Get[clusterv1.Cluster](w, "").Spec.ControlPlaneEndpoint)
		assert.Equal(t, w.Env["KUBERNETES_VERSION"], controlPlane.RunningVersion())
		assert.Equal(t, w.Field(w.ManagedClusterID(), "properties", "nodeResourceGroup"), controlPlane.Status.NodeResourceGroup)
		assert.Contains(t, controlPlane.Status.OIDCIssuerURL, "https://")
		require.Len(t, controlPlane.Status.Identities, 2)
		assert.Equal(t, w.Field(w.ManagedClusterID(), "identity", "principalId"), controlPlane.Status.Identities[0].PrincipalID)
		assert.Equal(t, "kubelet", controlPlane.Status.Identities[1].Name)

		w.Delete("Secret", "-kubeconfig")
		w.Until("the kubeconfig to return", func() bool { return w.Exists("Secret", "-kubeconfig") })
		assert.Contains(t, requireKubeconfigWorks(w), "client-certificate-data")
		assert.Equal(t, clusterv1.ClusterSecretType, harness.Get[corev1.Secret](w, "-kubeconfig").Type)
		w.Patch("Secret", "-kubeconfig", "metadata: {ownerReferences: null}")
		w.Until("its owner to return", func() bool { return len(harness.Get[corev1.Secret](w, "-kubeconfig").OwnerReferences) == 1 })
	})

	step(t, w, "an update waits for a pool's operation and names its fields", func(t *testing.T, w *harness.World) {
		w.WaitReady("AKSMachinePool", "-system")
		mark := w.Mark()
		release := w.Fault(azuresim.Fault{Method: "PUT", Path: "/agentPools/", Effect: azuresim.Hold})
		w.Patch("AKSMachinePool", "-system", "spec: {nodeLabels: {step: one}}")
		w.WaitField(w.AgentPoolID("system"), "Updating", "properties", "provisioningState")
		w.Patch(aksControlPlane, "", "spec: {tier: Standard, tags: {team: null}}")
		w.WaitCondition(aksControlPlane, "", "Ready", "False AzureBusy", "agent pool system")
		assert.Contains(t, harness.Get[infrav1.AKSControlPlane](w, "").Status.Differences, `sku.tier: "Free" -> "Standard"`)
		w.HoldRestarts(func() {
			release()
			w.WaitEvent("Updating AKSControlPlane", "sku.tier", "tags.team")
		})
		w.WaitReady(aksControlPlane, "")
		assert.Empty(t, w.Field(w.ManagedClusterID(), "tags", "team"))
		assert.Len(t, w.Writes("", "").After(mark).Lines(), 2, "one write each, and none refused")
	})

	step(t, w, "an edit by hand is undone where the manifest has a say", func(t *testing.T, w *harness.World) {
		cluster := w.ARM(http.MethodGet, w.ManagedClusterID(), "").Object
		require.NoError(t, unstructured.SetNestedField(cluster, "Free", "sku", "tier"))
		require.NoError(t, unstructured.SetNestedField(cluster, "added", "tags", "policy"))
		body, err := json.Marshal(cluster)
		require.NoError(t, err)
		w.ARM(http.MethodPut, w.ManagedClusterID(), string(body))

		w.WaitField(w.ManagedClusterID(), "Standard", "sku", "tier")
		w.WaitField(w.ManagedClusterID(), "Succeeded", "properties", "provisioningState")
		assert.Equal(t, "added", w.Field(w.ManagedClusterID(), "tags", "policy"))
	})

	step(t, w, "an apply warns of what will not be carried out", dryRunsOfAKS)

	step(t, w, "a misspelt patch and a fixed setting are named and not sent", func(t *testing.T, w *harness.World) {
		mark := w.Mark()
		w.Patch(aksControlPlane, "", "spec: {patch: {properties: {workloadAutoScalerProfile: {keda: {enable: true}}}}}")
		w.WaitCondition(aksControlPlane, "", "Ready", "False ClusterPatchInvalid", "keda.enable is not a field")
		w.Patch(aksControlPlane, "", "spec: {patch: null, dnsPrefix: other}")
		w.WaitCondition(aksControlPlane, "", "Ready", "False ClusterSettingFixed", "dnsPrefix", `"other"`)
		w.Patch(aksControlPlane, "", "spec: {dnsPrefix: null}")
		w.WaitReady(aksControlPlane, "")
		assert.Empty(t, w.Writes("", "").After(mark).Lines())
	})

	step(t, w, "a Failed cluster says why and is resubmitted", func(_ *testing.T, w *harness.World) {
		w.HoldRestarts(func() {
			lift := w.Fault(azuresim.Fault{Method: "PUT", Path: aksClusterPath, Effect: azuresim.FailOperation, Code: "ControlPlaneAddOnsNotReady"})
			w.Patch(aksControlPlane, "", "spec: {patch: {properties: {workloadAutoScalerProfile: {keda: {enabled: true}}}}}")
			w.WaitCondition(aksControlPlane, "", "Ready", "False ManagedClusterFailed", "ControlPlaneAddOnsNotReady")
			w.WaitCondition(aksControlPlane, "", "Available", "True")
			lift()
			w.WaitEvent("Resubmitting AKSControlPlane")
		})
		w.WaitReady(aksControlPlane, "")
		w.WaitField(w.ManagedClusterID(), "Succeeded", "properties", "provisioningState")
	})

	step(t, w, "maintenance windows follow the manifest and all comes to rest", func(t *testing.T, w *harness.World) {
		const (
			nightly = `{for: NodeOSUpgrades, frequency: Daily, startTime: "03:00", durationHours: 4, notAllowedDates: [{start: "2027-12-23", end: "2027-12-27"}]}`
			weekly  = `{for: ClusterUpgrades, frequency: Weekly, dayOfWeek: Monday, startTime: "02:00", durationHours: 6}`
		)
		w.Patch(aksControlPlane, "", "spec: {maintenanceWindows: ["+nightly+", "+weekly+"]}")
		w.WaitReady(aksControlPlane, "")
		assert.Equal(t, "Monday", w.Field(w.ManagedClusterID()+"/maintenanceConfigurations/aksManagedAutoUpgradeSchedule",
			"properties", "maintenanceWindow", "schedule", "weekly", "dayOfWeek"))

		w.Patch(aksControlPlane, "", "spec: {maintenanceWindows: ["+nightly+"]}")
		w.WaitReady(aksControlPlane, "")
		assert.Len(t, w.ResourcesMatching("/maintenanceConfigurations/"), 1)
		assert.Len(t, w.Writes("", "/maintenanceConfigurations/"), 3)
		w.RequireAtRest()
	})

	step(t, w, "deleted alone it waits, and the Cluster's deletion sends one DELETE", func(t *testing.T, w *harness.World) {
		mark := w.Mark()
		w.Delete(aksControlPlane, "", harness.Foreground)
		w.WaitCondition(aksControlPlane, "", "Deleting", "True WaitingForClusterDeletion")
		assert.Empty(t, w.Writes("", "").After(mark).Lines())
		requireKubeconfigWorks(w)

		lift := w.Fault(azuresim.Fault{Method: "DELETE", Path: aksClusterPath, Effect: azuresim.Reject, Status: 409, Code: "ScopeLocked"})
		w.Delete("Cluster", "")
		w.WaitCondition(aksControlPlane, "", "Deleting", "True", "ScopeLocked", "Orphan")
		lift()
		w.WaitEmpty()
		deletes := w.Writes("", "/managedClusters/").After(mark).Accepted().Lines()
		require.Len(t, deletes, 1)
		assert.Regexp(t, `^DELETE .*/managedClusters/[^/]+\?`, deletes[0])
	})
}

func TestAKSClusterDeletedWhileBeingCreated(t *testing.T) {
	w := newWorld(t, "aks-early")
	w.Fault(azuresim.Fault{Method: "PUT", Path: aksClusterPath, Effect: azuresim.Hold})
	w.Apply(aksSystemOnly(w))
	w.WaitField(w.ManagedClusterID(), "Creating", "properties", "provisioningState")

	w.Delete("Cluster", "", harness.Foreground)
	w.WaitEmpty()
	assert.Len(t, w.Writes("", "/managedClusters/").Lines(), 2, "one PUT and one DELETE")
}

func TestAKSClusterRefusesBadInput(t *testing.T) {
	w := newWorld(t, "aks-input")
	valid := w.Parse(`
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AKSControlPlane
metadata: {name: shop}
spec: {version: v1.34.2}`)
	const (
		window   = `for: ClusterUpgrades, startTime: "02:00", durationHours: 4`
		releases = `for: AKSReleases, startTime: "02:00", durationHours: 4`
	)
	for spec, refusal := range map[string]string{
		`{version: "1.34"}`:                 "",
		`{version: 1.34.2}`:                 "",
		`{version: latest}`:                 "write version as v1.34.2",
		`{managedClusterName: my.cluster}`:  "Azure refuses this managedClusterName",
		`{workloadIdentity: true}`:          "set oidcIssuer: true",
		`{supportPlan: AKSLongTermSupport}`: "needs tier: Premium",
		`{tags: {capstan-cluster: other}}`:  "reserved",
		`{network: {policy: cilium}}`:       "needs dataplane: cilium",
		`{windows: {adminUsername: ops}}`:   "adminPasswordSecretRef",

		`{nodeProvisioning: {mode: Auto}, powerState: Stopped}`:                                                         "cannot stop a cluster with node auto-provisioning",
		`{apiServer: {subnetID: /subscriptions/11111111-2222-3333-4444-555555555555/resourceGroups/g/providers/a/b/c}}`: "set vnetIntegration: true",

		`{network: {serviceCIDR: 172.16.0.0/16, dnsServiceIP: 172.17.0.10}}`: "an address in serviceCIDR",
		`{apiServer: {authorizedIPRanges: [192.0.2.7]}}`:                     "192.0.2.7/32 for one address",
		`{apiServer: {private: true, authorizedIPRanges: [192.0.2.0/24]}}`:   "remove authorizedIPRanges",
		`{maintenanceWindows: [{frequency: Daily, ` + window + `}]}`:         "",
		`{maintenanceWindows: [{frequency: Daily, ` + releases + `}]}`:       "set frequency: Weekly",
		`{maintenanceWindows: [{frequency: Weekly, ` + window + `}]}`:        "set dayOfWeek",
		`{maintenanceWindows: [{frequency: Monthly, ` + window + `}]}`:       "exactly one of dayOfMonth and weekOfMonth",
	} {
		output, err := w.DryRun(valid.Edit("", "", "spec: "+spec))
		assert.Equal(t, refusal != "", err != nil, "%s: %s", spec, output)
		assert.Contains(t, output, refusal, spec)
	}

	w.Apply(valid)
	output, err := w.DryRun(valid.Edit("", "", "spec: {managedClusterName: other}"))
	require.Error(t, err)
	assert.Contains(t, output, "managedClusterName cannot change")

	w.Patch(aksControlPlane, "shop", "spec: {adoption: Observe}")
	_, err = w.DryRun(valid.Edit("", "", "spec: {managedClusterName: other}"))
	require.NoError(t, err, "a misspelt name can be corrected until a cluster is found")
}
