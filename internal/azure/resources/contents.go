package resources

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/capstan-provider/capstan/internal/azure"
)

// The resource types that Capstan, or cloud-provider-azure on its behalf, makes.
const (
	VirtualMachines  = "Microsoft.Compute/virtualMachines"
	Disks            = "Microsoft.Compute/disks"
	AvailabilitySets = "Microsoft.Compute/availabilitySets"
	ManagedClusters  = "Microsoft.ContainerService/managedClusters"
	Interfaces       = "Microsoft.Network/networkInterfaces"
	LoadBalancers    = "Microsoft.Network/loadBalancers"
	PublicIPs        = "Microsoft.Network/publicIPAddresses"
	NATGateways      = "Microsoft.Network/natGateways"
	SecurityGroups   = "Microsoft.Network/networkSecurityGroups"
	VirtualNetworks  = "Microsoft.Network/virtualNetworks"
	PrivateDNSZones  = "Microsoft.Network/privateDnsZones"
)

func knownKinds(session *azure.Session) map[string]*Kind[struct{}] {
	kinds := map[string]*Kind[struct{}]{}
	for version, types := range map[string][]string{
		computeAPIVersion:    {VirtualMachines, AvailabilitySets},
		disksAPIVersion:      {Disks},
		aksAPIVersion:        {ManagedClusters},
		NetworkAPIVersion:    {Interfaces, LoadBalancers, PublicIPs, NATGateways, SecurityGroups, VirtualNetworks},
		PrivateDNSAPIVersion: {PrivateDNSZones},
	} {
		for _, resourceType := range types {
			kinds[strings.ToLower(resourceType)] = NewKind[struct{}](session, version, "")
		}
	}
	return kinds
}

// Item is a top-level resource in a group's list.
type Item struct {
	ID   string            `json:"id"`
	Name string            `json:"name"`
	Type string            `json:"type"`
	Tags map[string]string `json:"tags"`
}

// Is reports whether the item has one of the types.
func (i Item) Is(types ...string) bool {
	return slices.ContainsFunc(types, func(other string) bool { return strings.EqualFold(i.Type, other) })
}

// String names the item briefly, such as disks/data.
func (i Item) String() string { return i.Type[strings.Index(i.Type, "/")+1:] + "/" + i.Name }

// Ours reports whether an item carries the cluster's mark.
func (g *Group) Ours(item Item) bool { return azure.Marked(item.Tags, g.owner.Mark) }

// Contents lists the group, sorted by ID. A missing group is empty. The list lags behind
// both creations and deletions, so confirm an item before acting on it.
func (g *Group) Contents(ctx context.Context) ([]Item, error) {
	items, err := list[Item](ctx, g.client.groups.api, g.ID+"/resources")
	// Children, such as a VM's extensions, follow their parent.
	items = slices.DeleteFunc(items, func(item Item) bool { return strings.Count(item.Type, "/") > 1 })
	slices.SortFunc(items, func(a, b Item) int { return strings.Compare(strings.ToLower(a.ID), strings.ToLower(b.ID)) })
	return items, azure.IgnoreNotFound(err)
}

// Presence is what a read of one resource finds.
type Presence int

const (
	// Present is also the answer for a resource that Capstan cannot read.
	Present Presence = iota
	// Going means that Azure is deleting it.
	Going
	// Gone means that it does not exist.
	Gone
)

// Confirm asks Azure about a resource that a list named.
func (g *Group) Confirm(ctx context.Context, id string) (Presence, error) {
	kind, known := g.kindOf(id)
	if !known {
		return Present, nil
	}
	current, found, err := kind.inventory.Get(ctx, id, azure.Fresh)
	switch {
	case azure.Is(err, azure.Refused):
		return Present, nil
	case err != nil:
		return Present, err
	case !found:
		return Gone, nil
	case current.deleting():
		return Going, nil
	default:
		return Present, nil
	}
}

func (g *Group) kindOf(id string) (*Kind[struct{}], bool) {
	id = strings.ToLower(id)
	const separator = "/providers/"
	kind, known := g.client.byType[path.Dir(id[max(0, strings.LastIndex(id, separator)+len(separator)):])]
	return kind, known
}

// RemoveItems starts deleting the items that carry the mark, and reports whether they are all gone.
func (g *Group) RemoveItems(ctx context.Context, items []Item) (gone bool, err error) {
	gone = true
	var errs []error
	for _, item := range items {
		if kind, known := g.kindOf(item.ID); known && g.Ours(item) {
			removed, err := kind.Remove(ctx, g.owner.Mark, item.ID)
			gone, errs = gone && removed, append(errs, err)
		}
	}
	return gone, errors.Join(errs...)
}
