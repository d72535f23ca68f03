package disruption

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines,verbs=delete

// Abandon deletes a pool Machine and leaves its Node alone. In a live cluster Cluster API ends a Machine's
// deletion by deleting the Node, and so its pods, and no annotation turns that off. So the Machine
// loses its finalizer while the hook holds it.
func (d *Drainer) Abandon(ctx context.Context, machine *clusterv1.Machine) error {
	if err := d.Hold(ctx, machine); err != nil {
		return err
	}
	going := machine.DeepCopy()
	var err error
	if going.DeletionTimestamp.IsZero() {
		err = d.Client.Delete(ctx, going)
	}
	if i := slices.Index(going.Finalizers, clusterv1.MachineFinalizer); err == nil && i >= 0 {
		patch := fmt.Sprintf(`[{"op":"test","path":"/metadata/finalizers/%d","value":%q},{"op":"remove","path":"/metadata/finalizers/%[1]d"}]`,
			i, clusterv1.MachineFinalizer)
		err = d.Client.Patch(ctx, going, client.RawPatch(types.JSONPatchType, []byte(patch)))
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("abandoning Machine %s: %w", machine.Name, err)
	}
	return nil
}
