package aks

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/to"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/mergepatch"
)

const (
	modePointer      = "/properties/mode"
	scaleDownPointer = "/properties/scaleDownMode"
	taintsPointer    = "/properties/nodeTaints"
)

// PoolSpec is what the manifests say of an AKSMachinePool's agent pools.
type PoolSpec struct {
	// OwnerTag and Owner name the Cluster and the AKSMachinePool.
	OwnerTag, Owner string
	// BaseName is the name from which the Azure names derive.
	BaseName string
	// Label is the value of the node label that outlasts a replacement.
	Label string
	Spec  infrav1.AKSMachinePoolSpec
	// Shape is nil while the template is missing.
	Shape *infrav1.AKSMachineShape
	// ClusterTags lie under the pool's own.
	ClusterTags map[string]string
	// DefaultSubnetID is for a new pool whose shape names no subnet.
	DefaultSubnetID string
	// DefaultZones are for a new pool whose shape names none. They are no part of the shape, so they replace no pool.
	DefaultZones []infrav1.Zone
	// FirstCount is the size of a pool that is created with its cluster.
	FirstCount int32
	Applied    Applied

	// unfit says why the record of the spec could not be stored. Fit sets it.
	unfit error
}

// PoolChange is one write to an agent pool. What it does not name goes back as Azure has it.
type PoolChange struct {
	// Settings sends the manifest's mode, labels, taints, tags, upgrade settings and patch.
	Settings       bool
	Count          *int32
	Version        string
	Autoscaling    *infrav1.AKSAutoscaling
	StopAutoscaler bool
	// Adopt puts the owner's tags on a pool that has none.
	Adopt bool
}

// Validate returns what Azure would refuse in the spec, in words for the manifest's author.
func (s PoolSpec) Validate() error {
	properties, err := s.withDeclared(poolProperties{}, poolProperties{})
	if kind := (Pool{properties: properties, System: s.Spec.Mode == infrav1.AKSPoolModeSystem}).Unsupported(); err == nil && kind != "" {
		return fmt.Errorf("the machine shape's patch asks for a pool of %.40s, and Capstan manages only VirtualMachineScaleSets: remove it", kind)
	}
	return err
}

// Deallocates reports whether the manifest asks for scaleDownMode: Deallocate.
func (s PoolSpec) Deallocates() bool {
	own, _ := s.settings(nil)
	return is(scaleDownPointer, `"Deallocate"`).holds(own.values[scaleDownPointer])
}

// Name returns the Azure name of a revision of the pool.
func (s PoolSpec) Name(revision int) string {
	return PoolName(s.BaseName, revision, s.Shape != nil && IsWindows(*s.Shape))
}

// Zones returns those that the manifests give a new pool.
func (s PoolSpec) Zones() []infrav1.Zone {
	if zones := value(s.Shape).Zones; len(zones) > 0 {
		return zones
	}
	return s.DefaultZones
}

// Mode returns the mode that the pool should have: User once it has left the manifest, and empty if it was never there.
func (s PoolSpec) Mode() infrav1.AKSPoolMode {
	if s.Applied.has(modePointer) && s.Spec.Mode == "" {
		return infrav1.AKSPoolModeUser
	}
	return s.Spec.Mode
}

// AutoscalingCleared reports whether the manifest has set autoscaling and no longer does.
func (s PoolSpec) AutoscalingCleared() bool {
	return s.Applied.has(appliedAutoscaling) && s.Spec.Autoscaling == nil
}

// Diff compares the settings that change in place, apart from count, autoscaler and version.
func (s PoolSpec) Diff(pool Pool) (Diff, error) {
	_, diff, err := s.apply(pool.properties, poolCouplings)
	if err != nil {
		return Diff{}, err
	}
	lasting := Applied{}
	if s.Spec.Autoscaling != nil || (s.AutoscalingCleared() && pool.Autoscaling != nil) {
		lasting[appliedAutoscaling] = ""
	}
	for _, pointer := range s.shapePointers(pool) {
		lasting[appliedShape+pointer] = ""
	}
	maps.Copy(diff.Pending, lasting)
	maps.Copy(diff.Sent, lasting)
	return diff, nil
}

// ShapeDiff returns the fields of the shape that a pool does not have.
func (s PoolSpec) ShapeDiff(pool Pool) ([]Change, error) {
	want, err := shapeSettings(*s.Shape)
	if err != nil {
		return nil, err
	}
	_, diff, err := diffOf(armcontainerservice.AgentPool{Properties: &pool.properties}, want, nil, rules{})
	return diff.Changes, err
}

// Replaces reports whether a pool of ours was made from another shape than the spec has.
func (s PoolSpec) Replaces(pool Pool) bool {
	hash, _ := ShapeHash(*s.Shape)
	return pool.Shape != "" && pool.Shape != hash
}

