package aksmachinepool

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
	"github.com/capstan-provider/capstan/test/workloadtest"
)

// outdatedRig has two workers at v1.34.1, and a pod under the budget on the one that AKS upgrades last.
func outdatedRig(t *testing.T) (r *rig, guarded string) {
	r = newRig(t)
	r.createCluster()
	r.addPool("workers", 2, "")
	r.setVersion("v1.34.1")
	r.requireReady("workers")
	r.passes(2)
	guarded = r.node(r.machines("workers")[1]).Name
	r.guest.Guard(guarded)
	r.guest.drains.Store(true)
	return r, guarded
}

func (r *rig) setVersion(version string) {
	r.patch(&clusterv1.MachinePool{}, "workers", "spec: {template: {spec: {version: "+version+"}}}")
}

func (r *rig) version() string { return r.pool("workers").Status.Pools[0].Version }

// look is a pass that does not wait for Azure's operations to end.
func (r *rig) look() {
	_, _ = r.Reconcile(ctrl.LoggerInto(r.Context(), logr.Discard()), ctrl.Request{NamespacedName: key("workers")})
	r.clock.Step(3 * time.Second)
}

func TestAnUpgradeThatWaitsNamesItsBudget(t *testing.T) {
	r, guarded := outdatedRig(t)
	r.sim.SetBehaviour(azuretest.SubscriptionID, azuresim.Behaviour{DrainMinutes: 1e7})
	r.setVersion("v1.34.2")
	require.Eventually(t, func() bool {
		r.look()
		return strings.Contains(r.says("workers", infrav1.ReadyCondition), "UpgradeBlocked")
	}, time.Minute, 10*time.Millisecond)

	blocked := "UpgradeBlocked: PodDisruptionBudget " + workloadtest.Budget + " blocks the eviction of shop/on-" + guarded + ". 1 of "
	assert.Contains(t, r.says("workers", infrav1.ReadyCondition), "False "+blocked)
	assert.Contains(t, r.says("workers", clusterv1.RollingOutCondition), "True "+blocked)
	assert.Equal(t, "v1.34.1", r.version())

	r.guest.drains.Store(false)
	r.requireReady("workers")
	assert.Contains(t, r.says("workers", clusterv1.RollingOutCondition), "False AgentPoolSettled")
	assert.Equal(t, "v1.34.2", r.version())
}

func TestAnUpgradeThatHasFailedStillRollsOutAndNamesItsBudget(t *testing.T) {
	r, guarded := outdatedRig(t)
	r.setVersion("v1.34.2")
	r.pass()
	require.Contains(t, r.inAzure("workers"), `"currentOrchestratorVersion":"1.34.2"`)
	// The pool stays failed, so that nothing cordons the Node again.
	r.fault(azuresim.Fault{Method: http.MethodPut, Effect: azuresim.Reject, Status: http.StatusBadRequest})
	requireStuck := func() {
		t.Helper()
		r.until("workers", infrav1.ReadyCondition, "False AgentPoolFailed: PodDisruptionBudget "+workloadtest.Budget)
		require.Contains(t, r.says("workers", clusterv1.RollingOutCondition), "True UpgradeBlocked: PodDisruptionBudget "+workloadtest.Budget)
		require.Equal(t, "v1.34.1", r.version())
	}
	requireStuck()
	r.guest.cordon(guarded, false)
	r.restart()
	requireStuck()

	r.fault(azuresim.Fault{Method: http.MethodGet, Path: "/machines$", Effect: azuresim.Reject})
	r.restart()
	r.pass()
	assert.Equal(t, "v1.34.1", r.version(), "a pass that ends early does not take Azure's word")

	r.sim.ClearFaults("")
	r.guest.drains.Store(false)
	r.requireReady("workers")
	assert.Equal(t, "v1.34.2", r.version())
}

func TestAnUpgradeThatFailsBeforeItsDrainBlamesNoBudget(t *testing.T) {
	r, _ := outdatedRig(t)
	r.fault(azuresim.Fault{Method: http.MethodPut, Effect: azuresim.FailOperation, Code: "QuotaExceeded"})
	r.setVersion("v1.34.2")
	r.until("workers", infrav1.ReadyCondition, "False AgentPoolFailed", "QuotaExceeded")
	assert.NotContains(t, r.says("workers", infrav1.ReadyCondition), workloadtest.Budget)
	assert.Contains(t, r.says("workers", clusterv1.RollingOutCondition), "True AgentPoolUpgrading: 2 of 2 nodes")
	assert.Equal(t, "v1.34.1", r.version())
}

func TestANodeImageUpgradeThatIsBlockedShowsTheOldImage(t *testing.T) {
	r, _ := outdatedRig(t)
	old := r.pool("workers").Status.NodeImage.Current
	r.play(azuresim.Action{Action: "publish-node-image", ID: clusterID})
	r.edit("workers", "{minimumNodeImageVersion: 202512.02.0}")
	r.until("workers", clusterv1.RollingOutCondition, "True UpgradeBlocked", workloadtest.Budget)
	assert.Equal(t, old, r.pool("workers").Status.NodeImage.Current)
}

func TestANodeThatAnUpgradeLeftBehindShows(t *testing.T) {
	r, behind := outdatedRig(t)
	r.guest.setKubelet(behind, "v1.33.6+"+strings.Repeat("x", 300))
	r.until("workers", infrav1.ReadyCondition, "True", "some of its nodes still run v1.33.6:")
	assert.Equal(t, "v1.33.6", r.version())
}
