package aksmachine

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

func TestAMachineIsDescribedFromItsNode(t *testing.T) {
	node, status := &corev1.Node{}, infrav1.AKSMachineStatus{}
	node.Labels = map[string]string{corev1.LabelTopologyZone: "eastus2-3", priorityLabel: "spot"}
	node.Status.Addresses = []corev1.NodeAddress{
		{Type: corev1.NodeInternalIP, Address: "127.0.0.4"}, {Type: corev1.NodeHostName, Address: "aks-0"},
		{Type: "Unknown", Address: "x"}, {Type: corev1.NodeExternalIP}, {Type: corev1.NodeInternalDNS, Address: strings.Repeat("x", maxAddressLength+1)},
	}
	describe(&status, node)
	assert.Equal(t, infrav1.AKSMachineStatus{
		Addresses:     []clusterv1.MachineAddress{{Type: clusterv1.MachineInternalIP, Address: "127.0.0.4"}, {Type: clusterv1.MachineHostName, Address: "aks-0"}},
		FailureDomain: "3", Interruptible: new(true),
	}, status)

	// Outside zones the label holds a fault domain.
	node.Labels, node.Status.Addresses = map[string]string{corev1.LabelTopologyZone: "1"}, nil
	describe(&status, node)
	assert.Equal(t, infrav1.AKSMachineStatus{Interruptible: new(false)}, status)
}
