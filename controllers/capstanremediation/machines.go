package capstanremediation

import (
	"context"
	"maps"
	"sync"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/keeper"
	"github.com/capstan-provider/capstan/internal/preserve"
)

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=capstanmachines/status,verbs=patch

// machineReconciler makes a CapstanMachine and its Node follow the record on their Machine.
type machineReconciler struct {
	env   *controller.Env
	nodes controller.NodeWatch
	// bootLogRetries maps a machine's key to the time before which its boot log is not asked for again.
	bootLogRetries sync.Map
}

// subject is one machine as a pass saw it.
type subject struct {
	cluster *clusterv1.Cluster
	machine *clusterv1.Machine
	infra   *infrav1.CapstanMachine
	record  preserve.Record
	// node is nil if there is none, or if it cannot be seen.
	node *corev1.Node
}

func setupMachines(mgr ctrl.Manager, env *controller.Env) error {
	const name = "preservedmachine"
	r := &machineReconciler{env: env}
	decided := predicate.TypedFuncs[*clusterv1.Machine]{UpdateFunc: func(update event.TypedUpdateEvent[*clusterv1.Machine]) bool {
		return !maps.Equal(update.ObjectOld.Annotations, update.ObjectNew.Annotations) || update.ObjectOld.Generation != update.ObjectNew.Generation
	}}
	built, err := env.Builder(mgr, name, &infrav1.CapstanMachine{}, &infrav1.CapstanMachineList{}).
		WatchesRawSource(source.Kind(mgr.GetCache(), &clusterv1.Machine{}, handler.TypedEnqueueRequestsFromMapFunc(infraOf), decided)).
		WatchesRawSource(env.Clusters.GetClusterSource(name, env.InCluster(&infrav1.CapstanMachineList{}))).
		Build(r)
	r.nodes = controller.NodeWatch{Clusters: env.Clusters, Name: name, Controller: built, Requests: throughMachine(env, infraOf)}
	return err
}

func infraOf(_ context.Context, machine *clusterv1.Machine) []ctrl.Request {
	if _, ok := keeper.GroupOf(machine); !ok {
		return nil
	}
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: machine.Namespace, Name: machine.Spec.InfrastructureRef.Name}}}
}

func (r *machineReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	return controller.RunSecondary(ctx, r.env, request, &infrav1.CapstanMachine{}, r.reconcile)
}

func (r *machineReconciler) reconcile(ctx context.Context, pass *controller.Pass[*infrav1.CapstanMachine]) (ctrl.Result, error) {
	s := subject{cluster: pass.Cluster, infra: pass.Object, machine: &clusterv1.Machine{}}
	owner := client.ObjectKey{Namespace: s.infra.Namespace, Name: controller.OwnerName(s.infra, "Machine")}
	if err := r.env.Client.Get(ctx, owner, s.machine); err != nil || s.cluster == nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if _, ok := keeper.GroupOf(s.machine); !ok || annotations.HasPaused(s.machine) {
		return ctrl.Result{}, nil
	}
	// The Node of a machine that is being deleted keeps its cordon.
	if pass.Deleting() || pass.ClusterDeleting() || !s.machine.DeletionTimestamp.IsZero() {
		r.bootLogRetries.Delete(client.ObjectKeyFromObject(s.infra))
		endPreservation(s.infra)
		return ctrl.Result{}, nil
	}
	s.record = preserve.RecordOf(s.machine.Annotations)

	var unseen error
	if providerID := s.infra.Spec.ProviderID; providerID != "" {
		if unseen = r.nodes.Start(ctx, s.cluster); unseen == nil {
			s.node, unseen = r.env.Node(ctx, s.cluster, providerID)
		}
	}
	switch {
	case unseen != nil && !s.record.Preserved():
		if s.infra.Status.Preservation != nil {
			endPreservation(s.infra)
		}
		// The cluster source wakes the machine when its Node can be seen.
		return ctrl.Result{}, nil
	case unseen != nil && r.env.Drainer.Connecting(ctx, s.cluster):
		return r.env.Poll(), nil
	}
	drain, nodeErr := r.tendNode(ctx, s)
	if err := r.report(ctx, pass, s, drain); err != nil {
		return ctrl.Result{}, err
	}
	if !s.record.Preserved() {
		return ctrl.Result{}, nodeErr
	}
	r.keepBootLog(ctx, s)
	if drain != "" {
		return r.env.Poll(), nodeErr
	}
	return r.env.Rest(), nodeErr
}
