package capstanmachineset

import (
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/availability"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/scale"
)

func (f *facts) availabilitySetName() string {
	return compute.AvailabilitySetName(compute.MachineSetGroup, f.Object.Name)
}

func (r reconciler) connect(ctx context.Context, f *facts) (*controller.Account, *compute.Client, error) {
	account, err := r.env.Account(ctx, f.Object.Namespace, controller.ClusterName(f.Object))
	if err != nil {
		return nil, nil, err
	}
	vms, err := compute.For(account.Session)
	return account, vms, err
}

// place makes sure that Azure has somewhere to put new machines, and returns the plan that puts them there.
func (r reconciler) place(ctx context.Context, f *facts) (scale.Plan, error) {
	unplaced := f.decide()
	account, vms, err := r.connect(ctx, f)
	if err != nil {
		return unplaced, err
	}
	size, err := vms.Size(ctx, account.Location, f.want.Shape.VMSize)
	if unknown, ok := errors.AsType[*compute.UnknownSizeError](err); ok {
		return unplaced, controller.Problemf(infrav1.VMSizeUnknownReason, "%v", unknown)
	} else if err != nil {
		return unplaced, err
	}
	vm := compute.VMSpec{Location: account.Location, Shape: *f.want.Shape, Size: size, KubernetesVersion: f.want.Version}
	if err := vm.Validate(); err != nil {
		return unplaced, controller.Problemf(infrav1.VMInvalidReason, "%v", err)
	}
	if f.want.Placement == infrav1.SetPlacementZones {
		f.state.Zones, err = chooseZones(f.want.Zones, size, account.Location)
		return f.decide(), err
	}

	metav1.SetMetaDataAnnotation(&f.Object.ObjectMeta, infrav1.AvailabilitySetAnnotation, f.availabilitySetName())
	if err := f.Save(ctx); err != nil {
		return unplaced, err
	}
	set := availability.Ensure(ctx, account, f.availabilitySetName(), nil)
	conditions.Set(f.Object, set.Condition)
	if set.Err != nil {
		return unplaced, set.Err
	}
	if room := max(0, compute.MaxVMsInAvailabilitySet-max(set.VMs, f.inAvailabilitySet())); room < len(unplaced.Create) {
		unplaced.Create = unplaced.Create[:room]
		f.obstacle = controller.Waitingf(infrav1.AvailabilitySetFullReason,
			"Availability set %s can hold no more than %d VMs. To roll a full set, raise spec.rollout.maxUnavailable",
			f.availabilitySetName(), compute.MaxVMsInAvailabilitySet)
	}
	return unplaced, nil
}

// chooseZones returns the zones asked for, or else all that offer the size.
func chooseZones(asked []string, size compute.Size, location string) ([]string, error) {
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

func (f *facts) inAvailabilitySet() int {
	count := 0
	for _, m := range f.members {
		if m.infra.Spec.AvailabilitySetName != "" {
			count++
		}
	}
	return count
}

// tendAvailabilitySet reports on the availability set, and removes it once the set has moved to zones.
// Only place creates it, so a set with nothing to make writes nothing to Azure.
func (r reconciler) tendAvailabilitySet(ctx context.Context, f *facts) error {
	members := f.inAvailabilitySet()
	if members > 0 {
		metav1.SetMetaDataAnnotation(&f.Object.ObjectMeta, infrav1.AvailabilitySetAnnotation, f.availabilitySetName())
	}
	switch {
	case f.want.Placement == infrav1.SetPlacementZones && members == 0:
		conditions.Delete(f.Object, infrav1.AvailabilitySetReadyCondition)
		return r.removeAvailabilitySet(ctx, f)
	case !metav1.HasAnnotation(f.Object.ObjectMeta, infrav1.AvailabilitySetAnnotation):
		conditions.Set(f.Object, controller.False(infrav1.AvailabilitySetReadyCondition, infrav1.AvailabilitySetMissingReason,
			"The availability set is created with the first VM"))
		return nil
	}
	account, _, err := r.connect(ctx, f)
	if err != nil {
		conditions.Set(f.Object, controller.Failed(infrav1.AvailabilitySetReadyCondition, err))
		return err
	}
	set := availability.Observe(ctx, account, f.availabilitySetName())
	conditions.Set(f.Object, set.Condition)
	return set.Err
}

// removeAvailabilitySet deletes the availability set, if there may be one. None of the set's machines is in it.
func (r reconciler) removeAvailabilitySet(ctx context.Context, f *facts) error {
	if !metav1.HasAnnotation(f.Object.ObjectMeta, infrav1.AvailabilitySetAnnotation) {
		return nil
	}
	account, vms, err := r.connect(ctx, f)
	if err != nil {
		return err
	}
	strangers, err := vms.RemoveAvailabilitySet(ctx, account.ResourceGroup, f.availabilitySetName(), account.Mark)
	if err != nil {
		return err
	}
	if strangers > 0 {
		r.env.Recorder.Eventf(f.Object, corev1.EventTypeWarning, "AvailabilitySetKept",
			"Availability set %s still holds %d VMs that are not this set's, so it stays until the Cluster is deleted", f.availabilitySetName(), strangers)
	}
	delete(f.Object.Annotations, infrav1.AvailabilitySetAnnotation)
	return nil
}
