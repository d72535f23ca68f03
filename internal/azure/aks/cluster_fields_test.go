package aks

import (
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capstan-provider/capstan/internal/azure/mergepatch"
	"github.com/capstan-provider/capstan/test/azuresim"
)

// A revision is a manifest's settings, and the value that Azure must then show in the field under test.
type revision struct{ settings, azure string }

const (
	userIdentities  = "/subscriptions/11111111-2222-3333-4444-555555555555/resourceGroups/Shared/providers/Microsoft.ManagedIdentity/userAssignedIdentities/"
	apiServerSubnet = "/subscriptions/11111111-2222-3333-4444-555555555555/resourceGroups/Shared/providers/Microsoft.Network/virtualNetworks/net/subnets/api"
	integrated      = "vnetIntegration: true, subnetID: " + apiServerSubnet
	overlayNetwork  = "plugin: azure, pluginMode: overlay"
	adminsA         = "aaaaaaaa-0000-0000-0000-000000000000"
	adminsB         = "bbbbbbbb-0000-0000-0000-000000000000"
)

// clusterFields has, for each pointer into the managed cluster, revisions that start from creation.
var clusterFields = map[string][]revision{
	"/sku/tier": {{"", `"Free"`}, {"tier: Standard", `"Standard"`}, {"tier: Premium", `"Premium"`}, {"", `"Free"`}},
	"/properties/supportPlan": {
		{"", `"KubernetesOfficial"`}, {"{tier: Premium, supportPlan: AKSLongTermSupport}", `"AKSLongTermSupport"`}, {"", `"KubernetesOfficial"`},
	},
	"/tags/team": {{"", ""}, {"tags: {team: a}", `"a"`}, {"tags: {team: A}", `"A"`}, {"tags: {Team: A}", `"A"`}, {`tags: {team: ""}`, `""`}, {"", ""}},

	"/properties/networkProfile/networkPlugin": {
		{"network: {plugin: kubenet}", `"kubenet"`}, {"network: {" + overlayNetwork + "}", `"azure"`}, {"", `"azure"`},
	},
	"/properties/networkProfile/networkPluginMode": {
		{"network: {plugin: azure}", ""}, {"network: {" + overlayNetwork + "}", `"overlay"`}, {"", `"overlay"`},
	},
	"/properties/networkProfile/networkPolicy": {
		{"network: {policy: azure}", `"azure"`}, {"network: {policy: none}", `"none"`}, {"network: {policy: calico}", `"calico"`}, {"", `"none"`},
	},
	"/properties/networkProfile/networkDataplane": {
		{"network: {dataplane: azure}", `"azure"`}, {"network: {dataplane: cilium, policy: cilium}", `"cilium"`}, {"", `"cilium"`},
	},
	"/properties/networkProfile/podCidr": {
		{"network: {plugin: azure}", ""}, {"network: {" + overlayNetwork + ", podCIDR: 192.168.0.0/16}", `"192.168.0.0/16"`}, {"", `"192.168.0.0/16"`},
	},
	"/properties/networkProfile/serviceCidr":  {{"network: {serviceCIDR: 172.16.0.0/16}", `"172.16.0.0/16"`}, {"", `"172.16.0.0/16"`}},
	"/properties/networkProfile/dnsServiceIP": {{"network: {serviceCIDR: 172.16.0.0/16, dnsServiceIP: 172.16.0.53}", `"172.16.0.53"`}, {"", `"172.16.0.53"`}},
	"/properties/networkProfile/outboundType": {
		{"", `"loadBalancer"`}, {"network: {outboundType: managedNATGateway}", `"managedNATGateway"`}, {"", `"loadBalancer"`},
	},
	"/properties/dnsPrefix":         {{"dnsPrefix: shop", `"shop"`}, {"", `"shop"`}},
	"/properties/nodeResourceGroup": {{"nodeResourceGroup: Nodes", `"Nodes"`}, {"", `"Nodes"`}},

	"/properties/apiServerAccessProfile/authorizedIPRanges": {
		{"", ""},
		{"apiServer: {authorizedIPRanges: [192.0.2.0/24]}", `["192.0.2.0/24"]`},
		{"apiServer: {authorizedIPRanges: [198.51.100.7/32]}", `["198.51.100.7/32"]`},
		{"", "[]"},
	},
	"/properties/apiServerAccessProfile/enablePrivateCluster": {{"apiServer: {private: true}", "true"}, {"", "true"}},
	"/properties/apiServerAccessProfile/privateDNSZone": {
		{"apiServer: {private: true, privateDNSZone: system}", `"system"`}, {"apiServer: {private: true, privateDNSZone: none}", `"none"`}, {"apiServer: {private: true}", `"none"`},
	},
	"/properties/apiServerAccessProfile/enablePrivateClusterPublicFQDN": {
		{"apiServer: {private: true, publicFQDN: true}", "true"}, {"apiServer: {private: true, publicFQDN: false}", "false"}, {"apiServer: {private: true}", "true"},
	},

	"/properties/apiServerAccessProfile/enableVnetIntegration": {{"", "false"}, {"apiServer: {" + integrated + "}", "true"}, {"", "true"}},
	"/properties/apiServerAccessProfile/subnetId":              {{"apiServer: {" + integrated + "}", `"` + apiServerSubnet + `"`}, {"", `"` + apiServerSubnet + `"`}},
	"/properties/nodeProvisioningProfile/mode":                 {{"", `"Manual"`}, {"nodeProvisioning: {mode: Auto}", `"Auto"`}, {"", `"Manual"`}},
	"/properties/nodeProvisioningProfile/defaultNodePools": {
		{"nodeProvisioning: {mode: Auto, defaultNodePools: None}", `"None"`}, {"nodeProvisioning: {mode: Auto}", `"Auto"`},
	},
	"/properties/aiToolchainOperatorProfile/enabled": {{"patch: {properties: {aiToolchainOperatorProfile: {enabled: true}}}", "true"}, {"", "false"}},

	"/properties/aadProfile/managed":         {{"", ""}, {"entraID: {}", "true"}, {"", "true"}},
	"/properties/aadProfile/enableAzureRBAC": {{"entraID: {azureRBAC: false}", "false"}, {"entraID: {azureRBAC: true}", "true"}, {"entraID: {}", "false"}},
	"/properties/aadProfile/adminGroupObjectIDs": {
		{"", ""},
		{"entraID: {adminGroupIDs: [" + adminsA + "]}", `["` + adminsA + `"]`},
		{"entraID: {adminGroupIDs: [" + adminsB + "]}", `["` + adminsB + `"]`},
		{"", "[]"},
	},
	"/properties/disableLocalAccounts":      {{"", "false"}, {"entraID: {disableLocalAccounts: true}", "true"}, {"", "false"}},
	"/properties/oidcIssuerProfile/enabled": {{"oidcIssuer: false", "false"}, {"oidcIssuer: true", "true"}, {"", "true"}},
	"/properties/securityProfile/workloadIdentity/enabled": {
		{"", "false"}, {"{oidcIssuer: true, workloadIdentity: true}", "true"}, {"oidcIssuer: true", "false"},
	},
	"/identity/type": {
		{"", `"SystemAssigned"`},
		{"identity: {cluster: " + userIdentities + "a}", `"UserAssigned"`},
		{"identity: {cluster: " + userIdentities + "b}", `"UserAssigned"`},
		{"", `"SystemAssigned"`},
	},
	"/properties/identityProfile/kubeletidentity/resourceId": {
		{"identity: {cluster: " + userIdentities + "a, kubelet: " + userIdentities + "k}", `"` + userIdentities + `k"`},
		{"identity: {cluster: " + userIdentities + "b, kubelet: " + userIdentities + "l}", `"` + userIdentities + `l"`},
		{"", `"` + userIdentities + `l"`},
	},

	"/properties/autoUpgradeProfile/upgradeChannel": {
		{"", `"none"`}, {"autoUpgrade: {channel: patch}", `"patch"`}, {"autoUpgrade: {channel: stable}", `"stable"`}, {"", `"none"`},
	},
	"/properties/autoUpgradeProfile/nodeOSUpgradeChannel": {
		{"autoUpgrade: {nodeOSChannel: None}", `"None"`}, {"autoUpgrade: {nodeOSChannel: SecurityPatch}", `"SecurityPatch"`}, {"", `"NodeImage"`},
	},
	"/properties/addonProfiles/azurepolicy/enabled": {
		{"", "false"},
		{"addons: [{name: azurepolicy}]", "true"},
		{"addons: [{name: azurepolicy, enabled: false}]", "false"},
		{"addons: [{name: azurepolicy, config: {version: v2}}]", "true"},
		{"", "false"},
	},
	"/properties/addonProfiles/azureKeyvaultSecretsProvider/config/rotationPollInterval": {
		{"addons: [{name: azureKeyvaultSecretsProvider, config: {rotationPollInterval: 2m}}]", `"2m"`},
		{"addons: [{name: azureKeyvaultSecretsProvider, config: {rotationPollInterval: 5m}}]", `"5m"`},
		{"addons: [{name: azureKeyvaultSecretsProvider}]", ""},
	},

	"/properties/workloadAutoScalerProfile/keda/enabled": {
		{"", "false"}, {"patch: {properties: {workloadAutoScalerProfile: {keda: {enabled: true}}}}", "true"}, {"", "false"},
	},
	"/properties/storageProfile/fileCSIDriver/enabled": {
		{"patch: {properties: {storageProfile: {fileCSIDriver: {enabled: false}}}}", "false"}, {"", "true"},
	},
	"/properties/securityProfile/imageCleaner/intervalHours": {
		{"patch: {properties: {securityProfile: {imageCleaner: {enabled: true, intervalHours: 48}}}}", "48"},
		{"patch: {properties: {securityProfile: {imageCleaner: {enabled: true, intervalHours: 24}}}}", "24"},
		{"", ""},
	},
}

