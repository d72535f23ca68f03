package aks

import (
	"encoding/json"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/mergepatch"
)

// ObservedSettings returns the part of a cluster that says whether an edit can be carried out: what Azure fixes, what
// other settings depend on, the version and the System pools. It holds no secret, and is nil without a cluster.
func (c *Cluster) ObservedSettings() *runtime.RawExtension {
	if c.model == nil {
		return nil
	}
	live, observed := mergepatch.Parse(encoded(*c.model)), fields{}
	pointers := []string{"/properties/nodeProvisioningProfile/mode", inNetwork + "podCidrs"}
	for name := range fixedFields {
		pointers = append(pointers, "/properties/"+name)
	}
	for _, pointer := range pointers {
		if found, _ := live.LookUp(pointer); found != nil {
			observed[pointer] = found
		}
	}
	for _, rule := range clusterCouplings {
		for _, t := range append(slices.Clone(rule.when), rule.then) {
			// Lists and objects can be long, and conflict only where the manifest itself sets them.
			if found, _ := live.LookUp(t.pointer); len(found) > 0 && found[0] != '[' && found[0] != '{' {
				observed[t.pointer] = found
			}
		}
	}
	// This changes with every operation.
	delete(observed, "/properties/provisioningState")

	// Nobody can call off an upgrade, so the version that Azure was asked for counts from then on.
	version := c.Version
	if asked := value(c.model.Properties.KubernetesVersion); Newer(asked, version) {
		version = asked
	}
	summary := clusterProperties{KubernetesVersion: &version}
	for _, pool := range c.model.Properties.AgentPoolProfiles {
		if value(pool.Mode) == armcontainerservice.AgentPoolModeSystem {
			system := &armcontainerservice.ManagedClusterAgentPoolProfile{Name: pool.Name, Mode: pool.Mode}
			if owner := azure.Tag(azure.FromPointers(pool.Tags), poolOwnerTag); owner != "" {
				system.Tags = map[string]*string{poolOwnerTag: &owner}
			}
			summary.AgentPoolProfiles = append(summary.AgentPoolProfiles, system)
		}
	}
	observed.Add("", encoded(armcontainerservice.ManagedCluster{Properties: &summary}))
	return &runtime.RawExtension{Raw: observed.Nest()}
}

// ObservedCluster returns a cluster that has only its ObservedSettings, or nil if there are none.
func ObservedCluster(settings *runtime.RawExtension) *Cluster {
	var model armcontainerservice.ManagedCluster
	if json.Unmarshal(mergepatch.Raw(settings), &model) != nil || model.Properties == nil {
		return nil
	}
	model.Properties.ProvisioningState = new("Succeeded")
	return clusterOf(&model)
}
