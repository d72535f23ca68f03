package capstancluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/controller"
)

// zones are where a cluster's VMs can be. It is empty for an AKS cluster, whose pools name their own.
type zones struct {
	onVMs  bool
	region []string
	// controlPlane are those that have the control plane's VM size, or all if that is not known.
	controlPlane []string
}

func readZones(ctx context.Context, acct *account.Account, owner *clusterv1.Cluster, plane controlPlane) (zones, error) {
	if !onVMs(acct.CapstanCluster, owner) {
		return zones{}, nil
	}
	client, err := compute.For(acct.Session)
	if err != nil {
		return zones{}, err
	}
	region, err := client.Zones(ctx, acct.Location)
	found := zones{onVMs: true, region: region, controlPlane: region}
	if err != nil || plane.vmSize == "" {
		return found, err
	}
	size, err := client.Size(ctx, acct.Location, plane.vmSize)
	// A size that the region lacks is the machines' to report.
	if _, unknown := errors.AsType[*compute.UnknownSizeError](err); unknown {
		return found, nil
	}
	found.controlPlane = size.Zones
	return found, err
}

// setFailureDomains publishes the wanted zones that the region has, and reports any that it lacks.
func setFailureDomains(cluster *infrav1.CapstanCluster, found zones) error {
	wanted := cluster.Spec.FailureDomains
	cluster.Status.FailureDomains = nil
	for _, zone := range found.region {
		if len(wanted.Zones) == 0 || slices.Contains(wanted.Zones, infrav1.Zone(zone)) {
			offered := ptr.Deref(wanted.ControlPlane, true) && slices.Contains(found.controlPlane, zone)
			cluster.Status.FailureDomains = append(cluster.Status.FailureDomains, clusterv1.FailureDomain{Name: zone, ControlPlane: &offered})
		}
	}
	for _, zone := range wanted.Zones {
		if found.onVMs && !slices.Contains(found.region, string(zone)) {
			return controller.Problemf(infrav1.InfrastructureDiffersReason,
				"%s has the zones %v and no zone %s: correct spec.failureDomains.zones", cluster.Spec.Location, found.region, zone)
		}
	}
	return nil
}

// zoneFindings reports a control plane that was meant for zones and can have none.
func zoneFindings(cluster *infrav1.CapstanCluster, plane controlPlane) []string {
	domains := cluster.Status.FailureDomains
	if len(domains) == 0 || !ptr.Deref(cluster.Spec.FailureDomains.ControlPlane, true) ||
		slices.ContainsFunc(domains, func(domain clusterv1.FailureDomain) bool { return *domain.ControlPlane }) {
		return nil
	}
	return []string{fmt.Sprintf("CapstanCluster spec.failureDomains: none of the zones has the VM size %s, so new control plane machines are in no zone. "+
		"Choose another size, or set controlPlane: false", plane.vmSize)}
}
