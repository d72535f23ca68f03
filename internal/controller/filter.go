package controller

import (
	"context"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ServesCluster reports whether the watch filter gives a Cluster to this manager.
func (s Settings) ServesCluster(cluster *clusterv1.Cluster) bool {
	return s.WatchFilter == "" || cluster.Labels[clusterv1.WatchLabel] == s.WatchFilter
}

// Serves reports whether the watch filter gives an object to this manager. Its Cluster's label comes before its
// own: Cluster API does not copy the label to all that it creates, and one cluster must never have two managers.
func (f *Frame) Serves(ctx context.Context, object client.Object) (bool, error) {
	if f.WatchFilter == "" {
		return true, nil
	}
	cluster, err := f.Client.Cluster(ctx, object.GetNamespace(), ClusterName(object))
	if err != nil {
		return false, err
	}
	if cluster != nil && cluster.Labels[clusterv1.WatchLabel] != "" {
		return f.ServesCluster(cluster), nil
	}
	own := object.GetLabels()[clusterv1.WatchLabel]
	// An identity has no namespace, and is every manager's until it is labelled.
	return own == f.WatchFilter || (own == "" && object.GetNamespace() == ""), nil
}
