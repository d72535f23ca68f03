package aks

import (
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"
)

// cannotChange reports a change that AKS does not make to an existing cluster.
// https://learn.microsoft.com/azure/aks/upgrade-aks-ipam-and-dataplane
func (c *Cluster) cannotChange(change Change) bool {
	from, to := string(change.from), string(change.to)
	switch strings.TrimPrefix(change.pointer, "/properties/") {
	case "dnsPrefix", "fqdnSubdomain", "nodeResourceGroup", "enableRBAC", "diskEncryptionSetID", "linuxProfile/adminUsername",
		"windowsProfile/adminUsername", "networkProfile/serviceCidr", "networkProfile/serviceCidrs", "networkProfile/dnsServiceIP":
		return true
	case "apiServerAccessProfile/enablePrivateCluster":
		// https://learn.microsoft.com/azure/aks/api-server-vnet-integration
		return to != "true" || !value(value(c.model.Properties.APIServerAccessProfile).EnableVnetIntegration)
	case "networkProfile/outboundType":
		// https://learn.microsoft.com/azure/aks/node-auto-provisioning
		return value(value(c.model.Properties.NodeProvisioningProfile).Mode) == armcontainerservice.NodeProvisioningModeAuto
	case "networkProfile/networkPlugin":
		return from != `"kubenet"` || to != `"azure"`
	case "networkProfile/networkPluginMode", "identityProfile/" + kubeletIdentity + "/resourceId":
		return to == null
	case "networkProfile/podCidr", "apiServerAccessProfile/subnetId":
		// A cluster without one gets it when it moves to overlay, or to VNet integration.
		return change.from != nil
	case "networkProfile/networkDataplane":
		return from == `"cilium"`
	case "networkProfile/networkPolicy":
		return from == `"cilium"` && value(c.model.Properties.NetworkProfile.NetworkDataplane) == armcontainerservice.NetworkDataplaneCilium
	case "apiServerAccessProfile/privateDNSZone":
		return to != `"none"`
	case "oidcIssuerProfile/enabled", "aadProfile/managed", "apiServerAccessProfile/enableVnetIntegration":
		return from == "true"
	default:
		return false
	}
}
