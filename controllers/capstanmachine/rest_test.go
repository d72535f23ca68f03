package capstanmachine

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
)

const syncPeriod = 10 * time.Minute

// restRig has a machine whose Node is Ready, under the default intervals. An hour has just begun.
func restRig(t *testing.T) *rig {
	r := deletionRig(t, "", true)
	r.scope.set, r.scope.Object.DeletionTimestamp = nil, nil
	r.clock.SetTime(time.Now().Truncate(time.Hour).Add(time.Hour + time.Second))
	r.restartManager()
	r.lookAfter(0)
	return r
}

func (r *rig) restartManager() {
	r.Accounts.Azure = azure.NewConnector(azure.Settings{RateFactor: 1e6, Clock: r.clock})
	r.nodeStates.Forget(client.ObjectKeyFromObject(r.scope.Object))
}

// lookAfter makes a pass after a time, and returns its calls, such as "GET vm".
func (r *rig) lookAfter(wait time.Duration) []string {
	r.clock.Step(wait)
	return r.calls(func() {
		_, err := r.reconcileVM(r.t.Context(), r.scope)
		require.NoError(r.t, err)
	})
}

func (r *rig) calls(steps func()) (calls []string) {
	before := len(r.sim.Requests(azuresim.Filter{}))
	steps()
	for _, request := range r.sim.Requests(azuresim.Filter{After: before, Caller: "manager"}) {
		url, _, _ := strings.Cut(request.URL, "?")
		calls = append(calls, request.Method+" "+path.Base(url))
	}
	return calls
}

func (r *rig) changeVM(method, action, body string) {
	r.admin(method, r.scope.compute.VMID("prod", "vm")+action+"?api-version=2024-11-01", body)
}

func (r *rig) turnNode(status corev1.ConditionStatus) {
	node := r.guest.Node("vm")
	node.Status.Conditions[0].Status = status
	require.NoError(r.t, r.guest.API.Status().Update(r.t.Context(), node))
}

func (r *rig) reason(conditionType string) string {
	return conditions.GetReason(r.scope.Object, conditionType)
}

func TestAReadyNodesVMCostsOneListAnHourWhichShowsDrift(t *testing.T) {
	r := restRig(t)
	resize := func(size string) {
		r.changeVM(http.MethodPatch, "", fmt.Sprintf(`{"properties": {"hardwareProfile": {"vmSize": %q}}}`, size))
	}
	resize("Standard_D4s_v5")
	for range 5 {
		require.Empty(t, r.lookAfter(syncPeriod))
	}
	require.Equal(t, []string{"GET virtualMachines"}, r.lookAfter(syncPeriod))
	require.Equal(t, infrav1.VMDiffersReason, r.reason(infrav1.MachineMatchesSpecCondition))
	assert.Equal(t, infrav1.VMRunning, r.scope.Object.Status.PowerState)

	resize("Standard_D2s_v5")
	r.lookAfter(syncPeriod)
	require.Equal(t, infrav1.VMMatchesSpecReason, r.reason(infrav1.MachineMatchesSpecCondition), "a repair shows in a sync period")
	assert.Empty(t, r.lookAfter(syncPeriod))
	assert.Equal(t, infrav1.VMMatchesSpecReason, r.reason(infrav1.MachineMatchesSpecCondition), "the hour's list does not come back")
}

func TestALostOwnerTagShowsWithinAnHour(t *testing.T) {
	r := restRig(t)
	r.changeVM(http.MethodPatch, "", `{"tags": {}}`)
	r.lookAfter(time.Hour)
	assert.Equal(t, infrav1.ConflictReason, r.reason(infrav1.ReadyCondition))
}

func TestAStoppedOrVanishedVMShowsAsSoonAsItsNodeTurns(t *testing.T) {
	for reason, spoil := range map[string]func(*rig){
		infrav1.VMNotRunningReason: func(r *rig) { r.changeVM(http.MethodPost, "/powerOff", "") },
		infrav1.VMGoneReason:       func(r *rig) { r.changeVM(http.MethodDelete, "", "") },
	} {
		for name, before := range map[string]func(*rig){
			"at rest": func(*rig) {},
			"while the cluster is unreachable": func(r *rig) {
				r.guest.Disconnected = true
				r.lookAfter(syncPeriod)
			},
			"while a new manager connects": func(r *rig) {
				r.restartManager()
				r.guest.Disconnected = true
				r.lookAfter(time.Second)
			},
		} {
			t.Run(reason+" "+name, func(t *testing.T) {
				r := restRig(t)
				before(r)
				spoil(r)
				r.turnNode(corev1.ConditionUnknown)
				r.guest.Disconnected = false
				r.lookAfter(time.Second)
				assert.Equal(t, reason, r.reason(infrav1.ReadyCondition))
			})
		}
	}
}

func TestAVMThatNoNodeVouchesForIsReadInEachSyncPeriod(t *testing.T) {
	for name, silence := range map[string]func(*rig){
		"the cluster is unreachable": func(r *rig) { r.guest.Disconnected = true },
		"its Node is unready":        func(r *rig) { r.turnNode(corev1.ConditionFalse) },
	} {
		t.Run(name, func(t *testing.T) {
			r := restRig(t)
			r.lookAfter(time.Hour)
			silence(r)
			r.lookAfter(time.Second)
			r.changeVM(http.MethodPost, "/powerOff", "")
			r.lookAfter(syncPeriod)
			assert.Equal(t, infrav1.VMNotRunningReason, r.reason(infrav1.ReadyCondition))
		})
	}
}

func TestANodeThatJoinsEndsTheWaitForItsVM(t *testing.T) {
	r := newRig(t)
	r.scope.account.Session = azuretest.Connect(t, r.sim, azure.Settings{RateFactor: 1e6, Clock: r.clock})
	vms, err := compute.For(r.scope.account.Session)
	require.NoError(t, err)
	r.scope.compute = vms
	r.fault(azuresim.Fault{Method: http.MethodPut, Path: "/virtualMachines/", Effect: azuresim.Hold})
	r.step()
	r.clock.Step(time.Second)
	require.Empty(t, r.calls(func() { r.step() }), "no poll is due")

	r.guest.Join("vm", "", nil)
	require.Equal(t, infrav1.ProvisioningReason, r.step(), "a Node of that name is no proof by itself")

	r.sim.ClearFaults("")
	r.scope.Object, r.scope.vmName = machineInSet("second"), "second"
	r.step()
	r.clock.Step(time.Second)
	r.guest.Join("second", "", nil)
	assert.Equal(t, []string{"GET second"}, r.calls(func() { assert.Equal(t, infrav1.ReadyReason, r.step()) }))
}

func TestADeletedVMsAbsenceIsCheckedOnce(t *testing.T) {
	r := deletionRig(t, "", true)
	calls := r.calls(func() {
		for range 5 {
			_, err := r.deleteVM(t.Context(), r.scope)
			require.NoError(t, err)
			require.NoError(t, r.sim.Settle(t.Context()))
		}
	})
	isPoll := func(call string) bool { return !strings.Contains(call, " vm") }
	assert.Equal(t, []string{"GET vm", "DELETE vm", "GET vm-nic", "GET vm_OSDisk"}, slices.DeleteFunc(calls, isPoll))
}
