package capstancluster

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/workloadtest"
)

func (r *rig) setClusterStatus(status clusterv1.ClusterStatus) {
	cluster := &clusterv1.Cluster{}
	require.NoError(r, r.Client.Get(r.Context(), key, cluster))
	cluster.Status = status
	require.NoError(r, r.Client.Update(r.Context(), cluster))
}

func TestAFailedReadLeavesAReadyThatNodesSupport(t *testing.T) {
	for name, fault := range map[string]azuresim.Fault{
		"all fail":            {Status: http.StatusInternalServerError},
		"all are refused":     {Status: http.StatusForbidden},
		"the network's fails": {Status: http.StatusInternalServerError, Path: "/virtualNetworks"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, publicSpec())
			r.requireReady()
			r.setClusterStatus(workloadtest.Serving())
			fault.Method, fault.Effect = http.MethodGet, azuresim.Reject
			r.fault(fault)
			r.later()
			r.requireProblem(infrav1.ReadyCondition, infrav1.AzureUnreadableReason, "Azure cannot be read")
			require.Equal(t, metav1.ConditionUnknown, r.condition(infrav1.NetworkReadyCondition).Status)

			r.setClusterStatus(clusterv1.ClusterStatus{})
			r.later()
			require.NotEqual(t, metav1.ConditionTrue, r.condition(infrav1.ReadyCondition).Status)
		})
	}
}

func TestNodesDoNotVouchForWhatCannotBeMadeAgain(t *testing.T) {
	for name, fault := range map[string]azuresim.Fault{
		"refused":   {Effect: azuresim.Reject, Status: http.StatusForbidden, Code: "RequestDisallowedByPolicy"},
		"throttled": {Effect: azuresim.Reject, Status: http.StatusTooManyRequests, Code: "TooManyRequests"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, publicSpec())
			r.requireReady()
			r.setClusterStatus(workloadtest.Serving())
			r.admin(http.MethodDelete, balancerID, "")
			require.NoError(t, r.sim.Settle(t.Context()))
			fault.Method = http.MethodPut
			r.fault(fault)

			r.clock.Step(r.SyncPeriod)
			r.pass()
			require.NotEqual(t, metav1.ConditionTrue, r.condition(infrav1.ReadyCondition).Status)
			require.Contains(t, r.condition(infrav1.ReadyCondition).Message, fault.Code)
		})
	}
}
