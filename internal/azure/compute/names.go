package compute

import (
	"strings"

	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/resources"
)

const (
	// RoleTag says whether a VM is part of the control plane.
	RoleTag = "capstan-role"
	// ControlPlaneRole is the value of RoleTag on a control plane VM.
	ControlPlaneRole = "control-plane"
	// NodeRole is its value on any other.
	NodeRole = "node"
	// MachineDeploymentTag names the MachineDeployment that an availability set was made for.
	MachineDeploymentTag = "capstan-machine-deployment"

	// The limits are from https://learn.microsoft.com/azure/azure-resource-manager/management/resource-name-rules,
	// but for the VM's: Azure takes 64 characters, and the Node's host name label only 63.
	maxVMName       = 63
	maxResourceName = 80
	maxTags         = 50
)

// GroupKind is a kind of group whose machines share an availability set.
type GroupKind string

// The values end the names of availability sets, so that groups of different kinds can share a name.
const (
	MachineSetGroup        GroupKind = "set"
	MachineDeploymentGroup GroupKind = "md"
	// ControlPlaneGroup goes by the name of its Cluster.
	ControlPlaneGroup GroupKind = "cp"
)

// AvailabilitySetName is the Azure name of a group's availability set.
func AvailabilitySetName(kind GroupKind, groupName string) string {
	return azure.Name(groupName, maxResourceName-len(kind)-1) + "-" + string(kind)
}

// VMName is the name of a CapstanMachine's VM, of its host and of its Node.
func VMName(machineName string) string { return azure.Name(machineName, maxVMName) }

// NICName is the name of a VM's network interface.
func NICName(vmName string) string { return vmName + "-nic" }

// The underscore occurs in no VM's name, so the disks of two VMs never share a name.
func osDiskName(vmName string) string { return vmName + "_OSDisk" }

func dataDiskName(vmName, disk string) string {
	const separator = "_data-"
	return vmName + separator + azure.Name(disk, maxResourceName-len(vmName)-len(separator))
}

// ProviderID returns the provider ID that the Node of a VM has.
func ProviderID(subscriptionID, group, vmName string) string {
	return azure.ProviderID(azure.ID(subscriptionID, group, resources.VirtualMachines, vmName))
}

// VMNameOf returns, in lower case, the VM that a resource is, is attached to or is named after.
func VMNameOf(item resources.Item) string {
	name, separator := item.Name, "_"
	if item.Is(resources.Interfaces) {
		separator = NICName("")
	}
	switch {
	case item.Is(resources.VirtualMachines):
	case item.VMID() != "":
		_, name = locate(item.VMID())
	default:
		name = name[:max(0, strings.LastIndex(name, separator))]
	}
	return strings.ToLower(name)
}

// locate returns the group and the name in a resource ID, which may be unset.
func locate(id string) (group, name string) {
	parsed, _ := azure.ParseID(id)
	return parsed.Group, parsed.Name
}

// VMID returns the ID of a VM in the session's subscription.
func (c *Client) VMID(group, name string) string {
	return azure.ID(c.session.SubscriptionID, group, resources.VirtualMachines, name)
}

func (c *Client) nicID(group, vmName string) string {
	return azure.ID(c.session.SubscriptionID, group, resources.Interfaces, NICName(vmName))
}

func (c *Client) diskID(group, name string) string {
	return azure.ID(c.session.SubscriptionID, group, resources.Disks, name)
}

func (c *Client) availabilitySetID(group, name string) string {
	return azure.ID(c.session.SubscriptionID, group, resources.AvailabilitySets, name)
}
