package placement

import (
	"cmp"
	"context"
	"errors"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/controller"
)

// Placement is where a VM is asked to go. It may ask for what Azure refuses, which validation then reports.
type Placement struct {
	Zone, AvailabilitySet string
	// SetTags go on the availability set if it has to be created.
	SetTags map[string]string
}

// Of reads a CapstanMachine's own choice, and else that of its Machine, which may be nil.
func Of(object *infrav1.CapstanMachine, machine *clusterv1.Machine) Placement {
	spec := object.Spec
	place := Placement{Zone: string(spec.Zone), AvailabilitySet: spec.AvailabilitySetName}
	if machine == nil {
		return place
	}
	place.Zone = cmp.Or(place.Zone, machine.Spec.FailureDomain)

	byDefault := spec.Placement == "" && place.Zone == "" && spec.Spot == nil
	if place.AvailabilitySet != "" || (!byDefault && spec.Placement != infrav1.MachinePlacementAvailabilitySet) {
		return place
	}
	if util.IsControlPlaneMachine(machine) {
		place.AvailabilitySet = compute.AvailabilitySetName(compute.ControlPlaneGroup, machine.Spec.ClusterName)
	} else if deployment := machine.Labels[clusterv1.MachineDeploymentNameLabel]; deployment != "" {
		place.AvailabilitySet = compute.AvailabilitySetName(compute.MachineDeploymentGroup, deployment)
		place.SetTags = map[string]string{compute.MachineDeploymentTag: deployment}
	}
	return place
}

// PlacesTaken counts the machines that come before one in its availability set: those with a VM, then the older.
// Azure's own count misses machines that start at the same moment.
func PlacesTaken(object *infrav1.CapstanMachine, setName string, siblings []infrav1.CapstanMachine) int {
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

// Size returns what the cluster's region offers of a VM size.
func Size(ctx context.Context, acct *account.Account, name string) (compute.Size, error) {
	vms, err := compute.For(acct.Session)
	if err != nil {
		return compute.Size{}, err
	}
	size, err := vms.Size(ctx, acct.Location, name)
	if unknown, ok := errors.AsType[*compute.UnknownSizeError](err); ok {
		err = controller.Problemf(infrav1.VMSizeUnknownReason, "%v", unknown)
	}
	return size, err
}
