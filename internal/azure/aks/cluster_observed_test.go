package aks

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

const observedProperties = `"kubernetesVersion":"1.34.2","currentKubernetesVersion":"1.33.5","dnsPrefix":"shop",
	"httpProxyConfig":{"httpProxy":"http://user:hunter2@proxy"},"nodeProvisioningProfile":{"mode":"Auto"},
	"apiServerAccessProfile":{"enableVnetIntegration":true,"authorizedIPRanges":["192.0.2.0/24"]},
	"networkProfile":{"networkPlugin":"azure","networkDataplane":"cilium","networkPolicy":"cilium","outboundType":"loadBalancer","serviceCidr":"10.0.0.0/16"},
	"agentPoolProfiles":[{"name":"a","mode":"System","count":3,"tags":{"capstan-pool":"shop-a","team":"shop"}},{"name":"b","mode":"User"}]`

func TestTheObservedSettingsHoldNothingThatIsSecretOrChangesAtRest(t *testing.T) {
	settings := string(liveCluster(t, observedProperties).ObservedSettings().Raw)
	for _, text := range []string{"hunter2", "count", "provisioningState", "team", `"b"`} {
		assert.NotContains(t, settings, text)
	}
	cluster := ObservedCluster(&runtime.RawExtension{Raw: []byte(settings)})
	assert.Equal(t, "1.34.2", cluster.Version, "an upgrade that has begun")
	pools, err := cluster.Pools()
	require.NoError(t, err)
	require.Len(t, pools, 1)
	assert.Equal(t, "shop-a", pools[0].Owner)
	assert.Nil(t, ObservedCluster((&Cluster{}).ObservedSettings()))
}

func TestTheObservedSettingsGiveTheVerdictOfTheWholeCluster(t *testing.T) {
	live := liveCluster(t, observedProperties)
	for patch, sound := range map[string]bool{
		`{"dnsPrefix":"shop"}`:  true,
		`{"dnsPrefix":"other"}`: false,
		`{"networkProfile":{"outboundType":"managedNATGateway"}}`:                 false,
		`{"networkProfile":{"networkPolicy":"calico"}}`:                           false,
		`{"networkProfile":{"podCidr":"10.244.0.0/16"}}`:                          false,
		`{"networkProfile":{"advancedNetworking":{"security":{"enabled":true}}}}`: true,
		`{"apiServerAccessProfile":{"enablePrivateCluster":true}}`:                true,
		`{"disableLocalAccounts":true}`:                                           false,
	} {
		spec := ClusterSpec{AKSClusterSettings: infrav1.AKSClusterSettings{Patch: &runtime.RawExtension{Raw: []byte(`{"properties":` + patch + `}`)}}}
		verdict := spec.ReviewUpdate(live, ClusterSpec{}, nil)
		assert.Equal(t, sound, len(verdict) == 0, "%s: %v", patch, verdict)
		assert.Equal(t, verdict, spec.ReviewUpdate(ObservedCluster(live.ObservedSettings()), ClusterSpec{}, nil), patch)
	}
}
