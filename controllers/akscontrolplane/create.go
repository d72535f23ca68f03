package akscontrolplane

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/agentpool"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
)

// create makes a cluster that is not in Azure, unless it has been there before.
func (r *reconciler) create(ctx context.Context, p *pass, managed *managedCluster) error {
	controlPlane, id := p.Object, managed.client.ClusterID(managed.ref)
	forgetObserved(controlPlane)
	switch {
	case controlPlane.Spec.Adoption != "" && stage(controlPlane) != created:
		return unavailable(controlPlane, infrav1.NothingToAdoptReason,
			"Managed cluster %s does not exist. Check spec.managedClusterName and the resource group, or remove spec.adoption to create it", id)
	case stage(controlPlane) == created, controlPlane.Spec.ControlPlaneEndpoint.IsValid(), p.Cluster.Spec.ControlPlaneEndpoint.IsValid():
		return unavailable(controlPlane, infrav1.ManagedClusterGoneReason,
			"Managed cluster %s was deleted outside Capstan. It held state, so it is not made again: delete the Cluster and apply it anew", id)
	case !managed.account.CapstanCluster.DeletionTimestamp.IsZero():
		return halted(infrav1.WaitingForClusterReason, "CapstanCluster %s is being deleted", managed.account.CapstanCluster.Name)
	}

	spec, err := clusterSpec(p, managed.account)
	if err != nil {
		return err
	}
	applied, err := spec.Applied()
	if err != nil {
		return err
	}
	system, err := agentpool.FirstSystem(ctx, r.env.Client, p.Cluster, managed.account)
	if errors.Is(err, agentpool.ErrNoSystemPool) {
		return controller.Waitingf(infrav1.WaitingForSystemPoolReason, "%v", err)
	} else if err != nil {
		return err
	}
	system.DefaultSubnetID = managed.account.CapstanCluster.Status.Network.NodeSubnet.ID

	if managed.operation.Running || r.env.Clock.Now().Before(managed.operation.RetryAt) {
		return creating(managed)
	}
	setStage(controlPlane, requested)
	recordFields(controlPlane, applied)
	if err := p.Save(ctx); err != nil {
		return err
	}
	if err := managed.client.CreateCluster(ctx, managed.ref, spec, system); err != nil {
		return err
	}
	r.env.Recorder.Eventf(controlPlane, corev1.EventTypeNormal, "Creating", "Creating managed cluster %s with System pool %s", managed.ref.Name, system.Name(1))
	return creating(managed)
}

func creating(managed *managedCluster) error {
	if failure := managed.operation.LastFailure; failure != nil {
		return controller.Waitingf(infrav1.ManagedClusterFailedReason, "Trying again after: %v", failure)
	}
	return controller.Waitingf(infrav1.ProvisioningReason, "Azure is creating managed cluster %s", managed.ref.Name)
}

// clusterSpec gathers what the manifests ask for, and checks it against the identity's limits.
func clusterSpec(p *pass, account *controller.Account) (aks.ClusterSpec, error) {
	spec := aks.ClusterSpec{
		AKSClusterSettings: p.Object.Spec.AKSClusterSettings,
		Version:            p.Object.Spec.Version,
		Location:           account.Location,
		SharedTags:         account.CapstanCluster.Spec.Tags.Strings(),
		Mark:               account.Mark,
	}
	network := p.Cluster.Spec.ClusterNetwork
	if len(network.Pods.CIDRBlocks) > 0 {
		spec.DefaultPodCIDR = network.Pods.CIDRBlocks[0]
	}
	if len(network.Services.CIDRBlocks) > 0 {
		spec.DefaultServiceCIDR = network.Services.CIDRBlocks[0]
	}
	return spec, account.Allows(spec.BroughtResources()...)
}
