package capstanmachineset

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/cluster-api/util/labels/format"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/machineset"
	"github.com/capstan-provider/capstan/internal/placement"
	"github.com/capstan-provider/capstan/internal/poolmachine"
	"github.com/capstan-provider/capstan/internal/preserve"
	"github.com/capstan-provider/capstan/internal/workload"
)

// observe reads the set's machines and puts them in the terms of package machineset.
func (r *Reconciler) observe(ctx context.Context, s *scope, reader client.Reader) (err error) {
	if s.machines, err = poolmachine.VMs.List(ctx, reader, s.Object, s.machinePool); err != nil {
		return err
	}
	r.learnDefaults(ctx, s)
	replicas := int(ptr.Deref(s.machinePool.Spec.Replicas, 1))
	if s.machines.Successor != nil {
		replicas = 0
	}
	s.state = machineset.Set{
		Replicas:       replicas,
		MaxSurge:       scaled(s.Object.Spec.Rollout.MaxSurge, 1, replicas, true),
		MaxUnavailable: scaled(s.Object.Spec.Rollout.MaxUnavailable, 0, replicas, false),
	}
	r.observeShortages(ctx, s)
	readyBy := r.Clock.Now().Add(-time.Duration(ptr.Deref(s.machinePool.Spec.Template.Spec.MinReadySeconds, 0)) * time.Second)
	for _, m := range s.machines.Members {
		s.state.Machines = append(s.state.Machines, s.withCapacity(m, describe(m, s.want, readyBy)))
	}
	// A Machine outlasts its CapstanMachine while its Node is deleted, and takes up surge until then.
	for _, stray := range s.machines.Strays {
		if !stray.DeletionTimestamp.IsZero() {
			s.state.Machines = append(s.state.Machines, machineset.Machine{Name: stray.Name, Deleting: true})
		}
	}
	if !slices.ContainsFunc(s.state.Machines, func(m machineset.Machine) bool { return m.Preserved }) {
		return nil
	}
	s.state.MaxExtra, err = preserve.MaxExtra(ctx, reader, s.machines.All())
	return err
}

// learnDefaults looks up what a shape's unset fields stand for, if that decides whether a machine is outdated.
// A failure must not stop the pass. It leaves those machines as they are.
func (r *Reconciler) learnDefaults(ctx context.Context, s *scope) {
	if !slices.ContainsFunc(s.machines.Members, func(m member) bool { return s.want.NeedsDefaults(m.Infra) }) {
		return
	}
	acct, err := r.account(ctx, s)
	if err == nil {
		defaults := &s.want.Defaults
		defaults.SubscriptionID, defaults.SubnetID = acct.Session.SubscriptionID, acct.CapstanCluster.Status.Network.NodeSubnet.ID
		defaults.Size, err = placement.Size(ctx, acct, s.want.Shape.VMSize)
	}
	s.defaultsErr = err
}

// describe counts a machine as ready once its Node has been ready since readyBy.
func describe(m member, want machineset.Revision, readyBy time.Time) machineset.Machine {
	described := machineset.Machine{
		Name: m.Infra.Name, Zone: string(m.Infra.Spec.Zone), Created: m.Infra.CreationTimestamp.Time,
		Outdated: want.Outdates(m.Infra), Deleting: m.Deleting(),
		MarkedForDeletion: m.MarkedForDeletion(),
	}
	if stamped, err := time.Parse(time.RFC3339Nano, m.Infra.Annotations[infrav1.StampedAtAnnotation]); err == nil {
		described.Created = stamped
	}
	if m.Machine == nil {
		return described
	}
	record := preserve.RecordOf(m.Machine.Annotations)
	described.Preserved = record.Preserved()
	described.NeedsRemediation = record.Failed || (!record.Preserved() && conditions.IsFalse(m.Machine, clusterv1.MachineOwnerRemediatedCondition))
	described.Unhealthy = described.NeedsRemediation || workload.NodeIsDown(m.Machine) ||
		conditions.IsFalse(m.Machine, clusterv1.MachineHealthCheckSucceededCondition)
	if node := conditions.Get(m.Machine, clusterv1.MachineNodeReadyCondition); node != nil && !described.NeedsRemediation {
		described.Ready = node.Status == metav1.ConditionTrue && !node.LastTransitionTime.After(readyBy)
	}
	return described
}

func (s *scope) group() preserve.Group {
	return preserve.Group{
		Namespace: s.machinePool.Namespace, Cluster: s.machinePool.Spec.ClusterName,
		Label: clusterv1.MachinePoolNameLabel, Name: format.MustFormatValue(s.machinePool.Name),
	}
}

// scaled resolves a number or percentage, which the API has already validated.
func scaled(value *intstr.IntOrString, fallback, replicas int, roundUp bool) int {
	resolved, err := intstr.GetScaledValueFromIntOrPercent(value, replicas, roundUp)
	if err != nil {
		return fallback
	}
	return resolved
}
