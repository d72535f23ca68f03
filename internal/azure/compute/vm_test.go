package compute

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/test/azuresim"
)

type shape = infrav1.CapstanMachineShape

func TestEachSettingReachesAzure(t *testing.T) {
	f := newFixture(t, azuresim.Options{}, azuresim.Behaviour{})
	identity := infrav1.ResourceID(groupID + "/providers/Microsoft.ManagedIdentity/userAssignedIdentities/nodes")
	key, err := unusablePublicKey()
	require.NoError(t, err)
	for name, test := range map[string]struct {
		shape shape
		sent  []string
	}{
		"defaults": {sent: []string{
			`"communityGalleryImageId":"/CommunityGalleries/` + referenceGallery + `/Images/capi-ubun2-2404/Versions/1.34.2"`,
			`"vmSize":"Standard_D2ds_v5"`, `"computerName":"defaults"`, `"bootDiagnostics":{"enabled":true}`, `"Premium_LRS"`,
			`"enableAcceleratedNetworking":true`, `"disablePasswordAuthentication":true`,
		}},
		"no-premium": {shape{VMSize: "Standard_D2_v3"}, []string{`"StandardSSD_LRS"`}},
		"gallery": {shape{Image: &infrav1.MachineImage{Gallery: &infrav1.GalleryImage{ResourceGroup: "images", Name: "g", Image: "node"}}},
			[]string{`/resourceGroups/images/providers/Microsoft.Compute/galleries/g/images/node/versions/1.34.2"`}},
		"latest": {shape{Image: &infrav1.MachineImage{Gallery: &infrav1.GalleryImage{ResourceGroup: "images", Name: "g", Image: "node", Version: "latest"}}},
			[]string{`/galleries/g/images/node"`}},
		"market": {shape{Image: &infrav1.MachineImage{Marketplace: &infrav1.MarketplaceImage{Publisher: "p", Offer: "o", SKU: "s", Version: "latest", PurchasePlan: new(true)}}},
			[]string{`"plan":{"name":"s","product":"o","publisher":"p"}`, `"offer":"o"`}},
		"image-id": {shape{Image: &infrav1.MachineImage{ID: infrav1.ResourceID(groupID + "/providers/Microsoft.Compute/images/mine")}}, []string{`/images/mine"`}},
		"ephemeral": {shape{OSDisk: infrav1.MachineOSDisk{Ephemeral: "ResourceDisk", SizeGiB: 30}},
			[]string{`"diffDiskSettings":{"option":"Local","placement":"ResourceDisk"}`, `"diskSizeGB":30`}},
		"data":     {shape{DataDisks: []infrav1.MachineDataDisk{{Name: "etcd", SizeGiB: 256}}}, []string{`"name":"data_data-etcd"`, `"lun":0`, `"diskSizeGB":256`}},
		"spot":     {shape{Spot: &infrav1.MachineSpot{MaxPrice: "0.05"}}, []string{`"priority":"Spot"`, `"maxPrice":0.05`, `"evictionPolicy":"Delete"`}},
		"identity": {shape{UserAssignedIdentityIDs: []infrav1.ResourceID{identity}}, []string{`"type":"UserAssigned"`, string(identity)}},
		"trusted": {shape{Image: marketplace("s"), TrustedLaunch: &infrav1.MachineTrustedLaunch{SecureBoot: new(false)}, EncryptionAtHost: new(true)},
			[]string{`"securityType":"TrustedLaunch"`, `"secureBootEnabled":false`, `"vTpmEnabled":true`, `"encryptionAtHost":true`}},
		"network": {shape{Network: infrav1.MachineNetwork{AcceleratedNetworking: new(false), IPForwarding: new(true)}},
			[]string{`"enableAcceleratedNetworking":false`, `"enableIPForwarding":true`}},
		"ssh": {shape{SSHPublicKey: key + " me@host\n", BootDiagnostics: infrav1.BootDiagnosticsDisabled}, []string{` me@host"`, `"bootDiagnostics":{"enabled":false}`}},
	} {
		f.create(f.spec(name, test.shape))
		sent, err := json.Marshal(f.sim.Requests(azuresim.Filter{Writes: true, Last: 2}))
		require.NoError(t, err)
		for _, part := range test.sent {
			assert.Contains(t, string(sent), part, name)
		}
	}
}

func TestWhatAzureWouldRefuseIsExplained(t *testing.T) {
	for want, spoil := range map[string]func(*VMSpec){
		"Spot VMs in an availability set": func(s *VMSpec) { s.AvailabilitySet, s.Shape.Spot = "set", &infrav1.MachineSpot{} },
		"both zone 1 and an availability": func(s *VMSpec) { s.AvailabilitySet, s.Zone = "set", "1" },
		"in zones [1], not in zone 2":     func(s *VMSpec) { s.Zone = "2" },
		"no accelerated networking":       func(s *VMSpec) { s.Shape.Network.AcceleratedNetworking = new(true) },
		"no ephemeral OS disks":           func(s *VMSpec) { s.Shape.OSDisk.Ephemeral = "CacheDisk" },
		"no trusted launch":               func(s *VMSpec) { s.Shape.TrustedLaunch = &infrav1.MachineTrustedLaunch{} },
		"no premium storage":              func(s *VMSpec) { s.Shape.OSDisk.StorageAccountType = "Premium_LRS" },
		"at most 1 dataDisks":             func(s *VMSpec) { s.Shape.DataDisks = make([]infrav1.MachineDataDisk, 2) },
		"reference image is for amd64":    func(s *VMSpec) { s.Size.Architecture = "arm64" },
		"is 65536 bytes":                  func(s *VMSpec) { s.BootstrapData = make([]byte, 65536) },
		`"1.34" does not select an image`: func(s *VMSpec) { s.KubernetesVersion = "1.34" },
	} {
		spec := VMSpec{KubernetesVersion: "1.34.2", Size: Size{Zones: []string{"1"}, MaxDataDisks: 1}}
		require.NoError(t, spec.Validate())
		spoil(&spec)
		assert.ErrorContains(t, spec.Validate(), want)
	}
}

