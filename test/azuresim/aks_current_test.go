package azuresim

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// The members are those of replies recorded in the tests of Azure/azure-service-operator (September 2026) and Azure/azure-cli (June 2025).
func TestRepliesHaveTheMembersOfRecordedOnes(t *testing.T) {
	w := newWorld(t, Options{})
	w.put(clusterID, newCluster(`{"properties": {"kubernetesVersion": "1.35"}}`))
	w.put(workersID, poolWith(`"availabilityZones": ["1"]`))
	const pool = `count vmSize osDiskSizeGB osDiskType kubeletDiskType maxPods type scaleDownMode provisioningState powerState.code
		orchestratorVersion currentOrchestratorVersion enableNodePublicIP mode osType osSKU nodeImageVersion enableFIPS eTag
		enableAutoScaling enableEncryptionAtHost enableUltraSSD upgradeSettings.maxSurge upgradeSettings.maxUnavailable
		securityProfile.sshAccess securityProfile.enableVTPM securityProfile.enableSecureBoot`
	requireMembers := func(object document, paths string) {
		t.Helper()
		for path := range strings.FieldsSeq(paths) {
			require.True(t, object.has(path), path)
		}
	}
	for _, version := range []string{"?api-version=2025-02-01", "?api-version=2026-01-01"} {
		cluster := w.get(clusterID + version)
		requireMembers(cluster, "id location name type kind eTag sku.name sku.tier identity.type identity.principalId identity.tenantId")
		requireMembers(cluster.object("properties"), `provisioningState powerState.code kubernetesVersion currentKubernetesVersion dnsPrefix
			fqdn azurePortalFQDN servicePrincipalProfile.clientId nodeResourceGroup enableRBAC supportPlan maxAgentPools resourceUID
			identityProfile.kubeletidentity.resourceId identityProfile.kubeletidentity.clientId identityProfile.kubeletidentity.objectId
			autoUpgradeProfile.nodeOSUpgradeChannel securityProfile workloadAutoScalerProfile storageProfile.diskCSIDriver.enabled
			storageProfile.fileCSIDriver.enabled storageProfile.snapshotController.enabled oidcIssuerProfile.enabled oidcIssuerProfile.issuerURL
			metricsProfile.costAnalysis.enabled nodeProvisioningProfile.mode bootstrapProfile.artifactSource hostedSystemProfile.enabled`)
		requireMembers(cluster.object("properties.networkProfile"), `networkPlugin networkPluginMode networkPolicy networkDataplane
			loadBalancerSku loadBalancerProfile.managedOutboundIPs.count loadBalancerProfile.effectiveOutboundIPs
			loadBalancerProfile.backendPoolType podCidr serviceCidr dnsServiceIP outboundType podCidrs serviceCidrs ipFamilies`)
		requireMembers(cluster.objects(profilesPath)[0], "name "+pool)
		require.False(t, w.get(workersID+version).has("properties.upgradeSettings.undrainableNodeBehavior"), "AKS returns it only once it is sent")
		requireMembers(w.get(workersID+version), "id name type properties.availabilityZones")
		requireMembers(w.get(workersID+version).object("properties"), pool)
		machine := w.get(workersID + "/machines" + version).objects("value")[0]
		requireMembers(machine, "id name type zones properties.resourceId")
		requireMembers(machine.objects("properties.network.ipAddresses")[0], "ip family")
	}
}

