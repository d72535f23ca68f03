package controller

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
)

// Unreadable reports whether an error only means that Azure could not be read. That says nothing against
// what a Ready Node shows to be running.
func Unreadable(err error) bool {
	found := azure.AsError(err)
	return found != nil && found.Class != azure.Unauthenticated && !azure.FromWrite(err)
}

// WasReady reports whether the last verdict on an object's present spec was Ready.
func WasReady[T Object[T]](object T) bool {
	return hasVerdict(object) && conditions.IsTrue(object, infrav1.ReadyCondition)
}

// Serving reports whether Cluster API reaches a cluster's API server, and counts a ready Machine in it.
func Serving(cluster *clusterv1.Cluster) bool {
	workers := ptr.Deref(cluster.Status.Workers, clusterv1.WorkersStatus{}).ReadyReplicas
	controlPlane := ptr.Deref(cluster.Status.ControlPlane, clusterv1.ClusterControlPlaneStatus{}).ReadyReplicas
	return conditions.IsTrue(cluster, clusterv1.ClusterRemoteConnectionProbeCondition) && ptr.Deref(workers, 0)+ptr.Deref(controlPlane, 0) > 0
}

// StillReady is the Ready condition of an object that its Nodes vouch for while Azure is Unreadable.
func StillReady(err error) metav1.Condition {
	return True(infrav1.ReadyCondition, infrav1.AzureUnreadableReason, "Its Nodes are Ready, and Azure cannot be read: "+err.Error())
}
