package capstanmachineset

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/machineset"
)

// maxFallbacks is the limit of status.fallbacks.
const maxFallbacks = 64

// observeShortages adds what the machines report to what the set remembers, and works out whether anything is left to try.
func (r *Reconciler) observeShortages(ctx context.Context, s *scope) {
	// What cannot be read is learnt again.
	var stored machineset.Shortages
	_ = json.Unmarshal([]byte(s.Object.Annotations[infrav1.ShortagesAnnotation]), &stored)
	s.shortages = stored.At(r.Clock.Now(), nil)
	for _, m := range s.machines.Members {
		lacking, slot := compute.Shortage(m.Infra.Annotations[infrav1.ShortageAnnotation]), machineset.SlotOf(m.Infra)
		if lacking == compute.NoQuota {
			slot.Zone = ""
		}
		// What a machine says that is no longer retried is old news.
		retried := !m.Deleting() && !m.Paused() && m.Infra.Status.Preservation == nil
		if lacking == "" || !retried || s.shortages.Has(slot) {
			continue
		}
		s.shortages = s.shortages.At(r.Clock.Now(), []machineset.Slot{slot})
		// An expired record stays until there is news, so that a set at rest is not written to.
		record, _ := json.Marshal(s.shortages) //nolint:errchkjson // The time is from the clock.
		metav1.SetMetaDataAnnotation(&s.Object.ObjectMeta, infrav1.ShortagesAnnotation, string(record))
		r.Recorder.Eventf(s.Object, corev1.EventTypeWarning, infrav1.SetNoCapacityReason, "Azure has no %s for %s", lacking, slot)
	}
	if len(s.shortages.Slots) > 0 && s.want.Shape != nil && r.learnOffers(ctx, s).err == nil {
		_, open := s.shortages.Choose(s.offers.usable)
		s.state.Full = !open
	}
}

// withCapacity adds to a machine's description what Azure's capacity has done to it.
func (s *scope) withCapacity(m member, described machineset.Machine) machineset.Machine {
	has := func(annotation string) bool { return metav1.HasAnnotation(m.Infra.ObjectMeta, annotation) }
	_, described.Fallback = s.inPlaceOf(m)
	if m.Paused() {
		return described
	}
	// A VM that Azure has accepted may yet get the last of a slot. One that has not been sent need not ask.
	doomed := has(infrav1.ShortageAnnotation) || (!has(infrav1.VMAcceptedAnnotation) && s.shortages.Has(machineset.SlotOf(m.Infra)))
	described.Refused = m.Infra.Spec.ProviderID == "" && doomed && !described.Ready
	described.Lapsed, described.Evicted = has(infrav1.JoinTokenLapsedAnnotation), has(infrav1.EvictedAnnotation)
	described.Ready = described.Ready && !described.Evicted
	return described
}

// inPlaceOf returns what a machine stands in for. It stands in for no size or priority once the shape has taken its own.
func (s *scope) inPlaceOf(m member) (_ machineset.Slot, fallback bool) {
	wanted, fallback := machineset.InPlaceOf(m.Infra)
	slot, used := wanted.Slot(), machineset.SlotOf(m.Infra)
	if shape := s.want.Shape; shape != nil && strings.EqualFold(shape.VMSize, used.VMSize) && (shape.Spot != nil) == used.Spot {
		slot.VMSize, slot.Spot = used.VMSize, used.Spot
	}
	return slot, fallback && slot != used
}

// fallbacks is status.fallbacks. It counts only VMs that have run.
func (s *scope) fallbacks() []infrav1.SetFallbackStatus {
	type swap struct{ used, wanted machineset.Slot }
	counts := map[swap]int32{}
	for _, m := range s.machines.Members {
		if wanted, fallback := s.inPlaceOf(m); fallback && !m.Deleting() && m.Infra.Spec.ProviderID != "" {
			counts[swap{machineset.SlotOf(m.Infra), wanted}]++
		}
	}
	swaps := slices.SortedFunc(maps.Keys(counts), func(a, b swap) int {
		return cmp.Or(cmp.Compare(a.wanted.String(), b.wanted.String()), cmp.Compare(a.used.String(), b.used.String()))
	})
	var list []infrav1.SetFallbackStatus
	for _, swap := range swaps[:min(len(swaps), maxFallbacks)] {
		list = append(list, infrav1.SetFallbackStatus{Used: slotStatus(swap.used), InPlaceOf: slotStatus(swap.wanted), Machines: counts[swap]})
	}
	return list
}

func slotStatus(slot machineset.Slot) infrav1.MachineSlot {
	return infrav1.MachineSlot{VMSize: slot.VMSize, Spot: slot.Spot, Zone: infrav1.Zone(slot.Zone)}
}

// outOfCapacity reports whether a machine waits for capacity with nowhere else to go.
func (s *scope) outOfCapacity() bool {
	return s.state.Full && slices.ContainsFunc(s.state.Machines, func(m machineset.Machine) bool { return m.Refused && !m.Deleting && !m.Preserved })
}

func (s *scope) noCapacity() string {
	var slots []string
	for _, slot := range s.shortages.Slots {
		slots = append(slots, slot.String())
	}
	advice := "Add another size to spec.fallback.vmSizes."
	if s.want.Placement == infrav1.SetPlacementAvailabilitySet {
		advice = "An availability set takes only the sizes that its VMs' hardware has: add another size to spec.fallback.vmSizes, or set spec.placement: Zones."
	}
	return "Azure has refused " + strings.Join(slots, ", ") + ". " + advice
}
