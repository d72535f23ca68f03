package akscontrolplane

import (
	"net/http"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
)

func (r *meddledRig) reads(path string) int {
	return len(r.sim.Requests(azuresim.Filter{Caller: "manager", Method: http.MethodGet, Path: regexp.MustCompile(path)}))
}

// beginPeriod keeps the next few minutes within one sync period, under a new manager with Azure's rate limits.
func (r *meddledRig) beginPeriod() {
	r.clock.SetTime(r.clock.Now().Truncate(r.SyncPeriod).Add(r.SyncPeriod))
	r.Accounts.Azure = azure.NewConnector(azure.Settings{SyncPeriod: r.SyncPeriod, PollInterval: r.PollInterval, Clock: azuretest.Ticking{FakeClock: r.clock}})
}

func TestAClustersCreationIsFollowedByItsPollAlone(t *testing.T) {
	r := newMeddledRig(t, "{}")
	r.beginPeriod()
	r.fault(azuresim.Fault{Method: http.MethodPut, Path: "/managedClusters/", Effect: azuresim.Hold})
	for range 6 {
		r.pass()
	}
	assert.Equal(t, 1, r.reads("/managedClusters/prod$"))
	assert.Equal(t, "Creating", r.object().Status.ProvisioningState)

	r.sim.ClearFaults("")
	r.requireReady()
	assert.Equal(t, 2, r.reads("/managedClusters/prod$"))
}

func TestWindowsYieldTheBudgetAndTheirDriftIsStillCorrected(t *testing.T) {
	const windowID = meddledCluster + "/maintenanceConfigurations/aksManagedNodeOSUpgradeSchedule"
	r := newMeddledRig(t, `{maintenanceWindows: [{for: NodeOSUpgrades, frequency: Daily, startTime: "02:00", durationHours: 4}]}`)
	r.requireReady()
	r.admin(http.MethodDelete, windowID, nil)
	r.beginPeriod()
	acct, err := r.Accounts.For(t.Context(), meddledKey.Namespace, meddledKey.Name)
	require.NoError(t, err)
	r.writes()
	version, reads := r.object().ResourceVersion, r.reads(windowID)

	azuretest.SpendAKSBudget(t, acct.Session, meddledCluster, 30)
	r.pass()
	assert.Equal(t, reads, r.reads(windowID))
	assert.True(t, conditions.IsTrue(r.object(), infrav1.ReadyCondition))
	assert.Equal(t, version, r.object().ResourceVersion)

	r.clock.Step(r.SyncPeriod / 2)
	azuretest.SpendAKSBudget(t, acct.Session, meddledCluster, 30)
	r.pass()
	assert.Equal(t, 1, r.writes())
}
