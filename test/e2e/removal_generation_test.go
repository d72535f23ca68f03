//go:build e2e

package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/harness"
)

func (k poolKind) generationWaitsForAVerdict(t *testing.T, w *harness.World) {
	pool := k.newPool(w, "unread", 0, respectingBudgets)
	observedIsCurrent := func() bool {
		object := w.Ref(k.name, pool.object)
		require.NoError(t, w.Client.Get(w.Ctx, client.ObjectKeyFromObject(object), object))
		observed, _, err := unstructured.NestedInt64(object.Object, "status", "observedGeneration")
		require.NoError(t, err)
		return observed == object.GetGeneration()
	}

	allowReads := w.Fault(azuresim.Fault{Method: http.MethodGet, Effect: "reject"})
	t.Cleanup(allowReads)
	// A set needs Azure itself only for its availability set, which it makes before its first machine.
	w.Scale("MachinePool", pool.object, 1)
	w.WaitCondition(k.name, pool.object, "Ready", "Unknown AzureUnavailable")
	w.Patch(k.name, pool.object, budgetPolicy(ignoringBudgets))
	// This waits for a pass over the new generation, since an older condition does not count.
	w.WaitCondition(k.name, pool.object, "Ready", "Unknown AzureUnavailable")
	require.False(t, observedIsCurrent(), "observedGeneration advanced with no verdict")

	allowReads()
	pool.waitReady(w, 1)
	w.Until("observedGeneration to advance", observedIsCurrent)
}
