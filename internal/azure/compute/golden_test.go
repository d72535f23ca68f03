package compute

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// Resources that exist are found by the values in this file. Never change one.

const goldenLongName = "a-name-that-is-longer-than-any-that-azure-takes-for-a-resource-of-whatever-type-it-is"

func TestGoldenMachineNames(t *testing.T) {
	assert.Equal(t, "prod-abcde", VMName("prod-abcde"))
	assert.Equal(t, "prod-eu-abcde-d6daef0e", VMName("prod.eu-abcde"))
	assert.Equal(t, "a-name-that-is-longer-than-any-that-azure-takes-for-a-d5bb78e8", VMName(goldenLongName))
	assert.Equal(t, "prod-abcde-nic", NICName("prod-abcde"))
	assert.Equal(t, "prod-abcde_OSDisk", osDiskName("prod-abcde"))
	assert.Equal(t, "prod-abcde_data-etcd", dataDiskName("prod-abcde", "etcd"))
	assert.Equal(t, "a-name-that-is-longer-than-any-that-azure-takes-for-a-d5bb78e8_data-con-1e0ed70a", dataDiskName(VMName(goldenLongName), "container-images"))
}

func TestGoldenAvailabilitySetNames(t *testing.T) {
	assert.Equal(t, "prod-workers-set", AvailabilitySetName(MachineSetGroup, "prod-workers"))
	assert.Equal(t, "prod-workers-md", AvailabilitySetName(MachineDeploymentGroup, "prod-workers"))
	assert.Equal(t, "prod-cp", AvailabilitySetName(ControlPlaneGroup, "prod"))
	assert.Equal(t, "a-name-that-is-longer-than-any-that-azure-takes-for-a-resource-of-w-d5bb78e8-set", AvailabilitySetName(MachineSetGroup, goldenLongName))
	assert.Equal(t, "a-name-that-is-longer-than-any-that-azure-takes-for-a-resource-of-wh-d5bb78e8-md", AvailabilitySetName(MachineDeploymentGroup, goldenLongName))
}

func TestGoldenProviderID(t *testing.T) {
	assert.Equal(t, "azure:///subscriptions/abc/resourceGroups/prod-rg/providers/Microsoft.Compute/virtualMachines/Prod-1",
		ProviderID("ABC", "Prod-RG", "Prod-1"))
}
