package disruption

import (
	"context"
	"fmt"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Hook stops a deleted pool Machine before Cluster API's own drain, which knows nothing of the pool's policy.
const Hook = clusterv1.PreDrainDeleteHookAnnotationPrefix + "/capstan"

// Held reports whether a Machine carries the hook.
func Held(machine *clusterv1.Machine) bool {
	return machine != nil && metav1.HasAnnotation(machine.ObjectMeta, Hook)
}

// Hold puts the hook on a pool Machine that is not yet being deleted. The Machine may be nil.
func (d *Drainer) Hold(ctx context.Context, machine *clusterv1.Machine) error {
	if machine == nil || !machine.DeletionTimestamp.IsZero() {
		return nil
	}
	return d.annotate(ctx, machine, func(annotations map[string]string) { annotations[Hook] = "capstan" })
}

// Release lets a Machine's deletion go on without a second drain. Call it when the drain is done, when the
// machine is orphaned, and always before the infrastructure machine's finalizer goes. The Machine may be nil.
// Pass skipVolumes when pods may have stayed on the node: after an override, or with no drain at all.
func (d *Drainer) Release(ctx context.Context, machine *clusterv1.Machine, skipVolumes bool) error {
	if machine == nil {
		return nil
	}
	return d.annotate(ctx, machine, func(annotations map[string]string) {
		delete(annotations, Hook)
		annotations[clusterv1.ExcludeNodeDrainingAnnotation] = ""
		if skipVolumes {
			annotations[clusterv1.ExcludeWaitForNodeVolumeDetachAnnotation] = ""
		}
	})
}

func (d *Drainer) annotate(ctx context.Context, machine *clusterv1.Machine, change func(map[string]string)) error {
	changed := machine.DeepCopy()
	if changed.Annotations == nil {
		changed.Annotations = map[string]string{}
	}
	change(changed.Annotations)
	if maps.Equal(changed.Annotations, machine.Annotations) {
		return nil
	}
	// Only the UID is a precondition. Cluster API writes to a new Machine so often that in a large scale-up
	// a cached version is nearly always stale, and a hook that comes late is lifted again.
	base := machine.DeepCopy()
	base.UID = ""
	err := d.Client.Patch(ctx, changed, client.MergeFrom(base))
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("annotating Machine %s: %w", machine.Name, err)
	}
	return nil
}
