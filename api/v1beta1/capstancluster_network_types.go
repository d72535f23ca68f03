package v1beta1

// DefaultAPIServerPort is the port of the load balancer and of the control plane machines, unless a manifest names another.
const DefaultAPIServerPort int32 = 6443

// CIDR is an IPv4 address range, such as 10.1.0.0/16.
// +kubebuilder:validation:MaxLength=18
// +kubebuilder:validation:XValidation:rule="isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()",message="must be an IPv4 range that starts at its first address, such as 10.1.0.0/16, or 203.0.113.7/32 for one address"
type CIDR string

// Network is a network that Capstan manages, or one that exists already.
// +kubebuilder:validation:XValidation:rule="has(self.managed) != has(self.existing)",message="set exactly one of managed and existing; managed: {} gives a network with default addresses"
type Network struct {
	// managed is a virtual network that Capstan creates and deletes, by default with a NAT gateway for egress.
	// +optional
	Managed *ManagedNetwork `json:"managed,omitempty"`

	// existing is a network of your own, which Capstan only reads. Its egress and security rules are yours.
	// +optional
	Existing *ExistingNetwork `json:"existing,omitempty"`
}

// ManagedNetwork is a virtual network that Capstan creates.
// +kubebuilder:validation:XValidation:rule="!has(self.cidrBlock) || !isCIDR(self.cidrBlock) || cidr(self.cidrBlock).prefixLength() <= 24",message="cidrBlock must be a /24 or larger"
// +kubebuilder:validation:XValidation:rule="!has(self.nodeSubnet) || !has(self.nodeSubnet.cidrBlock) || (has(self.cidrBlock) && cidr(self.cidrBlock).containsCIDR(self.nodeSubnet.cidrBlock))",message="set cidrBlock to a range that contains nodeSubnet.cidrBlock"
// +kubebuilder:validation:XValidation:rule="!has(self.controlPlaneSubnet) || !has(self.controlPlaneSubnet.cidrBlock) || (has(self.cidrBlock) && cidr(self.cidrBlock).containsCIDR(self.controlPlaneSubnet.cidrBlock))",message="set cidrBlock to a range that contains controlPlaneSubnet.cidrBlock"
// +kubebuilder:validation:XValidation:rule="!has(self.cidrBlock) || !has(oldSelf.cidrBlock) || self.cidrBlock == oldSelf.cidrBlock",message="cidrBlock cannot be changed: create a new cluster instead"
// +kubebuilder:validation:XValidation:rule="!has(self.natGateway) || !has(self.natGateway.enabled) || self.natGateway.enabled || has(self.routeTable)",message="without the NAT gateway nothing can leave the network: add a routeTable with a route to your firewall"
type ManagedNetwork struct {
	// cidrBlock is the network's address space, 10.1.0.0/16 by default. It cannot be changed.
	// +optional
	CIDRBlock CIDR `json:"cidrBlock,omitempty"`

	// controlPlaneSubnet holds the control plane machines and an internal load balancer.
	// By default it is the first /26 of the network.
	// +optional
	ControlPlaneSubnet Subnet `json:"controlPlaneSubnet,omitempty,omitzero"`

	// nodeSubnet holds the workers. By default it is the upper half of the network.
	// +optional
	NodeSubnet Subnet `json:"nodeSubnet,omitempty,omitzero"`

	// peering connects the network to others.
	// +optional
	Peering Peering `json:"peering,omitempty,omitzero"`

	// routeTable is attached to the subnets. It can be added later, and not removed.
	// +optional
	RouteTable *RouteTable `json:"routeTable,omitempty"`

	// natGateway carries the outbound traffic that no route sends elsewhere.
	// +optional
	NATGateway NATGateway `json:"natGateway,omitempty,omitzero"`
}

// Subnet is a subnet of a managed network.
// +kubebuilder:validation:XValidation:rule="!has(self.cidrBlock) || !has(oldSelf.cidrBlock) || self.cidrBlock == oldSelf.cidrBlock",message="cidrBlock cannot be changed: create a new cluster instead"
type Subnet struct {
	// cidrBlock is the subnet's address range. It cannot be changed.
	// +optional
	CIDRBlock CIDR `json:"cidrBlock,omitempty"`

	// securityRules are added to the subnet's security group. Rules that others add there are kept.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, a.priority == b.priority))",message="give each rule its own priority"
	SecurityRules []SecurityRule `json:"securityRules,omitempty"`
}

