package controller

import (
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// BootstrapNote ends the message of a worker that waits for bootstrap data. It is empty once the control plane is up.
//
// Cluster API copies the message to the Machine or MachinePool. Its change therefore wakes the kubeadm bootstrap
// provider, which would otherwise look at the control plane again only after 30 seconds.
func BootstrapNote(cluster *clusterv1.Cluster) string {
	if cluster == nil || ptr.Deref(cluster.Status.Initialization.ControlPlaneInitialized, false) {
		return ""
	}
	return ". The control plane is not initialized yet"
}
