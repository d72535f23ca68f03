package capstancluster

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/plan"
	"github.com/capstan-provider/capstan/test/azuresim"
)

const (
	hubNetworkID = groupsID + "hub/providers/Microsoft.Network"
	corpZoneID   = hubNetworkID + "/privateDnsZones/corp.internal"
	hubTableID   = hubNetworkID + "/routeTables/spokes"
	hubNSGID     = hubNetworkID + "/networkSecurityGroups/workers"
	tableID      = networkID + "/routeTables/prod-routes"
)

var (
	hubResources = []string{"resourcegroups/hub", "virtualnetworks/hub"}
	toFirewall   = infrav1.Route{Name: "out", AddressPrefix: "0.0.0.0/0", NextHopType: "VirtualAppliance", NextHopIPAddress: "10.9.0.4"}
)

func managedSpec(serverType infrav1.APIServerType, managed infrav1.ManagedNetwork) infrav1.CapstanClusterSpec {
	spec := vmSpec(infrav1.APIServer{Type: serverType})
	spec.Network = &infrav1.Network{Managed: &managed}
	return spec
}

func routedSpec() infrav1.CapstanClusterSpec {
	return managedSpec(infrav1.APIServerInternal, infrav1.ManagedNetwork{
		NATGateway: infrav1.NATGateway{Enabled: new(false)}, RouteTable: &infrav1.RouteTable{Routes: []infrav1.Route{toFirewall}},
	})
}

func peeredSpec(ids ...string) infrav1.CapstanClusterSpec {
	return managedSpec(infrav1.APIServerInternal, infrav1.ManagedNetwork{Peering: infrav1.Peering{VirtualNetworkIDs: ids}})
}

func sharedZoneSpec() infrav1.CapstanClusterSpec {
	return vmSpec(infrav1.APIServer{Type: infrav1.APIServerInternal, PrivateDNS: &infrav1.PrivateDNS{
		ZoneID: corpZoneID, RecordName: "api.prod", AdditionalVirtualNetworkIDs: []string{hubID},
	}})
}

// inside names the children of a resource in Azure.
func (r *rig) inside(id string) (names []string) {
	for _, child := range r.sim.ResourceIDs() {
		if strings.HasPrefix(child, id+"/") {
			names = append(names, shortName(child))
		}
	}
	return names
}

// peerings gives the state of a network's peerings, by the name of the remote network.
func (r *rig) peerings(id string) map[string]string {
	var found []struct {
		Properties struct {
			PeeringState         string
			RemoteVirtualNetwork struct{ ID string }
		}
	}
	require.NoError(r, json.Unmarshal([]byte(r.field(id, "properties", "virtualNetworkPeerings")), &found))
	states := map[string]string{}
	for _, peering := range found {
		states[path.Base(peering.Properties.RemoteVirtualNetwork.ID)] = peering.Properties.PeeringState
	}
	return states
}

func (r *rig) requireConnected() {
	r.Helper()
	r.later()
	r.requireReady()
	require.Equal(r, "Connected", r.peerings(vnetID)["hub"])
	require.Equal(r, map[string]string{"prod-vnet": "Connected"}, r.peerings(hubID))
	require.False(r, conditions.Has(r.object(), infrav1.PeeringIncompleteCondition))
}

func (r *rig) putPeering(from, to string) {
	r.put(from+"/virtualNetworkPeerings/theirs", `{"properties": {"remoteVirtualNetwork": {"id": "`+to+`"}}}`)
}

func (r *rig) deletePeerings(id string) {
	for _, child := range r.sim.ResourceIDs() {
		if strings.HasPrefix(child, id+"/virtualNetworkPeerings/") {
			r.admin(http.MethodDelete, child, "")
		}
	}
}

func (r *rig) limitTo(groups ...string) {
	identity := &infrav1.CapstanIdentity{}
	require.NoError(r, r.Client.Get(r.Context(), client.ObjectKey{Name: "platform"}, identity))
	identity.Spec.AllowedResourceGroups = groups
	require.NoError(r, r.Client.Update(r.Context(), identity))
}

// preview words what a plan says, such as "create virtualnetworkpeerings", and shows that it wrote nothing.
func (r *rig) preview() (lines []string) {
	r.Helper()
	acct, err := r.Accounts.For(r.Context(), key.Namespace, key.Name)
	require.NoError(r, err)
	r.writes()
	changes, err := Preview(r.Context(), acct, &clusterv1.Cluster{ObjectMeta: memberMeta(key.Name)}, nil)
	require.NoError(r, err)
	require.Empty(r, r.writes())
	for _, change := range changes {
		require.NotEqual(r, plan.Refuse, change.Action, change.Reason)
		lines = append(lines, fmt.Sprint(change.Action, " ", path.Dir(shortName(change.Resource))))
	}
	return lines
}

