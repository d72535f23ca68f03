package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAPoolHearsOfItsMachinesBothBeforeAndAfterItself(t *testing.T) {
	for pool, members := range map[string]string{"capstanmachinesets": "capstanmachines", "aksmachinepools": "aksmachines"} {
		lead := stale.watchDelay(pool) - stale.watchDelay(members)
		require.NotZero(t, lead, pool)
		require.Equal(t, -lead, staleReversed.watchDelay(pool)-staleReversed.watchDelay(members), pool)
	}
}
