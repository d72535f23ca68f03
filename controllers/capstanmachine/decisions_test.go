package capstanmachine

import (
	"fmt"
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

func TestPlacement(t *testing.T) {
	owner := func(label, value, failureDomain string) *clusterv1.Machine {
		return &clusterv1.Machine{
			ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{label: value}},
			Spec:       clusterv1.MachineSpec{ClusterName: "prod", FailureDomain: failureDomain},
		}
	}
	worker, zonedWorker := owner(clusterv1.MachineDeploymentNameLabel, "web", ""), owner(clusterv1.MachineDeploymentNameLabel, "web", "2")
	type spec = infrav1.CapstanMachineSpec
	for name, test := range map[string]struct {
		edit      func(*spec)
		machine   *clusterv1.Machine
		zone, set string
	}{
		"a deployment's machine joins its set":         {machine: worker, set: "web-md"},
		"a control plane's set has the Cluster's name": {machine: owner(clusterv1.MachineControlPlaneLabel, "", ""), set: "prod-cp"},
		"a failure domain replaces the set":            {machine: zonedWorker, zone: "2"},
		"a lone Machine has no set":                    {machine: owner("app", "x", "")},
		"Spot stays out of the set":                    {machine: worker, edit: func(s *spec) { s.Spot = &infrav1.MachineSpot{} }},
		"the set can be declined":                      {machine: worker, edit: func(s *spec) { s.Placement = infrav1.MachinePlacementNoAvailabilitySet }},
		"a contradiction is kept for validation":       {machine: zonedWorker, edit: func(s *spec) { s.Placement = infrav1.MachinePlacementAvailabilitySet }, zone: "2", set: "web-md"},
		"a stamped machine needs no Machine":           {edit: func(s *spec) { s.AvailabilitySetName = "pool-set" }, set: "pool-set"},
		"a machine's own zone outranks its owner's":    {machine: zonedWorker, edit: func(s *spec) { s.Zone = "3" }, zone: "3"},
	} {
		object := &infrav1.CapstanMachine{}
		if test.edit != nil {
			test.edit(&object.Spec)
		}
		place := placementOf(object, test.machine)
		assert.Equal(t, []string{test.zone, test.set}, []string{place.zone, place.availabilitySet}, name)
	}
}

func TestExactlyTheLimitOfMachinesGetsAPlaceInASet(t *testing.T) {
	machines := make([]infrav1.CapstanMachine, compute.MaxVMsInAvailabilitySet+6)
	for i := range machines {
		machines[i].Name = fmt.Sprintf("m-%d", i)
		machines[i].CreationTimestamp = metav1.Unix(int64(i/50), 0)
		machines[i].Status.AvailabilitySetName = "web-md"
	}
	machines[0].Status.AvailabilitySetName = "other-md"
	machines[len(machines)-1].Spec.ProviderID = "azure:///the-youngest-has-a-vm"

	placed := 1
	for i := 1; i < len(machines)-1; i++ {
		if placesTaken(&machines[i], "web-md", machines) < compute.MaxVMsInAvailabilitySet {
			placed++
		}
	}
	assert.Equal(t, compute.MaxVMsInAvailabilitySet, placed)
}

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
	assert.Equal(t, metav1.ConditionTrue, matchesSpec(shape, vm).Status)

	vm = compute.VM{Size: "Standard_D4s_v5", Tags: map[string]string{"team": "b"}}
	assert.Equal(t, `vmSize is Standard_D4s_v5 in Azure and standard_d2s_v5 in the spec; the VM lacks the identity /ID; tag team is "b" in Azure and "a" in the spec`,
		matchesSpec(shape, vm).Message)
}

func TestThrottlingDoesNotMakeAReadyMachineUnready(t *testing.T) {
	object := &infrav1.CapstanMachine{}
	controller.SetReady(object, controller.True(infrav1.ReadyCondition, infrav1.ReadyReason, ""))
	setFailure(object, &azure.Error{Kind: azure.Throttled})
	assert.True(t, conditions.IsTrue(object, infrav1.ReadyCondition))
	setFailure(object, &azure.Error{Kind: azure.Unavailable})
	assert.True(t, conditions.IsUnknown(object, infrav1.ReadyCondition))
}

func TestAMachinesOwnDrainTimeoutIsHonoured(t *testing.T) {
	deleted := metav1.Unix(1000, 0)
	machine := &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: &deleted}}
	assert.True(t, exemptFromDrain(machine, deleted.Time), "it has no Node")

	machine.Status.NodeRef.Name = "node"
	assert.False(t, exemptFromDrain(machine, deleted.Add(time.Hour)))
	machine.Spec.Deletion.NodeDrainTimeoutSeconds = new(int32(60))
	assert.False(t, exemptFromDrain(machine, deleted.Add(59*time.Second)))
	assert.True(t, exemptFromDrain(machine, deleted.Add(time.Minute)))
}

func TestAPrivateGalleryIsCheckedAgainstTheIdentitysLimits(t *testing.T) {
	shape := infrav1.CapstanMachineShape{Image: &infrav1.MachineImage{Gallery: &infrav1.GalleryImage{Name: "g", ResourceGroup: "images"}}}
	assert.Contains(t, broughtIDs(shape, "sub"), infrav1.ResourceID("/subscriptions/sub/resourceGroups/images/providers/Microsoft.Compute/galleries/g"))
}
