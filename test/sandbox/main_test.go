package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBadInputNamesTheFix(t *testing.T) {
	dir := t.TempDir()
	for message, args := range map[string][]string{
		"name a command":              nil,
		`there is no command "down"`:  {"down"},
		"name a directory with --dir": {"up", dir},
		"not of the form NAME=value":  {"up", "--dir", dir, "--set", "CAPSTAN_SYNC_PERIOD"},
		"must be above zero":          {"up", "--dir", dir, "--page-size", "0"},
		"run `make build`":            {"up", "--dir", dir, "--bin", dir},
		"start one with `sandbox up":  {"restart-manager", "--dir", dir},
	} {
		require.ErrorContains(t, run(t.Context(), args), message)
	}
}

func TestVariablesKeepCommasAndEqualsSigns(t *testing.T) {
	options, err := upOptions([]string{"--set", "GATES=a=true,b=false", "--set", "CAPSTAN_GATEWAY="})
	require.NoError(t, err)
	require.Equal(t, map[string]string{"GATES": "a=true,b=false", "CAPSTAN_GATEWAY": ""}, options.Variables)
}
