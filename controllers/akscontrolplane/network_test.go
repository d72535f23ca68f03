package akscontrolplane

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuretest"
)

const meddledNetwork = meddledGroup + "/providers/Microsoft.Network/"

// manageNetwork plays the CapstanCluster's controller, and returns the egress address.
func (r *meddledRig) manageNetwork() string {
	put := func(path, properties string) string {
		var body azuretest.Body
		require.NoError(r, json.Unmarshal([]byte(`{"location": "eastus", "sku": {"name": "Standard"}, "properties": {`+properties+`}}`), &body))
		return r.admin(http.MethodPut, meddledNetwork+path, body)
	}
	var address struct{ Properties struct{ IPAddress string } }
	require.NoError(r, json.Unmarshal([]byte(put("publicIPAddresses/egress", `"publicIPAllocationMethod": "Static"`)), &address))
	put("natGateways/egress", `"publicIpAddresses": [{"id": "`+meddledNetwork+`publicIPAddresses/egress"}]`)
	put("virtualNetworks/net", `"addressSpace": {"addressPrefixes": ["127.8.0.0/16"]}, "subnets": [
		{"name": "nodes", "properties": {"addressPrefix": "127.8.1.0/24", "natGateway": {"id": "`+meddledNetwork+`natGateways/egress"}}},
		{"name": "bare", "properties": {"addressPrefix": "127.8.2.0/24"}}]`)
	r.patch(&infrav1.CapstanCluster{}, fmt.Sprintf("{spec: {network: {managed: {}}}, status: {network: {egressIP: %s, nodeSubnet: {id: %s}}}}",
		address.Properties.IPAddress, meddledNetwork+"virtualNetworks/net/subnets/nodes"))
	return address.Properties.IPAddress
}

func TestNodesOfAManagedNetworkReachAGuardedAPIServer(t *testing.T) {
	for name, guarded := range map[string]string{
		"a field": "{apiServer: {authorizedIPRanges: [203.0.113.0/24]}}",
		"a patch": "{patch: {properties: {apiServerAccessProfile: {authorizedIPRanges: [203.0.113.0/24]}}}}",
	} {
		t.Run(name, func(t *testing.T) {
			r := newMeddledRig(t, guarded)
			egress := r.manageNetwork()
			want := `"authorizedIPRanges":["203.0.113.0/24","` + egress + `/32"]`
			r.requireSettled(1, "")
			assert.Contains(t, r.inAzure(), want)
			assert.Contains(t, r.inAzure(), `"outboundType":"userAssignedNATGateway"`)

			r.patch(&infrav1.CapstanCluster{}, "status: {network: {egressIP: null}}")
			r.until("WaitingForCluster", "egress address")
			r.patch(&infrav1.CapstanCluster{}, "status: {network: {egressIP: "+egress+"}}")
			r.requireSettled(0, "")

			r.edit("{apiServer: null, patch: null}")
			r.requireSettled(1, "")
			assert.NotContains(t, r.inAzure(), "authorizedIPRanges", "the egress address alone would lock everyone else out")
		})
	}
}

func TestAnExistingClusterKeepsItsOutboundTypeAndGainsItsEgressAddress(t *testing.T) {
	r := runningMeddledRig(t, "{apiServer: {authorizedIPRanges: [203.0.113.0/24]}}")
	egress := r.manageNetwork()
	r.requireSettled(1, "")
	assert.Contains(t, r.inAzure(), egress+"/32")
	assert.Contains(t, r.inAzure(), `"outboundType":"loadBalancer"`)

	r.edit("{apiServer: {authorizedIPRanges: [127.0.0.0/8]}}")
	r.requireSettled(1, "")
	assert.Contains(t, r.inAzure(), `"authorizedIPRanges":["127.0.0.0/8"]`)
}

