package azuresim

import (
	"fmt"
	"net/http"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	baseVNet     = `{"location": "westeurope", "properties": {"addressSpace": {"addressPrefixes": ["127.1.0.0/16"]}}}`
	basePublicIP = `{"location": "westeurope", "sku": {"name": "Standard"}, "properties": {"publicIPAllocationMethod": "Static"}}`
	nodesSubnet  = `{"properties": {"addressPrefix": "127.1.0.0/29"}}`
)

var (
	vnetID, subnetID      = idOf(typeVNet, "vnet"), vnetID + "/subnets/nodes"
	securityGroupID       = idOf(typeSecurityGroup, "nsg")
	natID, publicIPID     = idOf(typeNATGateway, "nat"), idOf(typePublicIP, "ip")
	balancerID, backendID = idOf(typeLoadBalancer, "lb"), balancerID + "/backendAddressPools/api"
	nicID                 = idOf(typeNIC, "nic")
)

func newNetworkWorld(t *testing.T, options Options) *world {
	t.Helper()
	w := newWorld(t, options)
	w.put(vnetID, baseVNet)
	w.put(subnetID, nodesSubnet)
	return w
}

func nicWith(properties string) string {
	configuration := merged(`{"subnet": {"id": "`+subnetID+`"}}`, `{`+properties+`}`)
	return `{"location": "westeurope", "properties": {"ipConfigurations": [{"name": "main", "properties": ` + configuration + `}]}}`
}

func balancerOn(port int) string {
	return fmt.Sprintf(`{"location": "westeurope", "sku": {"name": "Standard"}, "properties": {
		"frontendIPConfigurations": [{"name": "front", "properties": {"publicIPAddress": {"id": %[1]q}}}],
		"backendAddressPools": [{"name": "api"}],
		"loadBalancingRules": [{"name": "api", "properties": {"protocol": "Tcp", "frontendPort": %[3]d,
			"frontendIPConfiguration": {"id": "%[2]s/frontendIPConfigurations/front"}, "backendAddressPool": {"id": "%[2]s/backendAddressPools/api"}}}]}}`,
		publicIPID, balancerID, port)
}

func behindBalancer() string {
	return nicWith(`"loadBalancerBackendAddressPools": [{"id": "` + backendID + `"}]`)
}

func TestVirtualNetworkWrites(t *testing.T) {
	w := newWorld(t, Options{})
	created := w.put(vnetID, baseVNet)
	require.Equal(t, "Updating", created.body.text(statePath))
	require.Equal(t, "1", created.header.Get("Retry-After"))
	require.Equal(t, document{"status": "Succeeded"}, w.outcome(created))
	require.Regexp(t, `^W/".+"$`, created.body.text("etag"))
	w.refused("412 PreconditionFailed", http.MethodPut, vnetID, baseVNet, "If-Match", created.body.text("etag"))
	w.refused("412 PreconditionFailed", http.MethodPut, vnetID, baseVNet, "If-None-Match", "*")
	require.Equal(t, http.StatusCreated, w.send(http.MethodPut, subnetID, nodesSubnet, "If-None-Match", "*").status)
	w.settle()

	for prefix, want := range map[string]string{
		"127.1.0.0/24": "400 NetcfgSubnetRangesOverlap", "127.2.0.0/24": "400 NetcfgSubnetRangeOutsideVnet", "127.1.1.1/24": "400 InvalidCIDRNotation",
	} {
		w.refused(want, http.MethodPut, vnetID+"/subnets/other", `{"properties": {"addressPrefix": "`+prefix+`"}}`)
	}
	w.behave(Behaviour{OmittedSubnetsKept: true})
	w.put(vnetID, baseVNet)
	require.True(t, w.holds(subnetID))
	w.behave(Behaviour{})
	w.put(vnetID, baseVNet)
	w.refused("404 NotFound", http.MethodGet, subnetID, "")

	w.do(http.MethodDelete, vnetID, "")
	w.refused("404 ResourceNotFound", http.MethodDelete, subnetID, "")
}

func TestUnfinishedNetworkWritesBlockOthers(t *testing.T) {
	w := newNetworkWorld(t, Options{})
	guarded := merged(nodesSubnet, `{"properties": {"networkSecurityGroup": {"id": "`+securityGroupID+`"}}}`)
	w.refused("400 InvalidResourceReference", http.MethodPut, subnetID, guarded)

	release := w.fault(Fault{Method: "PUT", Path: "nsg$", Effect: Hold})
	w.put(securityGroupID, inRegion)
	early := w.refused("429 RetryableError", http.MethodPut, subnetID, guarded)
	require.Equal(t, "ReferencedResourceNotProvisioned", early.body.objects("error.details")[0].text("code"))
	release()

	w.fault(Fault{Method: "PUT", Path: "nodes$", Effect: Hold})
	w.put(subnetID, guarded)
	require.Equal(t, "Updating", w.get(subnetID).text(statePath))
	w.refused("409 AnotherOperationInProgress", http.MethodPut, vnetID+"/subnets/other", `{"properties": {"addressPrefix": "127.1.1.0/24"}}`)
}

