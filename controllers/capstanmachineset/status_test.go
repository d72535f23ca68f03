package capstanmachineset

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

func TestStatusTellsAvailableFromReadyAndShowsTheDefaultPlacement(t *testing.T) {
	r := newRig(t, 2)
	names := r.start()
	for _, name := range names {
		r.setCondition(name, clusterv1.MachineReadyCondition, metav1.ConditionTrue, clusterv1.MachineReadyReason)
	}
	r.setCondition(names[0], clusterv1.MachineAvailableCondition, metav1.ConditionTrue, clusterv1.MachineAvailableReason)

	set := r.pass()
	assert.EqualValues(t, 2, *set.Status.ReadyReplicas)
	assert.EqualValues(t, 1, *set.Status.AvailableReplicas)
	assert.Empty(t, set.Spec.Placement)
	assert.Equal(t, infrav1.SetPlacementAvailabilitySet, set.Status.Placement)
}
