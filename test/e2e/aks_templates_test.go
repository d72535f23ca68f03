//go:build e2e

package e2e

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/harness"
)

func TestAKSPoolWorksWithoutItsTemplate(t *testing.T) {
	w := newWorld(t, "pruned")
	manifest := w.Generate("aks", 2)
	late := w.AKSPool("late", 1)
	w.Apply(manifest.Plus(late.Without("AKSMachineTemplate", "")))
	w.WaitMachines("-workers", 2)
	scaleTo := func(w *harness.World, count int) {
		w.Scale("MachinePool", "-workers", count)
		w.WaitMachines("-workers", count)
		w.WaitField(w.AgentPoolID("workers"), strconv.Itoa(count), "properties", "count")
		w.Until("the status to follow", func() bool {
			return len(harness.Get[infrav1.AKSMachinePool](w, "-workers").Spec.ProviderIDList) == count
		})
	}

	step(t, w, "a new pool waits for its template, and starts when it comes", func(t *testing.T, w *harness.World) {
		w.WaitCondition("AKSMachinePool", "-late", "TemplateAvailable", "False NotFound", w.Name+"-late")
		require.Empty(t, w.Writes("", "/agentPools/late"))
		w.Apply(late)
		w.WaitMachines("-late", 1)
	})

	step(t, w, "with the template deleted it scales both ways, across a restart", func(_ *testing.T, w *harness.World) {
		w.Delete("AKSMachineTemplate", "-workers")
		w.WaitCondition("AKSMachinePool", "-workers", "TemplateAvailable", "False NotFound", w.Name+"-workers")
		w.RestartManager()
		scaleTo(w, 3)
		scaleTo(w, 2)
	})

	step(t, w, "restoring the template changes nothing in Azure", func(t *testing.T, w *harness.World) {
		since := w.Mark()
		w.Apply(manifest.Only("AKSMachineTemplate", "-workers"))
		w.WaitCondition("AKSMachinePool", "-workers", "TemplateAvailable", "True")
		w.WaitReady("AKSMachinePool", "-workers")
		w.RequireAtRest()
		require.Empty(t, w.Writes("", "").After(since).Lines())
	})

	step(t, w, "with a template that never existed it scales down and deletes", func(t *testing.T, w *harness.World) {
		w.Patch("AKSMachinePool", "-workers", "spec: {templateRef: {name: never-existed}}")
		w.WaitCondition("AKSMachinePool", "-workers", "TemplateAvailable", "False NotFound", "never-existed")
		scaleTo(w, 1)
		w.Delete("MachinePool", "-workers")
		w.WaitGone("MachinePool", "-workers")
		require.Empty(t, w.ResourcesMatching("/agentPools/workers"))
	})
}
