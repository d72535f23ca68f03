package capstanmachine

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/placement"
)

var errWaitingForCluster = controller.Waitingf(infrav1.WaitingForClusterReason, "Waiting for the CapstanCluster's network")

// mayCreate returns why nothing may be created for the machine now, if there is a reason.
func mayCreate(s *scope) error {
	capstanCluster := s.account.CapstanCluster
	switch {
	case s.Cluster == nil, s.ClusterDeleting(), !capstanCluster.DeletionTimestamp.IsZero():
		return controller.Waitingf(infrav1.WaitingForClusterReason, "The cluster is being deleted, so no VM is created")
	case s.inSet() && (s.set == nil || !s.set.DeletionTimestamp.IsZero()):
		return controller.Waitingf(infrav1.VMWaitingForMachineReason, "No live CapstanMachineSet owns this machine, so no VM is created")
	case !ptr.Deref(capstanCluster.Status.Initialization.Provisioned, false):
		return errWaitingForCluster
	default:
		return nil
	}
}

// create checks all that it can, and only then writes: the availability set if it is missing, the network interface, the VM.
func (r *Reconciler) create(ctx context.Context, s *scope, place placement.Placement) error {
	spec, err := r.vmSpec(ctx, s, place)
	if err != nil {
		return err
	}
	if err := r.refuseSecondCluster(ctx, s); err != nil {
		return err
	}
	if err := r.takePlaceInSet(ctx, s, place); err != nil {
		return err
	}

	s.noteTags(s.wantedTags())
	nic, err := s.compute.EnsureNIC(ctx, spec)
	switch {
	case err != nil:
		return err
	case !azure.OwnedBy(nic.Tags, s.account.OwnerTag):
		return azure.CheckOwner("Network interface "+compute.NICName(s.vmName), nic.Tags, s.account.OwnerTag)
	case !nic.Succeeded():
		return controller.Waitingf(infrav1.ProvisioningReason, "Azure is creating network interface %s", compute.NICName(s.vmName))
	}
	s.Object.Status.Addresses = addresses(s.vmName, nic)

	err = s.compute.CreateVM(ctx, spec)
	if err != nil && place.AvailabilitySet != "" {
		set := placement.Observe(ctx, s.account, place.AvailabilitySet)
		conditions.Set(s.Object, set.Condition)
		if set.Missing() {
			return controller.Waitingf(set.Condition.Reason, "%s", set.Condition.Message)
		}
	}
	return err
}

// retry asks Azure to try a failed VM again.
func (r *Reconciler) retry(ctx context.Context, s *scope, place placement.Placement, vm compute.VM) error {
	if err := r.checkSentToken(ctx, s, failureOf(vm)); err != nil {
		return err
	}
	if _, err := ensureSet(ctx, s, place); err != nil {
		return err
	}
	return s.compute.RetryVM(ctx, s.account.ResourceGroup, s.vmName, s.account.OwnerTag)
}

// refuseSecondCluster guards a cluster's first VMs, which would found a new cluster behind the old one's address.
// The Cluster's status is no guide: a control plane counts as initialized as soon as the old one answers.
func (r *Reconciler) refuseSecondCluster(ctx context.Context, s *scope) error {
	if !s.controlPlane() && s.account.CapstanCluster.Spec.APIServer == nil {
		return nil
	}
	siblings, err := r.siblings(ctx, s)
	if err != nil || slices.ContainsFunc(siblings, func(sibling infrav1.CapstanMachine) bool {
		return sibling.Spec.ProviderID != "" && metav1.HasLabel(sibling.ObjectMeta, clusterv1.MachineControlPlaneLabel)
	}) {
		return err
	}
	vms, err := s.compute.ControlPlaneVMs(ctx, s.account.ResourceGroup, s.account.OwnerTag)
	if err != nil {
		return err
	}
	strays := slices.DeleteFunc(vms, func(vm string) bool {
		return slices.ContainsFunc(siblings, func(sibling infrav1.CapstanMachine) bool { return compute.VMName(sibling.Name) == vm })
	})
	if len(strays) == 0 {
		return nil
	}
	return controller.Problemf(infrav1.ControlPlaneVMsExistReason,
		"Resource group %s holds control plane VMs of this cluster that have no CapstanMachine: %s. "+
			"Restore their objects from a backup, or delete the VMs to start a new cluster.", s.account.ResourceGroup, strings.Join(strays, ", "))
}

func (r *Reconciler) takePlaceInSet(ctx context.Context, s *scope, place placement.Placement) error {
	if place.AvailabilitySet == "" {
		return nil
	}
	siblings, err := r.siblings(ctx, s)
	if err != nil {
		return err
	}
	taken := placement.PlacesTaken(s.Object, place.AvailabilitySet, siblings)
	if taken < compute.MaxVMsInAvailabilitySet {
		if taken, err = ensureSet(ctx, s, place); err != nil {
			return err
		}
	}
	if taken >= compute.MaxVMsInAvailabilitySet {
		return controller.Problemf(infrav1.AvailabilitySetFullReason,
			"Availability set %s is at Azure's limit of %d VMs: split the group, or use zones or placement: NoAvailabilitySet",
			place.AvailabilitySet, compute.MaxVMsInAvailabilitySet)
	}
	return nil
}

// ensureSet returns how many VMs Azure counts in the set.
func ensureSet(ctx context.Context, s *scope, place placement.Placement) (int, error) {
	if place.AvailabilitySet == "" {
		return 0, nil
	}
	set := placement.Ensure(ctx, s.account, place.AvailabilitySet, place.SetTags)
	conditions.Set(s.Object, set.Condition)
	return set.VMs, set.Err
}
