package azuresim

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
)

// version is a Kubernetes 1.x version.
type version struct{ minor, patch int }

const (
	defaultMinor = 34
	// maxPoolSkew is how many minor versions a pool may trail its control plane.
	maxPoolSkew = 3
	// oldestCommunityMinor is the oldest minor with community support under OldMinorsLongTermOnly.
	// https://learn.microsoft.com/azure/aks/supported-kubernetes-versions
	oldestCommunityMinor = 35
)

// newestPatches bounds the catalogue: every earlier patch of these minors is available too.
var newestPatches = []version{{31, 13}, {32, 10}, {33, 6}, {34, 3}, {35, 1}, {36, 2}, {37, 1}}

func (v version) String() string { return fmt.Sprintf("1.%d.%d", v.minor, v.patch) }

func (v version) alias() string { return fmt.Sprintf("1.%d", v.minor) }

func (v version) before(other version) bool {
	return cmp.Or(cmp.Compare(v.minor, other.minor), cmp.Compare(v.patch, other.patch)) < 0
}

func versionsWhere(keep func(version) bool) []version {
	var versions []version
	for _, newest := range newestPatches {
		for patch := range newest.patch + 1 {
			if v := (version{newest.minor, patch}); keep(v) {
				versions = append(versions, v)
			}
		}
	}
	return versions
}

// resolveVersion reads a full version or a minor alias. An alias stays on the first of the
// preferred versions that has its minor, and otherwise picks the newest patch.
func resolveVersion(text string, preferred ...version) (version, *refusal) {
	for _, v := range preferred {
		if v.alias() == text {
			return v, nil
		}
	}
	matches := versionsWhere(func(v version) bool { return v.String() == text || v.alias() == text })
	if len(matches) == 0 {
		return version{}, badRequest("AgentPoolK8sVersionNotSupported", "Version %s is not supported in this region. List the versions with 'az aks get-versions'.", text)
	}
	return matches[len(matches)-1], nil
}

// support says which versions a cluster is entitled to.
type support struct{ longTermPlan, oldMinorsLongTermOnly bool }

func (s *Simulator) supportOf(subscription string, cluster document) support {
	return support{cluster.is("properties.supportPlan", "AKSLongTermSupport"), s.behaviours[key(subscription)].OldMinorsLongTermOnly}
}

func (s support) covers(v version) bool {
	return s.longTermPlan || !s.oldMinorsLongTermOnly || v.minor >= oldestCommunityMinor
}

// checkTarget applies the rules for a control plane that is on from, which is zero for a new one.
// One that is out of support may jump to the oldest minor that is not.
func (s support) checkTarget(from, to version) *refusal {
	furthest := from.minor + 1
	if !s.covers(from) {
		furthest = oldestCommunityMinor
	}
	switch {
	case to == from:
	case to.before(from):
		return badRequest(codeOperationNotAllowed, "Downgrading Kubernetes from %s to %s is not allowed.", from, to)
	case !s.covers(to):
		return badRequest("K8sVersionNotSupported", "Version %s is only available with long-term support.", to)
	case from != version{} && to.minor > furthest && !s.longTermPlan:
		return badRequest(codeOperationNotAllowed, "Upgrading Kubernetes from %s to %s is not allowed. Minor versions cannot be skipped.", from, to)
	}
	return nil
}

func checkSkew(poolName string, pool, controlPlane version) *refusal {
	if controlPlane.before(pool) || pool.minor < controlPlane.minor-maxPoolSkew {
		return badRequest("NodePoolMcVersionIncompatible", "Node pool '%s' at version %s and the control plane at version %s are incompatible.", poolName, pool, controlPlane)
	}
	return nil
}

func (s support) upgradesFrom(from version) []version {
	return versionsWhere(func(v version) bool { return v != from && s.checkTarget(from, v) == nil })
}

func describeVersions(versions []version) []document {
	described := []document{}
	for _, v := range versions {
		described = append(described, document{"kubernetesVersion": v.String()})
	}
	return described
}

func (c *call) listVersions() response {
	var minors []document
	community, byDefault := c.supportOf(c.subscription, nil), c.defaultVersion()
	for _, newest := range newestPatches {
		patches := document{}
		for _, v := range versionsWhere(func(v version) bool { return v.minor == newest.minor }) {
			upgrades := []string{}
			for _, upgrade := range community.upgradesFrom(v) {
				upgrades = append(upgrades, upgrade.String())
			}
			patches[v.String()] = document{"upgrades": upgrades}
		}
		plans := []string{"KubernetesOfficial", "AKSLongTermSupport"}
		if !community.covers(newest) {
			plans = plans[1:]
		}
		minors = append(minors, document{
			"version": newest.alias(), "isDefault": newest.alias() == byDefault, "patchVersions": patches,
			"capabilities": document{"supportPlan": plans},
		})
	}
	return ok(document{"values": minors})
}

func (c *call) defaultVersion() string {
	if c.behaviour.OldMinorsLongTermOnly {
		return version{minor: oldestCommunityMinor}.alias()
	}
	return version{minor: defaultMinor}.alias()
}

func (c *call) describe(properties document) reply {
	return reply{http.StatusOK, document{"id": c.id, "name": "default", "type": c.typeName, "properties": properties}}
}

func (c *call) clusterUpgrades(cluster *resource) response {
	current := cluster.cluster.version
	return c.describe(document{"controlPlaneProfile": document{
		"kubernetesVersion": current.String(), "osType": "Linux",
		"upgrades": describeVersions(c.supportOf(c.subscription, cluster.body).upgradesFrom(current)),
	}})
}

func (c *call) poolVersions(cluster *resource) response {
	return c.describe(document{"agentPoolVersions": describeVersions(versionsWhere(func(v version) bool {
		return checkSkew("", v, cluster.cluster.version) == nil
	}))})
}

func (c *call) poolUpgrades(pool *resource) response {
	cluster := c.find(pool.parentID)
	return c.describe(document{
		"kubernetesVersion":      pool.pool.version.String(),
		"osType":                 pool.body.text("properties.osType"),
		"latestNodeImageVersion": latestNodeImage(cluster, pool.body),
		"upgrades": describeVersions(versionsWhere(func(v version) bool {
			return pool.pool.version.before(v) && !cluster.cluster.version.before(v)
		})),
	})
}

func latestNodeImage(cluster *resource, pool document) string {
	family := "AKSUbuntu-2204gen2containerd"
	switch sku := pool.text("properties.osSKU"); {
	case strings.HasPrefix(sku, "Windows"):
		family = "AKSWindows-2022-containerd"
	case !strings.HasPrefix(sku, "Ubuntu"):
		family = "AKSAzureLinux-V3gen2"
	}
	return fmt.Sprintf("%s-202512.%02d.0", family, 1+cluster.cluster.imageReleases)
}
