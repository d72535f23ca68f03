// Package drift tells a value that someone has changed, which is corrected, from one that Azure does not
// keep, which is reported and not sent again.
package drift

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Difference is one field of a resource in which Azure differs from the manifest.
type Difference struct {
	// Field is Azure's name for it, such as tags.team.
	Field string
	// Have and Want are nil where there is no value.
	Have, Want json.RawMessage
	// Hidden values come from a patch, which may hold a secret such as a proxy's password.
	Hidden bool
	// Contested is set for a tag that the cloud provider writes too, with the value that it had when its VM was made.
	Contested bool
}

// Between returns the difference of two plain values.
func Between[T any](field string, have, want T) Difference {
	// Plain data always marshals.
	haveJSON, _ := json.Marshal(have)
	wantJSON, _ := json.Marshal(want)
	return Difference{Field: field, Have: haveJSON, Want: wantJSON}
}

// String describes the difference without quoting what a patch set.
func (d Difference) String() string {
	if d.Hidden {
		return d.Field + ": differs from spec.patch"
	}
	show := func(value json.RawMessage) string {
		if value == nil || string(value) == "null" {
			return "unset"
		}
		return fmt.Sprintf("%.200s", value)
	}
	return d.Field + ": " + show(d.Have) + " -> " + show(d.Want)
}

// Describe words differences that Azure has not let a write remove.
func Describe(settled []Difference) []string {
	var texts []string
	for _, difference := range settled {
		why := "Azure did not keep it"
		if difference.Contested {
			why += ", or the cloud provider set it back"
		}
		texts = append(texts, difference.String()+" ("+why+")")
	}
	return texts
}

// FoldedTags words the tags that give way to another whose key differs only in letter case. As in
// azure.MergeTags, the key that sorts last counts.
func FoldedTags(tags map[string]string) []string {
	var texts []string
	keys := slices.Sorted(maps.Keys(tags))
	for i, key := range keys {
		for _, later := range slices.Backward(keys[i+1:]) {
			if !strings.EqualFold(key, later) {
				continue
			}
			if tags[key] != tags[later] {
				texts = append(texts, fmt.Sprintf("tags.%s: left out, since Azure takes it for the tag %s", key, later))
			}
			break
		}
	}
	return texts
}

// Canonical returns JSON with its keys and lists sorted and no item twice, since Azure keeps neither the
// order of a list nor its duplicates. What is not JSON comes back as it is.
func Canonical(value json.RawMessage) json.RawMessage {
	var (
		object map[string]json.RawMessage
		list   []json.RawMessage
	)
	switch {
	case json.Unmarshal(value, &object) == nil && object != nil:
		for key, child := range object {
			object[key] = Canonical(child)
		}
		value, _ = json.Marshal(object) // It has just been parsed.
	case json.Unmarshal(value, &list) == nil && list != nil:
		for i, item := range list {
			list[i] = Canonical(item)
		}
		slices.SortFunc(list, func(a, b json.RawMessage) int { return bytes.Compare(a, b) })
		value, _ = json.Marshal(slices.CompactFunc(list, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) }))
	}
	return value
}
