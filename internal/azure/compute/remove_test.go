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
		assert.Equal(t, []string{"DELETE vm"}, f.calls("PUT|DELETE", func() { f.removeAll(spec) }), "%+v", behaviour)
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
			f.removeAll(spec)
			assert.Empty(t, f.names(), "%s with %+v", effect, behaviour)
		}
	}
}

func TestAFailedDeleteIsSentAgain(t *testing.T) {
	f := newFixture(t, azuresim.Options{}, azuresim.Behaviour{})
	spec := f.spec("vm", shape{})
	f.create(spec)
	f.fault(azuresim.Fault{Method: http.MethodDelete, Effect: "fail-operation", Times: 1})
	assert.Equal(t, []string{"DELETE vm", "DELETE vm"}, f.calls("DELETE", func() { f.removeAll(spec) }))
	assert.Empty(t, f.names())
}

func TestAStrangersVMOfTheSameNameIsLeftAlone(t *testing.T) {
	f := newFixture(t, azuresim.Options{}, azuresim.Behaviour{})
	spec := f.spec("vm", withDisk)
	spec.Tags[azure.MarkTag] = "team/other"
	f.create(spec)
	assert.Empty(t, f.calls("PUT|DELETE", func() { f.removeAll(spec) }))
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

	marked, err := f.Marked(t.Context(), mark, group)
	require.NoError(t, err)
	var listed []string
	for _, resource := range marked {
		listed = append(listed, fmt.Sprintf("%s for %s, attached %t", resource, resource.VMName, resource.Attached))
	}
	assert.Equal(t, []string{"VM vm for vm, attached false", "network interface vm-nic for vm, attached true", "disk vm_OSDisk for vm, attached true"}, listed)

	f.removeAll(spec)
	assert.Equal(t, []string{"pvc-1"}, f.names())
}

func TestDeleteResourceChecksTheMarkAgain(t *testing.T) {
	f := newFixture(t, azuresim.Options{}, azuresim.Behaviour{})
	for _, name := range []string{"kept", "stray"} {
		_, err := f.EnsureNIC(t.Context(), f.spec(name, shape{}))
		require.NoError(t, err)
	}
	f.settle()
	marked, err := f.Marked(t.Context(), mark, group)
	require.NoError(t, err)
	f.admin(http.MethodPatch, f.nicID(group, "kept"), `{"tags": {}}`)
	for _, resource := range marked {
		require.NoError(t, f.DeleteResource(t.Context(), resource))
	}
	f.settle()
	assert.Equal(t, []string{"kept-nic"}, f.names())
}

func TestRemovalFinishesWithoutTheResourceGroup(t *testing.T) {
	f := newFixture(t, azuresim.Options{}, azuresim.Behaviour{})
	spec := f.spec("vm", withDisk)
	f.create(spec)
	f.admin(http.MethodDelete, groupID, "")
	assert.Empty(t, f.calls("DELETE", func() { f.removeAll(spec) }))
	marked, err := f.Marked(t.Context(), mark, group)
	require.NoError(t, err)
	assert.Empty(t, marked)
}
