package aks

import (
	"encoding/json"
	"regexp"
	"slices"
)

// The rules come from the checks in hashicorp/terraform-provider-azurerm (internal/services/containers), from the
// webhooks of kubernetes-sigs/cluster-api-provider-azure, and from the pages named beside them.

const (
	inNetwork  = "/properties/networkProfile/"
	inBalancer = inNetwork + "loadBalancerProfile/"
	inAccess   = "/properties/apiServerAccessProfile/"

	maxAuthorizedRanges = 200
	leastSystemPods     = 30
)

var outboundSources = []string{inBalancer + "managedOutboundIPs", inBalancer + "outboundIPs", inBalancer + "outboundIPPrefixes"}

func when(terms ...term) []term { return terms }

var clusterCouplings = slices.Concat(outboundCouplings(), []coupling{
	{when: when(is(inNetwork+"networkDataplane", `"cilium"`)), then: is(inNetwork+"networkPolicy", `"cilium"`), fix: `"cilium"`,
		conflict: "the cilium dataplane needs the network policy cilium: set network.policy: cilium, or remove it"},
	{when: when(is(inNetwork+"networkPolicy", `"cilium"`)), then: is(inNetwork+"networkDataplane", `"cilium"`),
		conflict: "the network policy cilium needs network.dataplane: cilium"},
	{when: when(is(inNetwork+"networkDataplane", `"cilium"`)), then: is(inNetwork+"networkPlugin", `"azure"`, ""),
		conflict: "the cilium dataplane needs network.plugin: azure"},
	{when: when(on(inNetwork + "advancedNetworking/security/enabled")), then: is(inNetwork+"networkDataplane", `"cilium"`),
		conflict: "advancedNetworking.security needs network.dataplane: cilium"},
	{when: when(is(inNetwork+"networkPlugin", `"azure"`), set(inNetwork+"podCidr")), then: is(inNetwork+"networkPluginMode", `"overlay"`),
		conflict: "with the azure plugin, only network.pluginMode: overlay has a range for pods: set it, or remove network.podCIDR"},
	{when: when(is(outboundPointer, `"none"`)), then: is("/properties/bootstrapProfile/artifactSource", `"Cache"`),
		conflict: "network.outboundType: none needs bootstrapProfile.artifactSource: Cache in spec.patch"},

	{when: when(on(inAccess + "enablePrivateCluster")), then: blank(rangesPointer), fix: "[]",
		conflict: "a private cluster has no public address to limit: remove authorizedIPRanges"},
	// https://learn.microsoft.com/azure/aks/api-server-authorized-ip-ranges
	{when: when(not(on(inAccess + "enableVnetIntegration"))), then: atMost(rangesPointer, maxAuthorizedRanges),
		conflict: "AKS takes 200 authorizedIPRanges, a managed network's egress address among them: remove some"},
	{when: when(not(is(dnsZonePointer, "", `"system"`, `"none"`))), then: not(is("/identity/type", `"SystemAssigned"`)),
		conflict: "a private DNS zone of your own needs identity.cluster"},
	{when: when(set("/properties/fqdnSubdomain")), then: blank("/properties/dnsPrefix"),
		conflict: "AKS takes dnsPrefix or fqdnSubdomain: remove one"},
	// https://learn.microsoft.com/azure/aks/api-server-vnet-integration
	{when: when(on(inAccess+"enableVnetIntegration"), set("/properties/provisioningState")), then: set(inAccess + "subnetId"),
		conflict: "VNet integration of an existing cluster needs apiServer.subnetID"},
	{when: when(on(inAccess+"enableVnetIntegration"), not(set("/properties/provisioningState")), matching("/properties/agentPoolProfiles", `"vnetSubnetID"`)),
		then: set(inAccess + "subnetId"), conflict: "VNet integration needs apiServer.subnetID, since the nodes are not in a network that AKS makes"},

	{when: when(is("/properties/autoUpgradeProfile/upgradeChannel", `"node-image"`)),
		then: is("/properties/autoUpgradeProfile/nodeOSUpgradeChannel", `"NodeImage"`, ""), fix: `"NodeImage"`,
		conflict: "autoUpgrade.channel: node-image needs autoUpgrade.nodeOSChannel: NodeImage"},
	{when: when(is("/properties/supportPlan", `"AKSLongTermSupport"`)), then: is("/sku/tier", `"Premium"`),
		conflict: "long-term support needs tier: Premium"},
	{when: when(on("/properties/metricsProfile/costAnalysis/enabled")), then: not(is("/sku/tier", `"Free"`)),
		conflict: "cost analysis needs tier: Standard or Premium"},
	{when: when(on("/properties/securityProfile/workloadIdentity/enabled")), then: not(is("/properties/oidcIssuerProfile/enabled", "false")),
		conflict: "workload identity needs oidcIssuer: true"},
	{when: when(on("/properties/disableLocalAccounts")), then: on("/properties/aadProfile/managed"),
		conflict: "disableLocalAccounts needs entraID"},
	{when: when(on("/properties/securityProfile/azureKeyVaultKms/enabled")), then: not(is("/identity/type", `"SystemAssigned"`)),
		conflict: "azureKeyVaultKms needs identity.cluster"},
})

