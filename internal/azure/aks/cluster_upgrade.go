package aks

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/capstan-provider/capstan/internal/azure"
)

// UpgradeOffer is where AKS would take a cluster.
type UpgradeOffer struct {
	// Versions are the targets in its upgrade profile, oldest first.
	Versions []string
	// Supported says whether the version that it runs has community support. It is nil if that could not be read.
	Supported *bool
}

// includes takes a bare minor for any of its patches.
func (o *UpgradeOffer) includes(wanted string) bool {
	return slices.ContainsFunc(o.Versions, func(offered string) bool { return strings.HasPrefix(offered+".", AzureVersion(wanted)+".") })
}

// Newest returns the newest offered patch of each minor.
func (o *UpgradeOffer) Newest() []string {
	var newest []string
	for i, offered := range o.Versions {
		if i+1 == len(o.Versions) || minorOf(o.Versions[i+1]) != minorOf(offered) {
			newest = append(newest, "v"+offered)
		}
	}
	return newest
}

// PoolsBehindError holds back an upgrade that would take along pools whose manifests do not ask for it.
type PoolsBehindError struct {
	Pools []string
	// refusal is Azure's answer to an upgrade of the control plane alone, if one was tried.
	refusal error
}

func (e *PoolsBehindError) Error() string {
	why := "AKS upgrades this cluster only together with all its pools"
	if e.refusal != nil {
		why = fmt.Sprintf("AKS refused to upgrade the control plane alone (%v), and may want all pools to go along", e.refusal)
	}
	return why + ". For that, each of these needs a MachinePool that asks for the new version and is not paused: " + strings.Join(e.Pools, ", ")
}

// UpgradeOffer reads a cluster's upgrade profile, once a sync period.
func (c *Client) UpgradeOffer(ctx context.Context, cluster *Cluster) (*UpgradeOffer, error) {
	profile, _, err := c.upgrades.Get(ctx, cluster.ID, azure.Cached)
	if err == nil && Newer(cluster.Version, value(profile.KubernetesVersion)) {
		// Someone else has upgraded the cluster since.
		profile, _, err = c.upgrades.Get(ctx, cluster.ID, azure.Fresh)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the cluster's upgrade profile: %w", err)
	}
	offer := &UpgradeOffer{}
	for _, upgrade := range profile.Upgrades {
		if _, err := version.ParseGeneric(value(upgrade.KubernetesVersion)); err == nil {
			offer.Versions = append(offer.Versions, *upgrade.KubernetesVersion)
		}
	}
	slices.SortFunc(offer.Versions, func(a, b string) int {
		order, _ := version.MustParseGeneric(a).Compare(b)
		return order
	})
	// An identity whose roles are on single groups may not read this.
	if minors, _, err := c.minors.Get(ctx, "/"+azure.Location(cluster.Location), azure.Cached); err == nil && len(minors) > 0 {
		offer.Supported = new(slices.Contains(minors, minorOf(cluster.Version)))
	}
	return offer, nil
}

func (c *Client) getUpgradeProfile(ctx context.Context, id string) (armcontainerservice.ManagedClusterPoolUpgradeProfile, error) {
	parsed, err := arm.ParseResourceID(id)
	if err != nil {
		return armcontainerservice.ManagedClusterPoolUpgradeProfile{}, err
	}
	response, err := c.clusters.GetUpgradeProfile(ctx, parsed.ResourceGroupName, parsed.Name, nil)
	return value(value(response.Properties).ControlPlaneProfile), azure.MustExist(err)
}

func (c *Client) getSupportedMinors(ctx context.Context, region string) ([]string, error) {
	response, err := c.clusters.ListKubernetesVersions(ctx, path.Base(region), nil)
	var minors []string
	for _, minor := range response.Values {
		if hasPlan(minor, armcontainerservice.KubernetesSupportPlanKubernetesOfficial) {
			minors = append(minors, value(minor.Version))
		}
	}
	return minors, azure.MustExist(err)
}

