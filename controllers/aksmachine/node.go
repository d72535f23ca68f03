package aksmachine

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

const (
	// priorityLabel is "spot" on the Nodes of a Spot pool.
	// https://learn.microsoft.com/azure/aks/spot-node-pool
	priorityLabel = "kubernetes.azure.com/scalesetpriority"
	// The API's limits on status.addresses.
	maxAddresses, maxAddressLength = 256, 256
)

// describe copies what Cluster API shows on the Machine from the Node, which costs no call to Azure.
func describe(status *infrav1.AKSMachineStatus, node *corev1.Node) {
	status.Addresses = nil
	for _, address := range node.Status.Addresses {
		// A kubelet may report what the API would refuse, and that must not cost the machine its status.
		switch kind := clusterv1.MachineAddressType(address.Type); kind {
		case clusterv1.MachineHostName, clusterv1.MachineInternalIP, clusterv1.MachineExternalIP, clusterv1.MachineInternalDNS, clusterv1.MachineExternalDNS:
			if address.Address != "" && len(address.Address) <= maxAddressLength && len(status.Addresses) < maxAddresses {
				status.Addresses = append(status.Addresses, clusterv1.MachineAddress{Type: kind, Address: address.Address})
			}
		}
	}
	// The label is such as "eastus-1" in a zone, and the bare number of a fault domain elsewhere.
	// https://learn.microsoft.com/azure/aks/reliability-availability-zones-configure
	_, status.FailureDomain, _ = strings.Cut(node.Labels[corev1.LabelTopologyZone], "-")
	status.Interruptible = new(node.Labels[priorityLabel] == "spot")
}
