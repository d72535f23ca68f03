package azuresim

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPeeringsConnectAndDisconnect(t *testing.T) {
	w := newNetworkWorld(t, Options{})
	hubID, twinID := idOf(typeVNet, "hub"), idOf(typeVNet, "twin")
	w.put(hubID, `{"location": "eastus", "properties": {"addressSpace": {"addressPrefixes": ["127.2.0.0/16"]}}}`)
	w.put(twinID, baseVNet)
	to := func(id string) string { return `{"properties": {"remoteVirtualNetwork": {"id": "` + id + `"}}}` }
	out, back := vnetID+"/virtualNetworkPeerings/out", hubID+"/virtualNetworkPeerings/back"
	state := func(id string) string { return w.get(id).text(peeringStatePath) }

	w.refused("400 VnetAddressSpacesOverlap", http.MethodPut, out, to(twinID))
	w.refused("400 InvalidResourceReference", http.MethodPut, out, to(hubID+"2"))
	w.put(out, to(hubID))
	require.Equal(t, "Initiated", state(out))
	w.refused("400 AnotherPeeringAlreadyReferencesRemoteVnet", http.MethodPut, out+"2", to(hubID))
	w.put(back, to(vnetID))
	require.Equal(t, []string{"Connected", "Connected"}, []string{state(out), state(back)})

	w.do(http.MethodDelete, out, "")
	require.Equal(t, "Disconnected", state(back))
	w.refused("400 RemotePeeringIsDisconnected", http.MethodPut, out, to(hubID))
	w.do(http.MethodDelete, back, "")
	w.put(back, to(vnetID))
	w.put(out, to(hubID))
	w.do(http.MethodDelete, hubID, "")
	require.Equal(t, "Disconnected", state(out))
	w.put(subnetID, nodesSubnet)
}

func TestRoutesAreChecked(t *testing.T) {
	w := newWorld(t, Options{})
	routes := idOf(typeRouteTable, "table") + "/routes/"
	w.put(idOf(typeRouteTable, "table"), `{"location": "westeurope"}`)
	via := func(hop string) string {
		return `{"properties": {"addressPrefix": "0.0.0.0/0", "nextHopType": "` + hop + `"}}`
	}
	w.refused("400 InvalidRequestFormat", http.MethodPut, routes+"out", via("VirtualAppliance"))
	w.put(routes+"out", via("Internet"))
	w.refused("400 RouteConflict", http.MethodPut, routes+"again", via("None"))
}

func TestAPrivateLinkServiceHoldsItsLoadBalancer(t *testing.T) {
	w := newNetworkWorld(t, Options{})
	w.behave(Behaviour{DeleteBackendPoolsInUse: true})
	inSubnet := `"properties": {"subnet": {"id": "` + subnetID + `"}}`
	w.put(balancerID, `{"location": "westeurope", "sku": {"name": "Standard"}, "properties": {"frontendIPConfigurations": [{"name": "front", `+inSubnet+`}]}}`)
	serviceID, service := idOf(typePrivateLink, "service"), `{"location": "westeurope", "properties": {"ipConfigurations": [{"name": "nat", `+inSubnet+`}],
		"loadBalancerFrontendIpConfigurations": [{"id": "`+balancerID+`/frontendIPConfigurations/front"}]}}`
	w.refused("400 PrivateLinkServiceCannotBeCreatedInSubnetThatHasNetworkPoliciesEnabled", http.MethodPut, serviceID, service)
	w.put(subnetID, merged(nodesSubnet, `{"properties": {"privateLinkServiceNetworkPolicies": "Disabled"}}`))
	w.put(serviceID, service)
	w.put(serviceID+"/privateEndpointConnections/one", `{"properties": {}}`)

	w.refused("400 CannotDeleteLoadBalancerWithPrivateLinkService", http.MethodDelete, balancerID, "")
	w.refused("400 PrivateLinkServiceWithPrivateEndpointConnectionsCannotBeDeleted", http.MethodDelete, serviceID, "")
	for _, id := range []string{serviceID + "/privateEndpointConnections/one", serviceID, balancerID} {
		w.do(http.MethodDelete, id, "")
	}
}
