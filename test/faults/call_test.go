package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNamesReadTheSameInEveryRun(t *testing.T) {
	for name, want := range map[string]string{
		"machines/shop-workers-b2x4k":                            "machines/NAME-workers-N",
		"machines/shop-workers-24567682-vmss000001":              "machines/NAME-workers-N",
		"machines/shop-workers-10957023-vmss00000a":              "machines/NAME-workers-N",
		"machines/shop-workers-b2x4k-zz7qd":                      "machines/NAME-workers-N",
		"secrets/bootstrap-token-a1b2c3":                         "secrets/bootstrap-token-N",
		"/subscriptions/1/providers/P/locations/l/operations/7f": "providers/p/locations/l/operations/N",
		"/subscriptions/1/resourceGroups/shop":                   "resourcegroups/NAME",
	} {
		assert.Equal(t, want, anonymous(name, "shop"))
	}
}

func TestAWriteIsAPointOnlyForItsNewFields(t *testing.T) {
	patch := func(fields ...string) call {
		return call{target: management, method: "PATCH", resource: "machines/N", fields: fields}
	}
	seen := points{{"create", patch("a", "b")}}

	_, novel := seen.novel("create", patch("b"))
	assert.False(t, novel)
	rest, novel := seen.novel("create", patch("b", "c"))
	assert.True(t, novel)
	assert.Equal(t, []string{"c"}, rest.fields)
	assert.True(t, seen.overlap(point{"create", patch("b", "c")}))
	assert.False(t, seen.overlap(point{"delete", patch("b")}))
}