func TestPeeringsAreMadeBothWaysAndRemovedOnEditAndInTeardown(t *testing.T) {
	const farGroup = "/subscriptions/0a0b0c0d-0000-4000-8000-00000000000f/resourceGroups/far"
	const farID = farGroup + "/providers/Microsoft.Network/virtualNetworks/far"
	r := newRig(t, peeredSpec(hubID, strings.ToUpper(hubID), farID))
	r.putHub("eastus")
	r.put(farGroup, `{"location": "eastus"}`)
	r.put(farID, `{"location": "eastus", "properties": {"addressSpace": {"addressPrefixes": ["10.8.0.0/16"]}}}`)
	r.requireConnected()
	assert.Equal(t, map[string]string{"prod-vnet": "Connected"}, r.peerings(farID))

	r.later()
	r.requests(false)
	r.later()
	assert.NotRegexp(t, "peerings|PUT", r.requests(false), "at rest they cost no call")

	r.edit(func(spec *infrav1.CapstanClusterSpec) {
		spec.Network.Managed.Peering.VirtualNetworkIDs = []string{hubID}
	})
	assert.Equal(t, []string{"delete virtualnetworkpeerings", "delete virtualnetworkpeerings"}, r.preview())
	r.edit(func(spec *infrav1.CapstanClusterSpec) { spec.Tags = infrav1.Tags{"rewrites": "the network"} })
	r.requireConnected()
	assert.Empty(t, r.peerings(farID))
	assert.Len(t, r.peerings(vnetID), 1)

	r.delete()
	r.requireGone(append(hubResources, "resourcegroups/far", "virtualnetworks/far")...)
	assert.Empty(t, r.peerings(hubID))
	for _, request := range r.sim.Requests(azuresim.Filter{Writes: true}) {
		assert.Less(t, request.Status, http.StatusBadRequest, "%s %s: %s", request.Method, request.URL, request.Code)
	}
}

func TestAPeeringThatLostAHalfIsMadeAgain(t *testing.T) {
	r := newRig(t, peeredSpec(hubID))
	r.putHub("westeurope")
	r.requireConnected()
	for _, id := range []string{hubID, vnetID} {
		r.deletePeerings(id)
		r.requireConnected()
	}
	r.admin(http.MethodDelete, groupID, "")
	r.requireConnected()

	r.admin(http.MethodDelete, groupID, "")
	r.delete()
	r.requireGone(hubResources...)
	assert.Empty(t, r.peerings(hubID))
}

func TestAHalfThatTheIdentityMayNotMakeIsReported(t *testing.T) {
	for _, methods := range []string{"PUT|DELETE", "GET|PUT|DELETE"} {
		t.Run(methods, func(t *testing.T) {
			r := newRig(t, peeredSpec(hubID))
			r.putHub("westeurope")
			r.fault(azuresim.Fault{Method: methods, Path: "/resourceGroups/hub/", Effect: azuresim.Reject, Status: http.StatusForbidden, Code: "AuthorizationFailed"})
			r.requireReady()
			r.requireProblem(infrav1.PeeringIncompleteCondition, infrav1.PeeringNotPermittedReason,
				"az network vnet peering create", "--resource-group 'hub' --vnet-name hub", "--remote-vnet '"+vnetID+"'")
			assert.Equal(t, map[string]string{"hub": "Initiated"}, r.peerings(vnetID))

			r.putPeering(hubID, vnetID)
			r.requireConnected()
			r.delete()
			r.requireGone(hubResources...)
			assert.Equal(t, map[string]string{"prod-vnet": "Disconnected"}, r.peerings(hubID))
		})
	}
}

func TestWithNoRightsOnThePeerBothHalvesAreReported(t *testing.T) {
	r := newRig(t, peeredSpec(hubID))
	r.putHub("westeurope")
	r.sim.SetPrincipal(azuresim.Principal{TenantID: tenantID, ClientID: clientID, Secret: "right", Scopes: []string{groupID}})
	r.put(groupID, `{"location": "westeurope"}`)
	r.requireReady()
	r.requireProblem(infrav1.PeeringIncompleteCondition, infrav1.PeeringNotPermittedReason, "LinkedAuthorizationFailed", "--vnet-name prod-vnet", "--vnet-name hub")
}

