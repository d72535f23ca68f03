package capstancluster

import (
	"context"
	"errors"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/azure"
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
	privateLinksStep     = "Private Link services"
	availabilitySetsStep = "availability sets"
	disksStep            = "leftover disks"
	interfacesStep       = "leftover network interfaces"
	vmsStep              = "leftover VMs"
)

var machineTypes = []string{resources.VirtualMachines, resources.Interfaces, resources.Disks, resources.AvailabilitySets}

// infrastructure is all that a cluster has in Azure beside its machines, for one pass.
type infrastructure struct {
	*graph.Graph
	account *account.Account
	group   *resources.Group
	network *network.Infrastructure
	zones   zones
	// parts says which steps each condition speaks for.
	parts []part

	// contents lists the group, and owned the cluster's VMs and their parts, at most once.
	contents func() ([]resources.Item, error)
	owned    func() ([]resources.Item, error)
	// onAKS means that the cluster's control plane is AKS. Only teardown sets it.
	onAKS bool
	// kept is what keeps an owned group from being deleted, once all else is gone.
	kept []resources.Item
}

type part struct {
	conditionType string
	steps         []graph.Step
}

// newInfrastructure calls nothing. The steps record what they find in the CapstanCluster's status.
func newInfrastructure(ctx context.Context, acct *account.Account, clusterName string, found zones, plane controlPlane) (*infrastructure, error) {
	cluster := acct.CapstanCluster
	owner := resources.Owner{OwnerTag: acct.OwnerTag, Tags: cluster.Spec.Tags.Strings(), AppliedTags: appliedTags(cluster)}
	group, err := resources.NewGroup(acct.Session, acct.ResourceGroup, owner)
	if err != nil {
		return nil, err
	}
	i := &infrastructure{account: acct, group: group, zones: found}
	i.network, err = network.New(acct.Session, network.Spec{
		ClusterName: clusterName, GroupID: group.ID, Location: acct.Location, Owner: owner, Zones: found.region,
		Network: cluster.Spec.Network, APIServer: cluster.Spec.APIServer, EndpointHost: cluster.Spec.ControlPlaneEndpoint.Host,
		Ports: network.PortsOf(cluster), Probe: probeOf(cluster.Spec.APIServer, plane),
		Hosted:      metav1.HasAnnotation(cluster.ObjectMeta, hostedAnnotation),
		Provisioned: metav1.HasAnnotation(cluster.ObjectMeta, provisionedAnnotation),
		Allows:      func(id string) bool { return acct.Allows(infrav1.ResourceID(id)) == nil },
	}, &cluster.Status.Network)
	if err != nil {
		return nil, err
	}
	i.contents = sync.OnceValues(func() ([]resources.Item, error) { return group.Contents(ctx) })
	i.owned = sync.OnceValues(func() ([]resources.Item, error) { return i.listOwned(ctx) })

	i.parts = []part{
		{infrav1.ResourceGroupReadyCondition, []graph.Step{{Name: groupStep, Ensure: i.ensureGroup, Delete: i.deleteGroup}}},
		{infrav1.NetworkReadyCondition, i.network.NetworkSteps(groupStep)},
		{infrav1.LoadBalancerReadyCondition, i.network.APIServerSteps(groupStep)},
	}
	var steps []graph.Step
	for _, part := range i.parts {
		for _, step := range part.steps {
			steps = append(steps, i.holdIfTagLost(step))
		}
	}
	i.Graph, err = graph.New(append(steps, i.ownedSteps(steps)...)...)
	return i, err
}

// ownedSteps delete what others made with the cluster's owner tag: cloud-provider-azure, and machines that are no more.
func (i *infrastructure) ownedSteps(declared []graph.Step) []graph.Step {
	// on is the group, and those of the named steps that this cluster has.
	on := func(names ...string) []string {
		return append(slices.DeleteFunc(names, func(name string) bool {
			return !slices.ContainsFunc(declared, func(step graph.Step) bool { return step.Name == name })
		}), groupStep)
	}
	return []graph.Step{
		{Name: serviceAddressesStep, Needs: on(network.VirtualNetworkStep), Delete: i.deleteOwned(resources.PublicIPs)},
		{Name: serviceBalancersStep, Needs: []string{serviceAddressesStep}, Delete: i.deleteOwned(resources.LoadBalancers)},
		{Name: availabilitySetsStep, Needs: on(), Delete: i.deleteOwned(resources.AvailabilitySets)},
		{Name: disksStep, Needs: on(), Delete: i.deleteOwned(resources.Disks)},
		{Name: interfacesStep, Needs: append(on(network.LoadBalancerStep), serviceBalancersStep), Delete: i.deleteOwned(resources.Interfaces)},
		// A Private Link service holds its load balancer, and a network interface that Azure makes for it.
		{Name: privateLinksStep, Needs: []string{interfacesStep}, Delete: i.deleteOwned(resources.PrivateLinks)},
		{Name: vmsStep, Needs: []string{interfacesStep, disksStep, availabilitySetsStep}, Delete: i.deleteOwned(resources.VirtualMachines)},
	}
}

