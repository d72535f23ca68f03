package aksmachine

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/poolmachine"
	"github.com/capstan-provider/capstan/internal/workload"
	"github.com/capstan-provider/capstan/test/workloadtest"
)

func TestANodeThatDoesNotRunIsNotReadyWhateverItsMachineLastSaw(t *testing.T) {
	for name, test := range map[string]struct{ available, stoppedPool, want string }{
		"a running cluster":          {infrav1.AvailableReason, "", "True Ready"},
		"Azure cannot be read":       {infrav1.AzureUnavailableReason, "", "True Ready"},
		"another agent pool stopped": {infrav1.AvailableReason, "old", "True Ready"},
		"a stopped cluster":          {infrav1.ManagedClusterStoppedReason, "workers", "False ManagedClusterStopped"},
		"a vanished cluster":         {infrav1.ManagedClusterGoneReason, "", "False ManagedClusterGone"},
		"a stopped agent pool":       {infrav1.AvailableReason, "workers", "False AgentPoolStopped"},
	} {
		t.Run(name, func(t *testing.T) {
			meta := metav1.ObjectMeta{Namespace: "team", Name: "prod", Labels: map[string]string{clusterv1.ClusterNameLabel: "prod"}}
			cluster, machine := &clusterv1.Cluster{ObjectMeta: meta}, &clusterv1.Machine{ObjectMeta: meta}
			cluster.Spec.ControlPlaneRef = clusterv1.ContractVersionedObjectReference{Kind: "AKSControlPlane", Name: meta.Name}
			conditions.Set(machine, controller.True(clusterv1.MachineNodeReadyCondition, clusterv1.MachineNodeReadyReason, ""))
			controlPlane, pool := &infrav1.AKSControlPlane{ObjectMeta: meta}, &infrav1.AKSMachinePool{ObjectMeta: meta}
			controlPlane.Status.Conditions = []metav1.Condition{{Type: infrav1.ControlPlaneAvailableCondition, Reason: test.available}}
			pool.Status.Pools = []infrav1.AKSAgentPoolStatus{{Name: test.stoppedPool, Stopped: test.stoppedPool != ""}}
			infra := &infrav1.AKSMachine{ObjectMeta: meta, Spec: infrav1.AKSMachineSpec{AgentPool: "workers"}}
			infra.Labels = poolmachine.AKS.Labels(pool, &clusterv1.MachinePool{ObjectMeta: meta, Spec: clusterv1.MachinePoolSpec{ClusterName: meta.Name}})
			infra.OwnerReferences = []metav1.OwnerReference{poolmachine.AKS.OwnerReference(pool)}
			api := workloadtest.NewAPI().WithStatusSubresource(infra).WithObjects(cluster, machine, controlPlane, pool, infra).Build()
			guest := workloadtest.New(t)
			guest.Disconnected = true
			r := &Reconciler{
				Frame:    &controller.Frame{Client: controller.Client{Client: api, Live: api}, Clock: clock.RealClock{}},
				Clusters: &workload.Clusters{ClusterCache: guest},
			}

			key := client.ObjectKeyFromObject(infra)
			_, err := r.Reconcile(t.Context(), ctrl.Request{NamespacedName: key})
			require.NoError(t, err)
			require.NoError(t, api.Get(t.Context(), key, infra))
			ready := conditions.Get(infra, infrav1.ReadyCondition)
			assert.Equal(t, test.want, string(ready.Status)+" "+ready.Reason)
			assert.Equal(t, new(true), infra.Status.Initialization.Provisioned, "Cluster API must not take it for a machine that never came")
		})
	}
}