// SecurityRule allows or denies traffic to or from a subnet.
type SecurityRule struct {
	// name identifies the rule. In Azure it has the prefix capstan-rule-.
	// +required
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name,omitempty"`

	// priority orders the rules, lowest first. 499 is the API server's rule, and cloud-provider-azure
	// uses 500 and above.
	// +required
	// +kubebuilder:validation:Minimum=100
	// +kubebuilder:validation:Maximum=498
	Priority int32 `json:"priority,omitempty"`

	// direction is Inbound (the default) or Outbound.
	// +optional
	// +kubebuilder:validation:Enum=Inbound;Outbound
	Direction string `json:"direction,omitempty"`

	// access is Allow (the default) or Deny.
	// +optional
	// +kubebuilder:validation:Enum=Allow;Deny
	Access string `json:"access,omitempty"`

	// protocol is Tcp (the default), Udp, Icmp or Any.
	// +optional
	// +kubebuilder:validation:Enum=Tcp;Udp;Icmp;Any
	Protocol string `json:"protocol,omitempty"`

	// sources are address ranges, or a single service tag such as VirtualNetwork, or "*" for any.
	// +required
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=80
	Sources []string `json:"sources,omitempty"`

	// destinations are address ranges or a single service tag. The default is any.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=80
	Destinations []string `json:"destinations,omitempty"`

	// ports are destination ports or ranges, such as "443" or "30000-32767". The default is all ports.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=11
	// +kubebuilder:validation:items:Pattern=`^[0-9]{1,5}(-[0-9]{1,5})?$`
	Ports []string `json:"ports,omitempty"`
}

// ExistingNetwork names subnets that the user brings. They must be in the cluster's subscription and region.
// +kubebuilder:validation:XValidation:rule="self.nodeSubnetID.lowerAscii() == oldSelf.nodeSubnetID.lowerAscii()",message="nodeSubnetID cannot be changed: create a new cluster instead"
// +kubebuilder:validation:XValidation:rule="has(self.controlPlaneSubnetID) == has(oldSelf.controlPlaneSubnetID) && (!has(self.controlPlaneSubnetID) || self.controlPlaneSubnetID.lowerAscii() == oldSelf.controlPlaneSubnetID.lowerAscii())",message="controlPlaneSubnetID cannot be set, changed or removed later: create a new cluster instead"
type ExistingNetwork struct {
	// nodeSubnetID is the resource ID of the workers' subnet.
	// +required
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:XValidation:rule="self.matches('(?i)^/subscriptions/[^/]+/resourceGroups/[^/]+/providers/Microsoft[.]Network/virtualNetworks/[^/]+/subnets/[^/]+$')",message="must be a subnet's resource ID, as printed by: az network vnet subnet show --query id"
	NodeSubnetID string `json:"nodeSubnetID,omitempty"`

	// controlPlaneSubnetID is the resource ID of the control plane's subnet, in the same virtual network.
	// The default is nodeSubnetID.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:XValidation:rule="self.matches('(?i)^/subscriptions/[^/]+/resourceGroups/[^/]+/providers/Microsoft[.]Network/virtualNetworks/[^/]+/subnets/[^/]+$')",message="must be a subnet's resource ID, as printed by: az network vnet subnet show --query id"
	ControlPlaneSubnetID string `json:"controlPlaneSubnetID,omitempty"`
}

// APIServerType says how an API server is published.
// +kubebuilder:validation:Enum=Public;Internal;Gateway
type APIServerType string

const (
	// APIServerPublic is a load balancer with a public address.
	APIServerPublic APIServerType = "Public"
	// APIServerInternal is a load balancer with an address in the control plane's subnet.
	APIServerInternal APIServerType = "Internal"
	// APIServerGateway is an internal load balancer, published through the management cluster's gateway.
	APIServerGateway APIServerType = "Gateway"
)

