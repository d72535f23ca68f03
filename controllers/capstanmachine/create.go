package capstanmachine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/availability"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/controller"
)

var errWaitingForCluster = controller.Waitingf(infrav1.WaitingForClusterReason, "Waiting for the CapstanCluster's network")

// mayCreate returns why nothing may be created for the machine now, if there is a reason.
func mayCreate(p *pass) error {
	capstanCluster := p.account.CapstanCluster
	switch {
	case p.Cluster == nil, p.ClusterDeleting(), !capstanCluster.DeletionTimestamp.IsZero():
		return controller.Waitingf(infrav1.WaitingForClusterReason, "The cluster is being deleted, so no VM is created")
	case p.inSet() && (p.set == nil || !p.set.DeletionTimestamp.IsZero()):
		return controller.Waitingf(infrav1.VMWaitingForMachineReason, "No live CapstanMachineSet owns this machine, so no VM is created")
	case !ptr.Deref(capstanCluster.Status.Initialization.Provisioned, false):
		return errWaitingForCluster
	default:
		return nil
	}
}

// create checks all that it can, and only then writes: the availability set if it is missing, the network interface, the VM.
func (r *reconciler) create(ctx context.Context, p *pass, place placement) error {
	spec, err := r.vmSpec(ctx, p, place)
	if err != nil {
		return err
	}
	if err := r.refuseSecondCluster(ctx, p); err != nil {
		return err
	}
	if err := r.takePlaceInSet(ctx, p, place); err != nil {
		return err
	}

	nic, err := p.compute.EnsureNIC(ctx, spec)
	switch {
	case err != nil:
		return err
	case !azure.Marked(nic.Tags, p.account.Mark):
		return conflict("Network interface "+compute.NICName(p.vmName), p.account.Mark)
	case !nic.Succeeded():
		return controller.Waitingf(infrav1.ProvisioningReason, "Azure is creating network interface %s", compute.NICName(p.vmName))
	}
	p.Object.Status.Addresses = addresses(p.vmName, nic)

	err = p.compute.CreateVM(ctx, spec)
	if err != nil && place.availabilitySet != "" {
		set := availability.Observe(ctx, p.account, place.availabilitySet)
		conditions.Set(p.Object, set.Condition)
		if set.Missing() {
			return controller.Waitingf(set.Condition.Reason, "%s", set.Condition.Message)
		}
	}
	return err
}

// retry asks Azure to try a failed VM again.
func (r *reconciler) retry(ctx context.Context, p *pass, place placement) error {
	if _, err := ensureSet(ctx, p, place); err != nil {
		return err
	}
	return p.compute.RetryVM(ctx, p.account.ResourceGroup, p.vmName, p.account.Mark)
}

func (r *reconciler) vmSpec(ctx context.Context, p *pass, place placement) (compute.VMSpec, error) {
	shape, network := p.Object.Spec.CapstanMachineShape, p.account.CapstanCluster.Status.Network
	spec := compute.VMSpec{
		Group: p.account.ResourceGroup, Name: p.vmName, Location: p.account.Location, Shape: shape,
		KubernetesVersion: p.Object.Spec.Version, Zone: place.zone, AvailabilitySet: place.availabilitySet,
		SubnetID: cmp.Or(string(shape.Network.SubnetID), network.NodeSubnet.ID),
		Tags:     p.account.Tags(shape.Tags),
	}
	spec.Tags[compute.RoleTag] = compute.NodeRole
	if p.controlPlane() {
		spec.Tags[compute.RoleTag] = compute.ControlPlaneRole
		spec.SubnetID = cmp.Or(string(shape.Network.SubnetID), network.ControlPlaneSubnet.ID)
		spec.BackendPoolID = network.APIServerBackendPoolID
	}
	if p.machine != nil {
		spec.KubernetesVersion = cmp.Or(spec.KubernetesVersion, p.machine.Spec.Version)
	}

	wanted := p.account.CapstanCluster.Spec
	switch {
	case spec.SubnetID == "" && wanted.APIServer == nil && wanted.Network == nil:
		return spec, controller.Problemf(infrav1.VMInvalidReason, "The cluster has no network: give its CapstanCluster one, or set network.subnetID")
	case spec.SubnetID == "", p.controlPlane() && wanted.APIServer != nil && spec.BackendPoolID == "":
		return spec, errWaitingForCluster
	}
	if err := p.account.Allows(broughtIDs(shape, p.account.Session.SubscriptionID)...); err != nil {
		return spec, err
	}

	var err error
	spec.Size, err = p.compute.Size(ctx, spec.Location, shape.VMSize)
	if unknown, ok := errors.AsType[*compute.UnknownSizeError](err); ok {
		return spec, controller.Problemf(infrav1.VMSizeUnknownReason, "%v", unknown)
	} else if err != nil {
		return spec, err
	}
	// A fault in the shape is worth knowing of while the bootstrap data is still to come.
	spec.BootstrapData, err = r.bootstrapData(ctx, p)
	if invalid := spec.Validate(); invalid != nil {
		return spec, controller.Problemf(infrav1.VMInvalidReason, "%v", invalid)
	}
	return spec, err
}

