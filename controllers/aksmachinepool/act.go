package aksmachinepool

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/abort"
	"github.com/capstan-provider/capstan/internal/agentpool"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/drain"
	"github.com/capstan-provider/capstan/internal/poolmachine"
	"github.com/capstan-provider/capstan/internal/words"
)

const updatedEvent = "Updated"

// act carries out a plan, and sums up the drains that it leaves unfinished. Trouble with one agent
// pool does not stop the work on the other.
func (r *Reconciler) act(ctx context.Context, s *scope, t target, seen snapshot, plan agentpool.Plan) (*drain.Outcome, error) {
	if plan.Replicas != nil {
		// The MachinePool must hold the live count before an autoscaler lets go of it.
		if err := r.noteReplicas(ctx, seen.machinePool, *plan.Replicas); err != nil {
			return nil, err
		}
	}
	if err := storeBatches(ctx, s, plan.Batches); err != nil {
		return nil, err
	}
	if err := r.storeDraining(ctx, s, seen, plan.Draining); err != nil {
		return nil, err
	}
	storeProgress(s.Object, t, seen, plan)
	r.reviewWrites(s.Object, t, seen, plan.Keep)

	// A taint is only a hint, so one that is refused holds nothing back.
	failures := []error{r.taintOutdated(ctx, t, seen, plan)}
	steps := plan.Steps
	if plan.Create != nil {
		err := r.create(ctx, s, t, seen, plan.Create)
		if failures = append(failures, err); plan.Create.IfRefused != nil && azure.NextTry(err) > 0 {
			steps = []agentpool.Step{*plan.Create.IfRefused}
		}
	}
	r.cordonPools(ctx, t, seen, steps)
	var outcomes []drain.Outcome
	for _, step := range steps {
		stepOutcomes, err := r.take(ctx, s, t, seen, step, plan.Replacing)
		outcomes, failures = append(outcomes, stepOutcomes...), append(failures, err)
	}
	if all := drain.Join(outcomes...); !all.Done {
		return &all, errors.Join(failures...)
	}
	return nil, errors.Join(failures...)
}

// storeProgress brings the pool's records up to date, and drops what a pool that is as wanted no longer needs.
func storeProgress(object *infrav1.AKSMachinePool, t target, seen snapshot, plan agentpool.Plan) {
	if keep := seen.pool(plan.Keep); keep != nil {
		// An invalid spec is reported by the plan, and changes no record.
		if diff, err := t.spec.Diff(keep.Pool); err == nil {
			setApplied(object, t.spec, diff.Pending, plan.Replacing)
		}
		if inherited, err := withDefaultSubnet(t, seen).Inherited(seen.cluster, keep.Pool); err == nil {
			poolmachine.SetInheritedFields(object, inherited)
		}
	}
	var aborted []string
	for _, pool := range seen.pools {
		if pool.Aborted() {
			aborted = append(aborted, pool.Name)
		}
	}
	abort.Note(&object.ObjectMeta, aborted, manifestOf(t, seen))
	deletions := map[string]machineDeletion{}
	settled := !plan.Acts() && !plan.Replacing && !seen.busy() && !seen.cluster.Busy()
	for _, pool := range seen.pools {
		if settled {
			t.account.Session.ResetBackOff(pool.ID)
		} else {
			deletions[pool.Name] = pool.deleted
		}
	}
	setMachineDeletions(object, deletions)
}

func (r *Reconciler) take(ctx context.Context, s *scope, t target, seen snapshot, step agentpool.Step, replacing bool) ([]drain.Outcome, error) {
	pool := *seen.pool(step.Pool)
	if step.DeletePool {
		return r.deletePool(ctx, s, t, seen, pool)
	}
	deleteErr := r.deleteMachines(ctx, pool.named(step.DeleteMachines))
	outcomes, sent, err := r.endNodes(ctx, s, t, seen, pool, pool.named(step.Drain))
	if !sent {
		err = errors.Join(err, r.write(ctx, s, t, seen, step, replacing))
	}
	return outcomes, errors.Join(deleteErr, err)
}

// write sends the first of a step's writes that Azure does not refuse, and returns the refusals before it.
func (r *Reconciler) write(ctx context.Context, s *scope, t target, seen snapshot, step agentpool.Step, replacing bool) error {
	pool := seen.pool(step.Pool).Pool
	var failures []error
	for _, change := range step.Updates() {
		err := r.update(ctx, s, t, pool, change, replacing)
		// One cause, such as a lock, is worth saying once.
		if err != nil && !slices.ContainsFunc(failures, func(other error) bool { return other.Error() == err.Error() }) {
			failures = append(failures, err)
		}
		if err == nil || !t.client.PoolChangeRefused(t.ref, pool.Name, t.spec, change) {
			return errors.Join(failures...)
		}
	}
	if step.UpgradeImage || step.ImageLater {
		failures = append(failures, r.upgradeImage(ctx, s, t, pool, seen.latestImage))
	}
	return errors.Join(failures...)
}

