package aksmachinepool

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/disruption"
)

const (
	// retiringAnnotation holds the name of the agent pool whose drain has begun, and when it began.
	// It is metadata so that neither a restart nor a move shifts the deadline of IgnoreAfter.
	retiringAnnotation = "capstan.cluster.x-k8s.io/retiring"
	// allPools is the name stored when the AKSMachinePool itself is being deleted.
	allPools = "*"
)

type retirement struct {
	pool  string
	since time.Time
}

func (p *pass) retiring() retirement {
	pool, text, _ := strings.Cut(p.Object.Annotations[retiringAnnotation], " ")
	since, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return retirement{}
	}
	return retirement{pool: pool, since: since}
}

// setRetiring stores which pool is being drained, after it has reopened any that is to stay after all.
func (p *pass) setRetiring(ctx context.Context, name string) error {
	previous := p.retiring().pool
	if previous == name {
		return nil
	}
	for _, pool := range p.pools {
		if (previous == pool.Name || previous == allPools) && name != allPools && !pool.Going {
			staying := slices.DeleteFunc(slices.Clone(pool.members), func(m member) bool { return m.mirror.leaving() && !p.Deleting() })
			if err := p.setUnschedulable(ctx, staying, false); err != nil {
				return fmt.Errorf("uncordoning agent pool %s: %w", pool.Name, err)
			}
		}
	}
	delete(p.Object.Annotations, retiringAnnotation)
	if name != "" {
		metav1.SetMetaDataAnnotation(&p.Object.ObjectMeta, retiringAnnotation, name+" "+p.drainStart().UTC().Format(time.RFC3339))
	}
	return p.Save(ctx)
}

// drainStart is when the clock of IgnoreAfter starts. A deletion that first had to wait, for another
// System pool or for a stopped cluster, has given its budgets no time yet.
func (p *pass) drainStart() time.Time {
	if p.Deleting() && !conditions.IsTrue(p.Object, infrav1.DeletingCondition) {
		return p.Object.DeletionTimestamp.Time
	}
	return p.env.Clock.Now()
}

// retire takes one agent pool a step towards its end: autoscaler off, drain, DELETE.
func (p *pass) retire(ctx context.Context, pool *agentPool, since time.Time) error {
	if pool.Going && p.memory.overriding.Has(pool.Name) {
		return p.awaitDelete(pool)
	}
	if err := p.stopAutoscaler(ctx, pool); err != nil {
		return err
	}
	providerIDs := make([]string, len(pool.members))
	for i, m := range pool.members {
		providerIDs[i] = m.ProviderID
	}
	outcome, err := p.env.Drainer.Drain(ctx, disruption.Request{
		Cluster: p.Cluster, Subject: p.Object, Policy: p.Object.Spec.Deletion, Since: since, ProviderIDs: providerIDs,
		MachineLabels: p.machineLabels(pool),
	})
	switch {
	case err != nil:
		return fmt.Errorf("draining agent pool %s: %w", pool.Name, err)
	case !outcome.Done && !outcome.Unreachable:
		p.drains = append(p.drains, outcome)
		return nil
	case !outcome.Done:
		// Azure's own drain can see the budgets that we cannot, and the DELETE tells it to honour them.
		p.drains = append(p.drains, outcome)
	}
	if pool.Going && !outcome.Override {
		return p.awaitDelete(pool)
	}

	w := write{key: pool.Name + " delete", pool: pool.Name, content: strconv.FormatBool(outcome.Override)}
	sent, err := p.send(ctx, w, func() error { return p.client.DeletePool(ctx, p.ref, pool.Pool.Pool, outcome.Override) })
	if err != nil {
		return fmt.Errorf("deleting agent pool %s: %w", pool.Name, err)
	}
	if sent {
		if p.memory.overriding.Delete(pool.Name); outcome.Override {
			p.memory.overriding.Insert(pool.Name)
		}
		p.event(infrav1.DeletingReason, "Deleting agent pool %s with ignore-pod-disruption-budget=%t", pool.Name, outcome.Override)
	}
	return p.awaitDelete(pool)
}

// awaitDelete keeps the last failure in view while a DELETE is tried again.
func (p *pass) awaitDelete(pool *agentPool) error {
	if failure := pool.operation.LastFailure; failure != nil && pool.operation.Method == http.MethodDelete {
		return controller.Waitingf(infrav1.AzureRefusedReason, "deleting agent pool %s: %v", pool.Name, failure)
	}
	return nil
}

// stopAutoscaler keeps the autoscaler from answering the drain with new nodes in the same pool.
// It returns nil when the drain may begin.
func (p *pass) stopAutoscaler(ctx context.Context, pool *agentPool) error {
	stopping := controller.Waitingf(infrav1.DeletingReason, "Turning off the autoscaler of agent pool %s before its drain", pool.Name)
	w := p.updateWrite(pool.Name, aks.PoolChange{StopAutoscaler: true})
	switch {
	case pool.Going || len(pool.members) == 0:
		return nil
	case pool.Autoscaling == nil && pool.Busy && p.memory.attempts[w.key].content == w.content:
		return stopping
	case pool.Autoscaling == nil:
		return nil
	}
	err := p.update(ctx, pool.Pool.Pool, aks.PoolChange{StopAutoscaler: true}, true)
	if reason := controller.Reason(err); p.Deleting() && (reason == infrav1.AzureRefusedReason || reason == infrav1.AgentPoolFailedReason) {
		// Azure may refuse every update to a pool and still delete it.
		return nil
	}
	return cmp.Or(err, stopping)
}

// machineLabels select the MachineDrainRules. All Machines of a pool have the same.
func (p *pass) machineLabels(pool *agentPool) map[string]string {
	for _, m := range pool.members {
		if m.mirror != nil && m.mirror.machine != nil {
			return m.mirror.machine.Labels
		}
	}
	return controller.PoolLabels(p.Cluster.Name, controller.OwnerName(p.Object, "MachinePool"))
}
