package akscontrolplane

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/manager"
)

// checkFirstPool returns why a cluster whose only pool is this one cannot be created.
func checkFirstPool(t *testing.T, acct *account.Account, replicas int32, spec infrav1.AKSMachinePoolSpec) error {
	meta := metav1.ObjectMeta{Namespace: "team", Name: "prod"}
	machinePool := &clusterv1.MachinePool{ObjectMeta: meta, Spec: clusterv1.MachinePoolSpec{ClusterName: "prod", Replicas: &replicas}}
	machinePool.Spec.Template.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{Kind: "AKSMachinePool", Name: "prod"}
	spec.Mode = infrav1.AKSPoolModeSystem
	api := fake.NewClientBuilder().WithScheme(manager.Scheme()).WithObjects(machinePool, &infrav1.AKSMachinePool{ObjectMeta: meta, Spec: spec}).Build()
	_, err := firstSystemPool(t.Context(), api, &clusterv1.Cluster{ObjectMeta: meta}, acct)
	return err
}

func TestTheFirstSystemPoolMayNameNothingOutsideTheIdentitysLimits(t *testing.T) {
	const subnet = theirGroup + "/providers/Microsoft.Network/virtualNetworks/a/subnets/b"
	acct := accountLimitedTo(t, "team-a-*")
	err := checkFirstPool(t, acct, 1, infrav1.AKSMachinePoolSpec{Machine: &infrav1.AKSMachineShape{VMSize: "Standard_D4s_v5", SubnetID: subnet}})
	require.ErrorContains(t, err, "does not allow resource group theirs")

	acct.CapstanCluster.Status.Network.NodeSubnet.ID = subnet
	err = checkFirstPool(t, acct, 1, infrav1.AKSMachinePoolSpec{Machine: &infrav1.AKSMachineShape{VMSize: "Standard_D4s_v5"}})
	assert.ErrorContains(t, err, "does not allow resource group theirs", "the cluster's subnet, after the identity was narrowed")
}

func TestNoClusterIsCreatedWithASystemPoolAboveTheCeiling(t *testing.T) {
	acct, spec := accountLimitedTo(t), infrav1.AKSMachinePoolSpec{Machine: &infrav1.AKSMachineShape{VMSize: "Standard_D4s_v5"}}
	require.NoError(t, checkFirstPool(t, acct, 1000, spec))
	require.ErrorContains(t, checkFirstPool(t, acct, 1001, spec), "at most 1000")
	spec.Autoscaling = &infrav1.AKSAutoscaling{MinCount: 1, MaxCount: 1000}
	assert.ErrorContains(t, checkFirstPool(t, acct, 1001, spec), "at most 1000")
}
