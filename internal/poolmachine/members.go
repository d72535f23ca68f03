package poolmachine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/cluster-api/util/labels/format"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-provider/capstan/internal/drain"
)

// Member is one machine of a pool. Both objects may be the cache's own, so they must not be changed.
type Member[T client.Object] struct {
	Infra T
	// Machine is nil until Cluster API has made it, which it does only while the workload cluster answers.
	Machine *clusterv1.Machine
}

// DeletedAt is when the first of the two was deleted, or zero.
func (m Member[T]) DeletedAt() time.Time {
	at := m.Infra.GetDeletionTimestamp()
	if m.Machine != nil && (at == nil || m.Machine.DeletionTimestamp.Before(at)) {
		at = m.Machine.DeletionTimestamp
	}
	return ptr.Deref(at, metav1.Time{}).Time
}

// Deleting reports whether either of the two is being deleted.
func (m Member[T]) Deleting() bool { return !m.DeletedAt().IsZero() }

// Paused reports whether either of the two is paused.
func (m Member[T]) Paused() bool {
	return annotations.HasPaused(m.Infra) || (m.Machine != nil && annotations.HasPaused(m.Machine))
}

// MarkedForDeletion reports whether either has the delete-machine annotation, and so goes first in a scale-down.
func (m Member[T]) MarkedForDeletion() bool {
	_, marked := m.Infra.GetAnnotations()[clusterv1.DeleteMachineAnnotation]
	return marked || (m.Machine != nil && metav1.HasAnnotation(m.Machine.ObjectMeta, clusterv1.DeleteMachineAnnotation))
}

// Node returns the member as package drain takes it.
func (k *Kind[T]) Node(m Member[T]) drain.Node {
	return drain.Node{ProviderID: k.providerID(m.Infra), Infra: m.Infra, Machine: m.Machine, Since: m.DeletedAt()}
}

// Machines are the machines of one pool, as they were read.
type Machines[T client.Object] struct {
	// Members are the pool's own, by name.
	Members []Member[T]
	// Strays are Machines whose infrastructure machine was not seen. Only the pool that the MachinePool names has any.
	Strays []*clusterv1.Machine
	// Successor is nil unless the MachinePool now names another pool.
	Successor *Successor

	// others are the provider IDs of the MachinePool's machines in other pools.
	others []string
}

// Successor is the pool that a MachinePool has moved on to.
type Successor struct {
	Kind, Name string
	// ReadyMachines counts its machines whose Node is Ready, of the Replicas that the MachinePool asks for.
	ReadyMachines, Replicas int32
}

// Ready reports whether the successor can take over the workloads.
func (s *Successor) Ready() bool { return s.ReadyMachines >= s.Replicas }

// Message says what becomes of the pool that it supersedes.
func (s *Successor) Message() string {
	moved := fmt.Sprintf("The MachinePool now names %s %s", s.Kind, s.Name)
	if s.Ready() {
		return moved
	}
	return fmt.Sprintf("%s. The old nodes stay until the new ones are Ready (%d of %d)", moved, s.ReadyMachines, s.Replicas)
}

// List reads a pool's machines. The MachinePool may be nil.
func (k *Kind[T]) List(ctx context.Context, reader client.Reader, pool client.Object, machinePool *clusterv1.MachinePool) (Machines[T], error) {
	var found Machines[T]
	namespace := client.InNamespace(pool.GetNamespace())
	own, err := list[T](ctx, reader, k.machines(), namespace, k.Selector(pool))
	if err != nil {
		return found, err
	}
	name := format.MustFormatValue(OwnerName(pool))
	if name == "" && len(own) > 0 {
		name = own[0].GetLabels()[clusterv1.MachinePoolNameLabel]
	}
	elsewhere, err := labels.Parse(fmt.Sprintf("%s=%s,%s!=%s", clusterv1.MachinePoolNameLabel, name, k.label, k.Selector(pool)[k.label]))
	if err != nil {
		return found, fmt.Errorf("selecting the machines of MachinePool %s: %w", name, err)
	}
	others, err := list[T](ctx, reader, k.machines(), namespace, client.MatchingLabelsSelector{Selector: elsewhere})
	if err != nil {
		return found, err
	}
	machines, err := list[*clusterv1.Machine](ctx, reader, &clusterv1.MachineList{}, namespace, client.MatchingLabels{clusterv1.MachinePoolNameLabel: name})
	if err != nil {
		return found, err
	}
	if machinePool != nil && machinePool.DeletionTimestamp.IsZero() && !k.names(machinePool, pool) {
		ref := machinePool.Spec.Template.Spec.InfrastructureRef
		found.Successor = &Successor{Kind: ref.Kind, Name: ref.Name, Replicas: ptr.Deref(machinePool.Spec.Replicas, 1)}
	}
	k.join(&found, own, others, machines)
	return found, nil
}

func (k *Kind[T]) join(found *Machines[T], own, others []T, machines []*clusterv1.Machine) {
	successor := found.Successor
	countReady := func(machine *clusterv1.Machine) {
		if serves(machine) {
			successor.ReadyMachines++
		}
	}
	unmatched := map[string]*clusterv1.Machine{}
	for _, machine := range machines {
		if ref := machine.Spec.InfrastructureRef; ref.Kind == k.machine {
			unmatched[ref.Name] = machine
			continue
		}
		found.others = append(found.others, machine.Spec.ProviderID)
		if successor != nil && successor.Kind != k.pool {
			countReady(machine)
		}
	}
	for _, infra := range own {
		found.Members = append(found.Members, Member[T]{Infra: infra, Machine: unmatched[infra.GetName()]})
		delete(unmatched, infra.GetName())
	}
	slices.SortFunc(found.Members, func(a, b Member[T]) int { return strings.Compare(a.Infra.GetName(), b.Infra.GetName()) })
	for _, infra := range others {
		found.others = append(found.others, k.providerID(infra))
		if successor != nil && successor.Kind == k.pool && format.MustEqualValue(successor.Name, infra.GetLabels()[k.label]) {
			countReady(unmatched[infra.GetName()])
		}
		delete(unmatched, infra.GetName())
	}
	if successor == nil {
		found.Strays = slices.Collect(maps.Values(unmatched))
	}
}

// serves reports whether a Machine, which may be nil, is staying and has a Ready Node.
func serves(machine *clusterv1.Machine) bool {
	return machine != nil && machine.DeletionTimestamp.IsZero() && conditions.IsTrue(machine, clusterv1.MachineNodeReadyCondition)
}

// All returns the Machines of the members, and the strays.
func (m Machines[T]) All() []*clusterv1.Machine {
	all := slices.Clone(m.Strays)
	for _, member := range m.Members {
		if member.Machine != nil {
			all = append(all, member.Machine)
		}
	}
	return all
}
