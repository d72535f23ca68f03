package machineset

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// One machine searches random offers in a random Azure, which may take longer to refuse it than a set remembers in all.
func TestTheSearchFindsTheFirstOpenSlotAndTriesNoneTwice(t *testing.T) {
	t.Parallel()
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0)) //nolint:gosec // A seed makes a failure repeatable.
		zones := []string{"1", "2", "3"}[:random.IntN(4)]
		var offers []Offer
		var inOrder []Slot
		var full Shortages
		refusal := map[Slot]Slot{}
		for _, spot := range []bool{true, false}[random.IntN(2):] {
			for _, size := range []string{"a", "b", "c", "d"}[:1+random.IntN(4)] {
				offers = append(offers, Offer{VMSize: size, Spot: spot, Zones: zones})
				noQuota := random.IntN(4) == 0
				for _, zone := range append(slices.Clone(zones), "")[:max(1, len(zones))] {
					slot := Slot{VMSize: size, Spot: spot, Zone: zone}
					if inOrder = append(inOrder, slot); noQuota {
						refusal[slot] = Slot{VMSize: size, Spot: spot}
					} else if random.IntN(5) > 0 {
						refusal[slot] = slot
					}
				}
			}
		}

		now, found := time.Unix(0, 0), -1
		for offer, open := full.Choose(offers); open; offer, open = full.Choose(offers) {
			slot := Slot{VMSize: offer.VMSize, Spot: offer.Spot, Zone: append(offer.Zones, "")[0]}
			refused, isRefused := refusal[slot]
			if !isRefused {
				found = slices.Index(inOrder, slot)
				break
			}
			require.NotContains(t, full.Slots, refused, "seed %d", seed)
			now = now.Add(time.Duration(random.Int64N(int64(shortageMemory - time.Second))))
			known := len(full.Slots)
			full = full.At(now, []Slot{refused})
			require.Len(t, full.Slots, known+1, "seed %d forgot a shortage during its search", seed)
		}
		require.Equal(t, slices.IndexFunc(inOrder, func(slot Slot) bool { return refusal[slot] == Slot{} }), found, "seed %d", seed)

		require.Equal(t, full, full.At(now, full.Slots), "seed %d: old news must not prolong the memory", seed)
		again, open := full.At(now.Add(shortageMemory), nil).Choose(offers)
		require.True(t, open, "seed %d", seed)
		require.Equal(t, offers[0], again, "seed %d", seed)
	}
}

func TestSpotSizesComeBeforeOnDemand(t *testing.T) {
	t.Parallel()
	shape, fallback := infrav1.CapstanMachineShape{VMSize: "a"}, infrav1.SetFallback{VMSizes: []string{"b"}, OnDemand: new(true)}
	require.Equal(t, []Offer{{VMSize: "a"}, {VMSize: "b"}}, Offers(shape, fallback))
	shape.Spot = &infrav1.MachineSpot{}
	require.Equal(t, []Offer{{VMSize: "a", Spot: true}, {VMSize: "b", Spot: true}, {VMSize: "a"}, {VMSize: "b"}}, Offers(shape, fallback))
	fallback.OnDemand = nil
	require.Equal(t, []Offer{{VMSize: "a", Spot: true}, {VMSize: "b", Spot: true}}, Offers(shape, fallback))
}

func TestAFallbackMachineIsOutdatedOnlyWithWhatItStandsInFor(t *testing.T) {
	t.Parallel()
	type shape = infrav1.CapstanMachineShape
	terms := &infrav1.MachineSpot{MaxPrice: "0.1"}
	machine := &infrav1.CapstanMachine{}
	machine.Spec.CapstanMachineShape = shape{VMSize: "a", Spot: terms}
	FallBack(machine, Offer{VMSize: "b"}, "")
	require.Equal(t, shape{VMSize: "b"}, machine.Spec.CapstanMachineShape)

	for want, outdated := range map[*shape]bool{
		{VMSize: "A", Spot: terms}:                        false,
		{VMSize: "b"}:                                     false,
		{VMSize: "a"}:                                     true,
		{VMSize: "c", Spot: terms}:                        true,
		{VMSize: "a", Spot: &infrav1.MachineSpot{}}:       true,
		{VMSize: "a", Spot: terms, SSHPublicKey: "other"}: true,
	} {
		require.Equal(t, outdated, Revision{Shape: want}.Outdates(machine), "%+v", want)
	}
}

func TestOnlyTheMachinesOfAFullZoneStandInForIt(t *testing.T) {
	t.Parallel()
	set := Set{Replicas: 6, Zones: []string{"2", "3"}}
	planned := Decide(set).Create
	require.Equal(t, []string{"2", "3", "2", "3", "2", "3"}, planned)
	require.Equal(t, []string{"2", "3", "2", "3", "1", "1"}, set.InPlaceOfZones(planned, []string{"1", "2", "3"}))
}

func TestDeletionsThatAreStuckEndTheSearch(t *testing.T) {
	t.Parallel()
	set := Set{Replicas: 2, MaxUnavailable: 1}
	for range 100 {
		for range Decide(set).Create {
			set.Machines = append(set.Machines, Machine{Refused: true, Deleting: true})
		}
	}
	require.Len(t, set.Machines, 12)
}