func TestCombinationsThatAKSRefuses(t *testing.T) {
	w := newAKSWorld(t)
	const own = `"outboundIPs": {"publicIPs": [{"id": "a"}]}`
	for properties, want := range map[string]string{
		`"networkProfile": {"networkDataplane": "cilium", "networkPolicy": "none"}`:                    "400 CiliumDataplaneRequiresNetworkPolicyCilium",
		`"networkProfile": {"loadBalancerProfile": {"managedOutboundIPs": {"count": 1}, ` + own + `}}`: "400 InvalidLoadBalancerProfile",
		`"networkProfile": {"loadBalancerProfile": {"outboundIPs": {"publicIPs": []}}}`:                "400 InvalidLoadBalancerProfile",
		`"apiServerAccessProfile": {"enableVnetIntegration": true}`:                                    "400 InvalidParameter",
		`"windowsProfile": {"adminUsername": "ops", "adminPassword": "a"}`:                             "400 PropertyChangeNotAllowed",
	} {
		w.refused(want, http.MethodPut, clusterID, clusterWith(properties))
	}
	w.refused("400 InvalidIdentityValues", http.MethodPut, clusterID, merged(baseCluster,
		`{"identity": {"type": "UserAssigned", "userAssignedIdentities": {"`+idOf(typeIdentity, "a")+`": {"clientId": "a"}}}}`))
	for properties, want := range map[string]string{
		`"upgradeSettings": {"maxUnavailable": "1"}`:                                    "400 InvalidParameter",
		`"upgradeSettings": {"maxSurge": "0"}`:                                          "400 InvalidParameter",
		`"upgradeSettings": {"maxSurge": "0", "maxUnavailable": "1"}, "mode": "System"`: "400 InvalidParameter",
		`"upgradeSettings": {"maxSurge": "1"}, "scaleSetPriority": "Spot"`:              "400 InvalidParameter",
		`"gpuProfile": {"driver": "None"}`:                                              "400 InvalidParameter",
		`"vmSize": "Standard_NC6s_v3", "gpuInstanceProfile": "MIG1g"`:                   "400 InvalidParameter",
		`"osType": "Windows"`:                                                           "400 WindowsProfileMissing",
	} {
		w.refused(want, http.MethodPut, clusterID+"/agentPools/short", poolWith(properties))
	}

	w.put(clusterID, clusterWith(`"nodeProvisioningProfile": {"mode": "Auto"}`))
	w.refused("400 OperationNotAllowed", http.MethodPost, clusterID+"/stop", "")
	require.NoError(t, w.Act(Action{Action: AutoProvision, ID: clusterID}))
	w.refused("400 InvalidParameter", http.MethodPut, clusterID, clusterWith(`"nodeProvisioningProfile": {"mode": "Manual"}`))
}

func TestOldMinorsNeedLongTermSupport(t *testing.T) {
	w := newAKSWorld(t)
	w.behave(Behaviour{OldMinorsLongTermOnly: true})
	other := idOf(typeCluster, "other")
	w.refused("400 K8sVersionNotSupported", http.MethodPut, other, newCluster(`{}`))
	w.put(other, newCluster(`{"sku": {"tier": "Premium"}, "properties": {"supportPlan": "AKSLongTermSupport"}}`))

	offered := w.get(clusterID + "/upgradeProfiles/default").objects("properties.controlPlaneProfile.upgrades")
	require.Equal(t, []document{{"kubernetesVersion": "1.35.0"}, {"kubernetesVersion": "1.35.1"}}, offered)
	w.refused("400 K8sVersionNotSupported", http.MethodPut, clusterID, clusterWith(`"kubernetesVersion": "1.34.2"`))
	w.refused("400 OperationNotAllowed", http.MethodPut, clusterID, clusterWith(`"kubernetesVersion": "1.35.1"`))
	w.put(clusterID, clusterWith(`"kubernetesVersion": "1.35.1", "agentPoolProfiles": [{"name": "system", "mode": "System", "orchestratorVersion": "1.35.1"}]`))
	w.put(clusterID, clusterWith(`"kubernetesVersion": "1.36"`))
	w.put(clusterID, clusterWith(`"kubernetesVersion": "1.37"`))
}

func TestAFailedResourceSaysWhyUntilItsNextOperation(t *testing.T) {
	w := newAKSWorld(t)
	w.fault(Fault{Method: http.MethodPut, Effect: FailOperation, Code: "SubnetIsFull", Times: 1})
	w.put(workersID, basePool)
	require.Equal(t, "SubnetIsFull", w.get(clusterID).objects(profilesPath)[1].text("status.provisioningError.code"))
	w.put(workersID, basePool)
	require.False(t, w.get(workersID).has("properties.status"))
}

// As in the output at https://learn.microsoft.com/azure/aks/spot-node-pool. Terraform plans a change for any member here.
func TestASpotPoolGetsNoUpgradeSettings(t *testing.T) {
	w := newWorld(t, Options{})
	w.put(clusterID, newCluster(`{}`))
	w.put(workersID, poolWith(`"scaleSetPriority": "Spot"`))
	require.Equal(t, document{}, w.get(workersID).object("properties.upgradeSettings"))
}
