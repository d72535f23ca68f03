package capstanmachineset

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/tools/record"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/machineset"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
	"github.com/capstan-provider/capstan/test/eventtest"
)

const (
	ownSize   = "Standard_D2s_v5"
	otherSize = "Standard_D4s_v5"
)

func (r *rig) note(name, annotation, value string) {
	edit(r, name, &infrav1.CapstanMachine{}, func(machine *infrav1.CapstanMachine) {
		metav1.SetMetaDataAnnotation(&machine.ObjectMeta, annotation, value)
	})
}

// pending returns the machines that have never run and are not being deleted.
func (r *rig) pending() []infrav1.CapstanMachine {
	return slices.DeleteFunc(r.infras(), func(m infrav1.CapstanMachine) bool { return m.Spec.ProviderID != "" || m.DeletionTimestamp != nil })
}

// refuse has Azure refuse the one pending machine, lets the set answer, and returns where it then stands.
func (r *rig) refuse(lacking string) string {
	r.Helper()
	r.note(r.pending()[0].Name, infrav1.ShortageAnnotation, lacking)
	r.pass()
	r.pass()
	require.Len(r, r.pending(), 1)
	return machineset.SlotOf(&r.pending()[0]).String()
}

func (r *rig) finishRefused() {
	for _, machine := range r.infras() {
		if machine.DeletionTimestamp != nil {
			remove(r, machine.Name, &infrav1.CapstanMachine{})
		}
	}
}

func TestARefusedMachineTriesZonesThenSizesThenOnDemand(t *testing.T) {
	r, events := rigInZones(t, 1), record.NewFakeRecorder(100)
	r.Recorder = events
	r.editPool(func(pool *clusterv1.MachinePoolSpec) { pool.FailureDomains = []string{"1", "2"} })
	r.editSet(func(set *infrav1.CapstanMachineSetSpec) {
		set.Machine.Spot, set.Fallback = &infrav1.MachineSpot{}, infrav1.SetFallback{VMSizes: []string{otherSize}, OnDemand: new(true)}
		set.Rollout = infrav1.SetRollout{MaxSurge: new(intstr.FromInt32(0)), MaxUnavailable: new(intstr.FromInt32(1))}
	})
	r.pass()
	// No deletion ends meanwhile, and there is no surge.
	require.Equal(t, "Spot "+ownSize+" in zone 2", r.refuse("capacity"))
	require.Equal(t, "Spot "+otherSize+" in zone 1", r.refuse("capacity"))
	require.Equal(t, ownSize+" in zone 1", r.refuse("quota"))
	require.Equal(t, ownSize+" in zone 2", r.refuse("capacity"))
	r.finishRefused()
	name := r.join()[0]

	set := r.pass()
	require.True(t, conditions.IsTrue(set, infrav1.ReadyCondition))
	assert.Equal(t, []infrav1.SetFallbackStatus{{
		Used: infrav1.MachineSlot{VMSize: ownSize, Zone: "2"}, InPlaceOf: infrav1.MachineSlot{VMSize: ownSize, Spot: true, Zone: "1"}, Machines: 1,
	}}, set.Status.Fallbacks)
	said := eventtest.Take(events)
	assert.Contains(t, said, "Warning NoCapacity Azure has no quota for Spot "+otherSize+"\n")
	assert.Contains(t, said, "Fallback Machine "+name+" is "+ownSize+" in zone 2, in place of Spot "+ownSize+" in zone 1")

	r.editSet(func(set *infrav1.CapstanMachineSetSpec) { set.Fallback = infrav1.SetFallback{} })
	r.clock.Step(time.Hour)
	rested := r.pass()
	assert.True(t, conditions.IsFalse(rested, clusterv1.RollingOutCondition))
	assert.Equal(t, set.Annotations, rested.Annotations)
	assert.Len(t, r.infras(), 1)
}

func TestOneRefusalTurnsAllThatHaveNotBeenSentForFiveMinutes(t *testing.T) {
	r := rigInZones(t, 9)
	r.pass()
	inFirstZone := func() []infrav1.CapstanMachine {
		return slices.DeleteFunc(r.pending(), func(m infrav1.CapstanMachine) bool { return m.Spec.Zone != "1" })
	}
	first := inFirstZone()
	r.note(first[0].Name, infrav1.ShortageAnnotation, "capacity")
	r.note(first[1].Name, infrav1.VMAcceptedAnnotation, "true")
	r.pass()
	r.finishRefused()
	r.setReplicas(30)
	r.pass()
	require.Len(t, r.pending(), 30)
	require.Len(t, inFirstZone(), 1)
	require.Equal(t, first[1].Name, inFirstZone()[0].Name, "Azure may have room for one that it has accepted")

	r.clock.Step(5 * time.Minute)
	r.setReplicas(32)
	r.pass()
	assert.Len(t, inFirstZone(), 3)
}

