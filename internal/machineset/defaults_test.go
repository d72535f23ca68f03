package machineset

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/compute"
)

func TestSpellingOutADefaultOutdatesNothing(t *testing.T) {
	const gallery = "image: {gallery: {resourceGroup: r, name: g, image: i"
	known := compute.Defaults{Size: compute.Size{Name: "D2", PremiumStorage: true, AcceleratedNetworking: true}, SubscriptionID: "ours", SubnetID: "/Nodes"}
	for _, test := range []struct {
		a, b                    string
		needsDefaults, outdates bool
	}{
		{b: "bootDiagnostics: Managed, encryptionAtHost: false, osDisk: {caching: ReadWrite}, network: {ipForwarding: false}, tags: {}, patch: {}"},
		{b: "image: {gallery: {name: ClusterAPI-f72ceb4f-5159-4c26-a0fe-2ea738f0d019, image: capi-ubun2-2404, version: 1.34.2}}"},
		{a: "spot: {}, trustedLaunch: {}", b: "spot: {maxPrice: '-1', evictionPolicy: Delete}, trustedLaunch: {secureBoot: true, vTPM: true}"},
		{a: "dataDisks: [{name: a, lun: 0}, {name: b, lun: 1}]", b: "dataDisks: [{name: b, lun: 1, caching: None}, {name: a, lun: 0}]"},
		{a: "image: {marketplace: {sku: s}}", b: "image: {marketplace: {sku: s, purchasePlan: false}}"},
		{b: "osDisk: {storageAccountType: Premium_LRS}, network: {acceleratedNetworking: true, subnetID: /nodes}", needsDefaults: true},
		{a: gallery + "}}", b: gallery + ", subscriptionID: OURS}}", needsDefaults: true},

		{b: "osDisk: {storageAccountType: StandardSSD_LRS}", needsDefaults: true, outdates: true},
		{b: "network: {acceleratedNetworking: false}", needsDefaults: true, outdates: true},
		{b: "network: {subnetID: /other}", needsDefaults: true, outdates: true},
		{b: "osDisk: {storageAccountType: Standard_LRS}", outdates: true},
		{b: "trustedLaunch: {}", outdates: true},
		{a: gallery + "}}", b: gallery + ", version: 1.34.1}}", outdates: true},
		{b: "patch: {properties: {licenseType: UBUNTU_PRO}}", outdates: true},
		{a: "network: {patch: {properties: {nicType: Standard}}}", b: "network: {patch: {properties: {nicType: Elastic}}}", outdates: true},
	} {
		for _, change := range [][2]string{{test.a, test.b}, {test.b, test.a}} {
			machine := &infrav1.CapstanMachine{Spec: infrav1.CapstanMachineSpec{Version: "v1.34.2"}}
			revision := Revision{Version: "v1.34.2", Shape: &infrav1.CapstanMachineShape{}}
			require.NoError(t, yaml.UnmarshalStrict([]byte("{"+change[0]+"}"), &machine.Spec.CapstanMachineShape))
			require.NoError(t, yaml.UnmarshalStrict([]byte("{"+change[1]+"}"), revision.Shape))
			assert.Equal(t, test.needsDefaults, revision.NeedsDefaults(machine), change)
			assert.Equal(t, test.outdates && !test.needsDefaults, revision.Outdates(machine), change)

			revision.Defaults = known
			assert.False(t, revision.NeedsDefaults(machine), change)
			assert.Equal(t, test.outdates, revision.Outdates(machine), change)
		}
	}
}
