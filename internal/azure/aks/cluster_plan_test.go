package aks

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

func TestClusterVersionRules(t *testing.T) {
	for name, test := range map[string]struct {
		asked, current, manifest, plan string
		sent                           string
		upgrades                       bool
		skipped                        []string
	}{
		"same":                          {asked: "1.33.2", current: "1.33.2", manifest: "v1.33.2", sent: "1.33.2"},
		"patch":                         {asked: "1.33.2", current: "1.33.2", manifest: "1.33.10", sent: "1.33.10", upgrades: true},
		"next minor":                    {asked: "1.33.2", current: "1.33.2", manifest: "v1.34.0", sent: "1.34.0", upgrades: true},
		"bare minor is met by any":      {asked: "1.33.2", current: "1.33.2", manifest: "1.33", sent: "1.33.2"},
		"bare next minor":               {asked: "1.33.2", current: "1.33.2", manifest: "v1.34", sent: "1.34", upgrades: true},
		"an alias stays an alias":       {asked: "1.33", current: "1.33.5", manifest: "v1.33.2", sent: "1.33"},
		"a patch beyond the alias":      {asked: "1.33", current: "1.33.5", manifest: "v1.33.6", sent: "1.33.6", upgrades: true},
		"manifest is behind":            {asked: "1.34.1", current: "1.34.1", manifest: "v1.33.2", sent: "1.34.1"},
		"auto-upgrade passed both":      {asked: "1.33.2", current: "1.34.1", manifest: "v1.33.5", sent: "1.34.1"},
		"auto-upgrade passed the alias": {asked: "1.33", current: "1.34.1", manifest: "1.33", sent: "1.34.1"},
		"reverted after a failure":      {asked: "1.34.1", current: "1.33.2", manifest: "v1.33.2", sent: "1.34.1"},
		"skips minors":                  {asked: "1.31.2", current: "1.31.2", manifest: "v1.34.1", sent: "1.31.2", skipped: []string{"v1.32", "v1.33"}},
		"long-term support may skip":    {asked: "1.31.2", current: "1.31.2", manifest: "v1.34.1", plan: "AKSLongTermSupport", sent: "1.34.1", upgrades: true},
	} {
		t.Run(name, func(t *testing.T) {
			live := liveCluster(t, fmt.Sprintf(`"kubernetesVersion":%q,"currentKubernetesVersion":%q,"supportPlan":%q,"agentPoolProfiles":[{"name":"a","count":3}]`,
				test.asked, test.current, test.plan))
			plan, err := PlanCluster(live, ClusterSpec{OwnerTag: "ns/c", Version: test.manifest}, nil)
			require.NoError(t, err)

			assert.Equal(t, test.sent, *plan.body.Properties.KubernetesVersion)
			assert.Equal(t, test.upgrades, len(plan.Changes) == 1)
			assert.Equal(t, test.skipped, plan.SkippedMinors)
			assert.Empty(t, plan.body.Properties.AgentPoolProfiles, "a cluster update must not carry pools")
		})
	}
}

func TestUpgradeWaitsForOtherChanges(t *testing.T) {
	spec := ClusterSpec{OwnerTag: "ns/c", Version: "v1.34.1", AKSClusterSettings: infrav1.AKSClusterSettings{Tier: "Standard"}}
	plan, err := PlanCluster(liveCluster(t, `"kubernetesVersion":"1.33.2"`), spec, nil)
	require.NoError(t, err)

	assert.Equal(t, []string{"sku.tier"}, FieldNames(plan.Changes))
	assert.Equal(t, "1.33.2", *plan.body.Properties.KubernetesVersion)
	assert.Equal(t, `kubernetesVersion: "1.33.2" -> "1.34.1"`, plan.Upgrade.String())
}

func TestLetterCaseAndOrderAreNoDifference(t *testing.T) {
	const identity = "/subscriptions/s/resourceGroups/Shared/providers/Microsoft.ManagedIdentity/userAssignedIdentities/Kubelet"
	live := liveCluster(t, `"kubernetesVersion":"1.33.2","addonProfiles":{"azurePolicy":{"enabled":true}},
		"apiServerAccessProfile":{"authorizedIPRanges":["192.0.2.0/24","198.51.100.0/24"]},
		"identityProfile":{"kubeletidentity":{"resourceId":"`+strings.ToLower(identity)+`"}}`)
	plan, err := PlanCluster(live, ClusterSpec{OwnerTag: "ns/c", Version: "1.33.2", AKSClusterSettings: infrav1.AKSClusterSettings{
		Addons:    []infrav1.AKSAddon{{Name: "azurepolicy"}},
		APIServer: infrav1.AKSAPIServer{AuthorizedIPRanges: []infrav1.AKSAddressRange{"198.51.100.0/24", "192.0.2.0/24"}, Private: new(false)},
		Identity:  infrav1.AKSIdentity{Kubelet: identity},
	}}, nil)
	require.NoError(t, err)
	assert.Empty(t, plan.Changes)
	assert.Empty(t, plan.Fixed)
}

func TestNewClusterFillsInWhatAzureWouldRefuse(t *testing.T) {
	long := strings.Repeat("a", 63)
	body, err := newCluster(ClusterRef{Group: long, Name: long}, ClusterSpec{
		Version: "v1.33.2", Location: "westeurope", DefaultPodCIDR: "192.168.0.0/16", DefaultServiceCIDR: "172.20.0.0/16",
		AKSClusterSettings: infrav1.AKSClusterSettings{Network: infrav1.AKSNetwork{Plugin: "none"}},
	}, systemPool())
	require.NoError(t, err)

	properties := body.Properties
	assert.Len(t, *properties.DNSPrefix, maxDNSPrefix)
	assert.Len(t, *properties.NodeResourceGroup, maxNodeGroupName)
	assert.EqualValues(t, "none", *properties.NetworkProfile.NetworkPlugin)
	assert.Equal(t, "192.168.0.0/16", *properties.NetworkProfile.PodCidr)
	assert.Equal(t, "172.20.0.10", *properties.NetworkProfile.DNSServiceIP)
}

func systemPool() PoolSpec {
	return PoolSpec{
		OwnerTag: "ns/c", Owner: "c-system", BaseName: "system", Label: "c-system", FirstCount: 1,
		Spec: infrav1.AKSMachinePoolSpec{Mode: infrav1.AKSPoolModeSystem}, Shape: &infrav1.AKSMachineShape{VMSize: "Standard_D4s_v5"},
	}
}
