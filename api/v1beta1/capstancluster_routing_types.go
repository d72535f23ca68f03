package v1beta1

// Peering connects a managed network to other virtual networks.
type Peering struct {
	// virtualNetworkIDs are the networks to peer with, such as a hub or the management cluster's. Their ranges
	// must not overlap this network's. Capstan makes both directions where the identity may, and reports
	// the rest. An empty list means none.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=512
	// +kubebuilder:validation:items:XValidation:rule="self.matches('(?i)^/subscriptions/[^/]+/resourceGroups/[^/]+/providers/Microsoft[.]Network/virtualNetworks/[^/]+$')",message="must be a virtual network's resource ID, as printed by: az network vnet show --query id"
	VirtualNetworkIDs []string `json:"virtualNetworkIDs,omitempty"`
}

// NATGateway is the egress of a managed network.
type NATGateway struct {
	// enabled, if false, leaves out the NAT gateway and its public address, so that traffic leaves only by the
	// routeTable. The default is true. It cannot be changed.
	// +optional
	Enabled *bool `json:"enabled,omitempty"`
}

// RouteTable is a route table that Capstan creates, or with id one that exists already.
// +kubebuilder:validation:XValidation:rule="!has(self.id) || !has(self.routes) || size(self.routes) == 0",message="set id or routes, because Capstan never writes to an existing route table"
// +kubebuilder:validation:XValidation:rule="has(self.id) == has(oldSelf.id) && (!has(self.id) || self.id.lowerAscii() == oldSelf.id.lowerAscii())",message="id cannot be set, changed or removed later: change the table's routes instead"
type RouteTable struct {
	// id is the resource ID of a route table of your own, in the cluster's subscription and region.
	// Capstan attaches it and only reads it. It cannot be changed.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:XValidation:rule="self.matches('(?i)^/subscriptions/[^/]+/resourceGroups/[^/]+/providers/Microsoft[.]Network/routeTables/[^/]+$')",message="must be a route table's resource ID, as printed by: az network route-table show --query id"
	ID string `json:"id,omitempty"`

	// routes go in the table that Capstan creates. Routes that others add there are kept.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, a.addressPrefix == b.addressPrefix))",message="give each route its own addressPrefix"
	Routes []Route `json:"routes,omitempty"`
}

// Route sends the traffic for some addresses to a next hop.
// +kubebuilder:validation:XValidation:rule="(self.nextHopType == 'VirtualAppliance') == has(self.nextHopIPAddress)",message="set nextHopIPAddress for the nextHopType VirtualAppliance, and for no other"
type Route struct {
	// name identifies the route. In Azure it has the prefix capstan-.
	// +required
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name,omitempty"`

	// addressPrefix is the destination: an IPv4 range, such as 0.0.0.0/0, or a service tag.
	// +required
	// +kubebuilder:validation:MaxLength=80
	// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z][A-Za-z0-9.]*$') || (isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked())",message="must be an IPv4 range that starts at its first address, such as 0.0.0.0/0, or a service tag, such as AzureCloud"
	AddressPrefix string `json:"addressPrefix,omitempty"`

	// nextHopType is VirtualAppliance, such as a firewall, or VirtualNetworkGateway, VnetLocal, Internet or None.
	// +required
	// +kubebuilder:validation:Enum=VirtualAppliance;VirtualNetworkGateway;VnetLocal;Internet;None
	NextHopType string `json:"nextHopType,omitempty"`

	// nextHopIPAddress is the appliance's private address.
	// +optional
	// +kubebuilder:validation:MaxLength=15
	// +kubebuilder:validation:XValidation:rule="isIP(self) && ip(self).family() == 4",message="must be an IPv4 address, such as 10.0.0.4"
	NextHopIPAddress string `json:"nextHopIPAddress,omitempty"`
}

// HasNATGateway reports whether the network gets a NAT gateway.
func (n *ManagedNetwork) HasNATGateway() bool {
	return n.NATGateway.Enabled == nil || *n.NATGateway.Enabled
}
