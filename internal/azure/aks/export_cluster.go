package aks

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/mergepatch"
)

type controlPlaneOption = option[infrav1.AKSControlPlaneSpec]

const inAutoscaler = "/properties/autoScalerProfile/"

// typedInCluster is ClusterSpec.settings backwards: where each leaf of Azure's document is in a manifest.
var typedInCluster = map[string]string{
	"/tags/": "/tags/", "/sku/tier": "/tier", "/properties/supportPlan": "/supportPlan",
	"/properties/dnsPrefix": "/dnsPrefix", nodeGroupPointer: "/nodeResourceGroup",

	inNetwork + "networkPlugin": "/network/plugin", inNetwork + "networkPluginMode": "/network/pluginMode",
	inNetwork + "networkPolicy": "/network/policy", inNetwork + "networkDataplane": "/network/dataplane",
	inNetwork + "podCidr": "/network/podCIDR", inNetwork + "serviceCidr": "/network/serviceCIDR",
	inNetwork + "dnsServiceIP": "/network/dnsServiceIP", outboundPointer: "/network/outboundType",

	inAccess + "enablePrivateCluster": "/apiServer/private", dnsZonePointer: "/apiServer/privateDNSZone",
	inAccess + "enablePrivateClusterPublicFQDN": "/apiServer/publicFQDN", rangesPointer: "/apiServer/authorizedIPRanges",
	inAccess + "enableVnetIntegration": "/apiServer/vnetIntegration", inAccess + "subnetId": "/apiServer/subnetID",

	oidcPointer: "/oidcIssuer", "/properties/securityProfile/workloadIdentity/enabled": "/workloadIdentity",
	kubeletPointer + "/resourceId": "/identity/kubelet",

	"/properties/aadProfile/enableAzureRBAC":     "/entraID/azureRBAC",
	"/properties/aadProfile/adminGroupObjectIDs": "/entraID/adminGroupIDs",
	"/properties/disableLocalAccounts":           "/entraID/disableLocalAccounts",

	"/properties/autoUpgradeProfile/upgradeChannel":        "/autoUpgrade/channel",
	"/properties/autoUpgradeProfile/nodeOSUpgradeChannel":  "/autoUpgrade/nodeOSChannel",
	"/properties/nodeProvisioningProfile/mode":             "/nodeProvisioning/mode",
	"/properties/nodeProvisioningProfile/defaultNodePools": "/nodeProvisioning/defaultNodePools",
}

// typedInAutoscaler are all strings in Azure.
var typedInAutoscaler = map[string]string{
	"balance-similar-node-groups": "balanceSimilarNodeGroups", "expander": "expander", "max-empty-bulk-delete": "maxEmptyBulkDelete",
	"max-graceful-termination-sec": "maxGracefulTerminationSeconds", "max-node-provision-time": "maxNodeProvisionTime",
	"max-total-unready-percentage": "maxTotalUnreadyPercentage", "new-pod-scale-up-delay": "newPodScaleUpDelay",
	"ok-total-unready-count": "okTotalUnreadyCount", "scale-down-delay-after-add": "scaleDownDelayAfterAdd",
	"scale-down-delay-after-delete": "scaleDownDelayAfterDelete", "scale-down-delay-after-failure": "scaleDownDelayAfterFailure",
	"scale-down-unneeded-time": "scaleDownUnneededTime", "scale-down-unready-time": "scaleDownUnreadyTime",
	"scale-down-utilization-threshold": "scaleDownUtilizationThreshold", "scan-interval": "scanInterval",
	"skip-nodes-with-local-storage": "skipNodesWithLocalStorage", "skip-nodes-with-system-pods": "skipNodesWithSystemPods",
}

// speltInCluster are kept even at their usual values. They are fixed at creation, and AKS has changed its defaults for them.
var speltInCluster = []string{
	oidcPointer, inNetwork + "networkPlugin", inNetwork + "networkPluginMode", inNetwork + "podCidr", inNetwork + "serviceCidr", inNetwork + "dnsServiceIP",
}

