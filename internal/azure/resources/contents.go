package resources

import (
	"context"
	"errors"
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

func knownKinds(session *azure.Session) map[string]*Kind[attachment] {
	kinds := map[string]*Kind[attachment]{}
	for version, types := range map[string][]string{
		computeAPIVersion:    {VirtualMachines, AvailabilitySets},
		disksAPIVersion:      {Disks},
		aksAPIVersion:        {ManagedClusters},
		NetworkAPIVersion:    {Interfaces, LoadBalancers, PublicIPs, NATGateways, SecurityGroups, VirtualNetworks},
		PrivateDNSAPIVersion: {PrivateDNSZones},
	} {
		for _, resourceType := range types {
			kinds[strings.ToLower(resourceType)] = NewKind[attachment](session, version, "")
		}
	}
	return kinds
}

// attachment is where a network interface names its VM. A disk does so in managedBy.
type attachment struct {
	VirtualMachine struct {
		ID string `json:"id"`
	} `json:"virtualMachine"`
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

// Ours reports whether an item is the cluster's to delete.
func (g *Group) Ours(item Item) bool { return g.ours(item.Tags) }

// ours leaves out persistent volumes, even if the disk driver copied the mark from the cloud configuration.
// The driver's tags: https://github.com/kubernetes-sigs/azuredisk-csi-driver/blob/master/docs/driver-parameters.md
func (g *Group) ours(tags map[string]string) bool {
	volume := azure.Tag(tags, "kubernetes.io-created-for-pv-name") != "" || azure.Tag(tags, "k8s-azure-created-by") != ""
	return azure.Marked(tags, g.owner.Mark) && !volume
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

// Existing drops the items that are gone. Those of a type that Capstan cannot read count as existing.
func (g *Group) Existing(ctx context.Context, items []Item) ([]Item, error) {
	var existing []Item
	for _, item := range items {
		found := true
		if kind, known := g.client.byType[strings.ToLower(item.Type)]; known {
			var err error
			if _, found, err = kind.Get(ctx, item.ID, azure.Fresh); err != nil && !unreadable(err) {
				return nil, err
			}
			found = found || err != nil
		}
		if found {
			existing = append(existing, item)
		}
	}
	return existing, nil
}

// unreadable is true when Azure will not show a resource, as opposed to cannot just now.
func unreadable(err error) bool { return azure.Is(err, azure.Refused) }

// RemoveItems starts deleting the items that are ours, and reports whether they are all gone.
// A network interface or disk that a VM still holds is left alone.
func (g *Group) RemoveItems(ctx context.Context, items []Item) (gone bool, err error) {
	gone = true
	var errs []error
	for _, item := range items {
		kind, known := g.client.byType[strings.ToLower(item.Type)]
		if !known {
			continue
		}
		removed, err := kind.RemoveIf(ctx, item.ID, func(resource Resource[attachment]) bool {
			held := resource.Properties.VirtualMachine.ID != "" || item.Is(Disks) && resource.ManagedBy != ""
			return g.ours(resource.Tags) && !held
		})
		gone, errs = gone && removed, append(errs, err)
	}
	return gone, errors.Join(errs...)
}
