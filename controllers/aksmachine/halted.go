package aksmachine

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/poolmachine"
)

// halted returns the Ready condition of a node whose cluster or agent pool does not run, and otherwise the zero value.
// Its Node cannot tell: Cluster API repeats the last that it saw for minutes after an API server has gone.
func (r *Reconciler) halted(ctx context.Context, s *controller.Scope[*infrav1.AKSMachine]) (none metav1.Condition, err error) {
	key := client.ObjectKey{Namespace: s.Object.Namespace}
	if s.Cluster != nil && s.Cluster.Spec.ControlPlaneRef.Kind == "AKSControlPlane" {
		controlPlane := &infrav1.AKSControlPlane{}
		key.Name = s.Cluster.Spec.ControlPlaneRef.Name
		if _, err := r.Client.Find(ctx, key, controlPlane); err != nil {
			return none, err
		}
		if halt := clusterHalt(controlPlane); halt != none {
			return halt, nil
		}
	}
	if key.Name, err = poolmachine.AKS.PoolName(ctx, r.Client, s.Object); key.Name == "" {
		return none, err
	}
	pool, name := &infrav1.AKSMachinePool{}, s.Object.Spec.AgentPool
	if _, err := r.Client.Find(ctx, key, pool); err != nil || !slices.Contains(stoppedPools(pool), name) {
		return none, err
	}
	return controller.False(infrav1.ReadyCondition, infrav1.AgentPoolStoppedReason, "Agent pool "+name+" is stopped"), nil
}

func clusterHalt(controlPlane *infrav1.AKSControlPlane) metav1.Condition {
	switch reason := conditions.GetReason(controlPlane, infrav1.ControlPlaneAvailableCondition); reason {
	case infrav1.ManagedClusterStoppedReason:
		return controller.False(infrav1.ReadyCondition, reason, "The managed cluster is not running: see AKSControlPlane "+controlPlane.Name)
	case infrav1.ManagedClusterGoneReason:
		return controller.False(infrav1.ReadyCondition, reason, "The managed cluster was deleted outside Capstan: see AKSControlPlane "+controlPlane.Name)
	default:
		return metav1.Condition{}
	}
}

func stoppedPools(pool *infrav1.AKSMachinePool) []string {
	var names []string
	for _, agentPool := range pool.Status.Pools {
		if agentPool.Stopped {
			names = append(names, agentPool.Name)
		}
	}
	return names
}

func clusterHaltChanged(before, after *infrav1.AKSControlPlane) bool {
	return clusterHalt(before) != clusterHalt(after)
}

func stoppedPoolsChanged(before, after *infrav1.AKSMachinePool) bool {
	return !slices.Equal(stoppedPools(before), stoppedPools(after))
}
