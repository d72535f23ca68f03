package capstanmachineset

import (
	"context"
	"errors"
	"fmt"
	"slices"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/ignored"
	"github.com/capstan-provider/capstan/internal/machineset"
	"github.com/capstan-provider/capstan/internal/placement"
)

// offers are what a new machine of the set may be.
type offers struct {
	// usable starts with the shape's own, unless there is an error.
	usable []machineset.Offer
	// unusable says why the other fallback sizes are left out.
	unusable []string
	err      error
}

// learnOffers asks Azure's catalogue once a pass. The set must have its shape.
func (r *Reconciler) learnOffers(ctx context.Context, s *scope) *offers {
	if s.offers != nil {
		return s.offers
	}
	found := &offers{}
	s.offers = found
	acct, err := r.account(ctx, s)
	if err == nil {
		err = acct.AllowsShape(*s.want.Shape)
	}
	if found.err = err; err != nil {
		return found
	}
	for i, offer := range machineset.Offers(*s.want.Shape, s.Object.Spec.Fallback) {
		offer.Zones, err = s.checkOffer(ctx, acct, offer, i > 0)
		switch _, verdict := errors.AsType[*controller.Problem](err); {
		case err == nil:
			found.usable = append(found.usable, offer)
		case i == 0, !verdict:
			found.err = err
			return found
		default:
			if why := fmt.Sprintf("spec.fallback cannot use %s: %v", offer.VMSize, err); !slices.Contains(found.unusable, why) {
				found.unusable = append(found.unusable, why)
			}
		}
	}
	return found
}

// checkOffer returns the zones in which the set can use an offer, or why Azure would refuse it.
func (s *scope) checkOffer(ctx context.Context, acct *account.Account, offer machineset.Offer, fallback bool) ([]string, error) {
	size, err := placement.Size(ctx, acct, offer.VMSize)
	if err != nil {
		return nil, err
	}
	vm := compute.VMSpec{Location: acct.Location, Shape: offer.Shape(*s.want.Shape), Size: size, KubernetesVersion: s.want.Version}
	vm.Tags = azure.MergeTags(acct.Tags(vm.Shape.Tags), s.Object.Spec.Tags.Strings(), map[string]string{compute.RoleTag: compute.NodeRole})
	if err := placement.CheckVM(ctx, acct, vm); err != nil || s.want.Placement != infrav1.SetPlacementZones {
		return nil, err
	}
	// A fallback is worth having in only some of the zones.
	if some := slices.DeleteFunc(slices.Clone(s.want.Zones), func(zone string) bool { return !slices.Contains(size.Zones, zone) }); fallback && len(some) > 0 {
		return some, nil
	}
	return placement.Zones(s.want.Zones, size, acct.Location)
}

// reportIgnored names a useless fallback before the day that it is needed. While Azure cannot say, the last report stands.
func (r *Reconciler) reportIgnored(ctx context.Context, s *scope) {
	fields, fallback, shape := ignored.InMachinePool(s.machinePool), s.Object.Spec.Fallback, s.want.Shape
	fields = append(fields, ignored.InMachineSet(s.Object.Spec.TemplatedMachineSetSpec, s.template)...)
	if shape != nil && len(fallback.VMSizes) > 0 {
		found := r.learnOffers(ctx, s)
		if azure.AsError(found.err) != nil {
			return
		}
		fields = append(fields, found.unusable...)
	}
	controller.SetFieldsIgnored(s.Object, fields)
}
