package webhooks

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/agentpool"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/ignored"
	"github.com/capstan-provider/capstan/internal/machineset"
	"github.com/capstan-provider/capstan/internal/poolmachine"
)

// config/webhook/conditions.yaml keeps other providers' MachinePools away from it.
// +kubebuilder:webhook:path=/validate-cluster-x-k8s-io-v1beta2-machinepool,mutating=false,failurePolicy=ignore,sideEffects=None,groups=cluster.x-k8s.io,resources=machinepools,verbs=create;update,versions=v1beta2,name=machinepool.capstan.cluster.x-k8s.io,admissionReviewVersions=v1

// bookkeepingOfMachinePool reports a change of only what Cluster API copies from the pool and the bootstrap config.
func bookkeepingOfMachinePool(before, after *clusterv1.MachinePool) bool {
	was := before.Spec
	was.ProviderIDList = after.Spec.ProviderIDList
	if bootstrap := &was.Template.Spec.Bootstrap; bootstrap.ConfigRef.IsDefined() {
		bootstrap.DataSecretName = after.Spec.Template.Spec.Bootstrap.DataSecretName
	}
	return equality.Semantic.DeepEqual(was, after.Spec)
}

func (r *review) machinePool(ctx context.Context, before, after *clusterv1.MachinePool) {
	switch ref := after.Spec.Template.Spec.InfrastructureRef; ref.Kind {
	case "AKSMachinePool":
		// A pool that is yet to come is taken to set nothing.
		pool := &infrav1.AKSMachinePool{}
		r.get(ctx, ref.Name, pool)
		r.aksMachinePool(ctx, after, pool)
		r.poolVersion(ctx, before, after, pool)
	case infrav1.CapstanMachineSetKind:
		set := &infrav1.CapstanMachineSet{}
		r.get(ctx, ref.Name, set)
		r.addIgnored(ignored.InMachinePool(after))
		r.addFault(machineset.CheckReplicas(after.Name, int(ptr.Deref(after.Spec.Replicas, 1))))
		r.placement(set, r.templateOf(ctx, set.Spec.TemplatedMachineSetSpec), after)
	}
}

func (r *review) aksMachinePool(ctx context.Context, machinePool *clusterv1.MachinePool, pool *infrav1.AKSMachinePool) {
	shape, err := poolmachine.AKSShape(ctx, r.live, pool)
	r.read(err)
	var newest *aks.Pool
	if len(pool.Status.Pools) > 0 {
		newest = &aks.Pool{Name: pool.Status.Pools[0].Name, Zones: pool.Status.Pools[0].Zones}
	}
	// The AKSMachinePool's own spec has its own review.
	r.addIgnored(ignored.InAKSPool(machinePool, aks.PoolSpec{Shape: shape, DefaultZones: agentpool.Zones(machinePool)}, newest))

	replicas := ptr.Deref(machinePool.Spec.Replicas, 1)
	r.addFault(agentpool.CheckReplicas(replicas))
	if replicas == 0 && pool.Spec.Mode == infrav1.AKSPoolModeSystem && pool.Spec.Autoscaling == nil && !annotations.ReplicasManagedByExternalAutoscaler(machinePool) {
		r.add(fmt.Sprintf(agentpool.KeepsOneNodeFormat, cmp.Or(ptr.Deref(newest, aks.Pool{}).Name, pool.Name)))
	}
}

func (r *review) poolVersion(ctx context.Context, before, after *clusterv1.MachinePool, pool *infrav1.AKSMachinePool) {
	wanted := after.Spec.Template.Spec.Version
	if len(pool.Status.Pools) > 0 {
		r.add(aks.ReviewDowngrade(pool.Status.Pools[0].Version, before.Spec.Template.Spec.Version, wanted)...)
	}
	// One minor ahead is an ordinary upgrade, whose AKSControlPlane a dry run has not stored. So is more under long-term support.
	cluster, controlPlane := r.managedCluster(ctx, after.Spec.ClusterName)
	if cluster != nil && !cluster.LongTerm() && len(aks.SkippedMinors(cluster.Version, wanted)) > 0 && aks.Newer(wanted, controlPlane.Spec.Version) {
		r.add(agentpool.DescribeLead(wanted, cluster.Version))
	}
}

// machinePoolOf returns the MachinePool that names a pool, or nil.
func (r *review) machinePoolOf(ctx context.Context, kind string, pool client.Object) *clusterv1.MachinePool {
	machinePools := &clusterv1.MachinePoolList{}
	r.list(ctx, machinePools)
	for i, machinePool := range machinePools.Items {
		if ref := machinePool.Spec.Template.Spec.InfrastructureRef; ref.Kind == kind && ref.Name == pool.GetName() {
			return &machinePools.Items[i]
		}
	}
	return nil
}
