package capstanmachineset

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/cluster-api/util/labels/format"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/keeper"
	"github.com/capstan-provider/capstan/internal/machineset"
	"github.com/capstan-provider/capstan/internal/preserve"
	"github.com/capstan-provider/capstan/internal/scale"
)

// member is one machine of the set. Both objects may be the cache's own, so they are never changed.
type member struct {
	infra *infrav1.CapstanMachine
	// machine is nil until Cluster API has made it, which it does only while the workload cluster answers.
	machine *clusterv1.Machine
}

func (m member) deleting() bool {
	return !m.infra.DeletionTimestamp.IsZero() || (m.machine != nil && !m.machine.DeletionTimestamp.IsZero())
}

// observe reads the set's machines and puts them in the terms of package scale.
func (r reconciler) observe(ctx context.Context, f *facts, reader client.Reader) error {
	if err := f.readMembers(ctx, reader); err != nil {
		return err
	}
	replicas := int(ptr.Deref(f.pool.Spec.Replicas, 1))
	f.state = scale.Set{
		Replicas:       replicas,
		MaxSurge:       scaled(f.Object.Spec.Rollout.MaxSurge, 1, replicas, true),
		MaxUnavailable: scaled(f.Object.Spec.Rollout.MaxUnavailable, 0, replicas, false),
	}
	readyBy := r.env.Clock.Now().Add(-time.Duration(ptr.Deref(f.pool.Spec.Template.Spec.MinReadySeconds, 0)) * time.Second)
	for _, m := range f.members {
		f.state.Machines = append(f.state.Machines, m.describe(f.want, readyBy))
	}
	// A Machine outlasts its CapstanMachine while its Node is deleted, and takes up surge until then.
	for _, stray := range f.strays {
		if !stray.DeletionTimestamp.IsZero() {
			f.state.Machines = append(f.state.Machines, scale.Machine{Name: stray.Name, Deleting: true})
		}
	}
	if !slices.ContainsFunc(f.state.Machines, func(m scale.Machine) bool { return m.Preserved }) {
		return nil
	}
	var err error
	f.state.MaxExtra, err = keeper.MaxExtra(ctx, reader, f.machines())
	return err
}

func (f *facts) readMembers(ctx context.Context, reader client.Reader) error {
	inNamespace := client.InNamespace(f.Object.Namespace)
	infras, machines := &infrav1.CapstanMachineList{}, &clusterv1.MachineList{}
	if err := reader.List(ctx, infras, inNamespace, client.MatchingLabels(machineset.Labels(f.Object)), client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("listing the set's CapstanMachines: %w", err)
	}
	var poolLabel string
	if f.pool != nil {
		poolLabel = f.group().Name
	} else if len(infras.Items) > 0 {
		poolLabel = infras.Items[0].Labels[clusterv1.MachinePoolNameLabel]
	}
	if err := reader.List(ctx, machines, inNamespace, client.MatchingLabels{clusterv1.MachinePoolNameLabel: poolLabel}, client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("listing the set's Machines: %w", err)
	}

	unmatched := map[string]*clusterv1.Machine{}
	for i := range machines.Items {
		if ref := machines.Items[i].Spec.InfrastructureRef; ref.Kind == infrav1.CapstanMachineKind {
			unmatched[ref.Name] = &machines.Items[i]
		}
	}
	f.members, f.strays = nil, nil
	for i := range infras.Items {
		infra := &infras.Items[i]
		f.members = append(f.members, member{infra: infra, machine: unmatched[infra.Name]})
		delete(unmatched, infra.Name)
	}
	slices.SortFunc(f.members, func(a, b member) int { return strings.Compare(a.infra.Name, b.infra.Name) })
	for _, machine := range unmatched {
		f.strays = append(f.strays, machine)
	}
	return nil
}

// departedIDs returns the IDs that would leave providerIDList. Cluster API then deletes their Nodes
// undrained, so a cache is not to be trusted with that.
func (f *facts) departedIDs() []string {
	seen := sets.New[string]()
	for _, m := range f.members {
		seen.Insert(m.infra.Spec.ProviderID)
	}
	return slices.DeleteFunc(slices.Clone(f.Object.Spec.ProviderIDList), seen.Has)
}

// describe counts a machine as ready once its Node has been ready since readyBy.
func (m member) describe(want machineset.Revision, readyBy time.Time) scale.Machine {
	described := scale.Machine{
		Name: m.infra.Name, Zone: string(m.infra.Spec.Zone), Created: m.infra.CreationTimestamp.Time,
		Outdated: want.Outdates(m.infra), Deleting: m.deleting(),
		Marked: metav1.HasAnnotation(m.infra.ObjectMeta, clusterv1.DeleteMachineAnnotation),
	}
	if stamped, err := time.Parse(time.RFC3339Nano, m.infra.Annotations[infrav1.StampedAtAnnotation]); err == nil {
		described.Created = stamped
	}
	if m.machine == nil {
		return described
	}
	record := preserve.RecordOf(m.machine.Annotations)
	described.Preserved = record.Preserved()
	described.Marked = described.Marked || metav1.HasAnnotation(m.machine.ObjectMeta, clusterv1.DeleteMachineAnnotation)
	described.Condemned = record.Failed || (!record.Preserved() && conditions.IsFalse(m.machine, clusterv1.MachineOwnerRemediatedCondition))
	described.Unhealthy = described.Condemned || keeper.NodeIsDown(m.machine) ||
		conditions.IsFalse(m.machine, clusterv1.MachineHealthCheckSucceededCondition)
	if node := conditions.Get(m.machine, clusterv1.MachineNodeReadyCondition); node != nil && !described.Condemned {
		described.Ready = node.Status == metav1.ConditionTrue && !node.LastTransitionTime.After(readyBy)
	}
	return described
}

func (f *facts) group() keeper.Group {
	return keeper.Group{
		Namespace: f.pool.Namespace, Cluster: f.pool.Spec.ClusterName,
		Label: clusterv1.MachinePoolNameLabel, Name: format.MustFormatValue(f.pool.Name),
	}
}

func (f *facts) machines() []*clusterv1.Machine {
	var machines []*clusterv1.Machine
	for _, m := range f.members {
		if m.machine != nil {
			machines = append(machines, m.machine)
		}
	}
	return machines
}

// scaled resolves a number or percentage, which the API has already validated.
func scaled(value *intstr.IntOrString, fallback, replicas int, roundUp bool) int {
	resolved, err := intstr.GetScaledValueFromIntOrPercent(value, replicas, roundUp)
	if err != nil {
		return fallback
	}
	return resolved
}
