package network

// ResourceOf returns the ID of the tagged resource that a step makes, or "" if it makes none or several.
func (n *Infrastructure) ResourceOf(step string) string {
	if step == DNSZoneStep {
		return n.dnsZoneID()
	}
	return map[string]string{
		EgressIPStep: n.ids.egressIP, NATGatewayStep: n.ids.natGateway, VirtualNetworkStep: n.ids.virtualNetwork,
		ControlPlaneSecurityGroupStep: n.ids.controlPlaneSecurityGroup, NodeSecurityGroupStep: n.ids.nodeSecurityGroup,
		APIServerIPStep: n.ids.apiServerIP, LoadBalancerStep: n.ids.loadBalancer, RouteTableStep: n.ids.routeTable,
	}[step]
}
