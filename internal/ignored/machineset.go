package ignored

import (
	"k8s.io/utils/ptr"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// InMachineSet finds what a set does not use, of its own spec and of its template's. The template is nil if the set
// has none, or it is missing.
func InMachineSet(set infrav1.TemplatedMachineSetSpec, template *infrav1.TemplatedMachineSpec) []string {
	var found findings
	shape := set.Machine
	if template != nil {
		shape = &template.CapstanMachineShape
		agrees := (template.Placement == infrav1.MachinePlacementAvailabilitySet && set.Placement == infrav1.SetPlacementAvailabilitySet) ||
			(template.Placement == infrav1.MachinePlacementNoAvailabilitySet && set.Placement == infrav1.SetPlacementZones)
		found.add(template.Placement != "" && !agrees,
			"CapstanMachineTemplate %s spec.template.spec.placement: a CapstanMachineSet follows its own spec.placement", set.TemplateRef.Name)
	}
	found.add(shape != nil && shape.Spot == nil && ptr.Deref(set.Fallback.OnDemand, false), "spec.fallback.onDemand: the machines are not Spot VMs")
	return found
}
