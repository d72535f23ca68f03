package compute

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/apimachinery/pkg/runtime"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/mergepatch"
)

const (
	// maxPatchBytes lets a machine with both patches fit in etcd.
	maxPatchBytes = 256 << 10

	licensePointer      = "/properties/licenseType"
	securityTypePointer = "/properties/securityProfile/securityType"
	inOSDisk            = "/properties/storageProfile/osDisk/"
	inOSProfile         = "/properties/osProfile/"

	onlyLinux = "Capstan makes only Linux VMs, and no Windows VMs"
)

var (
	vmPatchRules = mergepatch.Rules{Patch: "patch", API: "the Compute API", Refused: refusing(map[string][]string{
		"Azure sets it": {
			"/managedBy", "/systemData", "/resources",
			"/properties/instanceView", "/properties/timeCreated", "/properties/vmId",
		},
		"Capstan makes single VMs, and no scale sets: use a CapstanMachineSet": {
			"/properties/virtualMachineScaleSet", "/properties/flexProfile", "/properties/platformFaultDomain",
		},
		onlyLinux:                                   {inOSProfile + "windowsConfiguration", inOSDisk + "osType"},
		"set placement or a failure domain":         {"/zones", "/placement", "/properties/availabilitySet"},
		"set vmSize":                                {"/properties/hardwareProfile/vmSize"},
		"set image":                                 {"/properties/storageProfile/imageReference", inOSDisk + "image"},
		"set dataDisks":                             {"/properties/storageProfile/dataDisks"},
		"set spot":                                  {"/properties/priority", "/properties/evictionPolicy", "/properties/billingProfile"},
		"set userAssignedIdentityIDs":               {"/identity/userAssignedIdentities"},
		"set sshPublicKey":                          {inOSProfile + "adminUsername", inOSProfile + "linuxConfiguration/ssh"},
		"a manifest is no place for a secret":       {inOSProfile + "adminPassword"},
		"it holds the bootstrap data":               {inOSProfile + "customData"},
		"the Node must have the name of its VM":     {inOSProfile + "computerName"},
		"set network, which has a patch of its own": {"/properties/networkProfile"},
		"Capstan makes the OS disk, and deletes it with the VM": {
			inOSDisk + "name", inOSDisk + "createOption", inOSDisk + "deleteOption", inOSDisk + "vhd", inOSDisk + "managedDisk/id",
		},
	})}

	nicPatchRules = mergepatch.Rules{Patch: "network.patch", API: "the Network API", Refused: refusing(map[string][]string{
		"Azure sets it": {
			"/properties/defaultOutboundConnectivityEnabled", "/properties/dscpConfiguration", "/properties/hostedWorkloads",
			"/properties/macAddress", "/properties/primary", "/properties/privateEndpoint", "/properties/resourceGuid",
			"/properties/tapConfigurations", "/properties/virtualMachine", "/properties/vnetEncryptionSupported",
		},
		"a VM has one private IPv4 address, in network.subnetID, and IPv6 is not supported": {"/properties/ipConfigurations"},
	})}
)

// refusing turns pointers by reason into reasons by pointer, and adds those that every resource has.
func refusing(byReason map[string][]string) map[string]string {
	refused := map[string]string{
		"/location": "the CapstanCluster gives it",
		"/tags":     "set tags, where those starting with capstan- are reserved",
	}
	for _, pointer := range []string{"/id", "/name", "/type", "/etag", "/properties/provisioningState"} {
		refused[pointer] = "Azure sets it"
	}
	for reason, pointers := range byReason {
		for _, pointer := range pointers {
			refused[pointer] = reason
		}
	}
	return refused
}

// checkedPatch also refuses an empty object in a refused field, which has no leaf and yet asks for something.
func checkedPatch[Body any](patch *runtime.RawExtension, rules mergepatch.Rules) (mergepatch.Fields, error) {
	leaves, err := mergepatch.Check[Body](mergepatch.Raw(patch), maxPatchBytes, rules)
	if err != nil || patch == nil {
		return leaves, err
	}
	document := mergepatch.Parse(patch.Raw)
	for _, pointer := range slices.Sorted(maps.Keys(rules.Refused)) {
		if value, _ := document.LookUp(pointer); value != nil {
			return leaves, rules.Fault(pointer, "cannot be patched: "+rules.Refused[pointer])
		}
	}
	return leaves, nil
}

func vmPatch(shape infrav1.CapstanMachineShape) (mergepatch.Fields, error) {
	leaves, err := checkedPatch[armcompute.VirtualMachine](shape.Patch, vmPatchRules)
	if strings.HasPrefix(strings.ToLower(string(leaves[licensePointer])), `"windows`) {
		err = errors.Join(err, vmPatchRules.Fault(licensePointer, "names a Windows licence: "+onlyLinux))
	}
	return leaves, err
}

func nicPatch(shape infrav1.CapstanMachineShape) (mergepatch.Fields, error) {
	return checkedPatch[armnetwork.Interface](shape.Network.Patch, nicPatchRules)
}

// patched lays what read finds in a shape over a body.
func patched[Body any](body Body, shape infrav1.CapstanMachineShape, read func(infrav1.CapstanMachineShape) (mergepatch.Fields, error)) (Body, error) {
	leaves, err := read(shape)
	if err != nil || len(leaves) == 0 {
		return body, err
	}
	return mergepatch.Overlay(body, leaves)
}

// CheckPatchSizes returns why a shape's patches are too large to be worked on. It finds no other fault.
func CheckPatchSizes(shape infrav1.CapstanMachineShape) error {
	return cmp.Or(vmPatchRules.CheckSize(mergepatch.Raw(shape.Patch), maxPatchBytes), nicPatchRules.CheckSize(mergepatch.Raw(shape.Network.Patch), maxPatchBytes))
}

// PatchReferences returns every place in Azure that a shape's patches name. What is wrong with them is
// reported by Validate, and is never sent.
func PatchReferences(shape infrav1.CapstanMachineShape) []azure.Reference {
	vm, _ := vmPatch(shape)
	nic, _ := nicPatch(shape)
	return append(vm.References([]string{"/properties/userData"}, mergepatch.KindOf), nic.References(nil, mergepatch.KindOf)...)
}

// secureLaunch names what the shape asks for that only an image of generation 2 can give, or returns "".
func secureLaunch(shape infrav1.CapstanMachineShape) string {
	leaves, _ := vmPatch(shape)
	asked, overridden := leaves[securityTypePointer]
	switch kind := strings.Trim(string(asked), `"`); {
	case strings.EqualFold(kind, string(armcompute.SecurityTypesTrustedLaunch)), strings.EqualFold(kind, string(armcompute.SecurityTypesConfidentialVM)):
		return "the patch's securityType"
	case shape.TrustedLaunch != nil && !overridden:
		return "trustedLaunch"
	default:
		return ""
	}
}
