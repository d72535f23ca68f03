package compute

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
)

func patchOf(text string) *runtime.RawExtension { return &runtime.RawExtension{Raw: []byte(text)} }

func TestPatchesReachAzure(t *testing.T) {
	f := newFixture(t, azuresim.Options{}, azuresim.Behaviour{})
	reservation := groupID + "/providers/Microsoft.Compute/capacityReservationGroups/kept"
	f.create(f.spec("vm", shape{
		Image: marketplace("s"),
		Patch: patchOf(`{"properties": {
			"capacityReservation": {"capacityReservationGroup": {"id": "` + reservation + `"}},
			"securityProfile": {"securityType": "ConfidentialVM", "uefiSettings": {"vTpmEnabled": true}},
			"storageProfile": {"osDisk": {"managedDisk": {"securityProfile": {"securityEncryptionType": "VMGuestStateOnly"}}}},
			"diagnosticsProfile": null}}`),
		Network: infrav1.MachineNetwork{Patch: patchOf(`{"properties": {"dnsSettings": {"dnsServers": ["127.64.0.53"]}}}`)},
	}))
	sent, err := json.Marshal(f.sim.Requests(azuresim.Filter{Writes: true, Last: 2}))
	require.NoError(t, err)
	for _, part := range []string{
		reservation, `"securityType":"ConfidentialVM"`, `"dnsServers":["127.64.0.53"]`, `"computerName":"vm"`, ownerTag,
		`"securityProfile":{"securityEncryptionType":"VMGuestStateOnly"},"storageAccountType":"Premium_LRS"`,
	} {
		assert.Contains(t, string(sent), part)
	}
	assert.NotContains(t, string(sent), "bootDiagnostics")
}

func TestABadPatchIsRefusedByName(t *testing.T) {
	validate := func(shape shape) error { return VMSpec{KubernetesVersion: "1.34.2", Shape: shape}.Validate() }
	for patch, message := range map[string]string{
		`{"properties":{"licenceType":"x"}}`:                                       "patch: properties.licenceType is not a field of the Compute API",
		`{"properties":{"licenseType":1}}`:                                         "has the wrong type",
		`{"tags":{"Capstan-Cluster":"other/c"}}`:                                   "capstan- are reserved",
		`{"zones":["1"]}`:                                                          "set placement",
		`{"properties":null}`:                                                      "cannot be patched",
		`{"properties":{"osProfile":{"customData":"hunter2"}}}`:                    "the bootstrap data",
		`{"properties":{"osProfile":{"adminPassword":"hunter2"}}}`:                 "no place for a secret",
		`{"properties":{"storageProfile":{"osDisk":{"deleteOption":""}}}}`:         "deletes it with the VM",
		`{"properties":{"virtualMachineScaleSet":{"id":"x"}}}`:                     "no scale sets",
		`{"properties":{"osProfile":{"windowsConfiguration":{}}}}`:                 "no Windows VMs",
		`{"properties":{"licenseType":"Windows_Server"}}`:                          "no Windows VMs",
		`{"properties":{"userData":"` + strings.Repeat("x", maxPatchBytes) + `"}}`: "larger than 256 KiB",
	} {
		if err := validate(shape{Patch: patchOf(patch)}); assert.ErrorContains(t, err, message) {
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
	for patch, message := range map[string]string{
		`{"properties":{"dnsSetings":{}}}`: "network.patch: properties.dnsSetings is not a field of the Network API",
		`{"tags":null}`:                    "capstan- are reserved",
		`{"properties":{"ipConfigurations":[{"properties":{"privateIPAddressVersion":"IPv6"}}]}}`: "IPv6 is not supported",
	} {
		assert.ErrorContains(t, validate(shape{Network: infrav1.MachineNetwork{Patch: patchOf(patch)}}), message)
	}
}
