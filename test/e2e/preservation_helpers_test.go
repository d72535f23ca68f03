//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/harness"
)

const autoscalerShield = "cluster-autoscaler.kubernetes.io/scale-down-disabled"

// promptChecks makes a health check give its verdict as soon as it next runs, which is every 15 seconds.
var promptChecks = harness.PromptChecks(2)

func parseTime(w *harness.World, text string) time.Time {
	parsed, err := time.Parse(time.RFC3339, text)
	require.NoError(w.T, err)
	return parsed
}

func askToPreserve(w *harness.World, machine clusterv1.Machine, value string) {
	w.Kubectl("", "annotate", "--overwrite", "machine", machine.Name, infrav1.PreserveAnnotation+"="+value)
}

func setPreserveUntil(w *harness.World, machine clusterv1.Machine, value string) {
	w.Patch("Machine", machine.Name, fmt.Sprintf("metadata: {annotations: {%s: %q}}", infrav1.PreserveUntilAnnotation, value))
}

func preserveUntil(w *harness.World, machine clusterv1.Machine) string {
	return harness.Get[clusterv1.Machine](w, machine.Name).Annotations[infrav1.PreserveUntilAnnotation]
}

func setPreservation(w *harness.World, preservation string) {
	w.Patch("CapstanRemediationTemplate", "-workers", "spec: {template: {spec: {preservation: "+preservation+"}}}")
}

func editNode(w *harness.World, machine clusterv1.Machine, change func(*corev1.Node)) {
	w.Eventually("the Node to be edited", func() error {
		node := w.Node(machine)
		change(node)
		return w.Workload().Update(w.Ctx, node)
	})
}

func nodeIsPreserved(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == infrav1.PreservedCondition && c.Status == corev1.ConditionTrue
	})
}

func waitPreserved(w *harness.World, machine clusterv1.Machine, texts ...string) {
	w.T.Helper()
	w.WaitCondition("CapstanMachine", machine.Spec.InfrastructureRef.Name, infrav1.PreservedCondition, texts...)
}

// runNodeAgents starts a DaemonSet, and returns nodeAgents once so many of its pods have a node.
func runNodeAgents(w *harness.World, count int) map[string]string {
	labels := map[string]string{"app": "agent"}
	require.NoError(w.T, w.Workload().Create(w.Ctx, &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "agent"},
		Spec: appsv1.DaemonSetSpec{Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "agent", Image: "agent"}}},
		}},
	}))
	w.Until("the DaemonSet's pods", func() bool { return len(nodeAgents(w)) >= count })
	return nodeAgents(w)
}

// nodeAgents maps each node to its pod of that DaemonSet.
func nodeAgents(w *harness.World) map[string]string {
	pods, byNode := &corev1.PodList{}, map[string]string{}
	require.NoError(w.T, w.Workload().List(w.Ctx, pods, client.MatchingLabels{"app": "agent"}))
	for _, pod := range pods.Items {
		if pod.Spec.NodeName != "" && pod.DeletionTimestamp.IsZero() {
			byNode[pod.Spec.NodeName] = pod.Name
		}
	}
	return byNode
}

// waitInService waits until the workers have exactly so many ready Machines beside the named ones, and returns those.
func waitInService(w *harness.World, count int, beside ...clusterv1.Machine) []clusterv1.Machine {
	w.T.Helper()
	var others []clusterv1.Machine
	w.Eventually(fmt.Sprintf("%d Machines in service", count), func() error {
		others = slices.DeleteFunc(w.Machines("-workers"), func(m clusterv1.Machine) bool {
			return slices.ContainsFunc(beside, func(other clusterv1.Machine) bool { return other.Name == m.Name })
		})
		unready := slices.ContainsFunc(others, func(m clusterv1.Machine) bool { return !harness.InService(&m) })
		if len(others) != count || unready {
			return fmt.Errorf("%d Machines, some unready: %t", len(others), unready)
		}
		return nil
	})
	return others
}

// requireNoGap checks every version of a Machine that is being kept: it was never marked for its owner to
// remediate, never deleted, never shielded or recorded without an expiry, and its expiry never moved.
func (h *machineHistory) requireNoGap(w *harness.World, kept clusterv1.Machine) {
	expiry := ""
	h.replay(w, func(machine *clusterv1.Machine, _ bool) {
		if machine.Name != kept.Name {
			return
		}
		require.Nil(w.T, machine.DeletionTimestamp)
		require.False(w.T, conditions.IsFalse(machine, clusterv1.MachineOwnerRemediatedCondition))
		until := machine.Annotations[infrav1.PreserveUntilAnnotation]
		_, recorded := machine.Annotations[infrav1.PreservationAnnotation]
		_, shielded := machine.Annotations[clusterv1.MachineSkipRemediationAnnotation]
		require.Equal(w.T, recorded || shielded, until != "", "version %s has %v", machine.ResourceVersion, machine.Annotations)
		if expiry != "" {
			require.Equal(w.T, expiry, until)
		}
		expiry = until
	})
	require.NotEmpty(w.T, expiry)
}
