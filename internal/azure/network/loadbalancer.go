package network

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strings"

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
	// additionalPrefix marks the probes and rules of additional ports, so that one dropped from the manifest can be found.
	additionalPrefix = "capstan-port-"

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
		return n.dnsRecordName() + "." + strings.ToLower(path.Base(n.dnsZoneID()))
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
			n.shapeRules(balancer)
			return n.shapeFrontend(frontendOf(balancer))
		},
	})
	if found == nil {
		return false, err
	}
	for _, f := range n.forwardings() {
		if !n.forwards(&found.Properties, f.Ports) {
			return false, notKept("the rule for the API server", fmt.Sprintf("from port %d to port %d of %s", f.Frontend, f.Backend, backendPoolName))
		}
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
func (n *Infrastructure) forwards(balancer *loadBalancer, ports Ports) bool {
	return slices.ContainsFunc(balancer.LoadBalancingRules, func(rule *armnetwork.LoadBalancingRule) bool {
		p := ensured(&rule.Properties)
		return ptr.Deref(p.FrontendPort, 0) == ports.Frontend && ptr.Deref(p.BackendPort, 0) == ports.Backend &&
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

// forwarding is a rule and the probe of the same name.
type forwarding struct {
	name string
	Ports
	probe infrav1.APIServerProbe
}

func (n *Infrastructure) forwardings() []forwarding {
	all := []forwarding{{apiServerName, n.spec.Ports, n.spec.Probe}}
	for _, additional := range n.spec.APIServer.AdditionalPorts {
		all = append(all, forwarding{additionalPrefix + additional.Name, Ports{additional.Port, additional.Port}, infrav1.APIServerProbeTCP})
	}
	return all
}

func (n *Infrastructure) shapeRules(balancer *loadBalancer) {
	named(&balancer.BackendAddressPools, backendPoolName, func(p *armnetwork.BackendAddressPool) **string { return &p.Name })
	wanted := n.forwardings()
	dropped := func(name *string) bool {
		lower := strings.ToLower(ptr.Deref(name, ""))
		return strings.HasPrefix(lower, additionalPrefix) && !slices.ContainsFunc(wanted, func(f forwarding) bool { return f.name == lower })
	}
	balancer.Probes = slices.DeleteFunc(balancer.Probes, func(p *armnetwork.Probe) bool { return dropped(p.Name) })
	balancer.LoadBalancingRules = slices.DeleteFunc(balancer.LoadBalancingRules, func(r *armnetwork.LoadBalancingRule) bool { return dropped(r.Name) })
	for _, f := range wanted {
		shapeProbe(balancer, f)
		n.shapeRule(balancer, f)
	}
}

func shapeProbe(balancer *loadBalancer, f forwarding) {
	probe := ensured(&named(&balancer.Probes, f.name, func(p *armnetwork.Probe) **string { return &p.Name }).Properties)
	if probe.Port == nil {
		probe.IntervalInSeconds, probe.ProbeThreshold = new(int32(probeIntervalSeconds)), new(int32(probeThreshold))
	}
	probe.Port = &f.Backend
	if f.probe == infrav1.APIServerProbeTCP {
		setText(&probe.Protocol, armnetwork.ProbeProtocolTCP)
		if ptr.Deref(probe.RequestPath, "") != "" {
			probe.RequestPath = nil
		}
		return
	}
	// An API server accepts connections before it can serve them, and again while it shuts down.
	setText(&probe.Protocol, armnetwork.ProbeProtocolHTTPS)
	probe.RequestPath = new("/readyz")
}

func (n *Infrastructure) shapeRule(balancer *loadBalancer, f forwarding) {
	rule := ensured(&named(&balancer.LoadBalancingRules, f.name, func(r *armnetwork.LoadBalancingRule) **string { return &r.Name }).Properties)
	if rule.FrontendPort == nil {
		rule.IdleTimeoutInMinutes, rule.EnableTCPReset = new(int32(idleTimeoutMinutes)), new(true)
		// Egress belongs to the NAT gateway, to a route, or to the owner of an existing network.
		rule.DisableOutboundSnat = new(true)
	}
	setText(&rule.Protocol, armnetwork.TransportProtocolTCP)
	rule.FrontendPort, rule.BackendPort = &f.Frontend, &f.Backend
	setText(&ensured(&rule.FrontendIPConfiguration).ID, n.ids.loadBalancer+"/frontendIPConfigurations/"+apiServerName)
	setText(&ensured(&rule.BackendAddressPool).ID, n.backendPoolID())
	setText(&ensured(&rule.Probe).ID, n.ids.loadBalancer+"/probes/"+f.name)
}
