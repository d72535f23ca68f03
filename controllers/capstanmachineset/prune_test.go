package capstanmachineset

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// Cluster API deletes the Node of an ID that leaves the list, which would cost an orphaned VM its pods.
func TestAPruneThatTakesTheMachinesFirstDropsNoProviderID(t *testing.T) {
	for name, whole := range map[string]client.Object{
		"namespace":   &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}},
		"MachinePool": &clusterv1.MachinePool{ObjectMeta: named(workers)},
		"Cluster":     &clusterv1.Cluster{ObjectMeta: named("prod")},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 2)
			names := r.start()
			remove(r, names[0], &infrav1.CapstanMachine{})
			remove(r, names[0], &clusterv1.Machine{})
			listed := r.pass().Spec.ProviderIDList
			require.Equal(t, []string{"azure:///" + names[1]}, listed, "without a prune, the ID goes with its machine")

			require.NoError(t, r.api.Get(t.Context(), client.ObjectKeyFromObject(whole), whole))
			whole.SetFinalizers([]string{"example.com/hold"})
			require.NoError(t, r.api.Update(t.Context(), whole))
			require.NoError(t, r.api.Delete(t.Context(), whole))
			remove(r, names[1], &infrav1.CapstanMachine{})
			require.Equal(t, listed, r.pass().Spec.ProviderIDList)
		})
	}
}