// autoscalerFields has, for each flag, the manifest's name, two values and Azure's default.
var autoscalerFields = map[string][4]string{
	"balance-similar-node-groups":      {"balanceSimilarNodeGroups", "false", "true", "false"},
	"expander":                         {"expander", "priority", "least-waste", "random"},
	"max-empty-bulk-delete":            {"maxEmptyBulkDelete", "5", "20", "10"},
	"max-graceful-termination-sec":     {"maxGracefulTerminationSeconds", "0", "900", "600"},
	"max-node-provision-time":          {"maxNodeProvisionTime", "10m", "20m", "15m"},
	"max-total-unready-percentage":     {"maxTotalUnreadyPercentage", "10", "20", "45"},
	"new-pod-scale-up-delay":           {"newPodScaleUpDelay", "10s", "1m", "0s"},
	"ok-total-unready-count":           {"okTotalUnreadyCount", "0", "5", "3"},
	"scale-down-delay-after-add":       {"scaleDownDelayAfterAdd", "1m", "2m", "10m"},
	"scale-down-delay-after-delete":    {"scaleDownDelayAfterDelete", "20s", "30s", "10s"},
	"scale-down-delay-after-failure":   {"scaleDownDelayAfterFailure", "1m", "2m", "3m"},
	"scale-down-unneeded-time":         {"scaleDownUnneededTime", "1m", "2m", "10m"},
	"scale-down-unready-time":          {"scaleDownUnreadyTime", "1m", "2m", "20m"},
	"scale-down-utilization-threshold": {"scaleDownUtilizationThreshold", `"0.3"`, `"0.7"`, "0.5"},
	"scan-interval":                    {"scanInterval", "20s", "30s", "10s"},
	"skip-nodes-with-local-storage":    {"skipNodesWithLocalStorage", "false", "true", "false"},
	"skip-nodes-with-system-pods":      {"skipNodesWithSystemPods", "true", "false", "true"},
}

