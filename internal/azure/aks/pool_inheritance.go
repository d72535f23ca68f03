package aks

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/mergepatch"
)

// ZonesField is Azure's name for a pool's zones.
const ZonesField = "availabilityZones"

func (p Pool) adopted() bool {
	return azure.Tag(azure.FromPointers(p.properties.Tags), poolAdoptedTag) != ""
}

// inheritance is what a replacement starts from. A pool that Capstan made passes on what changes in place.
// An adopted pool also passes on each fixed field that its shape did not set, such as its subnet.
func (s PoolSpec) inheritance(predecessor Pool) (poolProperties, error) {
	cleared := fields{}
	for _, pointer := range s.shapePointers(predecessor) {
		cleared[pointer] = json.RawMessage(null)
	}
	old, err := withFields(predecessor.properties, cleared)
	if err != nil {
		return poolProperties{}, err
	}
	heir := poolProperties{
		Mode: old.Mode, Tags: old.Tags, NodeLabels: old.NodeLabels, NodeTaints: old.NodeTaints,
		UpgradeSettings: old.UpgradeSettings, ScaleDownMode: old.ScaleDownMode,
	}
	if predecessor.adopted() {
		heir = writable(old)
		heir.PowerState = nil
	}
	heir.EnableAutoScaling, heir.MinCount, heir.MaxCount = nil, nil, nil
	if s.Spec.Autoscaling == nil && !s.AutoscalingCleared() {
		setAutoscaler(&heir, PoolChange{Autoscaling: predecessor.Autoscaling})
	}
	return withoutAKSMarks(heir), nil
}

// usualValues are what AKS gives a field that is left out, beside poolDefaults.
var usualValues = map[string][]string{
	"/properties/type":                      {`"VirtualMachineScaleSets"`},
	"/properties/osType":                    {`"Linux"`},
	"/properties/osSKU":                     {`"Ubuntu"`, `"Windows2022"`},
	"/properties/kubeletDiskType":           {`"OS"`},
	"/properties/workloadRuntime":           {`"OCIContainer"`},
	"/properties/scaleSetPriority":          {`"Regular"`},
	"/properties/scaleSetEvictionPolicy":    {`"Delete"`},
	"/properties/spotMaxPrice":              {"-1"},
	"/properties/podIPAllocationMode":       {`"DynamicIndividual"`},
	"/properties/gpuProfile/driver":         {`"Install"`},
	"/properties/securityProfile/sshAccess": {`"LocalUser"`},
	diskTypePointer:                         {`"Managed"`, `"Ephemeral"`},
	diskSizePointer:                         {"128"},
	surgePointer:                            {`"0"`},
}

// usualMaxPods is AKS's default for the cluster's network.
// https://learn.microsoft.com/azure/aks/concepts-network-ip-address-planning#maximum-pods-per-node
func (c *Cluster) usualMaxPods() int {
	switch network := value(c.model.Properties.NetworkProfile); {
	case value(network.NetworkPlugin) == armcontainerservice.NetworkPluginKubenet:
		return 110
	case c.podsUseNodeSubnet():
		return 30
	default:
		return 250
	}
}

func (c *Cluster) podsUseNodeSubnet() bool {
	return podsUseNodeSubnet(value(c.model.Properties.NetworkProfile))
}

// Inherited names the settings of an adopted pool that only the pool itself can pass on: its manifest omits them,
// and a pool made without them would get other values. Those that are fixed at creation come first.
func (s PoolSpec) Inherited(cluster *Cluster, pool Pool) ([]string, error) {
	if !pool.adopted() {
		return nil, nil
	}
	heir, err := s.inheritance(pool)
	if err != nil {
		return nil, err
	}
	// What a shape declares that is still to come, or that only the MachinePool asks for, may be withdrawn.
	s.Shape = nil
	return s.Undeclared(s.unusual(cluster, heir)), nil
}

// UndeclaredIn names the settings that a pool has, and that one made from the spec would lack.
func (s PoolSpec) UndeclaredIn(cluster *Cluster, pool Pool) []string {
	properties := withoutAKSMarks(writable(pool.properties))
	properties.PowerState, properties.Mode = nil, nil
	return s.Undeclared(s.unusual(cluster, properties))
}

// withoutAKSMarks leaves out the labels and taints that AKS adds.
func withoutAKSMarks(properties poolProperties) poolProperties {
	properties.NodeLabels = maps.Clone(properties.NodeLabels)
	maps.DeleteFunc(properties.NodeLabels, func(key string, _ *string) bool { return strings.HasPrefix(key, aksPrefix) })
	properties.NodeTaints = slices.DeleteFunc(slices.Clone(properties.NodeTaints), func(taint *string) bool { return strings.HasPrefix(*taint, aksPrefix) })
	return properties
}

// usualInPool reports whether a pool that was made without one of its values would have that too, or it is no setting.
func (s PoolSpec) usualInPool(cluster *Cluster, values fields, pointer string) bool {
	found := values[pointer]
	switch {
	case is(pointer, append([]string{poolDefaults[pointer]}, usualValues[pointer]...)...).holds(found):
		return true
	case pointer == diskSizePointer:
		return ephemeral.holds(values[diskTypePointer])
	case pointer == "/properties/maxPods":
		return string(found) == strconv.Itoa(cluster.usualMaxPods())
	case pointer == "/properties/vnetSubnetID":
		return strings.EqualFold(string(found), strconv.Quote(s.DefaultSubnetID)) || cluster.inNodeGroup(found)
	case mergepatch.Matches(pointer, "/properties/kubeletConfig/*"):
		// AKS returns only those that were set, and some are on by default.
		return false
	default:
		return satisfies(pointer, nil, found) || mergepatch.Matches(pointer, "/properties/tags/capstan-*", "/properties/count",
			"/properties/orchestratorVersion", "/properties/minCount", "/properties/maxCount", taintsPointer)
	}
}

// unusual names a pool's settings that are not at AKS's default. Those that are fixed at creation come first.
func (s PoolSpec) unusual(cluster *Cluster, properties poolProperties) []string {
	values := mergepatch.Flatten(encoded(armcontainerservice.AgentPool{Properties: &properties}))
	var fixed, marks []string
	for _, pointer := range values.Pointers() {
		switch {
		case s.usualInPool(cluster, values, pointer):
		case mergepatch.IsEntry(pointer):
			marks = append(marks, mergepatch.FieldName(pointer))
		default:
			fixed = append(fixed, mergepatch.FieldName(pointer))
		}
	}
	for _, taint := range properties.NodeTaints {
		fixed = append(fixed, taintField(parseTaint(*taint).Key))
	}
	return append(fixed, marks...)
}

func taintField(key string) string { return mergepatch.FieldName(taintsPointer) + "." + key }

// Undeclared returns those of the fields that the manifests do not set.
func (s PoolSpec) Undeclared(names []string) []string {
	// An invalid spec declares nothing.
	want, _ := s.declared()
	var declared []string
	for pointer := range want.values {
		declared = append(declared, mergepatch.FieldName(pointer))
	}
	for _, taint := range s.Spec.NodeTaints {
		declared = append(declared, taintField(taint.Key))
	}
	if s.Spec.Autoscaling != nil {
		declared = append(declared, "enableAutoScaling")
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return slices.ContainsFunc(declared, func(other string) bool { return strings.EqualFold(name, other) })
	})
}
