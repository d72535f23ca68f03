package akscontrolplane

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/agentpool"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/poolmachine"
)

// declaredPool is a MachinePool with its AKSMachinePool.
type declaredPool struct {
	machinePool *clusterv1.MachinePool
	pool        *infrav1.AKSMachinePool
}

// declaredPools returns a Cluster's AKS pools that are not being deleted, by name.
func declaredPools(ctx context.Context, reader client.Reader, cluster *clusterv1.Cluster) ([]declaredPool, error) {
	machinePools := &clusterv1.MachinePoolList{}
	if err := reader.List(ctx, machinePools, client.InNamespace(cluster.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing MachinePools: %w", err)
	}
	slices.SortFunc(machinePools.Items, func(a, b clusterv1.MachinePool) int { return cmp.Compare(a.Name, b.Name) })

	var declared []declaredPool
	for i := range machinePools.Items {
		machinePool, pool := &machinePools.Items[i], &infrav1.AKSMachinePool{}
		ref := machinePool.Spec.Template.Spec.InfrastructureRef
		if machinePool.Spec.ClusterName != cluster.Name || ref.Kind != "AKSMachinePool" || !machinePool.DeletionTimestamp.IsZero() {
			continue
		}
		err := reader.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: ref.Name}, pool)
		if client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("reading AKSMachinePool %s: %w", ref.Name, err)
		}
		if err == nil && pool.DeletionTimestamp.IsZero() {
			declared = append(declared, declaredPool{machinePool.DeepCopy(), pool})
		}
	}
	return declared, nil
}

// firstSystemPool returns the pool to create a managed cluster with: by name, the first System pool that can be made.
// If there is none, the Problem says what each candidate lacks.
func firstSystemPool(ctx context.Context, reader client.Reader, cluster *clusterv1.Cluster, acct *account.Account) (aks.PoolSpec, error) {
	declared, err := declaredPools(ctx, reader, cluster)
	if err != nil {
		return aks.PoolSpec{}, err
	}
	var lacks []string
	for _, pair := range declared {
		machinePool, pool := pair.machinePool, pair.pool
		if pool.Spec.Mode != infrav1.AKSPoolModeSystem {
			continue
		}
		shape, err := poolmachine.AKSShape(ctx, reader, pool)
		if err != nil {
			return aks.PoolSpec{}, err
		}
		spec := agentpool.Spec(pool, shape, cluster.Name, acct)
		wanted := agentpool.Wanted{Mode: pool.Spec.Mode, Replicas: ptr.Deref(machinePool.Spec.Replicas, 1), Autoscaling: pool.Spec.Autoscaling}
		spec.FirstCount, spec.DefaultZones = wanted.FirstCount(), agentpool.Zones(machinePool)
		spec.DefaultSubnetID = agentpool.DefaultSubnet(acct, nil)
		switch err := cmp.Or(agentpool.CheckReplicas(wanted.Replicas), agentpool.Check(spec, acct)); {
		case shape == nil:
			lacks = append(lacks, fmt.Sprintf("AKSMachinePool %s lacks its AKSMachineTemplate %s", pool.Name, pool.Spec.TemplateRef.Name))
		case err != nil:
			lacks = append(lacks, fmt.Sprintf("AKSMachinePool %s is invalid: %v", pool.Name, err))
		default:
			return spec, nil
		}
	}
	why := cmp.Or(strings.Join(lacks, "; "), "no MachinePool of this Cluster has an AKSMachinePool with mode System")
	return aks.PoolSpec{}, controller.Waitingf(infrav1.WaitingForSystemPoolReason, "waiting for a System pool: %s", why)
}
