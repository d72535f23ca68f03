package controller

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Client reads from the manager's cache, except for Secrets, Services and EndpointSlices.
type Client struct {
	client.Client
	// Live always reads from the API server.
	Live client.Reader
}

// Confirming returns a client whose Get asks the API server before it calls an object missing.
func (c Client) Confirming() client.Client { return confirming{c} }

type confirming struct{ Client }

func (c confirming) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	err := c.Client.Get(ctx, key, into, options...)
	if apierrors.IsNotFound(err) {
		err = c.Live.Get(ctx, key, into, options...)
	}
	return err
}

// Find reads an object through Confirming, and reports whether it exists.
func (c Client) Find(ctx context.Context, key client.ObjectKey, into client.Object) (bool, error) {
	err := c.Confirming().Get(ctx, key, into)
	if client.IgnoreNotFound(err) != nil {
		return false, fmt.Errorf("reading %s: %w", key, err)
	}
	return err == nil, nil
}

// Cluster returns a Cluster, or nil if there is none or the name is empty.
func (c Client) Cluster(ctx context.Context, namespace, name string) (*clusterv1.Cluster, error) {
	if namespace == "" || name == "" {
		return nil, nil
	}
	cluster, err := util.GetClusterByName(ctx, c.Confirming(), namespace, name)
	return cluster, client.IgnoreNotFound(err)
}

// AnyDeleting reports whether one of the objects, which need only have their names, is being deleted or is gone.
// A prune deletes many objects at once and the caches hear of them in any order, so it reads live.
func (c Client) AnyDeleting(ctx context.Context, objects ...client.Object) (bool, error) {
	for _, object := range objects {
		live := copyOf(object)
		err := c.Live.Get(ctx, client.ObjectKeyFromObject(object), live)
		if client.IgnoreNotFound(err) != nil {
			return false, fmt.Errorf("checking whether %s is being deleted: %w", object.GetName(), err)
		}
		if apierrors.IsNotFound(err) || !live.GetDeletionTimestamp().IsZero() {
			return true, nil
		}
	}
	return false, nil
}

// Namespace returns the namespace of an object, with only its name.
func Namespace(object client.Object) client.Object {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: object.GetNamespace()}}
}

// Delete deletes an object unless it has changed since it was read.
func Delete(ctx context.Context, writer client.Writer, object client.Object) error {
	if !object.GetDeletionTimestamp().IsZero() {
		return nil
	}
	unchanged := client.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())}
	if err := writer.Delete(ctx, copyOf(object), unchanged); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting %s: %w", object.GetName(), err)
	}
	return nil
}

// Locked returns a merge patch from before that conflicts if the object has changed since.
func Locked(before client.Object) client.Patch {
	return client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
}

// ClusterName returns the name of an object's Cluster, or "" if it has none yet.
func ClusterName(object client.Object) string {
	return cmp.Or(object.GetLabels()[clusterv1.ClusterNameLabel], OwnerName(object, clusterv1.GroupVersion.WithKind(clusterv1.ClusterKind)))
}

func copyOf(object client.Object) client.Object {
	return object.DeepCopyObject().(client.Object) //nolint:forcetypeassert // A copy has its original's type.
}
