package v1beta1

// GatewayFinalizer holds a CapstanCluster until its gateway route and Service are gone. It also holds the
// Service, EndpointSlice and ReferenceGrant for as long as the route points at them.
const GatewayFinalizer = "capstan.cluster.x-k8s.io/gateway"

// Reasons of a CapstanCluster's GatewayRouteReady condition.
const (
	// RouteAcceptedReason means that the gateway has accepted the API server's route.
	// +capstan:normal
	RouteAcceptedReason = "RouteAccepted"
	// RoutePendingReason means that the route is waiting for the load balancer's address, is being made again,
	// or has had no answer from the gateway. If it lasts, check that the Gateway exists and its controller runs.
	// +capstan:wait:alert=CapstanNetworkBroken,after=30m
	RoutePendingReason = "RoutePending"
	// RouteRefusedReason means that the gateway refused the route, for the reason in the message. Give the
	// Gateway a TLS passthrough listener for the domain, which allows routes from its own namespace.
	// +capstan:fault:alert=CapstanNetworkBroken
	RouteRefusedReason = "RouteRefused"
	// GatewayNotConfiguredReason means that the manager was started without a gateway. An administrator must
	// set --gateway, --gateway-port and --gateway-domain.
	// +capstan:fault:alert=CapstanNetworkBroken
	GatewayNotConfiguredReason = "GatewayNotConfigured"
	// GatewayAPIMissingReason means that the management cluster does not serve TLSRoute and ReferenceGrant v1.
	// Install Gateway API 1.5 or later. The manager needs no restart.
	// +capstan:fault:alert=CapstanNetworkBroken
	GatewayAPIMissingReason = "GatewayAPIMissing"
	// GatewayEndpointInvalidReason means that the cluster cannot have the endpoint that the gateway would give
	// it: the name is too long, or controlPlaneEndpoint is set to another. Create the cluster again with a
	// shorter name and without controlPlaneEndpoint, or restore the manager's earlier domain and port.
	// +capstan:fault:alert=CapstanNetworkBroken
	GatewayEndpointInvalidReason = "GatewayEndpointInvalid"
)
