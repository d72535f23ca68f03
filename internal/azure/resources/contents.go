package resources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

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
	PrivateLinks     = "Microsoft.Network/privateLinkServices"
	RouteTables      = "Microsoft.Network/routeTables"
	NATGateways      = "Microsoft.Network/natGateways"
	SecurityGroups   = "Microsoft.Network/networkSecurityGroups"
	VirtualNetworks  = "Microsoft.Network/virtualNetworks"
	PrivateDNSZones  = "Microsoft.Network/privateDnsZones"
)

func knownKinds(session *azure.Session) map[string]*Kind[struct{}] {
	kinds := map[string]*Kind[struct{}]{}
	for version, types := range map[string][]string{
		ComputeAPIVersion:    {VirtualMachines, AvailabilitySets},
		disksAPIVersion:      {Disks},
		aksAPIVersion:        {ManagedClusters},
		NetworkAPIVersion:    {Interfaces, LoadBalancers, PublicIPs, PrivateLinks, RouteTables, NATGateways, SecurityGroups, VirtualNetworks},
		PrivateDNSAPIVersion: {PrivateDNSZones},
	} {
		for _, resourceType := range types {
			kinds[strings.ToLower(resourceType)] = NewKind[struct{}](session, version, "")
		}
	}
	return kinds
}

// Contents lists the group, sorted by ID. A missing group is empty. Lists lag behind both creations and
// deletions, so confirm an item before acting on it.
func (g *Group) Contents(ctx context.Context) ([]Item, error) {
	items, ownErr, subscriptionErr := g.contents(ctx)
	// An identity with a role on the group alone may be refused the subscription's list.
	if len(items) > 0 || (ownErr == nil && azure.Forbidden(subscriptionErr)) {
		return items, nil
	}
	return nil, cmp.Or(ownErr, subscriptionErr)
}

// contents joins the group's own list and the subscription's, so that one short answer hides nothing.
// If one fails it returns the other's items, with the error.
func (g *Group) contents(ctx context.Context) (items []Item, ownErr, subscriptionErr error) {
	calls := g.client.groups.api
	items, ownErr = calls.items(ctx, g.ID+"/resources")
	more, err := calls.filtered(ctx, "resourceGroup", path.Base(g.ID))
	if azure.IsNotFound(err) {
		err = calls.session.ConfirmAbsence(ctx, g.ID, calls.version)
	}
	// Children, such as a VM's extensions, follow their parent.
	return slices.DeleteFunc(Union(items, more), func(item Item) bool { return strings.Count(item.Type, "/") > 1 }), ownErr, err
}

// Union returns the items of several lists, sorted by ID. Of two with one ID it keeps the earlier.
func Union(lists ...[]Item) []Item {
	items := slices.Concat(lists...)
	slices.SortStableFunc(items, func(a, b Item) int { return strings.Compare(strings.ToLower(a.ID), strings.ToLower(b.ID)) })
	return slices.CompactFunc(items, func(a, b Item) bool { return azure.SameID(a.ID, b.ID) })
}

// Owns reports whether an item is the cluster's.
func (g *Group) Owns(item Item) bool { return item.OwnedBy(g.owner.OwnerTag) }

// ListOwned asks the providers of some types for the cluster's resources in the group.
// Unlike Contents, it shows what uses them. It is one read, so it cannot show that there are none.
func (g *Group) ListOwned(ctx context.Context, types ...string) ([]Item, error) {
	var owned []Item
	for _, resourceType := range types {
		items, err := g.client.byType[strings.ToLower(resourceType)].api.items(ctx, g.ID+"/providers/"+resourceType)
		if err != nil {
			return nil, fmt.Errorf("listing the %s of %s: %w", resourceType, g.ID, err)
		}
		owned = append(owned, slices.DeleteFunc(items, func(item Item) bool { return !g.Owns(item) })...)
	}
	return owned, nil
}

// OwnedSince is ListOwned from a list of the whole subscription, which all its clusters share, read since a time.
// The items have no properties.
func (g *Group) OwnedSince(ctx context.Context, since time.Time, resourceType string) ([]Item, error) {
	tagged, err := g.client.tagged.Get(ctx, resourceType, since, func(ctx context.Context) ([]Item, error) {
		items, err := g.client.groups.api.filtered(ctx, "resourceType", resourceType)
		items = slices.DeleteFunc(items, func(item Item) bool { return azure.Tag(item.Tags, azure.OwnerTagKey) == "" })
		// The copy lets go of the room that the others took.
		return slices.Clone(items), azure.MustExist(err)
	})
	if err != nil {
		return nil, fmt.Errorf("listing the subscription's %s: %w", resourceType, err)
	}
	var owned []Item
	for _, item := range tagged {
		if g.Owns(item) && strings.HasPrefix(strings.ToLower(item.ID), strings.ToLower(g.ID)+"/") {
			owned = append(owned, item)
		}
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

// GetUnconfirmed is Get without the second witness for an absence.
func (g *Group) GetUnconfirmed(ctx context.Context, id string) (Item, bool, error) {
	kind, err := g.kindOf(id)
	if err != nil {
		return Item{}, false, err
	}
	current, found, err := kind.inventory.GetUnconfirmed(ctx, id, azure.Fresh)
	if !found {
		return Item{}, false, err
	}
	return itemOf(id, current)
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