func hasPlan(minor *armcontainerservice.KubernetesVersion, wanted armcontainerservice.KubernetesSupportPlan) bool {
	return slices.ContainsFunc(value(minor.Capabilities).SupportPlan, func(plan *armcontainerservice.KubernetesSupportPlan) bool { return value(plan) == wanted })
}

func (p *ClusterPlan) chooseVersion() {
	properties, running, wanted := p.body.Properties, p.cluster.Version, AzureVersion(p.spec.Version)
	goal := value(properties.KubernetesVersion)
	// After an automatic upgrade, the version last asked for may be behind the one that runs.
	if Newer(running, goal) && !strings.HasPrefix(running, goal+".") {
		goal = running
		properties.KubernetesVersion = &goal
	}
	if !Newer(wanted, goal) || !Newer(wanted, running) {
		return
	}
	offer, skipped := p.spec.Offer, SkippedMinors(running, wanted)
	switch {
	case offer != nil && !offer.includes(wanted):
		// The way starts at the first minor that is on offer.
		if first := slices.IndexFunc(skipped, offer.includes); first >= 0 && !offer.includes(minorOf(wanted)) {
			p.SkippedMinors = skipped[first:]
		}
		p.NotOffered = len(p.SkippedMinors) == 0
		return
	case offer == nil && len(skipped) > 0 && !p.longTerm():
		p.SkippedMinors = skipped
		return
	}
	// Without long-term support, only a cluster that is out of support is offered a jump.
	// https://learn.microsoft.com/azure/aks/supported-kubernetes-versions#can-i-skip-multiple-aks-versions-during-a-cluster-upgrade
	supported := value(offer).Supported
	p.WithPools = !p.longTerm() && (len(skipped) > 0 || (supported != nil && !*supported && minorOf(wanted) != minorOf(running)))
	p.Upgrade = &Change{
		Field: "kubernetesVersion",
		from:  json.RawMessage(strconv.Quote(running)), to: json.RawMessage(strconv.Quote(wanted)),
	}
	if len(p.Changes) == 0 && (!p.WithPools || len(p.spec.PoolsBehind) == 0) {
		p.Changes, properties.KubernetesVersion = []Change{*p.Upgrade}, &wanted
	}
}

// LongTerm reports whether the cluster has long-term support, under which an upgrade may skip minors.
func (c *Cluster) LongTerm() bool { return longTerm(c.model.Properties) }

func (p ClusterPlan) longTerm() bool { return longTerm(p.body.Properties) }

func longTerm(properties *clusterProperties) bool {
	return value(properties.SupportPlan) == armcontainerservice.KubernetesSupportPlanAKSLongTermSupport
}

// refusedWithoutPools reports whether AKS may have refused an upgrade because it was of the control plane alone.
// Its documentation says that it does so under an upgrade channel, and users have seen it accept one.
// https://learn.microsoft.com/azure/aks/auto-upgrade-cluster, https://github.com/Azure/AKS/issues/3508
func (p ClusterPlan) refusedWithoutPools(err error) bool {
	maybeUnsupported := !p.longTerm() && p.spec.Offer != nil && p.spec.Offer.Supported == nil
	return p.Upgrades() && !p.WithPools && (azure.HasCode(err, "NotAllAgentPoolOrchestratorVersionSpecifiedAndUnchanged") ||
		(maybeUnsupported && value(azure.AsError(err)).Status == http.StatusBadRequest))
}

// poolsAt returns the cluster's pools as they are, but for their version.
func (c *Cluster) poolsAt(version string) ([]*armcontainerservice.ManagedClusterAgentPoolProfile, error) {
	pools, err := c.Pools()
	if err != nil {
		return nil, err
	}
	profiles := make([]*armcontainerservice.ManagedClusterAgentPoolProfile, len(pools))
	for i, pool := range pools {
		properties, _, err := PoolSpec{}.update(pool, PoolChange{})
		if err != nil {
			return nil, err
		}
		properties.OrchestratorVersion = &version
		if profiles[i], err = profileOf(pool.Name, properties); err != nil {
			return nil, err
		}
	}
	return profiles, nil
}
