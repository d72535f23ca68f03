package capstanmachine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/controller"
)

// setLastingStatus sets what follows from the spec alone, so that it is back at once after a move.
func setLastingStatus(s *scope) {
	spec, status := s.Object.Spec, &s.Object.Status
	status.VMName = s.vmName
	if spec.Spot != nil {
		status.Interruptible = new(true)
	}
	if spec.ProviderID != "" {
		status.Initialization.Provisioned = new(true)
	}
}

func setVMStatus(object *infrav1.CapstanMachine, vm compute.VM) {
	status := &object.Status
	status.FailureDomain = vm.Zone
	// Azure's list leaves the power state out at times, which is no news.
	status.PowerState = cmp.Or(vm.Power, status.PowerState)
	if !strings.EqualFold(status.AvailabilitySetName, vm.AvailabilitySet) {
		status.AvailabilitySetName = vm.AvailabilitySet
	}
	if vm.AvailabilitySet != "" {
		// Azure does not delete a set while a VM is in it.
		conditions.Set(object, controller.True(infrav1.AvailabilitySetReadyCondition, infrav1.AvailableReason, ""))
	}
}

// setFailure shows an error. A machine that was ready stays so while it waits for the request budget, and while
// Azure cannot be read and its Node is Ready. Cluster API would otherwise count its Machine as unavailable.
func setFailure(s *scope, err error) {
	supported := azure.IsThrottled(err) || (controller.Unreadable(err) && s.node == nodeReady)
	if !supported || !conditions.IsTrue(s.Object, infrav1.ReadyCondition) {
		controller.SetReady(s.Object, controller.Failed(infrav1.ReadyCondition, fmt.Errorf("%s%w", s.lacking(compute.ShortageOf(err)), err)))
	}
}

func notReady(reason, message string) metav1.Condition {
	return controller.False(infrav1.ReadyCondition, reason, message)
}

func provisioning(s *scope, last azure.Operation) metav1.Condition {
	if last.LastFailure != nil {
		return failedToProvision(s, compute.VM{}, last)
	}
	return notReady(infrav1.ProvisioningReason, "Azure is creating VM "+s.vmName)
}

func failedToProvision(s *scope, vm compute.VM, last azure.Operation) metav1.Condition {
	cause, shortage := failureOf(vm), vm.Shortage()
	if last.LastFailure != nil {
		cause, shortage = last.LastFailure.Error(), compute.ShortageOf(last.LastFailure)
	}
	return notReady(infrav1.VMFailedReason, s.lacking(shortage)+"Azure failed to provision the VM, which is being retried: "+cause)
}

func failureOf(vm compute.VM) string { return cmp.Or(vm.Failure, "Azure gave no reason") }

// readiness judges a VM that has run. A failed operation, such as a disk that did not attach, leaves a running VM ready.
func readiness(vm compute.VM, power infrav1.VMPowerState) metav1.Condition {
	switch {
	case vm.Deleting():
		return notReady(infrav1.VMGoneReason, "VM "+vm.Name+" is being deleted outside Capstan. It is not rebuilt: delete the Machine to replace it.")
	case power == infrav1.VMRunning, power == "" && !vm.Failed():
		return controller.True(infrav1.ReadyCondition, infrav1.ReadyReason, "")
	case vm.Failed():
		return notReady(infrav1.VMFailedReason, "The VM has failed: "+failureOf(vm))
	default:
		return notReady(infrav1.VMNotRunningReason, "VM "+vm.Name+" is "+strings.ToLower(string(power)))
	}
}

// matchesSpec compares what the user set and Azure lets others change. What others added is no difference.
func matchesSpec(shape infrav1.CapstanMachineShape, tags map[string]string, vm compute.VM) metav1.Condition {
	var differences []string
	if !strings.EqualFold(vm.Size, shape.VMSize) {
		differences = append(differences, fmt.Sprintf("vmSize is %s in Azure and %s in the spec", vm.Size, shape.VMSize))
	}
	for _, wanted := range shape.UserAssignedIdentityIDs {
		if !slices.ContainsFunc(vm.IdentityIDs, func(id string) bool { return azure.SameID(id, string(wanted)) }) {
			differences = append(differences, fmt.Sprintf("the VM lacks the identity %s", wanted))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		if actual := azure.Tag(vm.Tags, key); actual != tags[key] {
			differences = append(differences, fmt.Sprintf("tag %s is %q in Azure and %q in the spec", key, actual, tags[key]))
		}
	}
	switch {
	case len(differences) > 0:
		return controller.False(infrav1.MachineMatchesSpecCondition, infrav1.VMDiffersReason, strings.Join(differences, "; "))
	case vm.Failed():
		return controller.False(infrav1.MachineMatchesSpecCondition, infrav1.VMFailedReason, "The last operation on the VM failed: "+failureOf(vm))
	default:
		return controller.True(infrav1.MachineMatchesSpecCondition, infrav1.VMMatchesSpecReason, "")
	}
}

func addresses(vmName string, nic compute.NIC) []clusterv1.MachineAddress {
	all := []clusterv1.MachineAddress{{Type: clusterv1.MachineHostName, Address: vmName}}
	for _, address := range nic.Addresses {
		all = append(all, clusterv1.MachineAddress{Type: clusterv1.MachineInternalIP, Address: address})
	}
	return all
}

func setDeleting(object *infrav1.CapstanMachine, reason, message string) {
	conditions.Set(object, controller.True(infrav1.DeletingCondition, reason, message))
	controller.SetReady(object, notReady(infrav1.DeletingReason, "The machine is being deleted"))
}
