package capstanremediation

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/labels"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/keeper"
	"github.com/capstan-provider/capstan/internal/metrics"
	"github.com/capstan-provider/capstan/internal/preserve"
)

// groupReconciler decides who is preserved. Its requests are keeper.Group keys.
type groupReconciler struct {
	env   *controller.Env
	nodes controller.NodeWatch
}

func setupGroups(mgr ctrl.Manager, env *controller.Env) error {
	const name = "preservation"
	r := &groupReconciler{env: env}
	nearby := handler.EnqueueRequestsFromMapFunc(r.groupsNear)
	onSpecChange := func(kind client.Object) source.Source {
		return source.Kind(mgr.GetCache(), kind, nearby, predicate.GenerationChangedPredicate{})
	}
	built, err := ctrl.NewControllerManagedBy(mgr).Named(name).WithOptions(env.Options()).
		Watches(&clusterv1.Machine{}, env.Coalesced(groupOfObject)).
		WatchesRawSource(onSpecChange(&infrav1.CapstanRemediation{})).
		WatchesRawSource(onSpecChange(&infrav1.CapstanRemediationTemplate{})).
		WatchesRawSource(onSpecChange(&clusterv1.MachineHealthCheck{})).
		WatchesRawSource(onSpecChange(&clusterv1.Cluster{})).
		WatchesRawSource(env.Clusters.GetClusterSource(name, r.groupsNear)).
		Build(r)
	r.nodes = controller.NodeWatch{Clusters: env.Clusters, Name: name, Controller: built, Requests: throughMachine(env, groupOf)}
	return err
}

func groupOf(_ context.Context, machine *clusterv1.Machine) []ctrl.Request {
	if group, ok := keeper.GroupOf(machine); ok {
		return []ctrl.Request{{NamespacedName: group.Key()}}
	}
	return nil
}

func groupOfObject(ctx context.Context, object client.Object) []ctrl.Request {
	if machine, ok := object.(*clusterv1.Machine); ok {
		return groupOf(ctx, machine)
	}
	return nil
}

// groupsNear returns the groups in an object's namespace.
func (r *groupReconciler) groupsNear(ctx context.Context, object client.Object) []ctrl.Request {
	machines := &clusterv1.MachineList{}
	if err := r.env.Client.List(ctx, machines, client.InNamespace(object.GetNamespace()), client.UnsafeDisableDeepCopy); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Could not list the Machines to wake")
	}
	var requests []ctrl.Request
	for i := range machines.Items {
		requests = append(requests, groupOf(ctx, &machines.Items[i])...)
	}
	return requests
}

func (r *groupReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	group, cluster := keeper.GroupAt(request.NamespacedName), &clusterv1.Cluster{}
	err := r.env.Client.Get(ctx, client.ObjectKey{Namespace: group.Namespace, Name: group.Cluster}, cluster)
	if err != nil || !cluster.DeletionTimestamp.IsZero() || !watched(r.env, cluster) {
		publish(group, nil)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	// If this fails the Nodes count as unseen, and the cluster source wakes the group when they are back.
	_ = r.nodes.Start(ctx, cluster)

	seen, err := keeper.Observe(ctx, r.env, cluster, group)
	if err != nil {
		return ctrl.Result{}, err
	}
	// The gauge is kept under pause too, since that is when clusterctl move takes the Machines away.
	publish(group, seen.Machines)
	if ptr.Deref(cluster.Spec.Paused, false) {
		return ctrl.Result{}, nil
	}
	now := r.env.Clock.Now()
	if len(seen.Actions(now)) > 0 {
		_, err := keeper.Settle(ctx, r.env, cluster, group)
		return r.env.Requeue(r.env.Poll(), err)
	}
	if expiry, ok := seen.NextExpiry(); ok {
		return ctrl.Result{RequeueAfter: min(max(expiry.Sub(now), time.Second), r.env.SyncPeriod)}, nil
	}
	return ctrl.Result{}, nil
}

// watched applies the watch filter to the Cluster, since Cluster API does not copy it to every Machine.
func watched(env *controller.Env, cluster *clusterv1.Cluster) bool {
	return env.WatchFilter == "" || labels.HasWatchLabel(cluster, env.WatchFilter)
}

// publish sets the group's gauge. A group without preserved machines has no series.
func publish(group keeper.Group, machines []preserve.Machine) {
	counts := map[bool]float64{}
	for _, m := range machines {
		if record := preserve.RecordOf(m.Annotations); record.Preserved() && !m.Deleting {
			counts[record.Failed]++
		}
	}
	for failed, state := range map[bool]string{false: "healthy", true: "failed"} {
		series := prometheus.Labels{"namespace": group.Namespace, "cluster": group.Cluster, "group": group.Name, "state": state}
		if counts[failed] > 0 {
			metrics.PreservedMachines.With(series).Set(counts[failed])
		} else {
			metrics.PreservedMachines.Delete(series)
		}
	}
}