func (e *Export) exportCluster(ref ClusterRef, tenantID string, document json.RawMessage) {
	values := e.Cluster.declarable(document)
	maps.DeleteFunc(values, func(pointer string, value json.RawMessage) bool {
		return !slices.Contains(speltInCluster, pointer) && e.Cluster.usual(ref, tenantID, pointer, value)
	})
	if values[oidcPointer] == nil {
		values[oidcPointer] = json.RawMessage("false")
	}
	e.leaveOutSecrets("", values)
	if principal := "/properties/servicePrincipalProfile/clientId"; values[principal] != nil {
		e.leaveOut("", "servicePrincipalProfile", "Azure never returns its secret. A new cluster would get a managed identity")
		delete(values, principal)
	}
	delete(values, usernamePointer)

	e.ControlPlane.Version = "v" + e.Cluster.Version
	options := slices.Concat(identityOptions(e.Cluster, values), typedOptions[infrav1.AKSControlPlaneSpec](values, typedInCluster),
		autoscalerOptions(values), addonOptions(e.Cluster, values))
	choose(&e.ControlPlane, options, values, e.acceptsControlPlane)
	e.ControlPlane.Patch = takePatch[armcontainerservice.ManagedCluster](values, refusedInClusterPatch)
	e.leaveOutRest("", values)
}

func (e *Export) acceptsControlPlane(spec infrav1.AKSControlPlaneSpec) bool {
	return e.accepts(&infrav1.AKSControlPlane{Spec: spec})
}

func identityOptions(cluster *Cluster, values fields) []controlPlaneOption {
	var options []controlPlaneOption
	if managed := "/properties/aadProfile/managed"; string(values[managed]) == "true" {
		options = append(options, controlPlaneOption{covers: []string{managed}, set: func(spec *infrav1.AKSControlPlaneSpec) error {
			return json.Unmarshal([]byte(`{"entraID": {}}`), spec)
		}})
	}
	if ids := slices.Collect(maps.Keys(value(cluster.model.Identity).UserAssignedIdentities)); len(ids) == 1 {
		options = append(options, controlPlaneOption{
			covers: []string{"/identity/type", "/identity/userAssignedIdentities/" + mergepatch.Escape(ids[0])},
			set: func(spec *infrav1.AKSControlPlaneSpec) error {
				spec.Identity.Cluster = infrav1.ResourceID(ids[0])
				return nil
			},
		})
	}
	return options
}

func autoscalerOptions(values fields) []controlPlaneOption {
	var options []controlPlaneOption
	for _, flag := range slices.Sorted(maps.Keys(typedInAutoscaler)) {
		from, to := inAutoscaler+flag, "/autoscalerProfile/"+typedInAutoscaler[flag]
		if values[from] == nil {
			continue
		}
		asText := moved[infrav1.AKSControlPlaneSpec](from, to, values[from])
		if bare := json.RawMessage(strings.Trim(string(values[from]), `"`)); asText.set(&infrav1.AKSControlPlaneSpec{}) != nil && json.Valid(bare) {
			asText = moved[infrav1.AKSControlPlaneSpec](from, to, bare)
		}
		options = append(options, asText)
	}
	return options
}

// addonOptions also drops from values all that an add-on which is off still shows.
func addonOptions(cluster *Cluster, values fields) []controlPlaneOption {
	var options []controlPlaneOption
	for _, name := range slices.Sorted(maps.Keys(cluster.model.Properties.AddonProfiles)) {
		root, profile := "/properties/addonProfiles/"+mergepatch.Escape(name), value(cluster.model.Properties.AddonProfiles[name])
		if !value(profile.Enabled) {
			maps.DeleteFunc(values, func(pointer string, _ json.RawMessage) bool { return mergepatch.Within(pointer, root) })
			continue
		}
		addon, covers := infrav1.AKSAddon{Name: name, Config: map[string]infrav1.AKSAddonValue{}}, []string{root + "/enabled"}
		for key, text := range profile.Config {
			if pointer := root + "/config/" + mergepatch.Escape(key); values[pointer] != nil {
				addon.Config[key], covers = infrav1.AKSAddonValue(value(text)), append(covers, pointer)
			}
		}
		options = append(options, controlPlaneOption{covers: covers, set: func(spec *infrav1.AKSControlPlaneSpec) error {
			spec.Addons = append(spec.Addons, addon)
			return nil
		}})
	}
	return options
}
