package aksmachinepool

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// rename points the MachinePool workers at a copy of its pool named next.
func (r *rig) rename() {
	old := r.pool("workers")
	next := &infrav1.AKSMachinePool{ObjectMeta: meta("next"), Spec: infrav1.AKSMachinePoolSpec{Machine: old.Spec.Machine, PoolName: "workers"}}
	require.NoError(r, r.api.Create(r.Context(), next))
	r.point("next")
}

func (r *rig) point(pool string) {
	r.patch(&clusterv1.MachinePool{}, "workers", "spec: {template: {spec: {infrastructureRef: {name: "+pool+"}}}}")
}

// joinAll shows every Machine of the MachinePool with a Ready Node, as Cluster API would.
func (r *rig) joinAll() {
	for _, machine := range r.machines("workers") {
		r.patch(&clusterv1.Machine{}, machine.Name, `status: {conditions: [{type: NodeReady, status: "True"}]}`)
	}
}

func TestTheDeadlineOfARenamedPoolCountsFromItsDrain(t *testing.T) {
	r := runningRig(t, 1, anHourOfRespect)
	old := r.machines("workers")[0]
	r.guest.Guard(r.node(old).Name)
	r.rename()
	r.remove(r.pool("workers"))
	r.requireReady("next")
	r.clock.Step(2 * time.Hour)
	r.until("workers", infrav1.DeletingCondition, infrav1.WaitingForNewPoolReason)
	require.False(t, r.node(old).Spec.Unschedulable)
	require.Contains(t, r.pool("next").Spec.ProviderIDList, old.Spec.ProviderID)

	r.joinAll()
	r.requireAnHourOfRespect("workers")
	r.requireGone("workers")
	r.requireAtRest("next")
	assert.Len(t, r.pool("next").Spec.ProviderIDList, 1)
}

func TestARenameCanBeTakenBack(t *testing.T) {
	r := runningRig(t, 1, "")
	old := r.machines("workers")[0]
	r.guest.Guard(r.node(old).Name)
	r.rename()
	r.requireReady("next")
	r.joinAll()
	r.until("workers", infrav1.DeletingCondition, "False "+infrav1.BlockedByPodDisruptionBudgetReason)
	require.Len(t, r.pool("workers").Spec.ProviderIDList, 2, "Cluster API copies this list as soon as it is named again")

	r.point("workers")
	r.requireReady("workers")
	r.passes(8)
	assert.False(t, r.node(old).Spec.Unschedulable)
	assert.Equal(t, []string{old.Spec.ProviderID}, r.pool("workers").Spec.ProviderIDList)
	assert.Contains(t, r.says("next", infrav1.ReadyCondition), infrav1.SupersededReason)
}

func TestTheNodesOfAnOrphanedPoolStayListedByItsSuccessor(t *testing.T) {
	r := runningRig(t, 1, "deletion: {azureResources: Orphan}")
	old := r.machines("workers")[0]
	r.rename()
	r.requireReady("next")
	r.joinAll()
	r.passes(3)
	r.remove(r.pool("workers"))
	r.requireGone("workers")
	r.requireAtRest("next")
	assert.False(t, r.node(old).Spec.Unschedulable)
	assert.Contains(t, r.pool("next").Spec.ProviderIDList, old.Spec.ProviderID)
}
