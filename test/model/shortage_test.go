//go:build e2e

package model

import (
	"fmt"
	"slices"
	"strings"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/harness"
)

// spareSize is every set's fallback. Outside a full zone Azure always has it, so a set settles under any shortage.
const spareSize = "Standard_E2s_v5"

// shortage is what Azure has no capacity for, if anything.
type shortage string

const (
	fullZone  shortage = "a full zone"
	fullSizes shortage = "only the fallback size left"
)

func (d dice) drawShortages(edits []edit) {
	var present shortage
	for i := range edits {
		if d.oneIn(4) {
			present = other(d, present, "", fullZone, fullSizes)
		}
		edits[i].shortage = present
	}
}

func (s shortage) in(behaviour azuresim.Behaviour) azuresim.Behaviour {
	switch s {
	case fullZone:
		behaviour.FullZones = "/1$"
	case fullSizes:
		behaviour.FullSizes = strings.Join(sizes, "|")
	}
	return behaviour
}

// mayFallBack reports whether the plan ever leaves a set only its fallback size.
func (p plan) mayFallBack() bool {
	return slices.ContainsFunc(p.edits, func(e edit) bool { return e.shortage == fullSizes })
}

// sparesReported checks that status accounts for each VM of the fallback size, as standing in for the revision's.
func (r *run) sparesReported(rev revision, spares int) error {
	fallbacks, reported := harness.Get[infrav1.CapstanMachineSet](r.World, rev.name).Status.Fallbacks, 0
	for _, fallback := range fallbacks {
		if fallback.Used.VMSize == spareSize && fallback.InPlaceOf.VMSize == rev.size {
			reported += int(fallback.Machines)
		}
	}
	if reported != spares {
		return fmt.Errorf("%d VMs have the fallback size, and the set reports %+v", spares, fallbacks)
	}
	return nil
}
