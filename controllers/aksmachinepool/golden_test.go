package aksmachinepool

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Machines that exist have names of this form. Azure picks the numbers.
func TestGoldenMachineName(t *testing.T) {
	machines := runningRig(t, 1, "poolName: workers").machines("workers")
	require.Len(t, machines, 1)
	assert.Regexp(t, `^prod-workers-\d{8}-vmss[0-9a-z]{6}$`, machines[0].Name)
}
