package capstanmachineset

import (
	"testing"

	"github.com/stretchr/testify/assert"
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
