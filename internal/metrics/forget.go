package metrics

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	toolscache "k8s.io/client-go/tools/cache"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
)

// ForgetDeletedClusters drops a Cluster's counters when it is deleted or moved, so that series do not pile up.
func ForgetDeletedClusters(ctx context.Context, informers cache.Informers) error {
	informer, err := informers.GetInformer(ctx, &clusterv1.Cluster{})
	if err != nil {
		return err
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{DeleteFunc: func(deleted any) {
		if cluster, err := toolscache.DeletionHandlingObjectToName(deleted); err == nil {
			series := prometheus.Labels{"namespace": cluster.Namespace, "cluster": cluster.Name}
			BudgetOverrides.DeletePartialMatch(series)
			PreservationChanges.DeletePartialMatch(series)
		}
	}})
	return err
}
