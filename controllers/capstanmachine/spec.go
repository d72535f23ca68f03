package capstanmachine

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/placement"
)

// vmSpec describes a VM that passes every check which needs no write.
func (r *Reconciler) vmSpec(ctx context.Context, s *scope, place placement.Placement) (compute.VMSpec, error) {
	shape, network := s.Object.Spec.CapstanMachineShape, s.account.CapstanCluster.Status.Network
	spec := compute.VMSpec{
		Group: s.account.ResourceGroup, Name: s.vmName, Location: s.account.Location, Shape: shape,
		KubernetesVersion: s.Object.Spec.Version, Zone: place.Zone, AvailabilitySet: place.AvailabilitySet,
		SubnetID: cmp.Or(string(shape.Network.SubnetID), network.NodeSubnet.ID),
		Tags:     azure.MergeTags(s.wantedTags(), map[string]string{azure.OwnerTagKey: s.account.OwnerTag}),
	}
	spec.Tags[compute.RoleTag] = compute.NodeRole
	if s.controlPlane() {
		spec.Tags[compute.RoleTag] = compute.ControlPlaneRole
		spec.SubnetID = cmp.Or(string(shape.Network.SubnetID), network.ControlPlaneSubnet.ID)
		spec.BackendPoolID = network.APIServerBackendPoolID
	}
	if s.machine != nil {
		spec.KubernetesVersion = cmp.Or(spec.KubernetesVersion, s.machine.Spec.Version)
	}

	wanted := s.account.CapstanCluster.Spec
	switch {
	case spec.SubnetID == "" && wanted.APIServer == nil && wanted.Network == nil:
		return spec, controller.Problemf(infrav1.VMInvalidReason, "The cluster has no network: give its CapstanCluster one, or set network.subnetID")
	case spec.SubnetID == "", s.controlPlane() && wanted.APIServer != nil && spec.BackendPoolID == "":
		return spec, errWaitingForCluster
	}
	if err := s.account.AllowsShape(shape); err != nil {
		return spec, err
	}

	var err error
	if spec.Size, err = placement.Size(ctx, s.account, shape.VMSize); err != nil {
		return spec, err
	}
	// A fault in the shape is worth knowing of while the bootstrap data is still to come.
	bootstrap, err := r.bootstrapSecret(ctx, s)
	if err == nil {
		spec.BootstrapData = bootstrap.Data["value"]
	}
	if err := cmp.Or(placement.CheckVM(ctx, s.account, spec), err); err != nil {
		return spec, err
	}
	return spec, r.awaitJoinToken(ctx, s, bootstrap)
}

// bootstrapSecret is read live and at the last moment, since a pool's join token is rotated in place.
func (r *Reconciler) bootstrapSecret(ctx context.Context, s *scope) (*corev1.Secret, error) {
	name := s.Object.Spec.BootstrapDataSecretName
	if s.machine != nil {
		name = cmp.Or(name, ptr.Deref(s.machine.Spec.Bootstrap.DataSecretName, ""))
	}
	if name == "" {
		message := "Waiting for the Machine's bootstrap data"
		if !s.controlPlane() {
			message += controller.BootstrapNote(s.Cluster)
		}
		return nil, controller.Waitingf(infrav1.VMWaitingForBootstrapDataReason, "%s", message)
	}
	secret := &corev1.Secret{}
	if err := r.Client.Live.Get(ctx, client.ObjectKey{Namespace: s.Object.Namespace, Name: name}, secret); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading bootstrap Secret %s: %w", name, err)
	}
	if len(secret.Data["value"]) == 0 {
		return nil, controller.Waitingf(infrav1.VMWaitingForBootstrapDataReason, "Bootstrap Secret %s is missing or has nothing under the key \"value\"", name)
	}
	return secret, nil
}
