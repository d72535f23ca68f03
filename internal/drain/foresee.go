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
	nodes, budgets := &corev1.NodeList{}, &policyv1.PodDisruptionBudgetList{}
	if err := remote.List(ctx, nodes, selector); err != nil {
		return nil, fmt.Errorf("listing Nodes: %w", err)
	}
	if err := remote.List(ctx, budgets); err != nil {
		return nil, fmt.Errorf("listing PodDisruptionBudgets: %w", err)
	}
	spent := sets.New[string]()
	for i := range budgets.Items {
		if budgets.Items[i].Status.DisruptionsAllowed < 1 {
			spent.Insert(nameOf(&budgets.Items[i]))
		}
	}
	blocking := sets.New[string]()
	for _, node := range nodes.Items {
		pods := &corev1.PodList{}
		if err := remote.List(ctx, pods, client.MatchingFields{"spec.nodeName": node.Name}); err != nil {
			return nil, fmt.Errorf("listing the pods of Node %s: %w", node.Name, err)
		}
		for i := range pods.Items {
			// The API server refuses a pod under two budgets, whatever they allow.
			if over := budgetsOver(&pods.Items[i], budgets.Items); asksBudgets(&pods.Items[i]) && (len(over) > 1 || slices.ContainsFunc(over, spent.Has)) {
				blocking.Insert(over...)
			}
		}
	}
	return sets.List(blocking), nil
}

// asksBudgets is false for a pod that a drain skips, or that the API server evicts without a look at its budgets.
func asksBudgets(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOf(pod)
	return pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil && (owner == nil || owner.Kind != "DaemonSet")
}
