package aks

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
)

// Agent pools are found by these tags and not by name, because a replacement has another name.
const (
	poolOwnerTag    = "capstan-pool"
	poolRevisionTag = "capstan-revision"
	poolShapeTag    = "capstan-shape"
	// poolAdoptedTag marks a line of pools that began outside Capstan.
	poolAdoptedTag = "capstan-adopted"
)

// AgentPoolLabel is where AKS puts the name of a Node's agent pool.
const AgentPoolLabel = aksPrefix + "agentpool"

type poolProperties = armcontainerservice.ManagedClusterAgentPoolProfileProperties

// Pool is an agent pool as Azure has it.
type Pool struct {
	ID   string
	Name string
	// OwnerTag and Owner name the Cluster and the AKSMachinePool that the pool belongs to, if any.
	OwnerTag, Owner string
	Revision        int
	// Shape is the hash of the shape that the pool was made from.
	Shape string

	// State is Azure's provisioning state.
	State string
	// Failure is Azure's account of a failed operation, or nil.
	Failure error
	Stopped bool
	System  bool
	Count   int32
	// Autoscaling is nil while the autoscaler is off.
	Autoscaling *infrav1.AKSAutoscaling
	// Version is what the nodes run. TargetVersion is ahead of it until an upgrade has succeeded.
	Version, TargetVersion string
	NodeImage              string
	VMSize                 string
	Zones                  []infrav1.Zone
	SubnetID               string

	properties poolProperties
}

// Failed reports whether the last operation on the pool failed or was aborted.
func (p Pool) Failed() bool {
	return azure.Settled(p.State) && !strings.EqualFold(p.State, "Succeeded")
}

// Creating reports whether Azure is still making the pool.
func (p Pool) Creating() bool { return p.State == stateCreating }

// Deleting reports whether Azure is deleting the pool.
func (p Pool) Deleting() bool { return strings.EqualFold(p.State, "Deleting") }

// Upgrading reports whether an upgrade is running or was left unfinished. Surge nodes may then exist.
func (p Pool) Upgrading() bool {
	return strings.HasPrefix(strings.ToLower(p.State), "upgrading") || (p.Failed() && Newer(p.TargetVersion, p.Version))
}

// Deallocates reports whether AKS stops the pool's nodes, and keeps them, when it lowers the count itself.
func (p Pool) Deallocates() bool {
	return strings.EqualFold(string(value(p.properties.ScaleDownMode)), string(armcontainerservice.ScaleDownModeDeallocate))
}

// Windows reports whether the pool's nodes run Windows.
func (p Pool) Windows() bool {
	return strings.EqualFold(string(value(p.properties.OSType)), string(armcontainerservice.OSTypeWindows))
}

// Unsupported names the pool's type or mode if Capstan cannot manage such a pool, and is empty if it can.
// Other types have no count or no list of machines, and pools of other modes are run by AKS for its own ends.
func (p Pool) Unsupported() string {
	kind, mode := string(value(p.properties.Type)), string(value(p.properties.Mode))
	switch {
	case kind != "" && !strings.EqualFold(kind, string(armcontainerservice.AgentPoolTypeVirtualMachineScaleSets)):
		return "type " + kind
	case mode != "" && !p.System && !strings.EqualFold(mode, string(armcontainerservice.AgentPoolModeUser)):
		return "mode " + mode
	default:
		return ""
	}
}

// OwnedBy reports whether the pool is that of a cluster's AKSMachinePool.
func (p Pool) OwnedBy(ownerTag, owner string) bool {
	return ownerTag != "" && p.OwnerTag == ownerTag && p.Owner == owner
}

// OwnerTags spells, as the Azure CLI takes them, the tags that make a pool that of a cluster's AKSMachinePool.
func OwnerTags(ownerTag, owner string) string {
	return fmt.Sprintf("%s=%s %s=%s", azure.OwnerTagKey, ownerTag, poolOwnerTag, owner)
}

func poolOf(clusterID, name string, properties poolProperties) Pool {
	tags := azure.FromPointers(properties.Tags)
	// A damaged revision counts as the oldest.
	revision, _ := strconv.Atoi(azure.Tag(tags, poolRevisionTag))
	asked := value(properties.OrchestratorVersion)
	pool := Pool{
		ID: PoolID(clusterID, name), Name: name,
		OwnerTag: azure.Tag(tags, azure.OwnerTagKey), Owner: azure.Tag(tags, poolOwnerTag),
		Revision: revision, Shape: azure.Tag(tags, poolShapeTag),

		State:     value(properties.ProvisioningState),
		Failure:   failureOf(value(properties.ProvisioningState), value(properties.Status).ProvisioningError),
		Stopped:   value(value(properties.PowerState).Code) == armcontainerservice.CodeStopped,
		System:    strings.EqualFold(string(value(properties.Mode)), string(armcontainerservice.AgentPoolModeSystem)),
		Count:     value(properties.Count),
		Version:   cmp.Or(value(properties.CurrentOrchestratorVersion), asked),
		NodeImage: value(properties.NodeImageVersion),
		VMSize:    value(properties.VMSize),
		SubnetID:  value(properties.VnetSubnetID),

		properties: properties,
	}
	pool.TargetVersion = pool.Version
	if Newer(asked, pool.Version) {
		pool.TargetVersion = asked
	}
	if value(properties.EnableAutoScaling) {
		pool.Autoscaling = &infrav1.AKSAutoscaling{MinCount: value(properties.MinCount), MaxCount: value(properties.MaxCount)}
	}
	for _, zone := range properties.AvailabilityZones {
		pool.Zones = append(pool.Zones, infrav1.Zone(value(zone)))
	}
	return pool
}

// Pools returns the agent pools as the cluster lists them, which saves a call for each.
func (c *Cluster) Pools() ([]Pool, error) {
	profiles := c.model.Properties.AgentPoolProfiles
	pools := make([]Pool, len(profiles))
	for i, profile := range profiles {
		properties, err := recodePool[poolProperties](profile)
		if err != nil {
			return nil, err
		}
		pools[i] = poolOf(c.ID, value(profile.Name), properties)
	}
	return pools, nil
}

// recodePool copies between the SDK's two forms of a pool, which share their JSON.
func recodePool[To any](from json.Marshaler) (To, error) {
	var to To
	document, err := from.MarshalJSON()
	if err == nil {
		err = json.Unmarshal(document, &to)
	}
	if err != nil {
		return to, fmt.Errorf("copying an agent pool: %w", err)
	}
	return to, nil
}

// PoolID returns the resource ID of a cluster's agent pool.
func PoolID(clusterID, name string) string { return clusterID + "/agentPools/" + name }

const (
	linuxPoolNameLength   = 12
	windowsPoolNameLength = 6
)

var unsafeInPoolName = regexp.MustCompile(`^[^a-z]+|[^a-z0-9]`)

// PoolName returns the Azure name of one revision of a pool. The first is the base name itself if Azure allows that
// name. Others end in a hash, so that they do not take a name that someone may want for another pool.
func PoolName(baseName string, revision int, windows bool) string {
	length, hashLength := linuxPoolNameLength, 4
	if windows {
		length, hashLength = windowsPoolNameLength, 3
	}
	stem := cmp.Or(unsafeInPoolName.ReplaceAllString(baseName, ""), "p")
	if revision <= 1 && stem == baseName && len(baseName) <= length {
		return baseName
	}
	return stem[:min(len(stem), length-hashLength)] + azure.Hash(baseName + "/" + strconv.Itoa(revision))[:hashLength]
}
