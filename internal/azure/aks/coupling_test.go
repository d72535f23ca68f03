package aks

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/mergepatch"
	"github.com/capstan-provider/capstan/test/azuresim"
)

const (
	inShared     = "/subscriptions/11111111-2222-3333-4444-555555555555/resourceGroups/Shared/providers/Microsoft.Network/"
	ownAddresses = `outboundIPs: {publicIPs: [{id: ` + inShared + `publicIPAddresses/a}]}`
	ownPrefixes  = `outboundIPPrefixes: {publicIPPrefixes: [{id: ` + inShared + `publicIPPrefixes/a}]}`
)

func balancer(profile string) string {
	return "patch: {properties: {networkProfile: {loadBalancerProfile: {" + profile + "}}}}"
}

func (c *testCluster) lastSent() parsed {
	writes := c.writes()
	return mergepatch.Parse(writes[len(writes)-1].Body)
}

func TestOneSourceOfOutboundAddressesIsSent(t *testing.T) {
	cloud := startCloud(t, azuresim.Behaviour{})
	sources := map[string]string{
		"": "managedOutboundIPs",
		balancer("managedOutboundIPs: {count: 3}"):            "managedOutboundIPs",
		balancer(ownAddresses):                                "outboundIPs",
		balancer(ownPrefixes):                                 "outboundIPPrefixes",
		balancer("managedOutboundIPs: null, " + ownAddresses): "outboundIPs",
	}
	for from := range sources {
		for to, want := range sources {
			c := cloud.create(t, from)
			c.apply(to)
			c.requireAtRest(to)
			if len(c.writes()) == 1 {
				require.Equal(t, sources[from], want, "nothing was sent from %q to %q", from, to)
				continue
			}
			profile, _ := c.lastSent().LookUp(strings.TrimSuffix(inBalancer, "/"))
			sent, _ := mergepatch.AsObject(profile)
			delete(sent, "backendPoolType")
			require.Len(t, sent, 1, "from %q to %q: %s", from, to, profile)
			assert.Contains(t, sent, want)
		}
	}
}

func TestTheCiliumDataplaneBringsItsPolicy(t *testing.T) {
	cloud := startCloud(t, azuresim.Behaviour{})
	for _, from := range []string{"", "network: {policy: none}", "network: {policy: calico}"} {
		c := cloud.create(t, from)
		plan := c.apply("network: {dataplane: cilium}")
		assert.Contains(t, FieldNames(append(plan.Changes, plan.Implied...)), "networkProfile.networkPolicy")
		c.requireField(inNetwork+"networkPolicy", `"cilium"`)
		c.requireAtRest("network: {dataplane: cilium}")
	}
}

func TestWhatOthersSetGivesWayToTheManifest(t *testing.T) {
	cloud := startCloud(t, azuresim.Behaviour{})
	for _, test := range []struct{ others, manifest, pointer, want string }{
		{"autoUpgrade: {nodeOSChannel: SecurityPatch}", "autoUpgrade: {channel: node-image}", "/properties/autoUpgradeProfile/nodeOSUpgradeChannel", `"NodeImage"`},
		{balancer(ownAddresses), balancer("managedOutboundIPs: {count: 2}"), inBalancer + "outboundIPs", ""},
		{"apiServer: {vnetIntegration: true, authorizedIPRanges: [192.0.2.0/24]}", "apiServer: {private: true}", rangesPointer, "[]"},
	} {
		c := cloud.create(t, test.others)
		c.applied = nil
		c.apply(test.manifest)
		c.requireField(test.pointer, test.want)
		c.requireAtRest(test.manifest)
	}
}

