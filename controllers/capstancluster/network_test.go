package capstancluster

import (
	"net/http"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
)

const (
	balancerID        = networkID + "/loadBalancers/prod-apiserver"
	controlPlaneNSGID = networkID + "/networkSecurityGroups/prod-control-plane"
	nodeNSGID         = networkID + "/networkSecurityGroups/prod-nodes"
	zoneID            = networkID + "/privateDnsZones/prod.capstan.internal"
	hubID             = groupsID + "hub/providers/Microsoft.Network/virtualNetworks/hub"
)

func broughtSpec() infrav1.CapstanClusterSpec {
	spec := vmSpec(infrav1.APIServer{Type: infrav1.APIServerInternal})
	spec.Network = &infrav1.Network{Existing: &infrav1.ExistingNetwork{NodeSubnetID: hubID + "/subnets/Workers"}}
	return spec
}

func (r *rig) putHub(location string) {
	r.put(groupsID+"hub", `{"location": "westeurope"}`)
	r.put(hubID, `{"location": "`+location+`", "properties": {"addressSpace": {"addressPrefixes": ["10.9.0.0/16"]},
		"subnets": [{"name": "workers", "properties": {"addressPrefix": "10.9.1.0/24"}}]}}`)
}

func TestAPublicClusterOpensOnlyItsAPIServerAndHasEgress(t *testing.T) {
	r := newRig(t, publicSpec())
	r.requireReady()

	cluster := r.object()
	assert.Equal(t, clusterv1.APIEndpoint{Host: cluster.Status.Network.APIServerIP, Port: 6443}, cluster.Spec.ControlPlaneEndpoint)
	assert.JSONEq(t, `"`+cluster.Status.Network.APIServerIP+`"`, r.field(networkID+"/publicIPAddresses/prod-apiserver", "properties", "ipAddress"))
	assert.JSONEq(t, `["1","2","3"]`, r.field(networkID+"/publicIPAddresses/prod-apiserver", "zones"))
	assert.JSONEq(t, `"/readyz"`, r.field(balancerID+"/probes/apiserver", "properties", "requestPath"))
	assert.JSONEq(t, `"Https"`, r.field(balancerID+"/probes/apiserver", "properties", "protocol"))
	assert.NotEmpty(t, r.read(cluster.Status.Network.APIServerBackendPoolID))

	for _, subnet := range []infrav1.SubnetStatus{cluster.Status.Network.ControlPlaneSubnet, cluster.Status.Network.NodeSubnet} {
		assert.Contains(t, r.field(subnet.ID, "properties", "natGateway"), "prod-egress")
		assert.JSONEq(t, "false", r.field(subnet.ID, "properties", "defaultOutboundAccess"))
		assert.NotEmpty(t, subnet.SecurityGroupID)
	}
	ports := regexp.MustCompile(`"destinationPortRange":"([^"]*)"`)
	assert.Equal(t, []string{`"destinationPortRange":"6443"`}, ports.FindAllString(r.field(controlPlaneNSGID, "properties", "securityRules"), -1))
	assert.Empty(t, ports.FindAllString(r.field(nodeNSGID, "properties", "securityRules"), -1))
}

func TestAllowedCIDRsAdmitTheClustersOwnEgress(t *testing.T) {
	r := newRig(t, publicSpec())
	r.requireReady()
	rule := controlPlaneNSGID + "/securityRules/capstan-apiserver"

	r.edit(func(spec *infrav1.CapstanClusterSpec) {
		spec.APIServer.AllowedCIDRs = []infrav1.CIDR{"203.0.113.0/24", "203.0.113.9/32"}
	})
	r.requireReady()
	assert.JSONEq(t, `["`+r.object().Status.Network.EgressIP+`/32", "203.0.113.0/24"]`, r.field(rule, "properties", "sourceAddressPrefixes"))

	r.edit(func(spec *infrav1.CapstanClusterSpec) { spec.APIServer.AllowedCIDRs = nil })
	r.requireReady()
	assert.JSONEq(t, `"*"`, r.field(rule, "properties", "sourceAddressPrefix"))
}

