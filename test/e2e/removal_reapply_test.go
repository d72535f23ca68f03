//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/capstan-provider/capstan/test/harness"
)

// Cluster API does not notice an infrastructure pool that it has yet to own, so only its back-off would bring it back.
func (k poolKind) reapplyAfterBackOff(_ *testing.T, w *harness.World) {
	// The back-off doubles from 5 ms, so by then it is longer than any test's patience.
	const failures = 20
	pool := k.newPool(w, "again", 1, respectingBudgets)
	w.Delete(k.name, pool.object)
	w.WaitGone(k.name, pool.object)
	w.WaitMachines(pool.object, 0)

	failed := failedMachinePoolPasses(w, pool.object)
	for enough := failed + failures; failed < enough; failed = failedMachinePoolPasses(w, pool.object) {
		w.Patch("MachinePool", pool.object, fmt.Sprintf(`metadata: {annotations: {edit: "%d"}}`, failed))
		w.Until("Cluster API to fail on the MachinePool again", func() bool { return failedMachinePoolPasses(w, pool.object) > failed })
	}

	w.Apply(pool.infrastructure)
	pool.waitReady(w, 1)
}

// failedMachinePoolPasses reads Cluster API's log, since a failed pass leaves no count on the object.
func failedMachinePoolPasses(w *harness.World, suffix string) int {
	w.T.Helper()
	log, err := os.ReadFile(filepath.Join(w.Dir, "logs", "capi-core.log"))
	require.NoError(w.T, err)
	failure := regexp.MustCompile(`"Reconciler error" .* controller="machinepool" .* MachinePool="` + w.Namespace + "/" + w.Name + suffix + `"`)
	return len(failure.FindAllIndex(log, -1))
}
