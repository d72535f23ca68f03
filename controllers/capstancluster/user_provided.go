package capstancluster

import (
	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

func userProvidedIDs(spec infrav1.CapstanClusterSpec) []infrav1.ResourceID {
	var ids []infrav1.ResourceID
	add := func(more ...string) {
		for _, id := range more {
			ids = append(ids, infrav1.ResourceID(id))
		}
	}
	if spec.Network != nil && spec.Network.Existing != nil {
		add(spec.Network.Existing.NodeSubnetID, spec.Network.Existing.ControlPlaneSubnetID)
	}
	if spec.Network != nil && spec.Network.Managed != nil {
		add(spec.Network.Managed.Peering.VirtualNetworkIDs...)
		if table := spec.Network.Managed.RouteTable; table != nil {
			add(table.ID)
		}
	}
	if spec.APIServer != nil && spec.APIServer.PrivateDNS != nil {
		add(spec.APIServer.PrivateDNS.ZoneID)
		add(spec.APIServer.PrivateDNS.AdditionalVirtualNetworkIDs...)
	}
	return ids
}
