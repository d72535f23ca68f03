package azuresim

const (
	typePrivateLink = "Microsoft.Network/privateLinkServices"

	connectionsPath = "properties.privateEndpointConnections"
)

// checkPrivateLink holds a Private Link service to its subnets' policy.
// https://learn.microsoft.com/azure/private-link/disable-private-link-service-network-policy
func (c *call) checkPrivateLink(body document) *refusal {
	for _, configuration := range body.objects(ipConfigsPath) {
		if _, subnet := c.lookUp(configuration.text(subnetPath)); !subnet.is("properties.privateLinkServiceNetworkPolicies", "Disabled") {
			return badRequest("PrivateLinkServiceCannotBeCreatedInSubnetThatHasNetworkPoliciesEnabled",
				"Subnet '%s' has network policies for Private Link services enabled.", configuration.text(subnetPath))
		}
	}
	return nil
}

// checkUnconnected keeps a Private Link service that has connections. There are no private endpoints here, so a PUT of a
// connection stands in for one.
func checkUnconnected(r *resource) *refusal {
	if r.is(typePrivateLink) && len(r.body.objects(connectionsPath)) > 0 {
		return badRequest("PrivateLinkServiceWithPrivateEndpointConnectionsCannotBeDeleted", "Private Link service %s has private endpoint connections.", r.id)
	}
	return nil
}
