package capstancluster

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/test/azuresim"
)

var publicResources = []string{
	"resourcegroups/prod", "virtualnetworks/prod-vnet", "networksecuritygroups/prod-control-plane", "networksecuritygroups/prod-nodes",
	"natgateways/prod-egress", "publicipaddresses/prod-egress", "publicipaddresses/prod-apiserver", "loadbalancers/prod-apiserver",
}

func prefixed(method string, names ...string) []string {
	calls := make([]string, len(names))
	for i, name := range names {
		calls[i] = method + " " + name
	}
	return calls
}

func allSpecs() map[string]infrav1.CapstanClusterSpec {
	aksWithNetwork, restricted := aksSpec(), publicSpec()
	aksWithNetwork.Network = &infrav1.Network{Managed: &infrav1.ManagedNetwork{}}
	restricted.Tags = infrav1.Tags{"Team": "payments"}
	restricted.APIServer.AllowedCIDRs = []infrav1.CIDR{"203.0.113.0/24", "198.51.100.7/32"}
	restricted.Network = &infrav1.Network{Managed: &infrav1.ManagedNetwork{NodeSubnet: infrav1.Subnet{SecurityRules: []infrav1.SecurityRule{
		{Name: "web", Priority: 200, Sources: []string{"Internet"}, Ports: []string{"80", "443"}},
		{Name: "no-smtp", Priority: 201, Direction: "Outbound", Access: "Deny", Protocol: "Any", Sources: []string{"*"}, Ports: []string{"25"}},
	}}}}
	return map[string]infrav1.CapstanClusterSpec{
		"AKS": aksSpec(), "AKS with a network": aksWithNetwork, "public": publicSpec(), "restricted": restricted, "private": privateSpec(),
		"internal": vmSpec(infrav1.APIServer{Type: infrav1.APIServerInternal, PrivateIP: "10.1.0.10", Port: 443}),
		"routed":   routedSpec(),
		"more ports": vmSpec(infrav1.APIServer{
			Type: infrav1.APIServerPublic, Probe: infrav1.APIServerProbeTCP, AdditionalPorts: []infrav1.AdditionalPort{{Name: "rke2", Port: 9345}},
		}),
	}
}

func TestAtRestNothingIsWrittenEvenAfterAMove(t *testing.T) {
	for name, spec := range allSpecs() {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, spec)
			r.requireReady()
			created := r.writes()
			assert.Len(t, slices.Compact(slices.Sorted(slices.Values(created))), len(created), "each resource takes one write")
			before := r.object()

			r.later()
			assert.Equal(t, before.ResourceVersion, r.object().ResourceVersion)

			moved := before.DeepCopy()
			moved.Status = infrav1.CapstanClusterStatus{}
			require.NoError(t, r.Client.Status().Update(t.Context(), moved))
			r.restart(r.Client.Client)
			r.requireReady()
			assert.Equal(t, before.Status.Network, r.object().Status.Network)
			assert.Empty(t, r.writes())
		})
	}
}

func TestASyncPeriodCostsOneListPerType(t *testing.T) {
	r := newRig(t, publicSpec())
	r.requireReady()
	r.later()
	r.requests(false)

	r.clock.Step(10 * time.Minute)
	r.settle()
	assert.ElementsMatch(t, prefixed("GET", subscriptionID+"/resourcegroups", "microsoft.network/virtualnetworks", "microsoft.network/natgateways",
		"microsoft.network/networksecuritygroups", "microsoft.network/publicipaddresses", "microsoft.network/loadbalancers"), r.requests(false))
}

func TestAnAKSClusterGetsOnlyAMarkedGroup(t *testing.T) {
	r := newRig(t, aksSpec())
	r.requireReady()

	assert.Equal(t, []string{"resourcegroups/prod"}, r.existing())
	assert.JSONEq(t, `{`+ownerTagJSON+`}`, r.field(groupID, "tags"))
	cluster := r.object()
	assert.Equal(t, infrav1.ResourceGroupStatus{Name: "prod", Owned: new(true)}, cluster.Status.ResourceGroup)
	assert.Equal(t, new(true), cluster.Status.Initialization.Provisioned)
	assert.Zero(t, cluster.Spec.ControlPlaneEndpoint)
	assert.False(t, conditions.Has(cluster, infrav1.NetworkReadyCondition))
}

