//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/harness"
)

func protect(value string) string {
	return "metadata: {labels: {" + infrav1.ProtectLabel + ": " + value + "}}"
}

// prunesNothing tries to delete a whole manifest, and then its namespace, and checks that the cluster runs on.
func prunesNothing(t *testing.T, w *harness.World, manifest harness.Manifest, refused ...string) {
	t.Helper()
	// Its budget allows every eviction, so only protection keeps the pods.
	app := w.App("shop", 1, 0, corev1.PodSpec{})
	pods, inAzure, since := app.PodNames(), w.Resources(), w.Mark()
	machines := len(harness.List[clusterv1.MachineList](w).Items)
	requireUntouched := func(t *testing.T, w *harness.World) {
		require.Empty(t, w.Writes("", "").After(since).Lines())
		require.Equal(t, inAzure, w.Resources())
		require.Equal(t, pods, app.PodNames())
		remaining := harness.List[clusterv1.MachineList](w).Items
		require.Len(t, remaining, machines)
		for _, machine := range remaining {
			require.Zero(t, machine.DeletionTimestamp, machine.Name)
			require.False(t, w.Node(machine).Spec.Unschedulable, machine.Name)
		}
	}

	step(t, w, "a prune of the whole manifest is refused", func(t *testing.T, w *harness.World) {
		w.WaitDeletable("CapstanCluster", "", false)
		output, err := w.TryKubectl(manifest.YAML(), "delete", "--wait=false", "--cascade=foreground", "-f", "-")
		require.Error(t, err)
		assert.Equal(t, len(refused), strings.Count(output, "is protected"), output)
		for _, resource := range refused {
			assert.Regexp(t, resource+`\..* is protected.*label capstan.cluster.x-k8s.io/protect`, output)
		}
		w.Resync()
		requireUntouched(t, w)
	})
	step(t, w, "the label protects a namespace", func(_ *testing.T, w *harness.World) {
		w.Patch("Namespace", w.Namespace, protect(`"true"`))
		w.WaitDeletable("Namespace", w.Namespace, false)
		w.Patch("Namespace", w.Namespace, protect("null"))
	})
	step(t, w, "a namespace that is deleted anyway takes nothing of the cluster", func(t *testing.T, w *harness.World) {
		w.Kubectl("", "delete", "namespace", w.Namespace, "--wait=false")
		w.WaitCondition("Namespace", w.Namespace, string(corev1.NamespaceDeletionContentFailure), "cannot finish deleting")
		w.WaitCondition("CapstanCluster", "", clusterv1.PausedCondition, "True", "namespace")
		requireUntouched(t, w)
		require.True(t, w.Exists("Secret", "-kubeconfig"))
	})
	step(t, w, "without the label the deletion goes on", func(_ *testing.T, w *harness.World) {
		w.Patch("Cluster", "", protect("null"))
		w.WaitEmpty()
	})
}

func TestAProtectedAKSCluster(t *testing.T) {
	w := newWorld(t, "protect-aks")
	manifest := w.Generate("aks", 1).Edit("Cluster", "", protect(`"true"`))
	w.Apply(manifest.Plus(w.AKSPool("old", 1)))
	w.WaitMachines("-system", 1)
	w.WaitMachines("-workers", 1)
	w.WaitMachines("-old", 1)

	step(t, w, "false on either object of a pool lets both go", func(t *testing.T, w *harness.World) {
		assert.Contains(t, w.WaitDeletable("MachinePool", "-old", false), infrav1.ProtectLabel+"=false")
		w.Patch("AKSMachinePool", "-old", protect(`"false"`))
		w.WaitDeletable("MachinePool", "-old", true)
		w.Patch("AKSMachinePool", "-old", protect("null"))
		w.WaitDeletable("MachinePool", "-old", false)

		w.Patch("MachinePool", "-old", protect(`"false"`))
		w.WaitDeletable("AKSMachinePool", "-old", true)
		w.Delete("MachinePool", "-old")
		w.WaitGone("MachinePool", "-old")
		require.Empty(t, w.ResourcesMatching("/agentPools/old"))
	})
	prunesNothing(t, w, manifest, "clusters", "capstanclusters", "akscontrolplanes", "machinepools", "aksmachinepools", "machinepools", "aksmachinepools")
}

func TestAProtectedClusterOfVMs(t *testing.T) {
	w := newWorld(t, "protect-vms")
	manifest := w.Generate("machineset", 1).Edit("Cluster", "", protect(`"true"`))
	w.Apply(manifest)
	first := w.WaitMachines("-workers", 1)[0]

	step(t, w, "machines are still replaced", func(_ *testing.T, w *harness.World) {
		w.Delete("Machine", first.Name)
		w.WaitGone("Machine", first.Name)
		w.WaitMachines("-workers", 1)
		w.WaitReady("CapstanMachineSet", "-workers")
	})
	prunesNothing(t, w, manifest, "clusters", "capstanclusters", "kubeadmcontrolplanes", "machinepools", "capstanmachinesets")
}
