// Package capstanmachine creates, watches and removes the VM of each CapstanMachine.
package capstanmachine

import (
	"context"
	"errors"
	"sync"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/controller"
)

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=capstanmachines,verbs=get;list;watch;patch;delete
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=capstanmachines/status,verbs=patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=capstanmachinesets,verbs=get;list;watch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines,verbs=get;list;watch;patch;delete
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinedeployments;machinepools,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get

type reconciler struct {
	*controller.Env
	nodes controller.NodeWatch
	// nodeStates holds the nodeState that each machine's VM was last read under, by UID.
	nodeStates sync.Map
}

// pass holds the facts of one reconcile.
type pass struct {
	*controller.Pass[*infrav1.CapstanMachine]
	// machine and set are the owners. Either may be nil.
	machine *clusterv1.Machine
	set     *infrav1.CapstanMachineSet
	vmName  string

	// account and compute are nil until connect has succeeded.
	account *controller.Account
	compute *compute.Client
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	return controller.Run(ctx, r.Env, request, &infrav1.CapstanMachine{}, r.reconcile)
}

func (r *reconciler) reconcile(ctx context.Context, frame *controller.Pass[*infrav1.CapstanMachine]) (ctrl.Result, error) {
	p := &pass{Pass: frame, vmName: compute.VMName(frame.Object.Name)}
	if err := r.findOwners(ctx, p); err != nil {
		return ctrl.Result{}, err
	}
	if p.Deleting() {
		return r.remove(ctx, p)
	}
	setLastingStatus(p)

	if p.machine == nil && !p.inSet() {
		controller.SetReady(p.Object, notReady(infrav1.VMWaitingForMachineReason, "Waiting for a Machine to own this CapstanMachine"))
		return ctrl.Result{}, nil
	}
	if err := p.AddFinalizer(ctx, infrav1.CapstanMachineFinalizer); err != nil {
		return ctrl.Result{}, err
	}
	if p.machineDeleting() {
		return r.prepareRemoval(ctx, p)
	}
	conditions.Set(p.Object, controller.False(infrav1.DeletingCondition, infrav1.NotDeletingReason, ""))

	hookErr := r.hold(ctx, p)
	result, err := r.keepVM(ctx, p)
	if err != nil {
		setFailure(p.Object, err)
	}
	return result, errors.Join(hookErr, err)
}

func (r *reconciler) findOwners(ctx context.Context, p *pass) error {
	find := func(kind string, into client.Object) (bool, error) {
		name := controller.OwnerName(p.Object, kind)
		if name == "" {
			return false, nil
		}
		return r.Find(ctx, client.ObjectKey{Namespace: p.Object.Namespace, Name: name}, into)
	}
	machine, set := &clusterv1.Machine{}, &infrav1.CapstanMachineSet{}
	hasMachine, machineErr := find("Machine", machine)
	if hasMachine {
		p.machine = machine
	}
	hasSet, setErr := find(infrav1.CapstanMachineSetKind, set)
	if hasSet {
		p.set = set
	}
	return errors.Join(machineErr, setErr)
}

func (r *reconciler) connect(ctx context.Context, p *pass) error {
	account, err := r.Account(ctx, p.Object.Namespace, p.clusterName())
	if err != nil {
		return err
	}
	p.account = account
	p.compute, err = compute.For(account.Session)
	return err
}

func (p *pass) clusterName() string { return controller.ClusterName(p.Object) }

// inSet stays true after the garbage collector has dropped the reference to a set that is gone.
func (p *pass) inSet() bool {
	return p.set != nil || p.Object.Labels[clusterv1.MachinePoolNameLabel] != ""
}

func (p *pass) machineDeleting() bool {
	return p.machine != nil && !p.machine.DeletionTimestamp.IsZero()
}

func (p *pass) controlPlane() bool {
	if p.machine == nil {
		_, labelled := p.Object.Labels[clusterv1.MachineControlPlaneLabel]
		return labelled
	}
	_, labelled := p.machine.Labels[clusterv1.MachineControlPlaneLabel]
	return labelled
}

// siblings returns the cluster's CapstanMachines straight from the cache. They must not be changed.
func (r *reconciler) siblings(ctx context.Context, p *pass) ([]infrav1.CapstanMachine, error) {
	list := &infrav1.CapstanMachineList{}
	err := r.Client.List(ctx, list, client.InNamespace(p.Object.Namespace),
		client.MatchingLabels{clusterv1.ClusterNameLabel: p.clusterName()}, client.UnsafeDisableDeepCopy)
	return list.Items, err
}