func TestSettingsThatAKSRefusesTogetherAreNamedAndNotSent(t *testing.T) {
	var ranges []string
	for i := range 201 {
		ranges = append(ranges, fmt.Sprintf("192.0.2.%d/32", i))
	}
	c := startCloud(t, azuresim.Behaviour{}).create(t, "")
	const inPatch = "patch: {properties: {%s}}"
	for settings, want := range map[string]string{
		"network: {dataplane: cilium, policy: calico}":                                            "needs the network policy cilium",
		"network: {dataplane: cilium, policy: none}":                                              "needs the network policy cilium",
		"network: {policy: cilium}":                                                               "needs network.dataplane: cilium",
		"network: {outboundType: none}":                                                           "artifactSource: Cache",
		"autoUpgrade: {channel: node-image, nodeOSChannel: None}":                                 "nodeOSChannel: NodeImage",
		"supportPlan: AKSLongTermSupport":                                                         "tier: Premium",
		"{workloadIdentity: true, oidcIssuer: false}":                                             "oidcIssuer: true",
		"apiServer: {authorizedIPRanges: [" + strings.Join(ranges, ",") + "]}":                    "200 authorizedIPRanges",
		balancer(ownAddresses + ", " + ownPrefixes):                                               "keep one",
		fmt.Sprintf(inPatch, "disableLocalAccounts: true"):                                        "needs entraID",
		fmt.Sprintf(inPatch, "metricsProfile: {costAnalysis: {enabled: true}}"):                   "Standard or Premium",
		fmt.Sprintf(inPatch, "securityProfile: {azureKeyVaultKms: {enabled: true}}"):              "identity.cluster",
		fmt.Sprintf(inPatch, "networkProfile: {advancedNetworking: {security: {enabled: true}}}"): "dataplane: cilium",
	} {
		_, _, err := c.client.UpdateCluster(t.Context(), c.ref, c.spec(settings), ClusterPlan{}, false)
		require.ErrorAs(t, err, new(*CouplingError), settings)
		require.ErrorContains(t, err, want)
		_, err = newCluster(c.ref, c.spec(settings), systemPool())
		require.ErrorContains(t, err, want, "at creation")
	}
	_, _, err := c.client.UpdateCluster(t.Context(), c.ref, c.spec("apiServer: {vnetIntegration: true}"), ClusterPlan{}, false)
	require.ErrorContains(t, err, "apiServer.subnetID")
	assert.Len(t, c.writes(), 1)

	inOwnSubnet := systemPool()
	inOwnSubnet.DefaultSubnetID = apiServerSubnet
	for settings, want := range map[string]string{
		"network: {plugin: kubenet, dataplane: cilium}":                                 "plugin: azure",
		"network: {plugin: azure, podCIDR: 192.168.0.0/16}":                             "pluginMode: overlay",
		"apiServer: {vnetIntegration: true}":                                            "apiServer.subnetID",
		"apiServer: {private: true, privateDNSZone: " + inShared + "privateDnsZones/z}": "identity.cluster",
		"{dnsPrefix: a, patch: {properties: {fqdnSubdomain: b}}}":                       "remove one",
	} {
		_, err := newCluster(c.ref, c.spec(settings), inOwnSubnet)
		require.ErrorContains(t, err, want, settings)
	}
}

func TestACombinationThatAzureAlreadyHoldsBlocksNothing(t *testing.T) {
	live := liveCluster(t, `"kubernetesVersion":"1.33.2","networkProfile":{"networkDataplane":"cilium","networkPolicy":"none"}`)
	plan, err := PlanCluster(live, ClusterSpec{OwnerTag: "ns/c", AKSClusterSettings: infrav1.AKSClusterSettings{Tier: "Standard"}}, nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"sku.tier"}, FieldNames(plan.Changes))
	assert.Empty(t, plan.Implied)
}

func TestNoReadOnlyIdentityValueIsSentBack(t *testing.T) {
	cloud := startCloud(t, azuresim.Behaviour{})
	for _, settings := range []string{"addons: [{name: azurepolicy}]", "identity: {cluster: " + userIdentities + "a}"} {
		c := cloud.create(t, settings)
		c.apply(settings + "\ntier: Standard")
		c.requireField("/sku/tier", `"Standard"`)
		for pointer := range mergepatch.Flatten(c.lastSent().Root) {
			assert.NotRegexp(t, `/identity/.*(principalId|clientId|objectId|tenantId)$|effectiveOutboundIPs`, pointer)
		}
	}
}