func TestSomebodyElsesPeeringIsUsedAndNeverRemoved(t *testing.T) {
	r := newRig(t, peeredSpec())
	r.putHub("westeurope")
	r.requireReady()
	r.putPeering(vnetID, hubID)
	r.putPeering(hubID, vnetID)
	r.writes()
	for _, ids := range [][]string{{hubID}, nil, {hubID}} {
		r.edit(func(spec *infrav1.CapstanClusterSpec) { spec.Network.Managed.Peering.VirtualNetworkIDs = ids })
		r.requireConnected()
	}
	r.deletePeerings(vnetID)
	r.later()
	r.requireProblem(infrav1.PeeringIncompleteCondition, infrav1.PeeringNotPermittedReason, "is disconnected", "peering delete", "--name theirs")
	assert.Empty(t, r.writes())

	r.delete()
	r.requireGone(hubResources...)
	assert.Len(t, r.peerings(hubID), 1)
}

func TestAPeerWithTheSameRangeIsReportedAndStopsNoOther(t *testing.T) {
	twinID := hubNetworkID + "/virtualNetworks/twin"
	r := newRig(t, peeredSpec(twinID, hubID))
	r.putHub("westeurope")
	r.put(twinID, `{"location": "westeurope", "properties": {"addressSpace": {"addressPrefixes": ["10.1.0.0/16"]}}}`)
	r.settle()
	r.later()
	r.requireProblem(infrav1.NetworkReadyCondition, infrav1.AzureRefusedReason, "twin", "VnetAddressSpacesOverlap")
	assert.Equal(t, map[string]string{"hub": "Connected"}, r.peerings(vnetID))
}

func TestRoutesReplaceTheNATGatewayAndChangeInPlace(t *testing.T) {
	r := newRig(t, routedSpec())
	assert.Contains(t, r.preview(), "create routetables")
	r.requireReady()
	assert.NotRegexp(t, "egress", r.existing())
	status := r.object().Status.Network
	assert.Equal(t, []string{tableID, tableID}, []string{status.NodeSubnet.RouteTableID, status.ControlPlaneSubnet.RouteTableID})
	assert.JSONEq(t, `"10.9.0.4"`, r.field(tableID+"/routes/capstan-out", "properties", "nextHopIpAddress"))
	r.put(tableID+"/routes/theirs", `{"properties": {"addressPrefix": "192.168.0.0/24", "nextHopType": "None"}}`)

	setRoutes := func(routes ...infrav1.Route) {
		r.writes()
		r.edit(func(spec *infrav1.CapstanClusterSpec) { spec.Network.Managed.RouteTable.Routes = routes })
		r.requireReady()
		assert.Equal(t, []string{"PUT routetables/prod-routes"}, r.writes())
	}
	setRoutes(infrav1.Route{Name: "out", AddressPrefix: "0.0.0.0/0", NextHopType: "VirtualNetworkGateway"})
	assert.NotContains(t, r.field(tableID, "properties"), "10.9.0.4")
	setRoutes()
	assert.Equal(t, []string{"routes/theirs"}, r.inside(tableID))
}

func TestAnExistingRouteTableIsAttachedAndOnlyRead(t *testing.T) {
	r := newRig(t, managedSpec(infrav1.APIServerPublic, infrav1.ManagedNetwork{}))
	r.putHub("westeurope")
	r.requireReady()
	r.edit(func(spec *infrav1.CapstanClusterSpec) {
		spec.Network.Managed.RouteTable = &infrav1.RouteTable{ID: hubTableID}
	})
	r.settle()
	r.requireProblem(infrav1.ReadyCondition, infrav1.RouteTableNotFoundReason, hubTableID)

	route := func(prefix string) {
		r.put(hubTableID, `{"location": "westeurope", "properties": {"routes": [{"name": "firewall", "properties":
			{"addressPrefix": "`+prefix+`", "nextHopType": "VirtualAppliance", "nextHopIpAddress": "10.9.0.4"}}]}}`)
		r.later()
	}
	route("0.0.0.0/0")
	r.requireProblem(infrav1.ReadyCondition, infrav1.ClusterInvalidReason, "replies would be dropped", "route firewall sends 0.0.0.0/0")
	assert.NotContains(t, r.field(vnetID, "properties"), "spokes")

	route("203.0.0.0/8")
	r.requireReady()
	assert.Regexp(t, "prod-egress.*spokes", r.field(vnetID+"/subnets/nodes", "properties"))
	r.edit(func(spec *infrav1.CapstanClusterSpec) { spec.APIServer.AllowedCIDRs = []infrav1.CIDR{"203.0.113.0/24"} })
	r.settle()
	r.requireProblem(infrav1.ReadyCondition, infrav1.ClusterInvalidReason, "sends 203.0.0.0/8")

	r.delete()
	r.requireGone(append(hubResources, "routetables/spokes")...)
	assert.NotRegexp(t, "spokes", r.writes())
}

