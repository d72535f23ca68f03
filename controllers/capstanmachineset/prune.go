package capstanmachineset

import "context"

// retainProviderIDs keeps the IDs of machines that a prune has taken ahead of the set. Under Orphan their VMs
// live on, and Cluster API would delete their Nodes.
func (r reconciler) retainProviderIDs(ctx context.Context, f *facts) error {
	departed := f.departedIDs()
	if len(departed) == 0 {
		return nil
	}
	pruned, err := r.env.PoolBeingPruned(ctx, f.Object, f.pool, f.Cluster)
	if pruned {
		f.retainedIDs = departed
	}
	return err
}
