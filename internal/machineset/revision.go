// Package machineset decides what a CapstanMachineSet's machines should be, and which to add and delete.
// It reads and writes nothing.
package machineset

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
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
	return (r.Shape != nil && !sameShape(*r.Shape, spec.CapstanMachineShape)) ||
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

// sameShape compares shapes and not their hashes, so that a new field in the API replaces no machine.
func sameShape(a, b infrav1.CapstanMachineShape) bool {
	a.VMSize, b.VMSize = strings.ToLower(a.VMSize), strings.ToLower(b.VMSize)
	return equality.Semantic.DeepEqual(a, b)
}