func TestEveryClusterFieldConvergesAndThenRests(t *testing.T) {
	cases := maps.Clone(clusterFields)
	for flag, field := range autoscalerFields {
		set := func(to string) revision {
			return revision{"autoscalerProfile: {" + field[0] + ": " + to + "}", `"` + strings.Trim(to, `"`) + `"`}
		}
		cases["/properties/autoScalerProfile/"+flag] = []revision{{"", ""}, set(field[1]), set(field[2]), {"", `"` + field[3] + `"`}}
	}
	for name, behaviour := range map[string]azuresim.Behaviour{
		"omitted fields are kept":  {},
		"omitted fields are reset": {ResetOmittedFields: true, AKSOmitsETags: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cloud := startCloud(t, behaviour)
			for pointer, revisions := range cases {
				t.Run(mergepatch.FieldName(pointer), func(t *testing.T) {
					t.Parallel()
					c := cloud.create(t, revisions[0].settings)
					for _, next := range revisions {
						writes := len(c.writes())
						plan := c.apply(next.settings)
						assert.Empty(t, plan.Fixed, next.settings)
						assert.LessOrEqual(t, len(c.writes()), writes+1, "writes for %q", next.settings)
						c.requireField(pointer, next.azure)
						c.requireAtRest(next.settings)
					}
				})
			}
		})
	}
}

