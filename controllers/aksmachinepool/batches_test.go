package aksmachinepool

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
	"github.com/capstan-provider/capstan/test/workloadtest"
)

const (
	oneAtATime = "replacement: {maxSurge: 1}"
	// oldSize is the rig's. newSize has as many vCPUs, and is of another family.
	oldSize, newSize = "Standard_D4s_v5", "Standard_E4s_v5"
)

func (r *rig) resize(pool, size string) { r.edit(pool, "{machine: {vmSize: "+size+"}}") }

func (r *rig) nodesOf(pool string) []corev1.Node {
	nodes := &corev1.NodeList{}
	require.NoError(r, r.guest.API.List(r.Context(), nodes))
	return slices.DeleteFunc(nodes.Items, func(node corev1.Node) bool { return !strings.HasPrefix(node.Labels[agentPoolLabel], pool) })
}

func outdated(node corev1.Node) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == infrav1.OutdatedTaint })
}

// replaceByOnes makes each pass with a new manager, and checks the bounds after it, until the pool has only the size.
func (r *rig) replaceByOnes(pool string, replicas int, size string) {
	r.Helper()
	for range replicas * enoughPasses {
		r.restart()
		r.pass()
		nodes := r.nodesOf(pool)
		require.LessOrEqual(r, len(nodes), replicas+1)
		open := slices.DeleteFunc(slices.Clone(nodes), func(node corev1.Node) bool { return node.Spec.Unschedulable })
		require.GreaterOrEqual(r, len(open), replicas)

		if pools := r.pool(pool).Status.Pools; len(pools) == 1 && pools[0].VMSize == size && strings.HasPrefix(r.says(pool, infrav1.ReadyCondition), "True") {
			require.Len(r, nodes, replicas)
			require.False(r, slices.ContainsFunc(nodes, outdated))
			require.NotContains(r, r.pool(pool).Annotations, batchesAnnotation)
			return
		}
	}
	require.Fail(r, "the replacement never ended", r.says(pool, infrav1.ReadyCondition))
}

// holdHalfway lets one of three old nodes go, and has the budget hold the second.
func (r *rig) holdHalfway() (untouched, held string) {
	r.Helper()
	old := r.nodesOf("workers")
	r.guest.Guard(old[1].Name)
	r.resize("workers", newSize)
	r.until("workers", infrav1.DeletingCondition, workloadtest.Budget)
	require.Nil(r, r.guest.Node(old[2].Name))
	return old[0].Name, old[1].Name
}

func TestBatchesFitAQuotaWithRoomForOneNodeThroughRestarts(t *testing.T) {
	r := runningRig(t, 3, oneAtATime)
	r.sim.SetBehaviour(azuretest.SubscriptionID, azuresim.Behaviour{CoreQuota: 20})
	r.resize("workers", newSize)
	r.replaceByOnes("workers", 3, newSize)
	put := "PUT " + r.pool("workers").Status.Pools[0].Name
	assert.Equal(t, []string{put, "POST deleteMachines", put, "POST deleteMachines", put, "DELETE workers"}, r.writes())
	r.requireAtRest("workers")
}

func TestTheOnlySystemPoolIsReplacedInBatches(t *testing.T) {
	r := newRig(t)
	r.createCluster()
	r.scale("system", 2)
	r.requireReady("system")
	r.edit("system", "{"+oneAtATime+"}")
	r.resize("system", newSize)
	r.replaceByOnes("system", 2, newSize)
	assert.Contains(t, r.inAzure(r.pool("system").Status.Pools[0].Name), `"mode":"System"`)
}

func TestAnAutoscaledPoolIsReplacedInBatchesAtItsLiveSize(t *testing.T) {
	eitherAzure(t, 1, "{autoscaling: {minCount: 1, maxCount: 5}, "+oneAtATime+"}", func(t *testing.T, r *rig) {
		r.play(azuresim.Action{Action: azuresim.Autoscale, ID: aks.PoolID(clusterID, "workers"), Count: 3})
		r.resize("workers", newSize)
		r.replaceByOnes("workers", 3, newSize)
		inAzure := r.inAzure(r.pool("workers").Status.Pools[0].Name)
		assert.Contains(t, inAzure, `"enableAutoScaling":true`)
		assert.Contains(t, inAzure, `"maxCount":5`)
		assert.EqualValues(t, 3, r.replicas("workers"))
	})
}

func TestAnAutoscalerThatOthersTurnedOnOutlastsTheBatches(t *testing.T) {
	r := runningRig(t, 2, oneAtATime)
	r.admin(http.MethodPut, aks.PoolID(clusterID, "workers"), `{"properties": {"mode": "User", "enableAutoScaling": true, "minCount": 1, "maxCount": 7}}`)
	r.resize("workers", newSize)
	r.replaceByOnes("workers", 2, newSize)
	assert.Contains(t, r.inAzure(r.pool("workers").Status.Pools[0].Name), `"maxCount":7`)
}

func TestBatchesAreRevertedHalfway(t *testing.T) {
	r := runningRig(t, 3, oneAtATime)
	untouched, held := r.holdHalfway()
	for _, node := range r.nodesOf("workers") {
		assert.Equal(t, node.Name == untouched || node.Name == held, outdated(node), node.Name)
		assert.Equal(t, node.Name == held, node.Spec.Unschedulable, node.Name)
	}
	assert.Contains(t, r.says("workers", clusterv1.RollingOutCondition), "in batches of 1: 2 of 3 nodes are Ready")

	r.resize("workers", oldSize)
	r.passes(2)
	assert.False(t, outdated(*r.guest.Node(untouched)))
	r.edit("workers", ignoreBudgets)
	r.replaceByOnes("workers", 3, oldSize)
	assert.Equal(t, "workers", r.pool("workers").Status.Pools[0].Name)
	assert.NotNil(t, r.guest.Node(untouched))
}

func TestAPoolThatIsOrphanedHalfwayKeepsNoTaint(t *testing.T) {
	r := runningRig(t, 3, "{deletion: {azureResources: Orphan}, "+oneAtATime+"}")
	untouched, _ := r.holdHalfway()
	require.True(t, outdated(*r.guest.Node(untouched)))
	r.remove(r.pool("workers"))
	r.requireGone("workers")
	assert.False(t, slices.ContainsFunc(r.nodesOf("workers"), outdated))
}
