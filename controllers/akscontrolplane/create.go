package akscontrolplane

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
)

// mayCreate refuses a cluster that is to be adopted, or has been in Azure before.
func mayCreate(s *scope, managed *managedCluster) error {
	controlPlane, id := s.Object, managed.client.ClusterID(managed.ref)
	switch {
	case controlPlane.Spec.Adoption != "" && stage(controlPlane) != created:
		return unavailable(controlPlane, infrav1.NothingToAdoptReason,
			"Managed cluster %s does not exist. Check spec.managedClusterName and the resource group, or remove spec.adoption to create it", id)
	case stage(controlPlane) == created, controlPlane.Spec.ControlPlaneEndpoint.IsValid(), s.Cluster.Spec.ControlPlaneEndpoint.IsValid():
		return unavailable(controlPlane, infrav1.ManagedClusterGoneReason,
			"Managed cluster %s was deleted outside Capstan. It held state, so it is not made again: delete the Cluster and apply it anew", id)
	case !managed.account.CapstanCluster.DeletionTimestamp.IsZero():
		return controller.Blockedf(infrav1.WaitingForClusterReason, "CapstanCluster %s is being deleted", managed.account.CapstanCluster.Name)
	default:
		return nil
	}
}

// create makes a cluster that is not in Azure.
func (r *Reconciler) create(ctx context.Context, s *scope, managed *managedCluster) error {
	controlPlane := s.Object
	forgetObserved(controlPlane)
	if err := mayCreate(s, managed); err != nil {
		return err
	}

	spec, err := clusterSpec(s, managed.account)
	if err != nil {
		return err
	}
	if spec.WindowsPassword, err = r.windowsPassword(ctx, controlPlane, spec.OwnerTag); err != nil {
		return err
	}
	fields, err := spec.Applied()
	if err != nil {
		return err
	}
	system, err := firstSystemPool(ctx, r.Client, s.Cluster, managed.account)
	if err != nil {
		return err
	}

	setStage(controlPlane, requested)
	setAppliedFields(controlPlane, fields)
	if err := s.Save(ctx); err != nil {
		return err
	}
	writeCtx, answer := aks.Listen(ctx)
	state, err := managed.client.CreateCluster(writeCtx, managed.ref, spec, system)
	if managed.refused(state, err) {
		return err
	}
	if state == azure.Sent {
		noteCreation(controlPlane, spec, answer)
		r.Recorder.Eventf(controlPlane, corev1.EventTypeNormal, "Creating", "Creating managed cluster %s with System pool %s", managed.ref.Name, system.Name(1))
	}
	return creating(managed)
}

func creating(managed *managedCluster) error {
	if failure := managed.failure(); failure != nil {
		return controller.Waitingf(infrav1.ManagedClusterFailedReason, "Trying again after: %v", failure)
	}
	return controller.Waitingf(infrav1.ProvisioningReason, "Azure is creating managed cluster %s", managed.ref.Name)
}

// withWayOut adds to the failure of a creation how to start over. Capstan deletes nothing to repair a difference,
// and AKS can neither resize the first pool nor always add a second.
func withWayOut(controlPlane *infrav1.AKSControlPlane, managed *managedCluster, err error) error {
	if err == nil || stage(controlPlane) != requested || controlPlane.Spec.Adoption != "" || controller.Reason(err) != infrav1.ManagedClusterFailedReason {
		return err
	}
	return controller.Waitingf(infrav1.ManagedClusterFailedReason, "%s. Capstan has not seen the creation finish, and Azure cannot change the System "+
		"pool's shape. To use another size or zone, correct the manifest, then delete the cluster in Azure, with anything on it. Capstan creates it again: "+
		"az aks delete --subscription %s --resource-group '%s' --name %s",
		strings.TrimSuffix(err.Error(), "."), managed.account.Session.SubscriptionID, managed.ref.Group, managed.ref.Name)
}