// outboundCouplings leave a load balancer exactly one source of addresses. AKS refuses an empty one too.
func outboundCouplings() []coupling {
	managed, own, prefixes := outboundSources[0], outboundSources[1], outboundSources[2]
	couplings := []coupling{
		{when: when(not(is(outboundPointer, `"loadBalancer"`, ""))), then: absent(inNetwork + "loadBalancerProfile"), fix: null},
		{when: when(not(is(outboundPointer, `"managedNATGateway"`))), then: absent(inNetwork + "natGatewayProfile"), fix: null},
		{when: when(blank(own + "/publicIPs")), then: absent(own), fix: null},
		{when: when(blank(prefixes + "/publicIPPrefixes")), then: absent(prefixes), fix: null},
	}
	for _, source := range outboundSources {
		for _, other := range outboundSources {
			if other != source {
				couplings = append(couplings, coupling{when: when(set(source)), then: absent(other), fix: null,
					conflict: "a load balancer takes one of managedOutboundIPs, outboundIPs and outboundIPPrefixes: keep one in spec.patch"})
			}
		}
	}
	return append(couplings, coupling{
		when: when(is(outboundPointer, `"loadBalancer"`), blank(managed), blank(own), blank(prefixes)), then: set(managed), fix: `{"count":1}`,
	})
}

const (
	surgePointer       = "/properties/upgradeSettings/maxSurge"
	unavailablePointer = "/properties/upgradeSettings/maxUnavailable"
	sizePointer        = "/properties/vmSize"
	diskSizePointer    = "/properties/osDiskSizeGB"
	diskTypePointer    = "/properties/osDiskType"

	notSystem = "a System pool cannot be Spot, run Windows or have maxPods below 30: use another template, or set mode: User"
	spotRolls = "AKS upgrades a Spot pool in its own way: remove upgrade.maxSurge and upgrade.maxUnavailable"
	oneWay    = "AKS either surges or upgrades in place: set exactly one of maxSurge and maxUnavailable above 0"
)

var (
	systemMode   = is(modePointer, `"System"`)
	spotPriority = is("/properties/scaleSetPriority", `"Spot"`)
	windowsOS    = is("/properties/osType", `"Windows"`)
	ephemeral    = is(diskTypePointer, `"Ephemeral"`)

	// Sizes with a GPU are the N series, and of those only the A100, H100 and H200 can be partitioned.
	// https://learn.microsoft.com/azure/aks/gpu-multi-instance
	gpuSize         = matching(sizePointer, `(?i)^"Standard_N`)
	partitionedSize = matching(sizePointer, `(?i)_[AH][12]00_|ND96asr_v4`)
)

func zero(pointer string) term { return is(pointer, "", `"0"`, `"0%"`) }

