package capstanmachineset

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

func TestCapacityFollowsTheShapeAndOutlastsItsTemplateAndAMove(t *testing.T) {
	r := newRig(t, 0)
	require.Equal(t, "2", r.pass().Status.Capacity.Cpu().String())
	r.editSet(func(set *infrav1.CapstanMachineSetSpec) { set.Machine.VMSize = "Standard_Typo" })
	require.Empty(t, r.pass().Status.Capacity)
	r.editSet(func(set *infrav1.CapstanMachineSetSpec) { set.Machine.VMSize = otherSize })
	r.pass()

	r.editSet(func(set *infrav1.CapstanMachineSetSpec) { set.Machine, set.TemplateRef.Name = nil, "pruned" })
	moved := r.pass()
	moved.Status = infrav1.CapstanMachineSetStatus{}
	require.NoError(t, r.api.Status().Update(t.Context(), moved))
	status := r.pass().Status
	assert.Equal(t, "4", status.Capacity.Cpu().String())
	assert.Equal(t, "16Gi", status.Capacity.Memory().String())
	assert.Equal(t, infrav1.MachineNodeInfo{Architecture: "amd64", OperatingSystem: "linux"}, status.NodeInfo)
}
