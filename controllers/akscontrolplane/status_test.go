package akscontrolplane

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
	"github.com/capstan-provider/capstan/test/workloadtest"
)

func TestAFailedReadLeavesAReadyThatNodesSupport(t *testing.T) {
	r := runningMeddledRig(t, "{}")
	readyWith := func(status clusterv1.ClusterStatus) *metav1.Condition {
		cluster := &clusterv1.Cluster{}
		require.NoError(t, r.api.Get(t.Context(), meddledKey, cluster))
		cluster.Status = status
		require.NoError(t, r.api.Update(t.Context(), cluster))
		r.clock.Step(r.SyncPeriod)
		r.pass()
		return conditions.Get(r.object(), infrav1.ReadyCondition)
	}
	_, err := r.sim.AddFault(azuresim.Fault{Method: http.MethodGet, Effect: azuresim.Reject, Status: http.StatusInternalServerError})
	require.NoError(t, err)

	ready := readyWith(workloadtest.Serving())
	require.Equal(t, metav1.ConditionTrue, ready.Status)
	require.Contains(t, ready.Message, "Azure cannot be read")
	require.Equal(t, metav1.ConditionUnknown, readyWith(clusterv1.ClusterStatus{}).Status)
}

func TestACreationWithoutCapacityNamesTheSizeAndTheZone(t *testing.T) {
	r := newMeddledRig(t, "{}")
	r.patch(&infrav1.AKSMachinePool{}, `spec: {machine: {zones: ["3"]}}`)
	r.sim.SetBehaviour(azuretest.SubscriptionID, azuresim.Behaviour{FullZones: "/3$"})
	r.until("False ManagedClusterFailed: Azure has no capacity for Standard_D4s_v5 in zone 3 of eastus. ", "ZonalAllocationFailed")
}

func TestAzureIsAskedOnceWhenTheAPIServerGoesSilent(t *testing.T) {
	r := runningMeddledRig(t, "{}")
	r.clock.Step(r.SyncPeriod)
	r.pass()
	loseConnection := func() {
		r.patch(&clusterv1.Cluster{}, fmt.Sprintf(`status: {conditions: [{type: RemoteConnectionProbe, status: "False", lastTransitionTime: %q}]}`,
			r.clock.Now().UTC().Format(time.RFC3339)))
	}
	reads := func() int { return len(r.sim.Requests(azuresim.Filter{Caller: "manager"})) }
	before := reads()
	loseConnection()
	r.pass()
	r.pass()
	require.Equal(t, before+1, reads())

	r.admin(http.MethodPost, meddledCluster+"/stop", nil)
	loseConnection()
	r.pass()
	require.Equal(t, infrav1.ManagedClusterStoppedReason, conditions.GetReason(r.object(), infrav1.ControlPlaneAvailableCondition))
}
