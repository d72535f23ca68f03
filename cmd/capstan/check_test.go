package main

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capstan-provider/capstan/internal/preflight"
	"github.com/capstan-provider/capstan/test/azuresim"
)

// requireFindings takes a regular expression for each finding, as "check: problem | command".
func (r rig) requireFindings(manifests string, want ...string) {
	r.Helper()
	var report preflight.Report
	o := r.run(manifests, "check", "-f", "-", "-o", "json")
	require.NoError(r, json.Unmarshal([]byte(o.stdout), &report), o.stderr)
	require.Len(r, report.Findings, len(want), o.stdout)
	for i, finding := range report.Findings {
		assert.Regexp(r, want[i], fmt.Sprintf("%s: %s | %s", finding.Check, finding.Problem, finding.Command))
	}
	require.Equal(r, min(len(want), 1), o.code)
	if len(want) == 0 {
		require.Empty(r, report.NotChecked)
	}
}

const (
	workersSize = `vmSize: "${AZURE_NODE_MACHINE_TYPE:=Standard_D4s_v5}"`
	inCluster   = `resourceGroup: "shop"`
)

func TestEveryFlavorPassesInASubscriptionThatAllowsIt(t *testing.T) {
	r := newRig(t)
	for _, flavor := range []string{"aks", "machineset", "machinedeployment", "private"} {
		r.requireFindings(r.flavor(flavor))
		r.requireFindings(r.flavor(flavor, inCluster, "resourceGroup: new"))
	}
}

func TestCheckFindsUnregisteredProviders(t *testing.T) {
	r := newRig(t)
	sim.SetBehaviour(r.subscription, azuresim.Behaviour{UnregisteredProviders: "ContainerService"})
	r.requireFindings(r.flavor("aks"), "^provider: .* az provider register --subscription "+r.subscription+" --namespace Microsoft.ContainerService$")
	r.requireFindings(r.flavor("machineset"))
}

func TestCheckFindsMissingPermissions(t *testing.T) {
	r := newRig(t)
	r.login(r.group)
	r.requireFindings(r.flavor("aks"))
	r.requireFindings(r.flavor("aks", inCluster, "resourceGroup: other(1)"),
		`^permission: .*managedClusters/write.* az role assignment create --assignee 'o'"'"'neil@example.com' --role Contributor --scope '/.*/other\(1\)'$`)
	r.requireFindings(r.flavor("machineset", "resourceGroups/shop/providers/Microsoft.ManagedIdentity", "resourceGroups/ids/providers/Microsoft.ManagedIdentity"),
		"^permission: .*assign/action .* --role 'Managed Identity Operator' --scope /.*/control-plane$")
}

func TestCheckCountsQuotaForNewNodesOnly(t *testing.T) {
	r := newRig(t)
	sim.SetBehaviour(r.subscription, azuresim.Behaviour{CoreQuota: 11})
	r.requireFindings(r.flavor("aks"), "^quota: .*need 12 more vCPUs.* has 11 of 11 left")
	r.requireFindings(r.flavor("machinedeployment"), "^quota: .*need 12 more")

	r.putCluster("", `"count": 1, "osDiskSizeGB": 64`)
	live := r.imported().stdout
	r.requireFindings(live)
	r.requireFindings(r.edited(live, "sizeGB: 64", "sizeGB: 96"), "^quota: .*need 4 more vCPUs.* has 3 of 11 left")

	sim.SetBehaviour(r.subscription, azuresim.Behaviour{FamilyCoreQuota: 11})
	r.requireFindings(r.edited(live, "sizeGB: 64", "sizeGB: 96"), "^quota: .*standardDSv5Family.* has 3 of 11 left")
	r.requireFindings(r.edited(live, "D4s_v5", "E4ds_v5"))
}

func TestCheckCountsThePeakOfAReplacementInBatches(t *testing.T) {
	r := newRig(t)
	r.putCluster("", `"count": 3, "osDiskSizeGB": 64`)
	sim.SetBehaviour(r.subscription, azuresim.Behaviour{CoreQuota: 22})
	reshaped := r.edited(r.imported().stdout, "sizeGB: 64", "sizeGB: 96")
	withSurge := func(surge string) string {
		return r.edited(reshaped, "  poolName: workers\n", "  poolName: workers\n  replacement: {maxSurge: "+surge+"}\n")
	}
	r.requireFindings(reshaped, "^quota: .*need 12 more vCPUs.* has 6 of 22 left")
	r.requireFindings(withSurge("2"), "^quota: .*in batches.*need 8 more vCPUs")
	r.requireFindings(withSurge("1"))
}

