package drain

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
)

// SetOutdated has the scheduler avoid Nodes whose turn to be drained is still to come, or ends that. Unlike a cordon
// it leaves their room to pods that fit nowhere else. It skips nil Nodes, and those that are as asked.
//
// Cluster API has such a taint too, and removes it from every Node that is not of a MachineDeployment.
func (d *Drainer) SetOutdated(ctx context.Context, cluster *clusterv1.Cluster, nodes []*corev1.Node, outdated bool) error {
	isOurs := func(taint corev1.Taint) bool { return taint.Key == infrav1.OutdatedTaint }
	var failures []error
	for _, node := range nodes {
		if node == nil || slices.ContainsFunc(node.Spec.Taints, isOurs) == outdated {
			continue
		}
		remote, err := d.Clusters.Client(ctx, cluster)
		if err != nil {
			return controller.Waitingf(infrav1.WorkloadUnreachableReason, "The cluster's API server cannot be reached")
		}
		changed := node.DeepCopy()
		if changed.Spec.Taints = slices.DeleteFunc(changed.Spec.Taints, isOurs); outdated {
			changed.Spec.Taints = append(changed.Spec.Taints, corev1.Taint{Key: infrav1.OutdatedTaint, Effect: corev1.TaintEffectPreferNoSchedule})
		}
		// A patch replaces the whole list, so it must not rest on an old one.
		if err := remote.Patch(ctx, changed, controller.Locked(node)); client.IgnoreNotFound(err) != nil {
			failures = append(failures, fmt.Errorf("changing the taint %s of Node %s: %w", infrav1.OutdatedTaint, node.Name, err))
		}
	}
	return errors.Join(failures...)
}
