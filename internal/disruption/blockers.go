package disruption

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/cluster-api/core/reconcilers/machine/drain"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// leftovers are the pods that one round of evictions left on the nodes.
type leftovers struct {
	budgets   []policyv1.PodDisruptionBudget
	blocked   []blockedPod
	remaining []string
	// lastToldToStop is when the newest terminating pod began to shut down.
	lastToldToStop time.Time
}

type blockedPod struct {
	pod     *corev1.Pod
	budgets []string
	// graceSeconds is negative for the pod's own grace period.
	graceSeconds int
}

func (l *leftovers) add(result drain.EvictionResult, graceSeconds int) {
	for failure, pods := range result.PodsFailedEviction {
		for _, pod := range pods {
			if budgets := budgetsOver(pod, l.budgets); len(budgets) > 0 && blamesBudget(failure) {
				l.blocked = append(l.blocked, blockedPod{pod: pod, budgets: budgets, graceSeconds: graceSeconds})
			} else {
				l.remaining = append(l.remaining, fmt.Sprintf("%s (%s)", nameOf(pod), failure))
			}
		}
	}
	for _, pod := range slices.Concat(result.PodsDeletionTimestampSet, result.PodsToTriggerEvictionLater,
		result.PodsToWaitCompletedNow, result.PodsToWaitCompletedLater) {
		l.remaining = append(l.remaining, nameOf(pod))
		if pod.DeletionTimestamp != nil && pod.DeletionGracePeriodSeconds != nil {
			told := pod.DeletionTimestamp.Add(-time.Duration(*pod.DeletionGracePeriodSeconds) * time.Second)
			if told.After(l.lastToldToStop) {
				l.lastToldToStop = told
			}
		}
	}
}

// withinGrace reports whether a pod was told to stop so recently that it deserves more time.
func (l *leftovers) withinGrace(now time.Time) bool { return now.Sub(l.lastToldToStop) < overrideGrace }

func (l *leftovers) blockers() map[string][]string {
	if len(l.blocked) == 0 {
		return nil
	}
	byBudget := map[string][]string{}
	for _, blocked := range l.blocked {
		for _, budget := range blocked.budgets {
			byBudget[budget] = append(byBudget[budget], nameOf(blocked.pod))
		}
	}
	return byBudget
}

// blamesBudget tells the API server's two refusals, a spent budget and more than one budget, from other failures.
func blamesBudget(failure string) bool {
	return strings.Contains(failure, "disruption budget") || strings.Contains(failure, "PodDisruptionBudget")
}

func budgetsOver(pod *corev1.Pod, budgets []policyv1.PodDisruptionBudget) []string {
	var names []string
	for i := range budgets {
		selector, err := metav1.LabelSelectorAsSelector(budgets[i].Spec.Selector)
		if err == nil && budgets[i].Namespace == pod.Namespace && selector.Matches(labels.Set(pod.Labels)) {
			names = append(names, nameOf(&budgets[i]))
		}
	}
	return names
}

func nameOf(object client.Object) string { return client.ObjectKeyFromObject(object).String() }
