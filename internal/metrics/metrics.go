// Package metrics holds Capstan's Prometheus metrics.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

var factory = promauto.With(metrics.Registry)

var (
	// AzureRequests counts calls to Azure Resource Manager.
	AzureRequests = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "capstan_azure_requests_total",
		Help: "Calls to Azure Resource Manager, by HTTP status. The status is 0 when no answer came.",
	}, []string{"subscription", "service", "method", "status"})

	// AzureThrottled counts calls that a rate limit turned away.
	AzureThrottled = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "capstan_azure_throttled_total",
		Help: "Calls turned away by a rate limit: by azure with a 429, or by capstan before they were sent.",
	}, []string{"subscription", "by"})

	// BudgetOverrides counts the times a drain went past a PodDisruptionBudget.
	BudgetOverrides = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "capstan_pdb_overrides_total",
		Help: "Times a drain overrode a PodDisruptionBudget. The pdb is unknown when the cluster was unreachable.",
	}, []string{"namespace", "cluster", "pdb"})
)
