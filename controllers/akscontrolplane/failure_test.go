package akscontrolplane

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
)

func TestAFailureFromBeforeTheManagerStartedIsExplained(t *testing.T) {
	r := runningMeddledRig(t, "{}")
	r.fault(azuresim.Fault{Method: http.MethodPut, Effect: azuresim.FailOperation, Code: "PolicyBroke", Message: "No tier for you.", Times: 1})
	r.edit("{tier: Standard}")
	r.pass()
	r.move()
	r.until("False ManagedClusterFailed", "PolicyBroke: No tier for you.")
	assert.Contains(t, r.events(), "Warning ManagedClusterFailed Trying again after: PolicyBroke")
	r.requireSettled(2, "")
}

func TestAFailedCreationSaysHowToTakeUpAnotherSize(t *testing.T) {
	r := newMeddledRig(t, "{}")
	r.fault(azuresim.Fault{ID: "full", Method: http.MethodPut, Effect: azuresim.FailOperation, Status: http.StatusConflict, Code: "AllocationFailed"})
	r.until("AllocationFailed", "az aks delete --subscription "+azuretest.SubscriptionID+" --resource-group 'prod' --name prod")

	r.patch(&infrav1.AKSMachinePool{}, "spec: {machine: {vmSize: Standard_D2s_v5}}")
	r.admin(http.MethodDelete, meddledCluster, nil)
	r.sim.ClearFaults("full")
	r.clock.Step(r.SyncPeriod)
	r.requireReady()
	assert.Contains(t, r.inAzure(), "Standard_D2s_v5")

	r.fault(azuresim.Fault{Method: http.MethodPut, Effect: azuresim.FailOperation, Code: "AllocationFailed"})
	r.edit("{tier: Standard}")
	r.until("AllocationFailed")
	assert.NotContains(t, conditions.GetMessage(r.object(), infrav1.ReadyCondition), "delete", "a cluster that has run holds state")
}

func TestSettingsThatConflictAreReported(t *testing.T) {
	r := newMeddledRig(t, "{network: {dataplane: cilium, policy: calico}}")
	r.until("False SettingsConflict", "network.policy: cilium")
	assert.Zero(t, r.writes())
	r.edit("{network: {policy: null}}")
	r.requireSettled(1, "")
}
