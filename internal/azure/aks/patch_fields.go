package aks

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/capstan-provider/capstan/internal/azure/mergepatch"
)

type (
	fields = mergepatch.Fields
	parsed = mergepatch.Parsed
)

const null = mergepatch.Null

// exactText is where letter case is the user's. Elsewhere Azure may change it.
var exactText = []string{"/tags/*", "/properties/tags/*", "/properties/nodeLabels/*", "/properties/nodeTaints"}

// allMatch reports whether every item matches one of the others. It tries one that is spelt alike first, since
// comparing all pairs of a long list takes seconds.
func allMatch(items, others []json.RawMessage, match func(item, other json.RawMessage) bool) bool {
	alike := map[string]json.RawMessage{}
	for _, other := range others {
		alike[string(bytes.ToLower(other))] = other
	}
	return !slices.ContainsFunc(items, func(item json.RawMessage) bool {
		likely, found := alike[string(bytes.ToLower(item))]
		return (!found || !match(item, likely)) && !slices.ContainsFunc(others, func(other json.RawMessage) bool { return match(item, other) })
	})
}

// satisfies reports whether Azure's value at pointer is the wanted one.
func satisfies(pointer string, live, want json.RawMessage) bool {
	if live == nil {
		// Azure leaves out most empty values, but an empty tag or label is still an entry.
		empty := slices.Contains([]string{"false", "0", `""`, "[]", `"none"`}, string(want))
		return string(want) == null || (empty && !mergepatch.IsEntry(pointer))
	}
	if wanted, isObject := mergepatch.AsObject(want); isObject {
		found := mergepatch.Parse(live)
		for key, child := range wanted {
			if liveChild, _ := found.LookUp("/" + mergepatch.Escape(key)); !satisfies(pointer+"/"+key, liveChild, child) {
				return false
			}
		}
		return true
	}
	if wanted, isList := mergepatch.AsList(want); isList {
		return len(items(live)) == len(wanted) && contains(pointer, live, want)
	}
	if mergepatch.Matches(pointer, exactText...) {
		return bytes.Equal(live, want)
	}
	return bytes.EqualFold(live, want)
}
