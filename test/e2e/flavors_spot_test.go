//go:build e2e

package e2e

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/workload"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/harness"
)

// backdateUnready makes it seem that a Node has been unready for a while, so that the flavors' own timeouts can be tested.
func backdateUnready(w *harness.World, machine clusterv1.Machine, age time.Duration) {
	w.T.Helper()
	w.Until(machine.Name+" to be unready", func() bool { return !workload.Ready(w.Node(machine)) })
	w.Eventually("the Node to be edited", func() error {
		node := w.Node(machine)
		i := slices.IndexFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady })
		node.Status.Conditions[i].LastTransitionTime = metav1.NewTime(time.Now().Add(-age))
		return w.Workload().Status().Update(w.Ctx, node)
	})
}

func waitHealthCheck(w *harness.World, name string, expected, healthy int32) {
	w.T.Helper()
	w.Until("the counts of the health check "+name, func() bool {
		status := harness.Get[clusterv1.MachineHealthCheck](w, name).Status
		return ptr.Equal(status.ExpectedMachines, &expected) && ptr.Equal(status.CurrentHealthy, &healthy)
	})
}

func requireNoneReplaced(w *harness.World) {
	w.T.Helper()
	require.Empty(w.T, harness.List[infrav1.CapstanRemediationList](w).Items)
	for _, machine := range harness.List[clusterv1.MachineList](w).Items {
		require.Nil(w.T, machine.DeletionTimestamp, machine.Name)
	}
	require.Len(w.T, w.ResourcesMatching("/virtualMachines/[^/]*$"), 3)
	require.Empty(w.T, w.Writes("DELETE", "").Lines())
}

