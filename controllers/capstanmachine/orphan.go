package capstanmachine

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/poolmachine"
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
func (r *Reconciler) orphans(ctx context.Context, s *scope) (bool, error) {
	capstanCluster, err := r.Accounts.CapstanCluster(ctx, s.Object.Namespace, s.clusterName())
	if err != nil || !s.policy().Orphans(clusterPolicy(capstanCluster)) {
		return false, err
	}
	if s.Cluster == nil || (s.inSet() && s.set == nil) {
		return true, nil
	}
	deleting, err := r.Client.AnyDeleting(ctx, parentsOf(s, capstanCluster)...)
	if apierrors.IsForbidden(err) && s.controlPlane() {
		// Only KubeadmControlPlane can be read. Other control planes count as being deleted when their Cluster is.
		return false, nil
	}
	return deleting, err
}

// parentsOf returns empty objects, with names, for everything that the machine is a part of. A control plane comes last.
func parentsOf(s *scope, capstanCluster *infrav1.CapstanCluster) []client.Object {
	parents := []client.Object{controller.Namespace(s.Object)}
	add := func(parent client.Object, name string) {
		if name != "" {
			parent.SetNamespace(s.Object.Namespace)
			parent.SetName(name)
			parents = append(parents, parent)
		}
	}
	add(&clusterv1.Cluster{}, s.Cluster.Name)
	if capstanCluster != nil {
		add(&infrav1.CapstanCluster{}, capstanCluster.Name)
	}
	if s.set != nil {
		add(&infrav1.CapstanMachineSet{}, s.set.Name)
		add(&clusterv1.MachinePool{}, poolmachine.OwnerName(s.set))
	}
	add(&clusterv1.MachineDeployment{}, s.Object.Labels[clusterv1.MachineDeploymentNameLabel])
	if s.controlPlane() && s.machine != nil {
		if owner := metav1.GetControllerOf(s.machine); owner != nil {
			add(&metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: owner.APIVersion, Kind: owner.Kind}}, owner.Name)
		}
	}
	return parents
}

// orphanVM ends a machine without touching its VM, its Node or its pods.
func (r *Reconciler) orphanVM(ctx context.Context, s *scope) (err error) {
	setDeleting(s.Object, infrav1.DeletingReason, "Leaving VM "+s.vmName+" in Azure")
	switch {
	case s.machine == nil:
	case s.Cluster == nil, s.ClusterDeleting(), s.controlPlane():
		err = r.Drainer.Release(ctx, s.machine, true)
	default:
		err = r.Drainer.Orphan(ctx, s.machine)
	}
	if err != nil {
		return err
	}
	r.Recorder.Eventf(s.Object, corev1.EventTypeNormal, orphanedEvent, "Left VM %s in Azure with its network interface and disks", s.vmName)
	return nil
}
