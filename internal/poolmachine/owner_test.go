package poolmachine

import (
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/test/workloadtest"
)

func TestAPoolThatIsAppliedAgainJoinsItsDeletedMachinePool(t *testing.T) {
	machinePool := &clusterv1.MachinePool{
		ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "workers", DeletionTimestamp: new(metav1.Now()), Finalizers: []string{clusterv1.MachinePoolFinalizer}},
		Spec:       clusterv1.MachinePoolSpec{ClusterName: "prod"},
	}
	machinePool.Spec.Template.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{Kind: infrav1.CapstanMachineSetKind, Name: "set"}
	api := workloadtest.NewAPI().WithObjects(machinePool, &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "prod"}}).Build()
	set := &infrav1.CapstanMachineSet{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "set"}}

	err := VMs.AwaitOwner(t.Context(), controller.Client{Client: api, Live: api}, set)
	require.Equal(t, infrav1.WaitingForMachinePoolReason, controller.Reason(err))
	require.Equal(t, "workers", OwnerName(set))
}

func TestAMachineGetsBackItsOwnerAndItsFinalizer(t *testing.T) {
	pool := &infrav1.AKSMachinePool{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "workers", UID: "new"}}
	current := AKS.OwnerReference(pool)
	oldUID, oldVersion := current, current
	oldUID.UID, oldVersion.APIVersion = "old", infrav1.GroupVersion.Group+"/v1alpha1"

	for _, owners := range [][]metav1.OwnerReference{nil, {oldUID}, {oldVersion}} {
		infra := &infrav1.AKSMachine{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "node", OwnerReferences: owners}}
		api := workloadtest.NewAPI().WithObjects(infra).Build()
		for range 2 {
			require.NoError(t, AKS.Restore(t.Context(), api, pool, Member[*infrav1.AKSMachine]{Infra: infra}))
			require.NoError(t, api.Get(t.Context(), client.ObjectKeyFromObject(infra), infra))
		}
		require.Equal(t, []string{infrav1.AKSMachineFinalizer}, infra.Finalizers)
		require.Equal(t, []metav1.OwnerReference{current}, infra.OwnerReferences)
	}
}
