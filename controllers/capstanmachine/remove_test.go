package capstanmachine

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/disruption"
)

func TestTheWaitForVolumesCannotOutlastADeadNodeOrThePolicy(t *testing.T) {
	for name, test := range map[string]struct {
		node    string
		policy  infrav1.DeletionPolicy
		skipped bool
	}{
		"a working Node":        {node: clusterv1.MachineNodeReadyReason},
		"a broken Node":         {node: clusterv1.MachineNodeNotReadyReason, skipped: true},
		"a policy to ignore it": {node: clusterv1.MachineNodeReadyReason, policy: infrav1.DeletionPolicy{PodDisruptionBudgets: "Ignore"}, skipped: true},
	} {
		machine := &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{
			Name: "vm", DeletionTimestamp: new(metav1.Now()), Finalizers: []string{clusterv1.MachineFinalizer},
			Annotations: map[string]string{disruption.Hook: "capstan"},
		}}
		conditions.Set(machine, controller.Unknown(clusterv1.MachineNodeReadyCondition, test.node, ""))
		r := newRig(t, machine)
		r.Drainer = &disruption.Drainer{Client: r.Client, Clock: r.Clock}
		require.NoError(t, r.Client.Get(t.Context(), client.ObjectKeyFromObject(machine), machine))
		r.pass.machine, r.pass.set = machine, &infrav1.CapstanMachineSet{}
		r.pass.set.Spec.Deletion = test.policy

		result, err := r.prepareRemoval(t.Context(), r.pass)
		require.NoError(t, err)
		assert.Positive(t, result.RequeueAfter, "a deadline may pass during the wait")
		require.NoError(t, r.Client.Get(t.Context(), client.ObjectKeyFromObject(machine), machine))
		assert.False(t, disruption.Held(machine))
		assert.Equal(t, test.skipped, metav1.HasAnnotation(machine.ObjectMeta, clusterv1.ExcludeWaitForNodeVolumeDetachAnnotation), name)
	}
}
