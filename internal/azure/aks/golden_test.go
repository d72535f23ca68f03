package aks

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
)

// The values in this file are stored in Azure or on objects. Never change one.

const goldenLongName = "a-name-that-is-longer-than-any-that-azure-takes-for-a-resource-of-whatever-type-it-is"

// goldenShape sets every field that a shape had in v0.1.0.
const goldenShape = `
vmSize: Standard_D4ds_v5
zones: ["2", "1"]
osType: Linux
osSKU: AzureLinux
osDisk: {sizeGB: 64, type: Ephemeral}
spot: {evictionPolicy: Deallocate, maxPrice: "0.05123"}
subnetID: /subscriptions/s/resourceGroups/Net/providers/Microsoft.Network/virtualNetworks/hub/subnets/nodes
podSubnetID: /subscriptions/s/resourceGroups/Net/providers/Microsoft.Network/virtualNetworks/hub/subnets/pods
maxPods: 50
kubelet:
  cpuManagerPolicy: static
  cpuCFSQuota: false
  cpuCFSQuotaPeriod: 50ms
  imageGCHighThreshold: 90
  imageGCLowThreshold: 70
  topologyManagerPolicy: restricted
  allowedUnsafeSysctls: [net.*, kernel.msg*]
  failSwapOn: false
  containerLogMaxSizeMB: 20
  containerLogMaxFiles: 3
  podMaxPids: 999
encryptionAtHost: true
fips: true
ultraSSD: true
nodePublicIP: true
patch: {properties: {linuxOSConfig: {swapFileSizeMB: 1024, sysctls: {netIpv4TcpTwReuse: false}}, workloadRuntime: OCIContainer}}`

// Another hash would replace every pool of that shape.
func TestGoldenShapeHashes(t *testing.T) {
	for _, c := range []struct{ name, want, manifest string }{
		{"minimal", "bbbddb89", "vmSize: Standard_D4s_v5"},
		{"every field and a patch", "5e9c1a05", goldenShape},
		{"Spot", "205ee31b", "{vmSize: Standard_D4s_v5, spot: {}}"},
		{"Spot with a price", "ea0d4f4f", `{vmSize: Standard_D4s_v5, spot: {maxPrice: "0.1"}}`},
		{"Windows", "d7dfcf2a", "{vmSize: Standard_D4s_v5, osType: Windows, osSKU: Windows2022}"},
		{"a patch with a list, a null and markup", "4f034058", `{vmSize: Standard_D4s_v5, patch: {properties: {
  messageOfTheDay: "<a&b>", hostGroupID: null, networkProfile: {allowedHostPorts: [{protocol: TCP, portStart: 80, portEnd: 81}]}}}}`},
	} {
		var shape infrav1.AKSMachineShape
		require.NoError(t, yaml.UnmarshalStrict([]byte(c.manifest), &shape), c.name)
		hash, err := ShapeHash(shape)
		require.NoError(t, err, c.name)
		assert.Equal(t, c.want, hash, c.name)
	}
}

func TestGoldenPoolNames(t *testing.T) {
	assert.Equal(t, "workers", PoolName("workers", 1, false))
	assert.Equal(t, "workers6b04", PoolName("workers", 3, false))
	assert.Equal(t, "workersacda", PoolName("workers", 10, false))
	assert.Equal(t, "mypoolbeed", PoolName("my-pool", 1, false))
	assert.Equal(t, "livesba6e", PoolName("9lives", 1, false))
	assert.Equal(t, "pa938", PoolName("0", 1, false))
	assert.Equal(t, "twelveletter", PoolName("twelveletter", 1, false))
	assert.Equal(t, "twelvele4f55", PoolName("twelveletter", 2, false))
	assert.Equal(t, "thirteen4aa1", PoolName("thirteenchars", 1, false))
	assert.Equal(t, "win", PoolName("win", 1, true))
	assert.Equal(t, "win433", PoolName("win", 2, true))
	assert.Equal(t, "win20d", PoolName("windows", 1, true))
}

func TestGoldenClusterNames(t *testing.T) {
	assert.Equal(t, "prod", ClusterName(&infrav1.AKSControlPlane{}, "prod"))
	name := ClusterName(&infrav1.AKSControlPlane{}, goldenLongName)
	assert.Equal(t, "a-name-that-is-longer-than-any-that-azure-takes-for-a-d5bb78e8", name)

	system := PoolSpec{OwnerTag: "team/prod", Owner: "prod-system", BaseName: "system", Shape: &infrav1.AKSMachineShape{VMSize: "Standard_D4s_v5"}}
	body, err := newCluster(ClusterRef{Group: "Prod-RG", Name: name}, ClusterSpec{Location: "westeurope"}, system)
	require.NoError(t, err)
	assert.Equal(t, "a-name-that-is-longer-than-any-that-azure-tak-29a1da6c", *body.Properties.DNSPrefix)
	assert.Equal(t, "mc-prod-rg-a-name-that-is-longer-than-any-that-azure-takes-for-a-d5bb78-3e427813", *body.Properties.NodeResourceGroup)
	assert.Equal(t, map[string]*string{
		"capstan-cluster": new("team/prod"), "capstan-pool": new("prod-system"), "capstan-revision": new("1"), "capstan-shape": new("bbbddb89"),
	}, body.Properties.AgentPoolProfiles[0].Tags)
}

// Cluster API matches this against the Node's with case.
func TestGoldenProviderID(t *testing.T) {
	const instance = "/providers/Microsoft.Compute/virtualMachineScaleSets/aks-workers-12345678-vmss/virtualMachines/0"
	assert.Equal(t, "azure:///subscriptions/s/resourceGroups/mc_prod"+instance, azure.ProviderID("/subscriptions/s/resourcegroups/MC_Prod"+instance))
}

// Another digest would send a patched field again, and another key would keep a field from being cleared.
func TestGoldenAppliedFields(t *testing.T) {
	var cluster ClusterSpec
	require.NoError(t, yaml.UnmarshalStrict([]byte(`
ownerTag: team/prod
tier: Standard
tags: {a/b: c}
patch: {properties: {disableLocalAccounts: false, httpProxyConfig: {httpProxy: "http://proxy.test/?a&b", noProxy: [b, a]}}}`), &cluster))
	applied, err := cluster.Applied()
	require.NoError(t, err)
	assert.JSONEq(t, `{
		"/sku/tier": "", "/tags/a~1b": "", "/tags/capstan-cluster": "",
		"/properties/disableLocalAccounts": "fcbcf165",
		"/properties/httpProxyConfig/httpProxy": "4f7bd6ce",
		"/properties/httpProxyConfig/noProxy": "02d8bc30"
	}`, applied.String())

	pool := PoolSpec{Label: "prod-workers", Shape: &infrav1.AKSMachineShape{VMSize: "Standard_D4s_v5"}}
	require.NoError(t, yaml.UnmarshalStrict([]byte(`
mode: User
autoscaling: {minCount: 1, maxCount: 3}
nodeTaints: [{key: example.com/k, effect: NoSchedule}]
patch: {properties: {scaleDownMode: Deallocate}}`), &pool.Spec))
	diff, err := pool.Diff(Pool{Shape: "bbbddb89"})
	require.NoError(t, err)
	assert.JSONEq(t, `{
		"/autoscaling": "", "/shape/properties/vmSize": "", "/taint/example.com~1k:NoSchedule": "",
		"/properties/mode": "", "/properties/nodeLabels/capstan.cluster.x-k8s.io~1pool": "",
		"/properties/scaleDownMode": "74eaa024"
	}`, diff.Sent.String())
}
