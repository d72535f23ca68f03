package poolmachine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/labels/format"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/drain"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinepools;machinedeployments;machines,verbs=list;watch

// The API server knows nothing of commits, so they are told by time.
const (
	// sameCommit is how far apart one commit's apply and its prune may be.
	sameCommit = 5 * time.Minute
	// sameApply is how far apart the objects of one apply may be. A pool's siblings are not there to replace it.
	sameApply = 3 * time.Second
)

// Removal is the deletion of a whole pool.
type Removal struct {
	Pool   client.Object
	Policy infrav1.DeletionPolicy
	// Since is when the pool, or the first part of it, was deleted.
	Since time.Time
}

// group is a MachinePool or a MachineDeployment.
type group struct {
	client.Object
	kind, machineLabel string
	replicas           *int32
}

// AwaitNewcomers returns a Problem while pools that came with the removal lack Ready Nodes for its pods to move to.
func (r Removal) AwaitNewcomers(ctx context.Context, reader client.Reader, now time.Time) error {
	if drain.Decide(r.Policy, r.Since, now).Override {
		return nil
	}
	groups, err := groupsOf(ctx, reader, r.Pool)
	if err != nil {
		return err
	}
	var awaited []string
	for _, g := range slices.DeleteFunc(groups, func(g group) bool { return !r.brings(g) }) {
		machines, err := list[*clusterv1.Machine](ctx, reader, &clusterv1.MachineList{}, client.InNamespace(g.GetNamespace()),
			client.MatchingLabels{g.machineLabel: format.MustFormatValue(g.GetName())})
		if err != nil {
			return err
		}
		ready := len(slices.DeleteFunc(machines, func(machine *clusterv1.Machine) bool { return !serves(machine) }))
		if replicas := int(ptr.Deref(g.replicas, 1)); ready < replicas {
			awaited = append(awaited, fmt.Sprintf("%s %s (%d of %d)", g.kind, g.GetName(), ready, replicas))
		}
	}
	if len(awaited) == 0 {
		return nil
	}
	slices.Sort(awaited)
	return controller.Waitingf(infrav1.WaitingForNewPoolReason, "The nodes stay until those of the new %s are Ready. "+
		"If they cannot come, lower the new pool's replicas or delete it", strings.Join(awaited, " and "))
}

func (r Removal) brings(g group) bool {
	created := g.GetCreationTimestamp().Time
	own := g.machineLabel == clusterv1.MachinePoolNameLabel && g.GetName() == OwnerName(r.Pool)
	return !own && g.GetDeletionTimestamp().IsZero() &&
		created.Sub(r.Since).Abs() <= sameCommit && created.Sub(r.Pool.GetCreationTimestamp().Time) > sameApply
}

// groupsOf lists the groups of workers in a pool's cluster.
func groupsOf(ctx context.Context, reader client.Reader, pool client.Object) ([]group, error) {
	namespace, cluster := client.InNamespace(pool.GetNamespace()), controller.ClusterName(pool)
	machinePools, err := list[*clusterv1.MachinePool](ctx, reader, &clusterv1.MachinePoolList{}, namespace)
	if err != nil {
		return nil, err
	}
	deployments, err := list[*clusterv1.MachineDeployment](ctx, reader, &clusterv1.MachineDeploymentList{}, namespace)
	var groups []group
	for _, p := range machinePools {
		if p.Spec.ClusterName == cluster {
			groups = append(groups, group{p, machinePoolKind.Kind, clusterv1.MachinePoolNameLabel, p.Spec.Replicas})
		}
	}
	for _, d := range deployments {
		if d.Spec.ClusterName == cluster {
			groups = append(groups, group{d, "MachineDeployment", clusterv1.MachineDeploymentNameLabel, d.Spec.Replicas})
		}
	}
	return groups, err
}
