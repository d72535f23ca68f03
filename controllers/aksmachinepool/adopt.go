package aksmachinepool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/agentpool"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/poolmachine"
)

// checkOwnership returns nil if the pass may act on the agent pools, or create the first.
func (r *Reconciler) checkOwnership(ctx context.Context, s *scope, t target, seen snapshot) error {
	existing := seen.inAzure(t.spec.Name(1))
	for _, pool := range seen.pools {
		if err := checkSupported(pool.Pool); err != nil {
			return err
		}
	}
	switch {
	case t.controlPlane.Observing():
		return r.adopt(ctx, s, t, seen, existing)
	case len(seen.pools) == 0 && existing != nil && seen.machines.Successor == nil && !supersedes(t, seen, *existing):
		return r.adopt(ctx, s, t, seen, existing)
	case seen.untaggedPool() != "":
		return controller.Blockedf(infrav1.ConflictReason, "Agent pool %s has lost its capstan- tags, so nothing is changed: restore them", seen.untaggedPool())
	default:
		return nil
	}
}

func checkSupported(pool aks.Pool) error {
	if kind := pool.Unsupported(); kind != "" {
		return controller.Blockedf(infrav1.AgentPoolUnsupportedReason, "Agent pool %s has the %s, so it is left alone. "+
			"Capstan manages System and User pools of the type VirtualMachineScaleSets: use another poolName", pool.Name, kind)
	}
	return nil
}

// supersedes reports whether an agent pool is that of the AKSMachinePool which our MachinePool named before.
// A renamed pool may well have kept its poolName, and the old one stays until this one is Ready.
func supersedes(t target, seen snapshot, pool aks.Pool) bool {
	owner := seen.ownerOf(pool)
	return owner != nil && pool.OwnerTag == t.spec.OwnerTag && poolmachine.OwnerName(owner) == t.machinePool.Name
}

// adopt deals with an agent pool that has our name and not our tags, and with every pool while the
// cluster is only observed. The pool is nil if Azure has none of that name. It always returns an error.
func (r *Reconciler) adopt(ctx context.Context, s *scope, t target, seen snapshot, pool *aks.Pool) error {
	if len(seen.pools) > 0 {
		pool = &seen.pools[0].Pool
	}
	if pool == nil {
		return controller.Blockedf(infrav1.AwaitingConfirmationReason,
			"Azure has no agent pool %s, so confirming the adoption would create it. To adopt another, set poolName.", t.spec.Name(1))
	}
	if err := checkSupported(*pool); err != nil {
		return err
	}
	unowned := pool.Owner == "" && (pool.OwnerTag == "" || pool.OwnerTag == t.spec.OwnerTag)
	if len(seen.pools) == 0 && (!unowned || t.controlPlane.Spec.Adoption == "" || !t.account.AllowAdoption) {
		return controller.Blockedf(infrav1.ConflictReason, "Agent pool %s exists and is not this AKSMachinePool's, so it is left alone. "+
			"Use another poolName, or, if it belongs to no other, adopt it through the AKSControlPlane's spec.adoption.", pool.Name)
	}
	if t.spec.Shape == nil {
		return controller.Blockedf(infrav1.NotFoundReason, "Agent pool %s cannot be compared without the AKSMachineTemplate", pool.Name)
	}
	if err := agentpool.Check(t.spec, t.account); err != nil {
		return controller.Blockedf(infrav1.AgentPoolInvalidReason, "%v", err)
	}
	if t.controlPlane.Observing() {
		differences, err := r.differences(ctx, t, *pool)
		return cmp.Or(err, controller.Blockedf(infrav1.AwaitingConfirmationReason, "Agent pool %s is only observed. %s", pool.Name, differences))
	}
	err := r.update(ctx, s, t, *pool, aks.PoolChange{Adopt: true}, false)
	return cmp.Or(err, controller.Waitingf(infrav1.ProvisioningReason, "Adopting agent pool %s", pool.Name))
}

// differences says what confirming the adoption would do to a pool.
func (r *Reconciler) differences(ctx context.Context, t target, pool aks.Pool) (string, error) {
	machinePool, liveErr := poolmachine.Live(ctx, r.Client, t.machinePool)
	fixed, shapeErr := t.spec.ShapeDiff(pool)
	diff, err := t.spec.Diff(pool)
	if err := errors.Join(shapeErr, err); err != nil {
		return "", controller.Blockedf(infrav1.AgentPoolInvalidReason, "%v", err)
	}
	if liveErr != nil {
		return "", liveErr
	}
	inPlace := append(describe(slices.Concat(diff.Changes, diff.Implied)), wanted(t, cmp.Or(machinePool, t.machinePool)).Differences(pool)...)

	var sentences []string
	if len(fixed) > 0 {
		sentences = append(sentences, fmt.Sprintf("Confirming would REPLACE its %d nodes: %s.", pool.Count, strings.Join(describe(fixed), "; ")))
	}
	if len(inPlace) > 0 {
		sentences = append(sentences, fmt.Sprintf("Confirming would change: %s.", strings.Join(inPlace, "; ")))
	}
	return cmp.Or(strings.Join(sentences, " "), "It matches the manifest."), nil
}

func describe(changes []aks.Change) []string {
	texts := make([]string, len(changes))
	for i, change := range changes {
		texts[i] = change.String()
	}
	return texts
}