func TestABroughtGroupIsNeverWrittenTo(t *testing.T) {
	spec := publicSpec()
	spec.Tags = infrav1.Tags{"team": "payments"}
	r := newRig(t, spec)
	r.put(groupID, `{"location": "eastus"}`)
	r.requireReady()
	assert.Equal(t, new(false), r.object().Status.ResourceGroup.Owned)

	r.delete()
	r.requireGone("resourcegroups/prod")
	for _, write := range r.writes() {
		assert.NotContains(t, write, "resourcegroups/")
	}
}

func TestAnotherClustersGroupIsAConflict(t *testing.T) {
	r := newRig(t, publicSpec())
	r.put(groupID, `{"location": "westeurope", "tags": {"capstan-cluster": "other/prod"}}`)
	r.settle()
	r.requireProblem(infrav1.ReadyCondition, infrav1.ConflictReason, "other/prod")

	r.delete()
	r.requireGone("resourcegroups/prod")
	assert.Empty(t, r.writes())
}

func TestAnUnmarkedNamesakeIsAConflictAndSurvivesTeardown(t *testing.T) {
	r := newRig(t, publicSpec())
	r.put(groupID, `{"location": "westeurope"}`)
	r.put(networkID+"/networkSecurityGroups/prod-nodes", `{"location": "westeurope"}`)
	r.settle()
	r.requireProblem(infrav1.NetworkReadyCondition, infrav1.ConflictReason, "prod-nodes")
	assert.Equal(t, metav1.ConditionTrue, r.condition(infrav1.LoadBalancerReadyCondition).Status, "one failing step does not stop the others")

	r.delete()
	r.requireGone("resourcegroups/prod", "networksecuritygroups/prod-nodes")
	for _, write := range r.writes() {
		assert.NotContains(t, write, "prod-nodes")
	}
}

func TestIndependentResourcesAreCreatedTogether(t *testing.T) {
	r := newRig(t, publicSpec())
	r.fault(azuresim.Fault{Method: http.MethodPut, Path: "/natGateways/", Effect: azuresim.Hold})
	r.settle()
	assert.ElementsMatch(t, slices.DeleteFunc(slices.Clone(publicResources), func(name string) bool { return name == "virtualnetworks/prod-vnet" }), r.existing())
	r.requireProblem(infrav1.ReadyCondition, infrav1.ProvisioningReason, "NAT gateway")
	assert.Nil(t, r.object().Status.Initialization.Provisioned)

	r.sim.ClearFaults("")
	r.requireReady()
	assert.ElementsMatch(t, publicResources, r.existing())
}

func TestCreationRecoversFromEveryKindOfFault(t *testing.T) {
	for _, fault := range []azuresim.Fault{
		{Effect: azuresim.Reject, Status: http.StatusForbidden, Code: "RequestDisallowedByPolicy"},
		{Effect: azuresim.Reject, Status: http.StatusConflict, Code: "AnotherOperationInProgress"},
		{Effect: azuresim.FailOperation, Code: "InternalOperationError"},
		{Effect: azuresim.LoseResponse},
	} {
		t.Run(string(fault.Effect)+fault.Code, func(t *testing.T) {
			r := newRig(t, publicSpec())
			fault.Method, fault.Path = http.MethodPut, "/virtualNetworks/"
			r.fault(fault)
			for range 8 {
				r.pass()
			}
			assert.Contains(t, r.condition(infrav1.ReadyCondition).Message, fault.Code)

			r.sim.ClearFaults("")
			r.later()
			r.requireReady()
			assert.ElementsMatch(t, publicResources, r.existing())
		})
	}
}

