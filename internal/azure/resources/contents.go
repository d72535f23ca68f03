package resources

import (
	"context"
	"errors"
	"fmt"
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

// Contents lists the group, sorted by ID. A missing group is empty. The list lags behind
// both creations and deletions, so confirm an item before acting on it.
func (g *Group) Contents(ctx context.Context) ([]Item, error) {
	items, err := list[Item](ctx, g.client.groups.api, g.ID+"/resources")
	// Children, such as a VM's extensions, follow their parent.
	items = slices.DeleteFunc(items, func(item Item) bool { return strings.Count(item.Type, "/") > 1 })
	slices.SortFunc(items, func(a, b Item) int { return strings.Compare(strings.ToLower(a.ID), strings.ToLower(b.ID)) })
	return items, azure.IgnoreNotFound(err)
}

// Owns reports whether an item is the cluster's.
func (g *Group) Owns(item Item) bool { return item.OwnedBy(g.owner.OwnerTag) }

// ListOwned asks the providers of some types for the cluster's resources in the group.
// Unlike Contents, it shows what uses them.
func (g *Group) ListOwned(ctx context.Context, types ...string) ([]Item, error) {
	var owned []Item
	for _, resourceType := range types {
		items, err := list[Item](ctx, g.client.byType[strings.ToLower(resourceType)].api, g.ID+"/providers/"+resourceType)
		if err != nil {
			return nil, fmt.Errorf("listing the %s of %s: %w", resourceType, g.ID, err)
		}
		owned = append(owned, slices.DeleteFunc(items, func(item Item) bool { return !g.Owns(item) })...)
	}
	return owned, nil
}

// Get asks Azure for a resource of a type that Capstan makes.
func (g *Group) Get(ctx context.Context, id string) (Item, bool, error) {
	kind, err := g.kindOf(id)
	if err != nil {
		return Item{}, false, err
	}
	return kind.item(ctx, id)
}

// Confirm asks Azure about a resource that a list named. One that Capstan cannot read counts as it was listed.
func (g *Group) Confirm(ctx context.Context, listed Item) (Item, bool, error) {
	current, found, err := g.Get(ctx, listed.ID)
	if errors.Is(err, errUnknownType) || azure.Is(err, azure.Refused) {
		return listed, true, nil
	}
	return current, found, err
}

// DeleteByID reads a resource, and starts deleting it if it is the cluster's.
// It reports whether nothing of ours is left there.
func (g *Group) DeleteByID(ctx context.Context, id string) (gone bool, err error) {
	kind, err := g.kindOf(id)
	if err != nil {
		return false, err
	}
	return kind.Delete(ctx, g.owner.OwnerTag, id)
}

// DeleteItem starts deleting a resource that Get has just returned, if it is the cluster's.
func (g *Group) DeleteItem(ctx context.Context, item Item) error {
	kind, err := g.kindOf(item.ID)
	if err != nil || !g.Owns(item) {
		return err
	}
	return kind.sendDelete(azure.Urgent(ctx), item)
}

var errUnknownType = errors.New("not of a type that Capstan makes")

func (g *Group) kindOf(id string) (*Kind[struct{}], error) {
	parsed, _ := azure.ParseID(id)
	if kind, known := g.client.byType[strings.ToLower(parsed.Type)]; known {
		return kind, nil
	}
	return nil, fmt.Errorf("%s is %w", id, errUnknownType)
}