func TestAPatchOfTheReleasedAPIStillWorks(t *testing.T) {
	const patch = `patch: {properties: {enablePodSecurityPolicy: %t, upgradeSettings: {overrideSettings: {until: "2027-01-02T03:04:05+01:00"}}}}`
	c := startCloud(t, azuresim.Behaviour{}).create(t, fmt.Sprintf(patch, false))
	assert.Equal(t, digest(json.RawMessage(`"2027-01-02T03:04:05+01:00"`)), c.applied["/properties/upgradeSettings/overrideSettings/until"])
	c.applied["/properties/enablePodSecurityPolicy"] = digest(json.RawMessage("false"))

	assert.Empty(t, c.apply(fmt.Sprintf(patch, false)).Accepted)
	assert.Equal(t, []string{"enablePodSecurityPolicy: left out, since AKS no longer has it"}, c.apply(fmt.Sprintf(patch, true)).Accepted)
	require.Len(t, c.writes(), 1)
	assert.Contains(t, c.writes()[0].URL, "api-version=2026-01-01")
}

func TestAPoolSurgesOrUpgradesInPlace(t *testing.T) {
	b := newPoolBench(t, azuresim.Behaviour{})
	b.create(1, nil)
	for _, step := range [][3]string{
		{`upgrade: {maxSurge: "2"}`, `"2"`, `"0"`},
		{`upgrade: {maxUnavailable: "1"}`, `"0"`, `"1"`},
		{`upgrade: {maxSurge: "3"}`, `"3"`, `"0"`},
		{`patch: {properties: {upgradeSettings: {maxUnavailable: "2"}}}`, `"0"`, `"2"`},
		{`mode: System`, `"10%"`, `"0"`},
	} {
		b.spec.Spec = fromYAML[infrav1.AKSMachinePoolSpec](t, step[0])
		b.converge("work")
		pool := b.read("work")
		assert.Equal(t, step[1:], []string{poolField(pool, "upgradeSettings/maxSurge"), poolField(pool, "upgradeSettings/maxUnavailable")}, step[0])
	}
}

func TestAPoolThatAKSWouldRefuseIsInvalid(t *testing.T) {
	for manifest, want := range map[string]string{
		`{machine: {spot: {}}, upgrade: {maxSurge: "1"}}`:                                                     "Spot pool",
		`{machine: {spot: {}}, upgrade: {maxUnavailable: "1"}}`:                                               "Spot pool",
		`{machine: {spot: {}}, mode: System}`:                                                                 "a System pool cannot",
		`{machine: {osType: Windows}, mode: System}`:                                                          "a System pool cannot",
		`{machine: {maxPods: 29}, mode: System}`:                                                              "a System pool cannot",
		`{mode: System, upgrade: {maxUnavailable: "1"}}`:                                                      "always surges",
		`{upgrade: {maxSurge: "1", maxUnavailable: "1"}}`:                                                     "exactly one",
		`{machine: {patch: {properties: {type: VirtualMachines}}}}`:                                           "type VirtualMachines",
		`{machine: {patch: {properties: {gatewayProfile: {publicIPPrefixSize: 31}}}}}`:                        "mode Gateway",
		`{machine: {nodePublicIP: false, patch: {properties: {nodePublicIPPrefixID: a}}}}`:                    "nodePublicIP: true",
		`{machine: {osType: Windows, patch: {properties: {linuxOSConfig: {swapFileSizeMB: 1}}}}}`:             "no linuxOSConfig",
		`{machine: {kubelet: {failSwapOn: true}, patch: {properties: {linuxOSConfig: {swapFileSizeMB: 1}}}}}`: "failSwapOn: false",
	} {
		spec := fromYAML[infrav1.AKSMachinePoolSpec](t, manifest)
		require.ErrorContains(t, PoolSpec{Spec: spec, Shape: spec.Machine}.Validate(), want, manifest)
	}
}

