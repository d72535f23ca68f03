package aks

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

func TestPoolNamesAreValidDistinctAndStable(t *testing.T) {
	assert.Equal(t, "workers", PoolName("workers", 1, false))
	assert.Equal(t, "workers6294", PoolName("workers", 2, false), "pools that exist are found by this name")
	seen := map[string]bool{}
	for _, baseName := range []string{"workers", "my-pool", "my.pool", "0", "", "averyveryverylongname", "averyveryverylongname2"} {
		for revision := 1; revision <= 3; revision++ {
			name := PoolName(baseName, revision, false)
			assert.Regexp(t, "^[a-z][a-z0-9]{0,11}$", name)
			assert.Regexp(t, "^[a-z][a-z0-9]{0,5}$", PoolName(baseName, revision, true))
			assert.False(t, seen[name], name)
			seen[name] = true
		}
	}
}

func TestShapeHashIgnoresSpelling(t *testing.T) {
	for _, manifest := range []string{
		`{vmSize: Standard_D4s_v5, zones: ["1", "2"], spot: {}}`,
		`{vmSize: STANDARD_d4s_V5, zones: ["2", "1"], osType: Linux, fips: false, kubelet: {}, spot: {maxPrice: "-1", evictionPolicy: Delete}}`,
	} {
		hash, err := ShapeHash(fromYAML[infrav1.AKSMachineShape](t, manifest))
		require.NoError(t, err)
		assert.Equal(t, "8de026f3", hash, "another hash would replace every pool that exists")
	}
}

func TestBadPoolIsRefusedWithItsFix(t *testing.T) {
	for manifest, want := range map[string]string{
		"patch: {properties: {scaleDwonMode: Delete}}":              "scaleDwonMode is not a field",
		"patch: {properties: {count: 3}}":                           "set the MachinePool's replicas",
		"patch: {properties: {orchestratorVersion: 1.34.2}}":        "set the MachinePool's version",
		"patch: {properties: {tags: {Capstan-Pool: x}}}":            "reserved",
		"patch: {properties: {linuxOSConfig: {swapFileSizeMB: 1}}}": "set it in the machine shape",
		"machine: {patch: {properties: {count: 3}}}":                "set the MachinePool's replicas",
		"machine: {patch: {properties: {linuxOsConfig: {a: 1}}}}":   "is not a field",
		"machine: {patch: {properties: {vnetSubnetID: x}}}":         "the machine shape has a field for it",
		"{mode: System, machine: {spot: {}}}":                       "set mode: User",
	} {
		spec := fromYAML[infrav1.AKSMachinePoolSpec](t, manifest)
		assert.ErrorContains(t, PoolSpec{Spec: spec, Shape: spec.Machine}.Validate(), want, manifest)
	}
}
