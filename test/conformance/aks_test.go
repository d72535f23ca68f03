//go:build e2e

package conformance

import (
	"context"
	"slices"
	"strings"

	"github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/test/framework"
	"sigs.k8s.io/cluster-api/test/framework/clusterctl"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// aksWaiters take the place of the specs' own, which look for a KubeadmControlPlane.
var aksWaiters = clusterctl.ControlPlaneWaiters{
	WaitForControlPlaneInitialized:   waitForCondition(clusterv1.ClusterControlPlaneInitializedCondition),
	WaitForControlPlaneMachinesReady: waitForCondition(clusterv1.ClusterControlPlaneAvailableCondition),
}

func waitForCondition(conditionType string) clusterctl.Waiter {
	return func(ctx context.Context, input clusterctl.ApplyCustomClusterTemplateAndWaitInput, result *clusterctl.ApplyCustomClusterTemplateAndWaitResult) {
		management := input.ClusterProxy.GetClient()
		gomega.Eventually(func() (bool, error) {
			err := management.Get(ctx, client.ObjectKeyFromObject(result.Cluster), result.Cluster)
			return conditions.IsTrue(result.Cluster, conditionType), err
		}).Should(gomega.BeTrue(), conditionType)
	}
}

// withoutSystemPool hides the System pool from a spec that scales every pool to zero, which AKS does not allow.
type withoutSystemPool struct{ framework.ClusterProxy }

func (p withoutSystemPool) GetClient() client.Client { return userPools{p.ClusterProxy.GetClient()} }

type userPools struct{ client.Client }

func (c userPools) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	err := c.Client.List(ctx, list, options...)
	if pools, ok := list.(*clusterv1.MachinePoolList); ok {
		pools.Items = slices.DeleteFunc(pools.Items, func(pool clusterv1.MachinePool) bool { return strings.HasSuffix(pool.Name, "-system") })
	}
	return err
}
