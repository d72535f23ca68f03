package webhooks

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/agentpool"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/ignored"
	"github.com/capstan-provider/capstan/internal/poolmachine"
)

func providerIDsOfPool(before, after *infrav1.AKSMachinePool) bool {
	was := before.Spec
	was.ProviderIDList = after.Spec.ProviderIDList
	return equality.Semantic.DeepEqual(was, after.Spec)
}

func (r *review) aksPool(ctx context.Context, before, after *infrav1.AKSMachinePool) {
	shape, err := poolmachine.AKSShape(ctx, r.live, after)
	r.read(err)
	r.aksPoolOfShape(ctx, after, shape)
	if wantedMode(after) != infrav1.AKSPoolModeUser || len(before.Status.Pools) == 0 {
		return
	}
	if last := r.lastSystemPool(ctx, controller.ClusterName(before), func(pool *infrav1.AKSMachinePool) bool { return pool.Name == after.Name }); last != "" {
		r.add(fmt.Sprintf(agentpool.LastSystemPoolFormat, last))
	}
}

func (r *review) aksPoolOfShape(ctx context.Context, pool *infrav1.AKSMachinePool, shape *infrav1.AKSMachineShape) {
	r.addFault(aks.PoolSpec{Spec: pool.Spec, Shape: shape}.Validate())
	if shape == nil || !aks.IsWindows(*shape) {
		return
	}
	if cluster, _ := r.managedCluster(ctx, r.clusterOfPool(ctx, pool)); cluster != nil && !cluster.Windows {
		r.add(agentpool.NoWindowsMessage)
	}
}

// clusterOfPool also knows the Cluster of a new pool, if its MachinePool came first.
func (r *review) clusterOfPool(ctx context.Context, pool *infrav1.AKSMachinePool) string {
	if name := controller.ClusterName(pool); name != "" {
		return name
	}
	if machinePool := r.machinePoolOf(ctx, "AKSMachinePool", pool); machinePool != nil {
		return machinePool.Spec.ClusterName
	}
	return ""
}

func wantedMode(pool *infrav1.AKSMachinePool) infrav1.AKSPoolMode {
	return aks.PoolSpec{Spec: pool.Spec, Applied: aks.ParseApplied(pool.Annotations[infrav1.AppliedFieldsAnnotation])}.Mode()
}

// lastSystemPool names a System agent pool that AKS would have to keep if the pools that leave selects stopped being
// System pools. It is empty if another remains or is on its way.
func (r *review) lastSystemPool(ctx context.Context, clusterName string, leaves func(*infrav1.AKSMachinePool) bool) (last string) {
	cluster, _ := r.managedCluster(ctx, clusterName)
	objects := &infrav1.AKSMachinePoolList{}
	if cluster == nil || !r.list(ctx, objects) {
		return ""
	}
	// Only System pools are among the observed settings.
	system, _ := cluster.Pools()
	for i := range objects.Items {
		object := &objects.Items[i]
		// A pool that was applied a moment ago has no Cluster yet.
		if cmp.Or(controller.ClusterName(object), clusterName) != clusterName {
			continue
		}
		owns := func(pool aks.Pool) bool {
			return pool.Owner == agentpool.Owner(object) ||
				slices.ContainsFunc(object.Status.Pools, func(own infrav1.AKSAgentPoolStatus) bool { return own.Name == pool.Name })
		}
		switch mode := wantedMode(object); {
		case leaves(object):
			if len(object.Status.Pools) > 0 && (mode == infrav1.AKSPoolModeSystem || slices.ContainsFunc(system, owns)) {
				last = object.Status.Pools[0].Name
			}
		case !object.DeletionTimestamp.IsZero(), mode == infrav1.AKSPoolModeUser:
		case mode == infrav1.AKSPoolModeSystem:
			return ""
		default:
			// It keeps the mode that it has in Azure.
			continue
		}
		system = slices.DeleteFunc(system, owns)
	}
	if len(system) > 0 {
		return ""
	}
	return last
}

func (r *review) aksMachineTemplate(ctx context.Context, _, template *infrav1.AKSMachineTemplate) {
	shape, pools := &template.Spec.Template.Spec, &infrav1.AKSMachinePoolList{}
	if r.addFault(aks.PoolSpec{Shape: shape}.Validate()); len(r.findings) > 0 || !r.list(ctx, pools) {
		return
	}
	for i, pool := range pools.Items {
		if pool.Spec.TemplateRef.Name == template.Name {
			r.about("AKSMachinePool", pool.Name, func(r *review) { r.aksPoolOfShape(ctx, &pools.Items[i], shape) })
		}
	}
}

func (r *review) aksPoolTemplate(ctx context.Context, before, after *infrav1.AKSMachinePoolTemplate) {
	spec := aks.PoolSpec{Spec: after.Spec.Template.Spec, Shape: after.Spec.Template.Spec.Machine}
	r.addIgnored(ignored.InAKSPoolTemplate(spec.Spec))
	if err := patchFault(spec); err != nil {
		r.addFault(err)
		return
	}
	if err := spec.Validate(); err != nil {
		r.addUnlessPatched(err.Error())
		return
	}
	edits, made := editsBetween(before.Spec.Template.Spec, spec.Spec), &infrav1.AKSMachinePoolList{}
	if len(edits) == 0 || !r.list(ctx, made) {
		return
	}
	for i := range made.Items {
		stored := &made.Items[i]
		if !madeFrom(stored, after) {
			continue
		}
		if edited := applyEdits(stored, edits); edited != nil {
			r.about("AKSMachinePool", stored.Name, func(r *review) { r.aksPool(ctx, stored, edited) })
		}
	}
}
