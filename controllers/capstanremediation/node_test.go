package capstanremediation

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/preserve"
)

func TestReleasingANodeRestoresWhatWasThere(t *testing.T) {
	for _, cordoned := range []bool{false, true} {
		for _, annotations := range []map[string]string{{}, {scaleDownDisabled: "true"}, {scaleDownDisabled: "false"}} {
			before := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Annotations: annotations}, Spec: corev1.NodeSpec{Unschedulable: cordoned}}
			failed := desiredNode(before, preserve.Record{Mode: preserve.Now, Failed: true})
			assert.True(t, failed.Spec.Unschedulable)
			assert.Equal(t, failed, desiredNode(failed, preserve.Record{Mode: preserve.Now, Failed: true}), "a second pass changes nothing")

			recovered := desiredNode(failed, preserve.Record{Mode: preserve.Now})
			assert.Equal(t, cordoned, recovered.Spec.Unschedulable)
			assert.Equal(t, "true", recovered.Annotations[scaleDownDisabled])
			assert.Equal(t, before, desiredNode(recovered, preserve.Record{}))
		}
	}
}

func TestAControlPlaneMachineIsNeverRemediated(t *testing.T) {
	machine := &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{clusterv1.MachineControlPlaneLabel: ""}}}
	machine.Spec.InfrastructureRef.Kind = infrav1.CapstanMachineKind
	assert.Equal(t, infrav1.RemediationUnsupportedReason, outcome(machine).Reason)
}
