package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"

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

func TestTheManualHasEachFigureAndItsTarget(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(harness.Root(), "docs", "benchmark.md"))
	require.NoError(t, err)
	for _, target := range targets {
		require.Regexp(t, fmt.Sprintf("`%s` \\| [0-9.]+( to [0-9.]+)? \\| %g \\|\n", target.key, target.most), string(page))
	}
}

func TestTheDeploymentRequestsEnoughMemoryForBothFleets(t *testing.T) {
	manifest, err := os.ReadFile(filepath.Join(harness.Root(), "config", "manager", "manager.yaml"))
	require.NoError(t, err)
	var deployment appsv1.Deployment
	require.NoError(t, yaml.Unmarshal(manifest, &deployment))
	requested, most := deployment.Spec.Template.Spec.Containers[0].Resources.Requests.Memory(), map[string]float64{}
	for _, target := range targets {
		most[target.key] = target.most
	}
	require.Subset(t, slices.Collect(maps.Keys(most)), []string{"peakMiB", "fleetPeakMiB"})
	require.GreaterOrEqual(t, requested.AsApproximateFloat64()/(1<<20), max(most["peakMiB"], most["fleetPeakMiB"]))
}
