package preserve

import (
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

func TestReplacementsHonourMaxInFlight(t *testing.T) {
	scheme := runtime.NewScheme()
	require.NoError(t, clusterv1.AddToScheme(scheme))
	deployment := &clusterv1.MachineDeployment{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "workers"}}
	deployment.Spec.Replicas, deployment.Spec.Remediation.MaxInFlight = new(int32(10)), new(intstr.FromString("25%"))
	o := observer{
		reader: fake.NewClientBuilder().WithScheme(scheme).WithObjects(deployment).Build(),
		group:  Group{Namespace: "a", Label: clusterv1.MachineDeploymentNameLabel, Name: "workers"},
	}
	free, err := o.replacements(t.Context(), []Machine{{Requested: true}, {Requested: true, Deleting: true}, {Deleting: true}})
	require.NoError(t, err)
	require.Equal(t, 2, free)
}
