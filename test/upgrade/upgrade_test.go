//go:build e2e

// Package upgrade hands clusters that the last release made to the checkout. Run it with make test-upgrade.
package upgrade

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/capstan-provider/capstan/test/harness"
)

func TestUpgrade(t *testing.T) {
	if patience := os.Getenv("E2E_PATIENCE"); patience != "" {
		var err error
		harness.Patience, err = time.ParseDuration(patience)
		require.NoError(t, err, "E2E_PATIENCE")
	}
	provider := installRelease(t)
	clusters := []*cluster{
		{flavor: "aks", create: createAKS},
		{flavor: "machineset", create: createMachineSets},
		{flavor: "machinedeployment", create: createMachineDeployment, update: updateSelector},
		{flavor: "aks-topology", create: createFromClass, update: updateClass},
		{flavor: "machineset-topology", create: createFromClass, update: updateVMClass},
	}
	for _, c := range clusters {
		c.world = provider.sandbox.World(t, c.flavor)
	}
	onEach := func(step func(*cluster, *harness.World)) func(*testing.T) {
		return func(t *testing.T) {
			for _, c := range clusters {
				t.Run(c.flavor, func(t *testing.T) {
					t.Parallel()
					step(c, c.world.For(t))
				})
			}
		}
	}

	for _, stage := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"the release brings clusters up", onEach((*cluster).bringUp)},
		{"upgrade apply runs the checkout", func(t *testing.T) { provider.upgrade(clusters[0].world.For(t)) }},
		{"no node is replaced, no deadline moves and nothing is written to Azure", onEach((*cluster).assertUndisturbed)},
		{"each cluster scales, finishes its drains and is deleted", onEach((*cluster).operate)},
	} {
		if !t.Run(stage.name, stage.run) {
			break
		}
	}
	require.Empty(t, provider.sandbox.FaultsInManagerLog())
	require.Zero(t, clusters[0].world.ManagerStatus().Crashes, "crashes of the manager")
}
