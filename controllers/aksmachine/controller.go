// Package aksmachine reconciles AKSMachines. It reports on them and puts the pre-drain hook on their Machines.
// Draining and removing a node is the work of its pool's controller.
package aksmachine

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/drain"
	"github.com/capstan-provider/capstan/internal/poolmachine"
	"github.com/capstan-provider/capstan/internal/workload"
)

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=aksmachines,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=aksmachines/status,verbs=patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=akscontrolplanes;aksmachinepools,verbs=get;list;watch

// Reconciler reconciles AKSMachines.
type Reconciler struct {
	*controller.Frame
	Clusters *workload.Clusters
	Drainer  *drain.Drainer
}

// SetupWithManager adds the controller to the manager.
func (r *Reconciler) SetupWithManager(_ context.Context, mgr ctrl.Manager) error {
	list := &infrav1.AKSMachineList{}
	inCluster := handler.EnqueueRequestsFromMapFunc(r.InCluster(list))
	return r.Builder(mgr, "aksmachine", &infrav1.AKSMachine{}, list).
		Watches(&infrav1.AKSControlPlane{}, inCluster, builder.WithPredicates(controller.OnChange(clusterHaltChanged))).
		Watches(&infrav1.AKSMachinePool{}, inCluster, builder.WithPredicates(controller.OnChange(stoppedPoolsChanged))).
		Watches(&clusterv1.Machine{}, handler.EnqueueRequestsFromMapFunc(util.MachineToInfrastructureMapFunc(infrav1.GroupVersion.WithKind("AKSMachine"))),
			builder.WithPredicates(controller.OnChange(machineChanged))).
		Complete(r)
}

func machineChanged(before, after *clusterv1.Machine) bool {
	return nodeReady(before) != nodeReady(after) || drain.HasHook(before) != drain.HasHook(after) ||
		before.Status.NodeRef != after.Status.NodeRef || !before.DeletionTimestamp.Equal(after.DeletionTimestamp)
}

func nodeReady(machine *clusterv1.Machine) bool {
	return machine != nil && conditions.IsTrue(machine, clusterv1.MachineNodeReadyCondition)
}

// Reconcile makes one pass over an object.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	return controller.Run(ctx, r.Frame, request, &infrav1.AKSMachine{}, r.reconcile)
}

func (r *Reconciler) reconcile(ctx context.Context, s *controller.Scope[*infrav1.AKSMachine]) (ctrl.Result, error) {
	infra, machine := s.Object, &clusterv1.Machine{}
	// Cluster API gives a pool Machine the name of its infrastructure machine.
	if err := r.Client.Get(ctx, client.ObjectKeyFromObject(infra), machine); apierrors.IsNotFound(err) {
		machine = nil
	} else if err != nil {
		return ctrl.Result{}, fmt.Errorf("reading the Machine: %w", err)
	}
	// An AKSMachine is made only for a node that exists.
	infra.Status.Initialization.Provisioned = new(true)

	if !s.Deleting() && (machine == nil || machine.DeletionTimestamp.IsZero()) {
		node := r.node(ctx, s)
		if node != nil {
			describe(&infra.Status, node)
		}
		ready, err := r.halted(ctx, s)
		switch {
		case err != nil:
			return ctrl.Result{}, err
		case ready.Reason != "":
		case nodeReady(machine) || readyAheadOfMachine(node, machine):
			ready = controller.True(infrav1.ReadyCondition, infrav1.ReadyReason, "")
		default:
			ready = controller.False(infrav1.ReadyCondition, infrav1.AKSNodesNotReadyReason, "The node exists in Azure, and its Node is not Ready")
		}
		controller.SetReady(infra, ready)
		conditions.Set(infra, controller.False(infrav1.DeletingCondition, infrav1.NotDeletingReason, ""))
		if !controllerutil.ContainsFinalizer(infra, infrav1.AKSMachineFinalizer) {
			// The pool is deleting it.
			return ctrl.Result{}, nil
		}
		var next ctrl.Result
		if node == nil && nodeReady(machine) && infra.Status.Interruptible == nil {
			// Our connection to the cluster is behind Cluster API's, and no change of the Machine is to come.
			next = r.SlowPoll()
		}
		return next, r.Drainer.AddHook(ctx, machine)
	}

	controller.SetReady(infra, controller.False(infrav1.ReadyCondition, infrav1.DeletingReason, ""))
	if !conditions.IsTrue(infra, infrav1.DeletingCondition) {
		conditions.Set(infra, controller.True(infrav1.DeletingCondition, infrav1.DeletingReason, "Waiting for the AKSMachinePool: see its conditions"))
	}
	served, err := r.servedByPool(ctx, s)
	if served || err != nil {
		return r.Poll(), err
	}
	if machine != nil && s.Cluster != nil && !s.ClusterDeleting() {
		err = r.Drainer.Orphan(ctx, machine)
	} else {
		err = r.Drainer.Release(ctx, machine, true)
	}
	if err == nil {
		controllerutil.RemoveFinalizer(infra, infrav1.AKSMachineFinalizer)
	}
	return ctrl.Result{}, err
}

// node returns nil if the Node has not joined, or cannot be seen.
func (r *Reconciler) node(ctx context.Context, s *controller.Scope[*infrav1.AKSMachine]) *corev1.Node {
	if s.Cluster == nil {
		return nil
	}
	node, _ := r.Clusters.Node(ctx, s.Cluster, s.Object.Spec.ProviderID)
	return node
}

// readyAheadOfMachine looks at the Node until Cluster API has. A node is mostly ready by the time that
// it has an AKSMachine, and calling it unready first would cost each Machine several more writes.
func readyAheadOfMachine(node *corev1.Node, machine *clusterv1.Machine) bool {
	return (machine == nil || !machine.Status.NodeRef.IsDefined()) && workload.Ready(node)
}

// servedByPool reports whether an AKSMachinePool will remove the node. None does once the Cluster is
// being deleted, or if someone forced the pool away.
func (r *Reconciler) servedByPool(ctx context.Context, s *controller.Scope[*infrav1.AKSMachine]) (bool, error) {
	if s.Cluster == nil || s.ClusterDeleting() {
		return false, nil
	}
	name, err := poolmachine.AKS.PoolName(ctx, r.Client, s.Object)
	if name == "" {
		return false, err
	}
	return r.Client.Find(ctx, client.ObjectKey{Namespace: s.Object.Namespace, Name: name}, &infrav1.AKSMachinePool{})
}
