package controller

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/labels/format"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// OwnerPool returns the MachinePool that owns an infrastructure pool, or nil if there is none.
func (e *Env) OwnerPool(ctx context.Context, infraPool client.Object) (*clusterv1.MachinePool, error) {
	key := client.ObjectKey{Namespace: infraPool.GetNamespace(), Name: OwnerName(infraPool, "MachinePool")}
	if key.Name == "" {
		return nil, nil
	}
	pool := &clusterv1.MachinePool{}
	if found, err := e.Find(ctx, key, pool); !found {
		return nil, err
	}
	return pool, nil
}

// PoolBeingPruned reports whether a pool, or anything that it is a part of, is being deleted or is gone. In a
// prune the machines can be deleted first, or be seen first, so it reads live. A failed read counts as a prune.
func (e *Env) PoolBeingPruned(ctx context.Context, infraPool client.Object, pool *clusterv1.MachinePool, cluster *clusterv1.Cluster) (bool, error) {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: infraPool.GetNamespace()}}
	for _, whole := range []client.Object{infraPool, pool, cluster, namespace} {
		live := copyOf(whole)
		if err := e.Live.Get(ctx, client.ObjectKeyFromObject(whole), live); err != nil || !live.GetDeletionTimestamp().IsZero() {
			return true, client.IgnoreNotFound(err)
		}
	}
	return false, nil
}

// PoolLabels are the labels by which Cluster API finds a pool's infrastructure machines, and which their Machines carry.
func PoolLabels(clusterName, machinePoolName string) map[string]string {
	return map[string]string{
		clusterv1.ClusterNameLabel:     clusterName,
		clusterv1.MachinePoolNameLabel: format.MustFormatValue(machinePoolName),
	}
}

// ChildLabels are PoolLabels and, so that the same managers serve the child, the pool's watch filter.
func ChildLabels(pool *clusterv1.MachinePool, infraPool client.Object) map[string]string {
	labels := PoolLabels(pool.Spec.ClusterName, pool.Name)
	if filter, ok := infraPool.GetLabels()[clusterv1.WatchLabel]; ok {
		labels[clusterv1.WatchLabel] = filter
	}
	return labels
}

// Template reads the template that a pool names and returns the TemplateAvailable condition, which is true
// when into is filled. An empty name, as with an inline machine, is true too and reads nothing.
//
// It makes the Cluster an owner of the template, or clusterctl move would leave it behind. An error from
// that is for the caller to return at the end of its pass: it must not stop a scale-down or a deletion.
func (e *Env) Template(ctx context.Context, cluster *clusterv1.Cluster, name string, into client.Object) (metav1.Condition, error) {
	if name == "" {
		return True(infrav1.TemplateAvailableCondition, infrav1.AvailableReason, ""), nil
	}
	kind, err := apiutil.GVKForObject(into, e.Client.Scheme())
	if err == nil {
		err = e.Client.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: name}, into)
	}
	if apierrors.IsNotFound(err) {
		return False(infrav1.TemplateAvailableCondition, infrav1.NotFoundReason,
			fmt.Sprintf("%s %s does not exist. Scale-down and deletion work without it.", kind.Kind, name)), nil
	} else if err != nil {
		return Failed(infrav1.TemplateAvailableCondition, err), err
	}
	return True(infrav1.TemplateAvailableCondition, infrav1.AvailableReason, ""), e.ownByCluster(ctx, cluster, into)
}

func (e *Env) ownByCluster(ctx context.Context, cluster *clusterv1.Cluster, object client.Object) error {
	owner := metav1.OwnerReference{APIVersion: clusterv1.GroupVersion.String(), Kind: clusterv1.ClusterKind, Name: cluster.Name, UID: cluster.UID}
	if !cluster.DeletionTimestamp.IsZero() || util.HasExactOwnerRef(object.GetOwnerReferences(), owner) {
		return nil
	}
	owned := copyOf(object)
	owned.SetOwnerReferences(util.EnsureOwnerRef(owned.GetOwnerReferences(), owner))
	if err := e.Client.Patch(ctx, owned, Locked(object)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("making Cluster %s an owner of %s: %w", cluster.Name, object.GetName(), err)
	}
	return nil
}
