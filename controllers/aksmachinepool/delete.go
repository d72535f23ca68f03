package aksmachinepool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/agentpool"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/drain"
	"github.com/capstan-provider/capstan/internal/poolmachine"
)

const orphanedEvent = "Orphaned"

func (r *Reconciler) reconcileDelete(ctx context.Context, s *scope) (ctrl.Result, error) {
	if !controllerutil.ContainsFinalizer(s.Object, infrav1.AKSMachinePoolFinalizer) {
		return ctrl.Result{}, nil
	}
	res, gone, err := r.delete(ctx, s)
	if gone {
		controllerutil.RemoveFinalizer(s.Object, infrav1.AKSMachinePoolFinalizer)
		return ctrl.Result{}, nil
	}
	if begun, _ := draining(s.Object); begun != agentpool.AllPools && !apierrors.IsConflict(err) {
		poolmachine.SetDeletionWaited(s.Object)
	}
	setDeletingStatus(s.Object, res, err)
	return r.Poll(), errors.Join(err, keepPolling(res, err))
}

// delete takes one step, and reports whether nothing of the pool is left to wait for.
func (r *Reconciler) delete(ctx context.Context, s *scope) (res result, gone bool, err error) {
	machinePool, err := poolmachine.Owner(ctx, r.Client, s.Object)
	if err != nil {
		return res, false, err
	}
	if s.Cluster == nil || s.ClusterDeleting() {
		return r.deleteWithCluster(ctx, s, machinePool)
	}
	capstanCluster, clusterErr := r.Accounts.CapstanCluster(ctx, s.Cluster.Namespace, s.Cluster.Name)
	controlPlane, err := r.controlPlaneOf(ctx, s.Cluster)
	switch {
	case clusterErr != nil || err != nil:
		return res, false, errors.Join(clusterErr, err)
	case capstanCluster == nil || controlPlane == nil || !capstanCluster.ReachedAzure() || observing(controlPlane, s.Object):
		_, err = r.deleteObjects(ctx, s, machinePool, true)
		return res, err == nil, err
	case s.Object.Spec.Deletion.Orphans(capstanCluster.Spec.Deletion.AzureResources):
		err = r.orphan(ctx, s, machinePool)
		return res, err == nil, err
	}

	if begun, _ := draining(s.Object); begun != agentpool.AllPools {
		removal := poolmachine.Removal{Pool: s.Object, Policy: s.Object.Spec.Deletion, Since: s.Object.DeletionTimestamp.Time}
		if err := removal.AwaitNewcomers(ctx, r.Client, r.Clock.Now()); err != nil {
			return res, false, err
		}
	}

	t, err := r.connect(ctx, s, machinePool, controlPlane, nil)
	if err != nil {
		return res, false, err
	}
	res.seen, res.plan, err = r.observeAndDecide(ctx, t)
	switch {
	case err != nil:
		return res, false, err
	case len(res.seen.pools) == 0:
		if err := lostTags(t, res.seen); err != nil {
			return res, false, fmt.Errorf("%w. To leave the pool in Azure, set spec.deletion.azureResources to Orphan", err)
		}
		// An agent pool that was handed to another owner lives on, and so must its Nodes.
		_, err = r.deleteObjects(ctx, s, machinePool, res.seen.untaggedPool() != "")
		return res, err == nil, err
	case !res.seen.running:
		reason, message := whyNotRunning(t, res.seen.cluster)
		return res, false, controller.Waitingf(reason, "%s. The pool is deleted once it runs, or with the Cluster", message)
	default:
		res.drains, err = r.act(ctx, s, t, res.seen, res.plan)
		return res, false, err
	}
}

