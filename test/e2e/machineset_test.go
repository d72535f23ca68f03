//go:build e2e

package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/harness"
)

func TestMachineSet(t *testing.T) {
	w := newWorld(t, "set")
	manifest := w.Generate("machineset", 2).Without("MachineHealthCheck", "")

	step(t, w, "stamps each machine once, across a restart", func(t *testing.T, w *harness.World) {
		w.Apply(manifest)
		w.Until("the first machine", func() bool { return len(setMembers(w, "-workers")) > 0 })
		w.RestartManager()
		machines := waitSet(w, "-workers", 2, anyMember)

		require.Len(t, w.ResourcesMatching("/virtualMachines/.*-workers-"), 2)
		require.Empty(t, w.Writes("DELETE", "").Lines())
		require.Equal(t, "Aligned", w.Field(setAvailabilityID(w, "-workers"), "sku", "name"))
		require.Equal(t, metav1.ConditionTrue, w.Condition(machineSet, "-workers", "AvailabilitySetReady").Status)
		require.ElementsMatch(t, []string{machines[0].Spec.ProviderID, machines[1].Spec.ProviderID},
			harness.Get[infrav1.CapstanMachineSet](w, "-workers").Spec.ProviderIDList)
		require.Equal(t, "Cluster", harness.Get[infrav1.CapstanMachineTemplate](w, "-workers").OwnerReferences[0].Kind)
	})
	step(t, w, "tags change in place", setIsRetagged)
	step(t, w, "swapping and pruning the template rolls within the bounds", setSwapsItsTemplate)
	step(t, w, "a rollout that never becomes ready keeps the old machines", setSurvivesABadRollout)
	step(t, w, "machines that are added after the join token has lapsed join", setOutlivesItsToken)
	step(t, w, "scales down in order with no template and no bootstrap data", setShrinksWithoutItsSources)
	step(t, w, "a lost availability set is made again", setRemakesItsAvailabilitySet)

	step(t, w, "foreground deletion respects budgets and needs no template", func(t *testing.T, w *harness.World) {
		app := w.PinnedApp("shop", w.WaitMachines("-workers", 1)...)
		pods, since := app.PodNames(), w.Mark()
		w.Delete("CapstanMachineTemplate", "-b")
		w.Delete("KubeadmConfig", "-workers")
		w.Delete("MachinePool", "-workers", harness.Foreground)
		w.WaitCondition(machineSet, "-workers", "Deleting", infrav1.BlockedByPodDisruptionBudgetReason, app.Budget, pods[0])
		w.RestartManager()
		require.Equal(t, pods, app.PodNames())
		require.Empty(t, w.Writes("", "").After(since).Lines())

		w.Patch(machineSet, "-workers", "spec: {deletion: {podDisruptionBudgets: Ignore}}")
		w.WaitGone("MachinePool", "-workers")
		require.Empty(t, w.ResourcesMatching("-workers"))
	})

	step(t, w, "preservation has logged nothing, since no machine asked for it", func(t *testing.T, w *harness.World) {
		for line := range strings.Lines(sandbox.ManagerLog()) {
			if strings.Contains(line, w.Namespace) {
				require.NotRegexp(t, `controller\W+preserv`, line)
			}
		}
	})
}

func setIsRetagged(t *testing.T, w *harness.World) {
	names := setMemberNames(w, "-workers")
	disk := w.ID("Microsoft.Compute/disks", names[0]+"_OSDisk")
	w.Patch("CapstanCluster", "", "spec: {tags: {env: test}}")
	w.Patch(machineSet, "-workers", "spec: {tags: {team: search}}")
	w.WaitField(disk, "test", "tags", "env")
	w.WaitField(disk, "search", "tags", "team")
	w.Patch(machineSet, "-workers", "spec: {tags: null}")
	w.WaitField(disk, "", "tags", "team")
	require.Equal(t, names, setMemberNames(w, "-workers"))
}

// setOutlivesItsToken holds only the bootstrap config, so that the machine is sure to come before the new token.
func setOutlivesItsToken(t *testing.T, w *harness.World) {
	w.Patch("KubeadmConfig", "-workers", "metadata: {annotations: {"+clusterv1.PausedAnnotation+": ''}}")
	w.WaitCondition("KubeadmConfig", "-workers", clusterv1.PausedCondition, "True")
	require.NoError(t, w.Workload().DeleteAllOf(w.Ctx, &corev1.Secret{}, client.InNamespace(metav1.NamespaceSystem),
		client.MatchingFields{"type": string(corev1.SecretTypeBootstrapToken)}))
	since := w.Mark()
	w.Scale("MachinePool", "-workers", 3)
	w.WaitCondition(machineSet, "-workers", "Ready", "False", "join token")
	require.Empty(t, w.Writes("PUT", "").After(since).Lines())

	w.Patch("KubeadmConfig", "-workers", "metadata: {annotations: {"+clusterv1.PausedAnnotation+": null}}")
	waitSet(w, "-workers", 3, anyMember)
}

func setSwapsItsTemplate(t *testing.T, w *harness.World) {
	history := recordMachines(w)
	w.Patch(machineSet, "-workers", "spec: {templateRef: {name: $NAME-b}}")
	w.Delete("CapstanMachineTemplate", "-workers")
	w.WaitCondition(machineSet, "-workers", "TemplateAvailable", "False NotFound")
	w.Apply(setTemplate(w, "b", "{vmSize: standard_d2s_v5}"))
	waitSet(w, "-workers", 2, func(m infrav1.CapstanMachine) bool { return m.Spec.VMSize == "standard_d2s_v5" })

	most, fewestReady := history.extremes(w, "-workers")
	require.Equal(t, 3, most)
	require.Equal(t, 2, fewestReady)
}

