package capstanmachineset

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/drain"
	"github.com/capstan-provider/capstan/internal/poolmachine"
)

const next = "next"

// rename points the MachinePool at a copy of its set, and lets that make its machines.
func (r *rig) rename() {
	set := &infrav1.CapstanMachineSet{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: next}}
	set.Spec.Machine = &infrav1.CapstanMachineShape{VMSize: "Standard_D2s_v5"}
	require.NoError(r, r.api.Create(r.Context(), set))
	r.editPool(func(pool *clusterv1.MachinePoolSpec) { pool.Template.Spec.InfrastructureRef.Name = next })
	// Cluster API has not heard of the new set, so the first pass finds its owner.
	r.passNext()
	r.passNext()
}

func (r *rig) passNext() *infrav1.CapstanMachineSet {
	require.NoError(r, r.reconcileSet(next))
	return get(r, next, &infrav1.CapstanMachineSet{})
}

func TestARenamedSetWaitsForTheNewMachinesAndTouchesOnlyItsOwn(t *testing.T) {
	r := newRig(t, 1)
	old := r.start()[0]
	r.rename()
	require.NoError(t, r.api.Delete(t.Context(), get(r, workers, &infrav1.CapstanMachineSet{})))
	set := r.pass()
	require.Equal(t, infrav1.WaitingForNewPoolReason, conditions.GetReason(set, infrav1.DeletingCondition))
	require.Zero(t, poolmachine.DeletionStart(set), "the budgets have had no time yet")
	require.Nil(t, r.machine(old).DeletionTimestamp)

	successor := r.join()[0]
	r.pass()
	require.NotNil(t, r.machine(old).DeletionTimestamp)
	require.ElementsMatch(t, []string{"azure:///" + old, "azure:///" + successor}, r.passNext().Spec.ProviderIDList)
	require.True(t, drain.HasHook(r.machine(old)), "the new set has freed it from its drain")

	r.finishDeletion(old)
	require.NoError(t, r.try())
	assert.Nil(t, r.machine(successor).DeletionTimestamp)
	assert.Equal(t, []string{"azure:///" + successor}, r.passNext().Spec.ProviderIDList)
}

func TestTheIDOfAnOrphanedVMStaysListedWhileItsNodeIsReady(t *testing.T) {
	r := newRig(t, 1)
	old := r.start()[0]
	r.guest.Join(old, "azure:///"+old, nil)
	remove(r, old, &infrav1.CapstanMachine{})
	remove(r, old, &clusterv1.Machine{})
	require.Contains(t, r.pass().Spec.ProviderIDList, "azure:///"+old)

	require.NoError(t, r.guest.API.Delete(t.Context(), r.guest.Node(old)))
	assert.Empty(t, r.pass().Spec.ProviderIDList)
}
