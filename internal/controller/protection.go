package controller

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get;list;watch

// Protected reports whether a Cluster, which may be nil, has the label and is not being deleted already.
func Protected(cluster *clusterv1.Cluster) bool {
	return cluster != nil && cluster.DeletionTimestamp.IsZero() && cluster.Labels[infrav1.ProtectLabel] == "true"
}

// pauseInDeletedNamespace pauses a protected Cluster whose namespace is being deleted. Nothing can be created
// there, and what gets past the admission policy, as while an upgrade replaces that, must not reach Azure.
func (c Client) pauseInDeletedNamespace(ctx context.Context, cluster *clusterv1.Cluster, paused *metav1.Condition) error {
	if !Protected(cluster) {
		return nil
	}
	namespace := &corev1.Namespace{}
	if err := c.Get(ctx, client.ObjectKey{Name: cluster.Namespace}, namespace); err != nil {
		return fmt.Errorf("reading namespace %s: %w", cluster.Namespace, err)
	}
	if !namespace.DeletionTimestamp.IsZero() {
		*paused = True(infrav1.PausedCondition, infrav1.PausedReason, "The namespace is being deleted, and the Cluster has the label "+infrav1.ProtectLabel)
	}
	return nil
}
