package aksmachinepool

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
)

func TestEachChangeThatAMachinePoolCountsShowsInStatus(t *testing.T) {
	r := runningRig(t, 2, "")
	// The counts must not depend on Azure.
	r.fault(azuresim.Fault{Path: "/managedClusters", Effect: azuresim.Reject, Status: http.StatusForbidden})
	r.restart()
	r.passes(2)
	for _, status := range []string{
		`{conditions: [{type: Ready, status: "True"}]}`,
		`{conditions: [{type: Ready, status: "True"}, {type: Available, status: "True"}]}`,
		`{nodeInfo: {kubeletVersion: v1.34.2}}`,
		`{nodeInfo: {kubeletVersion: v1.34.3}}`,
		`{conditions: [{type: Ready, status: Unknown}, {type: Available, status: "True"}]}`,
	} {
		before, after, shown := &r.machines("workers")[0], &clusterv1.Machine{}, r.pool("workers").Status
		r.patch(after, before.Name, "status: "+status)
		assert.True(t, machineChanged(before, after), "%s wakes nothing", status)
		r.pass()
		assert.NotEqual(t, shown, r.pool("workers").Status, status)
	}
	status := r.pool("workers").Status
	assert.Equal(t, []int32{0, 1}, []int32{*status.ReadyReplicas, *status.AvailableReplicas})
	assert.Equal(t, []clusterv1.StatusVersion{{Version: "v1.34.3", Replicas: 1}}, status.Versions)
}

func TestAReplacementSurvivesARestartAtEveryStep(t *testing.T) {
	for name, c := range map[string]struct {
		pool, spec string
		nodes      int
		// writes has NEW for the name of the new pool.
		writes string
	}{
		"a User pool":          {"workers", "", 2, "PUT NEW, DELETE workers"},
		"the only System pool": {"system", "", 1, "PUT NEW, DELETE system"},
		"an autoscaled pool":   {"workers", "autoscaling: {minCount: 1, maxCount: 5}", 4, "PUT NEW, PUT workers, DELETE workers, PUT NEW"},
	} {
		t.Run(name, func(t *testing.T) {
			r := runningRig(t, 2, c.spec)
			if c.spec != "" {
				require.NoError(t, r.sim.Act(azuresim.Action{Action: "autoscale", ID: aks.PoolID(clusterID, c.pool), Count: c.nodes}))
				require.NoError(t, r.sim.Settle(t.Context()))
			}
			r.edit(c.pool, "{machine: {vmSize: Standard_D8s_v5}}")
			for passes := 0; passes == 0 || !strings.HasPrefix(r.says(c.pool, infrav1.ReadyCondition), "True"); passes++ {
				require.Less(t, passes, enoughPasses, r.says(c.pool, infrav1.ReadyCondition))
				r.restart()
				r.pass()
				nodes, open := &corev1.NodeList{}, 0
				require.NoError(t, r.guest.API.List(t.Context(), nodes, client.MatchingLabels{infrav1.AKSPoolLabel: c.pool}))
				for _, node := range nodes.Items {
					if !node.Spec.Unschedulable {
						open++
					}
				}
				require.GreaterOrEqual(t, open, c.nodes, "capacity dropped")
			}
			pools := r.pool(c.pool).Status.Pools
			require.Len(t, pools, 1)
			assert.Equal(t, "Standard_D8s_v5", pools[0].VMSize)
			assert.EqualValues(t, c.nodes, *pools[0].Count)
			assert.ElementsMatch(t, strings.Split(strings.ReplaceAll(c.writes, "NEW", pools[0].Name), ", "), r.writes())
			r.requireAtRest(c.pool)
		})
	}
}

func TestAQuotaRefusalIsShownBacksOffAndPasses(t *testing.T) {
	r := runningRig(t, 1, "")
	r.sim.SetBehaviour(azuretest.SubscriptionID, azuresim.Behaviour{CoreQuota: 8})
	r.scale("workers", 2)
	r.until("workers", infrav1.ReadyCondition, "False AzureRefused", "ErrCode_InsufficientVCPUQuota")
	r.passes(12)
	assert.LessOrEqual(t, len(r.writes()), 5)
	assert.Contains(t, r.says("workers", infrav1.ReadyCondition), "ErrCode_InsufficientVCPUQuota")

	r.sim.SetBehaviour(azuretest.SubscriptionID, azuresim.Behaviour{})
	r.requireReady("workers")
	assert.Len(t, r.pool("workers").Spec.ProviderIDList, 2)
}

func TestWhatLeavesTheManifestDuringCreationIsCleared(t *testing.T) {
	const (
		set     = "{nodeLabels: {team: a}, nodeTaints: [{key: team, effect: NoSchedule}], autoscaling: {minCount: 1, maxCount: 3}}"
		cleared = "{nodeLabels: null, nodeTaints: null, autoscaling: null}"
	)
	r := newRig(t)
	requireCleared := func(pool string) {
		require.Contains(t, r.inAzure(pool), `"team"`)
		r.edit(pool, cleared)
		r.requireReady(pool)
		assert.NotRegexp(t, `"team["=]|"enableAutoScaling":\s*true`, r.inAzure(pool))
		r.requireAtRest(pool)
	}
	r.edit("system", set)
	r.pass()
	r.createCluster()
	requireCleared("system")

	r.addPool("workers", 1, set)
	r.pass()
	requireCleared("workers")
}