func TestTagsAreSetChangedAndClearedAndOthersAreKept(t *testing.T) {
	spec := publicSpec()
	spec.Tags = infrav1.Tags{"team": "payments", "stage": "test"}
	r := newRig(t, spec)
	r.requireReady()
	for _, id := range []string{groupID, vnetID} {
		r.set(id, `"by-policy"`, "tags", "cost-centre")
	}

	r.edit(func(spec *infrav1.CapstanClusterSpec) { spec.Tags = infrav1.Tags{"Stage": "live"} })
	r.requireReady()
	for _, id := range []string{groupID, vnetID} {
		assert.JSONEq(t, `{`+ownerTagJSON+`, "stage": "live", "cost-centre": "by-policy"}`, r.field(id, "tags"))
	}

	r.edit(func(spec *infrav1.CapstanClusterSpec) { spec.Tags = nil })
	r.requireReady()
	assert.JSONEq(t, `{`+ownerTagJSON+`, "cost-centre": "by-policy"}`, r.field(vnetID, "tags"))
	assert.NotContains(t, r.object().Annotations, infrav1.AppliedTagsAnnotation)
}

func TestZonesBecomeFailureDomains(t *testing.T) {
	r := newRig(t, publicSpec())
	r.requireReady()
	assert.Equal(t, []clusterv1.FailureDomain{
		{Name: "1", ControlPlane: new(true)}, {Name: "2", ControlPlane: new(true)}, {Name: "3", ControlPlane: new(true)},
	}, r.object().Status.FailureDomains)

	r.edit(func(spec *infrav1.CapstanClusterSpec) {
		spec.FailureDomains = infrav1.FailureDomains{Zones: []infrav1.Zone{"2", "7"}, ControlPlane: new(false)}
	})
	r.settle()
	assert.Equal(t, []clusterv1.FailureDomain{{Name: "2", ControlPlane: new(false)}}, r.object().Status.FailureDomains)
	r.requireProblem(infrav1.ReadyCondition, infrav1.InfrastructureDiffersReason, "no zone 7")
}

func TestARegionWithoutZonesHasNoFailureDomains(t *testing.T) {
	spec := publicSpec()
	spec.Location = "westus"
	r := newRig(t, spec)
	r.requireReady()
	assert.Empty(t, r.object().Status.FailureDomains)
}

func TestAGatewayClusterIsReadyOnlyWithItsRoute(t *testing.T) {
	r := newRig(t, vmSpec(infrav1.APIServer{Type: infrav1.APIServerGateway}))
	r.settle()
	r.requireProblem(infrav1.ReadyCondition, infrav1.WaitingForGatewayReason)
	cluster := r.object()
	assert.NotEmpty(t, cluster.Status.Network.APIServerIP)
	assert.Zero(t, cluster.Spec.ControlPlaneEndpoint)
	assert.Nil(t, cluster.Status.Initialization.Provisioned)

	conditions.Set(cluster, controller.True(infrav1.GatewayRouteReadyCondition, infrav1.ReadyReason, ""))
	require.NoError(t, r.Client.Status().Update(t.Context(), cluster))
	r.requireReady()
}

func TestNothingIsCreatedOnceTheClusterIsDeleting(t *testing.T) {
	r := newRig(t, publicSpec())
	r.pass()
	require.NotEmpty(t, r.writes())
	require.NoError(t, r.Client.Delete(t.Context(), &clusterv1.Cluster{ObjectMeta: memberMeta(key.Name)}))
	r.settle()
	assert.Empty(t, r.writes())
}

func TestTheIdentitysLimitsCoverABroughtNetwork(t *testing.T) {
	r := newRig(t, broughtSpec())
	identity := &infrav1.CapstanIdentity{}
	require.NoError(t, r.Client.Get(t.Context(), client.ObjectKey{Name: "platform"}, identity))
	identity.Spec.AllowedResourceGroups = []string{"prod"}
	require.NoError(t, r.Client.Update(t.Context(), identity))
	r.settle()
	r.requireProblem(infrav1.ReadyCondition, infrav1.IdentityNotAllowedReason, "resource group hub")
	assert.Empty(t, r.requests(false))
}
