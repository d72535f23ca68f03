package network

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/utils/ptr"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/resources"
)

type virtualNetwork = armnetwork.VirtualNetworkPropertiesFormat

// ErrSubnetNotFound means that a subnet that the user brings does not exist.
var ErrSubnetNotFound = errors.New("no such subnet")

// ensureVirtualNetwork writes the subnets with their network, because Azure refuses
// writes to two subnets of one network at once. Subnets that others added are sent back as they were.
func (n *Infrastructure) ensureVirtualNetwork(ctx context.Context) (bool, error) {
	hasControlPlane := n.spec.APIServer != nil
	planned, err := planAddresses(*n.spec.Network.Managed, hasControlPlane)
	if err != nil {
		return false, err
	}
	found, err := n.virtualNetworks.Ensure(ctx, n.spec.Owner, resources.Wanted[virtualNetwork]{
		ID: n.ids.virtualNetwork, Location: n.spec.Location,
		Shape: func(network *virtualNetwork) error {
			space := ensured(&network.AddressSpace)
			if len(space.AddressPrefixes) == 0 {
				space.AddressPrefixes = []*string{new(planned.network.String())}
			}
			if err := checkRange("the address space", texts(nil, space.AddressPrefixes), planned.network); err != nil {
				return err
			}
			var controlPlaneErr error
			if hasControlPlane {
				controlPlaneErr = n.shapeSubnet(network, controlPlaneSubnetName, planned.controlPlane, n.ids.controlPlaneSecurityGroup)
			}
			return errors.Join(controlPlaneErr, n.shapeSubnet(network, nodeSubnetName, planned.nodes, n.ids.nodeSecurityGroup))
		},
	})
	if found == nil {
		return false, err
	}
	for _, subnet := range found.Properties.Subnets {
		name := strings.ToLower(ptr.Deref(subnet.Name, ""))
		switch properties := ensured(&subnet.Properties); {
		case name != nodeSubnetName && (!hasControlPlane || name != controlPlaneSubnetName):
		case n.spec.Network.Managed.HasNATGateway() && properties.NatGateway == nil:
			return false, notKept("the NAT gateway of subnet "+name, n.ids.natGateway)
		case n.routeTableID() != "" && properties.RouteTable == nil:
			return false, notKept("the route table of subnet "+name, n.routeTableID())
		}
	}
	n.peered = n.peeredAsWanted(found.Properties.VirtualNetworkPeerings)
	return true, n.recordSubnets(n.ids.virtualNetwork, found.Properties, controlPlaneSubnetName, nodeSubnetName)
}

func (n *Infrastructure) shapeSubnet(network *virtualNetwork, name string, prefix netip.Prefix, securityGroupID string) error {
	subnet := ensured(&named(&network.Subnets, name, func(s *armnetwork.Subnet) **string { return &s.Name }).Properties)
	if len(texts(subnet.AddressPrefix, subnet.AddressPrefixes)) == 0 {
		subnet.AddressPrefix = new(prefix.String())
		// The default depends on the API version, so it is spelt out. Egress is the NAT gateway's or a route's.
		// https://learn.microsoft.com/azure/virtual-network/ip-services/default-outbound-access
		subnet.DefaultOutboundAccess = new(false)
	}
	errs := []error{checkRange("the range of subnet "+name, texts(subnet.AddressPrefix, subnet.AddressPrefixes), prefix)}
	if n.spec.Network.Managed.HasNATGateway() {
		errs = append(errs, attach("the NAT gateway of subnet "+name, &ensured(&subnet.NatGateway).ID, n.ids.natGateway))
	}
	if id := n.routeTableID(); id != "" {
		errs = append(errs, attach("the route table of subnet "+name, &ensured(&subnet.RouteTable).ID, id))
	}
	if n.securesNodes() {
		errs = append(errs, attach("the security group of subnet "+name, &ensured(&subnet.NetworkSecurityGroup).ID, securityGroupID))
	}
	return errors.Join(errs...)
}

// attach fills an empty reference. One that somebody pointed elsewhere is reported and kept.
func attach(what string, reference **string, id string) error {
	if current := ptr.Deref(*reference, ""); current != "" && !azure.SameID(current, id) {
		return &resources.DiffersError{What: what, Actual: current, Expected: id}
	}
	setText(reference, id)
	return nil
}