// lostTags returns an error if an agent pool that we made runs on, and it or its cluster has lost our tags.
func lostTags(t target, seen snapshot) error {
	known := seen.lostPools()
	handedOver := func(pool aks.Pool) bool {
		names := func(found, ours string) bool { return found != "" && found != ours }
		return names(pool.Owner, t.spec.Owner) || names(pool.OwnerTag, t.spec.OwnerTag) || names(seen.cluster.OwnerTag, t.spec.OwnerTag)
	}
	for _, pool := range seen.all {
		switch {
		case seen.cluster.OwnerTag == "" && pool.OwnedBy(t.spec.OwnerTag, t.spec.Owner):
			return &azure.LostTagError{ID: seen.cluster.ID, OwnerTag: t.spec.OwnerTag}
		case slices.Contains(known, pool.Name) && !handedOver(pool):
			return controller.Problemf(infrav1.OwnerTagLostReason, "Agent pool %s has lost its tags, so it is left alone. "+
				"To restore them, add %s to its tags with az aks nodepool update", pool.Name, aks.OwnerTags(t.spec.OwnerTag, t.spec.Owner))
		}
	}
	return nil
}

// deleteWithCluster calls nothing in Azure. Deleting the managed cluster takes its pools along, and that starts
// only after they are gone. So this is where a pause or a pre-terminate hook holds it.
func (r *Reconciler) deleteWithCluster(ctx context.Context, s *scope, machinePool *clusterv1.MachinePool) (res result, gone bool, err error) {
	deleted, err := r.deleteObjects(ctx, s, machinePool, false)
	var nodes []drain.Node
	for _, machine := range deleted.All() {
		nodes = append(nodes, drain.Node{Machine: machine})
	}
	if holds := drain.Holds(nodes...); s.Cluster != nil && !holds.Done {
		res.drains = &holds
	}
	return res, err == nil && res.drains == nil, err
}

// orphan leaves Azure and the workloads as they are. It needs no credentials.
func (r *Reconciler) orphan(ctx context.Context, s *scope, machinePool *clusterv1.MachinePool) error {
	found, err := poolmachine.AKS.List(ctx, r.Client.Live, s.Object, machinePool)
	if err != nil {
		return err
	}
	var cordoned []*corev1.Node
	nodes := r.Clusters.Nodes(ctx, s.Cluster)
	r.untaintOrphans(ctx, s, found, nodes)
	begun, _ := draining(s.Object)
	for _, m := range found.Members {
		if begun == agentpool.AllPools || begun == m.Infra.Spec.AgentPool || metav1.HasAnnotation(m.Infra.ObjectMeta, cordonedAnnotation) {
			cordoned = append(cordoned, nodes.Get(m.Infra.Spec.ProviderID))
		}
	}
	// Orphan is the way out of a stuck deletion, so an unreachable cluster must not hold it.
	if err := r.Drainer.Uncordon(ctx, s.Cluster, cordoned); err != nil && len(cordoned) > 0 {
		r.Recorder.Eventf(s.Object, corev1.EventTypeWarning, orphanedEvent, "Nodes stay cordoned, so uncordon them: %v", err)
	}

	if _, err := r.deleteObjects(ctx, s, machinePool, true); err != nil {
		return err
	}
	names := make([]string, len(s.Object.Status.Pools))
	for i, pool := range s.Object.Status.Pools {
		names[i] = pool.Name
	}
	r.Recorder.Eventf(s.Object, corev1.EventTypeNormal, orphanedEvent,
		"Left in Azure, as azureResources: Orphan asks: agent pools %s", cmp.Or(strings.Join(names, ", "), "(none)"))
	return nil
}

// deleteObjects deletes the pool's Machines and AKSMachines, with no call to Azure, and returns them as they were.
func (r *Reconciler) deleteObjects(ctx context.Context, s *scope, machinePool *clusterv1.MachinePool, keepNodes bool) (machines, error) {
	found, err := poolmachine.AKS.List(ctx, r.Client.Live, s.Object, machinePool)
	if err != nil {
		return found, err
	}
	deleter := r.deleter()
	deleteMember := deleter.DeleteObjects
	if keepNodes {
		deleteMember = deleter.Orphan
	}
	failures := []error{deleter.DeleteStrays(ctx, found.Strays, keepNodes)}
	for _, m := range found.Members {
		failures = append(failures, deleteMember(ctx, m))
	}
	return found, errors.Join(failures...)
}
