// Package network makes a cluster's virtual network, egress and API server load balancer.
package network

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/resources"
)

const (
	// defaultCIDR stays clear of 10.0.0.0/16 and 10.244.0.0/16, which AKS takes for Services and Pods.
	defaultCIDR            = "10.1.0.0/16"
	controlPlaneSubnetBits = 26

	controlPlaneSubnetName = "control-plane"
	nodeSubnetName         = "nodes"

	// maxStemLength leaves room for the longest suffix within Azure's limits on names.
	maxStemLength = 56
)

// ids are the resource IDs of all that a cluster may have. They derive from its name alone.
type ids struct {
	virtualNetwork            string
	controlPlaneSecurityGroup string
	nodeSecurityGroup         string
	natGateway                string
	routeTable                string
	egressIP                  string
	apiServerIP               string
	loadBalancer              string
}

func newIDs(groupID, clusterName string) ids {
	id := func(resourceType, suffix string) string {
		return groupID + "/providers/" + resourceType + "/" + azure.Name(clusterName, maxStemLength) + "-" + suffix
	}
	return ids{
		virtualNetwork:            id(resources.VirtualNetworks, "vnet"),
		controlPlaneSecurityGroup: id(resources.SecurityGroups, "control-plane"),
		nodeSecurityGroup:         id(resources.SecurityGroups, "nodes"),
		natGateway:                id(resources.NATGateways, "egress"),
		routeTable:                id(resources.RouteTables, "routes"),
		egressIP:                  id(resources.PublicIPs, "egress"),
		apiServerIP:               id(resources.PublicIPs, "apiserver"),
		// cloud-provider-azure takes the cluster's bare name, and that name with -internal.
		loadBalancer: id(resources.LoadBalancers, "apiserver"),
	}
}

// ErrBadAddresses means that the manifest's ranges and the defaults for the rest do not fit together.
var ErrBadAddresses = errors.New("the subnets do not fit")

// addresses are the ranges of a managed network.
type addresses struct{ network, controlPlane, nodes netip.Prefix }

// planAddresses fills in what the manifest leaves out. Clusters live in the result, so it must never change.
func planAddresses(managed infrav1.ManagedNetwork, hasControlPlane bool) (addresses, error) {
	network, err := netip.ParsePrefix(string(cmp.Or(managed.CIDRBlock, defaultCIDR)))
	if err != nil || !network.Addr().Is4() || network.Bits() >= controlPlaneSubnetBits {
		return addresses{}, fmt.Errorf("network.managed.cidrBlock %q must be an IPv4 range of /24 or larger", managed.CIDRBlock)
	}
	upperHalf := network.Addr().As4()
	binary.BigEndian.PutUint32(upperHalf[:], binary.BigEndian.Uint32(upperHalf[:])|1<<(31-network.Bits()))
	planned := addresses{
		network:      network,
		controlPlane: netip.PrefixFrom(network.Addr(), controlPlaneSubnetBits),
		nodes:        netip.PrefixFrom(netip.AddrFrom4(upperHalf), network.Bits()+1),
	}
	for subnet, block := range map[*netip.Prefix]infrav1.CIDR{
		&planned.controlPlane: managed.ControlPlaneSubnet.CIDRBlock, &planned.nodes: managed.NodeSubnet.CIDRBlock,
	} {
		if block == "" {
			continue
		}
		if *subnet, err = netip.ParsePrefix(string(block)); err != nil {
			return addresses{}, fmt.Errorf("reading a subnet's cidrBlock: %w", err)
		}
	}
	if hasControlPlane && planned.controlPlane.Overlaps(planned.nodes) {
		return addresses{}, fmt.Errorf("%w: the control plane's %s overlaps the nodes' %s: recreate the cluster with a cidrBlock for each",
			ErrBadAddresses, planned.controlPlane, planned.nodes)
	}
	return planned, nil
}

// covers reports whether one range includes all of another.
func covers(outerRange, innerRange string) bool {
	outer, outerErr := netip.ParsePrefix(outerRange)
	inner, innerErr := netip.ParsePrefix(innerRange)
	return outerErr == nil && innerErr == nil && outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr())
}
