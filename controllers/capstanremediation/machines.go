package capstanremediation

import (
	"context"
	"maps"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/annotations"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/preserve"
	"github.com/capstan-provider/capstan/internal/workload"
)

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=capstanmachines/status,verbs=patch

// machineReconciler makes a CapstanMachine and its Node follow the record on their Machine.
type machineReconciler struct {
	*Reconciler
	nodes workload.NodeWatch
}

// snapshot is one machine as a pass saw it.
type snapshot struct {
	cluster *clusterv1.Cluster
	machine *clusterv1.Machine
	infra   *infrav1.CapstanMachine
	record  preserve.Record
	// node is nil if there is none, or if it cannot be seen.
	node *corev1.Node
}

func (r *machineReconciler) setup(mgr ctrl.Manager) error {
	const name = "preservedmachine"
	decided := predicate.TypedFuncs[*clusterv1.Machine]{UpdateFunc: func(update event.TypedUpdateEvent[*clusterv1.Machine]) bool {
		return !maps.Equal(update.ObjectOld.Annotations, update.ObjectNew.Annotations) || update.ObjectOld.Generation != update.ObjectNew.Generation
	}}
	built, err := r.Builder(mgr, name, &infrav1.CapstanMachine{}, &infrav1.CapstanMachineList{}).
		WatchesRawSource(source.Kind(mgr.GetCache(), &clusterv1.Machine{}, handler.TypedEnqueueRequestsFromMapFunc(infraOf), decided)).
		WatchesRawSource(r.Clusters.GetClusterSource(name, r.InCluster(&infrav1.CapstanMachineList{}))).
		Build(r)
	r.nodes = workload.NodeWatch{Clusters: r.Clusters, Name: name, Controller: built, Requests: r.throughMachine(infraOf)}
	return err
}

func infraOf(_ context.Context, machine *clusterv1.Machine) []ctrl.Request {
	if _, ok := preserve.GroupOf(machine); !ok {
		return nil
	}
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: machine.Namespace, Name: machine.Spec.InfrastructureRef.Name}}}
}

func (r *machineReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	return controller.Run(ctx, r.MachineFrame, request, &infrav1.CapstanMachine{}, r.reconcile)
}

func (r *machineReconciler) reconcile(ctx context.Context, scope *controller.Scope[*infrav1.CapstanMachine]) (ctrl.Result, error) {
	s := snapshot{cluster: scope.Cluster, infra: scope.Object}
	var err error
	if s.machine, err = util.GetOwnerMachine(ctx, r.Client, s.infra.ObjectMeta); s.machine == nil || s.cluster == nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if _, ok := preserve.GroupOf(s.machine); !ok || annotations.HasPaused(s.machine) {
		return ctrl.Result{}, nil
	}
	// The Node of a machine that is being deleted keeps its cordon.
	if scope.Deleting() || scope.ClusterDeleting() || !s.machine.DeletionTimestamp.IsZero() {
		endPreservation(s.infra)
		return ctrl.Result{}, nil
	}
	s.record = preserve.RecordOf(s.machine.Annotations)

	var unseen error
	if providerID := s.infra.Spec.ProviderID; providerID != "" {
		if unseen = r.nodes.Start(ctx, s.cluster); unseen == nil {
			s.node, unseen = r.Clusters.Node(ctx, s.cluster, providerID)
		}
	}
	switch {
	case unseen != nil && !s.record.Preserved():
		if s.infra.Status.Preservation != nil {
			endPreservation(s.infra)
		}
		// The cluster source wakes the machine when its Node can be seen.
		return ctrl.Result{}, nil
	case unseen != nil && r.Clusters.Connecting(ctx, s.cluster):
		return r.Poll(), nil
	}
	progress, nodeErr := r.reconcileNode(ctx, s)
	if err := r.report(ctx, scope, s, progress); err != nil {
		return ctrl.Result{}, err
	}
	if !s.record.Preserved() {
		return ctrl.Result{}, nodeErr
	}
	next := r.Resync()
	if progress != "" {
		next = r.Poll()
	}
	return util.LowestNonZeroResult(next, r.reconcileBootLog(ctx, s)), nodeErr
}
