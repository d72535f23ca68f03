package aksmachinepool

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
)

const anHourOfRespect = "{deletion: {podDisruptionBudgets: IgnoreAfter, ignoreAfterSeconds: 3600}}"

// requireAnHourOfRespect follows a drain from when a budget blocks it, across a restart, to its deadline.
func (r *rig) requireAnHourOfRespect(pool string) {
	r.Helper()
	r.until(pool, infrav1.DeletingCondition, "PodDisruptionBudget shop/web blocks", "overridden at")
	shown, pods := r.says(pool, infrav1.DeletingCondition), r.guest.Pods()
	r.writes()
	r.restart()
	r.clock.Step(50 * time.Minute)
	r.passes(2)
	require.Equal(r, shown, r.says(pool, infrav1.DeletingCondition))
	require.Equal(r, pods, r.guest.Pods())
	require.Empty(r, r.writes())
	require.NotContains(r, r.events(), "Overrode")

	r.clock.Step(10 * time.Minute)
	r.pass()
	require.Contains(r, r.events(), "Warning PodDisruptionBudgetOverridden Overrode PodDisruptionBudget shop/web")
}

func TestAScaleDownKeepsItsDeadline(t *testing.T) {
	r := runningRig(t, 1, anHourOfRespect)
	r.guest.Guard(r.node(r.machines("workers")[0]).Name)
	r.scale("workers", 0)
	r.requireAnHourOfRespect("workers")
	r.requireReady("workers")
	assert.Equal(t, []string{"POST deleteMachines"}, r.writes())
}

func TestAReplacementKeepsItsDeadline(t *testing.T) {
	r := runningRig(t, 1, anHourOfRespect)
	r.guest.Guard(r.node(r.machines("workers")[0]).Name)
	r.edit("workers", "{machine: {vmSize: Standard_D8s_v5}}")
	r.requireAnHourOfRespect("workers")
	r.requireReady("workers")
	assert.Equal(t, []string{"DELETE workers ignoring budgets"}, r.writes())
}

func TestTheLastSystemPoolWaitsForOneThatWorks(t *testing.T) {
	r := runningRig(t, 0, "")
	r.edit("system", anHourOfRespect)
	last := r.machines("system")[0]
	r.guest.Guard(r.node(last).Name)
	r.remove(r.pool("system"))
	r.until("system", infrav1.DeletingCondition, infrav1.LastSystemPoolReason)

	r.fault(azuresim.Fault{Method: "PUT", Path: "/agentPools/next", Effect: azuresim.FailOperation, Code: "AllocationFailed"})
	r.addPool("next", 1, "mode: System")
	r.until("next", infrav1.ReadyCondition, "AllocationFailed")
	r.clock.Step(2 * time.Hour)
	r.passes(2)
	require.Contains(t, r.says("system", infrav1.DeletingCondition), infrav1.LastSystemPoolReason)
	require.False(t, r.node(last).Spec.Unschedulable)

	r.sim.ClearFaults("")
	r.clock.Step(r.SyncPeriod)
	r.requireReady("next")
	r.requireAnHourOfRespect("system")
	r.requireGone("system")
	assert.Equal(t, []string{"DELETE system ignoring budgets"}, r.writes())
}

func TestAForegroundPruneThatIsSeenFromBelowTouchesNothing(t *testing.T) {
	for name, seenDeleted := range map[string]int{"one Machine": 1, "all Machines": 2} {
		t.Run(name, func(t *testing.T) {
			r := runningRig(t, 0, "")
			r.scale("system", 2)
			r.requireReady("system")
			r.writes()

			machinePool, machines := &clusterv1.MachinePool{ObjectMeta: meta("system")}, r.machines("system")
			r.remove(machinePool)
			for _, machine := range machines[:seenDeleted] {
				r.remove(&machine)
			}
			r.Client.Client = interceptor.NewClient(r.api, interceptor.Funcs{
				Get: func(ctx context.Context, api client.WithWatch, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
					err := api.Get(ctx, key, object)
					if _, lags := object.(*clusterv1.MachinePool); lags {
						object.SetDeletionTimestamp(nil)
					}
					return err
				},
			})
			r.pass()
			assert.False(t, r.node(machines[0]).Spec.Unschedulable)
			assert.Empty(t, r.writes())
		})
	}
}

func TestTheMachinesOfADeletedNamespaceAreNotReplaced(t *testing.T) {
	r := runningRig(t, 0, "")
	going := &corev1.Namespace{}
	require.NoError(t, r.api.Get(t.Context(), client.ObjectKey{Name: namespace}, going))
	going.Finalizers = []string{"example.com/content"}
	require.NoError(t, r.api.Update(t.Context(), going))
	r.remove(going)
	r.remove(&r.machines("system")[0])

	r.until("system", infrav1.ReadyCondition, "False Deleting")
	assert.Empty(t, r.writes())
}

func TestAClusterThatMissesItsProbesIsNotWaitedFor(t *testing.T) {
	r := runningRig(t, 1, "")
	machine := r.machines("workers")[0]
	r.guest.Health.LastProbeTime, r.guest.Health.ConsecutiveFailures = r.clock.Now(), 2
	r.scale("workers", 0)
	r.until("workers", infrav1.DeletingCondition, infrav1.WorkloadUnreachableReason)
	assert.False(t, r.node(machine).Spec.Unschedulable, "the cluster was called")
	assert.Empty(t, r.writes())

	r.guest.Health.ConsecutiveFailures = 0
	r.requireReady("workers")
}

func TestOrphanReopensTheNodeOfAStuckScaleDown(t *testing.T) {
	r := runningRig(t, 1, "deletion: {azureResources: Orphan}")
	machine := r.machines("workers")[0]
	r.guest.Guard(r.node(machine).Name)
	r.scale("workers", 0)
	r.until("workers", infrav1.DeletingCondition, "shop/web")
	require.True(t, r.node(machine).Spec.Unschedulable)

	r.remove(r.pool("workers"))
	r.requireGone("workers")
	assert.False(t, r.node(machine).Spec.Unschedulable)
	assert.Empty(t, r.writes())
}

func TestAMachineThatFailsItsHealthCheckIsReplaced(t *testing.T) {
	r := runningRig(t, 2, "")
	before := r.machines("workers")
	r.patch(&clusterv1.Machine{}, before[0].Name, `status: {conditions: [{type: HealthCheckSucceeded, status: "False"}, {type: OwnerRemediated, status: "False"}]}`)
	r.requireReady("workers")
	assert.Equal(t, []string{"POST deleteMachines", "PUT workers"}, r.writes())
	assert.Nil(t, r.node(before[0]))
	assert.NotNil(t, r.node(before[1]))
	assert.Len(t, r.pool("workers").Spec.ProviderIDList, 2)
}
