package capstanmachine

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
)

const orphanedEvent = "Orphaned"

// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get
// +kubebuilder:rbac:groups=controlplane.cluster.x-k8s.io,resources=kubeadmcontrolplanes,verbs=get

func clusterPolicy(capstanCluster *infrav1.CapstanCluster) infrav1.AzureResourcesPolicy {
	if capstanCluster == nil {
		return ""
	}
	return capstanCluster.Spec.Deletion.AzureResources
}

// orphans reports whether the machine's VM is to stay in Azure. Orphan guards against the loss of a whole
// group or cluster. A scale-down, a rollout or a remediation still deletes its VM, or each would leak one.
func (r *reconciler) orphans(ctx context.Context, p *pass) (bool, error) {
	capstanCluster, err := r.CapstanCluster(ctx, p.Object.Namespace, p.clusterName())
	if err != nil || !p.policy().Orphans(clusterPolicy(capstanCluster)) {
		return false, err
	}
	if p.Cluster == nil || (p.inSet() && p.set == nil) {
		return true, nil
	}
	// A prune deletes many objects at once, and the caches hear of them in any order. So these are read live.
	for _, whole := range wholesOf(p, capstanCluster) {
		err := r.Live.Get(ctx, client.ObjectKeyFromObject(whole), whole)
		switch {
		case apierrors.IsForbidden(err) && p.controlPlane():
			// Only KubeadmControlPlane can be read. Other control planes count as going when their Cluster does.
		case client.IgnoreNotFound(err) != nil:
			return false, fmt.Errorf("checking whether %s is being deleted: %w", whole.GetName(), err)
		case apierrors.IsNotFound(err), !whole.GetDeletionTimestamp().IsZero():
			return true, nil
		}
	}
	return false, nil
}

// wholesOf returns empty objects, with names, for everything that the machine is a part of.
func wholesOf(p *pass, capstanCluster *infrav1.CapstanCluster) []client.Object {
	wholes := []client.Object{&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: p.Object.Namespace}}}
	add := func(whole client.Object, name string) {
		if name != "" {
			whole.SetNamespace(p.Object.Namespace)
			whole.SetName(name)
			wholes = append(wholes, whole)
		}
	}
	add(&clusterv1.Cluster{}, p.Cluster.Name)
	if capstanCluster != nil {
		add(&infrav1.CapstanCluster{}, capstanCluster.Name)
	}
	if p.set != nil {
		add(&infrav1.CapstanMachineSet{}, p.set.Name)
		add(&clusterv1.MachinePool{}, controller.OwnerName(p.set, "MachinePool"))
	}
	add(&clusterv1.MachineDeployment{}, p.Object.Labels[clusterv1.MachineDeploymentNameLabel])
	if p.controlPlane() && p.machine != nil {
		if owner := metav1.GetControllerOf(p.machine); owner != nil {
			add(&metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: owner.APIVersion, Kind: owner.Kind}}, owner.Name)
		}
	}
	return wholes
}

// leaveVM lets go of a machine without touching its VM, its Node or its pods.
func (r *reconciler) leaveVM(ctx context.Context, p *pass) (done bool, err error) {
	setDeleting(p.Object, infrav1.DeletingReason, "Leaving VM "+p.vmName+" in Azure")
	switch {
	case p.machine == nil:
	case p.Cluster == nil, p.ClusterDeleting(), p.controlPlane():
		err = r.Drainer.Release(ctx, p.machine, true)
	default:
		err = r.Drainer.Abandon(ctx, p.machine)
	}
	if err != nil {
		return false, err
	}
	r.Recorder.Eventf(p.Object, corev1.EventTypeNormal, orphanedEvent, "Left VM %s in Azure with its network interface and disks", p.vmName)
	return true, nil
}
