package placement

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/machineset"
)

// CheckSet refuses what Azure allows in no availability set.
func CheckSet(want machineset.Revision, machinePool *clusterv1.MachinePool) error {
	refuse := func(format string, args ...any) error {
		return controller.Blockedf(infrav1.SetPlacementRefusedReason, format+", or set spec.placement: Zones", args...)
	}
	switch replicas := ptr.Deref(machinePool.Spec.Replicas, 1); {
	case want.Placement != infrav1.SetPlacementAvailabilitySet:
		return nil
	case want.Shape.Spot != nil:
		return refuse("Azure refuses Spot VMs in an availability set: use a template without spot")
	case len(want.Zones) > 0:
		return refuse("A VM is in a zone or in an availability set, never both: remove the failure domains (%s) from MachinePool %s",
			strings.Join(want.Zones, ", "), machinePool.Name)
	case replicas > compute.MaxVMsInAvailabilitySet:
		return refuse("An availability set holds at most %d VMs, and MachinePool %s asks for %d: split the pool",
			compute.MaxVMsInAvailabilitySet, machinePool.Name, replicas)
	default:
		return nil
	}
}

// Zones returns the zones asked for, or else all that offer the size.
func Zones(asked []string, size compute.Size, location string) ([]string, error) {
	if len(size.Zones) == 0 {
		return nil, controller.Problemf(infrav1.SetPlacementRefusedReason,
			"Region %s offers %s in no zone: choose another size, or set spec.placement: AvailabilitySet", location, size.Name)
	}
	for _, zone := range asked {
		if !slices.Contains(size.Zones, zone) {
			return nil, controller.Problemf(infrav1.SetPlacementRefusedReason,
				"Region %s does not offer %s in zone %q: limit the MachinePool's failureDomains to %s", location, size.Name, zone, strings.Join(size.Zones, ", "))
		}
	}
	if len(asked) > 0 {
		return asked, nil
	}
	return size.Zones, nil
}