func setSurvivesABadRollout(t *testing.T, w *harness.World) {
	old := setMemberNames(w, "-workers")
	w.Sim(http.MethodPost, "/sim/boot-rules", `{"cluster": "$NAME", "name": "-workers-", "effect": "never-join"}`)
	w.Apply(setTemplate(w, "bad", "{vmSize: Standard_D8s_v5}"))
	w.Patch(machineSet, "-workers", "spec: {templateRef: {name: $NAME-bad}}")
	w.WaitCondition(machineSet, "-workers", "Ready", "False RollingOut", "has no ready Node")
	w.WaitCondition(machineSet, "-workers", "RollingOut", "True")
	w.Resync()
	require.Len(t, setMembers(w, "-workers"), 3)
	require.Subset(t, setMemberNames(w, "-workers"), old)

	w.Sim(http.MethodPost, "/sim/boot-rules", `{"cluster": "$NAME", "name": "-workers-", "effect": "none"}`)
	w.Patch(machineSet, "-workers", "spec: {templateRef: {name: $NAME-b}}")
	waitSet(w, "-workers", 2, anyMember)
	require.Equal(t, old, setMemberNames(w, "-workers"))
	w.WaitCondition(machineSet, "-workers", "RollingOut", "False")
}

func setShrinksWithoutItsSources(t *testing.T, w *harness.World) {
	w.Scale("MachinePool", "-workers", 4)
	waitSet(w, "-workers", 4, anyMember)
	members := setMembers(w, "-workers")
	marked, broken, kept := members[0], members[1], members[2]
	w.Patch("Machine", marked.Name, `metadata: {annotations: {cluster.x-k8s.io/delete-machine: ""}}`)
	w.SetNodeReady(broken.Spec.ProviderID, false)
	w.WaitCondition("Machine", broken.Name, clusterv1.MachineNodeReadyCondition, "False")
	waitReadyReplicas(w, "-workers", 3)

	w.Delete("CapstanMachineTemplate", "-b")
	w.Delete("KubeadmConfig", "-workers")
	w.WaitGone("Secret", "-workers")
	w.RestartManager()
	for i, gone := range []string{marked.Name, broken.Name, members[3].Name} {
		w.Scale("MachinePool", "-workers", 3-i)
		w.WaitGone("CapstanMachine", gone)
		require.Len(t, setMembers(w, "-workers"), 3-i)
	}
	w.WaitReady(machineSet, "-workers")
	w.Until("the MachinePool to follow", func() bool { return len(harness.Get[clusterv1.MachinePool](w, "-workers").Spec.ProviderIDList) == 1 })

	// The last machine is condemned, and must stay for as long as nothing could replace it.
	since := w.Mark()
	w.Scale("MachinePool", "-workers", 2)
	w.WaitCondition(machineSet, "-workers", "Ready", "False WaitingForTemplate", w.Name+"-b")
	w.Eventually("OwnerRemediated to be set", func() error {
		machine := harness.Get[clusterv1.Machine](w, kept.Name)
		conditions.Set(machine, metav1.Condition{Type: clusterv1.MachineOwnerRemediatedCondition, Status: metav1.ConditionFalse, Reason: "Test"})
		return w.Client.Status().Update(w.Ctx, machine)
	})
	w.Apply(setTemplate(w, "b", "{vmSize: Standard_D2s_v5}"))
	w.WaitCondition(machineSet, "-workers", "Ready", "False WaitingForBootstrapData", "KubeadmConfig "+w.Name+"-workers")
	require.Empty(t, w.Writes("", "").After(since).Lines())
	require.Nil(t, harness.Get[clusterv1.Machine](w, kept.Name).DeletionTimestamp)

	w.Apply(setBootstrap(w, "workers"))
	// Cluster API has backed off from the missing config, and does not watch one that has no owner yet.
	w.Until("Cluster API to find the new config", func() bool {
		w.Patch("MachinePool", "-workers", "metadata: {annotations: {touched: '"+time.Now().Format(time.RFC3339)+"'}}")
		config := w.Ref("KubeadmConfig", "-workers")
		require.NoError(t, w.Client.Get(w.Ctx, client.ObjectKeyFromObject(config), config))
		return len(config.GetOwnerReferences()) > 0
	})
	waitSet(w, "-workers", 2, func(m infrav1.CapstanMachine) bool { return m.Name != kept.Name })
}

func setRemakesItsAvailabilitySet(t *testing.T, w *harness.World) {
	id := setAvailabilityID(w, "-workers")
	w.Scale("MachinePool", "-workers", 0)
	waitSet(w, "-workers", 0, anyMember)
	w.ARM(http.MethodDelete, id, "")
	w.WaitCondition(machineSet, "-workers", "AvailabilitySetReady", "False AvailabilitySetMissing")

	lift := w.Fault(azuresim.Fault{Method: "PUT", Path: "/availabilitySets/", Effect: "reject", Status: 403, Code: "RequestDisallowedByPolicy"})
	w.Scale("MachinePool", "-workers", 1)
	w.WaitCondition(machineSet, "-workers", "Ready", "False", "RequestDisallowedByPolicy")
	require.Empty(t, setMembers(w, "-workers"), "no machine is made without its availability set")

	lift()
	waitSet(w, "-workers", 1, anyMember)
	w.WaitCondition(machineSet, "-workers", "AvailabilitySetReady", "True")
	require.Equal(t, "3", w.Field(id, "properties", "platformFaultDomainCount"))
}
