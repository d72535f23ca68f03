package main

import (
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"
	logsv1 "k8s.io/component-base/logs/api/v1"
)

func TestTheFlagsThatSplitAFleetAreChecked(t *testing.T) {
	check := func(args ...string) error {
		chosen, set := &options{logs: logsv1.NewLoggingConfiguration()}, pflag.NewFlagSet("manager", pflag.ContinueOnError)
		chosen.addFlags(set)
		require.NoError(t, set.Parse(args))
		return chosen.complete()
	}
	require.NoError(t, check())
	require.NoError(t, check("--watch-filter=blue", "--leader-elect-resource-name=capstan-blue"))
	require.ErrorContains(t, check("--watch-filter=cluster.x-k8s.io/watch-filter=blue"), "give the label's value alone")
	require.ErrorContains(t, check("--leader-elect-resource-name=Blue Team"), `--leader-elect-resource-name is "Blue Team"`)
}
