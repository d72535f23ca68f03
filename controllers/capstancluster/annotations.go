package capstancluster

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/compute"
)

// What teardown relies on is kept in metadata, since a move drops the status.
const (
	// provisionedAnnotation means that Capstan has made, or taken back, all of the cluster's network.
	provisionedAnnotation = "capstan.cluster.x-k8s.io/provisioned"
	// controlPlaneAnnotation holds the object's UID while the control plane VMs are known to be this Cluster's.
	// A copy that is restored from a backup without its machines has another UID.
	controlPlaneAnnotation = "capstan.cluster.x-k8s.io/control-plane-seen"
	// hostedAnnotation means that the workers' subnet has a security group of ours, though the cluster has no apiServer.
	hostedAnnotation = "capstan.cluster.x-k8s.io/hosted-control-plane"
)

func noteProvisioned(cluster *infrav1.CapstanCluster) {
	if ptr.Deref(cluster.Status.Initialization.Provisioned, false) {
		metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, provisionedAnnotation, "true")
	}
}

// noteControlPlane records whether a control plane machine of this Cluster has run. The record outlasts the
// machines, and is dropped if new ones then wait to start a cluster afresh.
func (r *Reconciler) noteControlPlane(ctx context.Context, cluster *infrav1.CapstanCluster) error {
	machines := &infrav1.CapstanMachineList{}
	if err := r.Client.List(ctx, machines, inClusterOf(cluster)...); err != nil {
		return fmt.Errorf("listing the cluster's CapstanMachines: %w", err)
	}
	waiting := false
	for i := range machines.Items {
		machine := &machines.Items[i]
		if machine.Spec.ProviderID != "" && isControlPlane(machine) {
			metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, controlPlaneAnnotation, string(cluster.UID))
			return nil
		}
		waiting = waiting || (machine.Spec.ProviderID == "" && machine.DeletionTimestamp.IsZero())
	}
	if waiting {
		delete(cluster.Annotations, controlPlaneAnnotation)
	}
	return nil
}

// earlierControlPlane names the control plane VMs in the group, unless they are this Cluster's. They are then
// those of an earlier Cluster of the same name, which still runs and may be about to be restored.
func (i *infrastructure) earlierControlPlane(ctx context.Context) ([]string, error) {
	cluster := i.account.CapstanCluster
	items, err := i.everything()
	if uid, seen := cluster.Annotations[controlPlaneAnnotation]; err != nil || (seen && uid == string(cluster.UID)) {
		return nil, err
	}
	var names []string
	for _, item := range items {
		if !compute.IsControlPlaneVM(item, i.account.OwnerTag) {
			continue
		}
		// A list may still show one that a machine of this Cluster has just deleted.
		vm, found, err := i.group.Confirm(ctx, item)
		if err != nil {
			return nil, err
		}
		if found && !vm.Deleting() {
			names = append(names, vm.Name)
		}
	}
	return names, nil
}
