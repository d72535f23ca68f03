package machineset

import (
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// shortageMemory is how long a set avoids what was full. Azure's capacity comes back within minutes as often as not.
const shortageMemory = 5 * time.Minute

// Slot is what Azure can run out of. Its zone is empty in an availability set, and for a quota, which no zone escapes.
type Slot struct {
	VMSize string `json:"vmSize"`
	Spot   bool   `json:"spot,omitempty"`
	Zone   string `json:"zone,omitempty"`
}

// SlotOf returns a machine's slot.
func SlotOf(machine *infrav1.CapstanMachine) Slot {
	return Slot{VMSize: machine.Spec.VMSize, Spot: machine.Spec.Spot != nil, Zone: string(machine.Spec.Zone)}
}

// String names the slot for an Event.
func (s Slot) String() string {
	text := s.VMSize
	if s.Spot {
		text = "Spot " + text
	}
	if s.Zone != "" {
		text += " in zone " + s.Zone
	}
	return text
}

// Offer is a size at a priority, with the zones that have it. Zones is empty for a set that is not spread over zones.
type Offer struct {
	VMSize string
	Spot   bool
	Zones  []string
}

// Offers returns what a set may make, in the order to try it, without zones. The first is the shape's own.
func Offers(shape infrav1.CapstanMachineShape, fallback infrav1.SetFallback) []Offer {
	priorities := []bool{shape.Spot != nil}
	if shape.Spot != nil && ptr.Deref(fallback.OnDemand, false) {
		priorities = append(priorities, false)
	}
	var offers []Offer
	for _, spot := range priorities {
		for _, size := range slices.Concat([]string{shape.VMSize}, fallback.VMSizes) {
			offers = append(offers, Offer{VMSize: size, Spot: spot})
		}
	}
	return offers
}

// Shape returns a set's shape at the offer's size and priority.
func (o Offer) Shape(shape infrav1.CapstanMachineShape) infrav1.CapstanMachineShape {
	shape.VMSize = o.VMSize
	if !o.Spot {
		shape.Spot = nil
	}
	return shape
}

// Shortages are the slots that Azure has lately refused.
type Shortages struct {
	Slots []Slot    `json:"slots"`
	Until time.Time `json:"until"`
}

// Has reports whether a slot is known to be full.
func (s Shortages) Has(slot Slot) bool {
	return slices.ContainsFunc(s.Slots, func(full Slot) bool {
		return strings.EqualFold(full.VMSize, slot.VMSize) && full.Spot == slot.Spot && (full.Zone == slot.Zone || full.Zone == "")
	})
}

// At returns the shortages as of now, given the slots of the machines that Azure is refusing. They expire together,
// counted from the last news, or a slow search would start over before it had reached its last offer.
func (s Shortages) At(now time.Time, refused []Slot) Shortages {
	if !now.Before(s.Until) {
		s = Shortages{}
	}
	for _, slot := range refused {
		if !s.Has(slot) {
			s = Shortages{Slots: append(slices.Clone(s.Slots), slot), Until: now.Add(shortageMemory).Truncate(time.Second)}
		}
	}
	return s
}

// Choose returns the first offer that is not known to be full, with only its open zones. If all are full it returns
// the first and false. There must be one.
func (s Shortages) Choose(offers []Offer) (_ Offer, open bool) {
	for _, offer := range offers {
		full := func(zone string) bool { return s.Has(Slot{VMSize: offer.VMSize, Spot: offer.Spot, Zone: zone}) }
		zones := slices.DeleteFunc(slices.Clone(offer.Zones), full)
		if len(zones) > 0 || (len(offer.Zones) == 0 && !full("")) {
			offer.Zones = zones
			return offer, true
		}
	}
	return offers[0], false
}
