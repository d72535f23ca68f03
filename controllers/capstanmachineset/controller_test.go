package capstanmachineset

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/drain"
	"github.com/capstan-provider/capstan/internal/preserve"
	"github.com/capstan-provider/capstan/test/azuresim"
)

func upgrade(pool *clusterv1.MachinePoolSpec) { pool.Template.Spec.Version = "v1.34.3" }

func TestAStaleCacheNeitherOvershootsNorDropsAProviderID(t *testing.T) {
	r := newRig(t, 2)
	r.cache.behind = true
	r.pass()
	r.pass()
	require.Len(t, r.infras(), 2)

	r.join()
	require.Len(t, r.pass().Spec.ProviderIDList, 2)
	// With nothing to make, no other reason calls for a live read.
	edit(r, workers, &infrav1.CapstanMachineSet{}, func(set *infrav1.CapstanMachineSet) {
		set.Spec.Machine, set.Spec.TemplateRef.Name = nil, "pruned"
	})
	assert.Len(t, r.pass().Spec.ProviderIDList, 2)
}

// Cluster API recounts a MachinePool's ready Machines only when the set changes.
func TestStatusChangesAfterEachMachinesReadyCondition(t *testing.T) {
	r := newRig(t, 2)
	names := r.start()
	require.EqualValues(t, 0, *r.pass().Status.ReadyReplicas)
	for i, name := range names {
		r.setCondition(name, clusterv1.MachineReadyCondition, metav1.ConditionTrue, clusterv1.MachineReadyReason)
		require.EqualValues(t, i+1, *r.pass().Status.ReadyReplicas)
	}
	r.setCondition(names[0], clusterv1.MachineReadyCondition, metav1.ConditionFalse, clusterv1.MachineNotReadyReason)
	require.EqualValues(t, 1, *r.pass().Status.ReadyReplicas)
}

func TestARolloutLastsUntilTheLastOldMachineIsGone(t *testing.T) {
	r := newRig(t, 1)
	old := r.start()[0]
	r.editPool(upgrade)
	require.True(t, conditions.IsTrue(r.pass(), clusterv1.RollingOutCondition))
	r.join()
	r.pass()

	set := r.pass()
	require.True(t, conditions.IsTrue(set, clusterv1.RollingOutCondition))
	require.Contains(t, conditions.GetMessage(set, infrav1.ReadyCondition), old+" is being deleted")

	r.finishDeletion(old)
	set = r.pass()
	require.True(t, conditions.IsFalse(set, clusterv1.RollingOutCondition))
	require.True(t, conditions.IsTrue(set, infrav1.ReadyCondition))
}

func TestARolloutWithoutSurgeLastsUntilTheLastNewMachineIsReady(t *testing.T) {
	r := newRig(t, 1)
	old := r.start()[0]
	edit(r, workers, &infrav1.CapstanMachineSet{}, func(set *infrav1.CapstanMachineSet) {
		set.Spec.Rollout = infrav1.SetRollout{MaxSurge: new(intstr.FromInt32(0)), MaxUnavailable: new(intstr.FromInt32(1))}
	})
	r.editPool(upgrade)
	r.pass()
	r.finishDeletion(old)
	r.pass()
	require.True(t, conditions.IsTrue(r.pass(), clusterv1.RollingOutCondition))

	r.join()
	require.True(t, conditions.IsFalse(r.pass(), clusterv1.RollingOutCondition))

	r.editPool(func(pool *clusterv1.MachinePoolSpec) { pool.Replicas = new(int32(2)) })
	require.True(t, conditions.IsFalse(r.pass(), clusterv1.RollingOutCondition), "a scale-up is no rollout")
}

func TestAShapeThatAzureWouldRefuseCostsNoMachine(t *testing.T) {
	r := newRig(t, 1)
	old := r.start()[0]
	edit(r, workers, &infrav1.CapstanMachineSet{}, func(set *infrav1.CapstanMachineSet) {
		set.Spec.Rollout.MaxUnavailable = new(intstr.FromInt32(1))
		set.Spec.Machine.OSDisk.Ephemeral = "ResourceDisk"
	})
	require.ErrorContains(t, r.try(), "has no ephemeral OS disks")
	assert.Equal(t, infrav1.VMInvalidReason, conditions.GetReason(get(r, workers, &infrav1.CapstanMachineSet{}), infrav1.ReadyCondition))
	assert.Nil(t, r.machine(old).DeletionTimestamp)
	assert.Len(t, r.infras(), 1)
}

