// Package placement says where VMs go, in zones or in an availability set. It keeps that set, and
// says truthfully whether it exists.
package placement

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/controller"
)

// State is what one look at an availability set found.
type State struct {
	// Condition is AvailabilitySetReady.
	Condition metav1.Condition
	// VMs counts the set's members. After Observe it may be too few.
	VMs int
	// Err is why the set could not be read or made, or why it cannot be used. It suits controller.Failed.
	Err error
}

// Ready reports whether VMs can join the set.
func (s State) Ready() bool { return s.Condition.Status == metav1.ConditionTrue }

// Missing reports whether the set was seen not to exist.
func (s State) Missing() bool { return s.Condition.Reason == infrav1.AvailabilitySetMissingReason }

// Observe looks at a set through the shared cache, and writes nothing. A missing set is no error.
func Observe(ctx context.Context, acct *account.Account, name string) State {
	client, err := compute.For(acct.Session)
	if err != nil {
		return failed(err)
	}
	set, found, err := client.AvailabilitySet(ctx, acct.ResourceGroup, name, azure.Cached)
	switch {
	case err != nil:
		return failed(err)
	case !found:
		return missing(name, nil)
	default:
		return judge(set, acct.OwnerTag, acct.Location)
	}
}

// Ensure creates the set if it is missing. Call it before creating a VM, since it may ask Azure each time.
func Ensure(ctx context.Context, acct *account.Account, name string, extraTags map[string]string) State {
	client, err := compute.For(acct.Session)
	if err != nil {
		return failed(err)
	}
	set, stillMissing, err := client.EnsureAvailabilitySet(ctx, compute.AvailabilitySetSpec{
		Group: acct.ResourceGroup, Name: name, Location: acct.Location,
		Tags: azure.MergeTags(acct.Tags(nil), extraTags),
	})
	switch {
	case stillMissing:
		return missing(name, err)
	case err != nil:
		return failed(err)
	default:
		return judge(set, acct.OwnerTag, acct.Location)
	}
}

// Delete deletes the cluster's set once it is empty. It returns how many VMs keep it.
func Delete(ctx context.Context, acct *account.Account, name string) (vms int, err error) {
	client, err := compute.For(acct.Session)
	if err != nil {
		return 0, err
	}
	return client.DeleteAvailabilitySet(ctx, acct.ResourceGroup, name, acct.OwnerTag)
}

// OfMachineDeployments returns the MachineDeployment that each of the cluster's sets was made for, by the set's name.
func OfMachineDeployments(ctx context.Context, acct *account.Account) (map[string]string, error) {
	client, err := compute.For(acct.Session)
	if err != nil {
		return nil, err
	}
	sets, err := client.OwnedAvailabilitySets(ctx, acct.ResourceGroup, acct.OwnerTag)
	deployments := map[string]string{}
	for _, set := range sets {
		if deployment := azure.Tag(set.Tags, compute.MachineDeploymentTag); deployment != "" {
			deployments[set.Name] = deployment
		}
	}
	return deployments, err
}

// judge compares only what stops VMs from joining. A set keeps whatever domain counts it has.
func judge(set compute.AvailabilitySet, ownerTag, location string) State {
	sameRegion, err := azure.SameLocation(location, set.Location)
	switch {
	case err != nil:
		return failed(fmt.Errorf("checking availability set %s: %w", set.Name, err))
	case !sameRegion:
		return failed(controller.Problemf(infrav1.AvailabilitySetMismatchReason,
			"Availability set %s is in %s, and the cluster is in %s. It is left alone.", set.Name, azure.Location(set.Location), azure.Location(location)))
	case !azure.OwnedBy(set.Tags, ownerTag):
		return failed(azure.CheckOwner("Availability set "+set.Name, set.Tags, ownerTag))
	case !set.Aligned:
		return failed(controller.Problemf(infrav1.AvailabilitySetMismatchReason,
			"Availability set %s is Classic, and VMs with managed disks need an Aligned one. It is left alone.", set.Name))
	default:
		return State{Condition: controller.True(infrav1.AvailabilitySetReadyCondition, infrav1.AvailableReason, ""), VMs: set.VMs}
	}
}

func missing(name string, cause error) State {
	message := fmt.Sprintf("Availability set %s does not exist. It is created before the next VM.", name)
	if cause != nil {
		message = fmt.Sprintf("Availability set %s does not exist: %v", name, cause)
	}
	return State{Condition: controller.False(infrav1.AvailabilitySetReadyCondition, infrav1.AvailabilitySetMissingReason, message), Err: cause}
}

func failed(err error) State {
	return State{Condition: controller.Failed(infrav1.AvailabilitySetReadyCondition, err), Err: err}
}
