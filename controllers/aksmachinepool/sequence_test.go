package aksmachinepool

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/drain"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
	"github.com/capstan-provider/capstan/test/workloadtest"
)

const ignoreBudgets = "{deletion: {podDisruptionBudgets: Ignore}}"

// eitherRemoval runs a test with a pool whose one node is to go: alone, and with the whole pool.
// The test calls start, and is given the write that ends the node.
func eitherRemoval(t *testing.T, spec string, test func(t *testing.T, r *rig, node string, start func(), write string)) {
	t.Parallel()
	t.Run("scale-down", func(t *testing.T) {
		r := runningRig(t, 1, spec)
		test(t, r, r.node(r.machines("workers")[0]).Name, func() { r.scale("workers", 0) }, "POST deleteMachines")
	})
	t.Run("pool deletion", func(t *testing.T) {
		r := runningRig(t, 1, spec)
		test(t, r, r.node(r.machines("workers")[0]).Name, func() { r.remove(r.pool("workers")) }, "DELETE workers")
	})
}

func (r *rig) requireWrite(prefix string) {
	r.Helper()
	r.passes(5)
	writes := r.writes()
	require.Len(r, writes, 1)
	require.Contains(r, writes[0], prefix)
}

func TestAFailedReadSkipsNoDrain(t *testing.T) {
	eitherRemoval(t, ignoreBudgets, func(t *testing.T, r *rig, node string, start func(), write string) {
		r.guest.Guard(node)
		start()
		for _, kind := range []client.ObjectList{&policyv1.PodDisruptionBudgetList{}, &corev1.PodList{}} {
			r.guest.FailLists(kind)
			r.passes(2)
			r.clock.Step(time.Hour)
			r.passes(3)
			require.Empty(t, r.writes(), "%T", kind)
		}
		r.guest.Fail = nil
		r.requireWrite(write)
		assert.Empty(t, r.guest.Pods())
	})
}

func TestAClusterThatStaysUnreachableIsNotDrainedUnderIgnore(t *testing.T) {
	eitherRemoval(t, ignoreBudgets, func(t *testing.T, r *rig, _ string, start func(), write string) {
		r.guest.Disconnected, r.guest.Health.ConsecutiveFailures = true, 4
		start()
		r.until("workers", infrav1.DeletingCondition, infrav1.WorkloadUnreachableReason)
		r.passes(3)
		require.Empty(t, r.writes())

		r.guest.Health.ConsecutiveFailures++
		r.requireWrite(write)
		assert.Contains(t, r.events(), "without seeing their PodDisruptionBudgets")
	})
}

func TestPodsGetTheirGracePeriodLongPastTheDeadline(t *testing.T) {
	eitherRemoval(t, "", func(t *testing.T, r *rig, node string, start func(), write string) {
		r.guest.Guard(node)
		start()
		r.until("workers", infrav1.DeletingCondition, workloadtest.Budget)
		r.clock.Step(time.Hour)
		r.guest.RunSlowPod(node)
		r.edit("workers", ignoreBudgets)
		r.passes(5)
		require.Empty(t, r.writes())

		r.guest.StopPods()
		r.requireWrite(write)
	})
}

func TestTheVolumesOfADeadNodeAreNotWaitedFor(t *testing.T) {
	eitherRemoval(t, "", func(t *testing.T, r *rig, _ string, start func(), _ string) {
		name := r.machines("workers")[0].Name
		r.patch(&clusterv1.Machine{}, name, `status: {conditions: [{type: NodeReady, status: "False", reason: NodeNotReady}]}`)
		start()
		for passes := 0; drain.HasHook(&r.machines("workers")[0]); passes++ {
			require.Less(t, passes, enoughPasses)
			r.pass()
		}
		assert.Contains(t, r.machines("workers")[0].Annotations, clusterv1.ExcludeWaitForNodeVolumeDetachAnnotation)
	})
}

// Azure's own drain would honour the budgets, but not the hook.
func TestAHookKeepsTheDrainOfALostClusterFromAzure(t *testing.T) {
	r := runningRig(t, 1, "")
	name, hook := r.machines("workers")[0].Name, clusterv1.PreTerminateDeleteHookAnnotationPrefix+"/backup"
	r.patch(&clusterv1.Machine{}, name, "metadata: {annotations: {"+hook+": x}}")
	r.guest.Disconnected, r.guest.Health.ConsecutiveFailures = true, 5
	r.remove(r.pool("workers"))
	r.passes(5)
	require.Empty(t, r.writes())

	r.patch(&clusterv1.Machine{}, name, "metadata: {annotations: {"+hook+": null}}")
	r.requireWrite("DELETE workers")
}

func TestANodeThatAzureDoesNotListYetIsDrainedWithItsPool(t *testing.T) {
	r := runningRig(t, 0, "")
	r.guest.Join("new", "azure:///new", map[string]string{agentPoolLabel: "workers"})
	r.guest.Guard("new")
	r.remove(r.pool("workers"))
	r.until("workers", infrav1.DeletingCondition, workloadtest.Budget)
	assert.True(t, r.guest.Node("new").Spec.Unschedulable)
	assert.Empty(t, r.writes())
}

func TestAScaleDownEndsWhenAzureRefillsThePool(t *testing.T) {
	for name, trouble := range map[string]func(*rig){
		"with a restart at every step": (*rig).restart,
		"when polls are refused": func(r *rig) {
			r.sim.ClearFaults("")
			r.fault(azuresim.Fault{Method: "GET", Path: "/operation", Effect: azuresim.Reject, Status: http.StatusForbidden})
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := runningRig(t, 3, "")
			r.sim.SetBehaviour(azuretest.SubscriptionID, azuresim.Behaviour{DeleteMachinesKeepsCount: true})
			r.scale("workers", 2)
			for range enoughPasses {
				trouble(r)
				r.pass()
			}
			assert.Equal(t, []string{"POST deleteMachines", "PUT workers"}, r.writes())
			assert.Contains(t, r.says("workers", infrav1.ReadyCondition), "True")
			assert.NotContains(t, r.pool("workers").Annotations, machineDeletionsAnnotation)
		})
	}
}

func TestAMovedPoolLeavesNothingInMemory(t *testing.T) {
	r := runningRig(t, 1, "")
	pool := r.pool("workers")
	_, found := r.mismatches.Get(pool)
	require.True(t, found)

	r.patch(&infrav1.AKSMachinePool{}, "workers", "metadata: {finalizers: null}")
	r.remove(pool)
	_, err := r.Reconcile(t.Context(), ctrl.Request{NamespacedName: key("workers")})
	require.NoError(t, err)
	_, found = r.mismatches.Get(pool)
	assert.False(t, found)
}
