package v1beta1

// Conditions of a CapstanCluster, beside Ready, Deleting and Paused.
const (
	// ResourceGroupReadyCondition is True while the cluster's resource group exists.
	ResourceGroupReadyCondition = "ResourceGroupReady"

	// NetworkReadyCondition is True while the virtual network, subnets, security groups, route table and
	// NAT gateway exist. An AKS cluster without a network does not have it.
	NetworkReadyCondition = "NetworkReady"

	// LoadBalancerReadyCondition is True while the API server's load balancer, address and DNS name exist.
	// Only a cluster with an apiServer has it.
	LoadBalancerReadyCondition = "LoadBalancerReady"

	// GatewayRouteReadyCondition is True while the management cluster's gateway accepts the API server's
	// route. Only a cluster whose apiServer.type is Gateway has it.
	GatewayRouteReadyCondition = "GatewayRouteReady"

	// PeeringIncompleteCondition is present, and true, while a peering lacks a direction that Capstan may not
	// make. It does not affect Ready.
	PeeringIncompleteCondition = "PeeringIncomplete"

	// SecurityGroupSharedCondition is present, and true, while another cluster's cloud provider writes to the
	// security group of the workers' subnet. It does not affect Ready.
	SecurityGroupSharedCondition = "SecurityGroupShared"
)

// Reasons of a CapstanCluster.
const (
	// InfrastructureDiffersReason means that a resource exists in Azure but differs in a way that Capstan
	// does not repair, such as its region or addresses. The message has both values. Correct the resource,
	// or delete it so that it is made again.
	// +capstan:fault:alert=CapstanResourceConflict
	InfrastructureDiffersReason = "InfrastructureDiffers"
	// SubnetNotFoundReason means that a subnet named in network.existing is missing. Create it, or give the
	// identity read access to its virtual network.
	// +capstan:fault:alert=CapstanNetworkBroken
	SubnetNotFoundReason = "SubnetNotFound"
	// DNSZoneNotFoundReason means that the zone named in apiServer.privateDNS.zoneID is missing. Create it.
	// +capstan:fault:alert=CapstanNetworkBroken
	DNSZoneNotFoundReason = "DNSZoneNotFound"
	// RouteTableNotFoundReason means that the table named in network.managed.routeTable.id is missing. Create it.
	// +capstan:fault:alert=CapstanNetworkBroken
	RouteTableNotFoundReason = "RouteTableNotFound"
	// ClusterInvalidReason means that the Cluster, its control plane and the CapstanCluster ask for something that
	// cannot work, such as IPv6 on VMs or ports that disagree. Change what the message names.
	// +capstan:fault:alert=CapstanChangeBlocked
	ClusterInvalidReason = "ClusterInvalid"
	// PeeringNotPermittedReason means that no traffic crosses a peering until someone with rights on the other
	// network acts. Have them run the command in the message, or give the identity those rights.
	// +capstan:notice:alert=CapstanNetworkBroken
	PeeringNotPermittedReason = "PeeringNotPermitted"
	// UsedByAnotherClusterReason means that two cloud providers remove each other's addresses from the security
	// group's rules, which cuts off Services. Give each cluster a subnet with a security group of its own.
	// +capstan:notice:alert=CapstanNetworkBroken
	UsedByAnotherClusterReason = "UsedByAnotherCluster"
	// WaitingForGatewayReason means that the API server's route has not been published yet. If it lasts,
	// read the GatewayRouteReady condition.
	// +capstan:wait:alert=CapstanWaitingTooLong,after=1h
	WaitingForGatewayReason = "WaitingForGateway"
	// WaitingForDependentsReason means that the shared infrastructure stays until the objects in the message
	// are gone. Delete the Cluster if you have not, and read their Deleting conditions.
	// +capstan:wait:alert=CapstanDeletionStuck,after=1h
	WaitingForDependentsReason = "WaitingForDependents"
)