func TestAPoolMayNameNothingOutsideTheIdentitysLimits(t *testing.T) {
	const theirs = "/subscriptions/" + azuretest.SubscriptionID + "/resourceGroups/theirs/providers/"
	r := runningRig(t, 0, "")
	for name, spec := range map[string]string{
		"subnet": "machine: {subnetID: " + theirs + "Microsoft.Network/virtualNetworks/a/subnets/b}",
		"shape":  "machine: {patch: {properties: {hostGroupID: " + theirs + "Microsoft.Compute/hostGroups/a}}}",
		"patch":  "patch: {properties: {networkProfile: {applicationSecurityGroups: [" + theirs + "Microsoft.Network/applicationSecurityGroups/a]}}}",
	} {
		r.addPool(name, 1, spec)
		r.until(name, infrav1.ReadyCondition, "False", "does not allow resource group theirs")
	}
	assert.Empty(t, r.writes())
}

func TestRemovingTheModeOfTheLastSystemPoolWaits(t *testing.T) {
	r := runningRig(t, 0, "")
	r.edit("system", "{mode: null}")
	r.until("system", infrav1.ReadyCondition, "False LastSystemPool")
	require.Empty(t, r.writes())

	r.edit("workers", "{mode: System}")
	r.scale("workers", 1)
	r.requireReady("system")
	assert.Regexp(t, `"mode":\s*"User"`, r.inAzure("system"))
	r.requireAtRest("system")
}

func TestAnAdoptedPoolOfAnotherShapeIsReplacedOnlyOnceConfirmed(t *testing.T) {
	r := runningRig(t, 0, "")
	r.admin(http.MethodPut, aks.PoolID(clusterID, "old"), `{"properties": {"mode": "User", "count": 2, "vmSize": "Standard_D2s_v5", "maxPods": 60}}`)
	r.patch(&infrav1.AKSControlPlane{}, clusterName, "spec: {adoption: Observe}")
	r.clock.Step(r.SyncPeriod)
	r.addPool("old", 2, "")
	r.until("old", infrav1.ReadyCondition, "AwaitingConfirmation", "REPLACE its 2 nodes", "Standard_D2s_v5")
	require.Empty(t, r.writes())

	r.patch(&infrav1.AKSControlPlane{}, clusterName, "spec: {adoption: Confirmed}")
	r.requireReady("old")
	successor := r.pool("old").Status.Pools[0].Name
	assert.Equal(t, []string{"PUT old", "PUT " + successor, "DELETE old"}, r.writes())
	assert.Regexp(t, `"maxPods":\s*60`, r.inAzure(successor))
}

func TestAnOldVerdictIsNotShownForANewManifestWhileConnecting(t *testing.T) {
	r := runningRig(t, 1, "")
	r.guest.Disconnected, r.guest.Health.LastProbeTime = true, time.Time{}
	r.restart()
	r.pass()
	assert.Contains(t, r.says("workers", infrav1.ReadyCondition), "True")

	r.patch(&infrav1.AKSMachinePool{}, "workers", "{metadata: {generation: 99}, spec: {nodeLabels: {team: a}}}")
	r.pass()
	assert.Contains(t, r.says("workers", infrav1.ReadyCondition), "Unknown")
}

func TestANodeThatNeverJoinsIsAskedAboutLessAndLess(t *testing.T) {
	r := runningRig(t, 1, "")
	require.NoError(t, r.guest.API.Delete(t.Context(), r.node(r.machines("workers")[0])))
	r.until("workers", infrav1.ReadyCondition, "False AKSNodesNotReady")
	r.passes(30)
	r.calls(false)
	r.passes(20)
	assert.Less(t, strings.Count(strings.Join(r.calls(false), ","), "GET machines"), 8)
}

func TestOneMorePoolIsAdoptedWhileTheOthersAreManaged(t *testing.T) {
	r := runningRig(t, 1, "")
	r.admin(http.MethodPut, aks.PoolID(clusterID, "old"), `{"properties": {"mode": "User", "count": 2, "vmSize": "Standard_D4s_v5", "maxPods": 60}}`)
	r.clock.Step(r.SyncPeriod)
	r.addPool("old", 2, "adoption: Observe")
	r.until("old", infrav1.ReadyCondition, "AwaitingConfirmation", "lacks these settings, which stay: maxPods")
	r.scale("workers", 2)
	r.requireReady("workers")
	require.Equal(t, []string{"PUT workers"}, r.writes())

	r.edit("old", "{adoption: Confirmed}")
	r.requireReady("old")
	assert.Equal(t, []string{"PUT old"}, r.writes())
	assert.Contains(t, r.inAzure("old"), infrav1.AKSPoolLabel)
}
