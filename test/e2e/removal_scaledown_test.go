//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/harness"
)

func (k poolKind) scaleDownWithoutPolls(t *testing.T, w *harness.World) {
	const polls = "/operations/|/operationResults/"
	pool := k.newPool(w, "shrunk", 2, respectingBudgets)
	vms := "/virtualMachines/" + w.Name + pool.object + "-"
	removal := vms + "|/agentPools/" + pool.name + "/deleteMachines"
	// A VM's DELETE may be repeated at no cost, but each deleteMachines takes another node.
	removed := func() (calls []string) {
		for _, request := range w.Writes("DELETE|POST", removal).Accepted() {
			path, _, _ := strings.Cut(request.URL, "?")
			if request.Method == http.MethodPost || !slices.Contains(calls, path) {
				calls = append(calls, path)
			}
		}
		return calls
	}
	sizeInAzure := func() string {
		if k.name == aksPool {
			return w.Field(w.AgentPoolID(pool.name), "properties", "count")
		}
		return strconv.Itoa(len(w.ResourcesMatching(vms + "[^/]+$")))
	}

	// AKS then replaces the node, so the pool looks as if the scale-down had yet to begin.
	w.Behave(azuresim.Behaviour{DeleteMachinesKeepsCount: true})
	t.Cleanup(func() { w.Behave(azuresim.Behaviour{}) })
	allowPolls := w.Fault(azuresim.Fault{Method: http.MethodGet, Path: polls, Effect: "reject", Status: http.StatusForbidden, Code: "AuthorizationFailed"})
	t.Cleanup(allowPolls)
	finishRemoval := w.Fault(azuresim.Fault{Method: "DELETE|POST", Path: removal, Effect: "hold"})
	t.Cleanup(finishRemoval)

	w.Scale("MachinePool", pool.object, 1)
	w.Until("a node's removal to begin", func() bool { return len(removed()) > 0 })
	w.RestartManager()
	finishRemoval()
	w.Eventually("the pool to have one node", func() error {
		require.Len(t, removed(), 1)
		if size, machines := sizeInAzure(), len(w.Machines(pool.object)); size != "1" || machines != 1 {
			return fmt.Errorf("%s in Azure, and %d Machines", size, machines)
		}
		return nil
	})

	allowPolls()
	pool.waitReady(w, 1)
	require.Len(t, removed(), 1)
	require.Equal(t, "1", sizeInAzure())
}
