package aks

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	"github.com/capstan-provider/capstan/internal/azure"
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
	maps.DeleteFunc(heir.NodeLabels, func(key string, _ *string) bool { return strings.HasPrefix(key, aksPrefix) })
	heir.NodeTaints = slices.DeleteFunc(heir.NodeTaints, func(taint *string) bool { return strings.HasPrefix(*taint, aksPrefix) })
	return heir, nil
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
	case value(network.NetworkPlugin) == armcontainerservice.NetworkPluginAzure && network.NetworkPluginMode == nil:
		return 30
	default:
		return 250
	}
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
	document, _ := json.Marshal(armcontainerservice.AgentPool{Properties: &heir}) // SDK values always marshal.
	values := flatten(document)
	usual := func(pointer string) bool {
		found := values[pointer]
		switch {
		case is(pointer, append([]string{poolDefaults[pointer]}, usualValues[pointer]...)...).holds(found), satisfies(pointer, nil, found):
			return true
		case pointer == diskSizePointer:
			return ephemeral.holds(values[diskTypePointer])
		case pointer == "/properties/maxPods":
			return string(found) == strconv.Itoa(cluster.usualMaxPods())
		case pointer == "/properties/vnetSubnetID":
			return azure.SameID(pool.SubnetID, s.DefaultSubnetID)
		default:
			return matches(pointer, "/properties/tags/capstan-*", "/properties/count", "/properties/orchestratorVersion",
				"/properties/minCount", "/properties/maxCount", taintsPointer)
		}
	}
	var fixed, marks []string
	for _, pointer := range slices.DeleteFunc(values.pointers(), usual) {
		if isEntry(pointer) {
			marks = append(marks, fieldName(pointer))
		} else {
			fixed = append(fixed, fieldName(pointer))
		}
	}
	for _, taint := range heir.NodeTaints {
		key, _, _ := strings.Cut(strings.ReplaceAll(*taint, "=", ":"), ":")
		fixed = append(fixed, taintField(key))
	}
	// What a shape declares that is still to come, or that only the MachinePool asks for, may be withdrawn.
	s.Shape = nil
	return s.Undeclared(slices.Concat(fixed, marks)), nil
}

func taintField(key string) string { return fieldName(taintsPointer) + "." + key }

// Undeclared returns those of the fields that the manifests do not set.
func (s PoolSpec) Undeclared(names []string) []string {
	// An invalid spec declares nothing.
	want, _ := s.declared()
	var declared []string
	for pointer := range want.values {
		declared = append(declared, fieldName(pointer))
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
