package controller

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// OwnerName returns the name of an object's owner of a kind, or "". Unlike Cluster API's
// GetOwner functions it reads nothing, so it serves watches, and owners that are gone.
func OwnerName(object client.Object, kind schema.GroupVersionKind) string {
	for _, owner := range object.GetOwnerReferences() {
		if schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind() == kind.GroupKind() {
			return owner.Name
		}
	}
	return ""
}

// ClusterOwner returns a Cluster as an owner that is not the controller.
func ClusterOwner(cluster *clusterv1.Cluster) metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: clusterv1.GroupVersion.String(), Kind: clusterv1.ClusterKind, Name: cluster.Name, UID: cluster.UID}
}

// EnsureOwner stores an owner reference that is missing or stale, as after a restore from backup. It leaves object as it is.
func EnsureOwner(ctx context.Context, writer client.Writer, object client.Object, owner metav1.OwnerReference) error {
	if util.HasExactOwnerRef(object.GetOwnerReferences(), owner) {
		return nil
	}
	owned := copyOf(object)
	owned.SetOwnerReferences(util.EnsureOwnerRef(owned.GetOwnerReferences(), owner))
	if err := writer.Patch(ctx, owned, Locked(object)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("making %s %s an owner of %s: %w", owner.Kind, owner.Name, object.GetName(), err)
	}
	return nil
}
