package capstanmachineset

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/machineset"
	"github.com/capstan-provider/capstan/internal/placement"
	"github.com/capstan-provider/capstan/internal/words"
)

func (s *scope) availabilitySetName() string {
	return compute.AvailabilitySetName(compute.MachineSetGroup, s.Object.Name)
}

// place makes sure that Azure has somewhere to put new machines, and returns the plan that puts them there.
// With an error it returns what can be done all the same.
func (r *Reconciler) place(ctx context.Context, s *scope) (machineset.Plan, error) {
	plan := s.decide(false)
	unplaced := machineset.Plan{Delete: s.surplusOnly(plan)}
	acct, err := r.account(ctx, s)
	if err != nil {
		return unplaced, err
	}
	if err := r.learnOffers(ctx, s).err; err != nil {
		return unplaced, err
	}
	inZones := s.want.Placement == infrav1.SetPlacementZones
	if !inZones {
		metav1.SetMetaDataAnnotation(&s.Object.ObjectMeta, infrav1.AvailabilitySetAnnotation, s.availabilitySetName())
	}
	// The shortages too must be stored before the machines that show them go.
	if err := s.Save(ctx); err != nil {
		return unplaced, err
	}
	if inZones {
		offer, _ := s.shortages.Choose(s.offers.usable)
		s.state.Zones = offer.Zones
		return s.decide(false), nil
	}

	set := placement.Ensure(ctx, acct, s.availabilitySetName(), nil)
	conditions.Set(s.Object, set.Condition)
	if set.Err != nil {
		return unplaced, set.Err
	}
	if room := max(0, compute.MaxVMsInAvailabilitySet-max(set.VMs, s.inAvailabilitySet())); room < len(plan.Create) {
		plan.Create = plan.Create[:room]
		return plan, controller.Waitingf(infrav1.AvailabilitySetFullReason,
			"Availability set %s can hold no more than %d VMs. To roll a full set, raise spec.rollout.maxUnavailable",
			s.availabilitySetName(), compute.MaxVMsInAvailabilitySet)
	}
	return plan, nil
}

func (r *Reconciler) account(ctx context.Context, s *scope) (*account.Account, error) {
	return r.Accounts.For(ctx, s.Object.Namespace, controller.ClusterName(s.Object))
}

func (s *scope) inAvailabilitySet() int {
	count := 0
	for _, m := range s.machines.Members {
		if m.Infra.Spec.AvailabilitySetName != "" {
			count++
		}
	}
	return count
}

// reconcileAvailabilitySet reports on the availability set, and removes it once the set has moved to zones.
// Only place creates it, so a set with nothing to make writes nothing to Azure.
func (r *Reconciler) reconcileAvailabilitySet(ctx context.Context, s *scope) error {
	members := s.inAvailabilitySet()
	if members > 0 {
		metav1.SetMetaDataAnnotation(&s.Object.ObjectMeta, infrav1.AvailabilitySetAnnotation, s.availabilitySetName())
	}
	switch {
	case s.want.Placement == infrav1.SetPlacementZones && members == 0:
		conditions.Delete(s.Object, infrav1.AvailabilitySetReadyCondition)
		return r.deleteAvailabilitySet(ctx, s)
	case !metav1.HasAnnotation(s.Object.ObjectMeta, infrav1.AvailabilitySetAnnotation):
		conditions.Set(s.Object, controller.False(infrav1.AvailabilitySetReadyCondition, infrav1.AvailabilitySetMissingReason,
			"The availability set is created with the first VM"))
		return nil
	}
	acct, err := r.account(ctx, s)
	if err != nil {
		conditions.Set(s.Object, controller.Failed(infrav1.AvailabilitySetReadyCondition, err))
		return err
	}
	set := placement.Observe(ctx, acct, s.availabilitySetName())
	if !controller.Unreadable(set.Err) || !conditions.IsTrue(s.Object, infrav1.AvailabilitySetReadyCondition) || !s.runsInAvailabilitySet() {
		conditions.Set(s.Object, set.Condition)
	}
	return set.Err
}

// runsInAvailabilitySet reports whether a Ready Node shows that the availability set exists. Azure deletes none that has a VM.
func (s *scope) runsInAvailabilitySet() bool {
	return slices.ContainsFunc(s.machines.Members, func(m member) bool {
		return m.Infra.Spec.AvailabilitySetName != "" && m.Machine != nil && conditions.IsTrue(m.Machine, clusterv1.MachineNodeReadyCondition)
	})
}

// deleteAvailabilitySet deletes the availability set, if there may be one. None of the set's machines is in it.
func (r *Reconciler) deleteAvailabilitySet(ctx context.Context, s *scope) error {
	if !metav1.HasAnnotation(s.Object.ObjectMeta, infrav1.AvailabilitySetAnnotation) {
		return nil
	}
	acct, err := r.account(ctx, s)
	if err != nil {
		return err
	}
	strangers, err := placement.Delete(ctx, acct, s.availabilitySetName())
	if err != nil {
		return err
	}
	if strangers > 0 {
		r.Recorder.Eventf(s.Object, corev1.EventTypeWarning, "AvailabilitySetKept",
			"Availability set %s still holds %s from outside this set, so it stays until the Cluster is deleted", s.availabilitySetName(), words.Count(strangers, "VM"))
	}
	delete(s.Object.Annotations, infrav1.AvailabilitySetAnnotation)
	return nil
}
