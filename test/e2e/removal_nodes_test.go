//go:build e2e

package e2e

import (
	"fmt"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-provider/capstan/test/harness"
)

// watchedNode tells how far the removal of one node has come.
type watchedNode struct {
	w        *harness.World
	workload client.Client
	// resource is the end of the Azure ID of its VM or agent pool.
	name, machine, resource string
	app                     *harness.App
	pods                    []string
}

func watchNode(w *harness.World, machine, name, resource string) *watchedNode {
	w.T.Helper()
	return &watchedNode{w: w, workload: w.Workload(), name: name, machine: machine, resource: resource}
}

func (n *watchedNode) read() *corev1.Node {
	n.w.T.Helper()
	node := &corev1.Node{}
	require.NoError(n.w.T, n.workload.Get(n.w.Ctx, client.ObjectKey{Name: n.name}, node), "the Node must still exist")
	return node
}

// guard runs a pod on the node, under a budget that allows no disruption.
func (n *watchedNode) guard() *watchedNode {
	n.w.T.Helper()
	n.app = n.w.App(n.machine, 1, 1, corev1.PodSpec{
		NodeSelector: map[string]string{corev1.LabelHostname: n.name},
		// Cluster API lifts this taint only once it has matched the Node to a Machine.
		Tolerations: []corev1.Toleration{{Key: clusterv1.NodeUninitializedTaint.Key, Operator: corev1.TolerationOpExists}},
	})
	n.pods = n.app.PodNames()
	return n
}

// annotate sets an annotation of the node's Machine.
func (n *watchedNode) annotate(key string) {
	n.w.T.Helper()
	n.w.Patch("Machine", n.machine, fmt.Sprintf("metadata: {annotations: {%q: another-controller}}", key))
}

func (n *watchedNode) unannotate(key string) {
	n.w.T.Helper()
	n.w.Patch("Machine", n.machine, fmt.Sprintf("metadata: {annotations: {%q: null}}", key))
}

// removals are the calls that would end the node: a DELETE, or an agent pool's deleteMachines.
func (n *watchedNode) removals() harness.Requests {
	return n.w.Writes("DELETE|POST", n.resource+`\b`)
}

func (n *watchedNode) requireInAzure() {
	n.w.T.Helper()
	require.Empty(n.w.T, n.removals().Lines(), "the node was deleted in Azure")
}

func (n *watchedNode) requireUndrained() {
	n.w.T.Helper()
	n.requireInAzure()
	n.read()
	require.Equal(n.w.T, n.pods, n.app.PodNames(), "the pod was evicted")
}

func (n *watchedNode) requireUntouched() {
	n.w.T.Helper()
	n.requireUndrained()
	require.False(n.w.T, n.read().Spec.Unschedulable, "the Node was cordoned")
}

func (n *watchedNode) waitMachineDeleting() {
	n.w.T.Helper()
	n.w.Until("a deletionTimestamp on Machine "+n.machine, func() bool {
		return !harness.Get[clusterv1.Machine](n.w, n.machine).DeletionTimestamp.IsZero()
	})
}

// waitRemoved waits until Azure has taken the node's removal, and its Machine and Node are gone.
func (n *watchedNode) waitRemoved() {
	n.w.T.Helper()
	n.w.Until("the delete of "+n.resource, func() bool { return len(n.removals().Accepted()) > 0 })
	n.w.WaitGone("Machine", n.machine)
	n.w.Until("Node "+n.name+" to be gone", func() bool {
		return apierrors.IsNotFound(n.workload.Get(n.w.Ctx, client.ObjectKey{Name: n.name}, &corev1.Node{}))
	})
}

// waitHeld waits until an object's Deleting condition holds each of the texts. It calls intact all the
// while, so that a removal that is not held fails at once, and with the harm that it did.
func waitHeld(w *harness.World, kind, name string, intact func(), texts ...string) {
	w.T.Helper()
	w.Eventually(fmt.Sprintf("Deleting of %s %s to say %q", kind, name, texts), func() error {
		deleting := w.Condition(kind, name, "Deleting")
		intact()
		if !harness.Says(deleting, texts...) {
			return fmt.Errorf("%s %s: %s", deleting.Status, deleting.Reason, deleting.Message)
		}
		return nil
	})
}

// deletingFor is how a Deleting condition starts, on an object that goes or on one that only loses nodes.
func deletingFor(reason string, objectGoes bool) string {
	if objectGoes {
		return "True " + reason + ":"
	}
	return "False " + reason + ":"
}
