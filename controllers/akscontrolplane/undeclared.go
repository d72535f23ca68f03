package akscontrolplane

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/agentpool"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/poolmachine"
)

// maxUndeclared is the API's limit on the settings.
const maxUndeclared = 100

// setUndeclared lists what Azure has and the manifests do not. After an error the last list stays.
func (r *Reconciler) setUndeclared(ctx context.Context, s *scope, managed *managedCluster, spec aks.ClusterSpec) error {
	undeclared, err := r.undeclaredInPools(ctx, s.Cluster, managed)
	if err != nil {
		return err
	}
	settings := managed.client.Undeclared(managed.ref, managed.live, spec)
	// Each window costs a read, which a managed cluster would pay for in every sync period.
	for _, kind := range maintenanceKinds {
		if s.Object.Observing() && declaredWindow(s.Object, kind) == nil {
			if present, err := managed.client.WindowDifferences(ctx, managed.ref, kind, nil); err != nil {
				return err
			} else if len(present) > 0 {
				settings = append(settings, aks.WindowField(kind))
			}
		}
	}
	settings = append(settings, undeclared.Settings...)
	undeclared.Settings = settings[:min(len(settings), maxUndeclared)]
	s.Object.Status.Undeclared = undeclared
	return nil
}

func (r *Reconciler) undeclaredInPools(ctx context.Context, cluster *clusterv1.Cluster, managed *managedCluster) (undeclared infrav1.AKSUndeclared, err error) {
	objects := &infrav1.AKSMachinePoolList{}
	listErr := r.Client.List(ctx, objects, client.InNamespace(cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name}, client.UnsafeDisableDeepCopy)
	declared, declaredErr := declaredPools(ctx, r.Client, cluster)
	pools, err := managed.live.Pools()
	if err := cmp.Or(listErr, declaredErr, err); err != nil {
		return undeclared, err
	}
	specs := make([]aks.PoolSpec, len(declared))
	for i, pair := range declared {
		shape, err := poolmachine.AKSShape(ctx, r.Client, pair.pool)
		if err != nil {
			return undeclared, err
		}
		specs[i] = agentpool.Spec(pair.pool, shape, cluster.Name, managed.account)
		specs[i].DefaultZones, specs[i].DefaultSubnetID = agentpool.Zones(pair.machinePool), agentpool.DefaultSubnet(managed.account, pools)
	}
	slices.SortFunc(pools, func(a, b aks.Pool) int { return cmp.Compare(a.Name, b.Name) })
	for _, pool := range pools {
		i := slices.IndexFunc(specs, func(spec aks.PoolSpec) bool {
			return pool.OwnedBy(spec.OwnerTag, spec.Owner) || (pool.Owner == "" && pool.Name == spec.Name(1))
		})
		leaving := slices.ContainsFunc(objects.Items, func(object infrav1.AKSMachinePool) bool {
			return pool.OwnedBy(managed.ref.OwnerTag, agentpool.Owner(&object))
		})
		switch {
		case i < 0 && !leaving:
			undeclared.AgentPools = append(undeclared.AgentPools, pool.Name)
		case i >= 0 && specs[i].Shape != nil && !specs[i].Replaces(pool):
			for _, name := range specs[i].UndeclaredIn(managed.live, pool) {
				undeclared.Settings = append(undeclared.Settings, "agentPools."+pool.Name+"."+name)
			}
		}
	}
	return undeclared, nil
}

// describeUndeclared returns a sentence to follow another, or nothing.
func describeUndeclared(undeclared infrav1.AKSUndeclared) string {
	var parts []string
	if len(undeclared.AgentPools) > 0 {
		parts = append(parts, "the agent pools "+strings.Join(undeclared.AgentPools, ", "))
	}
	if len(undeclared.Settings) > 0 {
		parts = append(parts, fmt.Sprintf("the settings %.2000s", strings.Join(undeclared.Settings, ", ")))
	}
	if len(parts) == 0 {
		return ""
	}
	return ". The manifests could not rebuild the cluster, since they lack " + strings.Join(parts, " and ") + ". The command capstan import prints those"
}
