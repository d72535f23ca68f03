//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCapstanClusterRefusesBadInput(t *testing.T) {
	w := newWorld(t, "cluster-input")
	const subnet = "/subscriptions/0a0b0c0d-0000-4000-8000-000000000001/resourceGroups/hub/providers/Microsoft.Network/virtualNetworks/hub/subnets/a"
	stored := w.Parse(`
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanCluster
metadata: {name: stored}
spec:
  identityRef: {name: platform}
  subscriptionID: 0a0b0c0d-0000-4000-8000-000000000001
  location: westeurope
  resourceGroup: Équipe_(1).a
  apiServer: {type: Public}
`)
	w.Apply(stored)
	fresh := stored.Edit("", "", "metadata: {name: fresh}")

	for patch, want := range map[string]string{
		`location: ""`:                                "must name an Azure region",
		`subscriptionID: prod`:                        "az account show",
		`resourceGroup: "a/b"`:                        "must be letters, digits",
		`tags: {Capstan-Cluster: x}`:                  "reserved",
		`network: {}`:                                 "exactly one of managed and existing",
		`apiServer: {privateIP: 10.1.0.9}`:            "privateIP is for the types Internal and Gateway",
		`apiServer: {allowedCIDRs: [203.0.113.7/24]}`: "starts at its first address",
		`apiServer: {type: Internal, privateDNS: {zoneName: internal}}`:                               "at least two labels",
		`network: {managed: {cidrBlock: 10.0.0.0/25}}`:                                                "/24 or larger",
		`network: {managed: {cidrBlock: 10.0.0.0/16, nodeSubnet: {cidrBlock: 10.1.0.0/24}}}`:          "contains nodeSubnet.cidrBlock",
		`network: {existing: {nodeSubnetID: nodes}}`:                                                  "az network vnet subnet show",
		`apiServer: null, network: {managed: {controlPlaneSubnet: {}}}`:                               "the control plane is AKS or hosted",
		`apiServer: {allowedCIDRs: [0.0.0.0/0]}, network: {existing: {nodeSubnetID: ` + subnet + `}}`: "needs a managed network",
	} {
		_, err := w.DryRun(fresh.Edit("", "", "spec: {"+patch+"}"))
		assert.ErrorContains(t, err, want, patch)
	}

	const (
		provider = "/subscriptions/0a0b0c0d-0000-4000-8000-000000000001/resourceGroups/hub/providers/Microsoft.Network"
		zone     = provider + "/privateDnsZones/corp.internal"
		table    = provider + "/routeTables/spokes"
		firewall = "{name: out, addressPrefix: 0.0.0.0/0, nextHopType: VirtualAppliance, nextHopIPAddress: 10.0.0.4}"
	)
	managed := func(fields string) string { return "network: {managed: {" + fields + "}}" }
	private := func(fields string) string { return "apiServer: {type: Internal, privateDNS: {" + fields + "}}" }
	routes := func(list string) string { return managed("routeTable: {routes: [" + list + "]}") }
	for _, row := range [][2]string{
		{`apiServer: {additionalPorts: [{name: a, port: 9345}, {name: b, port: 9345}]}`, "list each port once"},
		{private(""), "exactly one of zoneName"},
		{private("zoneName: a.internal, zoneID: " + zone), "exactly one of zoneName"},
		{private("zoneID: corp.internal"), "az network private-dns zone show"},
		{private("zoneID: " + zone + ", recordName: '*'"), "lower-case DNS name without the zone"},
		{managed("peering: {virtualNetworkIDs: [hub]}"), "az network vnet show"},
		{managed("natGateway: {enabled: false}"), "nothing can leave the network"},
		{managed("natGateway: {enabled: false}, routeTable: {}"), "reach a public API server through the NAT gateway"},
		{managed("routeTable: {id: " + table + ", routes: [" + firewall + "]}"), "set id or routes"},
		{routes(firewall), "drops the replies of a public load balancer"},
		{routes("{name: a, addressPrefix: '::/0', nextHopType: None}"), "must be an IPv4 range"},
		{routes("{name: a, addressPrefix: 10.0.0.0/8, nextHopType: VirtualAppliance}"), "set nextHopIPAddress"},
	} {
		_, err := w.DryRun(fresh.Edit("", "", "spec: {"+row[0]+"}"))
		assert.ErrorContains(t, err, row[1], row[0])
	}
	for _, patch := range []string{
		private("zoneName: a.internal, additionalVirtualNetworkIDs: []") + ", " + managed("peering: {virtualNetworkIDs: []}"),
		"apiServer: null, " + managed(`nodeSubnet: {securityRules: [{name: web, priority: 200, sources: ["*"]}]}`),
	} {
		_, err := w.DryRun(fresh.Edit("", "", "spec: {"+patch+"}"))
		assert.NoError(t, err, patch)
	}

	spoke := fresh.Edit("", "", "{metadata: {name: spoke}, spec: {"+private("zoneID: "+zone)+", "+managed("routeTable: {routes: ["+firewall+"]}")+"}}")
	w.Apply(spoke)
	for _, row := range [][2]string{
		{private("recordName: other"), "recordName cannot be changed"},
		{private("zoneID: " + zone + "2"), "zoneID cannot be changed"},
		{private("zoneID: null, zoneName: corp.internal"), "zoneName cannot be changed"},
		{managed("natGateway: {enabled: false}"), "natGateway.enabled cannot be changed"},
		{managed("routeTable: null, peering: {virtualNetworkIDs: []}"), "routeTable cannot be removed"},
		{managed("routeTable: {routes: null, id: " + table + "}"), "id cannot be set, changed or removed"},
	} {
		_, err := w.DryRun(spoke.Edit("", "", "spec: {"+row[0]+"}"))
		assert.ErrorContains(t, err, row[1], row[0])
	}

	for patch, want := range map[string]string{
		`location: eastus`:                                    "location cannot be changed",
		`resourceGroup: null`:                                 "resourceGroup cannot be set, changed or removed",
		`apiServer: null`:                                     "apiServer cannot be added or removed",
		`apiServer: {type: Internal}`:                         "type cannot be changed",
		`apiServer: {port: 443}`:                              "port cannot be changed",
		`network: {managed: {cidrBlock: 10.2.0.0/16}}`:        "cidrBlock cannot be set",
		`network: {existing: {nodeSubnetID: ` + subnet + `}}`: "network.existing cannot be set",
	} {
		_, err := w.DryRun(stored.Edit("", "", "spec: {"+patch+"}"))
		assert.ErrorContains(t, err, want, patch)
	}

	_, err := w.DryRun(stored.Edit("", "", `spec:
  location: West Europe
  subscriptionID: 0A0B0C0D-0000-4000-8000-000000000001
  apiServer: {port: 6443, allowedCIDRs: [203.0.113.0/24], additionalPorts: [{name: rke2, port: 9345}], probe: TCP}
  network:
    managed:
      nodeSubnet: {securityRules: [{name: web, priority: 200, sources: ["*"], ports: ["443"]}]}
      natGateway: {enabled: true}
      routeTable: {routes: [{name: azure, addressPrefix: AzureCloud, nextHopType: Internet}]}`))
	require.NoError(t, err, "other spellings, and the settings that can change")
}
