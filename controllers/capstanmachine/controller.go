// Package capstanmachine creates, watches and removes the VM of each CapstanMachine.
package capstanmachine

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/client-go/tools/record"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/drain"
	"github.com/capstan-provider/capstan/internal/poolmachine"
	"github.com/capstan-provider/capstan/internal/workload"
)

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=capstanmachines,verbs=get;list;watch;patch;delete
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=capstanmachines/status,verbs=patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=capstanmachinesets,verbs=get;list;watch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines,verbs=get;list;watch;patch;delete
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinedeployments;machinepools,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get

// Reconciler reconciles CapstanMachines.
type Reconciler struct {
	*controller.Frame
	Accounts account.Resolver
	Clusters *workload.Clusters
	Drainer  *drain.Drainer
	Recorder record.EventRecorder

	nodes workload.NodeWatch
	// nodeStates holds the nodeState that each machine's VM was last read under.
	nodeStates controller.ObjectCache[nodeState]
	// gone holds the machines whose VM has been seen to go with all its parts, so that a repeated pass need not look again.
	gone controller.ObjectCache[struct{}]
}

// scope holds the facts of one reconcile.
type scope struct {
	*controller.Scope[*infrav1.CapstanMachine]
	// machine and set are the owners. Either may be nil.
	machine *clusterv1.Machine
	set     *infrav1.CapstanMachineSet
	vmName  string
	// node is empty until a machine with a provider ID has looked for its Node.
	node nodeState
	// tagErr is why a change of tags has not reached Azure. It is kept from Ready, since the VM runs all the same.
	tagErr error

	// account and compute are nil until connect has succeeded.
	account *account.Account
	compute *compute.Client
}

// Reconcile makes one pass over an object.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	return controller.Run(ctx, r.Frame, request, &infrav1.CapstanMachine{}, r.reconcile, &r.nodeStates, &r.gone)
}

func (r *Reconciler) reconcile(ctx context.Context, frame *controller.Scope[*infrav1.CapstanMachine]) (ctrl.Result, error) {
	s := &scope{Scope: frame, vmName: compute.VMName(frame.Object.Name)}
	if err := r.findOwners(ctx, s); err != nil {
		return ctrl.Result{}, err
	}
	if s.Deleting() {
		return r.reconcileDelete(ctx, s)
	}
	setLastingStatus(s)

	if s.machine == nil && !s.inSet() {
		controller.SetReady(s.Object, notReady(infrav1.VMWaitingForMachineReason, "Waiting for a Machine to own this CapstanMachine"))
		return ctrl.Result{}, nil
	}
	if err := s.AddFinalizer(ctx, infrav1.CapstanMachineFinalizer); err != nil {
		return ctrl.Result{}, err
	}
	if s.machineDeleting() {
		return r.reconcileMachineDeletion(ctx, s)
	}
	conditions.Set(s.Object, controller.False(infrav1.DeletingCondition, infrav1.NotDeletingReason, ""))

	hookErr := r.addHook(ctx, s)
	result, err := r.reconcileVM(ctx, s)
	if err != nil {
		setFailure(s, err)
	}
	return result, errors.Join(hookErr, s.tagErr, err)
}

func (r *Reconciler) findOwners(ctx context.Context, s *scope) (err error) {
	if s.machine, err = util.GetOwnerMachine(ctx, r.Client.Confirming(), s.Object.ObjectMeta); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading the Machine: %w", err)
	}
	// When a Machine is deleted in the foreground ahead of its set, the garbage collector drops the reference to it.
	// Its hooks and its pause still hold, and Cluster API names a pool's Machine after its infrastructure machine.
	if s.machine == nil && s.Deleting() && s.inSet() {
		machine := &clusterv1.Machine{}
		if found, err := r.Client.Find(ctx, client.ObjectKeyFromObject(s.Object), machine); err != nil {
			return err
		} else if found {
			s.machine = machine
		}
	}
	name, err := poolmachine.VMs.PoolName(ctx, r.Client, s.Object)
	if name == "" {
		return err
	}
	set := &infrav1.CapstanMachineSet{}
	found, err := r.Client.Find(ctx, client.ObjectKey{Namespace: s.Object.Namespace, Name: name}, set)
	if found {
		s.set = set
	}
	return err
}

func (r *Reconciler) connect(ctx context.Context, s *scope) error {
	acct, err := r.Accounts.For(ctx, s.Object.Namespace, s.clusterName())
	if err != nil {
		return err
	}
	s.account = acct
	s.compute, err = compute.For(acct.Session)
	return err
}

// pollVM is Poll for a pass that may be waiting for the VM's operation.
func (r *Reconciler) pollVM(s *scope) ctrl.Result {
	if s.compute == nil {
		return r.Poll()
	}
	return ctrl.Result{RequeueAfter: s.compute.NextLook(s.account.ResourceGroup, s.vmName)}
}

func (s *scope) clusterName() string { return controller.ClusterName(s.Object) }

// inSet stays true after the garbage collector has dropped the reference to a set that is gone.
func (s *scope) inSet() bool {
	return s.set != nil || s.Object.Labels[clusterv1.MachinePoolNameLabel] != ""
}

func (s *scope) machineDeleting() bool {
	return s.machine != nil && !s.machine.DeletionTimestamp.IsZero()
}

func (s *scope) controlPlane() bool {
	if s.machine == nil {
		_, labelled := s.Object.Labels[clusterv1.MachineControlPlaneLabel]
		return labelled
	}
	_, labelled := s.machine.Labels[clusterv1.MachineControlPlaneLabel]
	return labelled
}

// siblings returns the cluster's CapstanMachines straight from the cache. They must not be changed.
func (r *Reconciler) siblings(ctx context.Context, s *scope) ([]infrav1.CapstanMachine, error) {
	list := &infrav1.CapstanMachineList{}
	err := r.Client.List(ctx, list, client.InNamespace(s.Object.Namespace),
		client.MatchingLabels{clusterv1.ClusterNameLabel: s.clusterName()}, client.UnsafeDisableDeepCopy)
	return list.Items, err
}
