package capstancluster

import (
	"context"
	"errors"
	"slices"
	"sync"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/azure/network"
	"github.com/capstan-provider/capstan/internal/azure/resources"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/graph"
)

// The steps that are not the network's, as conditions name them.
const (
	groupStep            = "resource group"
	serviceAddressesStep = "public addresses of Services"
	serviceBalancersStep = "load balancers of Services"
	availabilitySetsStep = "availability sets"
	disksStep            = "leftover disks"
	interfacesStep       = "leftover network interfaces"
	vmsStep              = "leftover VMs"
)

// infrastructure is all that a cluster has in Azure beside its machines, for one pass.
type infrastructure struct {
	*graph.Graph
	account *controller.Account
	group   *resources.Group
	network *network.Infrastructure
	compute *compute.Client
	// parts says which steps each condition speaks for.
	parts []part

	// contents and marked list the group at most once.
	contents func() ([]resources.Item, error)
	marked   func() ([]compute.Resource, error)
	// kept is what keeps an owned group from being deleted, once all else is gone.
	kept []resources.Item
}

type part struct {
	conditionType string
	steps         []graph.Step
}

// newInfrastructure calls nothing. The steps record what they find in the CapstanCluster's status.
func newInfrastructure(ctx context.Context, account *controller.Account, clusterName string, zones []string) (*infrastructure, error) {
	cluster := account.CapstanCluster
	owner := resources.Owner{Mark: account.Mark, Tags: cluster.Spec.Tags.Strings(), AppliedTags: appliedTags(cluster)}
	group, err := resources.NewGroup(account.Session, account.ResourceGroup, owner)
	if err != nil {
		return nil, err
	}
	i := &infrastructure{account: account, group: group}
	if i.compute, err = compute.For(account.Session); err != nil {
		return nil, err
	}
	i.network, err = network.New(account.Session, network.Spec{
		ClusterName: clusterName, GroupID: group.ID, Location: account.Location, Owner: owner, Zones: zones,
		Network: cluster.Spec.Network, APIServer: cluster.Spec.APIServer, EndpointHost: cluster.Spec.ControlPlaneEndpoint.Host,
	}, &cluster.Status.Network)
	if err != nil {
		return nil, err
	}
	i.contents = sync.OnceValues(func() ([]resources.Item, error) { return group.Contents(ctx) })
	i.marked = sync.OnceValues(func() ([]compute.Resource, error) { return i.listMarked(ctx) })

	i.parts = []part{
		{infrav1.ResourceGroupReadyCondition, []graph.Step{{Name: groupStep, Ensure: i.ensureGroup, Remove: i.removeGroup}}},
		{infrav1.NetworkReadyCondition, i.network.NetworkSteps(groupStep)},
		{infrav1.LoadBalancerReadyCondition, i.network.APIServerSteps(groupStep)},
	}
	var steps []graph.Step
	for _, part := range i.parts {
		steps = append(steps, part.steps...)
	}
	i.Graph, err = graph.New(append(steps, i.sweepSteps(steps)...)...)
	return i, err
}

// sweepSteps remove what others made with the cluster's mark: cloud-provider-azure, and machines that are no more.
func (i *infrastructure) sweepSteps(declared []graph.Step) []graph.Step {
	// on is the group, and those of the named steps that this cluster has.
	on := func(names ...string) []string {
		return append(slices.DeleteFunc(names, func(name string) bool {
			return !slices.ContainsFunc(declared, func(step graph.Step) bool { return step.Name == name })
		}), groupStep)
	}
	return []graph.Step{
		{Name: serviceAddressesStep, Needs: on(network.VirtualNetworkStep), Remove: i.sweepNetwork(resources.PublicIPs)},
		{Name: serviceBalancersStep, Needs: []string{serviceAddressesStep}, Remove: i.sweepNetwork(resources.LoadBalancers)},
		{Name: availabilitySetsStep, Needs: on(), Remove: i.sweepCompute(compute.KindAvailabilitySet)},
		{Name: disksStep, Needs: on(), Remove: i.sweepCompute(compute.KindDisk)},
		{Name: interfacesStep, Needs: append(on(network.LoadBalancerStep), serviceBalancersStep), Remove: i.sweepCompute(compute.KindNIC)},
		{Name: vmsStep, Needs: []string{interfacesStep, disksStep, availabilitySetsStep}, Remove: i.sweepCompute(compute.KindVM)},
	}
}

// listMarked asks about an AKS cluster's VMs only if there is a sign of some, since its identity may have no right to ask.
func (i *infrastructure) listMarked(ctx context.Context) ([]compute.Resource, error) {
	if i.account.CapstanCluster.Spec.APIServer == nil {
		items, err := i.contents()
		if !slices.ContainsFunc(items, func(item resources.Item) bool {
			return i.group.Ours(item) && item.Is(resources.VirtualMachines, resources.Interfaces, resources.Disks, resources.AvailabilitySets)
		}) {
			return nil, err
		}
	}
	return i.compute.Marked(ctx, i.account.Mark, i.account.ResourceGroup)
}

func (i *infrastructure) ensureGroup(ctx context.Context) (bool, error) {
	ownership, err := i.group.Ensure(ctx, i.account.Location)
	if ownership == resources.Missing {
		return false, err
	}
	i.account.CapstanCluster.Status.ResourceGroup = infrav1.ResourceGroupStatus{
		Name: i.account.ResourceGroup, Owned: new(ownership == resources.Owned),
	}
	return true, err
}

func (i *infrastructure) removeGroup(ctx context.Context) (done bool, err error) {
	done, i.kept, err = i.group.Remove(ctx)
	// Lists lag, so this may be the first to show something that the next pass's sweep will remove.
	missed := slices.ContainsFunc(i.kept, func(item resources.Item) bool {
		return i.swept(item) && item.Is(resources.VirtualMachines, resources.Interfaces, resources.LoadBalancers, resources.PublicIPs)
	})
	return done && !missed, err
}

// swept leaves out the network's own resources, even those of an orphaned network that the manifest no longer has.
func (i *infrastructure) swept(item resources.Item) bool {
	return i.group.Ours(item) && !i.network.Manages(item.ID)
}

func (i *infrastructure) sweepNetwork(resourceType string) graph.Action {
	return func(ctx context.Context) (bool, error) {
		items, err := i.contents()
		if err != nil {
			return false, err
		}
		return i.group.RemoveItems(ctx, slices.DeleteFunc(slices.Clone(items), func(item resources.Item) bool {
			return !item.Is(resourceType) || !i.swept(item)
		}))
	}
}

func (i *infrastructure) sweepCompute(kind compute.Kind) graph.Action {
	return func(ctx context.Context) (bool, error) {
		marked, err := i.marked()
		gone, errs := true, []error{err}
		for _, resource := range marked {
			if resource.Kind != kind {
				continue
			}
			gone, errs = false, append(errs, i.compute.DeleteResource(ctx, resource))
			if resource.Attached {
				errs = append(errs, controller.Waitingf(infrav1.DeletingReason, "%s is in use by a VM that is not this cluster's", resource))
			}
		}
		return gone, errors.Join(errs...)
	}
}
