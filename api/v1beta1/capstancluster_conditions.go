package v1beta1

// Conditions of a CapstanCluster, beside Ready, Deleting and Paused.
const (
	// ResourceGroupReadyCondition is True while the cluster's resource group exists.
	ResourceGroupReadyCondition = "ResourceGroupReady"

	// NetworkReadyCondition is True while the virtual network, subnets, security groups and NAT gateway
	// exist. An AKS cluster without a network does not have it.
	NetworkReadyCondition = "NetworkReady"

	// LoadBalancerReadyCondition is True while the API server's load balancer, address and DNS name exist.
	// Only a cluster with an apiServer has it.
	LoadBalancerReadyCondition = "LoadBalancerReady"

	// GatewayRouteReadyCondition is True while the management cluster's gateway accepts the API server's
	// route. Only a cluster whose apiServer.type is Gateway has it.
	GatewayRouteReadyCondition = "GatewayRouteReady"

	// ControlPlaneVMsAccountedForCondition is False while Azure has control plane VMs of this cluster that
	// no CapstanMachine stands for. No new control plane is created until it is True.
	ControlPlaneVMsAccountedForCondition = "ControlPlaneVMsAccountedFor"
)