func TestWhatOthersAddSurvivesOurWrites(t *testing.T) {
	r := newRig(t, allSpecs()["restricted"])
	r.requireReady()
	theirs := []string{nodeNSGID + "/securityRules/k8s-azure-lb_allow", balancerID + "/backendAddressPools/theirs", vnetID + "/subnets/bastion"}
	r.put(theirs[0], `{"properties": {"priority": 500, "direction": "Inbound", "access": "Allow", "protocol": "Tcp",
		"sourceAddressPrefix": "Internet", "sourcePortRange": "*", "destinationAddressPrefix": "*", "destinationPortRange": "8443"}}`)
	r.put(theirs[1], `{"properties": {}}`)
	r.put(theirs[2], `{"properties": {"addressPrefix": "10.1.1.0/26"}}`)
	r.writes()
	r.later()
	require.Empty(t, r.writes())

	r.edit(func(spec *infrav1.CapstanClusterSpec) {
		spec.Tags = infrav1.Tags{"touches": "everything"}
		spec.Network.Managed.NodeSubnet.SecurityRules = []infrav1.SecurityRule{{Name: "web", Priority: 300, Sources: []string{"*"}}}
	})
	r.requireReady()
	assert.ElementsMatch(t, prefixed("PUT", publicResources...), r.writes())
	for _, id := range theirs {
		assert.NotEmpty(t, r.read(id))
	}
	assert.JSONEq(t, "300", r.field(nodeNSGID+"/securityRules/capstan-rule-web", "properties", "priority"))
	assert.NotContains(t, r.field(nodeNSGID, "properties", "securityRules"), "no-smtp")
}

func TestARuleAddedBetweenOurReadAndOurWriteSurvives(t *testing.T) {
	r := newRig(t, publicSpec())
	r.requireReady()
	theirs := nodeNSGID + "/securityRules/late"
	r.beforeWrite(nodeNSGID, func() {
		r.put(theirs, `{"properties": {"priority": 501, "direction": "Inbound", "access": "Deny", "protocol": "*",
			"sourceAddressPrefix": "*", "sourcePortRange": "*", "destinationAddressPrefix": "*", "destinationPortRange": "23"}}`)
	})
	r.edit(func(spec *infrav1.CapstanClusterSpec) { spec.Tags = infrav1.Tags{"team": "payments"} })
	r.requireReady()

	sent := r.sim.Requests(azuresim.Filter{Caller: "manager", Method: http.MethodPut, Path: regexp.MustCompile("prod-nodes$"), Last: 2})
	assert.Equal(t, http.StatusPreconditionFailed, sent[0].Status)
	assert.NotEmpty(t, r.read(theirs))
	assert.Contains(t, r.field(nodeNSGID, "tags"), "payments")
}

func TestMissingInfrastructureIsMadeAgain(t *testing.T) {
	r := newRig(t, vmSpec(infrav1.APIServer{Type: infrav1.APIServerInternal}))
	r.requireReady()
	before, existing := r.object(), r.existing()

	r.admin(http.MethodDelete, vnetID+"/subnets/nodes", "")
	r.admin(http.MethodDelete, nodeNSGID, "")
	r.later()
	r.requireReady()
	assert.Contains(t, r.field(vnetID+"/subnets/nodes", "properties", "networkSecurityGroup"), "prod-nodes")

	r.admin(http.MethodDelete, groupID, "")
	r.later()
	r.requireReady()
	assert.Equal(t, existing, r.existing())
	assert.Equal(t, before.Spec.ControlPlaneEndpoint.Host, r.object().Status.Network.APIServerIP)
}

func TestANewPublicAddressIsReportedAndTheEndpointKept(t *testing.T) {
	r := newRig(t, publicSpec())
	r.requireReady()
	endpoint := r.object().Spec.ControlPlaneEndpoint

	r.admin(http.MethodDelete, balancerID, "")
	r.admin(http.MethodDelete, networkID+"/publicIPAddresses/prod-apiserver", "")
	r.later()
	r.requireProblem(infrav1.ReadyCondition, infrav1.InfrastructureDiffersReason, endpoint.Host, r.object().Status.Network.APIServerIP)
	assert.Equal(t, endpoint, r.object().Spec.ControlPlaneEndpoint)
}

