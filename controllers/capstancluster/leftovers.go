package capstancluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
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

// scanForLeftovers looks, once a scan period, for VMs and their parts that have the mark and no object.
func (r *reconciler) scanForLeftovers(ctx context.Context, p *pass, infra *infrastructure) (ctrl.Result, error) {
	cluster, now := p.Object, r.env.Clock.Now()
	rest := r.env.Rest()
	if cluster.Spec.APIServer == nil {
		return rest, nil
	}
	rest.RequeueAfter = min(rest.RequeueAfter, r.env.LeftoverScanPeriod)
	// The policy is part of the record, so that opting in takes effect at once.
	this := scan{period: now.Truncate(r.env.LeftoverScanPeriod).UTC(), policy: cluster.Spec.Deletion.Leftovers}
	if last, _ := r.lastScan.Load(cluster.UID); last == this {
		return rest, nil
	}

	leftovers, err := r.findLeftovers(ctx, infra)
	if err != nil {
		return rest, fmt.Errorf("scanning for leftovers: %w", err)
	}
	r.recordLeftovers(ctx, cluster, leftovers)
	if this.policy == infrav1.DeleteLeftovers && len(leftovers) > 0 {
		if deleting, err := r.deleteLeftovers(ctx, p, infra, leftovers); deleting || err != nil {
			return r.env.Poll(), err
		}
	}
	r.lastScan.Store(cluster.UID, this)
	return rest, nil
}

// scan identifies a finished scan.
type scan struct {
	period time.Time
	policy infrav1.LeftoverPolicy
}

// findLeftovers reads Azure first and the API server second. An object exists before
// its resources and after them, so in this order a machine in use is never a leftover.
func (r *reconciler) findLeftovers(ctx context.Context, infra *infrastructure) ([]compute.Resource, error) {
	marked, err := infra.marked()
	if err != nil || len(marked) == 0 {
		return nil, err
	}
	machines := &infrav1.CapstanMachineList{}
	if err := r.env.Live.List(ctx, machines, inClusterOf(infra.account.CapstanCluster)...); err != nil {
		return nil, fmt.Errorf("listing the cluster's CapstanMachines: %w", err)
	}
	var leftovers []compute.Resource
	for _, resource := range withoutMachine(marked, machines.Items) {
		presence, err := infra.group.Confirm(ctx, resource.ID)
		if err != nil {
			return nil, err
		}
		if presence != resources.Gone {
			resource.Deleting = presence == resources.Going
			leftovers = append(leftovers, resource)
		}
	}
	return leftovers, nil
}

// withoutMachine returns the VMs, network interfaces and disks that no CapstanMachine stands for, by ID.
func withoutMachine(marked []compute.Resource, machines []infrav1.CapstanMachine) []compute.Resource {
	inUse := make(map[string]bool, len(machines))
	for i := range machines {
		inUse[compute.VMName(machines[i].Name)] = true
	}
	leftovers := slices.DeleteFunc(slices.Clone(marked), func(resource compute.Resource) bool {
		return resource.Kind == compute.KindAvailabilitySet || inUse[resource.VMName]
	})
	slices.SortFunc(leftovers, func(a, b compute.Resource) int { return strings.Compare(strings.ToLower(a.ID), strings.ToLower(b.ID)) })
	return leftovers
}

func (r *reconciler) recordLeftovers(ctx context.Context, cluster *infrav1.CapstanCluster, leftovers []compute.Resource) {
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
			"These have the cluster's mark and no CapstanMachine, and will be deleted with the Cluster: "+listOf(leftovers))
	}
}

// deleteLeftovers reports whether any deletion is under way. It reads Nodes past the cache,
// which keeps answering for a while after a cluster has become unreachable.
func (r *reconciler) deleteLeftovers(ctx context.Context, p *pass, infra *infrastructure, leftovers []compute.Resource) (deleting bool, err error) {
	nodes := &corev1.NodeList{}
	workload, err := r.env.Clusters.GetUncachedClient(ctx, client.ObjectKeyFromObject(p.Cluster))
	if err == nil {
		err = workload.List(ctx, nodes)
	}
	if err != nil {
		ctrl.LoggerFrom(ctx).Info("Keeping leftovers until the next scan, because the cluster's Nodes cannot be read", "cause", err.Error())
		return false, nil
	}

	var (
		started []compute.Resource
		errs    []error
	)
	for _, leftover := range leftovers {
		providerID := compute.ProviderID(infra.compute.VMID(infra.account.ResourceGroup, leftover.VMName))
		if leftover.Attached || hasNode(nodes.Items, leftover.VMName, providerID) {
			continue
		}
		deleting = true
		if err := infra.compute.DeleteResource(ctx, leftover); err != nil {
			errs = append(errs, err)
		} else if !leftover.Deleting {
			started = append(started, leftover)
		}
	}
	if len(started) > 0 {
		r.report(ctx, p.Object, corev1.EventTypeNormal, leftoversDeletedEvent, "Deleting leftovers: "+listOf(started))
	}
	return deleting, errors.Join(errs...)
}

// hasNode also goes by name, since a Node has no provider ID until the cloud provider has initialised it.
func hasNode(nodes []corev1.Node, vmName, providerID string) bool {
	return slices.ContainsFunc(nodes, func(node corev1.Node) bool {
		return strings.EqualFold(node.Spec.ProviderID, providerID) || strings.EqualFold(node.Name, vmName)
	})
}
