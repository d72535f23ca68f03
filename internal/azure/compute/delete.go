package compute

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/resources"
)

// VMDeletion names a VM to delete with its parts.
type VMDeletion struct {
	Group, Name, OwnerTag string
	DataDisks             []infrav1.MachineDataDisk
	// CascadeGrace is how long after the VM is gone Azure is left to delete the parts by itself.
	CascadeGrace time.Duration
	// Made means that Capstan is known to have created the VM, and NodeReady that its Node shows it running.
	Made, NodeReady bool
}

// DeleteVM takes the next step in deleting a VM, its network interface and its disks, and says what remains.
// It returns nothing once all that carries the owner tag is gone. Deleting the VM takes the rest along, so further
// writes are needed only for what a failed create or a stranger left behind.
func (c *Client) DeleteVM(ctx context.Context, d VMDeletion) (remaining []string, err error) {
	ctx = azure.Urgent(ctx)
	id, theVM := c.VMID(d.Group, d.Name), []string{"VM " + d.Name}
	theParts := []string{"the network interface and disks of VM " + d.Name}
	last := c.session.Operation(ctx, id)
	deleted := last.Is(azure.Write{Method: http.MethodDelete})
	if deleted && last.Running {
		return theVM, nil
	}
	group, err := c.group(d.Group, d.OwnerTag)
	if err != nil {
		return theVM, err
	}
	// Azure deletes no network interface that a VM still has, so when the parts are gone the VM need not be read.
	var parts []resources.Item
	cascaded := c.session.Deleted(id)
	if cascaded {
		if parts, err = c.parts(ctx, group, d, true); err != nil {
			return theParts, err
		} else if len(parts) == 0 {
			return nil, nil
		}
	}
	vm, found, err := group.Get(ctx, id)
	if err != nil {
		return theVM, fmt.Errorf("reading VM %s: %w", d.Name, err)
	}
	if found && group.Owns(vm) {
		_, set := locate(vm.Properties.AvailabilitySet.ID)
		c.noteOccupied(d.Group, set, false)
		return theVM, deleteItem(ctx, group, vm)
	}
	if lost := azure.CheckTagKept(id, vm.Tags, d.OwnerTag); found && d.Made && lost != nil {
		return theVM, lost
	}
	if !found && d.NodeReady && !deleted {
		return theVM, azure.Contradiction("Azure does not show VM %s, whose Node is still Ready", d.Name)
	}

	if !cascaded {
		if parts, err = c.parts(ctx, group, d, false); err != nil {
			return theParts, err
		}
	}
	cascading := deleted && c.session.Now().Sub(last.EndedAt) < d.CascadeGrace
	for _, part := range parts {
		switch {
		case part.InUse() && (found || !azure.SameID(part.VMID(), id)):
			// A VM that is not ours uses it.
		case group.Owns(part) && !cascading:
			remaining = append(remaining, part.Describe())
			err = errors.Join(err, deleteItem(ctx, group, part))
		case cascading, part.Deleting():
			// Azure need not copy the VM's tags to its disks. Those are waited for and never written to.
			remaining = append(remaining, part.Describe())
		}
	}
	return remaining, err
}

// parts finds a VM's network interface and disks by name, since a list can miss what is new.
// A deletion of the VM that we saw end is the second witness for the parts that it takes along.
func (c *Client) parts(ctx context.Context, group *resources.Group, d VMDeletion, cascaded bool) ([]resources.Item, error) {
	ids := []string{c.nicID(d.Group, d.Name), c.diskID(d.Group, osDiskName(d.Name))}
	for _, disk := range d.DataDisks {
		ids = append(ids, c.diskID(d.Group, dataDiskName(d.Name, disk.Name)))
	}
	get := group.Get
	if cascaded {
		get = group.GetUnconfirmed
	}
	var parts []resources.Item
	for _, id := range ids {
		part, found, err := get(ctx, id)
		if err != nil {
			return nil, fmt.Errorf("reading the parts of VM %s: %w", d.Name, err)
		}
		if found {
			parts = append(parts, part)
		}
	}
	return parts, nil
}

func (c *Client) group(name, ownerTag string) (*resources.Group, error) {
	return resources.NewGroup(c.session, name, resources.Owner{OwnerTag: ownerTag})
}

func deleteItem(ctx context.Context, group *resources.Group, item resources.Item) error {
	if err := group.DeleteItem(ctx, item); err != nil {
		return fmt.Errorf("deleting %s: %w", item.Describe(), err)
	}
	return nil
}