func TestTheNATGatewayIsOnlyTheDefaultOutboundType(t *testing.T) {
	for name, test := range map[string]struct{ spec, pool string }{
		"another type":   {"{network: {outboundType: loadBalancer}}", "{}"},
		"own addresses":  {"{patch: {properties: {networkProfile: {loadBalancerProfile: {managedOutboundIPs: {count: 2}}}}}}", "{}"},
		"another subnet": {"{}", "{machine: {subnetID: " + meddledNetwork + "virtualNetworks/net/subnets/bare}}"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newMeddledRig(t, test.spec)
			r.manageNetwork()
			r.patch(&infrav1.AKSMachinePool{}, "spec: "+test.pool)
			r.requireSettled(1, "")
			assert.Contains(t, r.inAzure(), `"outboundType":"loadBalancer"`)
		})
	}
}

func TestVNetIntegrationOfAnExistingClusterAsksForARestart(t *testing.T) {
	r := runningMeddledRig(t, "{}")
	r.edit("{apiServer: {vnetIntegration: true, subnetID: " + meddledNetwork + "virtualNetworks/net/subnets/api}}")
	r.requireSettled(1, "")
	assert.Contains(t, r.events(), "Warning RestartNeeded")
}

func TestTheFieldsOfAClusterAreCarriedOutOrReported(t *testing.T) {
	r := newMeddledRig(t, "{}")
	r.patch(&clusterv1.Cluster{}, "spec: {clusterNetwork: {apiServerPort: 443, serviceDomain: cluster.local, "+
		"pods: {cidrBlocks: [192.168.0.0/16]}, services: {cidrBlocks: [172.16.0.0/16]}}}")
	r.patch(&clusterv1.MachinePool{}, `spec: {failureDomains: ["2", "1"]}`)
	r.requireSettled(1, "")
	assert.Contains(t, r.inAzure(), `"availabilityZones":["1","2"]`)
	assert.Nil(t, conditions.Get(r.object(), infrav1.FieldsIgnoredCondition))

	r.patch(&clusterv1.Cluster{}, "spec: {controlPlaneEndpoint: {host: own.invalid, port: 1}, clusterNetwork: {apiServerPort: 6443, serviceDomain: shop.local, "+
		`pods: {cidrBlocks: [192.168.0.0/16, "fd00::/64"]}, services: {cidrBlocks: [172.17.0.0/16]}}}`)
	r.requireSettled(0, "")
	for _, field := range []string{"controlPlaneEndpoint:", "apiServerPort:", "serviceDomain:", "pods:", "services: the managed cluster has 172.16.0.0/16"} {
		assert.Contains(t, conditions.GetMessage(r.object(), infrav1.FieldsIgnoredCondition), field)
	}
	assert.Contains(t, r.events(), "Warning NoEffect")
}

func TestWithoutANATGatewayNodesLeaveByTheRouteTable(t *testing.T) {
	r := newMeddledRig(t, "{apiServer: {authorizedIPRanges: [203.0.113.0/24]}}")
	for _, resource := range [][2]string{
		{"routeTables/routes", `"routes": [{"name": "out", "properties": {"addressPrefix": "0.0.0.0/0", "nextHopType": "VirtualAppliance", "nextHopIpAddress": "127.9.0.4"}}]`},
		{"virtualNetworks/net", `"addressSpace": {"addressPrefixes": ["127.8.0.0/16"]}, "subnets": [
			{"name": "nodes", "properties": {"addressPrefix": "127.8.1.0/24", "routeTable": {"id": "` + meddledNetwork + `routeTables/routes"}}}]`},
	} {
		var body azuretest.Body
		require.NoError(t, json.Unmarshal([]byte(`{"location": "eastus", "properties": {`+resource[1]+`}}`), &body))
		r.admin(http.MethodPut, meddledNetwork+resource[0], body)
	}
	r.patch(&infrav1.CapstanCluster{}, "{spec: {network: {managed: {natGateway: {enabled: false}, routeTable: {}}}}, "+
		"status: {network: {nodeSubnet: {id: "+meddledNetwork+"virtualNetworks/net/subnets/nodes}}}}")
	r.requireSettled(1, "")
	assert.Contains(t, r.inAzure(), `"outboundType":"userDefinedRouting"`)
	assert.Contains(t, r.inAzure(), `"authorizedIPRanges":["203.0.113.0/24"]`)
}
