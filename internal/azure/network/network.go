package network

import (
	"context"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/utils/ptr"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/resources"
	"github.com/capstan-provider/capstan/internal/graph"
)

// The names of the steps, as conditions show them.
const (
	EgressIPStep                  = "egress address"
	NATGatewayStep                = "NAT gateway"
	ControlPlaneSecurityGroupStep = "control plane security group"
	NodeSecurityGroupStep         = "node security group"
	VirtualNetworkStep            = "virtual network"
	RouteTableStep                = "route table"
	PeeringsStep                  = "peerings"
	APIServerIPStep               = "API server address"
	LoadBalancerStep              = "API server load balancer"
	DNSZoneStep                   = "private DNS zone"
	DNSLinksStep                  = "private DNS links"
	DNSRecordStep                 = "private DNS record"
)

var standardSKU = resources.SKU{Name: "Standard"}

// Spec is what a cluster wants of the network.
type Spec struct {
	ClusterName string
	GroupID     string
	Location    string
	Owner       resources.Owner
	// Zones are the region's zones, which a new API server address spans.
	Zones     []string
	Network   *infrav1.Network
	APIServer *infrav1.APIServer
	// EndpointHost is the host that the cluster's certificates and kubeconfigs name, once there is one.
	EndpointHost string
	// Ports are the API server's, and Probe is how it is checked.
	Ports Ports
	Probe infrav1.APIServerProbe
	// Hosted means that the workers are VMs under a control plane that is neither AKS nor behind our load balancer.
	Hosted bool
	// Provisioned means that all steps have been done before.
	Provisioned bool
	// Allows reports whether a resource is within the identity's limits. Nothing is removed from one that is not.
	Allows func(id string) bool
}

// Infrastructure is one cluster's network, for one pass over its steps.
type Infrastructure struct {
	*client
	spec Spec
	ids  ids
	// status is filled in as steps finish. Steps that can run together write different fields.
	status *infrav1.NetworkStatus
	// peered means that the virtual network was read with all its peerings as wanted.
	peered bool
	// incomplete says what others must do to finish peerings.
	incomplete []string
}

type client struct {
	session         *azure.Session
	peerings        *resources.Kind[peering]
	routeTables     *resources.Kind[routeTable]
	virtualNetworks *resources.Kind[armnetwork.VirtualNetworkPropertiesFormat]
	securityGroups  *resources.Kind[armnetwork.SecurityGroupPropertiesFormat]
	natGateways     *resources.Kind[armnetwork.NatGatewayPropertiesFormat]
	publicIPs       *resources.Kind[armnetwork.PublicIPAddressPropertiesFormat]
	loadBalancers   *resources.Kind[armnetwork.LoadBalancerPropertiesFormat]
	dnsZones        *resources.Kind[struct{}]
	dnsLinks        *resources.Kind[dnsLink]
	dnsRecords      *resources.Kind[dnsRecord]
}

func newKind[P any](session *azure.Session, resourceType string) *resources.Kind[P] {
	return resources.NewKind[P](session, resources.NetworkAPIVersion, "/providers/"+resourceType)
}

func newClient(session *azure.Session) (*client, error) {
	return &client{
		session:         session,
		peerings:        resources.NewKind[peering](session, resources.NetworkAPIVersion, ""),
		routeTables:     newKind[routeTable](session, resources.RouteTables),
		virtualNetworks: newKind[armnetwork.VirtualNetworkPropertiesFormat](session, resources.VirtualNetworks),
		securityGroups:  newKind[armnetwork.SecurityGroupPropertiesFormat](session, resources.SecurityGroups),
		natGateways:     newKind[armnetwork.NatGatewayPropertiesFormat](session, resources.NATGateways),
		publicIPs:       newKind[armnetwork.PublicIPAddressPropertiesFormat](session, resources.PublicIPs),
		loadBalancers:   newKind[armnetwork.LoadBalancerPropertiesFormat](session, resources.LoadBalancers),
		dnsZones:        resources.NewKind[struct{}](session, resources.PrivateDNSAPIVersion, "/providers/"+resources.PrivateDNSZones),
		dnsLinks:        resources.NewKind[dnsLink](session, resources.PrivateDNSAPIVersion, ""),
		dnsRecords:      resources.NewKind[dnsRecord](session, resources.PrivateDNSAPIVersion, ""),
	}, nil
}

