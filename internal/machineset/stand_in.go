package machineset

import (
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// Wanted is what a fallback machine stands in for. The machine keeps it, so that an edit of spec.fallback outdates nothing.
type Wanted struct {
	VMSize string               `json:"vmSize"`
	Spot   *infrav1.MachineSpot `json:"spot,omitempty"`
	Zone   string               `json:"zone,omitempty"`
}

// Slot returns the slot that was wanted.
func (w Wanted) Slot() Slot { return Slot{VMSize: w.VMSize, Spot: w.Spot != nil, Zone: w.Zone} }

// InPlaceOf returns what a machine stands in for, and false if it is no fallback.
func InPlaceOf(machine *infrav1.CapstanMachine) (wanted Wanted, fallback bool) {
	stored, found := machine.Annotations[infrav1.InPlaceOfAnnotation]
	fallback = found && json.Unmarshal([]byte(stored), &wanted) == nil && wanted.VMSize != ""
	return wanted, fallback
}

// FallBack gives a new machine of the set's own shape an offer's size and priority, and records what it then stands in for.
func FallBack(machine *infrav1.CapstanMachine, offer Offer, wantedZone string) {
	wanted := Wanted{VMSize: machine.Spec.VMSize, Spot: machine.Spec.Spot, Zone: wantedZone}
	machine.Spec.CapstanMachineShape = offer.Shape(machine.Spec.CapstanMachineShape)
	if SlotOf(machine) != wanted.Slot() {
		stored, _ := json.Marshal(wanted) //nolint:errchkjson // It holds only strings.
		metav1.SetMetaDataAnnotation(&machine.ObjectMeta, infrav1.InPlaceOfAnnotation, string(stored))
	}
}

// InPlaceOfZones returns, for each zone of a plan, the one that its machine would have had if the set could use all of some zones.
func (s Set) InPlaceOfZones(planned, all []string) []string {
	s.Zones = all
	free := s.additions(s.active())
	wanted, moved := slices.Clone(planned), []int{}
	for i, zone := range planned {
		if at := slices.Index(free, zone); at >= 0 {
			free = slices.Delete(free, at, at+1)
		} else {
			moved = append(moved, i)
		}
	}
	for n, i := range moved[:min(len(moved), len(free))] {
		wanted[i] = free[n]
	}
	return wanted
}
