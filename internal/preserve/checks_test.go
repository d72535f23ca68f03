package preserve

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

func TestAPrunedTemplateDoesNotLowerTheCap(t *testing.T) {
	request, template := &infrav1.CapstanRemediation{}, &infrav1.CapstanRemediationTemplate{}
	request.Spec.Preservation.MaxMachines = ptr.To[int32](2)
	template.Spec.Template.Spec.Preservation.MaxMachines = ptr.To[int32](1)

	assert.Equal(t, 1, healthChecks{{ours: true, template: template}}.policy(request).MaxMachines)
	assert.Equal(t, 2, healthChecks{{ours: true}}.policy(request).MaxMachines)
	assert.Equal(t, 0, healthChecks{}.policy(request).MaxMachines)
}

// If a machine looked healthy to Capstan and not to its health check, its shield would lift and hold up the others.
func TestLookingHealthyTakesEveryRuleOfTheHealthCheck(t *testing.T) {
	checks := healthChecks{{rules: clusterv1.MachineHealthCheckChecks{
		UnhealthyNodeConditions:    []clusterv1.UnhealthyNodeCondition{{Type: corev1.NodeDiskPressure, Status: corev1.ConditionTrue}},
		UnhealthyMachineConditions: []clusterv1.UnhealthyMachineCondition{{Type: "Custom", Status: metav1.ConditionFalse}},
	}}}
	nodeWith := func(types ...corev1.NodeConditionType) *corev1.Node {
		node := &corev1.Node{}
		for _, conditionType := range types {
			node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{Type: conditionType, Status: corev1.ConditionTrue})
		}
		return node
	}
	plain, owned, failing := &clusterv1.Machine{}, &clusterv1.Machine{}, &clusterv1.Machine{}
	owned.Annotations = map[string]string{clusterv1.RemediateMachineAnnotation: ""}
	failing.Status.Conditions = []metav1.Condition{{Type: "Custom", Status: metav1.ConditionFalse}}

	assert.True(t, checks.pass(plain, nodeWith(corev1.NodeReady)))
	assert.False(t, checks.pass(plain, nil))
	assert.False(t, checks.pass(plain, nodeWith()))
	assert.False(t, checks.pass(plain, nodeWith(corev1.NodeReady, corev1.NodeDiskPressure)))
	assert.False(t, checks.pass(owned, nodeWith(corev1.NodeReady)))
	assert.False(t, checks.pass(failing, nodeWith(corev1.NodeReady)))
}

func TestAGroupSurvivesTheWorkQueue(t *testing.T) {
	group := Group{Namespace: "a", Cluster: "b.c", Label: clusterv1.MachinePoolNameLabel, Name: "hash_x_z"}
	assert.Equal(t, group, GroupAt(group.Key()))
}
