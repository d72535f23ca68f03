package aks

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/mergepatch"
)

const (
	kubeletPointer = "/properties/identityProfile/" + kubeletIdentity
	oidcPointer    = "/properties/oidcIssuerProfile/enabled"
)

// derivedInCluster is what Azure works out itself, beside the fields that a patch is refused.
var derivedInCluster = []string{
	"/tags/capstan-*", "/identity/userAssignedIdentities/*/*", kubeletPointer + "/clientId", kubeletPointer + "/objectId",
	"/properties/addonProfiles/*/identity/*", "/properties/addonProfiles/*/config/effective*", "/properties/ingressProfile/webAppRouting/identity/*",
	inNetwork + "*/effectiveOutboundIPs", "/properties/httpProxyConfig/effectiveNoProxy", "/properties/privateLinkResources",
}

// usualInCluster is what AKS gives a field that is left out, beside clusterDefaults.
var usualInCluster = map[string]string{
	"/kind": `"Base"`, "/sku/name": `"Base"`, "/properties/enableRBAC": "true", oidcPointer: "true",
	"/properties/servicePrincipalProfile/clientId": `"msi"`, "/properties/bootstrapProfile/artifactSource": `"Direct"`,
	"/properties/windowsProfile/enableCSIProxy": "true", "/properties/windowsProfile/licenseType": `"None"`,

	inNetwork + "networkPlugin": `"azure"`, inNetwork + "networkPluginMode": `"overlay"`, inNetwork + "ipFamilies": `["IPv4"]`,
	inNetwork + "podCidr": `"10.244.0.0/16"`, inNetwork + "serviceCidr": `"10.0.0.0/16"`, inNetwork + "dnsServiceIP": `"10.0.0.10"`,
	inNetwork + "loadBalancerSku": `"standard"`, inBalancer + "backendPoolType": `"nodeIPConfiguration"`, inBalancer + "managedOutboundIPs/count": "1",
	dnsZonePointer: `"system"`,
}

// declarable returns the leaves of a cluster's document that a manifest could stand for.
func (c *Cluster) declarable(document json.RawMessage) fields {
	values := mergepatch.Flatten(document)
	maps.DeleteFunc(values, func(pointer string, value json.RawMessage) bool {
		for root := range refusedInClusterPatch {
			if mergepatch.Within(pointer, root) {
				return true
			}
		}
		// What AKS has made for the cluster, such as the kubelet's identity, is in the node group.
		madeByAKS := (pointer == kubeletPointer+"/resourceId" || pointer == inAccess+"subnetId") && c.inNodeGroup(value)
		return madeByAKS || string(value) == null || mergepatch.Matches(pointer, derivedInCluster...)
	})
	for id := range value(c.model.Identity).UserAssignedIdentities {
		values["/identity/userAssignedIdentities/"+mergepatch.Escape(id)] = json.RawMessage("{}")
	}
	for _, one := range []string{inNetwork + "podCidr", inNetwork + "serviceCidr"} {
		if all := items(values[one+"s"]); len(all) == 1 && sameJSON(all[0], values[one]) {
			delete(values, one+"s")
		}
	}
	return values
}

func (c *Cluster) inNodeGroup(id json.RawMessage) bool {
	return strings.Contains(strings.ToLower(string(id)), strings.ToLower("/resourceGroups/"+c.NodeResourceGroup+"/"))
}

// usual reports whether a cluster that was made without a field would have this value too.
func (c *Cluster) usual(ref ClusterRef, tenantID, pointer string, found json.RawMessage) bool {
	usual, known := usualInCluster[pointer]
	if !known {
		usual, known = clusterDefaults[pointer]
	}
	switch pointer {
	case nodeGroupPointer:
		byDefault, shortened := defaultNodeGroup(ref, c.Location)
		return is(pointer, strconv.Quote(byDefault), strconv.Quote(shortened)).holds(found)
	case "/properties/dnsPrefix":
		usual, known = strconv.Quote(azure.Name(ref.Name, maxDNSPrefix)), true
	case "/properties/aadProfile/tenantID":
		usual, known = strconv.Quote(tenantID), true
	}
	if known {
		return satisfies(pointer, json.RawMessage(usual), found)
	}
	return satisfies(pointer, nil, found)
}

// Undeclared names the settings that a cluster has, and that one made from the spec would lack.
func (c *Client) Undeclared(ref ClusterRef, cluster *Cluster, spec ClusterSpec) []string {
	// What is wrong with the spec is reported elsewhere, and declares nothing.
	want, _ := spec.settings()
	created, _ := newCluster(ref, spec, PoolSpec{Shape: &infrav1.AKSMachineShape{}})
	declared, fresh := mergepatch.Parse(want.values.Nest()), mergepatch.Parse(encoded(created))
	values := cluster.declarable(encoded(*cluster.model))
	var names []string
	for _, pointer := range values.Pointers() {
		own, _ := declared.LookUp(pointer)
		given, _ := fresh.LookUp(pointer)
		// AKS gives a cluster with Azure CNI an administrator that nobody asked for, and the OIDC issuer depends on the version.
		unasked := pointer == usernamePointer || (pointer == oidcPointer && string(values[pointer]) == "false")
		if own == nil && !unasked && (given == nil || !equivalent(pointer, values[pointer], given)) && !cluster.usual(ref, c.session.TenantID, pointer, values[pointer]) {
			names = append(names, mergepatch.FieldName(pointer))
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return name == "networkProfile.networkPolicy" && want.sets(inNetwork+"networkDataplane")
	})
}

func encoded[T armcontainerservice.ManagedCluster | armcontainerservice.AgentPool](model T) json.RawMessage {
	document, _ := json.Marshal(model) //nolint:errchkjson // SDK values always marshal.
	return document
}
