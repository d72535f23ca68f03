package compute

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/test/azuresim"
)

var (
	withDisk = shape{DataDisks: []infrav1.MachineDataDisk{{Name: "etcd", SizeGiB: 8}}}
	// eitherWay holds the answers that Azure might give where no source says what it does.
	eitherWay = []azuresim.Behaviour{
		{}, {LateCascade: true}, {LateCascade: true, UntaggedDisks: true}, {NICReservedAfterDelete: true, NICDeleteSynchronous: true},
	}
)

func TestTwoWritesCreateAndOneDeletes(t *testing.T) {
	for _, behaviour := range eitherWay {
		f := newFixture(t, azuresim.Options{}, behaviour)
		spec := f.spec("vm", withDisk)
		assert.Equal(t, []string{"GET vm-nic", "PUT vm-nic", "PUT vm"}, f.calls("", func() { f.create(spec) }))
		assert.Equal(t, []string{"DELETE vm"}, f.calls("PUT|DELETE", func() { f.deleteAll(spec) }), "%+v", behaviour)
		assert.Empty(t, f.names())
	}
}

func TestNothingIsLeftAfterAFailedCreate(t *testing.T) {
	for _, behaviour := range eitherWay {
		for _, effect := range []azuresim.Effect{"reject", "fail-operation", "lose-response"} {
			f := newFixture(t, azuresim.Options{}, behaviour)
			f.fault(azuresim.Fault{Method: http.MethodPut, Path: "virtualMachines", Effect: effect, Code: "AllocationFailed"})
			spec := f.spec("vm", withDisk)
			assert.Equal(t, effect == "fail-operation", f.tryCreate(spec) == nil)
			f.restart()
			f.deleteAll(spec)
			assert.Empty(t, f.names(), "%s with %+v", effect, behaviour)
		}
	}
}

func TestAFailedDeleteIsSentAgain(t *testing.T) {
	f := newFixture(t, azuresim.Options{}, azuresim.Behaviour{})
	spec := f.spec("vm", shape{})
	f.create(spec)
	f.fault(azuresim.Fault{Method: http.MethodDelete, Effect: "fail-operation", Times: 1})
	assert.Equal(t, []string{"DELETE vm", "DELETE vm"}, f.calls("DELETE", func() { f.deleteAll(spec) }))
	assert.Empty(t, f.names())
}

func TestAStrangersVMOfTheSameNameIsLeftAlone(t *testing.T) {
	f := newFixture(t, azuresim.Options{}, azuresim.Behaviour{})
	spec := f.spec("vm", withDisk)
	spec.Tags[azure.OwnerTagKey] = "team/other"
	f.create(spec)
	assert.Empty(t, f.calls("PUT|DELETE", func() { f.deleteAll(spec) }))
	assert.Len(t, f.names(), 4)
}

func TestAPersistentVolumeOutlivesItsVMAndIsNoLeftover(t *testing.T) {
	f := newFixture(t, azuresim.Options{}, azuresim.Behaviour{})
	spec := f.spec("vm", shape{})
	f.create(spec)
	volume := f.diskID(group, "pvc-1")
	f.admin(http.MethodPut, volume, `{"location": "westeurope", "tags": {"capstan-cluster": "team/prod", "kubernetes.io-created-for-pv-name": "pvc-1"},
		"properties": {"diskSizeGB": 8, "creationData": {"createOption": "Empty"}}}`)
	f.admin(http.MethodPatch, f.VMID(group, "vm"),
		fmt.Sprintf(`{"properties": {"storageProfile": {"dataDisks": [{"lun": 5, "createOption": "Attach", "managedDisk": {"id": %q}}]}}}`, volume))

	owned, err := f.owned()
	require.NoError(t, err)
	var listed []string
	for _, resource := range owned {
		listed = append(listed, fmt.Sprintf("%s for %s, attached %t", resource.Describe(), VMNameOf(resource), resource.InUse()))
	}
	assert.Equal(t, []string{"VM vm for vm, attached false", "network interface vm-nic for vm, attached true", "disk vm_OSDisk for vm, attached true"}, listed)

	f.deleteAll(spec)
	assert.Equal(t, []string{"pvc-1"}, f.names())
}

func TestDeleteChecksTheOwnerTagAgain(t *testing.T) {
	f := newFixture(t, azuresim.Options{}, azuresim.Behaviour{})
	for _, name := range []string{"kept", "stray"} {
		_, err := f.EnsureNIC(t.Context(), f.spec(name, shape{}))
		require.NoError(t, err)
	}
	f.settle()
	owned, err := f.owned()
	require.NoError(t, err)
	f.admin(http.MethodPatch, f.nicID(group, "kept"), `{"tags": {}}`)
	for _, resource := range owned {
		_, err := f.ownGroup().DeleteByID(t.Context(), resource.ID)
		require.NoError(t, err)
	}
	f.settle()
	assert.Equal(t, []string{"kept-nic"}, f.names())
}

func TestRemovalFinishesWithoutTheResourceGroup(t *testing.T) {
	f := newFixture(t, azuresim.Options{}, azuresim.Behaviour{})
	spec := f.spec("vm", withDisk)
	f.create(spec)
	f.admin(http.MethodDelete, groupID, "")
	assert.Empty(t, f.calls("DELETE", func() { f.deleteAll(spec) }))
	owned, err := f.owned()
	require.NoError(t, azure.IgnoreNotFound(err))
	assert.Empty(t, owned)
}
