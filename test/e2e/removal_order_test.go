//go:build e2e

package e2e

import (
	"testing"

	"github.com/capstan-provider/capstan/test/harness"
)

// Each step of these tests makes a pool of its own, so -run can pick any one of them.

func TestRemovalWaitsWhileItIsHeld(t *testing.T) {
	forEachPoolKind(t, "held", func(t *testing.T, w *harness.World, kind poolKind) {
		step(t, w, "hooks hold a deleted Machine", kind.hooksHold("hookone", ignoringBudgets, byDeletingTheMachine))
		step(t, w, "hooks hold a deleted pool", kind.hooksHold("hookall", respectingBudgets, byDeletingThePool))
		step(t, w, "hooks hold a pool under foreground deletion", kind.hooksHold("hookfore", ignoringBudgets, byForegroundDeletion))
		step(t, w, "hooks hold a replacement", kind.hooksHold("hookswap", respectingBudgets, byChangingTheShape))
		step(t, w, "a pause holds a deleted Machine", kind.pauseHolds("pauseone", byDeletingTheMachine))
		step(t, w, "a pause holds a deleted pool", kind.pauseHolds("pauseall", byDeletingThePool))
		step(t, w, "a volume holds a Ready Node", kind.volumeHoldsAReadyNode)
		step(t, w, "a volume does not hold a NotReady Node", kind.volumeDoesNotHoldADeadNode)
		step(t, w, "only pre-terminate hooks hold a deleted Cluster", kind.hooksHoldTheCluster())
	})
}

func TestRemovalThroughEditsAndOutages(t *testing.T) {
	forEachPoolKind(t, "edits", func(t *testing.T, w *harness.World, kind poolKind) {
		step(t, w, "a renamed pool is drained under its own policy", kind.renameAndPrune)
		step(t, w, "a superseded pool is emptied and stays", kind.renameAndKeep)
		step(t, w, "a pruned pool waits for the one that was added", kind.swapWaits("back", byDeletingThePool))
		step(t, w, "it does under foreground deletion too", kind.swapWaits("fore", byForegroundDeletion))
		step(t, w, "a scale-down that cannot be polled removes one node", kind.scaleDownWithoutPolls)
		step(t, w, "a pool that is applied again gets nodes", kind.reapplyAfterBackOff)
		step(t, w, "observedGeneration waits for a verdict", kind.generationWaitsForAVerdict)
		if kind.name == machineSet {
			step(t, w, "a VM with no stored provider ID is drained", setDrainsAnUnrecordedVM)
		}
		step(t, w, "only pre-terminate hooks hold a Cluster under foreground deletion", kind.hooksHoldTheCluster(harness.Foreground))
	})
}

func TestRemovalUnderAMachineDeployment(t *testing.T) {
	w := newWorld(t, "mdgoes")
	applyControlPlane(w, w.Generate("machinedeployment", 0).Without("MachineDeployment", ""))
	step(t, w, "hooks hold a Machine under foreground deletion", hooksHoldADeploymentsMachine)
	step(t, w, "a VM with no stored provider ID is drained", deploymentDrainsAnUnrecordedVM)
}
