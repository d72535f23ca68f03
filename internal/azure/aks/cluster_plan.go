package aks

import (
	"maps"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	"github.com/capstan-provider/capstan/internal/azure/mergepatch"
	"github.com/capstan-provider/capstan/internal/drift"
)

// ClusterPlan is the next write to a managed cluster. Settings go first, and a new version by itself after them.
type ClusterPlan struct {
	Diff
	// Upgrade is the change of version that is due, if any. It is among Changes only once it is alone.
	Upgrade *Change
	// SkippedMinors are the versions to pass through before the manifest's can be sent.
	SkippedMinors []string
	// NotOffered means that AKS offers neither the manifest's version nor a way to it.
	NotOffered bool
	// WithPools means that AKS makes this upgrade only together with all the cluster's pools.
	WithPools bool
	// Settled are the differences that an earlier write has left, and that call for no other.
	Settled []drift.Difference

	body armcontainerservice.ManagedCluster
	// cluster, spec and writes are what the plan was made from.
	cluster *Cluster
	spec    ClusterSpec
	writes  drift.Writes
	// part is empty unless the plan is one of another's Parts.
	part string
}

// PlanCluster compares a cluster with its manifest. last is the record of what the manifest set before.
func PlanCluster(cluster *Cluster, spec ClusterSpec, last Applied) (ClusterPlan, error) {
	want, err := spec.settings()
	if err != nil {
		return ClusterPlan{}, err
	}
	plan := ClusterPlan{cluster: cluster, spec: spec}
	plan.body, plan.Diff, err = diffOf(*cluster.model, want, last, rules{
		defaults: spec.defaults(want), couplings: clusterCouplings, fixed: cluster.cannotChange, failed: cluster.Failed(),
	})
	if err != nil {
		return ClusterPlan{}, err
	}
	plan.keepIdentityForKubelet(cluster)
	plan.dropStaleFields(want)
	plan.planPassword(last)
	plan.chooseVersion()
	return plan, nil
}

// Differences returns all that a write could change, the version included.
func (p ClusterPlan) Differences() []drift.Difference {
	if p.Upgrade == nil || p.Upgrades() {
		return Differences(p.Changes)
	}
	return append(Differences(p.Changes), p.Upgrade.difference())
}

// Changing reports whether the plan changes a field, given by Azure's name for it.
func (p ClusterPlan) Changing(field string) bool {
	return slices.Contains(FieldNames(p.Changes), field)
}

// Upgrades reports whether the next write is the change of version.
func (p ClusterPlan) Upgrades() bool {
	return p.Upgrade != nil && len(p.Changes) > 0 && p.Changes[0].Field == p.Upgrade.Field
}

// Without returns the plan without the differences that earlier writes have left. A write for another setting
// sends those again, since it may bring what they lacked.
func (p ClusterPlan) Without(writes drift.Writes) (_ ClusterPlan, err error) {
	p.writes = writes
	if _, p.Settled = writes.Split(p.Differences()); len(p.Settled) == 0 {
		return p, nil
	}
	settled := func(change Change) bool { return writes.Settled(change.difference()) }
	if p.Upgrade != nil && settled(*p.Upgrade) {
		p.Upgrade, p.spec.Version = nil, ""
	}
	if p.Changes = slices.DeleteFunc(slices.Clone(p.Changes), settled); len(p.Changes) > 0 {
		return p, nil
	}
	return p.withoutSettings()
}

// withoutSettings returns the plan with nothing to change but the version, if that is due.
func (p ClusterPlan) withoutSettings() (_ ClusterPlan, err error) {
	if p.body, err = mergepatch.Overlay(*p.cluster.model, nil); err != nil {
		return ClusterPlan{}, err
	}
	p.Changes, p.Implied = nil, nil
	p.dropStaleFields(settings{})
	p.chooseVersion()
	return p, nil
}

// Unmet returns the differences that a plan's write leaves, as far as Azure's answer to it tells.
func (p ClusterPlan) Unmet(spec ClusterSpec, answer *Answer) []drift.Difference {
	var unmet []drift.Difference
	if cluster := answer.Cluster(); cluster != nil {
		// The spec has made a plan before. Its version may not have been sent yet.
		if left, err := PlanCluster(cluster, spec, p.Sent); err == nil && !left.Upgrades() {
			unmet = Differences(slices.DeleteFunc(left.Changes, p.leavesOut))
		}
	}
	if p.Upgrades() {
		// Nobody can undo an upgrade, so one that leaves the version as it was has had no effect.
		unmet = append(unmet, p.Upgrade.difference())
	}
	return unmet
}

