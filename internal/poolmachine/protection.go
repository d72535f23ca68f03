package poolmachine

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinepools,verbs=patch

// Unprotect lets the label "false" on either a pool or its MachinePool count for both. It also frees a pool that
// its MachinePool, which may be nil, no longer needs. The pass saves the pool.
func (k *Kind[T]) Unprotect(ctx context.Context, c client.Writer, cluster *clusterv1.Cluster, pool client.Object, machinePool *clusterv1.MachinePool) error {
	if machinePool == nil || !machinePool.DeletionTimestamp.IsZero() || !k.names(machinePool, pool) {
		setUnprotected(pool, controller.Protected(cluster) && OwnerName(pool) != "")
		return nil
	}
	setUnprotected(pool, optsOut(machinePool))
	if optsOut(pool) == metav1.HasAnnotation(machinePool.ObjectMeta, infrav1.UnprotectedAnnotation) {
		return nil
	}
	changed := machinePool.DeepCopy()
	setUnprotected(changed, optsOut(pool))
	if err := c.Patch(ctx, changed, controller.Locked(machinePool)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("annotating MachinePool %s: %w", machinePool.Name, err)
	}
	return nil
}

func optsOut(object client.Object) bool { return object.GetLabels()[infrav1.ProtectLabel] == "false" }

func setUnprotected(object client.Object, unprotected bool) {
	if unprotected {
		annotations.AddAnnotations(object, map[string]string{infrav1.UnprotectedAnnotation: "true"})
	} else {
		delete(object.GetAnnotations(), infrav1.UnprotectedAnnotation)
	}
}
