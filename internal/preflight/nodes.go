package preflight

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/azure/network"
	"github.com/capstan-provider/capstan/internal/azure/subscription"
	"github.com/capstan-provider/capstan/internal/plan"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// nodeCheck asks whether one cluster's new nodes can be made.
type nodeCheck struct {
	*Report
	Cluster
	compute *compute.Client
	quotas  map[string]subscription.Quota
}

// CheckChanges looks at what a plan refuses and at the nodes that it adds, and at the cluster's VMs.
func (r *Report) CheckChanges(ctx context.Context, c Cluster, changes []plan.Change) (err error) {
	n := nodeCheck{Report: r, Cluster: c}
	if n.compute, err = compute.For(c.Account.Session); err != nil {
		return err
	}
	n.quotas, err = subscription.Quotas(ctx, c.Account.Session, c.Account.Location)
	failures := []error{r.Skip("Quota", err)}
	for _, change := range changes {
		switch {
		case change.Action == plan.Refuse:
			r.find(Refusal, change.Object, change.Reason)
		case change.Adds != nil:
			_, err := n.checkNodes(ctx, change.Object, *change.Adds)
			failures = append(failures, err, n.checkVersion(ctx, change.Object, change.Adds.Version))
		case change.Action == plan.Create && change.Object == c.ControlPlaneObject:
			failures = append(failures, n.checkVersion(ctx, change.Object, c.ControlPlane.Spec.Version))
		}
	}
	return cmp.Or(append(failures, n.checkVMs(ctx))...)
}

func (n nodeCheck) checkVersion(ctx context.Context, object, version string) error {
	client, err := aks.For(n.Account.Session)
	if err != nil || version == "" {
		return err
	}
	problem, err := client.CheckVersion(ctx, n.Account.Location, version, n.ControlPlane.Spec.SupportPlan == "AKSLongTermSupport")
	if problem != "" {
		n.find(Version, object, problem, "az", "aks", "get-versions", "--location", n.Account.Location, "--output", "table")
	}
	return n.Skip("The version of "+object, err)
}

// checkVMs takes the VMs that the cluster has for those of the first groups of their size.
func (n nodeCheck) checkVMs(ctx context.Context) error {
	if len(n.VMs) == 0 {
		return nil
	}
	existing, err := n.compute.SizesInUse(ctx, n.Account.ResourceGroup, n.Account.OwnerTag)
	if err != nil {
		return n.Skip("The VMs of "+n.Object, err)
	}
	for _, vms := range n.VMs {
		shape, subnets := vms.Shape, n.Account.CapstanCluster.Status.Network
		had := min(existing[strings.ToLower(shape.VMSize)], vms.Replicas)
		existing[strings.ToLower(shape.VMSize)] -= had
		subnet := subnets.NodeSubnet.ID
		if vms.ControlPlane {
			subnet = subnets.ControlPlaneSubnet.ID
		}
		nodes := plan.Nodes{Count: vms.Replicas - had, VMSize: shape.VMSize, Spot: shape.Spot != nil, Addresses: map[string]int32{cmp.Or(string(shape.Network.SubnetID), subnet): 1}}
		for _, zone := range vms.Zones {
			nodes.Zones = append(nodes.Zones, infrav1.Zone(zone))
		}
		size, err := n.checkNodes(ctx, vms.Object, nodes)
		if err != nil {
			return err
		}
		if size == nil {
			continue
		}
		spec := compute.VMSpec{Location: n.Account.Location, Shape: shape, Size: *size, KubernetesVersion: vms.Version, Tags: n.Account.Tags(shape.Tags)}
		if err := cmp.Or(n.Account.AllowsShape(shape), spec.Validate()); err != nil {
			n.find(Refusal, vms.Object, err.Error())
			continue
		}
		problem, err := n.compute.CheckImage(ctx, spec)
		if problem != "" {
			n.find(Image, vms.Object, problem)
		}
		if compute.ImageUnreadable(err) {
			n.NotChecked = append(n.NotChecked, "The image of "+vms.Object+": "+err.Error())
		} else if err != nil {
			return err
		}
	}
	return nil
}

