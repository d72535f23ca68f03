package capstanremediation

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/metrics"
	"github.com/capstan-provider/capstan/internal/preserve"
	"github.com/capstan-provider/capstan/internal/workload"
)

// groupReconciler decides who is preserved. Its requests are preserve.Group keys.
type groupReconciler struct {
	*Reconciler
	nodes workload.NodeWatch
}

func (r *groupReconciler) setup(mgr ctrl.Manager) error {
	const name = "preservation"
	nearby := handler.EnqueueRequestsFromMapFunc(r.groupsNear)
	onSpecChange := func(kind client.Object) source.Source {
		return source.Kind(mgr.GetCache(), kind, nearby, predicate.GenerationChangedPredicate{})
	}
	built, err := ctrl.NewControllerManagedBy(mgr).Named(name).WithOptions(r.Options()).
		Watches(&clusterv1.Machine{}, r.Coalesced(groupOfObject)).
		WatchesRawSource(onSpecChange(&infrav1.CapstanRemediation{})).
		WatchesRawSource(onSpecChange(&infrav1.CapstanRemediationTemplate{})).
		WatchesRawSource(onSpecChange(&clusterv1.MachineHealthCheck{})).
		WatchesRawSource(onSpecChange(&clusterv1.Cluster{})).
		WatchesRawSource(r.Clusters.GetClusterSource(name, r.groupsNear)).
		Build(r)
	r.nodes = workload.NodeWatch{Clusters: r.Clusters, Name: name, Controller: built, Requests: r.throughMachine(groupOf)}
	return err
}

func groupOf(_ context.Context, machine *clusterv1.Machine) []ctrl.Request {
	if group, ok := preserve.GroupOf(machine); ok {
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
	if err := r.Client.List(ctx, machines, client.InNamespace(object.GetNamespace()), client.UnsafeDisableDeepCopy); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Could not list the Machines to wake")
	}
	var requests []ctrl.Request
	for i := range machines.Items {
		requests = append(requests, groupOf(ctx, &machines.Items[i])...)
	}
	return requests
}

func (r *groupReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	group, cluster := preserve.GroupAt(request.NamespacedName), &clusterv1.Cluster{}
	err := r.Client.Get(ctx, client.ObjectKey{Namespace: group.Namespace, Name: group.Cluster}, cluster)
	if err != nil || !cluster.DeletionTimestamp.IsZero() || !r.ServesCluster(cluster) {
		publish(group, nil)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	// If this fails the Nodes count as unseen, and the cluster source wakes the group when they are back.
	_ = r.nodes.Start(ctx, cluster)

	seen, err := r.Store.Observe(ctx, cluster, group)
	if err != nil {
		return ctrl.Result{}, err
	}
	// The gauge is kept under pause too, since that is when clusterctl move takes the Machines away.
	publish(group, seen.Machines)
	if ptr.Deref(cluster.Spec.Paused, false) {
		return ctrl.Result{}, nil
	}
	now := r.Clock.Now()
	if len(seen.Actions(now)) > 0 {
		_, err := r.Store.Reconcile(ctx, cluster, group)
		return r.Requeue(r.Poll(), err)
	}
	if expiry, ok := seen.NextExpiry(); ok {
		return ctrl.Result{RequeueAfter: min(max(expiry.Sub(now), time.Second), r.SyncPeriod)}, nil
	}
	return ctrl.Result{}, nil
}

// publish sets the group's gauge. A group without preserved machines has no series.
func publish(group preserve.Group, machines []preserve.Machine) {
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
