package poolmachine

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
)

var machinePoolKind = clusterv1.GroupVersion.WithKind("MachinePool")

// OwnerName returns the name of the MachinePool that owns a pool, or "".
func OwnerName(pool client.Object) string { return controller.OwnerName(pool, machinePoolKind) }

// Owner returns the MachinePool that owns a pool, or nil if there is none.
func Owner(ctx context.Context, c controller.Client, pool client.Object) (*clusterv1.MachinePool, error) {
	owner, err := util.GetOwnerMachinePool(ctx, c.Confirming(), metav1.ObjectMeta{Namespace: pool.GetNamespace(), OwnerReferences: pool.GetOwnerReferences()})
	if client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading MachinePool %s: %w", OwnerName(pool), err)
	}
	return owner, nil
}

// Live returns the API server's copy of a MachinePool, which has its managed fields. It is nil if that is gone, or was nil.
func Live(ctx context.Context, c controller.Client, machinePool *clusterv1.MachinePool) (*clusterv1.MachinePool, error) {
	if machinePool == nil {
		return nil, nil
	}
	live := &clusterv1.MachinePool{}
	if err := c.Live.Get(ctx, client.ObjectKeyFromObject(machinePool), live); err != nil {
		return nil, client.IgnoreNotFound(fmt.Errorf("reading MachinePool %s: %w", machinePool.Name, err))
	}
	return live, nil
}

// AwaitOwner returns the Problem of a pool that no MachinePool owns. If one names the pool, it makes that the
// owner for the pass to save. Cluster API does so too, but it hears of a pool only through that reference, and
// while the pool was missing it has backed off for up to a quarter of an hour.
//
// That holds for a MachinePool that is being deleted too. If Git has made its pool or its bootstrap config again,
// Cluster API deletes that and waits to hear of it, so without the reference the deletion might never end.
func (k *Kind[T]) AwaitOwner(ctx context.Context, c controller.Client, pool client.Object) error {
	machinePools, err := list[*clusterv1.MachinePool](ctx, c, &clusterv1.MachinePoolList{}, client.InNamespace(pool.GetNamespace()))
	if err != nil {
		return err
	}
	for _, machinePool := range machinePools {
		if !k.names(machinePool, pool) || OwnerName(pool) != "" {
			continue
		}
		cluster, err := c.Cluster(ctx, pool.GetNamespace(), machinePool.Spec.ClusterName)
		if err != nil {
			return err
		}
		if cluster != nil && !annotations.IsPaused(cluster, machinePool) {
			pool.SetOwnerReferences(append(pool.GetOwnerReferences(), metav1.OwnerReference{
				APIVersion: clusterv1.GroupVersion.String(), Kind: machinePoolKind.Kind, Name: machinePool.Name, UID: machinePool.UID,
			}))
			pool.SetLabels(util.MergeMap(map[string]string{clusterv1.ClusterNameLabel: cluster.Name}, pool.GetLabels()))
		}
	}
	return controller.Blockedf(infrav1.WaitingForMachinePoolReason, "Waiting for a MachinePool whose infrastructureRef names this %s", k.pool)
}

func (k *Kind[T]) names(machinePool *clusterv1.MachinePool, pool client.Object) bool {
	ref := machinePool.Spec.Template.Spec.InfrastructureRef
	return ref.Kind == k.pool && ref.Name == pool.GetName()
}

// Restore gives a member's infrastructure machine back its finalizer or else its owner reference, which a restore from
// backup drops. The pool does so because it also removes that finalizer.
func (k *Kind[T]) Restore(ctx context.Context, c client.Client, pool client.Object, m Member[T]) error {
	if m.Deleting() || m.Paused() || !pool.GetDeletionTimestamp().IsZero() {
		return nil
	}
	if controllerutil.ContainsFinalizer(m.Infra, k.finalizer) {
		return controller.EnsureOwner(ctx, c, m.Infra, k.OwnerReference(pool))
	}
	held := m.Infra.DeepCopyObject().(client.Object) //nolint:forcetypeassert // A copy has its original's type.
	controllerutil.AddFinalizer(held, k.finalizer)
	if err := c.Patch(ctx, held, controller.Locked(m.Infra)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("adding the finalizer of %s %s: %w", k.machine, held.GetName(), err)
	}
	return nil
}

// Pruned tells a prune from a scale-down. It reports whether a pool, or anything that it is a part of, is
// being deleted or is gone, since a prune can take the machines first. A failed read counts as a prune.
func Pruned(ctx context.Context, c controller.Client, pool client.Object, machinePool *clusterv1.MachinePool, cluster *clusterv1.Cluster) (bool, error) {
	if machinePool == nil || cluster == nil {
		return true, nil
	}
	deleting, err := c.AnyDeleting(ctx, pool, machinePool, cluster, controller.Namespace(pool))
	return deleting || err != nil, err
}

// deletionWaitedAnnotation is on a deleted pool whose drain could not begin at once.
const deletionWaitedAnnotation = "capstan.cluster.x-k8s.io/deletion-waited"

// SetDeletionWaited records that a deleted pool has had to wait, and so has given its budgets no time yet.
func SetDeletionWaited(pool client.Object) {
	annotations.AddAnnotations(pool, map[string]string{deletionWaitedAnnotation: "true"})
}

// DeletionStart returns when a pool was deleted, for IgnoreAfter to count from. It is zero if the pool
// stays or if its deletion has had to wait.
func DeletionStart(pool client.Object) time.Time {
	if _, waited := pool.GetAnnotations()[deletionWaitedAnnotation]; waited || pool.GetDeletionTimestamp().IsZero() {
		return time.Time{}
	}
	return pool.GetDeletionTimestamp().Time
}

// FailureDomains returns the zones that a MachinePool asks for, in either of its two fields.
func FailureDomains(pool *clusterv1.MachinePool) []string {
	if one := pool.Spec.Template.Spec.FailureDomain; len(pool.Spec.FailureDomains) == 0 && one != "" {
		return []string{one}
	}
	return pool.Spec.FailureDomains
}