func TestAnAdoptedPoolPassesOnOnlyWhatItsNewShapeCanHave(t *testing.T) {
	const gpus = `"vmSize": "Standard_NC24ads_A100_v4", "gpuInstanceProfile": "MIG1g", "gpuProfile": {"driver": "None"}`
	for name, test := range map[string]struct {
		adopted, shape string
		want           map[string]string
	}{
		"no local disk": {`"vmSize": "Standard_D4ds_v5", "kubeletDiskType": "Temporary", "maxPods": 40`, "vmSize: Standard_D4s_v5",
			map[string]string{"osDiskType": `"Managed"`, "osDiskSizeGB": "128", "kubeletDiskType": `"OS"`, "maxPods": "40"}},
		"a smaller local disk": {`"vmSize": "Standard_D8ds_v5"`, "vmSize: Standard_D4ds_v5", map[string]string{"osDiskType": `"Ephemeral"`, "osDiskSizeGB": "150"}},
		"a larger disk":        {`"vmSize": "Standard_D4ds_v5"`, "{vmSize: Standard_D4ds_v5, osDisk: {sizeGB: 512}}", map[string]string{"osDiskType": `"Managed"`}},
		"the same size": {`"vmSize": "Standard_D4ds_v5", "osDiskType": "Ephemeral", "osDiskSizeGB": 64`, "{vmSize: Standard_D4ds_v5, maxPods: 40}",
			map[string]string{"osDiskType": `"Ephemeral"`, "osDiskSizeGB": "64"}},
		"a managed disk": {`"vmSize": "Standard_D4s_v5", "osDiskSizeGB": 256`, "vmSize: Standard_D8ds_v5", map[string]string{"osDiskType": `"Managed"`, "osDiskSizeGB": "256"}},
		"no GPU":         {gpus, "vmSize: Standard_D4s_v5", map[string]string{"gpuProfile": "", "gpuInstanceProfile": ""}},
		"another GPU":    {gpus, "vmSize: Standard_NC6s_v3", map[string]string{"gpuProfile/driver": `"None"`, "gpuInstanceProfile": ""}},
		"Windows": {`"vmSize": "Standard_D4s_v5", "linuxOSConfig": {"transparentHugePageEnabled": "never"}`, "{vmSize: Standard_D4s_v5, osType: Windows}",
			map[string]string{"osSKU": `"Windows2022"`, "linuxOSConfig": ""}},
		"Spot": {`"vmSize": "Standard_D4s_v5"`, "{vmSize: Standard_D4s_v5, spot: {}}", map[string]string{"upgradeSettings/maxSurge": ""}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newPoolBench(t, azuresim.Behaviour{})
			b.byHand("work", `{"mode": "User", "count": 1, `+test.adopted+`}`)
			b.spec.Shape = new(fromYAML[infrav1.AKSMachineShape](t, test.shape))
			_, _, err := b.client.UpdatePool(t.Context(), b.ref, b.spec, b.read("work"), PoolChange{Adopt: true})
			b.settle(err)
			heir := b.create(2, new(b.read("work")))
			for path, want := range test.want {
				assert.Equal(t, want, poolField(heir, path), path)
			}
		})
	}
}

func TestANewPoolGetsWhatItsSettingsNeed(t *testing.T) {
	b := newPoolBench(t, azuresim.Behaviour{})
	b.spec.Spec = fromYAML[infrav1.AKSMachinePoolSpec](t, "patch: {properties: {scaleDownMode: Deallocate}}")
	b.spec.Shape = new(fromYAML[infrav1.AKSMachineShape](t, "{vmSize: Standard_D4ds_v5, patch: {properties: {linuxOSConfig: {swapFileSizeMB: 1}}}}"))
	pool := b.create(1, nil)
	assert.JSONEq(t, `"Managed"`, poolField(pool, "osDiskType"))
	assert.Equal(t, "false", poolField(pool, "kubeletConfig/failSwapOn"))
}