func TestChangeThatAzureCannotMakeIsReportedAndNotSent(t *testing.T) {
	cloud := startCloud(t, azuresim.Behaviour{})
	for field, settings := range map[string][2]string{
		"dnsPrefix":                                    {"dnsPrefix: a", "dnsPrefix: b"},
		"nodeResourceGroup":                            {"", "nodeResourceGroup: b"},
		"networkProfile.networkPlugin":                 {"network: {plugin: azure}", "network: {plugin: kubenet}"},
		"networkProfile.networkDataplane":              {"network: {dataplane: cilium}", "network: {dataplane: azure}"},
		"networkProfile.serviceCidr":                   {"", "network: {serviceCIDR: 172.16.0.0/16}"},
		"apiServerAccessProfile.enablePrivateCluster":  {"", "apiServer: {private: true}"},
		"networkProfile.podCidr":                       {"", "network: {podCIDR: 192.168.0.0/16}"},
		"apiServerAccessProfile.enableVnetIntegration": {"apiServer: {vnetIntegration: true}", "apiServer: {vnetIntegration: false}"},
		"networkProfile.outboundType":                  {"nodeProvisioning: {mode: Auto}", "nodeProvisioning: {mode: Auto}\nnetwork: {outboundType: managedNATGateway}"},
		"windowsProfile.adminUsername":                 {"", "windows: {adminUsername: ops}"},
		"oidcIssuerProfile.enabled":                    {"oidcIssuer: true", "oidcIssuer: false"},
	} {
		t.Run(field, func(t *testing.T) {
			c := cloud.create(t, settings[0])
			plan := c.apply(settings[1] + "\ntier: Standard")
			require.Equal(t, []string{field}, FieldNames(plan.Fixed))
			c.requireField("/sku/tier", `"Standard"`)
			c.requireAtRest(settings[1] + "\ntier: Standard")
		})
	}
}

func TestWhatOthersSetSurvivesAnUpdate(t *testing.T) {
	c := startCloud(t, azuresim.Behaviour{ResetOmittedFields: true}).create(t,
		"{tier: Standard, tags: {policy: x}, addons: [{name: azurepolicy}], apiServer: {authorizedIPRanges: [192.0.2.0/24]}}")
	c.applied = nil

	c.apply("tags: {team: a}")
	c.apply("")

	c.requireField("/tags/team", "")
	c.requireField("/tags/policy", `"x"`)
	c.requireField("/sku/tier", `"Standard"`)
	c.requireField("/properties/addonProfiles/azurepolicy/enabled", "true")
	c.requireField("/properties/apiServerAccessProfile/authorizedIPRanges", `["192.0.2.0/24"]`)
}
