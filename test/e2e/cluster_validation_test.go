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
		`apiServer: null, network: {managed: {controlPlaneSubnet: {}}}`:                               "this is an AKS cluster",
		`apiServer: {allowedCIDRs: [0.0.0.0/0]}, network: {existing: {nodeSubnetID: ` + subnet + `}}`: "needs a managed network",
	} {
		_, err := w.DryRun(fresh.Edit("", "", "spec: {"+patch+"}"))
		assert.ErrorContains(t, err, want, patch)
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
  apiServer: {port: 6443, allowedCIDRs: [203.0.113.0/24]}
  network: {managed: {nodeSubnet: {securityRules: [{name: web, priority: 200, sources: ["*"], ports: ["443"]}]}}}`))
	require.NoError(t, err, "other spellings, and the settings that can change")
}