func TestNamesFitAzureAndStayApart(t *testing.T) {
	long := strings.Repeat("a", 253)
	assert.Len(t, VMName(long), 63)
	assert.NotEqual(t, VMName("a.b"), VMName("a-b"))
	assert.NotContains(t, VMName("a.b"), ".")
	assert.LessOrEqual(t, len(dataDiskName(VMName(long), long[:32])), maxResourceName)
	assert.NotEqual(t, dataDiskName(VMName(long), long[:31]+"b"), dataDiskName(VMName(long), long[:32]))
	assert.Len(t, AvailabilitySetName(MachineSetGroup, long), maxResourceName)
	assert.Equal(t, "azure:///subscriptions/abc/resourceGroups/prod-rg/providers/Microsoft.Compute/virtualMachines/vm",
		ProviderID("ABC", "PROD-RG", "vm"))
}

func TestAnUnknownSizeNamesTheRegion(t *testing.T) {
	f := newFixture(t, azuresim.Options{}, azuresim.Behaviour{})
	_, err := f.Size(t.Context(), "West Europe", "Standard_Z9")
	require.ErrorContains(t, err, "westeurope has no VM size Standard_Z9")

	assert.Empty(t, f.calls("", func() {
		zones, err := f.Zones(t.Context(), "westeurope")
		require.NoError(t, err)
		assert.Equal(t, []string{"1", "2", "3"}, zones)
	}), "the region's offer is read once")
}

func TestCreatingNeverChangesAVMThatExists(t *testing.T) {
	f := newFixture(t, azuresim.Options{}, azuresim.Behaviour{})
	spec := f.spec("vm", shape{})
	f.create(spec)
	spec.Tags = map[string]string{azure.OwnerTagKey: "team/other"}
	require.Error(t, f.CreateVM(t.Context(), spec))
	assert.Contains(t, f.admin(http.MethodGet, f.VMID(group, "vm"), ""), ownerTag)
}

func TestAFailedVMSaysWhyAndCanBeRetriedAfterARestart(t *testing.T) {
	f := newFixture(t, azuresim.Options{}, azuresim.Behaviour{})
	f.fault(azuresim.Fault{Method: http.MethodPut, Path: "virtualMachines", Effect: "fail-operation", Code: "AllocationFailed", Times: 1})
	identity := infrav1.ResourceID(groupID + "/providers/Microsoft.ManagedIdentity/userAssignedIdentities/nodes")
	f.create(f.spec("vm", shape{DataDisks: []infrav1.MachineDataDisk{{Name: "etcd", SizeGiB: 8}}, UserAssignedIdentityIDs: []infrav1.ResourceID{identity}}))
	f.restart()

	vm, _, err := f.VM(t.Context(), group, "vm", azure.Cached)
	require.NoError(t, err)
	require.True(t, vm.Failed())
	assert.Contains(t, vm.Failure, "AllocationFailed")

	require.NoError(t, f.RetryVM(t.Context(), group, "vm", ownerTag))
	f.settle()
	vm, _, err = f.VM(t.Context(), group, "vm", azure.Cached)
	require.NoError(t, err)
	assert.True(t, vm.Succeeded())
	assert.Equal(t, infrav1.VMRunning, vm.Power)
}

func TestReadsAtRestAreListsAndShowAStoppedVM(t *testing.T) {
	for _, behaviour := range []azuresim.Behaviour{{}, {FullStatusLists: true}} {
		f := newFixture(t, azuresim.Options{}, behaviour)
		const vms = 12
		for i := range vms {
			f.create(f.spec(fmt.Sprintf("vm-%d", i), shape{}))
		}
		f.admin(http.MethodPost, f.VMID(group, "vm-3")+"/powerOff", "")
		f.clock.step(syncPeriod)

		powers := map[infrav1.VMPowerState]int{}
		calls := f.calls("", func() {
			for i := range vms {
				vm, _, err := f.VM(t.Context(), group, fmt.Sprintf("vm-%d", i), azure.Cached)
				require.NoError(t, err)
				powers[vm.Power]++
			}
		})
		assert.Equal(t, []string{"GET virtualMachines", "GET virtualMachines"}, calls)
		assert.Equal(t, map[infrav1.VMPowerState]int{infrav1.VMRunning: vms - 1, infrav1.VMStopped: 1}, powers)
	}
}

type talkativeGuests struct{ azuresim.InertGuests }

func (talkativeGuests) SerialLog(string) string {
	return strings.Repeat("noise\n", 20000) + "kubeadm failed"
}

func TestBootLogIsTheTail(t *testing.T) {
	f := newFixture(t, azuresim.Options{Guests: talkativeGuests{}}, azuresim.Behaviour{})
	f.create(f.spec("vm", shape{}))
	log, err := f.BootLog(t.Context(), group, "vm", ownerTag, 20)
	require.NoError(t, err)
	assert.Equal(t, "noise\nkubeadm failed", string(log))

	_, err = f.BootLog(t.Context(), group, "vm", "team/other", 20)
	require.ErrorContains(t, err, "the cluster has no VM vm", "another cluster's log is not read")
}
