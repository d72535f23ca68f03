package compute

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"k8s.io/utils/ptr"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/resources"
)

// VM is what Azure says of a virtual machine.
type VM struct {
	ID, Name, Size, Zone string
	// AvailabilitySet is the set's name in lower case, since Azure changes its case.
	AvailabilitySet string
	IdentityIDs     []string
	Tags            map[string]string

	ProvisioningState string
	// Failure is Azure's code and message for a failed VM.
	Failure string
	// Power is empty when Azure does not say, which happens at times.
	Power infrav1.VMPowerState
}

// Succeeded reports whether the last operation on the VM succeeded.
func (v VM) Succeeded() bool { return strings.EqualFold(v.ProvisioningState, "Succeeded") }

// Failed reports whether the last operation on the VM failed or was cancelled.
func (v VM) Failed() bool { return azure.Settled(v.ProvisioningState) && !v.Succeeded() }

// Deleting reports whether Azure is deleting the VM.
func (v VM) Deleting() bool { return strings.EqualFold(v.ProvisioningState, "Deleting") }

// PowerChanging reports whether the VM is starting, stopping or the like.
func (v VM) PowerChanging() bool {
	return !slices.Contains([]infrav1.VMPowerState{"", infrav1.VMRunning, infrav1.VMStopped, infrav1.VMDeallocated}, v.Power)
}

func (v VM) settled() bool { return azure.Settled(v.ProvisioningState) && !v.PowerChanging() }

// VM reads a virtual machine with its power state, which a Vouched read may lack.
func (c *Client) VM(ctx context.Context, group, name string, freshness azure.Freshness) (VM, bool, error) {
	vm, found, err := c.vms.Get(ctx, c.VMID(group, name), freshness)
	if err != nil {
		return VM{}, false, fmt.Errorf("reading VM %s: %w", name, err)
	}
	return vm, found, nil
}

// VMBeforeCreate is a cheaper VM, whose "missing" is good only for CreateVM.
func (c *Client) VMBeforeCreate(ctx context.Context, group, name string) (VM, bool, error) {
	vm, found, err := c.vms.GetUnconfirmed(ctx, c.VMID(group, name), azure.Cached)
	if err != nil {
		return VM{}, false, fmt.Errorf("reading VM %s: %w", name, err)
	}
	return vm, found, nil
}

// ControlPlaneVMs asks Azure for the names of the control plane VMs in a group that carry a cluster's owner tag.
// It joins several lists, so that one short answer cannot hide a running cluster.
func (c *Client) ControlPlaneVMs(ctx context.Context, groupName, ownerTag string) ([]string, error) {
	group, err := c.group(groupName, ownerTag)
	if err != nil {
		return nil, err
	}
	vms, err := group.ListOwned(ctx, resources.VirtualMachines)
	if err != nil {
		return nil, err
	}
	contents, err := group.Contents(ctx)
	var names []string
	for _, item := range resources.Union(vms, contents) {
		if IsControlPlaneVM(item, ownerTag) {
			names = append(names, VMNameOf(item))
		}
	}
	return names, err
}

// IsControlPlaneVM reports whether an item is a control plane VM that carries a cluster's owner tag.
func IsControlPlaneVM(item resources.Item, ownerTag string) bool {
	return item.Is(resources.VirtualMachines) && item.OwnedBy(ownerTag) && azure.Tag(item.Tags, RoleTag) == ControlPlaneRole
}

// Creation returns the last try, if this process knows of one since a time, to create a VM.
func (c *Client) Creation(ctx context.Context, group, name string, since time.Time) azure.Operation {
	if last := c.session.Operation(ctx, c.VMID(group, name)); last.Method == http.MethodPut && !last.StartedAt.Before(since) {
		return last
	}
	return azure.Operation{}
}

// ConfirmCreation reads a VM that there is a sign of, and ends the wait for its operation if it has succeeded.
// If the read fails, the operation still tells.
func (c *Client) ConfirmCreation(ctx context.Context, group, name string) bool {
	vm, found, _ := c.VMBeforeCreate(ctx, group, name)
	if found && vm.Succeeded() {
		c.session.NoteCreated(c.VMID(group, name))
	}
	return found && vm.Succeeded()
}

// NextLook is how long to wait before asking about a VM that is being created or deleted.
func (c *Client) NextLook(group, name string) time.Duration {
	return c.session.NextLook(c.VMID(group, name))
}

// putVM counts a create and its retries as one write, which backs off.
func (c *Client) putVM(ctx context.Context, group, name string, send func() error) (azure.WriteState, error) {
	return c.session.Write(ctx, azure.Write{Method: http.MethodPut, ID: c.VMID(group, name)}, send)
}

// CreateVM starts to create a VM whose network interface exists. It never changes a VM that exists.
func (c *Client) CreateVM(ctx context.Context, spec VMSpec) error {
	body, err := c.vmBody(spec)
	if err != nil {
		return err
	}
	state, err := c.putVM(ctx, spec.Group, spec.Name, func() error {
		_, err := c.vmAPI.BeginCreateOrUpdate(ctx, spec.Group, spec.Name, body,
			&armcompute.VirtualMachinesClientBeginCreateOrUpdateOptions{IfNoneMatch: new("*")})
		return err
	})
	if state == azure.Sent {
		c.noteOccupied(spec.Group, spec.AvailabilitySet, true)
	}
	if err == nil {
		return nil
	}
	// Azure's code does not say which of the resources that the VM refers to is missing.
	if state == azure.Failed && (azure.IsNotFound(err) || azure.Is(err, azure.Refused)) {
		c.session.Invalidate(c.nicID(spec.Group, spec.Name))
		if spec.AvailabilitySet != "" {
			c.noteOccupied(spec.Group, spec.AvailabilitySet, false)
			c.session.Invalidate(c.availabilitySetID(spec.Group, spec.AvailabilitySet))
		}
	}
	return fmt.Errorf("creating VM %s: %w", spec.Name, err)
}

