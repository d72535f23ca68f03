//go:build e2e

package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/harness"
)

const smallMachine = "machine: {vmSize: Standard_D2s_v5}"

func TestMachineSetRefusesBadManifests(t *testing.T) {
	w := newWorld(t, "badset")
	for spec, fix := range map[string]string{
		"{" + smallMachine + ", templateRef: {name: a}}":                             "exactly one of templateRef and machine",
		"{placement: Zones}":                                                         "exactly one of templateRef and machine",
		"{machine: {vmSize: Standard_D2s_v5, spot: {}}, placement: AvailabilitySet}": "placement: Zones",
		"{" + smallMachine + ", rollout: {maxSurge: 0}}":                             "raise one of them",
		"{" + smallMachine + ", rollout: {maxSurge: 0%, maxUnavailable: 0}}":         "raise one of them",
		"{" + smallMachine + ", rollout: {maxSurge: lots}}":                          "a percentage such as 25%",
		"{" + smallMachine + ", rollout: {maxUnavailable: -1}}":                      "a number from 0",
		"{" + smallMachine + ", deletion: {podDisruptionBudgets: IgnoreAfter}}":      "set ignoreAfterSeconds",
	} {
		_, err := w.DryRun(setPool(w, "a", 1, spec).Only(machineSet, ""))
		require.ErrorContains(t, err, fix, spec)
	}
}

func TestMachineSetPlacement(t *testing.T) {
	w := newWorld(t, "zones")
	zonal := setPool(w, "zonal", 3, "{"+smallMachine+", placement: Zones, rollout: {maxSurge: 100%}}")
	perZone := func(w *harness.World) map[string]int {
		counts := map[string]int{}
		for _, member := range setMembers(w, "-zonal") {
			counts[w.Field(w.ID("Microsoft.Compute/virtualMachines", member.Name), "zones")]++
		}
		return counts
	}

	step(t, w, "spreads over the region's zones", func(t *testing.T, w *harness.World) {
		w.Apply(w.Generate("machineset", 0).Plus(zonal))
		waitSet(w, "-zonal", 3, anyMember)
		w.WaitReady(machineSet, "-workers")
		require.Equal(t, map[string]int{"[1]": 1, "[2]": 1, "[3]": 1}, perZone(w))
		require.Empty(t, w.ResourcesMatching("/availabilitySets/.*-set$"))
	})

	step(t, w, "a dry run says what a change will do", func(t *testing.T, w *harness.World) {
		plan := func(patch string) string {
			output, err := w.DryRun(zonal.Only(machineSet, "").Edit(machineSet, "", patch))
			require.NoError(t, err)
			return output
		}
		require.NotContains(t, plan("spec: {machine: {vmSize: standard_d2s_v5}}"), "Warning")
		require.Contains(t, plan("spec: {machine: {vmSize: Standard_D4s_v5}}"), "replaces 3 nodes. They are drained under podDisruptionBudgets: Respect")
		require.Contains(t, plan("spec: {machine: null, templateRef: {name: later}}"), "replaces 3 nodes, once CapstanMachineTemplate later exists")
		require.Contains(t, plan("spec: {placement: AvailabilitySet}"), "Zones dropped: 1, 2, 3")
		require.Contains(t, plan("spec: {deletion: {podDisruptionBudgets: Ignore}}"), "weakens the policy for 3 nodes")
	})

	step(t, w, "refuses what Azure would, before any write", setRefusesImpossiblePlacements)

	step(t, w, "a dropped zone, a version and a bootstrap config each roll", func(t *testing.T, w *harness.World) {
		w.Patch("MachinePool", "-zonal", `spec: {replicas: 2, failureDomains: ["1", "3"]}`)
		waitSet(w, "-zonal", 2, func(m infrav1.CapstanMachine) bool { return m.Spec.Zone != "2" })
		require.Equal(t, map[string]int{"[1]": 1, "[3]": 1}, perZone(w))

		w.Patch("MachinePool", "-zonal", "spec: {template: {spec: {version: v1.35.0}}}")
		w.WaitCondition(machineSet, "-zonal", "Ready", "False AheadOfControlPlane")
		w.Patch("MachinePool", "-zonal", "spec: {template: {spec: {version: v1.34.1}}}")
		waitSet(w, "-zonal", 2, func(m infrav1.CapstanMachine) bool { return m.Spec.Version == "v1.34.1" })

		w.Apply(setBootstrap(w, "next"))
		w.Patch("MachinePool", "-zonal", "spec: {template: {spec: {bootstrap: {configRef: {name: $NAME-next}}}}}")
		waitSet(w, "-zonal", 2, func(m infrav1.CapstanMachine) bool { return m.Spec.BootstrapDataSecretName == w.Name+"-next" })
	})

	step(t, w, "a scale-down waits for a budget until the policy's deadline", func(t *testing.T, w *harness.World) {
		app := w.PinnedApp("shop", w.WaitMachines("-zonal", 2)...)
		w.Scale("MachinePool", "-zonal", 1)
		w.WaitCondition(machineSet, "-zonal", "Ready", "False ScalingDown", app.Budget)
		w.WaitCondition(machineSet, "-zonal", "Deleting", "False BlockedByPodDisruptionBudget", app.Budget)
		require.Len(t, app.Pods(), 2)
		w.Patch(machineSet, "-zonal", "spec: {deletion: {podDisruptionBudgets: IgnoreAfter, ignoreAfterSeconds: 3}}")
		waitSet(w, "-zonal", 1, anyMember)
		app.DeleteBudget()
	})

	step(t, w, "Orphan leaves the VM, its Node and its pods", func(t *testing.T, w *harness.World) {
		machine := w.WaitMachines("-zonal", 1)[0]
		app := w.PinnedApp("stays", machine)
		pods, since := app.PodNames(), w.Mark()
		w.Patch(machineSet, "-zonal", "spec: {deletion: {azureResources: Orphan}}")
		w.HoldRestarts(func() {
			w.Delete("MachinePool", "-zonal")
			w.WaitEvent("Orphaned "+machineSet, "VM "+machine.Name)
		})
		w.WaitGone("MachinePool", "-zonal")
		w.WaitGone("Machine", machine.Name)
		require.Empty(t, w.Writes("", "").After(since).Lines())
		require.False(t, w.Node(machine).Spec.Unschedulable)
		require.Equal(t, pods, app.PodNames())
	})

	step(t, w, "an ordinary health check has machines replaced, or preserved if they ask", func(t *testing.T, w *harness.World) {
		w.Patch("MachineHealthCheck", "-workers", promptChecks)
		w.Patch("MachineHealthCheck", "-workers", "spec: {remediation: null}")
		w.Scale("MachinePool", "-workers", 2)
		machines := waitSet(w, "-workers", 2, anyMember)
		kept, doomed := machines[0], machines[1]
		askToPreserve(w, kept, "now")
		w.SetNodeReady(kept.Spec.ProviderID, false)
		w.SetNodeReady(doomed.Spec.ProviderID, false)
		w.WaitGone("Machine", doomed.Name)
		waitPreserved(w, kept, "True PreservedFailed")

		w.SetNodeReady(kept.Spec.ProviderID, true)
		waitPreserved(w, kept, "True PreservedHealthy")
		w.Scale("MachinePool", "-workers", 1)
		waitSet(w, "-workers", 1, func(m infrav1.CapstanMachine) bool { return m.Name == kept.Name })
		require.False(t, w.Node(kept).Spec.Unschedulable)
		require.Equal(t, metav1.ConditionTrue, w.Condition("Machine", kept.Name, clusterv1.MachineOwnerRemediatedCondition).Status)
	})

	step(t, w, "a Machine whose CapstanMachine is deleted is replaced, and the Cluster's deletion leaves nothing", func(t *testing.T, w *harness.World) {
		first := w.Machines("-workers")[0]
		w.Delete("CapstanMachine", first.Name)
		waitSet(w, "-workers", 1, func(m infrav1.CapstanMachine) bool { return m.Name != first.Name })
		require.False(t, w.Exists("Machine", first.Name))

		w.Delete(clusterv1.ClusterKind, "")
		w.WaitEmpty()
	})
}

