package gateway

import (
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/gateway"
)

var shared = types.NamespacedName{Namespace: "edge", Name: "api-servers"}

func TestOnlyTheGatewaysAnswerToTheCurrentRouteCounts(t *testing.T) {
	for name, tc := range map[string]struct {
		parent             string
		generation         int64
		accepted, resolved metav1.ConditionStatus
		reason             string
	}{
		"accepted":        {shared.Name, 2, "True", "True", infrav1.RouteAcceptedReason},
		"refused":         {shared.Name, 2, "False", "True", infrav1.RouteRefusedReason},
		"backend refused": {shared.Name, 2, "True", "False", infrav1.RouteRefusedReason},
		"undecided":       {shared.Name, 2, "Unknown", "True", infrav1.RoutePendingReason},
		"outdated":        {shared.Name, 1, "True", "True", infrav1.RoutePendingReason},
		"another gateway": {"other", 2, "True", "True", infrav1.RoutePendingReason},
	} {
		t.Run(name, func(t *testing.T) {
			route := &gatewayv1.TLSRoute{ObjectMeta: metav1.ObjectMeta{Generation: 2}}
			route.Status.Parents = []gatewayv1.RouteParentStatus{{
				ParentRef: gatewayv1.ParentReference{Name: gatewayv1.ObjectName(tc.parent)},
				Conditions: []metav1.Condition{
					{Type: "Accepted", Status: tc.accepted, ObservedGeneration: tc.generation},
					{Type: "ResolvedRefs", Status: tc.resolved, ObservedGeneration: tc.generation},
				},
			}}
			ready := routeReady(route, shared)
			require.Equal(t, tc.reason, ready.Reason)
			require.Equal(t, tc.reason == infrav1.RouteAcceptedReason, ready.Status == metav1.ConditionTrue)
		})
	}
}

func TestAClusterIsPublishedOnlyUnderItsOwnName(t *testing.T) {
	own := clusterv1.APIEndpoint{Host: "prod.team.example.com", Port: 443}
	others := clusterv1.APIEndpoint{Host: "prod.bank.example.com", Port: 443}
	for name, tc := range map[string]struct {
		change func(*Reconciler, *scope)
		reason string
	}{
		"new":                    {func(*Reconciler, *scope) {}, ""},
		"published earlier":      {func(_ *Reconciler, p *scope) { p.Object.Spec.ControlPlaneEndpoint = own }, ""},
		"another's host":         {func(_ *Reconciler, p *scope) { p.Object.Spec.ControlPlaneEndpoint = others }, infrav1.GatewayEndpointInvalidReason},
		"another's, on Cluster":  {func(_ *Reconciler, p *scope) { p.Cluster.Spec.ControlPlaneEndpoint = others }, infrav1.GatewayEndpointInvalidReason},
		"not the Cluster's own":  {func(_ *Reconciler, p *scope) { p.Object.Name = "second" }, infrav1.WaitingForClusterReason},
		"no load balancer yet":   {func(_ *Reconciler, p *scope) { p.Object.Status.Network.APIServerIP = "" }, infrav1.RoutePendingReason},
		"manager has no gateway": {func(r *Reconciler, _ *scope) { r.Gateway = gateway.Settings{} }, infrav1.GatewayNotConfiguredReason},
	} {
		t.Run(name, func(t *testing.T) {
			r := &Reconciler{}
			r.Gateway = gateway.Settings{NamespacedName: shared, Port: 443, Domain: "example.com"}
			p := &scope{
				Object:  &infrav1.CapstanCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "prod-x7k2p"}},
				Cluster: &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "prod"}},
			}
			p.Cluster.Spec.InfrastructureRef.Name = p.Object.Name
			p.Object.Spec.APIServer = &infrav1.APIServer{Type: infrav1.APIServerGateway}
			p.Object.Status.Network.APIServerIP = "10.1.0.4"
			tc.change(r, p)

			want, err := r.publication(p)
			if tc.reason != "" {
				require.Equal(t, tc.reason, controller.Reason(err))
				return
			}
			require.NoError(t, err)
			require.Equal(t, own.Host, want.Host)
		})
	}
}