// broughtIDs are the resources that a shape names, some of them empty.
func broughtIDs(shape infrav1.CapstanMachineShape, subscriptionID string) []infrav1.ResourceID {
	ids := append([]infrav1.ResourceID{shape.Network.SubnetID, shape.OSDisk.DiskEncryptionSetID}, shape.UserAssignedIdentityIDs...)
	for _, disk := range shape.DataDisks {
		ids = append(ids, disk.DiskEncryptionSetID)
	}
	image := ptr.Deref(shape.Image, infrav1.MachineImage{})
	if gallery := image.Gallery; gallery != nil && gallery.ResourceGroup != "" {
		image.ID = infrav1.ResourceID(azure.ID(cmp.Or(string(gallery.SubscriptionID), subscriptionID),
			gallery.ResourceGroup, "Microsoft.Compute/galleries", string(gallery.Name)))
	}
	return append(ids, image.ID)
}

// bootstrapData is read live and at the last moment, since a pool's join token is rotated in place.
func (r *reconciler) bootstrapData(ctx context.Context, p *pass) ([]byte, error) {
	name := p.Object.Spec.BootstrapDataSecretName
	if p.machine != nil {
		name = cmp.Or(name, ptr.Deref(p.machine.Spec.Bootstrap.DataSecretName, ""))
	}
	if name == "" {
		return nil, controller.Waitingf(infrav1.VMWaitingForBootstrapDataReason, "Waiting for the Machine's bootstrap data")
	}
	secret := &corev1.Secret{}
	if err := r.Live.Get(ctx, client.ObjectKey{Namespace: p.Object.Namespace, Name: name}, secret); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading bootstrap Secret %s: %w", name, err)
	}
	if len(secret.Data["value"]) == 0 {
		return nil, controller.Waitingf(infrav1.VMWaitingForBootstrapDataReason, "Bootstrap Secret %s is missing or has nothing under the key \"value\"", name)
	}
	return secret.Data["value"], nil
}

// refuseSecondCluster guards a cluster's first VMs, which would found a new cluster behind the old one's address.
// The Cluster's status is no guide: a control plane counts as initialized as soon as the old one answers.
func (r *reconciler) refuseSecondCluster(ctx context.Context, p *pass) error {
	if !p.controlPlane() && p.account.CapstanCluster.Spec.APIServer == nil {
		return nil
	}
	siblings, err := r.siblings(ctx, p)
	if err != nil || slices.ContainsFunc(siblings, func(sibling infrav1.CapstanMachine) bool {
		return sibling.Spec.ProviderID != "" && metav1.HasLabel(sibling.ObjectMeta, clusterv1.MachineControlPlaneLabel)
	}) {
		return err
	}
	vms, err := p.compute.ControlPlaneVMs(ctx, p.account.ResourceGroup, p.account.Mark)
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
			"Restore their objects from a backup, or delete the VMs to start a new cluster.", p.account.ResourceGroup, strings.Join(strays, ", "))
}

func (r *reconciler) takePlaceInSet(ctx context.Context, p *pass, place placement) error {
	if place.availabilitySet == "" {
		return nil
	}
	siblings, err := r.siblings(ctx, p)
	if err != nil {
		return err
	}
	taken := placesTaken(p.Object, place.availabilitySet, siblings)
	if taken < compute.MaxVMsInAvailabilitySet {
		if taken, err = ensureSet(ctx, p, place); err != nil {
			return err
		}
	}
	if taken >= compute.MaxVMsInAvailabilitySet {
		return controller.Problemf(infrav1.AvailabilitySetFullReason,
			"Availability set %s is at Azure's limit of %d VMs: split the group, or use zones or placement: NoAvailabilitySet",
			place.availabilitySet, compute.MaxVMsInAvailabilitySet)
	}
	return nil
}

// ensureSet returns how many VMs Azure counts in the set.
func ensureSet(ctx context.Context, p *pass, place placement) (int, error) {
	if place.availabilitySet == "" {
		return 0, nil
	}
	set := availability.Ensure(ctx, p.account, place.availabilitySet, place.setTags)
	conditions.Set(p.Object, set.Condition)
	return set.VMs, set.Err
}

func conflict(resource, mark string) error {
	return controller.Problemf(infrav1.ConflictReason, "%s exists without the tag %s: %s. It is left alone.", resource, azure.MarkTag, mark)
}
