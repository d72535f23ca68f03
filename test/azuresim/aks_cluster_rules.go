package azuresim

import (
	"fmt"
	"regexp"
	"slices"
)

var clusterDefaults = literal(`{
	"kind": "Base", "sku": {"name": "Base", "tier": "Free"},
	"properties": {
		"enableRBAC": true, "supportPlan": "KubernetesOfficial", "disableLocalAccounts": false,
		"servicePrincipalProfile": {"clientId": "msi"},
		"autoUpgradeProfile": {"nodeOSUpgradeChannel": "NodeImage"},
		"nodeProvisioningProfile": {"mode": "Manual"}, "hostedSystemProfile": {"enabled": false},
		"securityProfile": {}, "workloadAutoScalerProfile": {},
		"storageProfile": {"diskCSIDriver": {"enabled": true}, "fileCSIDriver": {"enabled": true}, "snapshotController": {"enabled": true}},
		"metricsProfile": {"costAnalysis": {"enabled": false}},
		"bootstrapProfile": {"artifactSource": "Direct"},
		"networkProfile": {
			"networkDataplane": "azure", "loadBalancerSku": "standard", "outboundType": "loadBalancer",
			"serviceCidr": "10.0.0.0/16", "dnsServiceIP": "10.0.0.10", "ipFamilies": ["IPv4"]
		}
	}
}`)

var autoscalerDefaults = literal(`{
	"balance-similar-node-groups": "false", "expander": "random", "max-empty-bulk-delete": "10",
	"max-graceful-termination-sec": "600", "max-node-provision-time": "15m", "max-total-unready-percentage": "45",
	"new-pod-scale-up-delay": "0s", "ok-total-unready-count": "3", "scale-down-delay-after-add": "10m",
	"scale-down-delay-after-delete": "10s", "scale-down-delay-after-failure": "3m", "scale-down-unneeded-time": "10m",
	"scale-down-unready-time": "20m", "scale-down-utilization-threshold": "0.5", "scan-interval": "10s",
	"skip-nodes-with-local-storage": "false", "skip-nodes-with-system-pods": "true",
	"daemonset-eviction-for-empty-nodes": false, "daemonset-eviction-for-occupied-nodes": true, "ignore-daemonsets-utilization": false
}`)

var dnsPrefixes = regexp.MustCompile(`^[a-zA-Z0-9]([-a-zA-Z0-9]{0,52}[a-zA-Z0-9])?$`)

const (
	networkPath = "properties.networkProfile."
	privatePath = "properties.apiServerAccessProfile.enablePrivateCluster"
	oidcPath    = "properties.oidcIssuerProfile.enabled"
	entraPath   = "properties.aadProfile.managed"
	kubeletPath = "properties.identityProfile.kubeletidentity"

	integrationPath  = "properties.apiServerAccessProfile.enableVnetIntegration"
	provisioningPath = "properties.nodeProvisioningProfile.mode"
	windowsUserPath  = "properties.windowsProfile.adminUsername"

	// oidcByDefaultMinor is the first minor whose new clusters have an OIDC issuer unless they decline it.
	oidcByDefaultMinor = 34
)

// prepareCluster completes and checks a cluster's body, and returns the version that it asks for.
func (c *call) prepareCluster(cluster *resource, body document) (version, *refusal) {
	var refused *refusal
	if cluster.body == nil {
		refused = c.prepareNewCluster(cluster, body)
	} else {
		refused = c.prepareChangedCluster(cluster.body, body)
	}
	if refused = firstRefusal(refused, checkIdentityValues(c.sent), checkOutboundSources(body), c.assignIdentities(cluster, body)); refused != nil {
		return version{}, refused
	}
	var current version
	if cluster.cluster != nil {
		current = cluster.cluster.version
	}
	target, refused := resolveVersion(body.text(versionPath), current)
	if refused = firstRefusal(refused, c.supportOf(c.subscription, body).checkTarget(current, target)); refused != nil {
		return version{}, refused
	}
	body.setDefault(oidcPath, target.minor >= oidcByDefaultMinor)
	c.completeCluster(cluster, body)
	body.set("properties.currentKubernetesVersion", target.String())
	return target, firstRefusal(checkClusterSettings(body), checkClusterNetwork(body))
}

// checkIdentityValues refuses what only Azure may say of a user-assigned identity.
// https://github.com/Azure/azure-rest-api-specs/issues/13631
func checkIdentityValues(sent document) *refusal {
	for id, values := range sent.object("identity.userAssignedIdentities") {
		if len(asDocument(values)) > 0 {
			return badRequest("InvalidIdentityValues", "The value of the identity '%s' must be null or an empty object.", id)
		}
	}
	return nil
}

