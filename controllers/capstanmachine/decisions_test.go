package capstanmachine

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/controller"
)

func TestWhichNodeChangesCostARead(t *testing.T) {
	const unready, silent = nodeState("False"), nodeState("Unknown")
	for _, test := range []struct {
		before, now        nodeState
		power              infrav1.VMPowerState
		controlPlane, want bool
	}{
		{before: nodeReady, now: unready, want: true},
		{before: nodeReady, now: silent, want: true},
		{before: unready, now: silent, want: true},
		{before: nodeReady, now: nodeAbsent, want: true},
		{before: clusterUnreachable, now: silent, want: true},
		{before: silent, now: nodeReady, power: infrav1.VMStopped, want: true},
		{before: nodeReady, now: clusterUnreachable, controlPlane: true, want: true},
		{before: nodeUnseen, now: nodeAbsent, power: infrav1.VMRunning, want: true},
		{before: nodeUnseen, now: silent, power: infrav1.VMStopped},
		{before: nodeUnseen, now: nodeReady},
		{before: nodeUnseen, now: clusterUnreachable, power: infrav1.VMRunning, controlPlane: true},
		{before: nodeReady, now: clusterUnreachable},
		{before: silent, now: silent},
		{before: nodeAbsent, now: unready},
		{before: unready, now: nodeReady, power: infrav1.VMRunning},
	} {
		assert.Equal(t, test.want, suggestsChange(test.before, test.now, test.power, test.controlPlane), "%+v", test)
	}
}

func TestReadinessOfAVMThatHasRun(t *testing.T) {
	for _, test := range []struct {
		state  string
		power  infrav1.VMPowerState
		reason string
	}{
		{"Succeeded", infrav1.VMRunning, infrav1.ReadyReason},
		{"Succeeded", "", infrav1.ReadyReason},
		{"Updating", infrav1.VMRunning, infrav1.ReadyReason},
		{"Failed", infrav1.VMRunning, infrav1.ReadyReason},
		{"Failed", infrav1.VMDeallocated, infrav1.VMFailedReason},
		{"Succeeded", infrav1.VMStopped, infrav1.VMNotRunningReason},
		{"Deleting", infrav1.VMRunning, infrav1.VMGoneReason},
	} {
		assert.Equal(t, test.reason, readiness(compute.VM{ProvisioningState: test.state}, test.power).Reason, "%+v", test)
	}
}

func TestOnlyABootedVMCountsAsHavingRun(t *testing.T) {
	assert.True(t, hasRun(compute.VM{ProvisioningState: "Failed", Power: infrav1.VMRunning}))
	assert.False(t, hasRun(compute.VM{ProvisioningState: "Failed"}))
	assert.False(t, hasRun(compute.VM{ProvisioningState: "Creating", Power: infrav1.VMStopped}))
}

func TestAMissingPowerStateKeepsTheLastOne(t *testing.T) {
	object := &infrav1.CapstanMachine{Status: infrav1.CapstanMachineStatus{PowerState: infrav1.VMDeallocated}}
	setVMStatus(object, compute.VM{ProvisioningState: "Succeeded"})
	assert.Equal(t, infrav1.VMDeallocated, object.Status.PowerState)
}

func TestDifferencesAreReportedAndAdditionsAreNot(t *testing.T) {
	shape := infrav1.CapstanMachineShape{VMSize: "standard_d2s_v5", Tags: infrav1.Tags{"team": "a"}, UserAssignedIdentityIDs: []infrav1.ResourceID{"/ID"}}
	vm := compute.VM{Size: "Standard_D2s_v5", Tags: map[string]string{"Team": "a", "policy": "x"}, IdentityIDs: []string{"/id", "/other"}}
	assert.Equal(t, metav1.ConditionTrue, matchesSpec(shape, shape.Tags.Strings(), vm).Status)

	vm = compute.VM{Size: "Standard_D4s_v5", Tags: map[string]string{"team": "b"}}
	assert.Equal(t, `vmSize is Standard_D4s_v5 in Azure and standard_d2s_v5 in the spec; the VM lacks the identity /ID; tag team is "b" in Azure and "a" in the spec`,
		matchesSpec(shape, shape.Tags.Strings(), vm).Message)
}

func TestThrottlingDoesNotMakeAReadyMachineUnready(t *testing.T) {
	object := &infrav1.CapstanMachine{}
	controller.SetReady(object, controller.True(infrav1.ReadyCondition, infrav1.ReadyReason, ""))
	setFailure(&scope{Scope: &controller.Scope[*infrav1.CapstanMachine]{Object: object}}, &azure.Error{Class: azure.Throttled})
	assert.True(t, conditions.IsTrue(object, infrav1.ReadyCondition))
	setFailure(&scope{Scope: &controller.Scope[*infrav1.CapstanMachine]{Object: object}}, &azure.Error{Class: azure.Unavailable})
	assert.True(t, conditions.IsUnknown(object, infrav1.ReadyCondition))
}

func TestAMachinesOwnDrainTimeoutIsHonoured(t *testing.T) {
	deleted := metav1.Unix(1000, 0)
	machine := &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: &deleted}}
	assert.False(t, drainTimedOut(machine, deleted.Add(time.Hour)))
	machine.Spec.Deletion.NodeDrainTimeoutSeconds = new(int32(60))
	assert.False(t, drainTimedOut(machine, deleted.Add(59*time.Second)))
	assert.True(t, drainTimedOut(machine, deleted.Add(time.Minute)))
}
