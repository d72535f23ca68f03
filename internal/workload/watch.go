package workload

import (
	"context"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/capstan-provider/capstan/internal/controller"
)

// NodeWatch wakes a controller when a workload cluster's Nodes change in more than their heartbeat.
type NodeWatch struct {
	Clusters clustercache.ClusterCache
	// Name is unique to the controller.
	Name string
	// Controller is what the builder's Build returned.
	Controller clustercache.SourceWatcher[ctrl.Request]
	// Requests maps a Node of a cluster to the objects to wake.
	Requests func(ctx context.Context, cluster client.ObjectKey, node *corev1.Node) []ctrl.Request
}

// Start watches a cluster's Nodes. Call it on every pass: it is cheap, and a watch ends with its connection.
// It fails while the cluster is unreachable. Clusters.GetClusterSource wakes a controller when it is back.
func (w NodeWatch) Start(ctx context.Context, cluster *clusterv1.Cluster) error {
	key := client.ObjectKeyFromObject(cluster)
	// The cluster cache logs each new watch, under the name of whichever object came first.
	quiet := ctrl.LoggerInto(ctx, ctrl.LoggerFrom(ctx).V(2))
	err := w.Clusters.Watch(quiet, key, clustercache.NewWatcher(clustercache.WatcherOptions{
		Name:    w.Name,
		Watcher: w.Controller,
		Kind:    &corev1.Node{},
		EventHandler: handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []ctrl.Request {
			if node, ok := object.(*corev1.Node); ok {
				return w.Requests(ctx, key, node)
			}
			return nil
		}),
		Predicates: []predicate.TypedPredicate[client.Object]{controller.OnChange(nodeChanged)},
	}))
	if err != nil {
		return fmt.Errorf("watching the Nodes of cluster %s: %w", key, err)
	}
	return nil
}

func nodeChanged(before, after *corev1.Node) bool {
	statuses := func(node *corev1.Node) map[corev1.NodeConditionType]corev1.ConditionStatus {
		byType := map[corev1.NodeConditionType]corev1.ConditionStatus{}
		for _, c := range node.Status.Conditions {
			byType[c.Type] = c.Status
		}
		return byType
	}
	return before.Spec.ProviderID != after.Spec.ProviderID || before.Spec.Unschedulable != after.Spec.Unschedulable ||
		before.Status.NodeInfo.KubeletVersion != after.Status.NodeInfo.KubeletVersion ||
		!maps.Equal(before.Labels, after.Labels) || !maps.Equal(before.Annotations, after.Annotations) ||
		!maps.Equal(statuses(before), statuses(after))
}
