package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/capstan-provider/capstan/test/harness"
)

func TestOnlyWhatWasMeasuredIsReported(t *testing.T) {
	file, table := filepath.Join(t.TempDir(), "bench.json"), &strings.Builder{}
	require.NoError(t, results{
		"vm":    {"callsPerVM": 12.5},
		"large": {"idleWrites": 0, "cpuPerMachine": 1},
		"small": {"peakMiB": 100, "cpuPerMachine": 4},
	}.report(table, file))

	written, err := os.ReadFile(file)
	require.NoError(t, err)
	require.JSONEq(t, `{"callsPerVM": 12.5, "idleWrites": 0, "cpuGrowth": 0.25}`, string(written))
	require.Regexp(t, `callsPerVM +12.5 +12 +MISSED`, table.String())
	require.Regexp(t, `idleWrites +0 +0 +met`, table.String())
	require.Regexp(t, `peakMiB +200 +100\n`, table.String())
	require.NotContains(t, table.String(), "fleet")
}

func TestTheManualHasEachTarget(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(harness.Root(), "docs", "benchmark.md"))
	require.NoError(t, err)
	for _, target := range targets {
		require.Regexp(t, fmt.Sprintf("`%s` \\|[^|]*\\| %g \\|\n", target.key, target.most), string(page))
	}
}
