package placement

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/capstan-provider/capstan/internal/azure/compute"
)

func TestCapacityNamesGPUsOnlyWhereThereAreSome(t *testing.T) {
	for want, size := range map[string]compute.Size{
		`{"cpu": "1", "memory": "3584Mi"}`:                       {CPUs: 1, MemoryMiB: 3584},
		`{"cpu": "6", "memory": "112Gi", "nvidia.com/gpu": "1"}`: {CPUs: 6, MemoryMiB: 112 * 1024, GPUs: 1},
	} {
		got, err := json.Marshal(capacity(size))
		require.NoError(t, err)
		require.JSONEq(t, want, string(got))
	}
}
