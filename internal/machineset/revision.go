// Package machineset decides what a CapstanMachineSet's machines should be, and which to add and delete.
// It reads and writes nothing.
package machineset

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/poolmachine"
)

// Revision is all that a machine is replaced for when it changes.
type Revision struct {
	// Shape is nil while the template is missing.
	Shape   *infrav1.CapstanMachineShape
	Version string
	// Bootstrap is the bootstrap config or Secret, as Kind/name. The Secret's content is no part of it,
	// since that changes whenever the join token is rotated.
	Bootstrap string
	// Placement is empty if it depends on the missing template.
	Placement infrav1.SetPlacement
	// Zones are those that the MachinePool asks for, if any.
	Zones []string
	// Defaults give the values of a shape's unset fields. What is not known of them is empty.
	Defaults compute.Defaults
}

// RevisionOf returns what a set's machines should be, given its shape or nil.
func RevisionOf(set *infrav1.CapstanMachineSet, pool *clusterv1.MachinePool, shape *infrav1.CapstanMachineShape) Revision {
	spec := pool.Spec.Template.Spec
	revision := Revision{
		Shape: shape, Version: spec.Version, Placement: set.Spec.Placement, Zones: poolmachine.FailureDomains(pool),
		Bootstrap: "Secret/" + ptr.Deref(spec.Bootstrap.DataSecretName, ""),
	}
	if ref := spec.Bootstrap.ConfigRef; ref.IsDefined() {
		revision.Bootstrap = ref.Kind + "/" + ref.Name
	}
	switch {
	case revision.Placement != "":
	case len(revision.Zones) > 0, shape != nil && shape.Spot != nil:
		revision.Placement = infrav1.SetPlacementZones
	case shape != nil:
		revision.Placement = infrav1.SetPlacementAvailabilitySet
	}
	return revision
}

// Outdates reports whether a machine is known to differ from the revision.
func (r Revision) Outdates(machine *infrav1.CapstanMachine) bool {
	spec := machine.Spec
	return (r.Shape != nil && !slices.Contains(r.compare(machine), true)) ||
		strings.TrimPrefix(r.Version, "v") != strings.TrimPrefix(spec.Version, "v") ||
		r.Bootstrap != machine.Annotations[infrav1.BootstrapRefAnnotation] ||
		!r.Places(string(spec.Zone))
}

// Places reports whether a machine may be in a zone, where "" stands for the availability set.
func (r Revision) Places(zone string) bool {
	switch r.Placement {
	case infrav1.SetPlacementAvailabilitySet:
		return zone == ""
	case infrav1.SetPlacementZones:
		return zone != "" && (len(r.Zones) == 0 || slices.Contains(r.Zones, zone))
	default:
		return true
	}
}

// NeedsDefaults reports whether only Defaults that are not known can tell if a machine is outdated.
func (r Revision) NeedsDefaults(machine *infrav1.CapstanMachine) bool {
	return r.Shape != nil && slices.Contains(r.compare(machine), false) && !r.Outdates(machine)
}

// compare takes a fallback machine for what it stands in for, unless the revision now asks for what it is.
func (r Revision) compare(machine *infrav1.CapstanMachine) []bool {
	shape := machine.Spec.CapstanMachineShape
	same := r.compareShapes(shape)
	if wanted, fallback := InPlaceOf(machine); fallback && !slices.Contains(same, true) {
		shape.VMSize, shape.Spot = wanted.VMSize, wanted.Spot
		return r.compareShapes(shape)
	}
	return same
}

// compareShapes reports whether a shape makes the same VM as the revision's, under each of the defaults that may hold.
// It compares shapes and not their hashes, so that a new field in the API replaces no machine.
func (r Revision) compareShapes(shape infrav1.CapstanMachineShape) (same []bool) {
	if equality.Semantic.DeepEqual(*r.Shape, shape) {
		return []bool{true}
	}
	known := r.Defaults
	known.KubernetesVersion = r.Version
	// An ID that is not known may be the one that either shape spells out, or another.
	spelt := known
	spelt.SubnetID = cmp.Or(known.SubnetID, string(r.Shape.Network.SubnetID), string(shape.Network.SubnetID))
	spelt.SubscriptionID = cmp.Or(known.SubscriptionID, gallerySubscription(*r.Shape), gallerySubscription(shape))
	sizes := []compute.Size{known.Size}
	if known.Size.Name == "" {
		sizes = []compute.Size{{}, {PremiumStorage: true}, {AcceleratedNetworking: true}, {PremiumStorage: true, AcceleratedNetworking: true}}
	}
	for _, defaults := range []compute.Defaults{known, spelt} {
		for _, defaults.Size = range sizes {
			same = append(same, equality.Semantic.DeepEqual(defaults.Spell(*r.Shape), defaults.Spell(shape)))
		}
	}
	return same
}

func gallerySubscription(shape infrav1.CapstanMachineShape) string {
	if shape.Image == nil || shape.Image.Gallery == nil {
		return ""
	}
	return string(shape.Image.Gallery.SubscriptionID)
}
