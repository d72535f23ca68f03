package aksmachinepool

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
)

// eitherAzure runs a test with each answer to the questions that Azure's documentation leaves open.
func eitherAzure(t *testing.T, workers int32, spec string, test func(t *testing.T, r *rig)) {
	t.Parallel()
	for name, behaviour := range map[string]azuresim.Behaviour{
		"the usual answers": {},
		"the other answers": {
			ResetOmittedFields: true, IgnoreAutoscaledCount: true, AKSRefusalsConflict: true, AKSOmitsETags: true, DeleteWaitsForOperations: true,
			ScaleDownOldestFirst: true, IgnoreUnknownMachines: true, CountOmitsSurge: true, StoppedPoolsKeepCount: true, EmptyFirstPage: true, PageSize: 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := runningRig(t, workers, spec)
			r.sim.SetBehaviour(azuretest.SubscriptionID, behaviour)
			test(t, r)
		})
	}
}

func (r *rig) replicas(pool string) int32 {
	machinePool := &clusterv1.MachinePool{}
	require.NoError(r, r.api.Get(r.Context(), key(pool), machinePool))
	return *machinePool.Spec.Replicas
}

func TestLostAnswersAndRestartsRemoveNoMoreThanWasAsked(t *testing.T) {
	eitherAzure(t, 3, "", func(t *testing.T, r *rig) {
		before := r.pool("workers").Spec.ProviderIDList
		r.fault(azuresim.Fault{Method: "POST", Path: "/deleteMachines", Effect: azuresim.LoseResponse, Times: 1})
		r.scale("workers", 2)
		for range 6 {
			r.restart()
			r.pass()
		}
		r.requireReady("workers")
		assert.Equal(t, before[:2], r.pool("workers").Spec.ProviderIDList)
		assert.NotContains(t, r.writes(), "PUT workers")

		r.fault(azuresim.Fault{Method: "PUT", Path: "/agentPools/", Effect: azuresim.LoseResponse, Times: 1})
		r.edit("workers", "{machine: {vmSize: Standard_D8s_v5}}")
		r.requireReady("workers")
		assert.Len(t, r.pool("workers").Spec.ProviderIDList, 2)
		r.requireAtRest("workers")
	})
}

func TestSurgeNodesAreLeftAlone(t *testing.T) {
	eitherAzure(t, 2, "", func(t *testing.T, r *rig) {
		require.NoError(t, r.sim.Act(azuresim.Action{Action: "auto-upgrade", ID: clusterID, Version: "1.34.3", Hold: "surge"}))
		for passes := 0; len(r.machines("system"))+len(r.machines("workers")) == 3; passes++ {
			require.Less(t, passes, enoughPasses, "no surge node got a Machine")
			r.clock.Step(r.SyncPeriod)
			r.pass()
		}
		r.passes(3)
		r.sim.ClearFaults("")
		r.requireReady("workers")
		r.requireReady("system")
		assert.Empty(t, r.writes())
	})
}

func TestAStoppedClusterHoldsThePoolsCountAndItsDeletion(t *testing.T) {
	eitherAzure(t, 2, "autoscaling: {minCount: 0, maxCount: 5}", func(t *testing.T, r *rig) {
		r.admin(http.MethodPost, clusterID+"/stop", "")
		r.until("workers", infrav1.ReadyCondition, "False ManagedClusterStopped")
		assert.EqualValues(t, 2, r.replicas("workers"))
		r.remove(r.pool("workers"))
		r.until("workers", infrav1.DeletingCondition, "True ManagedClusterStopped")
		require.Empty(t, r.writes())

		r.admin(http.MethodPost, clusterID+"/start", "")
		r.requireGone("workers")
		assert.Equal(t, []string{"PUT workers", "DELETE workers"}, r.writes())
	})
}
