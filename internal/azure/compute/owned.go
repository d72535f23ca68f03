package compute

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/resources"
)

// OwnedSince returns a cluster's VMs, network interfaces and disks from lists that all clusters of the
// subscription share, read since a time. The items do not say what uses them, and need confirming.
//
// inSubnets are the lower-case names of the group's interfaces that its subnets show, or nil if unknown.
// When those are exactly the VMs' own, a list of interfaces would add nothing.
func (c *Client) OwnedSince(ctx context.Context, groupName, ownerTag string, since time.Time, inSubnets sets.Set[string]) ([]resources.Item, error) {
	group, err := c.group(groupName, ownerTag)
	if err != nil {
		return nil, err
	}
	vms, err := c.vms.Overview(ctx, since)
	if err != nil {
		return nil, fmt.Errorf("listing VMs: %w", err)
	}
	var owned, nics []resources.Item
	nicNames := sets.New[string]()
	for _, vm := range vms {
		if itsGroup, _ := locate(vm.ID); strings.EqualFold(itsGroup, groupName) && azure.OwnedBy(vm.Tags, ownerTag) {
			owned = append(owned, resources.Item{ID: c.VMID(groupName, vm.Name), Name: vm.Name, Type: resources.VirtualMachines, Tags: vm.Tags})
			nics = append(nics, resources.Item{ID: c.nicID(groupName, vm.Name), Name: NICName(vm.Name), Type: resources.Interfaces})
			nicNames.Insert(strings.ToLower(NICName(vm.Name)))
		}
	}
	if len(nicNames) == 0 || !nicNames.Equal(inSubnets) {
		if nics, err = group.OwnedSince(ctx, since, resources.Interfaces); err != nil {
			return nil, err
		}
	}
	disks, err := group.OwnedSince(ctx, since, resources.Disks)
	return slices.Concat(owned, nics, disks), err
}