// checkNodes returns their size, if the region has it.
func (n nodeCheck) checkNodes(ctx context.Context, object string, nodes plan.Nodes) (*compute.Size, error) {
	if err := n.checkSubnets(ctx, object, nodes); err != nil {
		return nil, err
	}
	location := n.Account.Location
	choices := []string{"az", "vm", "list-skus", "--location", location, "--resource-type", "virtualMachines", "--output", "table"}
	size, err := n.compute.Size(ctx, location, nodes.VMSize)
	if _, unknown := errors.AsType[*compute.UnknownSizeError](err); unknown || size.Closed {
		n.find(Size, object, fmt.Sprintf("%s does not offer %s to this subscription", location, nodes.VMSize), choices...)
		return nil, nil
	} else if err != nil {
		return nil, n.Skip("The size of "+object, err)
	}
	for _, zone := range nodes.Zones {
		if !slices.Contains(size.Zones, string(zone)) {
			n.find(Size, object, fmt.Sprintf("%s offers %s in the zones %v, and not in zone %s", location, size.Name, size.Zones, zone), choices...)
		}
	}
	takes, frees := subscription.UseOf(size.Family, size.QuotaCPUs, nodes.Spot), subscription.Use{}
	if old := nodes.Replaces; old != nil {
		// The sizes have been read, and one that the region no longer lists frees nothing that is known.
		oldSize, _ := n.compute.Size(ctx, location, old.VMSize)
		frees = subscription.UseOf(oldSize.Family, oldSize.QuotaCPUs, old.Spot)
	}
	for _, name := range takes.Quotas {
		quota, known := n.quotas[name]
		need := nodes.Need(takes.CPUs, frees.Of(name))
		if all := n.claim(n.Account.Session.SubscriptionID+"/"+location+"/"+name, need); known && need > 0 && all > quota.Left() {
			n.find(Quota, object, fmt.Sprintf("With its %d new %s%s, the manifests need %d more vCPUs of the quota %q in %s, which has %d of %d left",
				nodes.Count, size.Name, inBatches(nodes), all, quota.Name.LocalizedValue, location, quota.Left(), quota.Limit),
				"az", "vm", "list-usage", "--location", location, "--output", "table")
		}
	}
	return &size, nil
}

func (n nodeCheck) checkSubnets(ctx context.Context, object string, nodes plan.Nodes) error {
	for _, id := range slices.Sorted(maps.Keys(nodes.Addresses)) {
		if id == "" || nodes.Count == 0 {
			continue
		}
		free, err := network.FreeAddresses(ctx, n.Account.Session, n.Account.CapstanCluster, id)
		switch all := n.claim(strings.ToLower(id), nodes.Need(int64(nodes.Addresses[id]), freedAddresses(nodes, id))); {
		case errors.Is(err, network.ErrSubnetNotFound):
			n.find(Subnet, object, err.Error())
		case err != nil:
			return n.Skip("Subnet "+id, err)
		case all > free:
			n.find(Subnet, object, fmt.Sprintf("With its %d new nodes%s, which take %d each, the manifests need %d more addresses of subnet %s, which has %d free",
				nodes.Count, inBatches(nodes), nodes.Addresses[id], all, id, free))
		}
	}
	return nil
}

// freedAddresses is how many addresses of a subnet each replaced node gives back.
func freedAddresses(nodes plan.Nodes, subnetID string) int64 {
	if nodes.Replaces != nil {
		for id, count := range nodes.Replaces.Addresses {
			if strings.EqualFold(id, subnetID) {
				return int64(count)
			}
		}
	}
	return 0
}

func inBatches(nodes plan.Nodes) string {
	if nodes.Replaces != nil {
		return " in batches"
	}
	return ""
}

// claim returns what has been claimed so far.
func (r *Report) claim(what string, amount int64) int64 {
	if r.claimed == nil {
		r.claimed = map[string]int64{}
	}
	r.claimed[what] += amount
	return r.claimed[what]
}
