package aks

import (
	"encoding/json"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

func patched(patch string) ClusterSpec {
	return ClusterSpec{OwnerTag: "ns/c", Version: "v1.33.2", AKSClusterSettings: infrav1.AKSClusterSettings{Patch: &runtime.RawExtension{Raw: []byte(patch)}}}
}

// liveCluster returns a marked cluster with the given members of properties.
func liveCluster(t testing.TB, properties string) *Cluster {
	t.Helper()
	model := &armcontainerservice.ManagedCluster{}
	require.NoError(t, json.Unmarshal([]byte(`{"tags":{"capstan-cluster":"ns/c"},"properties":{"provisioningState":"Succeeded",`+properties+`}}`), model))
	return clusterOf(model)
}

func TestBadClusterPatchIsRefusedByName(t *testing.T) {
	for patch, message := range map[string]string{
		`{"propertys":{"enableRBAC":true}}`:                                            "propertys.enableRBAC is not a field",
		`{"properties":{"enableRbac":true}}`:                                           "properties.enableRbac is not a field",
		`{"properties":{"storageProfile":{"blobCSIDriver":{"enable":true}}}}`:          "blobCSIDriver.enable is not a field",
		`{"properties":{"storageProfil":null}}`:                                        "storageProfil is not a field",
		`{"properties":{"storageProfil":{}}}`:                                          "storageProfil is not a field",
		`{"properties":{"linuxProfile":{"ssh":{"publicKeys":[{"keydata":"x"}]}}}}`:     "publicKeys.0.keydata is not a field",
		`{"properties":{"enableRBAC":"yes"}}`:                                          "enableRBAC has the wrong type",
		`{"tags":{"cost":12}}`:                                                         "tags.cost has the wrong type",
		`{"properties":{"kubernetesVersion":"1.35"}}`:                                  "set spec.version",
		`{"properties":{"agentPoolProfiles":[{"name":"a","count":1}]}}`:                "declare each pool",
		`{"properties":null}`:                                                          "cannot be patched",
		`{"properties":{"fqdn":"x"}}`:                                                  "Azure sets it",
		`{"tags":{"Capstan-Cluster":"other/c"}}`:                                       "reserved",
		`{"tags":null}`:                                                                "reserved",
		`{"properties":{"windowsProfile":{"adminPassword":"hunter2"}}}`:                "no place for a secret",
		`{"properties":{"httpProxyConfig":{"httpsProxi":"https://me:hunter2@proxy"}}}`: "httpsProxi is not a field",
		`[]`: "must be an object",
	} {
		t.Run(patch, func(t *testing.T) {
			_, err := patched(patch).Applied()
			var invalid *PatchError
			require.ErrorAs(t, err, &invalid)
			assert.ErrorContains(t, err, message)
			assert.NotContains(t, err.Error(), "hunter2")
		})
	}
}

func TestPatchWinsOverTypedFields(t *testing.T) {
	spec := patched(`{"sku":{"tier":"Premium"}}`)
	spec.Tier = "Standard"
	plan, err := PlanCluster(liveCluster(t, `"kubernetesVersion":"1.33.2"`), spec, nil)
	require.NoError(t, err)
	assert.Equal(t, armcontainerservice.ManagedClusterSKUTierPremium, *plan.body.SKU.Tier)
}

func TestPatchedValuesAreNeverShown(t *testing.T) {
	live := liveCluster(t, `"kubernetesVersion":"1.33.2","httpProxyConfig":{"httpsProxy":"https://me:old-secret@proxy"}`)
	set, err := PlanCluster(live, patched(`{"properties":{"httpProxyConfig":{"httpsProxy":"https://me:new-secret@proxy"}}}`), nil)
	require.NoError(t, err)
	cleared, err := PlanCluster(live, patched(`{}`), set.Pending)
	require.NoError(t, err)

	for _, plan := range []ClusterPlan{set, cleared} {
		require.Len(t, plan.Changes, 1)
		assert.NotContains(t, plan.Changes[0].String()+plan.Sent.String(), "secret")
	}
}

func TestPatchedFieldThatAzureNeverReturnsIsSentOnce(t *testing.T) {
	live := liveCluster(t, `"kubernetesVersion":"1.33.2"`)
	spec := patched(`{"properties":{"upgradeSettings":{"overrideSettings":{"forceUpgrade":true}}}}`)
	first, err := PlanCluster(live, spec, nil)
	require.NoError(t, err)
	require.Len(t, first.Changes, 1)

	unsent, err := PlanCluster(live, spec, first.Pending)
	require.NoError(t, err)
	assert.Len(t, unsent.Changes, 1)

	sent, err := PlanCluster(live, spec, first.Sent)
	require.NoError(t, err)
	assert.Empty(t, sent.Changes)
}

func TestNullInPatchRemovesAField(t *testing.T) {
	live := liveCluster(t, `"kubernetesVersion":"1.33.2","httpProxyConfig":{"httpsProxy":"https://proxy"}`)
	plan, err := PlanCluster(live, patched(`{"properties":{"httpProxyConfig":null}}`), nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"httpProxyConfig"}, FieldNames(plan.Changes))
	assert.Nil(t, plan.body.Properties.HTTPProxyConfig)
}

func TestDamagedRecordClearsNothing(t *testing.T) {
	live := liveCluster(t, `"kubernetesVersion":"1.33.2","enableRBAC":true`)
	for _, annotation := range []string{"", "null", "[1]", "{", `{"":"","nonsense":"","/tags/capstan-cluster":"","/properties":"","/tags":""}`} {
		plan, err := PlanCluster(live, patched(`{}`), ParseApplied(annotation))
		require.NoError(t, err, annotation)
		assert.Empty(t, plan.Changes, annotation)
	}
}
