package compute

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
)

// Removal names a VM to remove with its parts.
type Removal struct {
	Group, Name, Mark string
	DataDisks         []infrav1.MachineDataDisk
	// CascadeGrace is how long after the VM is gone Azure is left to delete the parts by itself.
	CascadeGrace time.Duration
}

// RemoveVM takes the next step in removing a VM, its network interface and its disks, and says what remains.
// It returns nothing once all that carries the mark is gone. Deleting the VM takes the rest along, so further
// writes are needed only for what a failed create or a stranger left behind.
func (c *Client) RemoveVM(ctx context.Context, r Removal) (remaining []string, err error) {
	ctx = azure.Urgent(ctx)
	id := c.VMID(r.Group, r.Name)
	theVM := []string{Resource{Kind: KindVM, Name: r.Name}.String()}

	last := c.session.Operation(ctx, id)
	deleted := last.Method == http.MethodDelete
	if deleted && last.Running {
		return theVM, nil
	}
	vm, found, err := c.VM(ctx, r.Group, r.Name, azure.Fresh)
	if err != nil {
		return theVM, err
	}
	if found && azure.Marked(vm.Tags, r.Mark) {
		c.noteOccupied(r.Group, vm.AvailabilitySet, false)
		return theVM, c.remove(ctx, vm.resource())
	}

	parts, err := c.parts(ctx, r)
	if err != nil {
		return []string{"the network interface and disks of VM " + r.Name}, err
	}
	cascading := deleted && c.sinceGone(id) < r.CascadeGrace
	for _, part := range parts {
		switch {
		case part.Attached && (found || !azure.SameID(part.vmID, id)):
			// A VM that is not ours uses it.
		case part.belongsTo(r.Mark) && !cascading:
			remaining = append(remaining, part.String())
			err = errors.Join(err, c.remove(ctx, part))
		case cascading, part.Deleting:
			// Azure need not copy the VM's tags to its disks. Those are waited for and never written to.
			remaining = append(remaining, part.String())
		}
	}
	if len(remaining) == 0 {
		c.vmGoneAt.Delete(id)
	}
	return remaining, err
}

func (c *Client) sinceGone(vmID string) time.Duration {
	now := c.session.Now()
	goneAt, _ := c.vmGoneAt.LoadOrStore(vmID, now)
	return now.Sub(goneAt.(time.Time)) //nolint:forcetypeassert // Nothing else is stored.
}

// parts finds a VM's network interface and disks by name, since a list can miss what is new.
func (c *Client) parts(ctx context.Context, r Removal) ([]Resource, error) {
	candidates := []Resource{
		{Kind: KindNIC, ID: c.nicID(r.Group, r.Name)},
		{Kind: KindDisk, ID: c.diskID(r.Group, osDiskName(r.Name))},
	}
	for _, disk := range r.DataDisks {
		candidates = append(candidates, Resource{Kind: KindDisk, ID: c.diskID(r.Group, dataDiskName(r.Name, disk.Name))})
	}
	var parts []Resource
	for _, candidate := range candidates {
		part, found, err := c.resource(ctx, candidate.Kind, candidate.ID)
		if err != nil {
			return nil, err
		}
		if found {
			parts = append(parts, part)
		}
	}
	return parts, nil
}

// remove sends a DELETE unless one is running or has just failed.
func (c *Client) remove(ctx context.Context, r Resource) error {
	last := c.session.Operation(ctx, r.ID)
	sent := last.Method == http.MethodDelete
	var err error
	switch {
	case sent && last.Err != nil && c.session.Now().Before(last.RetryAt):
		err = last.Err
	case sent && last.Running, r.Deleting && last.Err == nil:
	default:
		err = azure.IgnoreNotFound(c.sendDelete(ctx, r))
	}
	// After a failed create Azure holds the network interface for three minutes. That is a wait, not a fault.
	if err == nil || azure.HasCode(err, "NicReservedForAnotherVm") {
		return nil
	}
	return fmt.Errorf("deleting %s: %w", r, err)
}

func (c *Client) sendDelete(ctx context.Context, r Resource) (err error) {
	group, name := locate(r.ID)
	switch r.Kind {
	case KindVM:
		_, err = c.vmAPI.BeginDelete(ctx, group, name, nil)
	case KindNIC:
		_, err = c.nicAPI.BeginDelete(ctx, group, name, nil)
	case KindDisk:
		_, err = c.diskAPI.BeginDelete(ctx, group, name, nil)
	case KindAvailabilitySet:
		_, err = c.setAPI.Delete(ctx, group, name, nil)
	}
	return err
}