func TestADifferenceIsReportedWithBothValuesAndNothingIsDeleted(t *testing.T) {
	r := newRig(t, publicSpec())
	r.requireReady()
	r.set(vnetID+"/subnets/nodes", `"10.1.64.0/24"`, "properties", "addressPrefix")
	r.writes()
	r.later()
	r.requireProblem(infrav1.NetworkReadyCondition, infrav1.InfrastructureDiffersReason, "10.1.64.0/24", "10.1.128.0/17")
	assert.Empty(t, r.writes())
}

func TestABroughtNetworkIsOnlyRead(t *testing.T) {
	r := newRig(t, broughtSpec())
	r.settle()
	r.requireProblem(infrav1.ReadyCondition, infrav1.SubnetNotFoundReason, "subnets/Workers")

	r.putHub("westeurope")
	r.requireReady()
	network := r.object().Status.Network
	assert.Equal(t, hubID+"/subnets/Workers", network.NodeSubnet.ID)
	assert.Equal(t, network.NodeSubnet, network.ControlPlaneSubnet)
	assert.Regexp(t, `^10\.9\.1\.`, r.object().Spec.ControlPlaneEndpoint.Host)

	r.delete()
	r.requireGone("resourcegroups/hub", "virtualnetworks/hub")
	assert.Equal(t, []string{
		"PUT resourcegroups/prod", "PUT loadbalancers/prod-apiserver", "DELETE loadbalancers/prod-apiserver", "DELETE resourcegroups/prod",
	}, r.writes())
}

func TestABroughtNetworkInAnotherRegionIsReported(t *testing.T) {
	r := newRig(t, broughtSpec())
	r.putHub("eastus")
	r.settle()
	r.requireProblem(infrav1.ReadyCondition, infrav1.InfrastructureDiffersReason, "eastus", "westeurope")
}

func TestAPrivateClusterGetsADNSNameInEveryListedNetwork(t *testing.T) {
	r := newRig(t, privateSpec())
	r.putHub("eastus")
	r.requireReady()
	cluster := r.object()
	assert.Equal(t, clusterv1.APIEndpoint{Host: "apiserver.prod.capstan.internal", Port: 6443}, cluster.Spec.ControlPlaneEndpoint)
	assert.JSONEq(t, `[{"ipv4Address": "`+cluster.Status.Network.APIServerIP+`"}]`, r.field(zoneID+"/A/apiserver", "properties", "aRecords"))
	links := func() string { return r.field(zoneID+"/virtualNetworkLinks", "value") }
	assert.Contains(t, links(), "prod-vnet")

	r.edit(func(spec *infrav1.CapstanClusterSpec) {
		spec.APIServer.PrivateDNS.AdditionalVirtualNetworkIDs = []string{hubID}
	})
	r.requireReady()
	assert.Contains(t, links(), "virtualNetworks/hub")

	r.edit(func(spec *infrav1.CapstanClusterSpec) { spec.APIServer.PrivateDNS.AdditionalVirtualNetworkIDs = nil })
	r.requireReady()
	assert.NotContains(t, links(), "virtualNetworks/hub")
	assert.Contains(t, links(), "prod-vnet")
}

func TestAnEndpointOfTheUsersOwnIsKept(t *testing.T) {
	spec := vmSpec(infrav1.APIServer{Type: infrav1.APIServerPublic, Port: 443})
	spec.ControlPlaneEndpoint.Host = "api.prod.example"
	r := newRig(t, spec)
	r.requireReady()
	assert.Equal(t, clusterv1.APIEndpoint{Host: "api.prod.example", Port: 443}, r.object().Spec.ControlPlaneEndpoint)
	assert.JSONEq(t, "443", r.field(balancerID+"/loadBalancingRules/apiserver", "properties", "frontendPort"))
	assert.JSONEq(t, "6443", r.field(balancerID+"/loadBalancingRules/apiserver", "properties", "backendPort"))
}
