package agentpool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/labels/format"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
)

// ErrNoSystemPool means that a cluster has no System pool from which AKS could make its first nodes.
var ErrNoSystemPool = errors.New("waiting for a System pool")

// Owner is the name by which a pool's agent pools are tagged. A ClusterClass gives the object another random
// name each time that it is applied, so there the pool's name in the Cluster's topology stands in.
func Owner(pool *infrav1.AKSMachinePool) string {
	if given := pool.Labels[clusterv1.ClusterTopologyMachinePoolNameLabel]; given != "" {
		return "topology/" + given
	}
	return pool.Name
}

// Spec gathers what the manifests say of a pool. The shape is nil if the template is missing.
func Spec(pool *infrav1.AKSMachinePool, shape *infrav1.AKSMachineShape, clusterName string, account *controller.Account) aks.PoolSpec {
	given := pool.Labels[clusterv1.ClusterTopologyMachinePoolNameLabel]
	return aks.PoolSpec{
		Mark: account.Mark, Owner: Owner(pool),
		Wish:  cmp.Or(pool.Spec.PoolName, given, strings.TrimPrefix(pool.Name, clusterName+"-")),
		Label: cmp.Or(given, format.MustFormatValue(pool.Name)),
		Spec:  pool.Spec, Shape: shape, ClusterTags: account.CapstanCluster.Spec.Tags.Strings(),
		Applied: aks.ParseApplied(pool.Annotations[infrav1.AppliedFieldsAnnotation]),
	}
}

// Check returns what Azure, or the identity's limits, would refuse in a spec.
func Check(spec aks.PoolSpec, account *controller.Account) error {
	return errors.Join(spec.Validate(), account.Allows(spec.BroughtResources()...))
}

// FirstSystem returns the pool to create a managed cluster with: by name, the first System pool that can be made.
// If there is none, the error is ErrNoSystemPool and says what each candidate lacks.
func FirstSystem(ctx context.Context, reader client.Reader, cluster *clusterv1.Cluster, account *controller.Account) (aks.PoolSpec, error) {
	machinePools := &clusterv1.MachinePoolList{}
	if err := reader.List(ctx, machinePools, client.InNamespace(cluster.Namespace)); err != nil {
		return aks.PoolSpec{}, fmt.Errorf("listing MachinePools: %w", err)
	}
	slices.SortFunc(machinePools.Items, func(a, b clusterv1.MachinePool) int { return cmp.Compare(a.Name, b.Name) })

	var lacks []string
	for i := range machinePools.Items {
		machinePool, pool := &machinePools.Items[i], &infrav1.AKSMachinePool{}
		ref := machinePool.Spec.Template.Spec.InfrastructureRef
		if machinePool.Spec.ClusterName != cluster.Name || ref.Kind != "AKSMachinePool" || !machinePool.DeletionTimestamp.IsZero() {
			continue
		}
		if err := reader.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: ref.Name}, pool); client.IgnoreNotFound(err) != nil {
			return aks.PoolSpec{}, fmt.Errorf("reading AKSMachinePool %s: %w", ref.Name, err)
		}
		if pool.Spec.Mode != infrav1.AKSPoolModeSystem || !pool.DeletionTimestamp.IsZero() {
			continue
		}
		shape, err := ShapeOf(ctx, reader, pool)
		if err != nil {
			return aks.PoolSpec{}, err
		}
		spec := Spec(pool, shape, cluster.Name, account)
		spec.FirstCount = Wanted{Mode: pool.Spec.Mode, Replicas: ptr.Deref(machinePool.Spec.Replicas, 1), Autoscaling: pool.Spec.Autoscaling}.FirstCount()
		switch err := Check(spec, account); {
		case shape == nil:
			lacks = append(lacks, fmt.Sprintf("AKSMachinePool %s lacks its AKSMachineTemplate %s", pool.Name, pool.Spec.TemplateRef.Name))
		case err != nil:
			lacks = append(lacks, fmt.Sprintf("AKSMachinePool %s is invalid: %v", pool.Name, err))
		default:
			return spec, nil
		}
	}
	why := cmp.Or(strings.Join(lacks, "; "), "no MachinePool of this Cluster has an AKSMachinePool with mode System")
	return aks.PoolSpec{}, fmt.Errorf("%w: %s", ErrNoSystemPool, why)
}

// ShapeOf returns a pool's shape, or nil if its template does not exist.
func ShapeOf(ctx context.Context, reader client.Reader, pool *infrav1.AKSMachinePool) (*infrav1.AKSMachineShape, error) {
	if pool.Spec.Machine != nil || pool.Spec.TemplateRef.Name == "" {
		return pool.Spec.Machine, nil
	}
	template := &infrav1.AKSMachineTemplate{}
	if err := reader.Get(ctx, client.ObjectKey{Namespace: pool.Namespace, Name: pool.Spec.TemplateRef.Name}, template); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return &template.Spec.Template.Spec, nil
}
