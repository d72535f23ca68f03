package azuresim

import (
	"math"
	"regexp"
	"slices"
	"strings"
)

const (
	spotLabel       = "kubernetes.azure.com/scalesetpriority"
	spotTaint       = spotLabel + "=spot:NoSchedule"
	priorityPath    = "properties.scaleSetPriority"
	autoscalingPath = "properties.enableAutoScaling"
	poolVersionPath = "properties.orchestratorVersion"
	surgePath       = "properties.upgradeSettings.maxSurge"
)

var poolDefaults = literal(`{
	"type": "VirtualMachineScaleSets", "vmSize": "Standard_D4ds_v5", "osType": "Linux", "maxPods": 250,
	"kubeletDiskType": "OS", "scaleDownMode": "Delete", "enableAutoScaling": false, "enableFIPS": false,
	"enableEncryptionAtHost": false, "enableNodePublicIP": false, "enableUltraSSD": false,
	"securityProfile": {"enableSecureBoot": false, "enableVTPM": false, "sshAccess": "LocalUser"},
	"upgradeSettings": {}
}`)

var (
	fixedPoolMembers = []string{"vmSize", "maxPods", "osDiskType", "availabilityZones", "scaleSetPriority", "scaleSetEvictionPolicy", "spotMaxPrice", "type"}
	// No public source says whether these can change.
	doubtfulPoolMembers = []string{
		"osType", "osDiskSizeGB", "vnetSubnetID", "podSubnetID", "kubeletConfig", "linuxOSConfig",
		"enableEncryptionAtHost", "enableNodePublicIP", "enableUltraSSD",
	}
	taints = regexp.MustCompile(`^[\w][-\w./]*(=[-\w.]*)?:(NoSchedule|PreferNoSchedule|NoExecute)$`)
)

func isSpot(pool document) bool { return pool.is(priorityPath, "Spot") }

func poolCores(pool document) int {
	if size := sizeNamed(pool.text("properties.vmSize")); size != nil {
		return size.cores * pool.number(countPath)
	}
	return 0
}

// preparePool completes and checks a pool's body. sent is its properties as they were sent.
func (c *call) preparePool(cluster, pool *resource, body, sent document) (poolChange, *refusal) {
	if !body.is(modePath, modeSystem) && !body.is(modePath, "User") && !body.is(modePath, "Gateway") {
		return poolChange{}, invalid("Agent pool '%s' needs the mode System, User or Gateway.", pool.name)
	}
	body.removeEmpty(poolVersionPath)
	if !isSpot(body) && !isSpot(pool.body) {
		if body.has("properties.spotMaxPrice") && body.decimal("properties.spotMaxPrice") != -1 {
			return poolChange{}, invalid("spotMaxPrice is for Spot pools only.")
		}
		body.object("properties").remove("scaleSetPriority", "scaleSetEvictionPolicy", "spotMaxPrice")
	}
	if pool.body != nil {
		if refused := c.prepareChangedPool(pool, body, sent); refused != nil {
			return poolChange{}, refused
		}
	} else if len(c.poolsOf(cluster)) >= maxPools {
		return poolChange{}, invalid("A cluster can have %d agent pools.", maxPools)
	}
	completePool(body)
	target, refused := choosePoolVersion(cluster, pool, body)
	refused = firstRefusal(refused, checkPoolShape(pool.name, cluster.location(), body), checkPoolCount(body),
		checkPoolMarks(body), c.checkPoolSubnets(body), c.checkPoolNetwork(cluster.body, body), checkPoolUpgrade(body), checkPoolOS(cluster.body, body))
	switch size := body.text("properties.vmSize"); {
	case refused != nil:
	case pool.body == nil && selects(c.behaviour.ClosedSizes, size):
		refused = badRequest(codeBadRequest, "The VM size of %s is not allowed in your subscription in location '%s'.", size, cluster.location())
	case c.exceededQuota(size, poolCores(body)-poolCores(pool.body)) != "":
		refused = badRequest("ErrCode_InsufficientVCPUQuota", "Insufficient regional vcpu quota left for location %s.", cluster.location())
	}
	return poolChange{pool: pool, body: body, version: target}, refused
}