func TestCheckFindsSizesAndZonesThatAreNotOffered(t *testing.T) {
	r := newRig(t)
	r.requireFindings(r.flavor("machinedeployment", workersSize, "vmSize: Standard_X9"), "^size: westeurope does not offer Standard_X9")
	r.requireFindings(r.flavor("aks", workersSize, "vmSize: Standard_D4s_v5\n      zones: ['1']", "westeurope", "westus"), "^size: .*not in zone 1", "^size: .*not in zone 1")
	sim.SetBehaviour(r.subscription, azuresim.Behaviour{ClosedSizes: "E4ds"})
	r.requireFindings(r.flavor("machineset", workersSize, "vmSize: Standard_E4ds_v5"), "^size: .* does not offer Standard_E4ds_v5 to this subscription")
}

func TestCheckFindsUnsupportedVersions(t *testing.T) {
	r := newRig(t)
	r.requireFindings(r.flavor("aks", "v1.34.2", "v1.34.99"), "^version: AKS does not offer 1.34.99", "^version", "^version")
	sim.SetBehaviour(r.subscription, azuresim.Behaviour{OldMinorsLongTermOnly: true})
	r.requireFindings(r.flavor("aks"), "^version: .*only with supportPlan", "^version", "^version")
	r.requireFindings(r.flavor("aks", "spec:\n  version:", "spec:\n  tier: Premium\n  supportPlan: AKSLongTermSupport\n  version:"))
}

func TestCheckFindsImagesThatCannotBoot(t *testing.T) {
	r := newRig(t)
	const old = "\n      image: {marketplace: {publisher: p, offer: o, sku: old, version: latest}}"
	sim.SetBehaviour(r.subscription, azuresim.Behaviour{MissingImages: `1\.34\.1$|:gone:`, Generation1Images: ":old:"})
	r.requireFindings(r.flavor("machinedeployment", "v1.34.2", "v1.34.1"), "^image: westeurope has no image .*/1.34.1", "^image")
	r.requireFindings(r.flavor("machinedeployment", workersSize, "vmSize: Standard_D4s_v5"+old))
	r.requireFindings(r.flavor("machinedeployment", workersSize, "vmSize: Standard_D4s_v5\n      image: {gallery: {resourceGroup: images, name: g, image: i}}"))
	r.requireFindings(r.flavor("machinedeployment", workersSize, "vmSize: Standard_D4s_v5"+old, "sku: old", "sku: gone"), "^image: .* no image p:o:gone:latest")
	r.requireFindings(r.flavor("machinedeployment", workersSize, "vmSize: Standard_NC24ads_A100_v4"+old), "^image: .*generation V1, .* boots only V2")
}

func TestCheckFindsSubnetsThatAreTooSmall(t *testing.T) {
	r := newRig(t)
	network := r.group + "/providers/Microsoft.Network/virtualNetworks/hub"
	r.put(network, `{"location": "westeurope", "properties": {"addressSpace": {"addressPrefixes": ["10.9.0.0/16"]},
		"subnets": [{"name": "small", "properties": {"addressPrefix": "10.9.0.0/26"}}]}}`)
	overlay := r.flavor("aks", inCluster, inCluster+"\n  network: {existing: {nodeSubnetID: "+network+"/subnets/small}}")
	r.requireFindings(overlay)
	r.requireFindings(r.edited(overlay, "spec:\n  version:", "spec:\n  network: {plugin: azure}\n  version:"), "^subnet: .*take 31 each.* need 93 more .* has 59 free")
	r.requireFindings(r.flavor("aks", workersSize, "vmSize: Standard_D4s_v5\n      subnetID: "+network+"/subnets/typo"), "^subnet: no such subnet", "^subnet: no such subnet")
	r.requireFindings(r.flavor("machinedeployment", inCluster, inCluster+"\n  network: {managed: {cidrBlock: 10.1.0.0/24}}", "replicas: 2", "replicas: 124"), "^subnet: .* has 123 free")
}
