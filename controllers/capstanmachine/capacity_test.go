package capstanmachine

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/eventtest"
)

func TestAMachineTellsItsSetWhatAzureLacksUntilItRuns(t *testing.T) {
	for name, test := range map[string]struct {
		azure azuresim.Behaviour
		spot  bool
		want  string
	}{
		"a full size":             {azuresim.Behaviour{FullSizes: "D4s"}, false, "capacity"},
		"other hardware":          {azuresim.Behaviour{SeparateHardware: "D4s"}, false, "capacity"},
		"no Spot capacity":        {azuresim.Behaviour{FullSpot: "D4s"}, true, "capacity"},
		"no quota":                {azuresim.Behaviour{CoreQuota: 4}, false, "quota"},
		"no quota, and a VM left": {azuresim.Behaviour{CoreQuota: 4, RefusedVMRemains: true}, false, "quota"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.step()
			r.behave(test.azure)
			second := machineInSet("second")
			if second.Spec.VMSize = "Standard_D4s_v5"; test.spot {
				second.Spec.Spot, second.Spec.AvailabilitySetName = &infrav1.MachineSpot{}, ""
			}
			r.scope.Object, r.scope.vmName, r.scope.set, r.PollInterval = second, "second", &infrav1.CapstanMachineSet{}, 0
			r.step()
			// What a restart forgets, a failed VM or the next refusal tells.
			r.restart()
			r.step()
			require.Equal(t, test.want, second.Annotations[infrav1.ShortageAnnotation])

			r.behave(azuresim.Behaviour{})
			require.Eventually(t, func() bool { return r.step() == infrav1.ReadyReason }, 10*time.Second, time.Millisecond)
			assert.NotContains(t, second.Annotations, infrav1.ShortageAnnotation)
		})
	}
}

func TestAShortageNamesTheSizeAndThePlace(t *testing.T) {
	for want, test := range map[string]struct {
		azure azuresim.Behaviour
		zone  infrav1.Zone
		spot  *infrav1.MachineSpot
	}{
		"capacity for Standard_D2s_v5 in zone 2 of westeurope":               {azuresim.Behaviour{FullZones: "/2$"}, "2", nil},
		"capacity for Spot Standard_D2s_v5 in zone 3 of westeurope":          {azuresim.Behaviour{FullSpot: "."}, "3", &infrav1.MachineSpot{}},
		"capacity for Standard_D2s_v5 in availability set set in westeurope": {azuresim.Behaviour{FullSizes: "."}, "", nil},
		"quota for Standard_D2s_v5 in westeurope":                            {azuresim.Behaviour{CoreQuota: 1}, "1", nil},
	} {
		r := newRig(t)
		r.behave(test.azure)
		if spec := &r.scope.Object.Spec; test.zone != "" {
			spec.Zone, spec.Spot, spec.AvailabilitySetName = test.zone, test.spot, ""
		}
		r.step()
		for range 3 {
			r.step()
			assert.Contains(t, conditions.GetMessage(r.scope.Object, infrav1.ReadyCondition), "Azure has no "+want+". ")
		}
	}
}

func TestARefusedVMIsNotRetriedBeforeItsSetCanReplaceIt(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.behave(azuresim.Behaviour{FullSizes: "D2s"})
	r.scope.set, r.PollInterval = &infrav1.CapstanMachineSet{}, time.Hour
	r.step()
	writes := r.writes()
	for range 3 {
		require.Equal(t, infrav1.VMFailedReason, r.step())
	}
	assert.Equal(t, writes, r.writes())
	assert.Contains(t, r.scope.Object.Annotations, infrav1.ShortageAnnotation)
}

func (r *rig) setNode(ready corev1.ConditionStatus) {
	node := r.guest.Node("vm")
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}
	require.NoError(r.t, r.guest.API.Status().Update(r.t.Context(), node))
}

func TestAnEvictionIsWhatThePolicySaysOnceTheNodeAgrees(t *testing.T) {
	for name, test := range map[string]struct {
		spot           *infrav1.MachineSpot
		method, action string
		evicted        bool
	}{
		"deleted":                  {&infrav1.MachineSpot{}, http.MethodDelete, "", true},
		"deallocated":              {&infrav1.MachineSpot{EvictionPolicy: "Deallocate"}, http.MethodPost, "/deallocate", true},
		"deallocated by someone":   {&infrav1.MachineSpot{}, http.MethodPost, "/deallocate", false},
		"stopped by someone":       {&infrav1.MachineSpot{EvictionPolicy: "Deallocate"}, http.MethodPost, "/powerOff", false},
		"deleted, and was no Spot": {nil, http.MethodDelete, "", false},
	} {
		t.Run(name, func(t *testing.T) {
			r, events := deletionRig(t, "", true), record.NewFakeRecorder(100)
			r.Recorder, r.scope.Object.Spec.Spot = events, test.spot
			r.guest.Guard("vm")
			prompt := r.Accounts.Azure
			r.admin(test.method, r.scope.compute.VMID("prod", "vm")+test.action+"?api-version=2024-11-01", "")
			r.look()
			require.NotContains(t, r.scope.Object.Annotations, infrav1.EvictedAnnotation)

			r.setNode(corev1.ConditionUnknown)
			r.look()
			r.Accounts.Azure = prompt
			r.tryDelete()
			if test.evicted {
				assert.Contains(t, eventtest.Take(events), "Warning Evicted Azure has evicted Spot VM vm")
				assert.Empty(t, r.scope.Object.Finalizers, "no budget holds the pods of an evicted VM")
			} else {
				assert.NotContains(t, r.scope.Object.Annotations, infrav1.EvictedAnnotation)
				assert.Contains(t, r.deleting(), "PodDisruptionBudget")
			}
		})
	}
}

func TestAnEvictedVMThatRunsAgainIsDrained(t *testing.T) {
	r := deletionRig(t, "", true)
	r.guest.Guard("vm")
	r.scope.Object.Annotations[infrav1.EvictedAnnotation] = "true"
	require.False(t, r.tryDelete())
	r.look()
	assert.NotContains(t, r.scope.Object.Annotations, infrav1.EvictedAnnotation)
}