// checkRange accepts a range that someone has widened, or added another to.
func checkRange(what string, actual []string, expected netip.Prefix) error {
	if slices.ContainsFunc(actual, func(outer string) bool { return covers(outer, expected.String()) }) {
		return nil
	}
	return &resources.DiffersError{What: what, Actual: strings.Join(actual, ", "), Expected: expected.String()}
}

// ReadExisting describes the subnets of an existing network, for a cluster whose steps do not run.
func ReadExisting(ctx context.Context, session *azure.Session, cluster *infrav1.CapstanCluster) (status infrav1.NetworkStatus, err error) {
	spec := Spec{Location: cluster.Spec.Location, Network: cluster.Spec.Network}
	n, err := New(session, spec, &status)
	if err == nil {
		_, err = n.readExistingNetwork(ctx)
	}
	return status, err
}

func (n *Infrastructure) readExistingNetwork(ctx context.Context) (bool, error) {
	existing := n.spec.Network.Existing
	networkID, nodeSubnet := splitSubnetID(existing.NodeSubnetID)
	controlPlaneSubnet := nodeSubnet
	if existing.ControlPlaneSubnetID != "" {
		var otherNetworkID string
		if otherNetworkID, controlPlaneSubnet = splitSubnetID(existing.ControlPlaneSubnetID); !azure.SameID(networkID, otherNetworkID) {
			return false, &resources.DiffersError{What: "the network of controlPlaneSubnetID", Actual: otherNetworkID, Expected: networkID}
		}
	}
	if actual, expected := subscriptionOf(networkID), n.session.SubscriptionID; actual != expected {
		return false, &resources.DiffersError{What: "the subscription of " + networkID, Actual: actual, Expected: expected}
	}

	read := func(freshness azure.Freshness) error {
		network, found, err := n.virtualNetworks.Get(ctx, networkID, freshness)
		if err != nil {
			return err
		}
		if found {
			if err := resources.CheckLocation(n.spec.Location, network.Location); err != nil {
				return err
			}
		}
		return n.recordSubnets(networkID, network.Properties, controlPlaneSubnet, nodeSubnet)
	}
	if read(azure.Cached) == nil {
		return true, nil
	}
	return true, read(azure.Fresh)
}

// splitSubnetID returns nothing for an ID that is unset. The API admits no other that does not parse.
func splitSubnetID(id string) (networkID, name string) {
	parsed, _ := azure.ParseID(id)
	return parsed.ParentID, parsed.Name
}

func subscriptionOf(id string) string {
	parsed, _ := azure.ParseID(id)
	return strings.ToLower(parsed.SubscriptionID)
}

func (n *Infrastructure) recordSubnets(networkID string, network virtualNetwork, controlPlane, nodes string) error {
	err := recordSubnet(&n.status.NodeSubnet, networkID, network, nodes)
	if err == nil && (n.spec.APIServer != nil || (n.spec.Hosted && n.spec.Network.Existing != nil)) {
		err = recordSubnet(&n.status.ControlPlaneSubnet, networkID, network, controlPlane)
	}
	if err == nil {
		n.status.VirtualNetworkID = networkID
	}
	return err
}

func recordSubnet(status *infrav1.SubnetStatus, networkID string, network virtualNetwork, name string) error {
	id := networkID + "/subnets/" + name
	index := slices.IndexFunc(network.Subnets, func(s *armnetwork.Subnet) bool { return strings.EqualFold(ptr.Deref(s.Name, ""), name) })
	if index < 0 {
		return fmt.Errorf("%w: %s", ErrSubnetNotFound, id)
	}
	subnet := ensured(&network.Subnets[index].Properties)
	status.ID = id
	recordID(&status.SecurityGroupID, ensured(&subnet.NetworkSecurityGroup).ID)
	recordID(&status.RouteTableID, ensured(&subnet.RouteTable).ID)
	return nil
}

// recordID keeps the spelling that status has, since lists and single reads can differ in letter case.
func recordID(field, id *string) {
	if value := ptr.Deref(id, ""); !azure.SameID(*field, value) {
		*field = value
	}
}