var poolCouplings = []coupling{
	{when: when(systemMode), then: not(spotPriority), conflict: notSystem},
	{when: when(systemMode), then: not(windowsOS), conflict: notSystem},
	{when: when(systemMode), then: not(below("/properties/maxPods", leastSystemPods)), conflict: notSystem},

	// https://learn.microsoft.com/azure/aks/upgrade-aks-node-pools-rolling
	{when: when(spotPriority), then: zero(surgePointer), fix: null, conflict: spotRolls},
	{when: when(spotPriority), then: absent(unavailablePointer), fix: null},
	{when: when(spotPriority), then: zero(unavailablePointer), conflict: spotRolls},
	{when: when(systemMode), then: zero(unavailablePointer), fix: `"0"`, conflict: "a System pool always surges: remove maxUnavailable, or set mode: User"},
	{when: when(not(zero(unavailablePointer))), then: is(surgePointer, `"0"`, `"0%"`), fix: `"0"`, conflict: oneWay},
	{when: when(not(zero(surgePointer))), then: zero(unavailablePointer), fix: `"0"`, conflict: oneWay},
	{when: when(not(spotPriority), is(unavailablePointer, `"0"`, `"0%"`)), then: not(is(surgePointer, `"0"`, `"0%"`)), fix: `"10%"`, conflict: oneWay},

	{when: when(not(spotPriority)), then: absent("/properties/scaleSetEvictionPolicy"), fix: null},
	{when: when(not(spotPriority)), then: absent("/properties/spotMaxPrice"), fix: null},
	{when: when(windowsOS), then: blank("/properties/linuxOSConfig"), fix: null, conflict: "a Windows pool has no linuxOSConfig: remove it"},
	{when: when(windowsOS), then: not(matching("/properties/osSKU", `(?i)^"[^W]`)), fix: null},
	{when: when(not(windowsOS)), then: not(matching("/properties/osSKU", `(?i)^"Windows`)), fix: null},
	{when: when(is("/properties/enableNodePublicIP", "false")), then: blank("/properties/nodePublicIPPrefixID"), fix: null},
	{when: when(set("/properties/nodePublicIPPrefixID")), then: on("/properties/enableNodePublicIP"), fix: "true",
		conflict: "nodePublicIPPrefixID needs nodePublicIP: true"},
	{when: when(blank("/properties/podSubnetID")), then: blank("/properties/podIPAllocationMode"), fix: null},
	{when: when(set("/properties/linuxOSConfig/swapFileSizeMB"), not(is("/properties/linuxOSConfig/swapFileSizeMB", "0"))),
		then: is("/properties/kubeletConfig/failSwapOn", "false"), fix: "false", conflict: "a swap file needs kubelet.failSwapOn: false"},

	// What fits on a size's local storage is for AKS to choose again.
	// https://learn.microsoft.com/azure/aks/concepts-storage
	{when: when(changing(sizePointer), ephemeral), then: absent(diskSizePointer), fix: null},
	{when: when(changing(sizePointer), changing(diskSizePointer), ephemeral), then: absent(diskTypePointer), fix: null},
	{when: when(changing(sizePointer)), then: not(is("/properties/kubeletDiskType", `"Temporary"`)), fix: null},
	{when: when(not(gpuSize)), then: absent("/properties/gpuProfile"), fix: null},
	{when: when(not(partitionedSize)), then: absent("/properties/gpuInstanceProfile"), fix: null},
	// https://learn.microsoft.com/azure/aks/scale-down-mode
	{when: when(is(scaleDownPointer, `"Deallocate"`), changing(diskTypePointer)), then: set(diskTypePointer), fix: `"Managed"`},
}

func matching(pointer, pattern string) term {
	compiled := regexp.MustCompile(pattern)
	return term{pointer, func(value json.RawMessage) bool { return compiled.Match(value) }}
}

func atMost(pointer string, limit int) term {
	return term{pointer, func(value json.RawMessage) bool { return len(items(value)) <= limit }}
}

func below(pointer string, limit int) term {
	return term{pointer, func(value json.RawMessage) bool {
		var number int
		return json.Unmarshal(value, &number) == nil && number < limit
	}}
}