func TestWhatIsInUseCannotBeDeleted(t *testing.T) {
	w := newNetworkWorld(t, Options{})
	routesID, egressID := idOf(typeRouteTable, "routes"), idOf(typePublicIP, "egress")
	w.put(securityGroupID, inRegion)
	w.put(routesID, inRegion)
	w.put(egressID, basePublicIP)
	w.put(publicIPID, basePublicIP)
	w.put(natID, merged(inRegion, `{"sku": {"name": "Standard"}, "properties": {"publicIpAddresses": [{"id": "`+egressID+`"}]}}`))
	w.put(subnetID, merged(nodesSubnet, fmt.Sprintf(`{"properties": {"networkSecurityGroup": {"id": %q}, "natGateway": {"id": %q}, "routeTable": {"id": %q}}}`,
		securityGroupID, natID, routesID)))
	w.put(balancerID, balancerOn(6443))
	w.put(nicID, behindBalancer())

	for id, code := range map[string]string{
		vnetID: "InUseSubnetCannotBeDeleted", subnetID: "InUseSubnetCannotBeDeleted",
		securityGroupID: "InUseNetworkSecurityGroupCannotBeDeleted", routesID: "InUseRouteTableCannotBeDeleted",
		natID: "CannotDeleteNatGatewayAssociatedToSubnet", egressID: "PublicIPAddressCannotBeDeleted",
		publicIPID: "PublicIPAddressCannotBeDeleted", balancerID: "LoadBalancerBackendAddressPoolInUse",
	} {
		w.refused("400 "+code, http.MethodDelete, id, "")
	}
	w.refused("400 InUseSubnetCannotBeDeleted", http.MethodPut, vnetID, baseVNet)
	require.Equal(t, subnetID, w.get(securityGroupID).objects("properties.subnets")[0].text("id"))

	// What a GET returns, back links included, can be sent again and pins nothing.
	for _, id := range []string{vnetID, securityGroupID, natID, egressID, balancerID, nicID} {
		w.put(id, string(w.send(http.MethodGet, id, "").raw))
	}
	w.behave(Behaviour{DeleteBackendPoolsInUse: true})
	w.do(http.MethodDelete, balancerID, "")
	require.Empty(t, w.get(nicID).objects(ipConfigsPath)[0].objects(nicPoolsPath))
	for _, id := range []string{nicID, publicIPID, subnetID, vnetID, natID, egressID, securityGroupID, routesID} {
		w.do(http.MethodDelete, id, "")
	}
	require.Equal(t, []string{groupID}, w.ResourceIDs())
}

func TestAddresses(t *testing.T) {
	w := newNetworkWorld(t, Options{})
	public := w.put(publicIPID, basePublicIP).body.text("properties.ipAddress")
	require.True(t, netip.MustParseAddr(public).IsLoopback())
	require.Equal(t, public, w.put(publicIPID, basePublicIP).body.text("properties.ipAddress"))
	w.behave(Behaviour{DocumentationAddresses: true})
	require.Regexp(t, `^203\.0\.113\.`, w.put(publicIPID+"2", basePublicIP).body.text("properties.ipAddress"))

	for i, want := range []string{"127.1.0.4", "127.1.0.5", "127.1.0.6"} {
		nic := w.put(fmt.Sprint(nicID, i), nicWith(""))
		require.Equal(t, "Succeeded", nic.body.text(statePath))
		require.Equal(t, "Succeeded", w.outcome(nic).text("status"))
		require.Equal(t, want, nic.body.objects(ipConfigsPath)[0].text(privateIPPath))
	}
	w.refused("400 SubnetIsFull", http.MethodPut, nicID, nicWith(""))
	for ip, code := range map[string]string{"127.1.0.4": "InUse", "127.1.0.1": "InReservedRange", "127.1.1.4": "NotInSubnet"} {
		w.refused("400 PrivateIPAddress"+code, http.MethodPut, nicID, nicWith(`"privateIPAllocationMethod": "Static", "privateIPAddress": "`+ip+`"`))
	}
}

func TestSecurityRulesAreReplacedByTheirGroupsPUT(t *testing.T) {
	w := newWorld(t, Options{})
	const rule = `{"properties": {"priority": 500, "access": "Allow", "direction": "Inbound", "protocol": "Tcp",
		"sourcePortRange": "*", "destinationPortRanges": ["443"], "sourceAddressPrefix": "*", "destinationAddressPrefix": "*"}}`
	w.put(securityGroupID, inRegion)
	w.put(securityGroupID+"/securityRules/web", rule)
	w.refused("400 SecurityRuleConflict", http.MethodPut, securityGroupID+"/securityRules/twin", rule)
	require.Equal(t, []string{"web"}, namesIn(w.get(securityGroupID+"/securityRules").objects("value")))
	require.Empty(t, w.put(securityGroupID, inRegion).body.objects("properties.securityRules"))
}

func TestPrivateDNS(t *testing.T) {
	w := newNetworkWorld(t, Options{})
	zoneID := idOf(typeDNSZone, "cluster.internal")
	linkID := zoneID + "/virtualNetworkLinks/link"
	w.refused("400 LocationNotAvailableForResourceType", http.MethodPut, zoneID, inRegion)
	w.put(zoneID, `{"location": "global"}`)
	w.put(linkID, `{"location": "global", "properties": {"registrationEnabled": false, "virtualNetwork": {"id": "`+vnetID+`"}}}`)
	record := w.put(zoneID+"/A/api", `{"properties": {"ttl": 60, "aRecords": [{"ipv4Address": "127.1.0.4"}]}}`)
	require.Equal(t, "api.cluster.internal.", record.body.text("properties.fqdn"))

	w.refused("409 CannotDeleteResource", http.MethodDelete, zoneID, "")
	w.do(http.MethodDelete, linkID, "")
	w.do(http.MethodDelete, zoneID, "")
	require.False(t, w.holds(zoneID+"/A/api"))
}
