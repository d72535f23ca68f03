package aks

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/mergepatch"
	"github.com/capstan-provider/capstan/internal/drift"
)

// PreviewCluster returns what CreateCluster would send, the pool and the password aside.
func PreviewCluster(ref ClusterRef, spec ClusterSpec, system PoolSpec) ([]drift.Difference, error) {
	body, err := newCluster(ref, spec, system)
	return newFields(encoded(body), "/properties/agentPoolProfiles", passwordPointer), err
}

// Preview returns the pool that CreatePool would ask for, and what it would send.
func (s PoolSpec) Preview(revision int, predecessor *Pool, change PoolChange) (Pool, []drift.Difference, error) {
	properties, err := s.creation(revision, predecessor, change)
	return poolOf("", s.Name(revision), properties), newFields(encoded(armcontainerservice.AgentPool{Properties: &properties}), "/properties/tags/capstan-*"), err
}

func newFields(document json.RawMessage, except ...string) []drift.Difference {
	var differences []drift.Difference
	values := mergepatch.Flatten(document)
	for _, pointer := range values.Pointers() {
		if !mergepatch.Matches(pointer, except...) && string(values[pointer]) != "[]" {
			differences = append(differences, drift.Difference{Field: mergepatch.FieldName(pointer), Want: values[pointer]})
		}
	}
	return differences
}

// Adopted returns a pool as it is once it has our tags.
func (s PoolSpec) Adopted(pool Pool) (Pool, error) {
	properties := pool.properties
	err := s.adopt(&properties, pool)
	adopted := poolOf("", pool.Name, properties)
	adopted.ID = pool.ID
	return adopted, err
}

// Spot reports whether a pool's nodes can be evicted.
func (p Pool) Spot() bool {
	return value(p.properties.ScaleSetPriority) == armcontainerservice.ScaleSetPrioritySpot
}

// AddressesPerNode returns how many addresses a node of a pool takes, by subnet ID. A network that AKS makes is left out.
// https://learn.microsoft.com/azure/aks/concepts-network-ip-address-planning
func (c *Cluster) AddressesPerNode(pool Pool) map[string]int32 {
	addresses, pods := map[string]int32{pool.SubnetID: 1}, value(pool.properties.MaxPods)
	if pods == 0 {
		pods = int32(c.usualMaxPods())
	}
	if podSubnet := value(pool.properties.PodSubnetID); podSubnet != "" {
		// A node starts with one batch, and asks for more as its pods come.
		addresses[podSubnet] += 16
	} else if c.podsUseNodeSubnet() {
		addresses[pool.SubnetID] += pods
	}
	delete(addresses, "")
	return addresses
}

// Foreseen returns the cluster that a spec would give, as far as its pools depend on it.
func (s ClusterSpec) Foreseen() *Cluster {
	// The spec has been found valid.
	want, _ := s.settings()
	model, _ := mergepatch.Overlay(armcontainerservice.ManagedCluster{}, want.values)
	return clusterOf(withProperties(&model))
}

// CheckVersion returns why a region would refuse a version for a new cluster or pool, or "".
func (c *Client) CheckVersion(ctx context.Context, location, version string, longTerm bool) (string, error) {
	response, err := c.clusters.ListKubernetesVersions(ctx, location, nil)
	if err != nil {
		return "", fmt.Errorf("listing the versions of AKS: %w", azure.MustExist(err))
	}
	version = AzureVersion(version)
	var supported []string
	for _, minor := range response.Values {
		_, hasPatch := minor.PatchVersions[version]
		offered := hasPatch || value(minor.Version) == version
		switch covered := hasPlan(minor, armcontainerservice.KubernetesSupportPlanKubernetesOfficial) ||
			(longTerm && hasPlan(minor, armcontainerservice.KubernetesSupportPlanAKSLongTermSupport)); {
		case offered && covered:
			return "", nil
		case offered:
			return fmt.Sprintf("AKS offers %s only with supportPlan: AKSLongTermSupport", version), nil
		case covered:
			supported = append(supported, value(minor.Version))
		}
	}
	slices.Sort(supported)
	return fmt.Sprintf("AKS does not offer %s in %s. It has patches of %s", version, location, strings.Join(supported, ", ")), nil
}
