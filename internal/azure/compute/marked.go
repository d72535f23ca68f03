package compute

import (
	"context"
	"fmt"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/utils/ptr"

	"github.com/capstan-provider/capstan/internal/azure"
)

// Kind is a type of resource that this package makes.
type Kind string

// The kinds, spelt for messages.
const (
	KindVM              Kind = "VM"
	KindNIC             Kind = "network interface"
	KindDisk            Kind = "disk"
	KindAvailabilitySet Kind = "availability set"
)

// Resource is a VM, network interface, disk or availability set, with what it takes to clean it up.
type Resource struct {
	ID, Name string
	Kind     Kind
	// Mark is the cluster that it belongs to. It is empty for a persistent volume's disk, which holds the user's data.
	Mark string
	// VMName is the VM that it is or was made for, in lower case, and empty if there is none.
	VMName string
	// Attached is true while a VM uses it, so that it cannot be deleted.
	Attached bool
	Deleting bool

	// vmID is the VM that a network interface or disk is attached to.
	vmID string
}

func (r Resource) String() string { return string(r.Kind) + " " + r.Name }

// Marked asks Azure for the resources in a group that carry a cluster's mark. A missing group has none.
func (c *Client) Marked(ctx context.Context, mark, group string) ([]Resource, error) {
	var marked []Resource
	keep := func(r Resource) {
		if r.belongsTo(mark) {
			marked = append(marked, r)
		}
	}
	err := eachPage(ctx, c.vmAPI.NewListPager(group, nil), func(page armcompute.VirtualMachinesClientListResponse) {
		for _, vm := range page.Value {
			keep(readVM(vm).resource())
		}
	})
	if err == nil {
		err = eachPage(ctx, c.nicAPI.NewListPager(group, nil), func(page armnetwork.InterfacesClientListResponse) {
			for _, nic := range page.Value {
				keep(readNIC(nic).resource())
			}
		})
	}
	if err == nil {
		err = eachPage(ctx, c.diskAPI.NewListByResourceGroupPager(group, nil), func(page armcompute.DisksClientListByResourceGroupResponse) {
			for _, disk := range page.Value {
				keep(diskResource(disk))
			}
		})
	}
	if err == nil {
		err = eachPage(ctx, c.setAPI.NewListPager(group, nil), func(page armcompute.AvailabilitySetsClientListResponse) {
			for _, set := range page.Value {
				keep(readSet(set).resource())
			}
		})
	}
	if azure.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("listing the machines of resource group %s: %w", group, err)
	}
	return marked, nil
}

// DeleteResource starts to delete a resource that Marked returned. It reads the resource again first,
// and does nothing if it is gone, going, in use or no longer marked.
func (c *Client) DeleteResource(ctx context.Context, listed Resource) error {
	ctx = azure.Urgent(ctx)
	current, found, err := c.resource(ctx, listed.Kind, listed.ID)
	if err != nil || !found || !current.belongsTo(listed.Mark) || current.Attached {
		return err
	}
	return c.remove(ctx, current)
}

func (r Resource) belongsTo(mark string) bool { return mark != "" && r.Mark == mark }

// resource always asks Azure.
func (c *Client) resource(ctx context.Context, kind Kind, id string) (Resource, bool, error) {
	group, name := locate(id)
	switch kind {
	case KindVM:
		vm, found, err := c.VM(ctx, group, name, azure.Fresh)
		return vm.resource(), found, err
	case KindAvailabilitySet:
		set, found, err := c.AvailabilitySet(ctx, group, name, azure.Fresh)
		return set.resource(), found, err
	case KindNIC:
		nic, found, err := c.nics.Get(ctx, id, azure.Fresh)
		if err != nil {
			err = fmt.Errorf("reading network interface %s: %w", name, err)
		}
		return nic.resource(), found, err
	default:
		disk, err := c.diskAPI.Get(ctx, group, name, nil)
		if azure.IgnoreNotFound(err) != nil {
			return Resource{}, false, fmt.Errorf("reading disk %s: %w", name, err)
		}
		return diskResource(&disk.Disk), err == nil, nil
	}
}

func newResource(kind Kind, id string, tags map[string]string, provisioningState string) Resource {
	_, name := locate(id)
	return Resource{ID: id, Name: name, Kind: kind, Mark: azure.Tag(tags, azure.MarkTag), Deleting: isDeleting(provisioningState)}
}

// partOf records the VM that a resource is attached to or, failing that, the one that its name points at.
func (r Resource) partOf(vmID, nameSeparator string) Resource {
	r.vmID, r.Attached = vmID, vmID != ""
	if r.Attached {
		_, r.VMName = locate(strings.ToLower(vmID))
	} else if end := strings.LastIndex(r.Name, nameSeparator); end > 0 {
		r.VMName = strings.ToLower(r.Name[:end])
	}
	return r
}

func (v VM) resource() Resource {
	r := newResource(KindVM, v.ID, v.Tags, v.ProvisioningState)
	r.VMName = strings.ToLower(v.Name)
	return r
}

func (n NIC) resource() Resource {
	return newResource(KindNIC, n.ID, n.Tags, n.ProvisioningState).partOf(n.VMID, NICName(""))
}

func (s AvailabilitySet) resource() Resource {
	r := newResource(KindAvailabilitySet, s.ID, s.Tags, "")
	r.Attached = s.VMs > 0
	return r
}

func diskResource(disk *armcompute.Disk) Resource {
	tags := azure.FromPointers(disk.Tags)
	// The disk CSI driver copies the tags of azure.json, and so the mark, to the disks that it makes.
	if azure.Tag(tags, "kubernetes.io-created-for-pv-name") != "" || azure.Tag(tags, "k8s-azure-created-by") != "" {
		tags = nil
	}
	state := ptr.Deref(ptr.Deref(disk.Properties, armcompute.DiskProperties{}).ProvisioningState, "")
	return newResource(KindDisk, ptr.Deref(disk.ID, ""), tags, state).partOf(ptr.Deref(disk.ManagedBy, ""), "_")
}
