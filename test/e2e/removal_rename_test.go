//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/harness"
)

// The copy keeps an AKS pool's poolName, which the old pool still has in Azure.
func (k poolKind) renameAndPrune(_ *testing.T, w *harness.World) {
	old := k.newPool(w, "pruned", 1, respectingBudgets)
	successor := old.handOver(w, old.infrastructure, true)
	w.WaitGone(k.name, old.object)
	old.requireOnly(w, successor)
}

func (k poolKind) renameAndKeep(_ *testing.T, w *harness.World) {
	old := k.newPool(w, "kept", 1, respectingBudgets)
	copied := old.infrastructure
	if k.name == aksPool {
		copied = copied.Edit("", "", "spec: {poolName: fresh}")
	}
	successor := old.handOver(w, copied, false)
	w.WaitCondition(k.name, old.object, "Ready", "False Superseded")
	old.requireOnly(w, successor)

	// It still has the MachinePool's label and owner reference, yet may take nothing with it.
	w.Delete(k.name, old.object)
	w.WaitGone(k.name, old.object)
	old.requireOnly(w, successor)
}

// handOver points the MachinePool at a renamed copy that ignores budgets, and follows the pool's one node until
// it is gone. It returns the copy's Machine.
func (p stepPool) handOver(w *harness.World, copied harness.Manifest, prune bool) clusterv1.Machine {
	w.T.Helper()
	node, renamed := p.firstNode(w).guard(), w.Name+p.object+"-new"
	// Cluster API deletes the Node of an ID that leaves this list.
	requireListed := func() {
		require.Contains(w.T, listedProviderIDs(w, p.object), p.machines[0].Spec.ProviderID, "the old node left the MachinePool's list")
	}
	requireWaiting := func() {
		node.requireUntouched()
		requireListed()
	}
	requireBlocked := func() {
		node.requireUndrained()
		requireListed()
	}

	mark := w.Mark()
	lift := w.Fault(azuresim.Fault{Method: "PUT", Path: p.kind.collection, Effect: "hold"})
	w.T.Cleanup(lift)
	w.Apply(copied.Edit("", "", "metadata: {name: "+renamed+"}").Edit("", "", budgetPolicy(ignoringBudgets)))
	w.Patch("MachinePool", p.object, "spec: {template: {spec: {infrastructureRef: {name: "+renamed+"}}}}")
	if prune {
		w.Delete(p.kind.name, p.object)
	}
	w.Until("the new pool to ask Azure for its node", func() bool {
		requireWaiting()
		return len(w.Writes("PUT", p.kind.collection).After(mark)) > 0
	})
	waitHeld(w, p.kind.name, p.object, requireWaiting, deletingFor(infrav1.WaitingForNewPoolReason, prune))

	lift()
	waitHeld(w, p.kind.name, p.object, requireBlocked, deletingFor("BlockedByPodDisruptionBudget", prune), node.app.Budget)
	var successor clusterv1.Machine
	w.Eventually("the new pool's ready Machine", func() error {
		others := slices.DeleteFunc(w.Machines(p.object), func(machine clusterv1.Machine) bool { return machine.Name == node.machine })
		if len(others) != 1 || !harness.InService(&others[0]) {
			return fmt.Errorf("%d Machines beside the old one", len(others))
		}
		successor = others[0]
		return nil
	})
	w.Until("the MachinePool to list the new node", func() bool {
		return slices.Contains(listedProviderIDs(w, p.object), successor.Spec.ProviderID)
	})
	w.Resync()
	requireBlocked()
	require.True(w.T, node.read().Spec.Unschedulable)

	node.app.DeleteBudget()
	node.waitRemoved()
	w.Until(node.resource+" to leave Azure", func() bool { return len(w.ResourcesMatching(node.resource+"$")) == 0 })
	w.WaitReady(p.kind.name, renamed)
	return successor
}

// requireOnly shows that the MachinePool is left with that very Machine, in service.
func (p stepPool) requireOnly(w *harness.World, machine clusterv1.Machine) {
	w.T.Helper()
	require.Equal(w.T, machine.UID, w.WaitMachines(p.object, 1)[0].UID)
	require.False(w.T, w.Node(machine).Spec.Unschedulable)
	w.Eventually("the MachinePool to list only the new node", func() error {
		if listed := listedProviderIDs(w, p.object); !slices.Equal(listed, []string{machine.Spec.ProviderID}) {
			return fmt.Errorf("%v", listed)
		}
		return nil
	})
}

func listedProviderIDs(w *harness.World, machinePool string) []string {
	w.T.Helper()
	return harness.Get[clusterv1.MachinePool](w, machinePool).Spec.ProviderIDList
}
