package drain

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Blocking names the budgets that would refuse, just now, the eviction of a pod from the selected Nodes. It evicts nothing.
func Blocking(ctx context.Context, remote client.Reader, selector client.MatchingLabels) ([]string, error) {
	nodes := &corev1.NodeList{}
	if err := remote.List(ctx, nodes, selector); err != nil {
		return nil, fmt.Errorf("listing Nodes: %w", err)
	}
	var names []string
	for i := range nodes.Items {
		names = append(names, nodes.Items[i].Name)
	}
	outcome, err := Foresee(ctx, remote, names)
	return sets.List(sets.KeySet(outcome.Blockers)), err
}

// Foresee returns the Blockers that a drain of the named Nodes would meet just now. It evicts nothing.
func Foresee(ctx context.Context, remote client.Reader, nodes []string) (Outcome, error) {
	budgets := &policyv1.PodDisruptionBudgetList{}
	if err := remote.List(ctx, budgets); err != nil {
		return Outcome{}, fmt.Errorf("listing PodDisruptionBudgets: %w", err)
	}
	spent := sets.New[string]()
	for i := range budgets.Items {
		if budgets.Items[i].Status.DisruptionsAllowed < 1 {
			spent.Insert(nameOf(&budgets.Items[i]))
		}
	}
	var outcome Outcome
	for _, node := range nodes {
		pods := &corev1.PodList{}
		if err := remote.List(ctx, pods, client.MatchingFields{"spec.nodeName": node}); err != nil {
			return Outcome{}, fmt.Errorf("listing the pods of Node %s: %w", node, err)
		}
		for i := range pods.Items {
			// The API server refuses a pod under two budgets, whatever they allow.
			if over := budgetsOver(&pods.Items[i], budgets.Items); asksBudgets(&pods.Items[i]) && (len(over) > 1 || slices.ContainsFunc(over, spent.Has)) {
				for _, budget := range over {
					outcome.block(budget, nameOf(&pods.Items[i]))
				}
			}
		}
	}
	return outcome, nil
}

// asksBudgets is false for a pod that a drain skips, or that the API server evicts without a look at its budgets.
func asksBudgets(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOf(pod)
	return pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil && (owner == nil || owner.Kind != "DaemonSet")
}