func (r *rig) putCorpZone() {
	r.putHub("westeurope")
	r.put(corpZoneID, `{"location": "global"}`)
	r.put(corpZoneID+"/A/wiki", `{"properties": {"ttl": 300, "aRecords": [{"ipv4Address": "10.9.1.9"}]}}`)
}

func TestOfAnExistingZoneOnlyTheRecordAndLinksAreOurs(t *testing.T) {
	spec := sharedZoneSpec()
	spec.Tags = infrav1.Tags{"team": "payments", "Cost Center": "7"}
	r := newRig(t, spec)
	r.settle()
	r.requireProblem(infrav1.ReadyCondition, infrav1.DNSZoneNotFoundReason, corpZoneID)

	r.putCorpZone()
	// It is the link of a cluster of the same name under another management cluster.
	r.put(corpZoneID+"/virtualNetworkLinks/capstan-00000000-00000000", `{"location": "global", "tags": {`+ownerTagJSON+`},
		"properties": {"registrationEnabled": false, "virtualNetwork": {"id": "`+hubID+`"}}}`)
	theirs := r.inside(corpZoneID)
	assert.Equal(t, []string{"create a", "create virtualnetworklinks"}, r.preview())
	r.requireReady()
	cluster := r.object()
	assert.Equal(t, "api.prod.corp.internal", cluster.Spec.ControlPlaneEndpoint.Host)
	assert.Contains(t, r.field(corpZoneID+"/A/api.prod", "properties", "aRecords"), cluster.Status.Network.APIServerIP)
	assert.Regexp(t, "(?s)payments.*prod-vnet|prod-vnet.*payments", r.field(corpZoneID+"/virtualNetworkLinks", "value"))
	r.requireProblem(infrav1.AzureDiffersCondition, infrav1.ValueNotKeptReason, "tags left out", "Cost Center")
	assert.Len(t, r.writes(), 2)
	r.later()
	assert.Empty(t, r.writes())

	r.delete()
	r.requireGone(append(hubResources, "privatednszones/corp.internal")...)
	assert.Equal(t, theirs, r.inside(corpZoneID))
	assert.JSONEq(t, "null", r.field(corpZoneID, "tags"))
}

func TestSomebodyElsesRecordIsNeverOverwrittenOrDeleted(t *testing.T) {
	for name, metadata := range map[string]string{"unmarked": "", "a namesake's": ownerTagJSON + `, "capstan-place": "00000000"`} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, sharedZoneSpec())
			r.putCorpZone()
			r.put(corpZoneID+"/A/api.prod", `{"properties": {"ttl": 300, "metadata": {`+metadata+`}, "aRecords": [{"ipv4Address": "10.9.1.8"}]}}`)
			r.settle()
			r.requireProblem(infrav1.ReadyCondition, infrav1.ConflictReason, "A/api.prod", "recordName")
			r.delete()
			r.requireGone(append(hubResources, "privatednszones/corp.internal")...)
			assert.Equal(t, []string{"a/api.prod", "a/wiki"}, r.inside(corpZoneID))
			assert.NotRegexp(t, "api.prod", r.writes())
		})
	}
}

func TestAZoneThatWasNeverWithinReachHoldsNoTeardown(t *testing.T) {
	r := newRig(t, sharedZoneSpec())
	r.fault(azuresim.Fault{Path: "/resourceGroups/hub", Effect: azuresim.Reject, Status: http.StatusForbidden, Code: "AuthorizationFailed"})
	r.settle()
	r.requireProblem(infrav1.ReadyCondition, infrav1.AzureRefusedReason, "private DNS zone")
	r.delete()
	r.requireGone()
}

func TestTheIdentitysLimitsCoverZonesPeersAndRouteTables(t *testing.T) {
	zone := sharedZoneSpec()
	zone.APIServer.PrivateDNS.AdditionalVirtualNetworkIDs = nil
	for name, spec := range map[string]infrav1.CapstanClusterSpec{
		"zone": zone, "peer": peeredSpec(hubID),
		"route table": managedSpec(infrav1.APIServerInternal, infrav1.ManagedNetwork{RouteTable: &infrav1.RouteTable{ID: hubTableID}}),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, spec)
			r.putCorpZone()
			r.put(hubTableID, `{"location": "westeurope"}`)
			theirs := r.existing()
			r.limitTo("prod")
			r.settle()
			r.requireProblem(infrav1.ReadyCondition, infrav1.IdentityNotAllowedReason, "resource group hub")
			assert.Empty(t, r.requests(false))

			r.limitTo()
			r.requireReady()
			r.limitTo("prod")
			before := len(r.sim.Requests(azuresim.Filter{}))
			r.delete()
			r.requireGone(theirs...)
			for _, request := range r.sim.Requests(azuresim.Filter{After: before, Caller: "manager"}) {
				assert.NotContains(t, request.URL, "resourceGroups/hub")
			}
		})
	}
}