// The other flavors have the same health checks, as test/assets shows.
func TestFlavorSpot(t *testing.T) {
	w := newWorld(t, "flavor-spot")
	const overdue = 31 * time.Minute
	var workers []clusterv1.Machine

	step(t, w, "all machines join and wait for the cloud provider", func(t *testing.T, w *harness.World) {
		w.Sim(http.MethodPost, "/sim/boot-rules", `{"cluster": "$NAME", "effect": "join-uninitialized"}`)
		w.Apply(w.Generate("machineset-spot", 2))
		nodes, api := &corev1.NodeList{}, w.Workload()
		w.Until("three Nodes", func() bool { return api.List(w.Ctx, nodes) == nil && len(nodes.Items) == 3 })
		for _, node := range nodes.Items {
			require.Empty(t, node.Spec.ProviderID)
			require.False(t, workload.Ready(&node))
		}
		waitHealthCheck(w, "-control-plane", 1, 0)
		waitHealthCheck(w, "-workers", 2, 0)
		requireNoneReplaced(w)
	})

	step(t, w, "a Node may then wait nearly half an hour for the CNI", func(t *testing.T, w *harness.World) {
		w.Sim(http.MethodPost, "/sim/add-ons", `{"cluster": "$NAME", "addOn": "cloud-provider"}`)
		w.Until("each Machine to find its Node", func() bool {
			return !slices.ContainsFunc(harness.List[clusterv1.MachineList](w).Items, func(m clusterv1.Machine) bool { return !m.Status.NodeRef.IsDefined() })
		})
		workers = w.Machines("-workers")
		patient := []clusterv1.Machine{harness.List[clusterv1.MachineList](w, controlPlaneOnly).Items[0], workers[0]}
		for _, machine := range patient {
			backdateUnready(w, machine, 20*time.Minute)
		}
		// The verdict on this one shows that the check has seen the others' ages.
		backdateUnready(w, workers[1], overdue)
		w.WaitCondition("Machine", workers[1].Name, clusterv1.MachineHealthCheckSucceededCondition, "False")
		for _, machine := range patient {
			require.NotEqual(t, metav1.ConditionFalse, w.Condition("Machine", machine.Name, clusterv1.MachineHealthCheckSucceededCondition).Status)
		}
		backdateUnready(w, workers[1], 0)

		w.Sim(http.MethodPost, "/sim/add-ons", `{"cluster": "$NAME", "addOn": "cni"}`)
		w.WaitCondition("Cluster", "", clusterv1.ClusterAvailableCondition, "True")
		waitHealthCheck(w, "-control-plane", 1, 1)
		waitHealthCheck(w, "-workers", 2, 2)
		requireNoneReplaced(w)
	})

	step(t, w, "the workers are Spot VMs in different zones", func(t *testing.T, w *harness.World) {
		for _, worker := range workers {
			require.Equal(t, "Spot", w.Field(vmIDOf(worker), "properties", "priority"))
			require.Equal(t, "Delete", w.Field(vmIDOf(worker), "properties", "evictionPolicy"))
		}
		require.NotEqual(t, w.Field(vmIDOf(workers[0]), "zones"), w.Field(vmIDOf(workers[1]), "zones"))
	})

	step(t, w, "an outage of all workers replaces none", func(_ *testing.T, w *harness.World) {
		for _, worker := range workers {
			w.SetNodeReady(worker.Spec.ProviderID, false)
		}
		for _, worker := range workers {
			w.WaitCondition("Machine", worker.Name, clusterv1.MachineNodeReadyCondition, "False")
		}
		for _, worker := range workers {
			backdateUnready(w, worker, overdue)
		}
		for _, worker := range workers {
			w.WaitCondition("Machine", worker.Name, clusterv1.MachineHealthCheckSucceededCondition, "False")
		}
		w.WaitCondition("MachineHealthCheck", "-workers", clusterv1.MachineHealthCheckRemediationAllowedCondition, "False TooManyUnhealthy")
		w.Resync()
		requireNoneReplaced(w)
	})

	step(t, w, "one failed worker is replaced", func(_ *testing.T, w *harness.World) {
		w.SetNodeReady(workers[0].Spec.ProviderID, true)
		w.WaitGone("Machine", workers[1].Name)
		workers = append(waitInService(w, 1, workers[0]), workers[0])
	})

	step(t, w, "with no health check, evicted workers are replaced by what Azure has left", func(t *testing.T, w *harness.World) {
		w.Delete("MachineHealthCheck", "-workers")
		w.Patch(machineSet, "-workers", "spec: {fallback: {onDemand: true}}")
		w.Behave(azuresim.Behaviour{FullSpot: ".", FullZones: "/[12]$"})
		app := w.PinnedApp("batch", workers...)
		for _, worker := range workers {
			harness.SimPost(w, "/sim/actions", azuresim.Action{Action: azuresim.Evict, ID: worker.Spec.ProviderID})
		}
		workers = waitSet(w, "-workers", 2, func(m infrav1.CapstanMachine) bool { return m.Spec.Spot == nil && m.Spec.Zone == "3" })
		app.DeleteBudget()
		for _, worker := range workers {
			require.NotEqual(t, "Spot", w.Field(vmIDOf(worker), "properties", "priority"))
		}
		require.Len(t, w.ResourcesMatching("/(virtualMachines|networkInterfaces|disks)/[^/]*-workers-[^/]*$"), 6)
		standIns := int32(0)
		for _, fallback := range harness.Get[infrav1.CapstanMachineSet](w, "-workers").Status.Fallbacks {
			require.True(t, fallback.InPlaceOf.Spot && !fallback.Used.Spot)
			standIns += fallback.Machines
		}
		require.EqualValues(t, 2, standIns)
	})

	step(t, w, "the cluster autoscaler's calls scale it from zero and back", func(t *testing.T, w *harness.World) {
		w.Behave(azuresim.Behaviour{})
		w.Scale("MachinePool", "-workers", 0)
		w.WaitMachines("-workers", 0)
		autoscaleFromZero(t, w)
	})
	step(t, w, "is deleted", deleteFlavorCluster)
}