// New returns a cluster's network. Its steps record what they find in status. It calls nothing.
func New(session *azure.Session, spec Spec, status *infrav1.NetworkStatus) (*Infrastructure, error) {
	if azure.Location(spec.Location) == "" {
		return nil, azure.ErrNoLocation
	}
	if spec.Network == nil && spec.APIServer != nil {
		spec.Network = &infrav1.Network{Managed: &infrav1.ManagedNetwork{}}
	}
	shared, err := azure.Shared(session, newClient)
	return &Infrastructure{client: shared, spec: spec, ids: newIDs(spec.GroupID, spec.ClusterName), status: status}, err
}

// Follow makes the steps keep a journal of their writes.
func (n *Infrastructure) Follow(journal *resources.Journal) { n.spec.Owner.Journal = journal }

// NetworkSteps make the virtual network, its egress and its peerings inside the group that groupStep makes.
// A cluster without a network has none.
func (n *Infrastructure) NetworkSteps(groupStep string) []graph.Step {
	switch {
	case n.spec.Network == nil:
		return nil
	case n.spec.Network.Existing != nil:
		return []graph.Step{{Name: VirtualNetworkStep, Needs: []string{groupStep}, Ensure: n.readExistingNetwork}}
	}
	managed, inGroup := n.spec.Network.Managed, []string{groupStep}
	var steps []graph.Step
	if managed.HasNATGateway() {
		steps = append(steps,
			graph.Step{Name: EgressIPStep, Needs: inGroup, Ensure: n.ensureEgressIP, Delete: deleteStep(n, n.publicIPs, n.ids.egressIP)},
			graph.Step{Name: NATGatewayStep, Needs: []string{EgressIPStep}, Ensure: n.ensureNATGateway, Delete: deleteStep(n, n.natGateways, n.ids.natGateway)})
	}
	if table := managed.RouteTable; table != nil && table.ID != "" {
		steps = append(steps, graph.Step{Name: RouteTableStep, Needs: inGroup, Ensure: n.readRouteTable})
	} else if table != nil {
		steps = append(steps, graph.Step{Name: RouteTableStep, Needs: inGroup, Ensure: n.ensureRouteTable, Delete: deleteStep(n, n.routeTables, n.ids.routeTable)})
	}
	if n.spec.APIServer != nil {
		needs := inGroup
		if len(n.spec.APIServer.AllowedCIDRs) > 0 {
			needs = []string{EgressIPStep}
		}
		steps = append(steps, graph.Step{
			Name: ControlPlaneSecurityGroupStep, Needs: needs,
			Ensure: n.ensureControlPlaneSecurityGroup, Delete: deleteStep(n, n.securityGroups, n.ids.controlPlaneSecurityGroup),
		})
	}
	if n.securesNodes() {
		steps = append(steps, graph.Step{
			Name: NodeSecurityGroupStep, Needs: inGroup,
			Ensure: n.ensureNodeSecurityGroup, Delete: deleteStep(n, n.securityGroups, n.ids.nodeSecurityGroup),
		})
	}
	all := []string{groupStep}
	for _, step := range steps {
		all = append(all, step.Name)
	}
	return append(steps,
		graph.Step{Name: VirtualNetworkStep, Needs: all, Ensure: n.ensureVirtualNetwork, Delete: deleteStep(n, n.virtualNetworks, n.ids.virtualNetwork)},
		graph.Step{Name: PeeringsStep, Needs: []string{VirtualNetworkStep}, Ensure: n.ensurePeerings, Delete: n.deletePeerings})
}

// securesNodes is false for AKS, which keeps a security group of its own and would not open one of ours for its Services.
func (n *Infrastructure) securesNodes() bool { return n.spec.APIServer != nil || n.spec.Hosted }