// listOwned asks about an AKS cluster's VMs only if there is a sign of some, since its identity may have no right to ask.
func (i *infrastructure) listOwned(ctx context.Context) ([]resources.Item, error) {
	if cluster := i.account.CapstanCluster; cluster.Spec.APIServer == nil && !i.zones.onVMs && !metav1.HasAnnotation(cluster.ObjectMeta, hostedAnnotation) {
		items, err := i.contents()
		if !slices.ContainsFunc(items, func(item resources.Item) bool {
			return i.group.Owns(item) && item.Is(machineTypes...)
		}) {
			return nil, err
		}
	}
	return i.group.ListOwned(ctx, machineTypes...)
}

// everything joins all lists of the group, so that one short answer hides nothing from teardown.
func (i *infrastructure) everything() ([]resources.Item, error) {
	contents, err := i.contents()
	if err != nil {
		return nil, err
	}
	owned, err := i.owned()
	return resources.Union(owned, contents), err
}

// holdIfTagLost keeps a step from counting as done while a resource that Capstan made stays only for want of its tag.
func (i *infrastructure) holdIfTagLost(step graph.Step) graph.Step {
	id, remove := i.network.ResourceOf(step.Name), step.Delete
	if id == "" || remove == nil || !metav1.HasAnnotation(i.account.CapstanCluster.ObjectMeta, provisionedAnnotation) {
		return step
	}
	step.Delete = func(ctx context.Context) (bool, error) {
		done, err := remove(ctx)
		// An error from the list has ended the pass before this.
		contents, _ := i.contents()
		if !done || !slices.ContainsFunc(contents, func(item resources.Item) bool { return azure.SameID(item.ID, id) }) {
			return done, err
		}
		left, found, err := i.group.Get(ctx, id)
		if found {
			err = azure.CheckTagKept(id, left.Tags, i.account.OwnerTag)
		}
		return err == nil, err
	}
	return step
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

func (i *infrastructure) deleteGroup(ctx context.Context) (done bool, err error) {
	done, i.kept, err = i.group.Delete(ctx)
	// Lists lag, so this may be the first to show something that the next pass will delete.
	missed := slices.ContainsFunc(i.kept, func(item resources.Item) bool {
		return i.deletes(item) && item.Is(resources.VirtualMachines, resources.Interfaces, resources.LoadBalancers, resources.PublicIPs, resources.PrivateLinks)
	})
	return done && !missed, err
}

// deletes leaves out the network's own resources, even those of an orphaned network that the manifest no longer has.
//
// AKS copies a cluster's tags to what the user brings, such as a public address, and keeps its own resources in the node
// resource group. So beside AKS the owner tag counts only on the parts of Capstan's VMs.
// https://learn.microsoft.com/azure/aks/use-tags
func (i *infrastructure) deletes(item resources.Item) bool {
	if i.onAKS && azure.Tag(item.Tags, compute.RoleTag) == "" && !item.Is(resources.AvailabilitySets) {
		return false
	}
	return i.group.Owns(item) && !i.network.Manages(item.ID)
}

// deleteOwned deletes the cluster's resources of one type that a list shows.
func (i *infrastructure) deleteOwned(resourceType string) graph.Action {
	return func(ctx context.Context) (bool, error) {
		items, err := i.everything()
		allGone, errs := true, []error{err}
		for _, item := range items {
			if !item.Is(resourceType) || !i.deletes(item) {
				continue
			}
			gone, err := i.group.DeleteByID(ctx, item.ID)
			if _, inUse := errors.AsType[*resources.InUseError](err); inUse {
				err = controller.Waitingf(infrav1.DeletingReason, "%v that is not this cluster's", err)
			}
			allGone, errs = allGone && gone, append(errs, err)
		}
		return allGone, errors.Join(errs...)
	}
}
