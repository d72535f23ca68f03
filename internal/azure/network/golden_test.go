package network

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// Resources that exist are found by these names. Never change a value here.
func TestGoldenNetworkNames(t *testing.T) {
	const prefix = "/group/providers/Microsoft.Network/"
	for cluster, stem := range map[string]string{
		"prod":    "prod",
		"prod.eu": "prod-eu-2740657d",
		"a-name-that-is-longer-than-any-that-azure-takes-for-a-resource-": "a-name-that-is-longer-than-any-that-azure-takes-82cd780e",
	} {
		assert.Equal(t, ids{
			virtualNetwork:            prefix + "virtualNetworks/" + stem + "-vnet",
			controlPlaneSecurityGroup: prefix + "networkSecurityGroups/" + stem + "-control-plane",
			nodeSecurityGroup:         prefix + "networkSecurityGroups/" + stem + "-nodes",
			natGateway:                prefix + "natGateways/" + stem + "-egress",
			routeTable:                prefix + "routeTables/" + stem + "-routes",
			egressIP:                  prefix + "publicIPAddresses/" + stem + "-egress",
			apiServerIP:               prefix + "publicIPAddresses/" + stem + "-apiserver",
			loadBalancer:              prefix + "loadBalancers/" + stem + "-apiserver",
		}, newIDs("/group", cluster))
	}
}
