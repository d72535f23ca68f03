//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/harness"
)

const (
	foreignPreDrainHook     = clusterv1.PreDrainDeleteHookAnnotationPrefix + "/move-data"
	foreignPreTerminateHook = clusterv1.PreTerminateDeleteHookAnnotationPrefix + "/save-logs"
)

func (n *watchedNode) addHooks() {
	n.w.T.Helper()
	n.annotate(foreignPreDrainHook)
	n.annotate(foreignPreTerminateHook)
}

// liftHooksInTurn plays the hooks' owner, once the node's removal has begun. The object named reports each wait.
func (n *watchedNode) liftHooksInTurn(kind, name string, objectGoes bool) {
	n.w.T.Helper()
	waitHeld(n.w, kind, name, n.requireUntouched, deletingFor(infrav1.WaitingForPreDrainHookReason, objectGoes), foreignPreDrainHook)
	// The deletionTimestamp is what tells a hook's owner to act.
	n.waitMachineDeleting()
	n.requireUntouched()

	n.unannotate(foreignPreDrainHook)
	waitHeld(n.w, kind, name, n.requireInAzure, deletingFor(infrav1.WaitingForPreTerminateHookReason, objectGoes), foreignPreTerminateHook)
	require.True(n.w.T, n.read().Spec.Unschedulable, "the cordon comes before the pre-terminate hook")
	require.Empty(n.w.T, n.app.PodNames(), "the drain comes before the pre-terminate hook")
	n.requireInAzure()

	n.unannotate(foreignPreTerminateHook)
	n.waitRemoved()
}

func (k poolKind) hooksHold(name, policy string, route removalRoute) func(*testing.T, *harness.World) {
	return func(_ *testing.T, w *harness.World) {
		pool := k.newPool(w, name, 1, policy)
		node := pool.firstNode(w).guard()
		if policy == respectingBudgets {
			// Only the hook may stand between the pod and its eviction.
			node.app.DeleteBudget()
		}
		node.addHooks()
		route.begin(w, pool)
		node.liftHooksInTurn(k.name, pool.object, route.poolGoes)
		route.waitDone(w, pool)
	}
}

// The garbage collector deletes the CapstanMachine at once, so Cluster API's own wait for the hooks holds nothing.
func hooksHoldADeploymentsMachine(_ *testing.T, w *harness.World) {
	applyForStep(w, machineDeployment(w, "-hooked", 1, "{vmSize: Standard_D2s_v5}"), "MachineDeployment", "-hooked")
	machine := w.WaitMachines("-hooked", 1)[0]
	vm := machine.Spec.InfrastructureRef.Name
	node := watchNode(w, machine.Name, machine.Status.NodeRef.Name, "/virtualMachines/"+vm).guard()
	node.app.DeleteBudget()
	node.addHooks()
	w.Delete("Machine", machine.Name, harness.Foreground)
	node.liftHooksInTurn("CapstanMachine", vm, true)
}

// hooksHoldTheCluster ends the cluster, so it is a test's last step.
func (k poolKind) hooksHoldTheCluster(options ...client.DeleteOption) func(*testing.T, *harness.World) {
	return func(t *testing.T, w *harness.World) {
		pool := k.newPool(w, "last", 1, respectingBudgets)
		node := pool.firstNode(w)
		node.addHooks()
		intact := func() {
			node.requireInAzure()
			require.Empty(t, w.Writes("DELETE", "/(managedClusters|resourceGroups)/[^/]+$").Lines(), "what holds the node was deleted")
		}

		w.Delete("Cluster", "", options...)
		waitHeld(w, "Machine", node.machine, intact, clusterv1.MachineDeletingWaitingForPreTerminateHookReason)
		// An AKS pool need not wait itself, since it is the managed cluster's DELETE that ends its nodes.
		if k.name == aksPool {
			w.WaitGone("MachinePool", "-system")
		} else {
			waitHeld(w, k.name, pool.object, intact, deletingFor(infrav1.WaitingForPreTerminateHookReason, true), foreignPreTerminateHook)
		}
		intact()

		// The pre-drain hook stays to the end.
		node.unannotate(foreignPreTerminateHook)
		w.WaitEmpty()
	}
}