func (c *call) prepareChangedPool(pool *resource, body, sent document) *refusal {
	old, p := pool.body.object("properties"), body.object("properties")
	c.inheritOmitted(body, sent, pool.body, "properties.tags", "properties.nodeLabels", "properties.nodeTaints", countPath, poolVersionPath, "properties.osSKU")
	fixed := fixedPoolMembers
	if c.behaviour.MutablePoolSettings {
		p.inherit(old, "osType", "osDiskSizeGB", "vnetSubnetID", "podSubnetID")
	} else {
		fixed = slices.Concat(fixed, doubtfulPoolMembers)
	}
	if changed := p.keepFixed(old, fixed...); changed != "" {
		return refuseChange("properties." + changed)
	}
	switch autoscaled := p.flag("enableAutoScaling"); {
	case !autoscaled && !sent.has("minCount") && !sent.has("maxCount"):
		p.remove("minCount", "maxCount")
	case autoscaled && c.behaviour.IgnoreAutoscaledCount:
		p.set("count", old.number("count"))
	case autoscaled && !old.flag("enableAutoScaling") && p.number("count") != old.number("count"):
		return invalid("The count of '%s' cannot change while its autoscaler is being enabled.", pool.name)
	}
	if !body.is(modePath, modeSystem) {
		return c.checkNotLastSystemPool(pool)
	}
	return nil
}

// completePool fills in defaults and what Spot implies, and drops empty values.
func completePool(body document) {
	p := body.object("properties")
	// Terraform sends an empty kubeletDiskType to get the default.
	p.removeEmpty("osDiskSizeGB", "kubeletDiskType", "availabilityZones", "tags", "nodeLabels", "nodeTaints")
	p.remove("status")
	p.fill(poolDefaults)
	p.set("powerState.code", powerRunning)
	if p.flag("enableAutoScaling") {
		p.setDefault("count", p.number("minCount"))
	}
	p.setDefault("count", 1)
	if p.is("osType", "Windows") {
		p.setDefault("osSKU", "Windows2022")
	}
	p.setDefault("osSKU", "Ubuntu")
	if size := sizeNamed(p.text("vmSize")); size != nil && size.localDiskGB >= max(128, p.number("osDiskSizeGB")) && !p.is("osDiskType", "Managed") {
		p.fill(document{"osDiskType": "Ephemeral", "osDiskSizeGB": size.localDiskGB})
	} else if size != nil && p.is("osDiskType", "Ephemeral") {
		p.setDefault("osDiskSizeGB", size.localDiskGB)
	}
	p.fill(document{"osDiskType": "Managed", "osDiskSizeGB": 128})
	if !isSpot(body) {
		p.object("upgradeSettings").fill(document{"maxSurge": "10%", "maxUnavailable": "0"})
	} else {
		p.fill(document{"scaleSetEvictionPolicy": "Delete", "spotMaxPrice": -1, "nodeLabels": document{spotLabel: "spot"}})
		if !slices.Contains(p.texts("nodeTaints"), spotTaint) {
			p.set("nodeTaints", append(p.texts("nodeTaints"), spotTaint))
		}
	}
}

// choosePoolVersion resolves the version, and picks the node image that goes with it.
func choosePoolVersion(cluster, pool *resource, body document) (version, *refusal) {
	var current version
	if pool.pool != nil {
		current = pool.pool.version
	}
	body.setDefault(poolVersionPath, cluster.body.text(versionPath))
	target, refused := resolveVersion(body.text(poolVersionPath), current, cluster.cluster.version)
	if refused != nil {
		return version{}, refused
	}
	if target.before(current) {
		return version{}, badRequest("AgentPoolUpgradeVersionNotAllowed", "Agent pool '%s' cannot go from version %s down to %s.", pool.name, current, target)
	}
	body.set("properties.currentOrchestratorVersion", target.String())
	body.set(imagePath, pool.body.text(imagePath))
	if target != current || !body.is("properties.osSKU", pool.body.text("properties.osSKU")) {
		body.set(imagePath, latestNodeImage(cluster, body))
	}
	return target, checkSkew(pool.name, target, cluster.cluster.running)
}

