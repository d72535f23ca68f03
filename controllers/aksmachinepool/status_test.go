package aksmachinepool

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/collections"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
	"github.com/capstan-provider/capstan/test/workloadtest"
)

// offers words what the cluster autoscaler reads of a pool.
func (r *rig) offers(pool string) string {
	status := r.pool(pool).Status
	gpus := status.Capacity["nvidia.com/gpu"]
	return fmt.Sprintf("cpu=%s memory=%s gpu=%s %s/%s", status.Capacity.Cpu(), status.Capacity.Memory(), &gpus, status.NodeInfo.OperatingSystem, status.NodeInfo.Architecture)
}

func TestCapacityNeedsNeitherANodeNorTheTemplate(t *testing.T) {
	r := runningRig(t, 0, "machine: {vmSize: Standard_NC6s_v3}")
	const gpuNode = "cpu=6 memory=112Gi gpu=1 linux/amd64"
	assert.Equal(t, gpuNode, r.offers("workers"))

	// A move drops the status.
	r.edit("workers", "{machine: null, templateRef: {name: pruned}}")
	moved := r.pool("workers")
	moved.Status = infrav1.AKSMachinePoolStatus{}
	require.NoError(t, r.api.Status().Update(t.Context(), moved))
	r.restart()
	r.until("workers", infrav1.TemplateAvailableCondition, "False NotFound")
	assert.Equal(t, gpuNode, r.offers("workers"))

	r.edit("workers", "{machine: {vmSize: Standard_D2ps_v5}, templateRef: null}")
	r.requireReady("workers")
	assert.Equal(t, "cpu=2 memory=8Gi gpu=0 linux/arm64", r.offers("workers"))
}

func TestCapacityThatCannotBeReadStaysUntilTheSizeChanges(t *testing.T) {
	r := runningRig(t, 1, "")
	r.fault(azuresim.Fault{Method: "GET", Path: "/skus", Effect: azuresim.Reject, Status: http.StatusForbidden, Code: "AuthorizationFailed"})
	r.restart()
	r.requireReady("workers")
	assert.Equal(t, "cpu=4 memory=16Gi gpu=0 linux/amd64", r.offers("workers"))

	r.resize("workers", "Standard_D8s_v5")
	r.requireReady("workers")
	assert.Empty(t, r.pool("workers").Status.Capacity)
}

func TestScalingDownNamesWhatHoldsTheNodes(t *testing.T) {
	eitherRemoval(t, "", func(t *testing.T, r *rig, node string, start func(), _ string) {
		assert.Equal(t, "False NotScalingDown: ", r.says("workers", clusterv1.ScalingDownCondition))
		r.guest.Guard(node)
		start()
		r.until("workers", clusterv1.ScalingDownCondition, "True ScalingDown: Scaling down from 1 to 0 replicas", workloadtest.Budget)
	})
}

func TestScalingDownEndsAndIsNotSetForANodeThatComesBack(t *testing.T) {
	r := runningRig(t, 2, "")
	r.scale("workers", 1)
	r.until("workers", clusterv1.ScalingDownCondition, "True")
	r.requireReady("workers")
	assert.Contains(t, r.says("workers", clusterv1.ScalingDownCondition), "False")

	last := r.machines("workers")[0]
	r.guest.Guard(r.node(last).Name)
	r.remove(&last)
	r.until("workers", infrav1.DeletingCondition, workloadtest.Budget)
	assert.Contains(t, r.says("workers", clusterv1.ScalingDownCondition), "False")
}

