package aksmachinepool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/agentpool"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
)

// adopt deals with an agent pool that has our name and not our tags, and with every pool while the
// cluster is only observed. The pool is nil if Azure has none of that name.
func (p *pass) adopt(ctx context.Context, pool *aks.Pool) (agentpool.Plan, error) {
	observing := p.controlPlane.Observing()
	if len(p.pools) > 0 {
		pool = &p.pools[0].Pool.Pool
	}
	if pool == nil {
		return waiting(infrav1.AwaitingConfirmationReason, fmt.Sprintf(
			"Azure has no agent pool %s, so confirming the adoption would create it. To adopt another, set poolName.", p.spec.Name(1))), nil
	}
	unowned := pool.Owner == "" && (pool.Mark == "" || pool.Mark == p.spec.Mark)
	if len(p.pools) == 0 && (!unowned || p.controlPlane.Spec.Adoption == "" || !p.account.AllowAdoption) {
		return waiting(infrav1.ConflictReason, fmt.Sprintf("Agent pool %s exists and is not this AKSMachinePool's, so it is left alone. "+
			"Use another poolName, or, if it belongs to no other, adopt it through the AKSControlPlane's spec.adoption.", pool.Name)), nil
	}
	if p.spec.Shape == nil {
		return waiting(infrav1.NotFoundReason, fmt.Sprintf("Agent pool %s cannot be compared without the AKSMachineTemplate", pool.Name)), nil
	}
	if invalid := p.wanted().Invalid; invalid != "" {
		return waiting(infrav1.AgentPoolInvalidReason, invalid), nil
	}
	if observing {
		differences, err := p.differences(ctx, *pool)
		return waiting(infrav1.AwaitingConfirmationReason, fmt.Sprintf("Agent pool %s is only observed. %s", pool.Name, differences)), err
	}
	if err := p.update(ctx, *pool, aks.PoolChange{Adopt: true}, false); err != nil {
		return agentpool.Plan{}, err
	}
	return agentpool.Plan{}, controller.Waitingf(infrav1.ProvisioningReason, "Adopting agent pool %s", pool.Name)
}

// differences says what confirming the adoption would do to a pool.
func (p *pass) differences(ctx context.Context, pool aks.Pool) (string, error) {
	live := &clusterv1.MachinePool{}
	if err := p.env.Live.Get(ctx, client.ObjectKeyFromObject(p.machinePool), live); err != nil {
		return "", fmt.Errorf("reading MachinePool %s: %w", p.machinePool.Name, err)
	}
	p.machinePool = live
	fixed, shapeErr := p.spec.ShapeDiff(pool)
	diff, err := p.spec.Diff(pool)
	if err := errors.Join(shapeErr, err); err != nil {
		return "", err
	}
	inPlace := append(describe(diff.Changes), p.wanted().Differences(pool)...)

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
