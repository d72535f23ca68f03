package capstanmachineset

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

func TestAFieldWithNoEffectIsReportedWhileItIsSet(t *testing.T) {
	r := newRig(t, 0)
	r.editPool(func(spec *clusterv1.MachinePoolSpec) {
		spec.Template.Spec.Deletion.NodeDrainTimeoutSeconds = new(int32(60))
	})
	assert.Contains(t, conditions.GetMessage(r.pass(), infrav1.FieldsIgnoredCondition), "nodeDrainTimeoutSeconds")
	r.editPool(func(spec *clusterv1.MachinePoolSpec) { spec.Template.Spec.Deletion.NodeDrainTimeoutSeconds = nil })
	assert.Nil(t, conditions.Get(r.pass(), infrav1.FieldsIgnoredCondition))
}

func TestATemplatesPlacementIsReported(t *testing.T) {
	r := newRig(t, 0)
	template := &infrav1.CapstanMachineTemplate{ObjectMeta: named("placed")}
	template.Spec.Template.Spec.VMSize, template.Spec.Template.Spec.Placement = "Standard_D2s_v5", infrav1.MachinePlacementNoAvailabilitySet
	require.NoError(t, r.api.Create(t.Context(), template))
	edit(r, workers, &infrav1.CapstanMachineSet{}, func(set *infrav1.CapstanMachineSet) {
		set.Spec.Machine, set.Spec.TemplateRef.Name = nil, "placed"
	})
	assert.Contains(t, conditions.GetMessage(r.pass(), infrav1.FieldsIgnoredCondition), "a CapstanMachineSet follows its own spec.placement")
}