func TestASetWithNowhereToGoKeepsItsMachineAndSaysSo(t *testing.T) {
	r := newRig(t, 1)
	old := r.start()[0]
	r.editSet(func(set *infrav1.CapstanMachineSetSpec) { set.Machine.VMSize = otherSize })
	r.pass()
	waiting := r.pending()[0].Name
	for range 3 {
		r.refuse("capacity")
		require.Equal(t, waiting, r.pending()[0].Name)
		r.clock.Step(4 * time.Minute)
	}
	ready := conditions.Get(r.pass(), infrav1.ReadyCondition)
	assert.Equal(t, infrav1.SetNoCapacityReason, ready.Reason)
	assert.Contains(t, ready.Message, "Azure has refused "+otherSize+". An availability set takes only")

	r.note(waiting, infrav1.JoinTokenLapsedAnnotation, "true")
	require.Equal(t, otherSize, r.refuse("capacity"))
	require.NotEqual(t, waiting, r.pending()[0].Name, "a VM that is no longer retried would wait for ever")

	r.editSet(func(set *infrav1.CapstanMachineSetSpec) { set.Fallback.VMSizes = []string{"Standard_D8s_v5"} })
	assert.Equal(t, "Standard_D8s_v5", r.refuse("capacity"))
	assert.Nil(t, r.machine(old).DeletionTimestamp)
}

func TestAFallbackThatCannotBeUsedIsReportedAndSkipped(t *testing.T) {
	r := rigInZones(t, 1)
	r.sim.SetBehaviour(azuretest.SubscriptionID, azuresim.Behaviour{ClosedZones: otherSize + "/1"})
	r.editPool(func(pool *clusterv1.MachinePoolSpec) { pool.FailureDomains = []string{"1", "2"} })
	r.editSet(func(set *infrav1.CapstanMachineSetSpec) {
		set.Fallback = infrav1.SetFallback{VMSizes: []string{"Standard_Typo", "Standard_D2s_v6", otherSize}, OnDemand: new(true)}
	})
	assert.Regexp(t, "onDemand.*\n.*Standard_Typo.*\n.*Standard_D2s_v6 boots only V2[^\n]*$", conditions.GetMessage(r.pass(), infrav1.FieldsIgnoredCondition))
	assert.Equal(t, otherSize+" in zone 2", r.refuse("quota"))
}

func TestAScaleDownTakesAFallbackMachineBeforeANewerOne(t *testing.T) {
	r := newRig(t, 1)
	r.editSet(func(set *infrav1.CapstanMachineSetSpec) { set.Fallback.VMSizes = []string{otherSize} })
	r.pass()
	r.refuse("capacity")
	r.finishRefused()
	standIn := r.join()[0]
	r.clock.Step(time.Hour)
	r.setReplicas(2)
	r.start()
	require.True(t, conditions.IsFalse(r.pass(), clusterv1.ScalingDownCondition))

	r.setReplicas(1)
	r.pass()
	assert.Equal(t, "Scaling down from 2 to 1 replicas. "+standIn+" is being deleted.", conditions.GetMessage(r.pass(), clusterv1.ScalingDownCondition))
	r.finishDeletion(standIn)
	set := r.pass()
	assert.True(t, conditions.IsFalse(set, clusterv1.ScalingDownCondition))
	assert.Empty(t, set.Status.Fallbacks)
}

func TestEvictedMachinesAreAllReplacedAtOnceButForAPausedOne(t *testing.T) {
	r, events := rigInZones(t, 4), record.NewFakeRecorder(100)
	r.Recorder = events
	names := r.start()
	r.note(names[0], clusterv1.PausedAnnotation, "")
	for _, name := range names {
		r.note(name, infrav1.EvictedAnnotation, "true")
	}
	r.pass()
	r.pass()
	assert.Len(t, r.pending(), 3)
	assert.Nil(t, r.machine(names[0]).DeletionTimestamp)
	assert.Contains(t, eventtest.Take(events), "Deleting machine "+names[1]+" (eviction)")
}
