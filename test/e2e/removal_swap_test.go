//go:build e2e

package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/harness"
)

// swapWaits adds a pool and prunes another, as one commit does.
func (k poolKind) swapWaits(name string, prune removalRoute) func(*testing.T, *harness.World) {
	return func(t *testing.T, w *harness.World) {
		old := k.newPool(w, name, 1, respectingBudgets)
		node, added := old.firstNode(w), name+"new"
		created := harness.Get[clusterv1.MachinePool](w, old.object).CreationTimestamp
		w.Until("the old pool to be of an earlier apply", func() bool { return time.Since(created.Time) > 5*time.Second })
		lift := w.Fault(azuresim.Fault{Method: "PUT", Path: k.collection + ".*" + added, Effect: azuresim.Hold})
		t.Cleanup(lift)

		applyForStep(w, k.manifest(w, added, 1), "MachinePool", "-"+added)
		prune.begin(w, old)
		untouched := func() {
			node.requireInAzure()
			require.False(t, node.read().Spec.Unschedulable, "the Node was cordoned")
		}
		waitHeld(w, k.name, old.object, untouched, deletingFor(infrav1.WaitingForNewPoolReason, true), added+" (0 of 1)")
		w.Resync()
		untouched()

		lift()
		node.waitRemoved()
		require.True(t, harness.InService(&w.Machines("-" + added)[0]))
		prune.waitDone(w, old)
	}
}
