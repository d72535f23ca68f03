package network

import (
	"context"
	"fmt"
	"net/netip"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/utils/ptr"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/resources"
)

// reservedAddresses is how many Azure keeps of each range.
// https://learn.microsoft.com/azure/virtual-network/virtual-networks-faq
const reservedAddresses = 5

// FreeAddresses counts the unused IPv4 addresses of a subnet. One that a cluster's managed network is yet to get has all of its range.
func FreeAddresses(ctx context.Context, session *azure.Session, cluster *infrav1.CapstanCluster, subnetID string) (int64, error) {
	subnet, err := azure.Get[armnetwork.Subnet](ctx, session, azure.URI(subnetID, resources.NetworkAPIVersion))
	properties := ensured(&subnet.Properties)
	ranges := texts(properties.AddressPrefix, properties.AddressPrefixes)
	wanted, status := ptr.Deref(cluster.Spec.Network, infrav1.Network{}), cluster.Status.Network
	if azure.IsNotFound(err) {
		if wanted.Existing != nil || !strings.HasPrefix(subnetID, status.VirtualNetworkID+"/subnets/") {
			return 0, fmt.Errorf("%w: %s", ErrSubnetNotFound, subnetID)
		}
		var planned addresses
		planned, err = planAddresses(ptr.Deref(wanted.Managed, infrav1.ManagedNetwork{}), cluster.Spec.APIServer != nil)
		if ranges = []string{planned.nodes.String()}; subnetID == status.ControlPlaneSubnet.ID {
			ranges = []string{planned.controlPlane.String()}
		}
	}
	free := -int64(len(properties.IPConfigurations))
	for _, text := range ranges {
		if prefix, err := netip.ParsePrefix(text); err == nil && prefix.Addr().Is4() {
			free += 1<<(32-prefix.Bits()) - reservedAddresses
		}
	}
	return free, err
}
