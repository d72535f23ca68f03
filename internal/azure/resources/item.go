package resources

import (
	"slices"
	"strings"

	"github.com/capstan-provider/capstan/internal/azure"
)

// Item is a resource of any type, with what it takes to clean it up.
type Item struct {
	ID   string            `json:"id"`
	Name string            `json:"name"`
	Type string            `json:"type"`
	Tags map[string]string `json:"tags"`
	// ManagedBy is the VM that a disk is attached to.
	ManagedBy  string `json:"managedBy"`
	Properties struct {
		ProvisioningState string `json:"provisioningState"`
		// VirtualMachine is a network interface's VM, and VirtualMachines are an availability set's.
		VirtualMachine  reference   `json:"virtualMachine"`
		VirtualMachines []reference `json:"virtualMachines"`
		// AvailabilitySet is a VM's.
		AvailabilitySet reference `json:"availabilitySet"`
		// VirtualNetwork is a private DNS link's.
		VirtualNetwork reference `json:"virtualNetwork"`
		// RemoteVirtualNetwork and PeeringState are a peering's.
		RemoteVirtualNetwork reference `json:"remoteVirtualNetwork"`
		PeeringState         string    `json:"peeringState"`
		// Connections are a Private Link service's.
		Connections []Item `json:"privateEndpointConnections"`
	} `json:"properties"`
}

type reference struct {
	ID string `json:"id"`
}

// Is reports whether the item has one of the types.
func (i Item) Is(types ...string) bool {
	return slices.ContainsFunc(types, func(other string) bool { return strings.EqualFold(i.Type, other) })
}

// String names the item briefly, such as disks/data.
func (i Item) String() string { return i.Type[strings.Index(i.Type, "/")+1:] + "/" + i.Name }

// Describe names a VM or one of its parts for a sentence, such as "network interface web-nic".
func (i Item) Describe() string {
	for resourceType, word := range map[string]string{
		VirtualMachines: "VM", Interfaces: "network interface", Disks: "disk", AvailabilitySets: "availability set",
	} {
		if i.Is(resourceType) {
			return word + " " + i.Name
		}
	}
	return i.String()
}

// OwnedBy reports whether the item is a cluster's. A persistent volume holds the user's data and never is,
// though the disk CSI driver copies the tags of azure.json, and so the owner tag, to it.
func (i Item) OwnedBy(ownerTag string) bool {
	volume := i.Is(Disks) && (azure.Tag(i.Tags, "kubernetes.io-created-for-pv-name") != "" || azure.Tag(i.Tags, "k8s-azure-created-by") != "")
	return !volume && azure.OwnedBy(i.Tags, ownerTag)
}

// Deleting reports whether Azure is deleting the item.
func (i Item) Deleting() bool { return strings.EqualFold(i.Properties.ProvisioningState, "Deleting") }

// VMID is the VM that a network interface or disk is attached to, if any.
func (i Item) VMID() string {
	if i.Is(Disks) {
		return i.ManagedBy
	}
	return i.Properties.VirtualMachine.ID
}

// InUse reports whether a VM uses the item, so that Azure would not delete it.
func (i Item) InUse() bool { return i.VMID() != "" || len(i.Properties.VirtualMachines) > 0 }

// InUseError means that a resource was not deleted, because a VM uses it.
type InUseError struct{ Item Item }

func (e *InUseError) Error() string { return e.Item.Describe() + " is in use by a VM" }
