// Package poolmachine knows the machines of an infrastructure pool, on AKS and on VMs alike: which are its own,
// how they are deleted, whether its MachinePool has moved on to another pool, and which provider IDs it lists.
package poolmachine

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/labels/format"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
)

// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get

// Kind describes one kind of pool, whose infrastructure machines have the type T.
type Kind[T client.Object] struct {
	pool, machine string
	// label ties an infrastructure machine to its pool. Unlike an owner reference it survives a restore from backup.
	label      string
	finalizer  string
	pools      func() client.ObjectList
	machines   func() client.ObjectList
	empty      func() T
	providerID func(T) string
}

// AKS is the kind of AKSMachinePools.
var AKS = &Kind[*infrav1.AKSMachine]{
	pool: "AKSMachinePool", machine: "AKSMachine", label: infrav1.AKSPoolLabel, finalizer: infrav1.AKSMachineFinalizer,
	pools:      func() client.ObjectList { return &infrav1.AKSMachinePoolList{} },
	machines:   func() client.ObjectList { return &infrav1.AKSMachineList{} },
	empty:      func() *infrav1.AKSMachine { return &infrav1.AKSMachine{} },
	providerID: func(m *infrav1.AKSMachine) string { return m.Spec.ProviderID },
}

// VMs is the kind of CapstanMachineSets.
var VMs = &Kind[*infrav1.CapstanMachine]{
	pool: infrav1.CapstanMachineSetKind, machine: infrav1.CapstanMachineKind, label: "capstan.cluster.x-k8s.io/machine-set", finalizer: infrav1.CapstanMachineFinalizer,
	pools:      func() client.ObjectList { return &infrav1.CapstanMachineSetList{} },
	machines:   func() client.ObjectList { return &infrav1.CapstanMachineList{} },
	empty:      func() *infrav1.CapstanMachine { return &infrav1.CapstanMachine{} },
	providerID: func(m *infrav1.CapstanMachine) string { return m.Spec.ProviderID },
}

// Selector returns the labels by which a pool finds its infrastructure machines.
func (k *Kind[T]) Selector(pool client.Object) client.MatchingLabels {
	return client.MatchingLabels{k.label: format.MustFormatValue(pool.GetName())}
}

// Labels returns the labels of a new infrastructure machine: the Selector, those by which Cluster API finds it and,
// so that the same managers serve it, the pool's watch filter.
func (k *Kind[T]) Labels(pool client.Object, machinePool *clusterv1.MachinePool) map[string]string {
	labels := k.Selector(pool)
	labels[clusterv1.ClusterNameLabel] = machinePool.Spec.ClusterName
	labels[clusterv1.MachinePoolNameLabel] = format.MustFormatValue(machinePool.Name)
	if filter, ok := pool.GetLabels()[clusterv1.WatchLabel]; ok {
		labels[clusterv1.WatchLabel] = filter
	}
	return labels
}

// OwnerReference returns a pool as the owner of its infrastructure machines. Cluster API makes the Machine their controller.
func (k *Kind[T]) OwnerReference(pool client.Object) metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: infrav1.GroupVersion.String(), Kind: k.pool, Name: pool.GetName(), UID: pool.GetUID()}
}

// PoolName returns the name of the pool that an infrastructure machine belongs to, or "" if there is none.
func (k *Kind[T]) PoolName(ctx context.Context, c client.Reader, machine T) (string, error) {
	label := machine.GetLabels()[k.label]
	if name := controller.OwnerName(machine, infrav1.GroupVersion.WithKind(k.pool)); name != "" || label == "" {
		return name, nil
	}
	// Deleting only the pool in the foreground takes the owner reference away at once.
	pools, err := list[client.Object](ctx, c, k.pools(), client.InNamespace(machine.GetNamespace()))
	for _, pool := range pools {
		if format.MustEqualValue(pool.GetName(), label) {
			return pool.GetName(), nil
		}
	}
	return "", err
}

// Pools maps a MachinePool, a Machine or an infrastructure machine to the pools that it concerns.
// While a MachinePool moves from one pool to another, that is both.
func (k *Kind[T]) Pools(ctx context.Context, c client.Reader) handler.MapFunc {
	named := util.MachinePoolToInfrastructureMapFunc(ctx, infrav1.GroupVersion.WithKind(k.pool))
	return func(ctx context.Context, object client.Object) []ctrl.Request {
		var requests []ctrl.Request
		machinePool, own := object.GetLabels()[clusterv1.MachinePoolNameLabel], object.GetLabels()[k.label]
		if _, is := object.(*clusterv1.MachinePool); is {
			requests, machinePool = named(ctx, object), format.MustFormatValue(object.GetName())
		}
		if machinePool == "" {
			return nil
		}
		// Looking at a whole namespace's pools for each Machine would cost the square of a fleet's size.
		sameCluster := client.MatchingLabels{}
		if cluster := controller.ClusterName(object); cluster != "" {
			sameCluster[clusterv1.ClusterNameLabel] = cluster
		}
		pools, err := list[client.Object](ctx, c, k.pools(), client.InNamespace(object.GetNamespace()), sameCluster)
		if err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Could not list the pools to wake")
		}
		for _, pool := range pools {
			if format.MustEqualValue(OwnerName(pool), machinePool) || format.MustEqualValue(pool.GetName(), own) {
				requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(pool)})
			}
		}
		return requests
	}
}

// OnMachinePoolChange passes the changes to a MachinePool that its pool acts on.
func OnMachinePoolChange() predicate.Predicate {
	return predicate.Or(predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}, predicate.LabelChangedPredicate{})
}

// list returns the items of a list. They may be the cache's own, so they must not be changed.
func list[T client.Object](ctx context.Context, reader client.Reader, into client.ObjectList, options ...client.ListOption) ([]T, error) {
	if err := reader.List(ctx, into, append(options, client.UnsafeDisableDeepCopy)...); err != nil {
		return nil, fmt.Errorf("listing the objects of a pool: %w", err)
	}
	var items []T
	err := meta.EachListItem(into, func(item runtime.Object) error {
		if object, ok := item.(T); ok {
			items = append(items, object)
		}
		return nil
	})
	return items, err
}
