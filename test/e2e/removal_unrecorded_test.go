//go:build e2e

package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/harness"
)

func setDrainsAnUnrecordedVM(_ *testing.T, w *harness.World) {
	node, _ := removeUnrecordedVM(w, setKind.manifest(w, "early", 1), "MachinePool", "-early")
	node.requireDrainWaitsForBudget(machineSet, "-early")
}

func deploymentDrainsAnUnrecordedVM(_ *testing.T, w *harness.World) {
	node, vm := removeUnrecordedVM(w, machineDeployment(w, "-early", 1, "{vmSize: Standard_D2s_v5}"), "MachineDeployment", "-early")
	node.requireDrainWaitsForBudget("CapstanMachine", vm)
}

// removeUnrecordedVM lets a group's one VM join and run a guarded pod while Capstan can read nothing from
// Azure, and so stores no provider ID. It scales the group to zero before the reads work again.
func removeUnrecordedVM(w *harness.World, manifest harness.Manifest, kind, group string) (node *watchedNode, vm string) {
	w.T.Helper()
	// Holding the create makes sure that the reads fail before it ends.
	finishCreate := w.Fault(azuresim.Fault{Method: http.MethodPut, Path: "/virtualMachines/", Effect: "hold"})
	w.T.Cleanup(finishCreate)
	applyForStep(w, manifest, kind, group)
	vm = soleMachineName(w, group)
	w.Until("the VM's PUT", func() bool { return len(w.Writes("PUT", "/virtualMachines/"+vm).Accepted()) > 0 })
	allowReads := w.Fault(azuresim.Fault{Method: http.MethodGet, Effect: "reject", Status: http.StatusTooManyRequests, Code: "TooManyRequests"})
	w.T.Cleanup(allowReads)
	finishCreate()

	node = watchNode(w, w.Machines(group)[0].Name, vm, "/virtualMachines/"+vm)
	w.Eventually("the VM to join", func() error { return node.workload.Get(w.Ctx, client.ObjectKey{Name: vm}, &corev1.Node{}) })
	node.guard()
	require.Empty(w.T, harness.Get[infrav1.CapstanMachine](w, vm).Spec.ProviderID, "the case needs a VM with no stored provider ID")

	w.Scale(kind, group, 0)
	w.Until("the removal to reach the CapstanMachine or the Node", func() bool {
		return !harness.Get[infrav1.CapstanMachine](w, vm).DeletionTimestamp.IsZero() || node.read().Spec.Unschedulable
	})
	allowReads()
	return node, vm
}

// requireDrainWaitsForBudget shows that the object named reports the budget, and that the node goes once the budget has.
func (n *watchedNode) requireDrainWaitsForBudget(kind, name string) {
	n.w.T.Helper()
	waitHeld(n.w, kind, name, n.requireUndrained, n.app.Budget)
	require.True(n.w.T, n.read().Spec.Unschedulable)

	n.app.DeleteBudget()
	n.waitRemoved()
	require.Empty(n.w.T, n.w.ResourcesMatching(n.resource))
}
