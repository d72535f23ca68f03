package poolmachine

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
)

// Template reads the template that a pool names and returns the TemplateAvailable condition, which is true
// when into is filled. An empty name, as with an inline machine, is true too and reads nothing.
//
// It makes the Cluster an owner of the template, or clusterctl move would leave it behind. An error from
// that is for the caller to return at the end of its pass: it must not stop a scale-down or a deletion.
func Template(ctx context.Context, c client.Client, cluster *clusterv1.Cluster, name string, into client.Object) (metav1.Condition, error) {
	if name == "" {
		return controller.True(infrav1.TemplateAvailableCondition, infrav1.AvailableReason, ""), nil
	}
	kind, err := apiutil.GVKForObject(into, c.Scheme())
	if err == nil {
		err = c.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: name}, into)
	}
	if apierrors.IsNotFound(err) {
		return controller.False(infrav1.TemplateAvailableCondition, infrav1.NotFoundReason,
			fmt.Sprintf("%s %s does not exist. Scale-down and deletion work without it.", kind.Kind, name)), nil
	} else if err != nil {
		return controller.Failed(infrav1.TemplateAvailableCondition, err), err
	}
	if cluster.DeletionTimestamp.IsZero() {
		err = controller.EnsureOwner(ctx, c, into, controller.ClusterOwner(cluster))
	}
	return controller.True(infrav1.TemplateAvailableCondition, infrav1.AvailableReason, ""), err
}

// AKSShape returns an AKS pool's shape, or nil if its template does not exist.
func AKSShape(ctx context.Context, reader client.Reader, pool *infrav1.AKSMachinePool) (*infrav1.AKSMachineShape, error) {
	if pool.Spec.Machine != nil || pool.Spec.TemplateRef.Name == "" {
		return pool.Spec.Machine, nil
	}
	template := &infrav1.AKSMachineTemplate{}
	if err := reader.Get(ctx, client.ObjectKey{Namespace: pool.Namespace, Name: pool.Spec.TemplateRef.Name}, template); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return &template.Spec.Template.Spec, nil
}
