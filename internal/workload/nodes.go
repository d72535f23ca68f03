package workload

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ProviderIDIndex finds cached Nodes by provider ID in lower case, since Azure varies the case of IDs.
var ProviderIDIndex = clustercache.CacheOptionsIndex{
	Object: &corev1.Node{},
	Field:  "capstan.providerID",
	ExtractValue: func(object client.Object) []string {
		if node, ok := object.(*corev1.Node); ok && node.Spec.ProviderID != "" {
			return []string{strings.ToLower(node.Spec.ProviderID)}
		}
		return nil
	},
}

// Node returns a copy of the Node with a provider ID, or nil. The reader must have ProviderIDIndex.
// Cached Nodes are trimmed, so change one with a patch and never with an update.
func Node(ctx context.Context, reader client.Reader, providerID string) (*corev1.Node, error) {
	nodes := &corev1.NodeList{}
	if err := reader.List(ctx, nodes, client.MatchingFields{ProviderIDIndex.Field: strings.ToLower(providerID)}); err != nil {
		return nil, fmt.Errorf("looking for the Node of %s: %w", providerID, err)
	}
	if len(nodes.Items) == 0 {
		return nil, nil
	}
	return &nodes.Items[0], nil
}

// ReadyStatus returns the status of a Node's Ready condition. It is Unknown when the kubelet has gone silent.
func ReadyStatus(node *corev1.Node) corev1.ConditionStatus {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition.Status
		}
	}
	return corev1.ConditionUnknown
}

// Ready reports whether a Node exists and is ready.
func Ready(node *corev1.Node) bool { return node != nil && ReadyStatus(node) == corev1.ConditionTrue }

// Trim drops the bulky parts of a Node that Capstan never reads.
func Trim(node *corev1.Node) {
	node.ManagedFields = nil
	node.Status = corev1.NodeStatus{
		Conditions: node.Status.Conditions,
		Addresses:  node.Status.Addresses,
		NodeInfo:   corev1.NodeSystemInfo{KubeletVersion: node.Status.NodeInfo.KubeletVersion},
	}
}

// Nodes holds a cluster's cached Nodes by lower-case provider ID. They must not be changed.
// It is nil for a cluster that cannot be reached.
type Nodes map[string]*corev1.Node

// Get returns the Node with a provider ID, in any letter case, or nil.
func (n Nodes) Get(providerID string) *corev1.Node { return n[strings.ToLower(providerID)] }

// NodeIsDown reports whether Cluster API has seen a Machine's Node fail or vanish. That is not so for one that
// has yet to join, nor while the workload cluster cannot be reached.
func NodeIsDown(machine *clusterv1.Machine) bool {
	ready := conditions.Get(machine, clusterv1.MachineNodeReadyCondition)
	return ready != nil && slices.Contains([]string{
		clusterv1.MachineNodeNotReadyReason, clusterv1.MachineNodeReadyUnknownReason, clusterv1.MachineNodeDeletedReason,
	}, ready.Reason)
}
