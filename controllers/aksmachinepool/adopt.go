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
	"github.com/capstan-provider/capstan/internal/words"
)

// checkOwnership returns nil if the pass may act on the agent pools, or create the first.
func (r *Reconciler) checkOwnership(ctx context.Context, s *scope, t target, seen snapshot) error {
	pool, err := toAdopt(t, seen)
	switch {
	case err != nil:
		return err
	case t.observing() && pool == nil:
		return controller.Blockedf(infrav1.AwaitingConfirmationReason,
			"Azure has no agent pool %s, so confirming the adoption would create it. To adopt another, set poolName.", t.spec.Name(1))
	case t.observing():
		differences, err := r.differences(ctx, t, seen, *pool)
		return cmp.Or(err, controller.Blockedf(infrav1.AwaitingConfirmationReason, "Agent pool %s is only observed. %s", pool.Name, differences))
	case pool != nil:
		return cmp.Or(r.adopt(ctx, s, t, *pool), controller.Waitingf(infrav1.ProvisioningReason, "Adopting agent pool %s", pool.Name))
	default:
		return nil
	}
}

// toAdopt returns the agent pool that has our name and not our tags, or the one that is only observed, if
// there is one. An error says why the agent pools are to be left alone.
func toAdopt(t target, seen snapshot) (*aks.Pool, error) {
	for _, pool := range seen.pools {
		if err := checkSupported(pool.Pool); err != nil {
			return nil, err
		}
	}
	pool := seen.inAzure(t.spec.Name(1))
	switch {
	case t.observing() && len(seen.pools) > 0:
		pool = seen.newest()
	case t.observing(), len(seen.pools) == 0 && pool != nil && seen.machines.Successor == nil && !supersedes(t, seen, *pool):
	case seen.untaggedPool() != "":
		return nil, controller.Blockedf(infrav1.ConflictReason, "Agent pool %s has lost its capstan- tags, so nothing is changed: restore them", seen.untaggedPool())
	default:
		return nil, nil
	}
	if pool == nil {
		return nil, nil
	}
	return pool, checkAdoptable(t, seen, *pool)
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

func checkAdoptable(t target, seen snapshot, pool aks.Pool) error {
	if err := checkSupported(pool); err != nil {
		return err
	}
	unowned := pool.Owner == "" && (pool.OwnerTag == "" || pool.OwnerTag == t.spec.OwnerTag)
	switch asked := cmp.Or(t.pool.Spec.Adoption, t.controlPlane.Spec.Adoption) != ""; {
	case len(seen.pools) > 0:
	case !unowned || !asked:
		return controller.Blockedf(infrav1.ConflictReason, "Agent pool %s exists and is not this AKSMachinePool's, so it is left alone. "+
			"Use another poolName, or, if it belongs to no other, adopt it with spec.adoption: Observe.", pool.Name)
	case !t.account.AllowAdoption:
		return controller.Blockedf(infrav1.AdoptionNotAllowedReason,
			"CapstanIdentity %s does not allow adoption: set its spec.allowAdoption", t.account.CapstanCluster.Spec.IdentityRef.Name)
	}
	if t.spec.Shape == nil {
		return controller.Blockedf(infrav1.NotFoundReason, "Agent pool %s cannot be compared without the AKSMachineTemplate", pool.Name)
	}
	if err := agentpool.Check(t.spec, t.account); err != nil {
		return controller.Blockedf(infrav1.AgentPoolInvalidReason, "%v", err)
	}
	return nil
}

// adopt tags a pool. Our node label goes in the same write if it is all that differs. Any other setting waits
// for the usual decision, so that one which Azure refuses cannot hold back the adoption.
func (r *Reconciler) adopt(ctx context.Context, s *scope, t target, pool aks.Pool) error {
	diff, diffErr := t.spec.Diff(pool)
	fixed, shapeErr := t.spec.ShapeDiff(pool)
	onlyLabel := diffErr == nil && shapeErr == nil && len(fixed) == 0 && slices.Equal(aks.FieldNames(diff.Changes), []string{labelField})
	return r.update(ctx, s, t, pool, aks.PoolChange{Adopt: true, Settings: onlyLabel}, false)
}

// labelField is Azure's name for our node label.
const labelField = "nodeLabels." + infrav1.AKSPoolLabel

// differences says what confirming the adoption would do to a pool.
func (r *Reconciler) differences(ctx context.Context, t target, seen snapshot, pool aks.Pool) (string, error) {
	machinePool, liveErr := poolmachine.Live(ctx, r.Client, t.machinePool)
	fixed, shapeErr := t.spec.ShapeDiff(pool)
	diff, err := t.spec.Diff(pool)
	if err := errors.Join(shapeErr, err); err != nil {
		return "", controller.Blockedf(infrav1.AgentPoolInvalidReason, "%v", err)
	}
	if liveErr != nil {
		return "", liveErr
	}
	changes := slices.DeleteFunc(slices.Concat(diff.Changes, diff.Implied), func(change aks.Change) bool { return change.Field == labelField })
	inPlace := append(describe(changes), wanted(t, cmp.Or(machinePool, t.machinePool)).Differences(pool)...)

	var sentences []string
	if len(fixed) > 0 {
		sentences = append(sentences, fmt.Sprintf("Confirming would REPLACE its %s: %s.", words.Count(pool.Count, "node"), strings.Join(describe(fixed), "; ")))
	}
	if len(inPlace) > 0 {
		sentences = append(sentences, fmt.Sprintf("Confirming would change: %s.", strings.Join(inPlace, "; ")))
	}
	if undeclared := withDefaultSubnet(t, seen).UndeclaredIn(seen.cluster, pool); len(undeclared) > 0 {
		sentences = append(sentences, fmt.Sprintf("The manifest lacks these settings, which stay: %.2000s.", strings.Join(undeclared, ", ")))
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
