package drain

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

// Outcome is where a node, or several, stand after one try.
type Outcome struct {
	Decision
	// Drained is true when there is nothing more to evict, and Done when the node may be deleted in Azure.
	Drained, Done bool

	// Paused names the Machines that are paused.
	Paused []string
	// PreDrainHooks and PreTerminateHooks describe the hooks of other controllers that hold a Machine.
	PreDrainHooks, PreTerminateHooks []string

	// Connecting is true while a manager that has just started has not yet tried the cluster.
	Connecting bool
	// Unreachable is true when the cluster's API server could not be asked, and Lost when it has stayed so.
	Unreachable, Lost bool

	// Blockers maps each budget that refused an eviction to its pods, all as namespace/name.
	Blockers map[string][]string
	// Remaining are the other pods still on the nodes, each with the reason if its eviction failed.
	Remaining []string
	// Volumes names the Machines whose volumes Cluster API waits for.
	Volumes []string
}

func (o *Outcome) block(budget string, pods ...string) {
	if o.Blockers == nil {
		o.Blockers = map[string][]string{}
	}
	o.Blockers[budget] = append(o.Blockers[budget], pods...)
}

// Join sums up what the unfinished outcomes wait for, with the nearest deadline that is still to come.
func Join(outcomes ...Outcome) Outcome {
	all := Outcome{Drained: true, Done: true}
	for _, one := range outcomes {
		if one.Done {
			continue
		}
		all.Done, all.Drained = false, all.Drained && one.Drained
		all.PreTerminateHooks = append(all.PreTerminateHooks, one.PreTerminateHooks...)
		all.Volumes = append(all.Volumes, one.Volumes...)
		if one.Drained {
			continue
		}
		all.Paused = append(all.Paused, one.Paused...)
		all.PreDrainHooks = append(all.PreDrainHooks, one.PreDrainHooks...)
		all.Connecting, all.Unreachable, all.Lost = all.Connecting || one.Connecting, all.Unreachable || one.Unreachable, all.Lost || one.Lost
		for budget, pods := range one.Blockers {
			all.block(budget, pods...)
		}
		all.Remaining = append(all.Remaining, one.Remaining...)
		if !one.Override && (all.Deadline.IsZero() || one.Deadline.Before(all.Deadline)) {
			all.Deadline = one.Deadline
		}
	}
	return all
}

// Holds returns the outcome of nodes that Capstan does not drain: whether a pause or a pre-terminate hook holds their deletion.
func Holds(nodes ...Node) Outcome {
	var holds Outcome
	for _, node := range nodes {
		holds.Paused = append(holds.Paused, node.paused()...)
		holds.PreTerminateHooks = append(holds.PreTerminateHooks, PreTerminateHooks(node.Machine)...)
	}
	holds.Drained = len(holds.Paused) == 0
	holds.Done = holds.Drained && len(holds.PreTerminateHooks) == 0
	return holds
}

// Reason is the condition reason for the outcome. What needs a person comes first.
func (o Outcome) Reason() string {
	switch {
	case o.Done:
		return infrav1.DeletingReason
	case len(o.Paused) > 0:
		return infrav1.MachinePausedReason
	case o.Unreachable && !o.Drained:
		return infrav1.WorkloadUnreachableReason
	case len(o.Blockers) > 0:
		return infrav1.BlockedByPodDisruptionBudgetReason
	case len(o.PreDrainHooks) > 0:
		return infrav1.WaitingForPreDrainHookReason
	case len(o.Volumes) > 0:
		return infrav1.WaitingForVolumeDetachReason
	case len(o.PreTerminateHooks) > 0:
		return infrav1.WaitingForPreTerminateHookReason
	case o.Drained:
		return infrav1.DeletingReason
	default:
		return infrav1.DrainingReason
	}
}

// Message says what the drain waits for, and until when.
func (o Outcome) Message() string {
	var sentences []string
	say := func(format string, names []string) {
		if len(names) > 0 {
			sentences = append(sentences, fmt.Sprintf(format, some(names)))
		}
	}
	if o.Drained {
		sentences = append(sentences, "The drain is over.")
	}
	say("Waiting for the pause of Machine %s to end.", o.Paused)
	say("Waiting for the hook %s.", slices.Concat(o.PreDrainHooks, o.PreTerminateHooks))
	say("Waiting for the volumes of Machine %s to detach.", o.Volumes)
	if o.Drained {
		return strings.Join(sentences, " ")
	}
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
	say("Waiting for %s to leave.", o.Remaining)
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
