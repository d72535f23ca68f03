package network

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/to"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/utils/ptr"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/resources"
)

type loadBalancer = armnetwork.LoadBalancerPropertiesFormat

const (
	// apiServerName names our frontend, probe and rule. Whatever else the load balancer has is kept.
	apiServerName   = "apiserver"
	backendPoolName = "control-plane"

	probeIntervalSeconds = 5
	probeThreshold       = 2
	// idleTimeoutMinutes is long, so that a quiet watch or exec is not cut off.
	idleTimeoutMinutes = 30
)

// EndpointHost returns the host at which the API server answers, or "" if that is not yet known
// or is the gateway's to say.
func (n *Infrastructure) EndpointHost() string {
	switch server := n.spec.APIServer; {
	case server == nil, server.Type == infrav1.APIServerGateway:
		return ""
	case server.PrivateDNS != nil:
		return apiServerName + "." + server.PrivateDNS.ZoneName
	default:
		return n.status.APIServerIP
	}
}

// publishedIP is the address that clients already know, if the endpoint is the load balancer's address.
func (n *Infrastructure) publishedIP() string {
	if _, err := netip.ParseAddr(n.spec.EndpointHost); err != nil || n.spec.APIServer.Type == infrav1.APIServerGateway {
		return ""
	}
	return n.spec.EndpointHost
}

func (n *Infrastructure) ensureAPIServerIP(ctx context.Context) (bool, error) {
	return n.ensurePublicIP(ctx, n.ids.apiServerIP, n.spec.Zones, &n.status.APIServerIP)
}

func (n *Infrastructure) ensureLoadBalancer(ctx context.Context) (bool, error) {
	found, err := n.loadBalancers.Ensure(ctx, n.spec.Owner, resources.Wanted[loadBalancer]{
		ID: n.ids.loadBalancer, Location: n.spec.Location, SKU: standardSKU,
		Shape: func(balancer *loadBalancer) error {
			n.shapeRule(balancer)
			return n.shapeFrontend(frontendOf(balancer))
		},
	})
	if found == nil {
		return false, err
	}
	if !n.forwards(&found.Properties) {
		return false, notKept("the rule for the API server", fmt.Sprintf("from port %d to port %d of %s",
			n.spec.APIServer.FrontendPort(), infrav1.DefaultAPIServerPort, backendPoolName))
	}
	if !n.public() {
		address := n.assigned(ensured(&frontendOf(&found.Properties).Properties).PrivateIPAddress)
		if address == "" {
			return false, nil
		}
		n.status.APIServerIP = address
	}
	n.status.APIServerBackendPoolID = n.backendPoolID()

	// A public address that was deleted comes back as another one, which no certificate or kubeconfig names.
	if expected := cmp.Or(n.spec.APIServer.PrivateIP, n.publishedIP()); expected != "" && expected != n.status.APIServerIP {
		return false, &resources.DiffersError{What: "the API server's address", Actual: n.status.APIServerIP, Expected: expected}
	}
	return true, nil
}

// forwards reports whether a load balancer takes connections to the control plane.
func (n *Infrastructure) forwards(balancer *loadBalancer) bool {
	return slices.ContainsFunc(balancer.LoadBalancingRules, func(rule *armnetwork.LoadBalancingRule) bool {
		p := ensured(&rule.Properties)
		return ptr.Deref(p.FrontendPort, 0) == n.spec.APIServer.FrontendPort() && ptr.Deref(p.BackendPort, 0) == infrav1.DefaultAPIServerPort &&
			azure.SameID(ptr.Deref(ensured(&p.BackendAddressPool).ID, ""), n.backendPoolID())
	})
}

func (n *Infrastructure) backendPoolID() string {
	return n.ids.loadBalancer + "/backendAddressPools/" + backendPoolName
}

func frontendOf(balancer *loadBalancer) *armnetwork.FrontendIPConfiguration {
	return named(&balancer.FrontendIPConfigurations, apiServerName, func(f *armnetwork.FrontendIPConfiguration) **string { return &f.Name })
}

func (n *Infrastructure) shapeFrontend(frontend *armnetwork.FrontendIPConfiguration) error {
	isNew := frontend.Properties == nil
	properties := ensured(&frontend.Properties)
	if n.public() {
		return attach("the frontend's address", &ensured(&properties.PublicIPAddress).ID, n.ids.apiServerIP)
	}
	if isNew {
		properties.PrivateIPAllocationMethod = new(armnetwork.IPAllocationMethodDynamic)
		// A load balancer that is made again asks for the address that it had.
		if address := cmp.Or(n.spec.APIServer.PrivateIP, n.publishedIP()); address != "" {
			properties.PrivateIPAllocationMethod, properties.PrivateIPAddress = new(armnetwork.IPAllocationMethodStatic), &address
		}
		if len(n.spec.Zones) > 0 {
			frontend.Zones = to.SliceOfPtrs(n.spec.Zones...)
		}
	}
	return attach("the frontend's subnet", &ensured(&properties.Subnet).ID, n.status.ControlPlaneSubnet.ID)
}

func (n *Infrastructure) shapeRule(balancer *loadBalancer) {
	named(&balancer.BackendAddressPools, backendPoolName, func(p *armnetwork.BackendAddressPool) **string { return &p.Name })

	// An API server accepts connections before it can serve them, and again while it shuts down.
	probe := ensured(&named(&balancer.Probes, apiServerName, func(p *armnetwork.Probe) **string { return &p.Name }).Properties)
	if probe.Port == nil {
		probe.IntervalInSeconds, probe.ProbeThreshold = new(int32(probeIntervalSeconds)), new(int32(probeThreshold))
	}
	setText(&probe.Protocol, armnetwork.ProbeProtocolHTTPS)
	probe.Port, probe.RequestPath = new(infrav1.DefaultAPIServerPort), new("/readyz")

	rule := ensured(&named(&balancer.LoadBalancingRules, apiServerName, func(r *armnetwork.LoadBalancingRule) **string { return &r.Name }).Properties)
	if rule.FrontendPort == nil {
		rule.IdleTimeoutInMinutes, rule.EnableTCPReset = new(int32(idleTimeoutMinutes)), new(true)
		// Egress belongs to the NAT gateway, or to the owner of an existing network.
		rule.DisableOutboundSnat = new(true)
	}
	setText(&rule.Protocol, armnetwork.TransportProtocolTCP)
	rule.FrontendPort, rule.BackendPort = new(n.spec.APIServer.FrontendPort()), new(infrav1.DefaultAPIServerPort)
	setText(&ensured(&rule.FrontendIPConfiguration).ID, n.ids.loadBalancer+"/frontendIPConfigurations/"+apiServerName)
	setText(&ensured(&rule.BackendAddressPool).ID, n.backendPoolID())
	setText(&ensured(&rule.Probe).ID, n.ids.loadBalancer+"/probes/"+apiServerName)
}