// APIServerSteps make the load balancer, and come after NetworkSteps. An AKS cluster has none.
func (n *Infrastructure) APIServerSteps(groupStep string) []graph.Step {
	if n.spec.APIServer == nil {
		return nil
	}
	loadBalancer := graph.Step{
		Name: LoadBalancerStep, Needs: []string{VirtualNetworkStep},
		Ensure: n.ensureLoadBalancer, Delete: deleteStep(n, n.loadBalancers, n.ids.loadBalancer),
	}
	switch {
	case n.public():
		loadBalancer.Needs = []string{APIServerIPStep}
		return []graph.Step{
			{Name: APIServerIPStep, Needs: []string{groupStep}, Ensure: n.ensureAPIServerIP, Delete: deleteStep(n, n.publicIPs, n.ids.apiServerIP)},
			loadBalancer,
		}
	case n.spec.APIServer.PrivateDNS != nil && n.existingZone():
		return []graph.Step{
			loadBalancer,
			{Name: DNSZoneStep, Needs: []string{groupStep}, Ensure: n.readDNSZone},
			{Name: DNSLinksStep, Needs: []string{DNSZoneStep, VirtualNetworkStep}, Ensure: n.ensureDNSLinks, Delete: n.leaveZone(n.deleteDNSLinks)},
			{Name: DNSRecordStep, Needs: []string{DNSZoneStep, LoadBalancerStep}, Ensure: n.ensureDNSRecord, Delete: n.leaveZone(n.deleteDNSRecord)},
		}
	case n.spec.APIServer.PrivateDNS != nil:
		return []graph.Step{
			loadBalancer,
			{Name: DNSZoneStep, Needs: []string{groupStep}, Ensure: n.ensureDNSZone, Delete: deleteStep(n, n.dnsZones, n.dnsZoneID())},
			{Name: DNSLinksStep, Needs: []string{DNSZoneStep, VirtualNetworkStep}, Ensure: n.ensureDNSLinks, Delete: n.deleteDNSLinks},
			// The record goes with its zone.
			{Name: DNSRecordStep, Needs: []string{DNSZoneStep, LoadBalancerStep}, Ensure: n.ensureDNSRecord},
		}
	default:
		return []graph.Step{loadBalancer}
	}
}

// Manages reports whether a load balancer or address is one that only the steps may make and remove.
func (n *Infrastructure) Manages(id string) bool {
	return slices.ContainsFunc([]string{n.ids.loadBalancer, n.ids.apiServerIP, n.ids.egressIP},
		func(own string) bool { return azure.SameID(own, id) })
}

func (n *Infrastructure) public() bool { return n.spec.APIServer.Type == infrav1.APIServerPublic }

func deleteStep[P any](n *Infrastructure, kind *resources.Kind[P], id string) graph.Action {
	return func(ctx context.Context) (bool, error) { return kind.Delete(ctx, n.spec.Owner.OwnerTag, id) }
}

// foreseeDelete reports whether this is a preview, which notes the deletion and goes on as if it were done.
func (n *Infrastructure) foreseeDelete(id string) bool {
	journal := n.spec.Owner.Journal
	if journal.Previewing() {
		journal.Foresee(resources.Foreseen{ID: id, Deletes: true})
	}
	return journal.Previewing()
}

// notKept reports a part that Azure has dropped, and without which a resource does not work.
func notKept(what, expected string) error {
	return &resources.DiffersError{What: what, Actual: "missing", Expected: expected}
}

// setText sets a name, ID or enum unless it has that value already in some letter case.
func setText[T ~string](field **T, value T) {
	if *field == nil || !strings.EqualFold(string(**field), string(value)) {
		*field = &value
	}
}

// ensured returns what a field points to, making it first if need be.
func ensured[T any](field **T) *T {
	if *field == nil {
		*field = new(T)
	}
	return *field
}

// named returns the item of a list that has a name, adding it if need be. nameOf locates an item's name.
func named[T any](items *[]*T, name string, nameOf func(*T) **string) *T {
	for _, item := range *items {
		if strings.EqualFold(ptr.Deref(*nameOf(item), ""), name) {
			return item
		}
	}
	item := new(T)
	*nameOf(item) = &name
	*items = append(*items, item)
	return item
}

// texts joins a field that Azure has in a singular and a plural form.
func texts(one *string, many []*string) []string {
	var all []string
	for _, text := range append([]*string{one}, many...) {
		if ptr.Deref(text, "") != "" {
			all = append(all, *text)
		}
	}
	return all
}
