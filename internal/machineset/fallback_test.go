package machineset

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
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