// APIServer describes the load balancer in front of the control plane machines.
// +kubebuilder:validation:XValidation:rule="self.type == 'Public' || !has(self.allowedCIDRs)",message="allowedCIDRs is for type Public: use the control plane subnet's securityRules instead"
// +kubebuilder:validation:XValidation:rule="self.type != 'Public' || !has(self.privateIP)",message="privateIP is for the types Internal and Gateway: remove it"
// +kubebuilder:validation:XValidation:rule="self.type == 'Internal' || !has(self.privateDNS)",message="privateDNS is for type Internal: remove it"
// +kubebuilder:validation:XValidation:rule="self.type == oldSelf.type",message="type cannot be changed: create a new cluster instead"
// +kubebuilder:validation:XValidation:rule="(has(self.port) ? self.port : 6443) == (has(oldSelf.port) ? oldSelf.port : 6443)",message="port cannot be changed: create a new cluster instead"
// +kubebuilder:validation:XValidation:rule="has(self.privateIP) == has(oldSelf.privateIP) && (!has(self.privateIP) || self.privateIP == oldSelf.privateIP)",message="privateIP cannot be set, changed or removed later: create a new cluster instead"
// +kubebuilder:validation:XValidation:rule="has(self.privateDNS) == has(oldSelf.privateDNS)",message="privateDNS cannot be added or removed later: create a new cluster instead"
type APIServer struct {
	// type is Public, Internal or Gateway. It cannot be changed.
	// +required
	Type APIServerType `json:"type,omitempty"`

	// port is the load balancer's port. The default is the Cluster's clusterNetwork.apiServerPort, or else the
	// port on which the machines listen, normally 6443. It cannot be changed.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65534
	Port int32 `json:"port,omitempty"`

	// additionalPorts are other TCP ports that the load balancer forwards to the control plane machines, such as
	// 9345 for RKE2. On a public load balancer they are open to the same sources as the API server.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, a.port == b.port))",message="list each port once"
	AdditionalPorts []AdditionalPort `json:"additionalPorts,omitempty"`

	// probe is how the load balancer checks an API server: HTTPS asks for /readyz without credentials, and TCP
	// only connects. The default is HTTPS, or TCP if there are additionalPorts and the control plane is not a
	// KubeadmControlPlane, since RKE2 and k0s refuse anonymous requests.
	// +optional
	Probe APIServerProbe `json:"probe,omitempty"`

	// allowedCIDRs limits who can reach a public API server. Include the management cluster's egress
	// address; the cluster's own is added for you. By default anyone can connect.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	AllowedCIDRs []CIDR `json:"allowedCIDRs,omitempty"`

	// privateIP is the internal load balancer's address, in the control plane's subnet.
	// By default Azure picks one. It cannot be changed.
	// +optional
	// +kubebuilder:validation:MaxLength=15
	// +kubebuilder:validation:XValidation:rule="isIP(self) && ip(self).family() == 4",message="must be an IPv4 address in the control plane's subnet, such as 10.1.0.10"
	PrivateIP string `json:"privateIP,omitempty"`

	// privateDNS gives an internal API server a name in a private DNS zone. Without it the endpoint is
	// the load balancer's address.
	// +optional
	PrivateDNS *PrivateDNS `json:"privateDNS,omitempty"`
}

// AdditionalPort is a TCP port that is the same on the load balancer and on the control plane machines.
type AdditionalPort struct {
	// name identifies the port. In Azure its rule and probe have the prefix capstan-port-.
	// +required
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name,omitempty"`

	// port is the number, which must not be the API server's.
	// +required
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65534
	Port int32 `json:"port,omitempty"`
}

// APIServerProbe says how a load balancer checks an API server.
// +kubebuilder:validation:Enum=HTTPS;TCP
type APIServerProbe string

const (
	// APIServerProbeHTTPS asks for /readyz.
	APIServerProbeHTTPS APIServerProbe = "HTTPS"
	// APIServerProbeTCP only connects.
	APIServerProbeTCP APIServerProbe = "TCP"
)

// FrontendPort returns the port on which the load balancer listens, unless APIServerPortsAnnotation names another.
func (a *APIServer) FrontendPort() int32 {
	if a.Port == 0 {
		return DefaultAPIServerPort
	}
	return a.Port
}