func setRefusesImpossiblePlacements(t *testing.T, w *harness.World) {
	inSet := "{" + smallMachine + ", placement: AvailabilitySet}"
	w.ARM(http.MethodPut, setAvailabilityID(w, "-abroad"), `{"location": "northeurope", "sku": {"name": "Aligned"},
		"tags": {"capstan-cluster": "$NAMESPACE/$NAME"}, "properties": {"platformFaultDomainCount": 2, "platformUpdateDomainCount": 5}}`)
	since := w.Mark()
	w.Apply(setTemplate(w, "spot", "{vmSize: Standard_D2s_v5, spot: {}}").Plus(
		setPool(w, "spot", 1, "{templateRef: {name: $NAME-spot}, placement: AvailabilitySet}"),
		setPool(w, "both", 1, inSet).Edit("MachinePool", "", `spec: {failureDomains: ["1"]}`),
		setPool(w, "huge", 201, inSet),
		setPool(w, "nowhere", 1, "{"+smallMachine+"}").Edit("MachinePool", "", `spec: {failureDomains: ["7"]}`),
		setPool(w, "typo", 1, "{machine: {vmSize: Standard_D2_v99}}"),
		setPool(w, "abroad", 1, inSet),
	))
	refusals := map[string][]string{
		"-spot":    {"PlacementRefused", "Spot"},
		"-both":    {"PlacementRefused", "never both"},
		"-huge":    {"PlacementRefused", "at most 200"},
		"-nowhere": {"PlacementRefused", `zone "7"`},
		"-typo":    {"VMSizeUnknown", "Standard_D2_v99"},
		"-abroad":  {"AvailabilitySetMismatch", "northeurope", "westeurope"},
	}
	for name, texts := range refusals {
		w.WaitCondition(machineSet, name, "Ready", texts...)
		require.Empty(t, setMembers(w, name))
	}
	w.WaitCondition(machineSet, "-abroad", "AvailabilitySetReady", "False")
	require.Empty(t, w.Writes("", "").After(since).Lines())

	for name := range refusals {
		w.Delete("MachinePool", name)
	}
	for name := range refusals {
		w.WaitGone("MachinePool", name)
	}
}
