package disruption

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// maxNamed keeps a condition readable when a large pool is blocked.
const maxNamed = 10

// Outcome is where a drain stands after one try.
type Outcome struct {
	Decision
	// Done is true when the nodes may be removed.
	Done bool
	// Unreachable is true when the cluster's API server could not be asked. The drain is then done only
	// under Override. A whole AKS pool may still go ahead, since Azure drains it under the same policy.
	Unreachable bool
	// Connecting is true while a manager that has just started has not yet tried the cluster.
	Connecting bool
	// Blockers maps each budget that refused an eviction to its pods, all as namespace/name.
	Blockers map[string][]string
	// Remaining are the other pods still on the nodes, each with the reason if its eviction failed.
	Remaining []string
}

// Reason is the condition reason for the outcome.
func (o Outcome) Reason() string {
	switch {
	case o.Done:
		return infrav1.DeletingReason
	case o.Unreachable:
		return infrav1.WorkloadUnreachableReason
	case len(o.Blockers) > 0:
		return infrav1.BlockedByPodDisruptionBudgetReason
	default:
		return infrav1.DrainingReason
	}
}

// Message says what the drain waits for, and until when.
func (o Outcome) Message() string {
	if o.Done {
		return "The drain is over."
	}
	var sentences []string
	if o.Connecting {
		sentences = append(sentences, "Connecting to the cluster.")
	}
	if o.Unreachable {
		sentences = append(sentences, "The cluster's API server cannot be reached, so its PodDisruptionBudgets cannot be checked.")
	}
	budgets := slices.Sorted(maps.Keys(o.Blockers))
	for _, budget := range budgets[:min(len(budgets), maxNamed)] {
		sentences = append(sentences, fmt.Sprintf("PodDisruptionBudget %s blocks the eviction of %s.", budget, some(o.Blockers[budget])))
	}
	if len(budgets) > maxNamed {
		sentences = append(sentences, fmt.Sprintf("So do %d more budgets.", len(budgets)-maxNamed))
	}
	if len(o.Remaining) > 0 {
		sentences = append(sentences, fmt.Sprintf("Waiting for %s to leave.", some(o.Remaining)))
	}
	if !o.Override && !o.Deadline.IsZero() {
		sentences = append(sentences, fmt.Sprintf("Budgets will be overridden at %s.", o.Deadline.UTC().Format(time.RFC3339)))
	}
	return strings.Join(sentences, " ")
}

// Condition is the Deleting condition of an object that waits for this drain.
func (o Outcome) Condition() metav1.Condition {
	return metav1.Condition{Type: infrav1.DeletingCondition, Status: metav1.ConditionTrue, Reason: o.Reason(), Message: o.Message()}
}

func some(names []string) string {
	sorted := slices.Sorted(slices.Values(names))
	if len(sorted) <= maxNamed {
		return strings.Join(sorted, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(sorted[:maxNamed], ", "), len(sorted)-maxNamed)
}