// PrivateDNS is a record for the API server in a private DNS zone that is linked to the cluster's network.
// +kubebuilder:validation:XValidation:rule="has(self.zoneName) != has(self.zoneID)",message="set exactly one of zoneName, for a zone that Capstan creates, and zoneID, for one that exists"
// +kubebuilder:validation:XValidation:rule="has(self.zoneName) == has(oldSelf.zoneName) && (!has(self.zoneName) || self.zoneName == oldSelf.zoneName)",message="zoneName cannot be changed: create a new cluster instead"
// +kubebuilder:validation:XValidation:rule="!has(self.zoneID) || !has(oldSelf.zoneID) || self.zoneID.lowerAscii() == oldSelf.zoneID.lowerAscii()",message="zoneID cannot be changed: create a new cluster instead"
// +kubebuilder:validation:XValidation:rule="(has(self.recordName) ? self.recordName : 'apiserver') == (has(oldSelf.recordName) ? oldSelf.recordName : 'apiserver')",message="recordName cannot be changed: create a new cluster instead"
type PrivateDNS struct {
	// zoneName is a zone for Capstan to create, such as prod.capstan.internal. It cannot be changed.
	// +optional
	// +kubebuilder:validation:MaxLength=243
	// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?([.][a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)+$')",message="must be a lower-case DNS name of at least two labels, such as prod.capstan.internal"
	ZoneName string `json:"zoneName,omitempty"`

	// zoneID is the resource ID of a zone of your own. Capstan adds its record, and links for the networks that
	// have none, and removes only those. It cannot be changed.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:XValidation:rule="self.matches('(?i)^/subscriptions/[^/]+/resourceGroups/[^/]+/providers/Microsoft[.]Network/privateDnsZones/[^/]+$')",message="must be a private DNS zone's resource ID, as printed by: az network private-dns zone show --query id"
	ZoneID string `json:"zoneID,omitempty"`

	// recordName is the record's name in the zone, apiserver by default. The endpoint is <recordName>.<zone>,
	// so clusters that share a zone each need their own. It cannot be changed.
	// +optional
	// +kubebuilder:validation:MaxLength=127
	// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?([.][a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*$')",message="must be a lower-case DNS name without the zone, such as prod or api.prod"
	RecordName string `json:"recordName,omitempty"`

	// additionalVirtualNetworkIDs are other networks that resolve the zone, such as the management cluster's.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=512
	// +kubebuilder:validation:items:XValidation:rule="self.matches('(?i)^/subscriptions/[^/]+/resourceGroups/[^/]+/providers/Microsoft[.]Network/virtualNetworks/[^/]+$')",message="must be a virtual network's resource ID, as printed by: az network vnet show --query id"
	AdditionalVirtualNetworkIDs []string `json:"additionalVirtualNetworkIDs,omitempty"`
}

// NetworkStatus identifies the network resources of a cluster. It is empty for an AKS cluster without a network.
type NetworkStatus struct {
	// virtualNetworkID is the resource ID of the virtual network.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	VirtualNetworkID string `json:"virtualNetworkID,omitempty"`

	// controlPlaneSubnet is the subnet for control plane machines.
	// +optional
	ControlPlaneSubnet SubnetStatus `json:"controlPlaneSubnet,omitempty,omitzero"`

	// nodeSubnet is the subnet for workers and AKS node pools.
	// +optional
	NodeSubnet SubnetStatus `json:"nodeSubnet,omitempty,omitzero"`

	// apiServerBackendPoolID is the load balancer pool that control plane machines join.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	APIServerBackendPoolID string `json:"apiServerBackendPoolID,omitempty"`

	// apiServerIP is the load balancer's address: public for type Public, private otherwise.
	// +optional
	// +kubebuilder:validation:MaxLength=45
	APIServerIP string `json:"apiServerIP,omitempty"`

	// egressIP is the public address that a managed network's NAT gateway sends from.
	// +optional
	// +kubebuilder:validation:MaxLength=45
	EgressIP string `json:"egressIP,omitempty"`
}

// SubnetStatus identifies a subnet and what is attached to it.
type SubnetStatus struct {
	// id is the subnet's resource ID.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	ID string `json:"id,omitempty"`

	// securityGroupID is the resource ID of the subnet's security group, if it has one.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	SecurityGroupID string `json:"securityGroupID,omitempty"`

	// routeTableID is the resource ID of the subnet's route table, if it has one.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	RouteTableID string `json:"routeTableID,omitempty"`
}
