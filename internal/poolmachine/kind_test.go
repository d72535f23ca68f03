package poolmachine_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/poolmachine"
	"github.com/capstan-provider/capstan/test/workloadtest"
)

func TestAMachineWakesThePoolsOfItsMachinePool(t *testing.T) {
	pool := func(name, cluster, machinePool string) client.Object {
		return &infrav1.AKSMachinePool{ObjectMeta: metav1.ObjectMeta{
			Namespace: "team", Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: cluster},
			OwnerReferences: []metav1.OwnerReference{{APIVersion: clusterv1.GroupVersion.String(), Kind: "MachinePool", Name: machinePool}},
		}}
	}
	old, current := pool("old", "shop", "workers"), pool("current", "shop", "workers")
	api := workloadtest.NewAPI().WithObjects(old, current, pool("system", "shop", "system"), pool("elsewhere", "blog", "blog-workers")).Build()
	machine := &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{
		Namespace: "team", Labels: map[string]string{clusterv1.ClusterNameLabel: "shop", clusterv1.MachinePoolNameLabel: "workers"},
	}}

	require.ElementsMatch(t, []ctrl.Request{{NamespacedName: client.ObjectKeyFromObject(old)}, {NamespacedName: client.ObjectKeyFromObject(current)}},
		poolmachine.AKS.Pools(t.Context(), api)(t.Context(), machine))
}