// RetryVM sends a failed VM back to Azure as it is, which makes Azure try to provision it again.
// The VM is not deleted for this: after a timeout it may yet boot.
func (c *Client) RetryVM(ctx context.Context, group, name, ownerTag string) error {
	_, err := c.putVM(ctx, group, name, func() error { return c.resubmitVM(ctx, group, name, ownerTag) })
	return err
}

func (c *Client) resubmitVM(ctx context.Context, group, name, ownerTag string) error {
	// A patch may have set user data, which Azure returns only when asked to.
	response, err := c.vmAPI.Get(ctx, group, name, &armcompute.VirtualMachinesClientGetOptions{Expand: new(armcompute.InstanceViewTypesUserData)})
	if err != nil {
		c.session.Invalidate(c.VMID(group, name))
		return fmt.Errorf("reading VM %s: %w", name, err)
	}
	body := response.VirtualMachine
	if vm := readVM(&body); !vm.Failed() || !azure.OwnedBy(vm.Tags, ownerTag) {
		c.session.Invalidate(c.VMID(group, name))
		return nil
	}
	body.Resources = nil
	if body.Identity != nil {
		for id := range body.Identity.UserAssignedIdentities {
			body.Identity.UserAssignedIdentities[id] = &armcompute.UserAssignedIdentitiesValue{}
		}
	}
	if _, err := c.vmAPI.BeginCreateOrUpdate(ctx, group, name, body,
		&armcompute.VirtualMachinesClientBeginCreateOrUpdateOptions{IfMatch: body.Etag}); err != nil {
		return fmt.Errorf("retrying VM %s: %w", name, err)
	}
	return nil
}

func (c *Client) getVM(ctx context.Context, id string) (VM, error) {
	group, name := locate(id)
	response, err := c.vmAPI.Get(ctx, group, name, &armcompute.VirtualMachinesClientGetOptions{Expand: new(armcompute.InstanceViewTypesInstanceView)})
	if err != nil {
		return VM{}, err
	}
	return readVM(&response.VirtualMachine), nil
}

// listVMSettings gives no power state, and no cause of a failure.
func (c *Client) listVMSettings(ctx context.Context) (map[string]VM, error) {
	vms := map[string]VM{}
	err := azure.EachPage(ctx, c.vmAPI.NewListAllPager(nil), func(page armcompute.VirtualMachinesClientListAllResponse) {
		for _, listed := range page.Value {
			if vm := readVM(listed); azure.Tag(vm.Tags, azure.OwnerTagKey) != "" {
				vms[strings.ToLower(vm.ID)] = vm
			}
		}
	})
	return vms, err
}

// listVMs needs two lists: one has the VMs' settings and tags, and only the other has their power states.
// https://learn.microsoft.com/azure/virtual-machines/states-billing
func (c *Client) listVMs(ctx context.Context) (map[string]VM, error) {
	vms, err := c.listVMSettings(ctx)
	if err != nil || len(vms) == 0 {
		return vms, err
	}
	statuses := c.vmAPI.NewListAllPager(&armcompute.VirtualMachinesClientListAllOptions{StatusOnly: new("true")})
	err = azure.EachPage(ctx, statuses, func(page armcompute.VirtualMachinesClientListAllResponse) {
		for _, listed := range page.Value {
			id := strings.ToLower(ptr.Deref(listed.ID, ""))
			if vm, known := vms[id]; known && listed.Properties != nil {
				vm.readStatuses(listed.Properties.InstanceView)
				vms[id] = vm
			}
		}
	})
	return vms, err
}

func readVM(from *armcompute.VirtualMachine) VM {
	vm := VM{ID: ptr.Deref(from.ID, ""), Name: ptr.Deref(from.Name, ""), Tags: azure.FromPointers(from.Tags)}
	if len(from.Zones) > 0 {
		vm.Zone = ptr.Deref(from.Zones[0], "")
	}
	if from.Identity != nil {
		vm.IdentityIDs = slices.Sorted(maps.Keys(from.Identity.UserAssignedIdentities))
	}
	properties := ptr.Deref(from.Properties, armcompute.VirtualMachineProperties{})
	vm.ProvisioningState = ptr.Deref(properties.ProvisioningState, "")
	if hardware := properties.HardwareProfile; hardware != nil {
		vm.Size = string(ptr.Deref(hardware.VMSize, ""))
	}
	if set := properties.AvailabilitySet; set != nil {
		_, vm.AvailabilitySet = locate(strings.ToLower(ptr.Deref(set.ID, "")))
	}
	vm.readStatuses(properties.InstanceView)
	return vm
}

// readStatuses reads codes of the forms PowerState/running and ProvisioningState/failed/AllocationFailed.
func (v *VM) readStatuses(view *armcompute.VirtualMachineInstanceView) {
	if view == nil {
		return
	}
	for _, status := range view.Statuses {
		kind, state, _ := strings.Cut(ptr.Deref(status.Code, ""), "/")
		state, code, _ := strings.Cut(state, "/")
		switch {
		case strings.EqualFold(kind, "PowerState") && state != "" && !strings.EqualFold(state, "unknown"):
			v.Power = infrav1.VMPowerState(strings.ToUpper(state[:1]) + strings.ToLower(state[1:]))
		case strings.EqualFold(kind, "ProvisioningState") && strings.EqualFold(state, "failed"):
			v.Failure = strings.Trim(code+": "+ptr.Deref(status.Message, ""), ": ")
		}
	}
}
