package aksmachinepool

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/labels/format"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/disruption"
)

// maxMachineName leaves a Machine's name usable as a label value.
const maxMachineName = 63

// mirror is an AKSMachine and its Machine. One of them may be nil. They may be the cache's own copies.
type mirror struct {
	infra   *infrav1.AKSMachine
	machine *clusterv1.Machine
}

// since is when the first of the two was deleted, or nil.
func (m *mirror) since() *metav1.Time {
	var earliest *metav1.Time
	if m != nil && m.machine != nil {
		earliest = m.machine.DeletionTimestamp
	}
	if m != nil && m.infra != nil && (earliest == nil || m.infra.DeletionTimestamp.Before(earliest)) {
		earliest = m.infra.DeletionTimestamp
	}
	return earliest
}

func (m *mirror) leaving() bool { return m.since() != nil }

// paused also holds while clusterctl move deletes what it has copied.
func (m *mirror) paused() bool {
	return (m.infra != nil && annotations.HasPaused(m.infra)) || (m.machine != nil && annotations.HasPaused(m.machine))
}

func (p *pass) readMirrors(ctx context.Context, freshness azure.Freshness) error {
	reader := client.Reader(p.env.Client)
	if freshness == azure.Fresh {
		reader = p.env.Live
	}
	namespace, infras, machines := client.InNamespace(p.Object.Namespace), &infrav1.AKSMachineList{}, &clusterv1.MachineList{}
	ours := client.MatchingLabels{infrav1.AKSPoolLabel: format.MustFormatValue(p.Object.Name)}
	if err := reader.List(ctx, infras, namespace, ours, client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("listing AKSMachines: %w", err)
	}
	owner := controller.OwnerName(p.Object, "MachinePool")
	if owner == "" && len(infras.Items) > 0 {
		owner = infras.Items[0].Labels[clusterv1.MachinePoolNameLabel]
	}
	labels := client.MatchingLabels(controller.PoolLabels(controller.ClusterName(p.Object), owner))
	if err := reader.List(ctx, machines, namespace, labels, client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("listing Machines: %w", err)
	}

	p.mirrors = nil
	byName := map[string]*mirror{}
	for i := range infras.Items {
		byName[infras.Items[i].Name] = &mirror{infra: &infras.Items[i]}
		p.mirrors = append(p.mirrors, byName[infras.Items[i].Name])
	}
	for i := range machines.Items {
		ref := machines.Items[i].Spec.InfrastructureRef
		if m := byName[ref.Name]; m != nil {
			m.machine = &machines.Items[i]
		} else if ref.Kind == "AKSMachine" {
			p.mirrors = append(p.mirrors, &mirror{machine: &machines.Items[i]})
		}
	}
	return nil
}

// mirror gives each machine in Azure an AKSMachine, and removes the objects of those that are gone.
func (p *pass) mirror(ctx context.Context) error {
	var failures []error
	var providerIDs []string
	inAzure := sets.New[*mirror]()
	for _, pool := range p.pools {
		for _, m := range pool.members {
			providerIDs = append(providerIDs, m.ProviderID)
			if inAzure.Insert(m.mirror); !pool.Going {
				failures = append(failures, p.ensureAKSMachine(ctx, pool.Name, m))
			}
		}
	}
	for _, m := range p.mirrors {
		if !inAzure.Has(m) && !m.paused() {
			failures = append(failures, p.reap(ctx, m))
		}
	}
	// Cluster API deletes, undrained, the Node of any ID that leaves this list.
	slices.Sort(providerIDs)
	p.Object.Spec.ProviderIDList = providerIDs
	p.Object.Status.Replicas = new(int32(len(providerIDs)))
	if len(p.pools) > 0 {
		p.Object.Status.NodeImage = infrav1.AKSNodeImageStatus{Current: p.pools[0].NodeImage, Latest: p.latestImage}
	}
	return errors.Join(failures...)
}

