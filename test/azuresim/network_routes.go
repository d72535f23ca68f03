package azuresim

import "slices"

const routesPath = "properties.routes"

// https://learn.microsoft.com/azure/virtual-network/virtual-networks-udr-overview#user-defined
func prepareRouteTable(body document) *refusal {
	body.setDefault("properties.disableBgpRoutePropagation", false)
	taken := map[string]string{}
	for _, route := range body.objects(routesPath) {
		p, name := route.object("properties"), route.text("name")
		prefix := key(p.text("addressPrefix"))
		switch {
		case prefix == "" || !p.has("nextHopType"):
			return badRequest("InvalidRequestFormat", "Route '%s' needs an address prefix and a next hop type.", name)
		case p.is("nextHopType", "VirtualAppliance") != (p.text("nextHopIpAddress") != ""):
			return badRequest("InvalidRequestFormat", "Route '%s' needs a next hop address with VirtualAppliance, and none otherwise.", name)
		case taken[prefix] != "":
			return badRequest("RouteConflict", "Routes '%s' and '%s' have the same address prefix.", name, taken[prefix])
		}
		taken[prefix] = name
		p.setDefault("hasBgpOverride", false)
	}
	return nil
}

// routesEgress reports whether a subnet has the default route that AKS wants for userDefinedRouting.
// https://learn.microsoft.com/azure/aks/egress-udr
func (s *Simulator) routesEgress(subnetID string) bool {
	_, subnet := s.lookUp(subnetID)
	_, table := s.lookUp(subnet.text("properties.routeTable.id"))
	return slices.ContainsFunc(table.objects(routesPath), func(route document) bool {
		p := route.object("properties")
		return p.is("addressPrefix", "0.0.0.0/0") && (p.is("nextHopType", "VirtualAppliance") || p.is("nextHopType", "VirtualNetworkGateway"))
	})
}
