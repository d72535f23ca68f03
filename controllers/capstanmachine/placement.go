package capstanmachine

import (
	"cmp"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/compute"
)

// placement is where a VM is asked to go. It may ask for what Azure refuses, which validation then reports.
type placement struct {
	zone, availabilitySet string
	// setTags go on the availability set if it has to be created.
	setTags map[string]string
}

// placementOf reads a CapstanMachine's own choice, and else that of its Machine, which may be nil.
func placementOf(object *infrav1.CapstanMachine, machine *clusterv1.Machine) placement {
	spec := object.Spec
	place := placement{zone: string(spec.Zone), availabilitySet: spec.AvailabilitySetName}
	if machine == nil {
		return place
	}
	place.zone = cmp.Or(place.zone, machine.Spec.FailureDomain)

	byDefault := spec.Placement == "" && place.zone == "" && spec.Spot == nil
	if place.availabilitySet != "" || (!byDefault && spec.Placement != infrav1.MachinePlacementAvailabilitySet) {
		return place
	}
	if util.IsControlPlaneMachine(machine) {
		place.availabilitySet = compute.AvailabilitySetName(compute.ControlPlaneGroup, machine.Spec.ClusterName)
	} else if deployment := machine.Labels[clusterv1.MachineDeploymentNameLabel]; deployment != "" {
		place.availabilitySet = compute.AvailabilitySetName(compute.MachineDeploymentGroup, deployment)
		place.setTags = map[string]string{compute.MachineDeploymentTag: deployment}
	}
	return place
}

// placesTaken counts the machines that come before one in its availability set: those with a VM, then the older.
// Azure's own count misses machines that start at the same moment.
func placesTaken(object *infrav1.CapstanMachine, setName string, siblings []infrav1.CapstanMachine) int {
	taken := 0
	for i := range siblings {
		other := &siblings[i]
		if other.Name == object.Name || cmp.Or(other.Spec.AvailabilitySetName, other.Status.AvailabilitySetName) != setName {
			continue
		}
		order := cmp.Or(other.CreationTimestamp.Compare(object.CreationTimestamp.Time), cmp.Compare(other.Name, object.Name))
		if other.Spec.ProviderID != "" || order < 0 {
			taken++
		}
	}
	return taken
}