// shapePointers are the fields that the shape of a pool has set.
func (s PoolSpec) shapePointers(pool Pool) []string {
	if s.Shape != nil {
		want, err := shapeSettings(*s.Shape)
		if hash, _ := ShapeHash(*s.Shape); err == nil && hash == pool.Shape {
			return want.values.Pointers()
		}
	}
	var pointers []string
	for entry := range s.Applied {
		if pointer, found := strings.CutPrefix(entry, appliedShape); found {
			pointers = append(pointers, pointer)
		}
	}
	return pointers
}

// poolDefaults are sent when a field is cleared, because AKS may keep what a PUT leaves out.
var poolDefaults = map[string]string{
	modePointer:        `"User"`,
	scaleDownPointer:   `"Delete"`,
	surgePointer:       `"10%"`,
	unavailablePointer: `"0"`,
	"/properties/upgradeSettings/undrainableNodeBehavior":   `"Schedule"`,
	"/properties/upgradeSettings/drainTimeoutInMinutes":     "30",
	"/properties/upgradeSettings/nodeSoakDurationInMinutes": "0",
}

// apply returns a copy of a pool's properties with the manifest's settings.
func (s PoolSpec) apply(live poolProperties, couplings []coupling) (poolProperties, Diff, error) {
	taints, dropped := s.taints(live.NodeTaints)
	want, err := s.settings(taints)
	if err != nil {
		return poolProperties{}, Diff{}, err
	}
	body, diff, err := diffOf(armcontainerservice.AgentPool{Properties: &live}, want, s.Applied, rules{defaults: poolDefaults, couplings: couplings})
	if err != nil {
		return poolProperties{}, Diff{}, err
	}
	// Taints are recorded one by one, so that those which others added stay.
	delete(diff.Pending, taintsPointer)
	delete(diff.Sent, taintsPointer)
	for _, taint := range s.Spec.NodeTaints {
		entry := taintEntry(taint.Key, taint.Effect)
		diff.Pending[entry], diff.Sent[entry] = "", ""
	}
	for _, entry := range dropped {
		diff.Pending[entry] = ""
	}
	return *body.Properties, diff, nil
}

func (s PoolSpec) settings(taints []string) (settings, error) {
	if s.unfit != nil {
		return settings{}, s.unfit
	}
	labels := map[string]string{infrav1.AKSPoolLabel: s.Label}
	for key, value := range s.Spec.NodeLabels {
		labels[key] = string(value)
	}
	return settingsOf(armcontainerservice.AgentPool{Properties: &poolProperties{
		Mode:       text[armcontainerservice.AgentPoolMode](s.Spec.Mode),
		NodeLabels: azure.ToPointers(labels),
		NodeTaints: to.SliceOfPtrs(taints...),
		Tags:       azure.ToPointers(azure.MergeTags(s.ClusterTags, s.Spec.Tags.Strings())),
		UpgradeSettings: &armcontainerservice.AgentPoolUpgradeSettings{
			MaxSurge:                  text[string](s.Spec.Upgrade.MaxSurge),
			MaxUnavailable:            text[string](s.Spec.Upgrade.MaxUnavailable),
			UndrainableNodeBehavior:   text[armcontainerservice.UndrainableNodeBehavior](s.Spec.Upgrade.UndrainableNodeBehavior),
			DrainTimeoutInMinutes:     s.Spec.Upgrade.DrainTimeoutMinutes,
			NodeSoakDurationInMinutes: s.Spec.Upgrade.NodeSoakMinutes,
		},
	}}, mergepatch.Raw(s.Spec.Patch), maxPoolPatchBytes, refusedInPoolPatch())
}

// taints returns the list that the pool should have, and the record's entries for the live ones that leave it.
func (s PoolSpec) taints(live []*string) (taints, dropped []string) {
	wanted := map[string]string{}
	for _, taint := range s.Spec.NodeTaints {
		wanted[taintEntry(taint.Key, taint.Effect)] = spellTaint(taint)
	}
	for _, text := range live {
		taint := parseTaint(*text)
		entry := taintEntry(taint.Key, taint.Effect)
		_, ours := s.Applied[entry]
		switch spelt, stays := wanted[entry]; {
		case stays && spelt == spellTaint(taint):
			// A taint with no value has two spellings. Keep Azure's.
			wanted[entry] = *text
		case stays:
		case ours:
			dropped = append(dropped, entry)
		default:
			taints = append(taints, *text)
		}
	}
	return append(taints, slices.Sorted(maps.Values(wanted))...), dropped
}

func spellTaint(taint infrav1.AKSTaint) string {
	return fmt.Sprintf("%s=%s:%s", taint.Key, taint.Value, taint.Effect)
}

func parseTaint(text string) infrav1.AKSTaint {
	pair, effect, _ := strings.Cut(text, ":")
	key, value, _ := strings.Cut(pair, "=")
	return infrav1.AKSTaint{Key: key, Value: infrav1.AKSLabelValue(value), Effect: effect}
}

func taintEntry(key, effect string) string {
	return appliedTaint + mergepatch.Escape(key) + ":" + effect
}