func checkPoolShape(name, location string, body document) *refusal {
	p := body.object("properties")
	size, price := sizeNamed(p.text("vmSize")), p.decimal("spotMaxPrice")
	switch {
	case size == nil:
		return badRequest("VMSizeNotSupported", "Virtual machine size '%s' is not supported in location '%s'.", p.text("vmSize"), location)
	case p.is("osDiskType", "Ephemeral") && (size.localDiskGB == 0 || p.number("osDiskSizeGB") > size.localDiskGB):
		return badRequest("VMCannotFitEphemeralOSDisk", "Size %s has %d GB for an ephemeral OS disk.", size.name, size.localDiskGB)
	case (p.has("gpuProfile") && size.gpus == 0) || (p.has("gpuInstanceProfile") && !size.partitionsGPUs):
		return invalid("Size %s does not support the GPU profile of '%s'.", size.name, name)
	case p.is("kubeletDiskType", "Temporary") && size.localDiskGB == 0:
		return invalid("Size %s has no temporary disk for the kubelet.", size.name)
	case p.has("nodePublicIPPrefixID") && !p.flag("enableNodePublicIP"):
		return invalid("nodePublicIPPrefixID needs enableNodePublicIP.")
	case p.is("osType", "Windows") && len(name) > 6:
		return invalid("The name of a Windows pool can have 6 characters.")
	case p.number("maxPods") < 10 || p.number("maxPods") > 250:
		return invalid("maxPods must be from 10 to 250.")
	case p.is("mode", modeSystem) && (!p.is("osType", "Linux") || isSpot(body) || p.number("maxPods") < 30):
		return invalid("System pool '%s' must be Linux, not Spot, and allow at least 30 pods on a node.", name)
	case isSpot(body) && price != -1 && (price <= 0 || math.Abs(price*1e5-math.Round(price*1e5)) > 1e-2):
		return invalid("spotMaxPrice must be -1, or positive with at most 5 decimals.")
	}
	return checkZones(location, p.texts("availabilityZones"))
}

// isZero reads a number of nodes or a percentage.
func isZero(amount string) bool { return strings.Trim(amount, "0%") == "" }

// https://learn.microsoft.com/azure/aks/upgrade-aks-node-pools-rolling
func checkPoolUpgrade(body document) *refusal {
	surges, inPlace := !isZero(body.text(surgePath)), !isZero(body.text("properties.upgradeSettings.maxUnavailable"))
	switch {
	case isSpot(body) && (surges || inPlace):
		return invalid("Spot pools cannot set maxSurge or maxUnavailable.")
	case !isSpot(body) && surges == inPlace:
		return invalid("Exactly one of maxSurge and maxUnavailable must be above 0.")
	case inPlace && body.is(modePath, modeSystem):
		return invalid("A System pool cannot set maxUnavailable.")
	}
	return nil
}

// https://learn.microsoft.com/azure/aks/create-node-pools
func checkPoolOS(cluster, body document) *refusal {
	switch windows := body.is("properties.osType", "Windows"); {
	case windows != strings.HasPrefix(body.text("properties.osSKU"), "Windows"), windows && body.has("properties.linuxOSConfig"):
		return invalid("osSKU and linuxOSConfig must fit osType.")
	case windows && !cluster.has(windowsUserPath):
		return badRequest("WindowsProfileMissing", "The cluster has no Windows profile.")
	case windows && !cluster.is(networkPath+"networkPlugin", "azure"):
		return badRequest("AzureCNIOnlyForWindows", "Windows pools need the azure network plugin.")
	}
	return nil
}

func checkPoolCount(body document) *refusal {
	p, least := body.object("properties"), 0
	if p.is("mode", modeSystem) {
		least = 1
	}
	switch autoscaled := p.flag("enableAutoScaling"); {
	case p.number("count") < least || p.number("count") > 1000:
		return invalid("The count of a %s pool must be from %d to 1000.", p.text("mode"), least)
	case autoscaled != p.has("minCount") || autoscaled != p.has("maxCount"):
		return invalid("minCount and maxCount are needed with enableAutoScaling, and only with it.")
	case autoscaled && (p.number("minCount") < least || p.number("minCount") > p.number("maxCount") || p.number("maxCount") > 1000):
		return invalid("A %s pool needs %d <= minCount <= maxCount <= 1000.", p.text("mode"), least)
	}
	return nil
}

func checkPoolMarks(body document) *refusal {
	for label := range body.object("properties.nodeLabels") {
		reserved := strings.HasPrefix(label, "kubernetes.azure.com/") || strings.HasPrefix(label, "kubernetes.io/") || label == "agentpool"
		if reserved && (label != spotLabel || !isSpot(body)) {
			return badRequest("InvalidNodeLabelKey", "The node label '%s' is reserved.", label)
		}
	}
	for _, taint := range body.texts("properties.nodeTaints") {
		if !taints.MatchString(taint) {
			return invalid("The taint '%s' must have the form key=value:Effect.", taint)
		}
	}
	return checkTags(body.object("properties.tags"))
}

func (c *call) checkPoolSubnets(body document) *refusal {
	for _, path := range []string{poolSubnetPath, "properties.podSubnetID"} {
		if id := body.text(path); id != "" {
			if _, subnet := c.lookUp(id); subnet == nil || !parseAddress(id).is(typeSubnet) {
				return badRequest("SubnetNotFound", "Subnet '%s' was not found.", id)
			}
		}
	}
	return nil
}