func TestAShortageNamesTheSizeAndTheZones(t *testing.T) {
	r := runningRig(t, 1, `machine: {vmSize: Standard_D4s_v5, zones: ["2"]}`)
	r.sim.SetBehaviour(azuretest.SubscriptionID, azuresim.Behaviour{FullZones: "/2$"})
	r.scale("workers", 2)
	r.until("workers", infrav1.ReadyCondition, "False AgentPoolFailed: Azure has no capacity for Standard_D4s_v5 in zone 2 of eastus. ", "ZonalAllocationFailed")
	r.addPool("spread", 2, `machine: {vmSize: Standard_D2s_v5, zones: ["1", "2"]}`)
	r.until("spread", infrav1.ReadyCondition, "no capacity for Standard_D2s_v5 in at least one of the zones 1, 2 of eastus")

	r.sim.SetBehaviour(azuretest.SubscriptionID, azuresim.Behaviour{CoreQuota: 24})
	r.addPool("large", 3, "machine: {vmSize: Standard_D8s_v5}")
	r.until("large", infrav1.ReadyCondition, "False AzureRefused: Azure has no quota for Standard_D8s_v5 in eastus. ")
}

func TestStatusShowsTheModeAndThePolicyInForce(t *testing.T) {
	r := runningRig(t, 1, "")
	status := r.pool("workers").Status
	assert.Equal(t, infrav1.AKSPoolModeUser, status.Pools[0].Mode)
	assert.Equal(t, infrav1.PodDisruptionBudgetsRespect, status.PodDisruptionBudgets)

	r.edit("system", "{mode: User, deletion: {podDisruptionBudgets: Ignore}}")
	r.until("system", infrav1.ReadyCondition, "False LastSystemPool")
	status = r.pool("system").Status
	assert.Equal(t, infrav1.AKSPoolModeSystem, status.Pools[0].Mode)
	assert.Equal(t, infrav1.PodDisruptionBudgetsIgnore, status.PodDisruptionBudgets)
}

func TestAStoppedAgentPoolIsLeftAloneAndKeepsItsReplicas(t *testing.T) {
	t.Parallel()
	for _, keepsCount := range []bool{false, true} {
		t.Run(fmt.Sprint("it keeps its count: ", keepsCount), func(t *testing.T) {
			r := runningRig(t, 2, "autoscaling: {minCount: 1, maxCount: 3}")
			r.sim.SetBehaviour(azuretest.SubscriptionID, azuresim.Behaviour{StoppedPoolsKeepCount: keepsCount})
			power := func(from, to string) {
				r.admin(http.MethodPut, aks.PoolID(clusterID, "workers"), strings.Replace(r.inAzure("workers"), `"code":"`+from, `"code":"`+to, 1))
				r.clock.Step(r.SyncPeriod)
			}
			power("Running", "Stopped")
			r.until("workers", infrav1.ReadyCondition, "False AgentPoolStopped")
			r.passes(4)
			assert.True(t, r.pool("workers").Status.Pools[0].Stopped)
			assert.Empty(t, r.machines("workers"), "its nodes are gone from Azure")
			machinePool := &clusterv1.MachinePool{}
			require.NoError(t, r.api.Get(t.Context(), key("workers"), machinePool))
			assert.EqualValues(t, 2, *machinePool.Spec.Replicas)

			power("Stopped", "Running")
			r.requireReady("workers")
			assert.False(t, r.pool("workers").Status.Pools[0].Stopped)
			assert.Empty(t, r.writes())
		})
	}
}

func TestAFailedHealthCheckRemovesNothingFromAStoppedCluster(t *testing.T) {
	r := runningRig(t, 1, "")
	r.passes(2)
	r.admin(http.MethodPost, clusterID+"/stop", "")
	r.clock.Step(r.SyncPeriod)
	r.until("workers", infrav1.ReadyCondition, "False ManagedClusterStopped")
	r.patch(&clusterv1.Machine{}, r.machines("workers")[0].Name,
		`status: {conditions: [{type: HealthCheckSucceeded, status: "False"}, {type: OwnerRemediated, status: "False"}]}`)
	require.True(t, collections.IsUnhealthyAndOwnerRemediated(&r.machines("workers")[0]))
	r.passes(4)
	require.Len(t, r.machines("workers"), 1)
	assert.Nil(t, r.machines("workers")[0].DeletionTimestamp)
	assert.Empty(t, r.writes())
}
