package capstanmachineset

import (
	"context"
	"errors"

	"github.com/capstan-provider/capstan/internal/poolmachine"
)

// reconcileObjects deletes the Machines whose CapstanMachine is gone or being deleted, which Cluster API leaves to
// the provider, and restores the owner references that a restore from backup drops.
func (r *Reconciler) reconcileObjects(ctx context.Context, s *scope) error {
	failures := []error{r.deleter().DeleteStrays(ctx, s.machines.Strays, false)}
	for _, m := range s.machines.Members {
		if m.Deleting() && !m.Paused() {
			failures = append(failures, r.deleter().Delete(ctx, m))
		}
		failures = append(failures, poolmachine.VMs.Restore(ctx, r.Client, s.Object, m))
	}
	return errors.Join(failures...)
}

func (r *Reconciler) providerIDs(ctx context.Context, s *scope) poolmachine.ProviderIDs {
	var own []string
	for _, m := range s.machines.Members {
		own = append(own, m.Infra.Spec.ProviderID)
	}
	// Nearly always every listed ID has its machine, and then the Nodes need not be read.
	ids := s.machines.ProviderIDs(own, s.Object.Spec.ProviderIDList, s.machinePool, nil)
	if len(ids.Kept) == 0 {
		return ids
	}
	return s.machines.ProviderIDs(own, s.Object.Spec.ProviderIDList, s.machinePool, r.Clusters.Nodes(ctx, s.Cluster))
}

// listProviderIDs reports whether an ID stays only for its Node, which no watch of ours will see go.
func (r *Reconciler) listProviderIDs(ctx context.Context, s *scope) (kept bool, err error) {
	ids := r.providerIDs(ctx, s)
	s.Object.Spec.ProviderIDList = ids.List
	if len(ids.Dropped) > 0 {
		// A prune may have taken the machines ahead of the set. Under Orphan their VMs live on.
		var pruned bool
		if pruned, err = poolmachine.Pruned(ctx, r.Client, s.Object, s.machinePool, s.Cluster); pruned {
			s.Object.Spec.ProviderIDList = ids.WithDropped()
		}
	}
	return len(ids.Kept) > 0, err
}