func TestMoreReplicasThanAnAvailabilitySetHoldsAreRefusedBeforeAnyWrite(t *testing.T) {
	r := newRig(t, compute.MaxVMsInAvailabilitySet+1)
	assert.Equal(t, infrav1.SetPlacementRefusedReason, conditions.GetReason(r.pass(), infrav1.ReadyCondition))
	assert.Empty(t, r.infras())
	assert.Empty(t, r.sim.Requests(azuresim.Filter{Caller: "manager", Writes: true}))
}

func TestAFullAvailabilitySetRollsOnlyThroughMaxUnavailable(t *testing.T) {
	r := newRig(t, compute.MaxVMsInAvailabilitySet)
	r.start()
	r.editPool(upgrade)
	assert.Equal(t, infrav1.AvailabilitySetFullReason, conditions.GetReason(r.pass(), infrav1.ReadyCondition))

	edit(r, workers, &infrav1.CapstanMachineSet{}, func(set *infrav1.CapstanMachineSet) {
		set.Spec.Rollout.MaxUnavailable = new(intstr.FromInt32(1))
	})
	r.pass()
	assert.Contains(t, conditions.GetMessage(r.pass(), clusterv1.RollingOutCondition), "199 of 199 machines are outdated")
	assert.Len(t, r.infras(), compute.MaxVMsInAvailabilitySet)
}

func TestAMachineWhoseCapstanMachineWasForcedAwayIsFreedAndReplaced(t *testing.T) {
	r := newRig(t, 2)
	names := r.start()
	require.NoError(t, r.api.Delete(t.Context(), r.machine(names[0])))
	for _, name := range names {
		remove(r, name, &infrav1.CapstanMachine{})
	}
	r.pass()
	for _, name := range names {
		assert.NotNil(t, r.machine(name).DeletionTimestamp)
		assert.False(t, drain.HasHook(r.machine(name)), "the hook would hold it for ever")
	}
	assert.NotEmpty(t, r.infras())
}

func TestAScaleDownSparesAPausedMachineThatAsksToBeKeptAndRemovesTheOthers(t *testing.T) {
	r := newRig(t, 2)
	names := r.start()
	kept, other := names[0], names[1]
	r.setCondition(kept, clusterv1.MachineNodeReadyCondition, metav1.ConditionFalse, clusterv1.MachineNodeDeletedReason)
	edit(r, kept, &clusterv1.Machine{}, func(machine *clusterv1.Machine) {
		machine.Annotations[infrav1.PreserveAnnotation], machine.Annotations[clusterv1.PausedAnnotation] = "when-failed", ""
	})
	r.editPool(func(pool *clusterv1.MachinePoolSpec) { pool.Replicas = new(int32(0)) })

	assert.Contains(t, conditions.GetMessage(r.pass(), infrav1.ReadyCondition), kept+" stays until its preservation is decided")
	require.Nil(t, r.machine(kept).DeletionTimestamp)
	r.finishDeletion(other)

	edit(r, kept, &clusterv1.Machine{}, func(machine *clusterv1.Machine) { delete(machine.Annotations, clusterv1.PausedAnnotation) })
	r.pass()
	assert.True(t, conditions.IsTrue(r.pass(), infrav1.ReadyCondition))
	assert.True(t, preserve.RecordOf(r.machine(kept).Annotations).Preserved())
	assert.Nil(t, r.machine(kept).DeletionTimestamp)
}

// The change of the message is what wakes the bootstrap provider.
func TestTheWaitForBootstrapDataFollowsTheControlPlane(t *testing.T) {
	r := newRig(t, 1)
	r.editPool(func(pool *clusterv1.MachinePoolSpec) {
		pool.Template.Spec.Bootstrap = clusterv1.Bootstrap{ConfigRef: clusterv1.ContractVersionedObjectReference{Kind: "KubeadmConfig", Name: workers}}
	})
	for _, initialized := range []bool{false, true} {
		edit(r, "prod", &clusterv1.Cluster{}, func(cluster *clusterv1.Cluster) { cluster.Status.Initialization.ControlPlaneInitialized = &initialized })
		ready := conditions.Get(r.pass(), infrav1.ReadyCondition)
		require.Equal(t, infrav1.SetWaitingForBootstrapDataReason, ready.Reason)
		assert.Equal(t, !initialized, strings.Contains(ready.Message, "not initialized"), ready.Message)
	}
}
