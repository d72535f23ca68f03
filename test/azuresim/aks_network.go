package azuresim

import (
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

const (
	balancerPath        = networkPath + "loadBalancerProfile"
	apiServerSubnetPath = "properties.apiServerAccessProfile.subnetId"
	poolSubnetPath      = "properties.vnetSubnetID"
)

func completeClusterNetwork(network document, nodeGroupID string) {
	if network.is("networkPluginMode", "overlay") || network.is("networkPlugin", "kubenet") {
		network.setDefault("podCidr", "10.244.0.0/16")
	}
	if network.has("podCidr") {
		network.setDefault("podCidrs", []string{network.text("podCidr")})
	}
	network.setDefault("serviceCidrs", []string{network.text("serviceCidr")})
	if network.is("networkDataplane", "cilium") {
		network.setDefault("networkPolicy", "cilium")
	}
	network.setDefault("networkPolicy", "none")
	if !network.is("outboundType", "loadBalancer") {
		return
	}
	network.setDefault("loadBalancerProfile.backendPoolType", "nodeIPConfiguration")
	balancer := network.object("loadBalancerProfile")
	effective := slices.Concat(balancer.objects("outboundIPs.publicIPs"), balancer.objects("outboundIPPrefixes.publicIPPrefixes"))
	if len(effective) == 0 {
		balancer.setDefault("managedOutboundIPs.count", 1)
	}
	for i := range min(balancer.number("managedOutboundIPs.count"), 100) {
		effective = append(effective, document{"id": nodeGroupID + "/providers/" + typePublicIP + "/" + stableGUID(nodeGroupID, strconv.Itoa(i))})
	}
	balancer.set("effectiveOutboundIPs", effective)
}

// checkOutboundSources wants at most one source of outbound addresses, and no empty one.
// https://github.com/hashicorp/terraform-provider-azurerm/issues/7615
func checkOutboundSources(body document) *refusal {
	balancer, sources := body.object(balancerPath), 0
	for _, name := range []string{"managedOutboundIPs", "outboundIPs", "outboundIPPrefixes"} {
		if !balancer.has(name) {
			continue
		}
		if sources++; sources > 1 || canonical(balancer[name]) == "" {
			return badRequest("InvalidLoadBalancerProfile", "A load balancer profile takes one of managedOutboundIPs, outboundIPs and outboundIPPrefixes.")
		}
	}
	return nil
}

func checkClusterNetwork(body document) *refusal {
	network := body.object("properties.networkProfile")
	services, err := netip.ParsePrefix(network.text("serviceCidr"))
	dns, _ := netip.ParseAddr(network.text("dnsServiceIP"))
	pods, podsErr := netip.ParsePrefix(network.text("podCidr"))
	switch {
	case err != nil || (podsErr != nil && network.has("podCidr")):
		return invalid("serviceCidr and podCidr must be CIDR blocks.")
	case !services.Contains(dns):
		return badRequest("DnsServiceIpOutOfServiceCidr", "dnsServiceIP %s is outside serviceCidr %s.", dns, services)
	case pods.Overlaps(services):
		return badRequest("PodCidrOverlapsServiceCidr", "podCidr %s overlaps serviceCidr %s.", pods, services)
	case !network.is("networkPlugin", "azure") && (network.is("networkPluginMode", "overlay") || network.is("networkDataplane", "cilium")):
		return invalid("Overlay mode and the cilium dataplane need the azure network plugin.")
	case network.is("networkDataplane", "cilium") && !network.is("networkPolicy", "cilium"):
		// https://github.com/Azure/azure-cli-extensions/issues/7011
		return badRequest("CiliumDataplaneRequiresNetworkPolicyCilium", "The cilium dataplane needs the network policy cilium.")
	case network.is("networkPolicy", "cilium") && !network.is("networkDataplane", "cilium"):
		return invalid("The cilium network policy needs the cilium dataplane.")
	}
	return nil
}

// natGatewayOf returns the NAT gateway of a pool's subnet, or nil.
func (s *Simulator) natGatewayOf(pool document) *resource {
	_, subnet := s.lookUp(pool.text(poolSubnetPath))
	return s.findOfType(subnet.text("properties.natGateway.id"), typeNATGateway)
}

// checkPoolNetwork holds a pool's subnet to what its cluster's settings need of it.
func (s *Simulator) checkPoolNetwork(cluster, pool document) *refusal {
	switch {
	case cluster.is(networkPath+"outboundType", "userAssignedNATGateway") && s.natGatewayOf(pool) == nil:
		return badRequest("SubnetNotAssociatedWithNATGateway", "The outbound type userAssignedNATGateway needs a NAT gateway on subnet '%s'.", pool.text(poolSubnetPath))
	case cluster.is(networkPath+"outboundType", "userDefinedRouting") && !s.routesEgress(pool.text(poolSubnetPath)):
		return badRequest("RouteTableMissingDefaultRouteError", "The outbound type userDefinedRouting needs a default route on subnet '%s'.", pool.text(poolSubnetPath))
	case cluster.flag(integrationPath) && pool.has(poolSubnetPath) && !cluster.has(apiServerSubnetPath):
		return invalid("VNet integration in your own network needs apiServerAccessProfile.subnetId.")
	}
	return nil
}

// checkEgress fails new nodes that leave through a NAT gateway whose addresses the API server does not answer.
// https://learn.microsoft.com/azure/aks/api-server-authorized-ip-ranges
func (s *Simulator) checkEgress(pool *resource) *refusal {
	cluster, gateway := s.find(pool.parentID).body, s.natGatewayOf(pool.body)
	ranges := cluster.texts("properties.apiServerAccessProfile.authorizedIPRanges")
	if gateway == nil || len(ranges) == 0 || cluster.flag(integrationPath) {
		return nil
	}
	for _, reference := range gateway.body.objects("properties.publicIpAddresses") {
		_, publicIP := s.lookUp(reference.text("id"))
		address, _ := netip.ParseAddr(publicIP.text("properties.ipAddress"))
		if !slices.ContainsFunc(ranges, func(text string) bool { prefix, _ := parseRange(text); return prefix.Contains(address) }) {
			return refuse(http.StatusInternalServerError, "VMExtensionError_K8SAPIServerConnFail", "The nodes of '%s' cannot reach the API server from %s.", pool.name, address)
		}
	}
	return nil
}

// parseRange reads a CIDR block or one address.
func parseRange(text string) (netip.Prefix, error) {
	if !strings.Contains(text, "/") {
		text += "/32"
	}
	return netip.ParsePrefix(text)
}
