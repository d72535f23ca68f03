//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/fluxcd/pkg/ssa"
	"github.com/stretchr/testify/require"

	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/harness"
)

// gitopsOverlay builds a shipped overlay and points it at the world.
func gitopsOverlay(w *harness.World, name string) harness.Manifest {
	built, err := w.Run("", "kustomize", "build", filepath.Join(harness.Root(), "templates/gitops/overlays", name))
	require.NoError(w.T, err)
	return w.Parse(built).Edit("", "", "metadata: {namespace: "+w.Namespace+"}").Edit("CapstanCluster", "",
		fmt.Sprintf("spec: {identityRef: {name: %s}, subscriptionID: %s, resourceGroup: %s}", w.Env["CAPSTAN_IDENTITY"], w.Subscription, w.Namespace))
}

func TestFluxDrivesAClusterThroughItsRevisions(t *testing.T) {
	w := newWorld(t, "flux")
	flux, revision := newFlux(w, "dev"), gitopsOverlay(w, "dev")
	// agentPools is asked the moment that Flux reports success, so it shows whether that was true.
	agentPools := func(w *harness.World) (pools []string) {
		for _, id := range w.ResourcesMatching("/agentPools/[^/]+$") {
			pools = append(pools, fmt.Sprint(w.Field(id, "properties", "mode"), " ", w.Field(id, "properties", "count"), " ",
				w.Field(id, "properties", "vmSize"), " ", w.Field(id, "properties", "provisioningState")))
		}
		return pools
	}
	const system = "System 2 Standard_D4s_v5 Succeeded"
	commit := func(t *testing.T, w *harness.World, held azuresim.Fault, want ...string) {
		held.Effect = "hold"
		release, since := w.Fault(held), w.Mark()
		require.NotEmpty(t, flux.apply(w, revision))
		require.Error(t, flux.wait(2*time.Second), "healthy right after the apply")
		w.Until("the write to reach Azure", func() bool { return len(w.Writes(held.Method, held.Path).After(since).Accepted()) > 0 })
		require.Error(t, flux.wait(2*time.Second), "healthy while Azure is still at work")
		release()
		require.NoError(t, flux.wait(harness.Patience))
		require.ElementsMatch(t, want, agentPools(w))
		require.Empty(t, flux.apply(w, revision), "drift")
	}

	step(t, w, "create", func(t *testing.T, w *harness.World) {
		commit(t, w, azuresim.Fault{Method: "PUT", Path: "/agentPools/workers"}, system, "User 2 Standard_D4s_v5 Succeeded")
	})

	step(t, w, "swap and prune a template", func(t *testing.T, w *harness.World) {
		revision = revision.Edit("AKSMachinePool", "-workers", "spec: {templateRef: {name: shop-workers-d8}}").
			Edit("AKSMachineTemplate", "-workers-d4", "{metadata: {name: shop-workers-d8}, spec: {template: {spec: {vmSize: Standard_D8s_v5}}}}")
		commit(t, w, azuresim.Fault{Method: "DELETE", Path: "/agentPools/workers"}, system, "User 2 Standard_D8s_v5 Succeeded")
		require.False(t, w.Exists("AKSMachineTemplate", "shop-workers-d4"))
	})

	step(t, w, "scale down", func(t *testing.T, w *harness.World) {
		revision = revision.Edit("MachinePool", "-workers", "spec: {replicas: 1}")
		commit(t, w, azuresim.Fault{Method: "POST", Path: "/deleteMachines"}, system, "User 1 Standard_D8s_v5 Succeeded")
	})

	step(t, w, "a missing template is not healthy", func(t *testing.T, w *harness.World) {
		flux.apply(w, revision.Without("AKSMachineTemplate", "-d8"))
		w.WaitCondition("AKSMachinePool", "shop-workers", "TemplateAvailable", "False")
		require.ErrorContains(t, flux.wait(2*time.Second), "AKSMachinePool")
	})

	step(t, w, "remove a pool", func(t *testing.T, w *harness.World) {
		pool := revision.Only("", "-workers").Objects
		revision = revision.Without("", "-workers").Without("", "-workers-d8")
		require.Len(t, flux.apply(w, revision), 2)
		require.NoError(t, flux.engine.WaitForTermination(pool, ssa.WaitOptions{Interval: time.Second, Timeout: harness.Patience}))
		require.NoError(t, flux.wait(harness.Patience))
		require.Equal(t, []string{system}, agentPools(w))
		require.Empty(t, flux.apply(w, revision), "drift")
	})

	step(t, w, "production keeps the cluster through an empty revision", func(t *testing.T, w *harness.World) {
		since := w.Mark()
		flux.apply(w, gitopsOverlay(w, "production").Without("", "-workers").Without("", "-workers-d4"))
		require.NoError(t, flux.wait(harness.Patience))
		w.WaitDeletable("AKSControlPlane", "shop", false)
		require.Equal(t, []string{"AKSMachineTemplate/" + w.Namespace + "/shop-system-d4 deleted"}, flux.apply(w, w.Parse("")))
		w.WaitCondition("AKSMachinePool", "shop-system", "TemplateAvailable", "False")
		require.Empty(t, w.Writes("", "").After(since).Lines())
	})

	step(t, w, "remove everything", func(t *testing.T, w *harness.World) {
		flux.apply(w, revision)
		require.NoError(t, flux.wait(harness.Patience))
		flux.apply(w, w.Parse(""))
		w.WaitEmpty()
	})
}