func TestASecurityGroupThatAnotherClusterWritesIsReported(t *testing.T) {
	neighbour := func(kind string) func(*rig) {
		return func(r *rig) {
			meta := metav1.ObjectMeta{Namespace: "shop", Name: "live", Labels: map[string]string{clusterv1.ClusterNameLabel: "live"}}
			owner, other := &clusterv1.Cluster{ObjectMeta: meta}, &infrav1.CapstanCluster{ObjectMeta: meta}
			owner.Spec.ControlPlaneRef.Kind = kind
			require.NoError(r, r.Client.Create(r.Context(), owner))
			require.NoError(r, r.Client.Create(r.Context(), other))
			other.Status.Network.NodeSubnet.SecurityGroupID = strings.ToUpper(hubNSGID)
			require.NoError(r, r.Client.Status().Update(r.Context(), other))
		}
	}
	openService := func(r *rig) {
		r.put(hubNSGID+"/securityRules/k8s-azure-lb_allow_IPv4_1", `{"properties": {"priority": 500, "direction": "Inbound", "access": "Allow", "protocol": "Tcp",
			"sourceAddressPrefix": "Internet", "sourcePortRange": "*", "destinationAddressPrefix": "203.0.113.4", "destinationPortRange": "443"}}`)
	}
	for name, test := range map[string]struct {
		arrange func(*rig)
		says    string
	}{
		"another cluster of VMs": {neighbour(hostedKind), "also that of a Cluster in another namespace"},
		"an AKS cluster":         {neighbour(aksKind), ""},
		"another cluster's tag":  {func(r *rig) { r.retag(hubNSGID, `"capstan-cluster": "far/away"`) }, "another cluster's capstan-cluster tag"},
		"rules of no Service":    {openService, "k8s-azure-lb"},
		"our own Service": {func(r *rig) {
			openService(r)
			r.retag(hubNSGID, ownerTagJSON)
			r.put(networkID+"/loadBalancers/prod-services", `{"location": "westeurope", "sku": {"name": "Standard"}}`)
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, broughtSpec())
			r.putHub("westeurope")
			r.put(hubNSGID, `{"location": "westeurope"}`)
			r.set(hubID+"/subnets/workers", `{"id": "`+hubNSGID+`"}`, "properties", "networkSecurityGroup")
			r.requireReady()
			require.False(t, conditions.Has(r.object(), infrav1.SecurityGroupSharedCondition))

			test.arrange(r)
			r.later()
			r.requireReady()
			require.Equal(t, test.says != "", conditions.Has(r.object(), infrav1.SecurityGroupSharedCondition))
			assert.Contains(t, conditions.GetMessage(r.object(), infrav1.SecurityGroupSharedCondition), test.says)
		})
	}
}

func TestPrivateLinkServicesGoBeforeTheirLoadBalancers(t *testing.T) {
	r := newRig(t, publicSpec())
	r.requireReady()
	r.putServiceBalancers()
	r.set(vnetID+"/subnets/nodes", `"Disabled"`, "properties", "privateLinkServiceNetworkPolicies")
	service := networkID + "/privateLinkServices/pls-shop"
	r.put(service, `{"location": "westeurope", "tags": {`+ownerTagJSON+`}, "properties": {
		"loadBalancerFrontendIpConfigurations": [{"id": "`+networkID+`/loadBalancers/prod-internal/frontendIPConfigurations/service"}],
		"ipConfigurations": [{"name": "nat", "properties": {"subnet": {"id": "`+vnetID+`/subnets/nodes"}}}]}}`)
	for _, name := range []string{"one", "two"} {
		r.put(service+"/privateEndpointConnections/"+name, `{"properties": {}}`)
	}
	r.delete()
	r.requireGone()
	for _, request := range r.sim.Requests(azuresim.Filter{Writes: true}) {
		assert.Less(t, request.Status, http.StatusBadRequest, "%s %s: %s", request.Method, request.URL, request.Code)
	}
}
