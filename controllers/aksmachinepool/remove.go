package aksmachinepool

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/disruption"
)

// dismiss starts the removal of nodes by deleting their Machines, which is also the stored record of the choice.
func (p *pass) dismiss(ctx context.Context, members []member) error {
	var failures []error
	for _, m := range members {
		switch {
		case m.mirror == nil || m.mirror.paused():
		case m.mirror.machine == nil:
			failures = append(failures, p.delete(ctx, m.mirror.infra))
		default:
			failures = append(failures, p.deleteHeld(ctx, m.mirror.machine))
		}
	}
	return errors.Join(failures...)
}

// deleteHeld makes sure of the hook first, which a Machine that is seconds old may lack.
func (p *pass) deleteHeld(ctx context.Context, machine *clusterv1.Machine) error {
	if err := p.env.Drainer.Hold(ctx, machine); err != nil {
		return err
	}
	return p.delete(ctx, machine)
}

// removeNodes drains leaving nodes and deletes in Azure, in one call, those that are ready to go.
func (p *pass) removeNodes(ctx context.Context, pool *agentPool, leaving []member) (sent bool, err error) {
	leaving = slices.DeleteFunc(leaving, func(m member) bool { return m.mirror.paused() })
	if len(leaving) == 0 {
		return false, nil
	}
	if pruned, err := p.beingPruned(ctx); pruned || err != nil {
		return false, err
	}
	// All close before any is drained, so that no pod moves twice. Each drain reports its own failure to cordon.
	if len(leaving) > 1 {
		_ = p.setUnschedulable(ctx, leaving, true)
	}
	var names []string
	var failures []error
	for _, m := range leaving {
		done, err := p.drainNode(ctx, m)
		if failures = append(failures, err); done {
			names = append(names, m.Name)
		}
	}
	if len(names) > 0 && !pool.Busy && !p.cluster.Busy() {
		sent, err = p.deleteMachines(ctx, pool, names)
	}
	return sent, errors.Join(append(failures, err)...)
}

// drainNode reports whether a node may be deleted in Azure: it is drained, and Cluster API has got as far as
// deleting its AKSMachine, so that volumes have detached and other controllers' hooks have run.
func (p *pass) drainNode(ctx context.Context, m member) (bool, error) {
	infra, machine := m.mirror.infra, m.mirror.machine
	if machine != nil && machine.DeletionTimestamp.IsZero() {
		return false, p.deleteHeld(ctx, machine)
	}
	outcome, err := p.env.Drainer.Drain(ctx, disruption.Request{
		Cluster: p.Cluster, Subject: p.Object, Policy: p.Object.Spec.Deletion, Since: m.mirror.since().Time,
		ProviderIDs: []string{m.ProviderID}, Machine: machine, MachineLabels: infra.Labels,
	})
	if err != nil {
		return false, fmt.Errorf("draining %s: %w", m.Name, err)
	}
	err = p.reportOnMachine(ctx, infra, outcome.Condition())
	if !outcome.Done {
		p.drains = append(p.drains, outcome)
		return false, err
	}
	err = errors.Join(err, p.env.Drainer.Release(ctx, machine, outcome.Override))
	return !infra.DeletionTimestamp.IsZero(), err
}

func (p *pass) reportOnMachine(ctx context.Context, infra *infrav1.AKSMachine, deleting metav1.Condition) error {
	reported := infra.DeepCopy()
	if conditions.Set(reported, deleting); equality.Semantic.DeepEqual(reported.Status, infra.Status) {
		return nil
	}
	if err := p.env.Client.Status().Patch(ctx, reported, controller.Locked(infra)); client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
		return fmt.Errorf("reporting on AKSMachine %s: %w", infra.Name, err)
	}
	return nil
}

func (p *pass) deleteMachines(ctx context.Context, pool *agentPool, names []string) (bool, error) {
	list := strings.Join(names, ", ")
	sent, err := p.send(ctx, write{key: pool.Name + " machines", pool: pool.Name, content: list}, func() error {
		return p.client.DeleteMachines(ctx, p.ref, pool.Pool.Pool, names)
	})
	if err != nil {
		// Azure may have refused because one of them has already gone.
		p.account.Session.Invalidate(pool.ID)
		return false, fmt.Errorf("deleting nodes of agent pool %s: %w", pool.Name, err)
	}
	if sent {
		p.memory.removals[pool.Name] = removal{names: names, countBefore: pool.Count}
		p.event(infrav1.AgentPoolScalingReason, "Deleting nodes of agent pool %s: %s", pool.Name, list)
	}
	return sent, nil
}

// beingPruned tells a prune, which may have to drain nothing, from the deletion of one Machine.
func (p *pass) beingPruned(ctx context.Context) (bool, error) {
	return p.env.PoolBeingPruned(ctx, p.Object, p.machinePool, p.Cluster)
}

func (p *pass) setUnschedulable(ctx context.Context, members []member, unschedulable bool) error {
	remote, err := p.env.Clusters.GetClient(ctx, client.ObjectKeyFromObject(p.Cluster))
	if err != nil {
		return controller.Waitingf(infrav1.WorkloadUnreachableReason, "The cluster's API server cannot be reached")
	}
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"unschedulable":%t}}`, unschedulable))
	var failures []error
	for _, m := range members {
		// A cordon is repeated until it shows. An uncordon is not, so it cannot trust the cached Node.
		if m.node != nil && (!unschedulable || !m.node.Spec.Unschedulable) {
			failures = append(failures, client.IgnoreNotFound(remote.Patch(ctx, m.node.DeepCopy(), patch)))
		}
	}
	return errors.Join(failures...)
}
