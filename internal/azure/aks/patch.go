package aks

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/capstan-provider/capstan/internal/azure/mergepatch"
)

// PatchError says what is wrong with a manifest's JSON merge patch. It never quotes a value.
type PatchError = mergepatch.Error

func patchRules(refused map[string]string) mergepatch.Rules {
	return mergepatch.Rules{API: "AKS API " + apiVersion, Refused: refused}
}

// settings are the fields that a manifest sets on an Azure resource.
type settings struct {
	values fields
	// patched are the pointers that came from the merge patch.
	patched map[string]bool
	// retired are the pointers that the patch turns on and that the API no longer has.
	retired []string
}

// retiredFields were in API 2025-02-01, so a stored patch may have them. They are left out.
var retiredFields = []string{"/properties/enablePodSecurityPolicy"}

// sets reports whether the manifest gives a value to a field, or to any inside it.
func (s settings) sets(pointer string) bool {
	for other, value := range s.values {
		if mergepatch.Within(other, pointer) && string(value) != null {
			return true
		}
	}
	return false
}

// settingsOf returns what model, an SDK value with only the user's fields set, and a JSON merge patch on
// it ask for. refused maps the pointers that the patch may not touch to the reason.
func settingsOf[T any](model T, patch []byte, maxBytes int, refused map[string]string) (settings, error) {
	rules := patchRules(refused)
	if _, ofCluster := refused["/properties/agentPoolProfiles"]; ofCluster {
		rules.Unchecked = retiredFields
	}
	leaves, problems := mergepatch.Check[T](patch, maxBytes, rules)
	if leaves == nil {
		return settings{}, problems
	}
	document, err := json.Marshal(model)
	if err != nil {
		return settings{}, fmt.Errorf("encoding settings: %w", err)
	}
	want := settings{values: mergepatch.Flatten(document), patched: map[string]bool{}}
	if len(patch) == 0 {
		return want, nil
	}
	for _, pointer := range leaves.Pointers() {
		if slices.Contains(rules.Unchecked, pointer) {
			if string(leaves[pointer]) == "true" {
				want.retired = append(want.retired, pointer)
			}
			continue
		}
		maps.DeleteFunc(want.values, func(other string, _ json.RawMessage) bool { return mergepatch.Within(other, pointer) })
		want.values[pointer], want.patched[pointer] = leaves[pointer], true
	}
	want.foldTags()
	return want, problems
}
