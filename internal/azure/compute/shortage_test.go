package compute

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyALackIsAShortage(t *testing.T) {
	t.Parallel()
	for failure, want := range map[string]Shortage{
		"AllocationFailed": NoCapacity,
		"OverconstrainedAllocationRequest: Allocation failed.":             NoCapacity,
		"OverconstrainedZonalAllocationRequest: Allocation failed.":        NoCapacity,
		"OperationNotAllowed: It exceeds approved LowPriorityCores quota.": NoQuota,
		"SpotPriceGreaterThanProvidedMaxPrice: The price is too low.":      NoQuota,
		"OperationNotAllowed: The VM is marked for deletion.":              "",
		"RequestDisallowedByPolicy: The policy 'quota' forbids it.":        "",
		"InvalidParameter: The SSH key is not valid.":                      "",
		"OSProvisioningTimedOut: It did not finish in time.":               "",
		"": "",
	} {
		assert.Equal(t, want, VM{Failure: failure}.Shortage(), failure)
	}
}
