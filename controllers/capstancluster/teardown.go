package capstancluster

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/resources"
	"github.com/capstan-provider/capstan/internal/controller"
)

// The reasons of the Events that end a teardown.
const (
	orphanedEvent  = "Orphaned"
	groupKeptEvent = "ResourceGroupKept"
)

// orphanListTimeout is how long an Azure that does not answer can delay orphaning.
const orphanListTimeout = 15 * time.Second

func (r *Reconciler) reconcileDelete(ctx context.Context, s *scope) (ctrl.Result, error) {
	cluster := s.Object
	if !controllerutil.ContainsFinalizer(cluster, infrav1.CapstanClusterFinalizer) {
		return ctrl.Result{}, nil
	}
	replaced, err := r.replaced(ctx, cluster)
	if err != nil {
		return ctrl.Result{}, err
	}
	if cluster.ReachedAzure() && !replaced {
		// Even under Orphan they come first: they read the policy and the account from this object.
		dependents, err := r.dependents(ctx, cluster)
		if err != nil {
			return ctrl.Result{}, err
		}
		if len(dependents) > 0 {
			setDeleting(cluster, infrav1.WaitingForDependentsReason, waitingFor(dependents, s))
			return r.Poll(), nil
		}
		if cluster.ExternallyManaged() {
			r.report(ctx, cluster, corev1.EventTypeNormal, orphanedEvent, "Left resource group "+groupName(cluster)+" as it is, since it is externally managed")
		} else if cluster.Spec.Deletion.AzureResources == infrav1.AzureResourcesOrphan {
			r.report(ctx, cluster, corev1.EventTypeNormal, orphanedEvent, r.orphans(ctx, cluster))
		} else if done, err := r.deleteFromAzure(ctx, s); !done {
			return r.Poll(), err
		}
	}
	controllerutil.RemoveFinalizer(cluster, infrav1.CapstanClusterFinalizer)
	setDeleting(cluster, infrav1.DeletingReason, "Nothing is left to do in Azure. Waiting for the finalizers "+listOf(cluster.Finalizers))
	return ctrl.Result{}, nil
}

// replaced reports whether the Cluster now has another CapstanCluster in the same resource group, as after a
// rename in Git. That one has the same owner tag, so all that is in Azure is now its to keep and to delete.
func (r *Reconciler) replaced(ctx context.Context, cluster *infrav1.CapstanCluster) (bool, error) {
	current, err := r.Accounts.CapstanCluster(ctx, cluster.Namespace, controller.ClusterName(cluster))
	if current == nil || current.Name == cluster.Name || !current.ReachedAzure() {
		return false, err
	}
	return strings.EqualFold(current.Spec.SubscriptionID, cluster.Spec.SubscriptionID) && strings.EqualFold(groupName(current), groupName(cluster)), nil
}

func groupName(cluster *infrav1.CapstanCluster) string {
	return account.ResourceGroup(cluster, controller.ClusterName(cluster))
}

func waitingFor(dependents []string, s *scope) string {
	message := "Waiting for " + listOf(dependents)
	if s.Cluster != nil && !s.ClusterDeleting() {
		message += fmt.Sprintf("\nCluster %s is not being deleted, so its infrastructure stays as it is.", s.Cluster.Name)
	}
	return message
}

// infrastructureOf does without the Cluster, which may be gone.
func (r *Reconciler) infrastructureOf(ctx context.Context, cluster *infrav1.CapstanCluster) (*infrastructure, error) {
	clusterName := controller.ClusterName(cluster)
	if clusterName == "" {
		return nil, controller.Problemf(infrav1.WaitingForClusterReason, "its cluster-name label was removed: put it back")
	}
	acct, err := r.Accounts.Of(ctx, cluster, clusterName)
	if err != nil {
		return nil, err
	}
	return newInfrastructure(ctx, acct, clusterName, zones{}, controlPlane{})
}

func (r *Reconciler) deleteFromAzure(ctx context.Context, s *scope) (done bool, err error) {
	ctx, cluster := azure.Urgent(ctx), s.Object
	var earlier []string
	infra, err := r.infrastructureOf(ctx, cluster)
	if err == nil {
		// Without its Cluster, one with no API server of ours and no record is taken for AKS, which deletes less.
		infra.onAKS = cluster.Spec.APIServer == nil && !metav1.HasAnnotation(cluster.ObjectMeta, hostedAnnotation) &&
			(s.Cluster == nil || s.Cluster.Spec.ControlPlaneRef.Kind == aksKind)
		earlier, err = infra.earlierControlPlane(ctx)
	}
	if err != nil {
		setDeleting(cluster, controller.Reason(err), cannotDelete(err))
		return false, err
	}
	if len(earlier) > 0 {
		r.report(ctx, cluster, corev1.EventTypeWarning, orphanedEvent, fmt.Sprintf(
			"Left resource group %s as it is, because it holds the control plane of an earlier cluster of this name: %s", infra.account.ResourceGroup, listOf(earlier)))
		return true, nil
	}
	results := infra.Delete(ctx)
	if !results.Done() {
		reason, message := remaining(results)
		setDeleting(cluster, reason, message)
		return false, results.Err()
	}
	if len(infra.kept) > 0 {
		r.report(ctx, cluster, corev1.EventTypeWarning, groupKeptEvent,
			fmt.Sprintf("Kept resource group %s, because it holds resources that are not Capstan's to delete: %s", infra.account.ResourceGroup, listOf(infra.kept)))
	}
	return true, nil
}

// orphans describes what stays in Azure. Orphan is also the way out of lost access, so it cannot fail.
func (r *Reconciler) orphans(ctx context.Context, cluster *infrav1.CapstanCluster) string {
	ctx, cancel := context.WithTimeout(ctx, orphanListTimeout)
	defer cancel()
	group := groupName(cluster)
	infra, err := r.infrastructureOf(ctx, cluster)
	var items []resources.Item
	if err == nil {
		items, err = infra.contents()
	}
	if err != nil {
		return fmt.Sprintf("Left in Azure: resource group %s and all in it, which could not be listed (%s)", group, controller.Reason(err))
	}
	items = slices.DeleteFunc(items, func(item resources.Item) bool { return !infra.group.Owns(item) })
	if len(items) == 0 {
		return "Left in Azure: resource group " + group
	}
	return fmt.Sprintf("Left in Azure: resource group %s, with %s", group, listOf(items))
}

// report also logs, because a namespace that is being deleted takes no Events.
func (r *Reconciler) report(ctx context.Context, cluster *infrav1.CapstanCluster, eventType, reason, message string) {
	r.Recorder.Event(cluster, eventType, reason, message)
	ctrl.LoggerFrom(ctx).Info(message, "reason", reason)
}
