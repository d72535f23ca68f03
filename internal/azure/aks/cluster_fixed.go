package aks

import (
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"
)

type clusterProperties = armcontainerservice.ManagedClusterProperties

// A fixedRule reports whether AKS refuses to change a field of an existing cluster. Azure's value is empty if it has none.
type fixedRule func(cluster *clusterProperties, from, to string) bool

func always(*clusterProperties, string, string) bool { return true }

// onceSet is for what a cluster gets when it moves to overlay, or to VNet integration.
func onceSet(_ *clusterProperties, from, _ string) bool { return from != "" }

func onceOn(_ *clusterProperties, from, _ string) bool {
	return from == "true"
}

func neverCleared(_ *clusterProperties, _, to string) bool {
	return to == null
}

// fixedFields are keyed by their pointers below /properties/. A rule may read only what ObservedSettings keeps.
// https://learn.microsoft.com/azure/aks/upgrade-aks-ipam-and-dataplane
var fixedFields = map[string]fixedRule{
	"dnsPrefix": always, "fqdnSubdomain": always, "nodeResourceGroup": always, "enableRBAC": always, "diskEncryptionSetID": always,
	"linuxProfile/adminUsername": always, "windowsProfile/adminUsername": always,
	"networkProfile/serviceCidr": always, "networkProfile/serviceCidrs": always, "networkProfile/dnsServiceIP": always,

	"networkProfile/podCidr": onceSet, "apiServerAccessProfile/subnetId": onceSet,

	"oidcIssuerProfile/enabled": onceOn, "aadProfile/managed": onceOn, "apiServerAccessProfile/enableVnetIntegration": onceOn,

	"networkProfile/networkPluginMode": neverCleared, "identityProfile/" + kubeletIdentity + "/resourceId": neverCleared,

	// https://learn.microsoft.com/azure/aks/api-server-vnet-integration
	"apiServerAccessProfile/enablePrivateCluster": func(c *clusterProperties, _, to string) bool {
		return to != "true" || !value(value(c.APIServerAccessProfile).EnableVnetIntegration)
	},
	"apiServerAccessProfile/privateDNSZone": func(_ *clusterProperties, _, to string) bool {
		return to != `"none"`
	},
	// https://learn.microsoft.com/azure/aks/node-auto-provisioning
	"networkProfile/outboundType": func(c *clusterProperties, _, _ string) bool {
		return value(value(c.NodeProvisioningProfile).Mode) == armcontainerservice.NodeProvisioningModeAuto
	},
	"networkProfile/networkPlugin": func(_ *clusterProperties, from, to string) bool {
		return from != `"kubenet"` || to != `"azure"`
	},
	"networkProfile/networkDataplane": func(_ *clusterProperties, from, _ string) bool {
		return from == `"cilium"`
	},
	"networkProfile/networkPolicy": func(c *clusterProperties, from, _ string) bool {
		return from == `"cilium"` && value(c.NetworkProfile.NetworkDataplane) == armcontainerservice.NetworkDataplaneCilium
	},
}

// cannotChange reports a change that AKS does not make to an existing cluster.
func (c *Cluster) cannotChange(change Change) bool {
	rule := fixedFields[strings.TrimPrefix(change.pointer, "/properties/")]
	return rule != nil && rule(c.model.Properties, string(change.from), string(change.to))
}

// DescribeFixed words differences that Azure cannot remove.
func DescribeFixed(differences []string) string {
	return "Azure cannot change these on an existing cluster, so restore them in the manifest: " + strings.Join(differences, "; ")
}

// DescribeKept words fields that have left the manifest and that Azure cannot clear.
func DescribeKept(kept []Change) string {
	return "Azure cannot undo these settings, so they stay: " + strings.Join(FieldNames(kept), ", ")
}
