package compute

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/resources"
)

// OwnedSince returns a cluster's VMs, network interfaces and disks from lists that all clusters of the
// subscription share, read since a time. The items do not say what uses them.
func (c *Client) OwnedSince(ctx context.Context, groupName, ownerTag string, since time.Time) ([]resources.Item, error) {
	group, err := c.group(groupName, ownerTag)
	if err != nil {
		return nil, err
	}
	vms, err := c.vms.Overview(ctx, since)
	if err != nil {
		return nil, fmt.Errorf("listing VMs: %w", err)
	}
	var owned []resources.Item
	for _, vm := range vms {
		if itsGroup, _ := locate(vm.ID); strings.EqualFold(itsGroup, groupName) && azure.OwnedBy(vm.Tags, ownerTag) {
			owned = append(owned, resources.Item{ID: c.VMID(groupName, vm.Name), Name: vm.Name, Type: resources.VirtualMachines, Tags: vm.Tags})
		}
	}
	parts, err := group.OwnedSince(ctx, since, resources.Interfaces, resources.Disks)
	return slices.Concat(owned, parts), err
}
