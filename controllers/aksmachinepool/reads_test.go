package aksmachinepool

import (
	"net/http"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
)

// reads returns the manager's GETs of AKS since the last time, polls aside.
func (r *rig) reads() []string {
	var reads []string
	for _, request := range r.sim.Requests(azuresim.Filter{After: r.seen, Caller: "manager", Method: http.MethodGet}) {
		url, _, _ := strings.Cut(request.URL, "?")
		if strings.Contains(url, "/managedClusters") {
			reads = append(reads, path.Base(strings.TrimSuffix(url, "/default")))
		}
	}
	r.calls(false)
	return reads
}

// restingRig is at the start of a sync period, long after its last write. No look for an image is due for hours.
func restingRig(t *testing.T, workers int32, spec string) *rig {
	r := runningRig(t, workers, spec)
	r.requireReady("system")
	acct, err := r.Accounts.For(t.Context(), namespace, clusterName)
	require.NoError(t, err)
	aksClient, err := aks.For(acct.Session)
	require.NoError(t, err)
	cluster, err := aksClient.Cluster(t.Context(), aks.ClusterRef{Group: clusterName, Name: clusterName}, azure.Fresh)
	require.NoError(t, err)
	pools, err := cluster.Pools()
	require.NoError(t, err)
	r.clock.SetTime(lastImageTurn(pools[0], r.clock.Now(), r.SyncPeriod).Add(2 * imagePeriods * r.SyncPeriod))
	r.passes(2)
	r.reads()
	return r
}

func TestPoolsAtRestCostOnlyTheListOfClusters(t *testing.T) {
	r := restingRig(t, 2, "")
	for range 3 {
		r.clock.Step(r.SyncPeriod)
		r.passes(2)
		assert.Equal(t, []string{"managedClusters"}, r.reads())
	}

	r.restart()
	r.passes(2)
	assert.Equal(t, []string{"managedClusters"}, r.reads(), "after a restart")
	assert.Contains(t, r.says("workers", infrav1.ReadyCondition), "True")
}

func TestANewNodeImageShowsAtTheClustersTurn(t *testing.T) {
	r := restingRig(t, 1, "")
	require.NoError(t, r.sim.Act(azuresim.Action{Action: azuresim.PublishNodeImage, ID: clusterID}))
	r.clock.Step(r.SyncPeriod)
	r.restart()
	r.pass()
	r.reads()

	r.clock.Step((imagePeriods - 1) * r.SyncPeriod)
	r.passes(2)
	assert.Equal(t, []string{"managedClusters", "upgradeProfiles"}, r.reads(), "the pools share one read")
	for _, name := range []string{"system", "workers"} {
		assert.Contains(t, r.pool(name).Status.NodeImage.Latest, "202512.02.0")
	}
}

func TestAMinimumImageAndAnUpgradeByAKSDoNotWaitForTheTurn(t *testing.T) {
	t.Parallel()
	t.Run("a minimum", func(t *testing.T) {
		r := restingRig(t, 1, "")
		r.edit("workers", "{minimumNodeImageVersion: 202512.02.0}")
		r.until("workers", infrav1.ReadyCondition, infrav1.NodeImageUnavailableReason)
		r.play(azuresim.Action{Action: azuresim.PublishNodeImage, ID: clusterID})
		r.requireReady("workers")
		assert.Contains(t, r.pool("workers").Status.NodeImage.Current, "202512.02.0")
	})
	t.Run("an upgrade", func(t *testing.T) {
		r := restingRig(t, 1, "")
		r.play(azuresim.Action{Action: azuresim.PublishNodeImage, ID: clusterID})
		r.play(azuresim.Action{Action: "auto-upgrade", ID: clusterID, Version: "1.34.3"})
		r.restart()
		r.requireReady("workers")
		assert.Contains(t, r.pool("workers").Status.NodeImage.Latest, "202512.02.0")
	})
}

func TestALostNodeIsNoticedInOnePass(t *testing.T) {
	r := restingRig(t, 3, "")
	r.clock.Step(r.SyncPeriod)
	r.pass()
	require.NoError(t, r.sim.Act(azuresim.Action{Action: azuresim.Autoscale, ID: aks.PoolID(clusterID, "workers"), Count: 2}))
	require.NoError(t, r.sim.Settle(t.Context()))
	r.pass()
	assert.Len(t, r.nodeNames("workers"), 2)
	assert.Equal(t, []string{"PUT workers"}, r.writes())
}

func TestAnUnreadyNodeHasItsPoolListedInEveryPeriod(t *testing.T) {
	r := restingRig(t, 1, "")
	r.breakNodes("workers")
	for range 2 {
		r.clock.Step(r.SyncPeriod)
		r.passes(2)
		assert.Equal(t, []string{"managedClusters", "machines"}, r.reads())
	}
}

func TestUnseenPoolsLeaveTheBudgetToAnEdit(t *testing.T) {
	r := restingRig(t, 1, "")
	r.guest.Disconnected = true
	r.clock.Step(r.SyncPeriod)
	r.until("workers", infrav1.ReadyCondition, infrav1.WorkloadUnreachableReason)
	r.Accounts.Azure = azure.NewConnector(azure.Settings{SyncPeriod: r.SyncPeriod, PollInterval: r.PollInterval, Clock: r.clock})
	acct, err := r.Accounts.For(t.Context(), namespace, clusterName)
	require.NoError(t, err)
	azuretest.SpendAKSBudget(t, acct.Session, clusterID, 30)
	r.reads()

	r.pass()
	assert.Equal(t, []string{"managedClusters"}, r.reads())
	r.scale("workers", 2)
	r.pass()
	assert.Equal(t, []string{"PUT workers"}, r.writes())

	r.clock.Step(time.Minute)
	r.pass()
	assert.Equal(t, 2, strings.Count(strings.Join(r.reads(), " "), "machines"), "both are listed once there is room")
}

func TestAPoolsCreationIsFollowedByItsPollAlone(t *testing.T) {
	r := restingRig(t, 1, "")
	r.Accounts.Azure = azure.NewConnector(azure.Settings{
		SyncPeriod: r.SyncPeriod, PollInterval: r.PollInterval, RateFactor: 1000, Clock: azuretest.Ticking{FakeClock: r.clock},
	})
	r.pass()
	r.reads()
	r.fault(azuresim.Fault{Method: http.MethodPut, Path: "/agentPools/batch", Effect: azuresim.Hold})
	// It sorts first, so it polls before the others look.
	r.addPool("batch", 2, "")
	r.passes(6)
	assert.Equal(t, []string{clusterName}, r.reads())
	require.Len(t, r.pool("batch").Status.Pools, 1)
	assert.Equal(t, "Creating", r.pool("batch").Status.Pools[0].ProvisioningState)

	r.sim.ClearFaults("")
	r.requireReady("batch")
	assert.Equal(t, []string{clusterName, "machines", "upgradeProfiles"}, r.reads())
}

func TestAnOperationThatNobodyPollsIsWatchedInTheCluster(t *testing.T) {
	r := restingRig(t, 1, "")
	r.fault(azuresim.Fault{Method: http.MethodPut, Path: "/agentPools/workers", Effect: azuresim.Hold})
	r.scale("workers", 2)
	r.passes(2)
	r.patch(&infrav1.AKSMachinePool{}, "workers", "metadata: {annotations: {cluster.x-k8s.io/paused: ''}}")
	r.reads()
	r.passes(3)
	assert.Contains(t, r.reads(), clusterName)
}
