package capstancluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/azure/resources"
)

const (
	leftoversFoundEvent   = "LeftoversFound"
	leftoversDeletedEvent = "DeletingLeftovers"

	// maxLeftoversInStatus is the API's limit on status.leftovers.
	maxLeftoversInStatus = 100
)

// scanForLeftovers looks, once a scan period, for VMs and their parts that have the owner tag and no object.
func (r *Reconciler) scanForLeftovers(ctx context.Context, s *scope, infra *infrastructure) (ctrl.Result, error) {
	cluster, now := s.Object, r.Clock.Now()
	next := r.Resync()
	if !onVMs(cluster, s.Cluster) {
		return next, nil
	}
	next.RequeueAfter = min(next.RequeueAfter, r.LeftoverScanPeriod)
	// The policy is part of the record, so that opting in takes effect at once.
	this := scan{period: now.Truncate(r.LeftoverScanPeriod).UTC(), policy: cluster.Spec.Deletion.Leftovers}
	last, scanned := r.lastScan.Get(cluster)
	if last == this {
		return next, nil
	}

	list := infra.owned
	// Only the scans that come with a new period fall together. Any other would be served by old lists.
	if scanned && last.policy == this.policy {
		list = func() ([]resources.Item, error) { return infra.ownedSince(ctx, this.period) }
	}
	leftovers, err := r.findLeftovers(ctx, infra, list)
	if err != nil {
		return next, fmt.Errorf("scanning for leftovers: %w", err)
	}
	r.recordLeftovers(ctx, cluster, leftovers)
	if this.policy == infrav1.DeleteLeftovers && len(leftovers) > 0 {
		if deleting, err := r.deleteLeftovers(ctx, s, infra, leftovers); deleting || err != nil {
			return r.Poll(), err
		}
	}
	r.lastScan.Set(cluster, this)
	return next, nil
}

// scan identifies a finished scan.
type scan struct {
	period time.Time
	policy infrav1.LeftoverPolicy
}

// ownedSince uses lists that all clusters of the subscription share, and the group's own where those fail.
func (i *infrastructure) ownedSince(ctx context.Context, since time.Time) ([]resources.Item, error) {
	vms, err := compute.For(i.account.Session)
	if err != nil {
		return nil, err
	}
	// Without these the interfaces are listed.
	inSubnets, _ := i.network.Interfaces(ctx, since)
	owned, err := vms.OwnedSince(ctx, i.account.ResourceGroup, i.account.OwnerTag, since, inSubnets)
	if err != nil && !azure.IsThrottled(err) {
		return i.owned()
	}
	return owned, err
}

// findLeftovers reads Azure first and the API server second. An object exists before
// its resources and after them, so in this order a machine in use is never a leftover.
func (r *Reconciler) findLeftovers(ctx context.Context, infra *infrastructure, list func() ([]resources.Item, error)) ([]resources.Item, error) {
	owned, err := list()
	if err != nil || len(owned) == 0 {
		return nil, err
	}
	machines := &infrav1.CapstanMachineList{}
	if err := r.Client.Live.List(ctx, machines, inClusterOf(infra.account.CapstanCluster)...); err != nil {
		return nil, fmt.Errorf("listing the cluster's CapstanMachines: %w", err)
	}
	var leftovers []resources.Item
	for _, resource := range withoutMachine(owned, machines.Items) {
		current, found, err := infra.group.Confirm(ctx, resource)
		if err != nil {
			return nil, err
		}
		if found && infra.group.Owns(current) {
			leftovers = append(leftovers, current)
		}
	}
	// A shared list does not say which VM a part is attached to.
	return withoutMachine(leftovers, machines.Items), nil
}

// withoutMachine returns the VMs, network interfaces and disks that no CapstanMachine stands for, by ID.
func withoutMachine(owned []resources.Item, machines []infrav1.CapstanMachine) []resources.Item {
	inUse := make(map[string]bool, len(machines))
	for i := range machines {
		inUse[compute.VMName(machines[i].Name)] = true
	}
	leftovers := slices.DeleteFunc(slices.Clone(owned), func(resource resources.Item) bool {
		return resource.Is(resources.AvailabilitySets) || inUse[compute.VMNameOf(resource)]
	})
	slices.SortFunc(leftovers, func(a, b resources.Item) int { return strings.Compare(strings.ToLower(a.ID), strings.ToLower(b.ID)) })
	return leftovers
}

func (r *Reconciler) recordLeftovers(ctx context.Context, cluster *infrav1.CapstanCluster, leftovers []resources.Item) {
	var ids []string
	news := false
	for _, leftover := range leftovers[:min(len(leftovers), maxLeftoversInStatus)] {
		ids = append(ids, leftover.ID)
		news = news || !slices.ContainsFunc(cluster.Status.Leftovers, func(id string) bool { return azure.SameID(id, leftover.ID) })
	}
	if !slices.EqualFunc(ids, cluster.Status.Leftovers, azure.SameID) {
		cluster.Status.Leftovers = ids
	}
	if news {
		r.report(ctx, cluster, corev1.EventTypeWarning, leftoversFoundEvent,
			"These have the cluster's owner tag and no CapstanMachine, and will be deleted with the Cluster: "+describe(leftovers))
	}
}

// deleteLeftovers reports whether any deletion is under way. It reads Nodes past the cache,
// which keeps answering for a while after a cluster has become unreachable.
func (r *Reconciler) deleteLeftovers(ctx context.Context, s *scope, infra *infrastructure, leftovers []resources.Item) (deleting bool, err error) {
	if earlier, err := infra.earlierControlPlane(ctx); err != nil || len(earlier) > 0 {
		return false, err
	}
	nodes := &corev1.NodeList{}
	remote, err := r.Clusters.GetUncachedClient(ctx, client.ObjectKeyFromObject(s.Cluster))
	if err == nil {
		err = remote.List(ctx, nodes)
	}
	if err != nil {
		ctrl.LoggerFrom(ctx).Info("Keeping leftovers until the next scan, because the cluster's Nodes cannot be read", "cause", err.Error())
		return false, nil
	}

	var (
		started []resources.Item
		errs    []error
	)
	for _, leftover := range leftovers {
		vmName := compute.VMNameOf(leftover)
		providerID := compute.ProviderID(infra.account.Session.SubscriptionID, infra.account.ResourceGroup, vmName)
		if leftover.InUse() || hasNode(nodes.Items, vmName, providerID) {
			continue
		}
		// The list may have been short. A disk that is named after no VM has no Node to ask for.
		if vmName != "" && !apierrors.IsNotFound(remote.Get(ctx, client.ObjectKey{Name: vmName}, &corev1.Node{})) {
			continue
		}
		deleting = true
		if _, err := infra.group.DeleteByID(ctx, leftover.ID); err != nil {
			errs = append(errs, err)
		} else if !leftover.Deleting() {
			started = append(started, leftover)
		}
	}
	if len(started) > 0 {
		r.report(ctx, s.Object, corev1.EventTypeNormal, leftoversDeletedEvent, "Deleting leftovers: "+describe(started))
	}
	return deleting, errors.Join(errs...)
}

// hasNode also goes by name, since a Node has no provider ID until the cloud provider has initialised it.
func hasNode(nodes []corev1.Node, vmName, providerID string) bool {
	return slices.ContainsFunc(nodes, func(node corev1.Node) bool {
		return strings.EqualFold(node.Spec.ProviderID, providerID) || strings.EqualFold(node.Name, vmName)
	})
}

func describe(items []resources.Item) string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = item.Describe()
	}
	return listOf(names)
}
