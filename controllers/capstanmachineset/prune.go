package capstanmachineset

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// beingPruned reports whether the set, or anything that it is a part of, is being deleted. Its machines may
// then go first, and under Orphan their VMs and Nodes live on. Caches hear of a prune in any order, so it reads live.
func (r reconciler) beingPruned(ctx context.Context, f *facts) (bool, error) {
	for whole, key := range map[client.Object]client.ObjectKey{
		&infrav1.CapstanMachineSet{}: client.ObjectKeyFromObject(f.Object),
		&clusterv1.MachinePool{}:     client.ObjectKeyFromObject(f.pool),
		&clusterv1.Cluster{}:         client.ObjectKeyFromObject(f.Cluster),
		&corev1.Namespace{}:          {Name: f.Object.Namespace},
	} {
		if err := r.env.Live.Get(ctx, key, whole); err != nil || !whole.GetDeletionTimestamp().IsZero() {
			return true, client.IgnoreNotFound(err)
		}
	}
	return false, nil
}

// retainProviderIDs decides whether the IDs of machines that are gone must stay listed. When in doubt they do.
func (r reconciler) retainProviderIDs(ctx context.Context, f *facts) error {
	if !f.dropsProviderID() {
		return nil
	}
	pruned, err := r.beingPruned(ctx, f)
	f.retainIDs = pruned
	return err
}