func (p *pass) ensureAKSMachine(ctx context.Context, pool string, m member) error {
	if m.mirror != nil {
		if m.mirror.infra.Spec.ProviderID == m.ProviderID {
			return nil
		}
		respelt := m.mirror.infra.DeepCopy()
		respelt.Spec.ProviderID = m.ProviderID
		return client.IgnoreNotFound(p.env.Client.Patch(ctx, respelt, controller.Locked(m.mirror.infra)))
	}
	infra := &infrav1.AKSMachine{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:  p.Object.Namespace,
			Name:       azure.Name(p.Cluster.Name+"-"+strings.TrimPrefix(m.Name, "aks-"), maxMachineName),
			Labels:     controller.ChildLabels(p.machinePool, p.Object),
			Finalizers: []string{infrav1.AKSMachineFinalizer},
			// Not as controller: Cluster API makes the Machine that.
			OwnerReferences: []metav1.OwnerReference{{APIVersion: infrav1.GroupVersion.String(), Kind: poolKind, Name: p.Object.Name, UID: p.Object.UID}},
		},
		Spec: infrav1.AKSMachineSpec{ProviderID: m.ProviderID, AgentPool: pool, MachineName: m.Name},
	}
	infra.Labels[infrav1.AKSPoolLabel] = format.MustFormatValue(p.Object.Name)
	if err := p.env.Client.Create(ctx, infra); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("creating AKSMachine %s: %w", infra.Name, err)
	}
	return nil
}

// reap removes the objects of a node that has left Azure. Cluster API makes pool Machines and never deletes them.
func (p *pass) reap(ctx context.Context, m *mirror) error {
	if m.infra == nil && m.leaving() && !disruption.Held(m.machine) {
		return nil
	}
	if m.infra == nil {
		key := client.ObjectKey{Namespace: m.machine.Namespace, Name: m.machine.Spec.InfrastructureRef.Name}
		if found, err := p.env.Find(ctx, key, &infrav1.AKSMachine{}); found || err != nil {
			return err
		}
	}
	return p.letGo(ctx, m, false)
}

// letGo deletes a node's objects and holds them no longer. With keepNode, its Node outlives them.
func (p *pass) letGo(ctx context.Context, m *mirror, keepNode bool) error {
	var err error
	switch {
	case m.machine == nil:
	case keepNode:
		err = p.env.Drainer.Abandon(ctx, m.machine)
	default:
		err = p.deleteUndrained(ctx, m.machine)
	}
	if err != nil || m.infra == nil {
		return err
	}
	if released := m.infra.DeepCopy(); controllerutil.RemoveFinalizer(released, infrav1.AKSMachineFinalizer) {
		if err := p.env.Client.Patch(ctx, released, controller.Locked(m.infra)); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("releasing AKSMachine %s: %w", released.Name, err)
		}
	}
	return p.delete(ctx, m.infra)
}

// deleteUndrained lifts the hook after the delete, or the AKSMachine's controller would put it back.
func (p *pass) deleteUndrained(ctx context.Context, machine *clusterv1.Machine) error {
	if machine.DeletionTimestamp.IsZero() {
		key := client.ObjectKeyFromObject(machine)
		if err := p.delete(ctx, machine); err != nil {
			return err
		}
		machine = &clusterv1.Machine{}
		if err := p.env.Live.Get(ctx, key, machine); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	return p.env.Drainer.Release(ctx, machine, true)
}

// strayPools names the agent pools that AKSMachines point at and that are not, or no longer, ours.
func (p *pass) strayPools() []string {
	names := sets.New[string]()
	for _, m := range p.mirrors {
		if m.infra != nil && p.pool(m.infra.Spec.AgentPool) == nil {
			names.Insert(m.infra.Spec.AgentPool)
		}
	}
	return sets.List(names)
}

func (p *pass) delete(ctx context.Context, object client.Object) error {
	if !object.GetDeletionTimestamp().IsZero() {
		return nil
	}
	if err := p.env.Client.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID())}); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting %s: %w", object.GetName(), err)
	}
	return nil
}
