package aksmachinepool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/agentpool"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
)

// act carries out a plan. Trouble with one agent pool does not stop the work on the other.
func (p *pass) act(ctx context.Context, plan agentpool.Plan) error {
	if plan.Replicas != nil {
		// The MachinePool must hold the live count before an autoscaler lets go of it.
		if err := p.noteReplicas(ctx, *plan.Replicas); err != nil {
			return err
		}
	}
	if err := p.setRetiring(ctx, plan.Retiring); err != nil {
		return err
	}
	if keep := p.pool(plan.Keep); keep != nil {
		// An invalid spec is reported by the plan, and changes no record.
		if diff, err := p.spec.Diff(keep.Pool.Pool); err == nil {
			p.record(diff.Pending, plan.Replacing)
		}
	}

	var failures []error
	if plan.Create != nil {
		failures = append(failures, p.create(ctx, plan.Create))
	}
	for _, step := range plan.Steps {
		failures = append(failures, p.take(ctx, step, plan.Replacing))
	}
	if !plan.Acts() && !plan.Replacing && len(p.pools) == 1 && !p.pools[0].Busy && !p.cluster.Busy() {
		p.memory.settle(plan.Keep)
	}
	return errors.Join(failures...)
}

func (p *pass) take(ctx context.Context, step agentpool.Step, replacing bool) error {
	pool := p.pool(step.Pool)
	if step.Retire {
		return p.retire(ctx, pool, p.retiring().since)
	}
	dismissErr := p.dismiss(ctx, pool.named(step.Dismiss))
	sent, err := p.removeNodes(ctx, pool, pool.named(step.Remove))
	switch {
	case sent:
	case step.Update != nil:
		err = errors.Join(err, p.update(ctx, pool.Pool.Pool, *step.Update, replacing))
	case step.UpgradeImage:
		err = errors.Join(err, p.upgradeImage(ctx, pool))
	}
	return errors.Join(dismissErr, err)
}

// record stores which fields the manifest has set. During a replacement it only grows, since a field
// that the new pool never had must still be cleared from the old one if the change is reverted.
func (p *pass) record(applied aks.Applied, replacing bool) {
	if replacing {
		applied = maps.Clone(applied)
		for field, digest := range p.spec.Applied {
			if _, kept := applied[field]; !kept {
				applied[field] = digest
			}
		}
	}
	metav1.SetMetaDataAnnotation(&p.Object.ObjectMeta, infrav1.AppliedFieldsAnnotation, applied.String())
}

// recordCreation stores the fields that a pool is about to be created with, so that one which leaves
// the manifest while Azure is still at work gets cleared.
func (p *pass) recordCreation() {
	if diff, err := p.spec.Diff(aks.Pool{}); err == nil {
		p.record(diff.Pending, true)
	}
}

func (p *pass) noteReplicas(ctx context.Context, replicas int32) error {
	noted := p.machinePool.DeepCopy()
	noted.Spec.Replicas = &replicas
	if err := p.env.Client.Patch(ctx, noted, controller.Locked(p.machinePool), client.FieldOwner(replicasManager)); err != nil {
		return fmt.Errorf("writing the live count to MachinePool %s: %w", noted.Name, err)
	}
	return nil
}

// freeRevision skips revisions whose name another agent pool happens to have.
func (p *pass) freeRevision(revision int) int {
	for revision > 1 && p.inAzure(p.spec.Name(revision)) != nil {
		revision++
	}
	return revision
}

func (p *pass) creationWrite(creation *agentpool.Creation) write {
	w := p.updateWrite(p.spec.Name(p.freeRevision(creation.Revision)), creation.PoolChange)
	w.key = creationKey
	return w
}

// updateWrite holds all that a PUT is made from, so that a corrected manifest is sent without waiting.
func (p *pass) updateWrite(pool string, change aks.PoolChange) write {
	spec := p.spec
	spec.Applied, spec.Spec.ProviderIDList = nil, nil
	// Both are plain data, which always marshals.
	specText, _ := json.Marshal(spec)
	changeText, _ := json.Marshal(change)
	return write{key: pool + " update", pool: pool, content: azure.Hash(string(specText) + string(changeText))}
}

func (p *pass) create(ctx context.Context, creation *agentpool.Creation) error {
	w, spec := p.creationWrite(creation), p.spec
	spec.DefaultSubnetID = p.account.CapstanCluster.Status.Network.NodeSubnet.ID
	if i := slices.IndexFunc(p.all, func(pool aks.Pool) bool { return pool.System }); i >= 0 {
		spec.DefaultSubnetID = cmp.Or(spec.DefaultSubnetID, p.all[i].SubnetID)
	}
	sent, err := p.send(ctx, w, func() error {
		if creation.Predecessor == "" {
			p.recordCreation()
		}
		if err := p.Save(ctx); err != nil {
			return err
		}
		return p.client.CreatePool(ctx, p.ref, spec, p.freeRevision(creation.Revision), p.inAzure(creation.Predecessor), creation.PoolChange)
	})
	if err != nil {
		return fmt.Errorf("creating agent pool %s: %w", w.pool, err)
	}
	if sent && creation.Predecessor != "" {
		p.event(infrav1.AgentPoolReplacingReason, "Creating agent pool %s with %d nodes to replace %s", w.pool, *creation.Count, creation.Predecessor)
	} else if sent {
		p.event(infrav1.ProvisioningReason, "Creating agent pool %s with %d nodes", w.pool, *creation.Count)
	}
	return nil
}

func (p *pass) update(ctx context.Context, pool aks.Pool, change aks.PoolChange, replacing bool) error {
	var changed []string
	sent, err := p.send(ctx, p.updateWrite(pool.Name, change), func() (err error) {
		// The record of what we set must be stored before Azure has it.
		if err := p.Save(ctx); err != nil {
			return err
		}
		changed, err = p.client.UpdatePool(ctx, p.ref, p.spec, pool, change)
		return err
	})
	switch {
	case pool.Failed() && azure.Is(err, azure.Refused):
		return controller.Problemf(infrav1.AgentPoolFailedReason, "Agent pool %s failed: %v", pool.Name, err)
	case err != nil:
		return fmt.Errorf("updating agent pool %s: %w", pool.Name, err)
	case !sent:
	case len(changed) == 0:
		p.event(updatedEvent, "Resubmitted agent pool %s, which is %s, with no field changed", pool.Name, pool.State)
	default:
		p.event(updatedEvent, "Updating agent pool %s: %s", pool.Name, strings.Join(changed, ", "))
	}
	if diff, err := p.spec.Diff(pool); sent && change.Settings && err == nil {
		p.record(diff.Sent, replacing)
	}
	return nil
}

func (p *pass) upgradeImage(ctx context.Context, pool *agentPool) error {
	sent, err := p.send(ctx, write{key: pool.Name + " image", pool: pool.Name, content: p.latestImage}, func() error {
		return p.client.UpgradeNodeImage(ctx, p.ref, pool.Pool.Pool)
	})
	if err != nil {
		return fmt.Errorf("upgrading the node image of agent pool %s: %w", pool.Name, err)
	}
	if sent {
		p.event(updatedEvent, "Updating agent pool %s: nodeImageVersion, from %s to %s", pool.Name, pool.NodeImage, p.latestImage)
	}
	return nil
}

const updatedEvent = "Updated"

func (p *pass) event(reason, format string, args ...any) {
	p.env.Recorder.Eventf(p.Object, corev1.EventTypeNormal, reason, format, args...)
}
