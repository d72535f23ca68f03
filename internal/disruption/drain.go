package disruption

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/core/reconcilers/machine/drain"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/workload"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinedrainrules,verbs=list;watch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines,verbs=patch

const (
	// overrideGrace is how long past the deadline pods get to shut down.
	overrideGrace = 2 * time.Minute
	// stuckPodSeconds is how long past its grace period a terminating pod is waited for.
	stuckPodSeconds = 300
)

// Drainer drains nodes of workload clusters.
type Drainer struct {
	// Client reads the management cluster.
	Client   client.Client
	Clusters clustercache.ClusterCache
	Recorder record.EventRecorder
	Clock    clock.PassiveClock

	firstMiss     sync.Once
	firstMissedAt time.Time
}

// Request names the nodes to drain.
type Request struct {
	Cluster *clusterv1.Cluster
	// Subject is the object that gets the Event when a budget is overridden: the pool, where there is one.
	Subject client.Object
	Policy  infrav1.DeletionPolicy
	// Since is the stored time at which the removal began.
	Since time.Time
	// ProviderIDs are the nodes. One without a Node has nothing to drain.
	ProviderIDs []string
	// Machine is the Machine being removed, if there is just one. Its exclude-node-draining annotation skips the drain.
	Machine *clusterv1.Machine
	// MachineLabels select MachineDrainRules when there is no single Machine.
	MachineLabels map[string]string
}

func (r Request) skipped() bool {
	if r.Cluster == nil || !r.Cluster.DeletionTimestamp.IsZero() || !slices.ContainsFunc(r.ProviderIDs, func(id string) bool { return id != "" }) {
		return true
	}
	return r.Machine != nil && metav1.HasAnnotation(r.Machine.ObjectMeta, clusterv1.ExcludeNodeDrainingAnnotation)
}

// Drain cordons all the nodes and then tries once to evict their pods. It never waits: call it again
// until the outcome is done. A Cluster that is being deleted is never drained.
func (d *Drainer) Drain(ctx context.Context, request Request) (Outcome, error) {
	now := d.Clock.Now()
	outcome := Outcome{Decision: Decide(request.Policy, request.Since, now)}
	if request.skipped() {
		outcome.Done = true
		return outcome, nil
	}

	// Budgets are read live, so this also proves that the cluster answers and its cached Nodes can be trusted.
	budgets := &policyv1.PodDisruptionBudgetList{}
	remote, err := d.answering(ctx, client.ObjectKeyFromObject(request.Cluster))
	if err == nil {
		err = remote.List(ctx, budgets)
	}
	if err != nil {
		ctrl.LoggerFrom(ctx).V(2).Info("Cannot reach the cluster to drain it", "cause", err.Error())
		return d.unreachable(ctx, request, outcome), nil
	}

	nodes, err := cordon(ctx, remote, request.ProviderIDs)
	if err != nil {
		return outcome, err
	}
	left := leftovers{budgets: budgets.Items}
	var failures []error
	for _, node := range nodes {
		failures = append(failures, d.evict(ctx, remote, request, node, &left))
	}
	if outcome.Override && len(left.blocked) > 0 {
		failures = append(failures, d.override(ctx, remote, request, &left))
		// The pods have only now been told to stop, so they get at least one more look.
		now = outcome.Deadline
	}
	outcome.Blockers, outcome.Remaining = left.blockers(), left.remaining
	err = errors.Join(failures...)
	empty := err == nil && len(outcome.Blockers) == 0 && len(outcome.Remaining) == 0
	if outcome.Override && now.After(outcome.Deadline.Add(overrideGrace)) && !left.withinGrace(now) {
		outcome.Done = true
		return outcome, nil
	}
	outcome.Done = empty
	return outcome, err
}

// answering does not wait for a cluster that has missed two probes. Its connection is kept until the
// fifth, and meanwhile each call would hold a worker that other clusters need until it timed out.
func (d *Drainer) answering(ctx context.Context, cluster client.ObjectKey) (client.Client, error) {
	if d.Clusters.GetHealthCheckingState(ctx, cluster).ConsecutiveFailures > 1 {
		return nil, clustercache.ErrClusterNotConnected
	}
	return d.Clusters.GetClient(ctx, cluster)
}

// cordon closes every node before any pod is evicted, so that no pod moves twice.
func cordon(ctx context.Context, remote client.Client, providerIDs []string) ([]*corev1.Node, error) {
	helper := drain.Helper{RemoteClient: remote}
	var nodes []*corev1.Node
	for _, providerID := range providerIDs {
		node, err := workload.Node(ctx, remote, providerID)
		if err != nil {
			return nil, err
		}
		if node == nil {
			continue
		}
		if err := helper.CordonNode(ctx, node); client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("node %s: %w", node.Name, err)
		}
		nodes = append(nodes, node)
	}
	return nodes, nil
}

func (d *Drainer) evict(ctx context.Context, remote client.Client, request Request, node *corev1.Node, left *leftovers) error {
	helper := drain.Helper{Client: d.Client, RemoteClient: remote, GracePeriodSeconds: -1, SkipWaitForDeleteTimeoutSeconds: stuckPodSeconds}
	switch workload.ReadyStatus(node) {
	case corev1.ConditionUnknown:
		// No kubelet will ever confirm that these pods have stopped.
		helper.GracePeriodSeconds, helper.SkipWaitForDeleteTimeoutSeconds = 1, 1
	case corev1.ConditionFalse:
		helper.SkipWaitForDeleteTimeoutSeconds = 1
	case corev1.ConditionTrue:
	}
	machine := request.Machine
	if machine == nil {
		machine = &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: request.Cluster.Namespace, Labels: request.MachineLabels}}
	}
	// The helper logs each try, and the condition already says it all.
	quiet := ctrl.LoggerInto(ctx, logr.Discard())
	pods, err := helper.GetPodsForEviction(quiet, request.Cluster, machine, node.Name)
	if err != nil {
		return fmt.Errorf("node %s: %w", node.Name, err)
	}
	if len(pods.Pods()) > 0 {
		left.add(helper.EvictPods(quiet, pods), helper.GracePeriodSeconds)
	}
	return nil
}
