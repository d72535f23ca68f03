package account

import (
	"cmp"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// withSubnets gives machines the subnets of an externally managed cluster, whose status Capstan never writes.
// It returns a copy, so that they are not saved by accident. What the other system has put in the status stays.
func withSubnets(cluster *infrav1.CapstanCluster) *infrav1.CapstanCluster {
	if !cluster.ExternallyManaged() {
		return cluster
	}
	cluster = cluster.DeepCopy()
	if network := cluster.Spec.Network; network != nil && network.Existing != nil {
		status := &cluster.Status.Network
		status.NodeSubnet.ID = cmp.Or(status.NodeSubnet.ID, network.Existing.NodeSubnetID)
		status.ControlPlaneSubnet.ID = cmp.Or(status.ControlPlaneSubnet.ID, network.Existing.ControlPlaneSubnetID, network.Existing.NodeSubnetID)
	}
	return cluster
}
