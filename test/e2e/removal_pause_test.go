//go:build e2e

package e2e

import (
	"testing"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/harness"
)

func (k poolKind) pauseHolds(name string, route removalRoute) func(*testing.T, *harness.World) {
	return func(_ *testing.T, w *harness.World) {
		pool := k.newPool(w, name, 1, ignoringBudgets)
		node := pool.firstNode(w).guard()
		node.annotate(clusterv1.PausedAnnotation)
		w.WaitCondition("Machine", node.machine, clusterv1.PausedCondition, "True")

		route.begin(w, pool)
		waitHeld(w, k.name, pool.object, node.requireUntouched, deletingFor(infrav1.MachinePausedReason, route.poolGoes))

		node.unannotate(clusterv1.PausedAnnotation)
		node.waitRemoved()
		route.waitDone(w, pool)
	}
}