func (c *call) prepareNewCluster(cluster *resource, body document) *refusal {
	body.removeEmpty(versionPath, nodeGroupPath)
	body.setDefault(versionPath, c.defaultVersion())
	body.setDefault(nodeGroupPath, fmt.Sprintf("MC_%s_%s_%s", cluster.group, cluster.name, body.text("location")))
	if !body.has(networkPath + "networkPlugin") {
		body.set(networkPath+"networkPlugin", "azure")
		body.setDefault(networkPath+"networkPluginMode", "overlay")
	}
	nodeGroup := body.text(nodeGroupPath)
	switch {
	case !dnsPrefixes.MatchString(body.text("properties.dnsPrefix")) && !body.has("properties.fqdnSubdomain"):
		return invalid("dnsPrefix must have 1 to 54 letters, digits and hyphens, and start and end with a letter or digit.")
	case len(nodeGroup) > 80:
		return invalid("The node resource group's name '%s' is longer than 80 characters.", nodeGroup)
	case c.find("/subscriptions/"+c.subscription+"/resourceGroups/"+nodeGroup) != nil:
		return badRequest("NodeResourceGroupAlreadyExists", "The node resource group '%s' already exists.", nodeGroup)
	case !body.has("identity") && !body.has("properties.servicePrincipalProfile.secret"):
		return invalid("A cluster needs an identity or a servicePrincipalProfile.")
	case body.has(kubeletPath) && !body.is("identity.type", "UserAssigned"):
		return badRequest("CustomKubeletIdentityOnlySupportedOnUserAssignedMSICluster", "A kubelet identity needs a user-assigned cluster identity.")
	case body.has(windowsUserPath) && !body.has("properties.windowsProfile.adminPassword"):
		return invalid("windowsProfile needs an adminPassword.")
	}
	return nil
}

func (c *call) prepareChangedCluster(old, body document) *refusal {
	body.removeEmpty(versionPath)
	c.inheritOmitted(body, c.sent.object("properties"), old, "tags", versionPath, oidcPath, kubeletPath, integrationPath,
		networkPath+"networkPlugin", networkPath+"networkPluginMode", networkPath+"podCidr")
	if !c.behaviour.ResetOmittedFields {
		body.inherit(old, "sku")
	}
	if old.flag(entraPath) {
		body.inherit(old, entraPath)
	}
	fixed := []string{
		"properties.dnsPrefix", "properties.fqdnSubdomain", nodeGroupPath, "properties.enableRBAC", "properties.diskEncryptionSetID", windowsUserPath,
		"properties.linuxProfile.adminUsername", networkPath + "serviceCidr", networkPath + "dnsServiceIP", networkPath + "loadBalancerSku",
	}
	// https://learn.microsoft.com/azure/aks/api-server-vnet-integration
	if old.flag(integrationPath) {
		fixed = append(fixed, integrationPath, apiServerSubnetPath)
	} else {
		fixed = append(fixed, privatePath)
	}
	if old.is(provisioningPath, "Auto") {
		fixed = append(fixed, networkPath+"outboundType")
	}
	// The one way to change the plugin is to move to Azure CNI overlay.
	if old.is(networkPath+"networkPluginMode", "overlay") || !body.is(networkPath+"networkPluginMode", "overlay") {
		fixed = append(fixed, networkPath+"networkPlugin", networkPath+"networkPluginMode", networkPath+"podCidr")
	}
	switch {
	case old.flag(oidcPath) && !body.flag(oidcPath):
		return badRequest("OIDCIssuerFeatureCannotBeDisabled", "The OIDC issuer cannot be disabled.")
	case old.flag(entraPath) && !body.flag(entraPath):
		return badRequest(codeBadRequest, "Managed Entra ID integration cannot be disabled.")
	case !old.flag(integrationPath) && body.flag(integrationPath) && !body.has(apiServerSubnetPath):
		return invalid("Enabling VNet integration on an existing cluster needs apiServerAccessProfile.subnetId.")
	}
	return refuseChange(body.keepFixed(old, fixed...))
}