// keepIdentityForKubelet leaves out a return to a system-assigned identity while the kubelet has one of the
// user's, which AKS allows only beside a user-assigned cluster identity.
func (p *ClusterPlan) keepIdentityForKubelet(cluster *Cluster) {
	kubelet := strings.ToLower(value(value(cluster.model.Properties.IdentityProfile[kubeletIdentity]).ResourceID))
	madeByAKS := kubelet == "" || strings.Contains(kubelet, "/"+strings.ToLower(cluster.NodeResourceGroup)+"/")
	if madeByAKS || value(value(p.body.Identity).Type) != armcontainerservice.ResourceIdentityTypeSystemAssigned {
		return
	}
	p.body.Identity = cluster.model.Identity
	p.Changes = slices.DeleteFunc(p.Changes, func(change Change) bool {
		kept := mergepatch.Within(change.pointer, "/identity")
		if kept {
			p.Kept = append(p.Kept, change)
		}
		return kept
	})
	maps.DeleteFunc(p.Pending, func(pointer, _ string) bool { return mergepatch.Within(pointer, "/identity") })
}

// dropStaleFields removes from the body what Azure derived from a value that is changing.
func (p *ClusterPlan) dropStaleFields(want settings) {
	changes := func(pointer string) bool {
		return slices.ContainsFunc(p.Changes, func(change Change) bool { return mergepatch.Within(change.pointer, pointer) })
	}
	properties := p.body.Properties
	// With no pools in the body, AKS leaves their versions and counts alone.
	properties.AgentPoolProfiles = nil

	if kubelet := "/properties/identityProfile/" + kubeletIdentity; changes(kubelet+"/resourceId") && !want.sets(kubelet+"/clientId") {
		identity := properties.IdentityProfile[kubeletIdentity]
		identity.ClientID, identity.ObjectID = nil, nil
	}
	if changes("/identity") {
		// A cluster has one identity, so a new one replaces any other, whoever set it.
		identity := p.body.Identity
		maps.DeleteFunc(identity.UserAssignedIdentities, func(id string, _ *armcontainerservice.ManagedServiceIdentityUserAssignedIdentitiesValue) bool {
			return !slices.ContainsFunc(want.values.Pointers(), func(pointer string) bool {
				return strings.EqualFold(pointer, "/identity/userAssignedIdentities/"+mergepatch.Escape(id))
			})
		})
		if len(identity.UserAssignedIdentities) == 0 {
			identity.UserAssignedIdentities = nil
		}
	}
}

// request returns the body to send. It lacks what only Azure sets, since AKS refuses some of that.
// https://github.com/Azure/azure-rest-api-specs/issues/13631
func (p ClusterPlan) request() (armcontainerservice.ManagedCluster, error) {
	body, err := mergepatch.Overlay(p.body, nil)
	if err != nil {
		return body, err
	}
	properties := body.Properties
	properties.Status = nil
	if identity := body.Identity; identity != nil {
		identity.PrincipalID, identity.TenantID = nil, nil
		for id := range identity.UserAssignedIdentities {
			identity.UserAssignedIdentities[id] = &armcontainerservice.ManagedServiceIdentityUserAssignedIdentitiesValue{}
		}
	}
	for _, addon := range properties.AddonProfiles {
		if addon != nil {
			addon.Identity = nil
		}
	}
	if routing := value(properties.IngressProfile).WebAppRouting; routing != nil {
		routing.Identity = nil
	}
	if balancer := value(properties.NetworkProfile).LoadBalancerProfile; balancer != nil {
		balancer.EffectiveOutboundIPs = nil
	}
	if gateway := value(properties.NetworkProfile).NatGatewayProfile; gateway != nil {
		gateway.EffectiveOutboundIPs = nil
	}
	if p.Upgrades() && p.WithPools {
		properties.AgentPoolProfiles, err = p.cluster.poolsAt(value(properties.KubernetesVersion))
	}
	return body, err
}
