//go:build e2e

package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/harness"
)

const orphanEverything = "spec: {deletion: {azureResources: Orphan}}"

func pruneManifest(w *harness.World, manifest harness.Manifest, flags ...string) {
	w.Kubectl(manifest.YAML(), append([]string{"delete", "--wait=false", "--ignore-not-found", "-f", "-"}, flags...)...)
}

func TestAnOrphanedAKSClusterIsTakenBack(t *testing.T) {
	w := newWorld(t, "prune")
	manifest := w.Generate("aks", 2)
	protected := manifest.Edit("CapstanCluster", "", orphanEverything)
	w.Apply(protected)
	workers := w.WaitMachines("-workers", 2)
	w.WaitMachines("-system", 1)
	// Its budget allows every eviction, so only Orphan keeps the pods.
	app := w.App("shop", 2, 0, corev1.PodSpec{})
	pods, inAzure, since := app.PodNames(), w.Resources(), w.Mark()
	requireUntouched := func(t *testing.T, w *harness.World) {
		require.Empty(t, w.Writes("", "").After(since).Lines())
		require.Equal(t, inAzure, w.Resources())
		require.Equal(t, pods, app.PodNames())
		for _, worker := range workers {
			require.False(t, w.Node(worker).Spec.Unschedulable)
		}
	}

	for _, cascade := range []string{"background", "foreground"} {
		step(t, w, "pruning every object in the "+cascade+" touches nothing", func(t *testing.T, w *harness.World) {
			w.HoldRestarts(func() {
				pruneManifest(w, protected, "--cascade="+cascade)
				w.WaitNoObjects()
				w.WaitEvent("Orphaned CapstanCluster/", "Clusters/"+w.Name)
			})
			requireUntouched(t, w)
		})
		step(t, w, "applying them again takes the cluster back from the "+cascade+" prune", func(t *testing.T, w *harness.World) {
			w.Apply(protected)
			w.WaitMachines("-workers", 2)
			w.WaitReady("AKSMachinePool", "-workers")
			w.WaitReady("AKSControlPlane", "")
			requireUntouched(t, w)
		})
	}
	step(t, w, "without Orphan the same prune deletes it", func(_ *testing.T, w *harness.World) {
		w.Apply(manifest)
		pruneManifest(w, manifest)
		w.WaitEmpty()
	})
}

func TestLeftoversAndALostManagementCluster(t *testing.T) {
	w := newWorld(t, "lost")
	manifest := w.Generate("machineset", 1)
	w.Apply(manifest)
	worker := w.WaitMachines("-workers", 1)[0].Status.NodeRef.Name
	leftovers := func(w *harness.World) string {
		return strings.Join(harness.Get[infrav1.CapstanCluster](w, "").Status.Leftovers, " ")
	}

	step(t, w, "the scan reports what has the mark and no object", func(t *testing.T, w *harness.World) {
		w.PutDisk("stray", w.MarkTag())
		w.Patch("CapstanMachineSet", "-workers", orphanEverything)
		w.Delete("MachinePool", "-workers")
		w.WaitGone("CapstanMachineSet", "-workers")
		w.Until("both leftovers", func() bool {
			found := leftovers(w)
			return strings.Contains(found, "disks/stray") && strings.Contains(found, "virtualMachines/"+worker)
		})
		require.NotContains(t, leftovers(w), "control-plane")
		require.Empty(t, w.Writes(http.MethodDelete, "/(disks|virtualMachines)/").Lines())
	})
	step(t, w, "opting in deletes them, but not a VM that is a Node", func(t *testing.T, w *harness.World) {
		w.Patch("CapstanCluster", "", "spec: {deletion: {leftovers: Delete}}")
		w.Until("the disk to go", func() bool { return !strings.Contains(leftovers(w), "disks/stray") })
		require.Empty(t, w.ResourcesMatching("/disks/stray"))
		require.Empty(t, w.Writes(http.MethodDelete, "/virtualMachines/").Lines())
	})
	step(t, w, "control plane VMs without objects stop a new control plane", func(t *testing.T, w *harness.World) {
		w.Patch("CapstanCluster", "", "spec: {deletion: {azureResources: Orphan, leftovers: null}}")
		since := w.Mark()
		pruneManifest(w, manifest)
		w.WaitNoObjects()
		w.Until("the cluster's Secrets to go", func() bool { return !w.Exists("Secret", "-ca") && !w.Exists("Secret", "-kubeconfig") })

		w.Apply(manifest)
		w.Until("a control plane machine that refuses", func() bool {
			return slices.ContainsFunc(harness.List[infrav1.CapstanMachineList](w).Items, func(machine infrav1.CapstanMachine) bool {
				return w.Condition("CapstanMachine", machine.Name, "Ready").Reason == infrav1.ControlPlaneVMsExistReason
			})
		})
		require.Empty(t, w.Writes("", "").After(since).Lines())
	})
	step(t, w, "leftovers go with the Cluster, and before its network", func(t *testing.T, w *harness.World) {
		since := w.Mark()
		lift := w.Fault(azuresim.Fault{Method: http.MethodDelete, Path: "/virtualMachines/", Effect: azuresim.Hold})
		pruneManifest(w, manifest)
		w.WaitCondition("CapstanCluster", "", "Deleting", "Deleting: leftover VMs", "virtual network")
		require.Empty(t, w.Writes(http.MethodDelete, "Microsoft.Network/").After(since).Lines())
		lift()
		w.WaitEmpty()
	})
}
