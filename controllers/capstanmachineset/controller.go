// Package capstanmachineset keeps the CapstanMachines of a MachinePool: it creates, rolls and deletes them.
package capstanmachineset

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/drain"
	"github.com/capstan-provider/capstan/internal/machineset"
	"github.com/capstan-provider/capstan/internal/poolmachine"
	"github.com/capstan-provider/capstan/internal/preserve"
	"github.com/capstan-provider/capstan/internal/workload"
)

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=capstanmachinesets,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=capstanmachinesets/status,verbs=patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=capstanmachines,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=capstanmachinetemplates,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinepools,verbs=get;list;watch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines,verbs=get;list;watch;patch;delete
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get

type member = poolmachine.Member[*infrav1.CapstanMachine]

// Reconciler reconciles CapstanMachineSets.
type Reconciler struct {
	*controller.Frame
	Accounts account.Resolver
	Clusters *workload.Clusters
	Drainer  *drain.Drainer
	Recorder record.EventRecorder
	Store    *preserve.Store

	// orphansListed holds the sets whose Event has listed what they leave in Azure.
	orphansListed controller.ObjectCache[bool]
}

// scope is what one pass has seen.
type scope struct {
	*controller.Scope[*infrav1.CapstanMachineSet]
	// machinePool is nil only while the set is being deleted.
	machinePool *clusterv1.MachinePool
	want        machineset.Revision
	// defaultsErr is why want lacks defaults that it needs.
	defaultsErr error
	// template is nil if the shape is inline, or the template is missing.
	template *infrav1.TemplatedMachineSpec
	// metadata is what the template puts on each machine.
	metadata clusterv1.ObjectMeta
	machines poolmachine.Machines[*infrav1.CapstanMachine]
	// state lists the members first, in their order.
	state machineset.Set
	// shortages are what Azure has lately refused the set.
	shortages machineset.Shortages
	// offers is nil until the pass has needed them.
	offers *offers
	// undecided are the machines that would be deleted, had preservation decided on them.
	undecided []string
}

// SetupWithManager starts the controller.
func (r *Reconciler) SetupWithManager(ctx context.Context, mgr ctrl.Manager) error {
	sets, concerned := &infrav1.CapstanMachineSetList{}, poolmachine.VMs.Pools(ctx, r.Client)
	inNamespace := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, template client.Object) []ctrl.Request {
		return r.Requests(ctx, sets, client.InNamespace(template.GetNamespace()))
	})
	onSpecChange := builder.WithPredicates(predicate.GenerationChangedPredicate{})
	return r.Builder(mgr, "capstanmachineset", &infrav1.CapstanMachineSet{}, sets).
		Watches(&infrav1.CapstanMachine{}, r.Coalesced(concerned)).
		Watches(&clusterv1.MachinePool{}, handler.EnqueueRequestsFromMapFunc(concerned), builder.WithPredicates(poolmachine.OnMachinePoolChange())).
		Watches(&clusterv1.Machine{}, r.Coalesced(concerned)).
		Watches(&infrav1.CapstanMachineTemplate{}, inNamespace, onSpecChange).
		Watches(&infrav1.CapstanRemediationTemplate{}, inNamespace, onSpecChange).
		Complete(r)
}

// Reconcile makes one pass over a CapstanMachineSet.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	return controller.Run(ctx, r.Frame, request, &infrav1.CapstanMachineSet{}, r.reconcile, &r.orphansListed)
}

func (r *Reconciler) reconcile(ctx context.Context, frame *controller.Scope[*infrav1.CapstanMachineSet]) (ctrl.Result, error) {
	machinePool, err := poolmachine.Owner(ctx, r.Client, frame.Object)
	s := &scope{Scope: frame, machinePool: machinePool}
	if err == nil {
		err = poolmachine.VMs.Unprotect(ctx, r.Client, s.Cluster, s.Object, machinePool)
	}
	switch {
	case err != nil:
		return ctrl.Result{}, err
	case s.Deleting():
		return r.reconcileDelete(ctx, s)
	case machinePool == nil:
		err = poolmachine.VMs.AwaitOwner(ctx, r.Client, s.Object)
	case s.Cluster == nil:
		err = controller.Blockedf(infrav1.WaitingForClusterReason, "Waiting for Cluster %s", machinePool.Spec.ClusterName)
	default:
		return r.reconcileNormal(ctx, s)
	}
	controller.SetReady(s.Object, controller.Failed(infrav1.ReadyCondition, err))
	return ctrl.Result{}, err
}

func (r *Reconciler) reconcileNormal(ctx context.Context, s *scope) (ctrl.Result, error) {
	if err := s.AddFinalizer(ctx, infrav1.CapstanMachineSetFinalizer); err != nil {
		return ctrl.Result{}, err
	}
	templateErr := r.readTemplate(ctx, s)
	r.reportIgnored(ctx, s)
	err := r.observe(ctx, s, r.Client)
	// Cluster API deletes the Node of an ID that leaves the list, so a cache is not to be trusted with that.
	if err == nil && len(r.providerIDs(ctx, s).Dropped) > 0 {
		err = r.observe(ctx, s, r.Client.Live)
	}
	if err != nil {
		return ctrl.Result{}, errors.Join(templateErr, err)
	}

	sideErr := errors.Join(templateErr, s.defaultsErr, r.reconcileAvailabilitySet(ctx, s), r.reconcileObjects(ctx, s))
	scaleErr := r.scale(ctx, s)
	kept, idErr := r.listProviderIDs(ctx, s)
	s.setStatus(scaleErr)
	capacityPending := r.publishCapacity(ctx, s)

	next := r.Resync()
	if !conditions.IsTrue(s.Object, infrav1.ReadyCondition) {
		next = r.Poll()
	} else if kept || capacityPending {
		next = r.SlowPoll()
	}
	return next, errors.Join(sideErr, scaleErr, idErr)
}

func (r *Reconciler) deleter() poolmachine.Deleter[*infrav1.CapstanMachine] {
	return poolmachine.Deleter[*infrav1.CapstanMachine]{Kind: poolmachine.VMs, Client: r.Client, Drainer: r.Drainer}
}

// readTemplate works out what a new machine would be. Its error must not stop the pass.
func (r *Reconciler) readTemplate(ctx context.Context, s *scope) error {
	template := &infrav1.CapstanMachineTemplate{}
	available, err := poolmachine.Template(ctx, r.Client, s.Cluster, s.Object.Spec.TemplateRef.Name, template)
	conditions.Set(s.Object, available)

	shape := s.Object.Spec.Machine
	if shape == nil && available.Status == metav1.ConditionTrue {
		shape, s.metadata = &template.Spec.Template.Spec.CapstanMachineShape, template.Spec.Template.ObjectMeta
		s.template = &template.Spec.Template.Spec
	}
	s.want = machineset.RevisionOf(s.Object, s.machinePool, shape)
	return err
}
