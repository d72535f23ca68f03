package network

import (
	"context"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/utils/ptr"

	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/resources"
)

func (n *Infrastructure) ensureEgressIP(ctx context.Context) (bool, error) {
	// A NAT gateway cannot span zones, and neither it nor its address is pinned to one.
	return n.ensurePublicIP(ctx, n.ids.egressIP, nil, &n.status.EgressIP)
}

func (n *Infrastructure) ensurePublicIP(ctx context.Context, id string, zones []string, address *string) (bool, error) {
	found, err := n.publicIPs.Ensure(ctx, n.spec.Owner, resources.Wanted[armnetwork.PublicIPAddressPropertiesFormat]{
		ID: id, Location: n.spec.Location, SKU: standardSKU, Zones: zones,
		Shape: func(ip *armnetwork.PublicIPAddressPropertiesFormat) error {
			setText(&ip.PublicIPAllocationMethod, armnetwork.IPAllocationMethodStatic)
			return nil
		},
	})
	if found == nil || n.assigned(found.Properties.IPAddress) == "" {
		return false, err
	}
	*address = n.assigned(found.Properties.IPAddress)
	return true, err
}

// NewAddress stands, in a preview, for an address that Azure is yet to assign.
const NewAddress = "0.0.0.0"

func (n *Infrastructure) assigned(address *string) string {
	if address == nil && n.spec.Owner.Journal.Previewing() {
		return NewAddress
	}
	return ptr.Deref(address, "")
}

func (n *Infrastructure) ensureNATGateway(ctx context.Context) (bool, error) {
	isEgressIP := func(ip *armnetwork.SubResource) bool { return azure.SameID(ptr.Deref(ip.ID, ""), n.ids.egressIP) }
	found, err := n.natGateways.Ensure(ctx, n.spec.Owner, resources.Wanted[armnetwork.NatGatewayPropertiesFormat]{
		ID: n.ids.natGateway, Location: n.spec.Location, SKU: standardSKU,
		Shape: func(gateway *armnetwork.NatGatewayPropertiesFormat) error {
			if !slices.ContainsFunc(gateway.PublicIPAddresses, isEgressIP) {
				gateway.PublicIPAddresses = append(gateway.PublicIPAddresses, &armnetwork.SubResource{ID: &n.ids.egressIP})
			}
			return nil
		},
	})
	if found != nil && !slices.ContainsFunc(found.Properties.PublicIPAddresses, isEgressIP) {
		return false, notKept("the NAT gateway's address", n.ids.egressIP)
	}
	return found != nil, err
}