// completeCluster fills in defaults and read-only members, and drops what AKS never returns.
func (c *call) completeCluster(cluster *resource, body document) {
	body.fill(clusterDefaults)
	body.removeEmpty("tags")
	p, uid, location := body.object("properties"), stableGUID("cluster", cluster.id), body.text("location")
	p.remove("servicePrincipalProfile.secret", "windowsProfile.adminPassword", "oidcIssuerProfile.issuerURL", "status")
	p.removeEmpty("apiServerAccessProfile.authorizedIPRanges", "aadProfile.adminGroupObjectIDs", "addonProfiles")
	p.set("powerState.code", powerRunning)
	p.set("maxAgentPools", maxPools)
	p.set("resourceUID", uid)
	host := fmt.Sprintf("%s-%s", key(p.text("dnsPrefix")), uid[:8])
	p.set("fqdn", host+".hcp."+location+".azmk8s.invalid")
	p.set("azurePortalFQDN", host+".portal.hcp."+location+".azmk8s.invalid")
	if body.flag(privatePath) {
		p.set("privateFQDN", host+".privatelink."+location+".azmk8s.invalid")
		p.object("apiServerAccessProfile").fill(document{"privateDNSZone": "system", "enablePrivateClusterPublicFQDN": true})
	}
	if body.flag(oidcPath) {
		p.set("oidcIssuerProfile.issuerURL", fmt.Sprintf("https://%s.oic.prod-aks.invalid/%s/", location, uid))
	}
	if p.has("aadProfile") {
		p.setDefault("aadProfile.tenantID", c.tenantID())
	}
	if profile := p.object("autoScalerProfile"); profile != nil {
		profile.removeEmpty(textMembers(profile)...)
		profile.fill(autoscalerDefaults)
	}
	if body.is(provisioningPath, "Auto") {
		p.setDefault("nodeProvisioningProfile.defaultNodePools", "Auto")
	}
	completeClusterNetwork(p.object("networkProfile"), "/subscriptions/"+c.subscription+"/resourceGroups/"+p.text("nodeResourceGroup"))
	completeProxy(p)

	identities := "/subscriptions/" + c.subscription + "/resourcegroups/" + p.text("nodeResourceGroup") + "/providers/" + typeIdentity + "/"
	if body.has("identity") {
		body.setDefault(kubeletPath+".resourceId", identities+cluster.name+"-agentpool")
		body.set(kubeletPath, describeIdentity(body.text(kubeletPath+".resourceId")))
	}
	for name, value := range p.object("addonProfiles") {
		if addOn := asDocument(value); addOn.flag("enabled") {
			addOn.set("identity", describeIdentity(identities+key(name)+"-"+cluster.name))
		} else {
			addOn.remove("identity", "config")
		}
	}
}

// completeProxy adds what the cluster must reach without its proxy.
// https://github.com/Azure/AKS/issues/3174, https://github.com/Azure/AKS/issues/3207
func completeProxy(p document) {
	proxy := p.object("httpProxyConfig")
	if !proxy.has("httpProxy") && !proxy.has("httpsProxy") {
		return
	}
	hosts := append(proxy.texts("noProxy"), "localhost", "127.0.0.1", "konnectivity",
		p.text("networkProfile.podCidr"), p.text("networkProfile.serviceCidr"), p.text("fqdn"))
	slices.Sort(hosts)
	proxy.set("noProxy", slices.DeleteFunc(slices.Compact(hosts), func(host string) bool { return host == "" }))
}

func textMembers(d document) []string {
	var names []string
	for name, value := range d {
		if _, isText := value.(string); isText {
			names = append(names, name)
		}
	}
	return names
}

func describeIdentity(id string) document {
	return document{"resourceId": id, "clientId": stableGUID("client", id), "objectId": stableGUID("principal", id)}
}

func checkClusterSettings(body document) *refusal {
	ranges := body.texts("properties.apiServerAccessProfile.authorizedIPRanges")
	for _, text := range ranges {
		if _, err := parseRange(text); err != nil {
			return invalid("'%s' in authorizedIPRanges is not an address or a CIDR block.", text)
		}
	}
	switch {
	case body.flag(privatePath) && len(ranges) > 0:
		return invalid("A private cluster cannot have authorizedIPRanges.")
	case len(ranges) > 200 && !body.flag(integrationPath):
		return invalid("A cluster can have 200 authorizedIPRanges.")
	case body.is("properties.autoUpgradeProfile.upgradeChannel", "node-image") && !body.is("properties.autoUpgradeProfile.nodeOSUpgradeChannel", "NodeImage"):
		return invalid("The upgrade channel node-image needs the node OS channel NodeImage.")
	case body.flag("properties.metricsProfile.costAnalysis.enabled") && body.is("sku.tier", "Free"):
		return invalid("Cost analysis needs the Standard or Premium tier.")
	case body.flag("properties.disableLocalAccounts") && !body.flag(entraPath):
		return badRequest(codeBadRequest, "disableLocalAccounts needs managed Entra ID integration.")
	case body.flag("properties.securityProfile.workloadIdentity.enabled") && !body.flag(oidcPath):
		return badRequest("WorkloadIdentityRequiresOIDCIssuer", "Workload identity needs the OIDC issuer.")
	case body.is("properties.supportPlan", "AKSLongTermSupport") && !body.is("sku.tier", "Premium"):
		return invalid("Long-term support needs the Premium tier.")
	}
	return nil
}
