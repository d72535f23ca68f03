package disruption

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-provider/capstan/internal/metrics"
)

// OverriddenEvent is the reason of the Warning Event that records an override.
const OverriddenEvent = "PodDisruptionBudgetOverridden"

// reconnectGrace keeps a manager that has just begun to lead from taking a cluster for unreachable
// before it has had the time to connect.
const reconnectGrace = 30 * time.Second

// override deletes the pods that budgets protect. They still shut down gracefully,
// which they would not if their VM were simply removed.
func (d *Drainer) override(ctx context.Context, remote client.Client, request Request, left *leftovers) error {
	for budget, pods := range left.blockers() {
		metrics.BudgetOverrides.WithLabelValues(request.Cluster.Namespace, request.Cluster.Name, budget).Inc()
		d.Recorder.Eventf(request.Subject, corev1.EventTypeWarning, OverriddenEvent,
			"Overrode PodDisruptionBudget %s to remove %s, as podDisruptionBudgets: %s allows", budget, some(pods), request.Policy.PodDisruptionBudgets)
	}
	var failures []error
	for _, blocked := range left.blocked {
		options := []client.DeleteOption{client.Preconditions{UID: &blocked.pod.UID}}
		if blocked.graceSeconds >= 0 {
			options = append(options, client.GracePeriodSeconds(int64(blocked.graceSeconds)))
		}
		if err := remote.Delete(ctx, blocked.pod, options...); client.IgnoreNotFound(err) != nil {
			failures = append(failures, fmt.Errorf("deleting pod %s: %w", nameOf(blocked.pod), err))
		}
		left.remaining = append(left.remaining, nameOf(blocked.pod))
	}
	left.blocked = nil
	return errors.Join(failures...)
}

// Connecting reports whether a cluster that cannot be reached may only not have been tried yet.
func (d *Drainer) Connecting(ctx context.Context, cluster *clusterv1.Cluster) bool {
	d.firstMiss.Do(func() { d.firstMissedAt = d.Clock.Now() })
	health := d.Clusters.GetHealthCheckingState(ctx, client.ObjectKeyFromObject(cluster))
	return health.LastProbeTime.IsZero() && d.Clock.Since(d.firstMissedAt) < reconnectGrace
}

// unreachable is the outcome when budgets cannot be seen, which never by itself permits ignoring them.
func (d *Drainer) unreachable(ctx context.Context, request Request, outcome Outcome) Outcome {
	if d.Connecting(ctx, request.Cluster) {
		outcome.Connecting = true
		return outcome
	}
	outcome.Unreachable, outcome.Done = true, outcome.Override
	if outcome.Override {
		metrics.BudgetOverrides.WithLabelValues(request.Cluster.Namespace, request.Cluster.Name, "unknown").Inc()
		d.Recorder.Eventf(request.Subject, corev1.EventTypeWarning, OverriddenEvent,
			"Removing nodes without seeing their PodDisruptionBudgets, since the cluster is unreachable and podDisruptionBudgets: %s allows it",
			request.Policy.PodDisruptionBudgets)
	}
	return outcome
}