func (r *Reconciler) noteReplicas(ctx context.Context, machinePool *clusterv1.MachinePool, replicas int32) error {
	noted := machinePool.DeepCopy()
	noted.Spec.Replicas = &replicas
	if err := r.Client.Patch(ctx, noted, controller.Locked(machinePool), client.FieldOwner(replicasManager)); err != nil {
		return fmt.Errorf("writing the live count to MachinePool %s: %w", noted.Name, err)
	}
	return nil
}

// withDefaultSubnet returns the spec with the subnet of the CapstanCluster, or else of a System pool.
func withDefaultSubnet(t target, seen snapshot) aks.PoolSpec {
	spec := t.spec
	spec.DefaultSubnetID = agentpool.DefaultSubnet(t.account, seen.all)
	return spec
}

func (r *Reconciler) create(ctx context.Context, s *scope, t target, seen snapshot, creation *agentpool.Creation) error {
	spec, revision := withDefaultSubnet(t, seen), freeRevision(t, seen, creation.Revision)
	if creation.Predecessor == "" {
		setAppliedAtCreation(s.Object, spec)
	}
	if err := s.Save(ctx); err != nil {
		return err
	}

	name := spec.Name(revision)
	writeCtx, answer := aks.Listen(ctx)
	state, err := t.client.CreatePool(writeCtx, t.ref, spec, revision, seen.inAzure(creation.Predecessor), creation.PoolChange)
	if state == azure.Sent {
		notePut(s.Object, t, name, nil, creation.PoolChange, answer)
	}
	switch {
	case state != azure.Sent:
	case creation.Predecessor != "":
		r.event(t, infrav1.AgentPoolReplacingReason, "Creating agent pool %s with %s to replace %s", name, words.Count(*creation.Count, "node"), creation.Predecessor)
	default:
		r.event(t, infrav1.ProvisioningReason, "Creating agent pool %s with %s", name, words.Count(*creation.Count, "node"))
	}
	return writeError("creating", name, err)
}

func (r *Reconciler) update(ctx context.Context, s *scope, t target, pool aks.Pool, change aks.PoolChange, replacing bool) error {
	// The record of what we set must be stored before Azure has it.
	if err := s.Save(ctx); err != nil {
		return err
	}
	writeCtx, answer := aks.Listen(ctx)
	changed, state, err := t.client.UpdatePool(writeCtx, t.ref, t.spec, pool, change)
	switch {
	case pool.Failed() && azure.Is(err, azure.Refused):
		return controller.Waitingf(infrav1.AgentPoolFailedReason, "Agent pool %s failed: %v", pool.Name, err)
	case state != azure.Sent:
		return writeError("updating", pool.Name, err)
	case len(changed) == 0:
		r.event(t, updatedEvent, "Resubmitted agent pool %s, which is %s, with no field changed", pool.Name, pool.State)
	default:
		r.event(t, updatedEvent, "Updating agent pool %s: %s", pool.Name, strings.Join(changed, ", "))
	}
	abort.Resumed(&s.Object.ObjectMeta, pool.Name)
	notePut(s.Object, t, pool.Name, &pool, change, answer)
	if diff, err := t.spec.Diff(pool); change.Settings && err == nil {
		setApplied(s.Object, t.spec, diff.Sent, replacing)
	}
	return nil
}

func (r *Reconciler) upgradeImage(ctx context.Context, s *scope, t target, pool aks.Pool, latest string) error {
	state, err := t.client.UpgradeNodeImage(ctx, t.ref, pool, latest)
	if state == azure.Sent {
		noteImageUpgrade(s.Object, t, pool, latest)
		r.event(t, updatedEvent, "Updating agent pool %s: nodeImageVersion, from %s to %s", pool.Name, pool.NodeImage, latest)
	}
	return writeError("upgrading the node image of", pool.Name, err)
}

func writeError(doing, pool string, err error) error {
	switch _, conflicts := errors.AsType[*aks.CouplingError](err); {
	case err == nil:
		return nil
	case conflicts:
		return controller.Blockedf(infrav1.AgentPoolInvalidReason, "%v", err)
	case errors.Is(err, aks.ErrStopped):
		return controller.Waitingf(infrav1.ManagedClusterStoppedReason, "%v", err)
	default:
		return fmt.Errorf("%s agent pool %s: %w", doing, pool, err)
	}
}

func (r *Reconciler) event(t target, reason, format string, args ...any) {
	r.Recorder.Eventf(t.pool, corev1.EventTypeNormal, reason, format, args...)
}
