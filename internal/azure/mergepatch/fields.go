// Package mergepatch checks the JSON merge patches that manifests lay over Azure's bodies, and applies them.
package mergepatch

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
)

// Fields is a JSON document as its leaves, keyed by JSON pointer. A list is one leaf.
type Fields map[string]json.RawMessage

// Null is the value that removes a field.
const Null = "null"

var (
	// entryMaps are the objects whose keys the user chooses. An entry is cleared by removing its key.
	entryMaps = []string{
		"/tags", "/properties/tags", "/properties/nodeLabels",
		"/identity/userAssignedIdentities", "/properties/addonProfiles/*/config",
	}

	escapeKey   = strings.NewReplacer("~", "~0", "/", "~1")
	unescapeKey = strings.NewReplacer("~1", "/", "~0", "~")
)

// Escape spells a key as one step of a pointer.
func Escape(key string) string { return escapeKey.Replace(key) }

// Unescape undoes Escape.
func Unescape(step string) string { return unescapeKey.Replace(step) }

// Matches reports whether a pointer matches one of the shell patterns, in any letter case.
func Matches(pointer string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(strings.ToLower(pattern), strings.ToLower(pointer)) // the patterns are constants
		return matched
	})
}

// IsEntry reports whether a pointer ends in a key that the user chose.
func IsEntry(pointer string) bool {
	return Matches(pointer[:max(strings.LastIndex(pointer, "/"), 0)], entryMaps...)
}

// Within reports whether a pointer is root, or lies below it.
func Within(pointer, root string) bool {
	rest, found := strings.CutPrefix(pointer, root)
	return found && (rest == "" || rest[0] == '/')
}

// FieldName spells a pointer as Azure's reference does, such as networkProfile.podCidr.
func FieldName(pointer string) string { return Dotted(strings.TrimPrefix(pointer, "/properties")) }

// Dotted spells a pointer with dots. It cuts a name short where the longest tag ends, so that an entry of status.differences has room for two values.
func Dotted(pointer string) string {
	return fmt.Sprintf("%.540s", Unescape(strings.ReplaceAll(strings.TrimPrefix(pointer, "/"), "/", ".")))
}

// AsObject returns the members of a value that is an object.
func AsObject(value json.RawMessage) (map[string]json.RawMessage, bool) {
	var object map[string]json.RawMessage
	return object, json.Unmarshal(value, &object) == nil && object != nil
}

// AsList returns the items of a value that is a list.
func AsList(value json.RawMessage) ([]json.RawMessage, bool) {
	var list []json.RawMessage
	return list, json.Unmarshal(value, &list) == nil && list != nil
}

// Add adds the leaves of a value that stands at pointer.
func (f Fields) Add(pointer string, value json.RawMessage) {
	object, isObject := AsObject(value)
	if !isObject || (len(object) == 0 && IsEntry(pointer)) {
		f[pointer] = value
		return
	}
	for key, child := range object {
		f.Add(pointer+"/"+Escape(key), child)
	}
}

// Flatten returns the leaves of a document.
func Flatten(document json.RawMessage) Fields {
	leaves := Fields{}
	leaves.Add("", document)
	return leaves
}

// Pointers returns the pointers in order.
func (f Fields) Pointers() []string { return slices.Sorted(maps.Keys(f)) }

// Nest returns the document that holds only the fields. A null stands for all that is below it too.
func (f Fields) Nest() json.RawMessage {
	if own, isLeaf := f[""]; isLeaf && (len(f) == 1 || string(own) == Null) {
		return own
	}
	children := map[string]Fields{}
	for pointer, value := range f {
		if pointer == "" {
			continue
		}
		key, _, _ := strings.Cut(pointer[1:], "/")
		if children[key] == nil {
			children[key] = Fields{}
		}
		children[key][pointer[1+len(key):]] = value
	}
	object := map[string]json.RawMessage{}
	for key, child := range children {
		object[Unescape(key)] = child.Nest()
	}
	encoded, _ := json.Marshal(object) //nolint:errchkjson // The leaves were read from JSON.
	return encoded
}

// Parsed is a JSON document whose objects are each decoded once, however many fields are looked up in it.
type Parsed struct {
	Root    json.RawMessage
	objects map[string]map[string]json.RawMessage
}

// Parse prepares a document for LookUp.
func Parse(document json.RawMessage) Parsed {
	return Parsed{Root: document, objects: map[string]map[string]json.RawMessage{}}
}

// LookUp returns the value at pointer, or nil, and the pointer as the document spells it. Azure matches
// keys such as tag names and resource IDs in any letter case; Kubernetes labels are the exception.
func (p Parsed) LookUp(pointer string) (value json.RawMessage, spelled string) {
	value = p.Root
	for _, escaped := range strings.Split(pointer, "/")[1:] {
		object, known := p.objects[spelled]
		if !known {
			object, _ = AsObject(value)
			p.objects[spelled] = object
		}
		key := Unescape(escaped)
		if _, exact := object[key]; !exact && spelled != "/properties/nodeLabels" {
			for candidate := range object {
				if strings.EqualFold(candidate, key) {
					key = candidate
				}
			}
		}
		value, spelled = object[key], spelled+"/"+Escape(key)
	}
	return value, spelled
}

// Overlay returns a copy of an SDK value with the fields set. A new resource gets all its settings this way,
// since Azure's default for a field that is left out is not always the empty value.
func Overlay[T any](base T, values Fields) (T, error) {
	var result T
	document, err := json.Marshal(base)
	if err != nil {
		return result, fmt.Errorf("encoding the request: %w", err)
	}
	if document, err = jsonpatch.MergePatch(document, values.Nest()); err != nil {
		return result, fmt.Errorf("setting the request's fields: %w", err)
	}
	if err := json.Unmarshal(document, &result); err != nil {
		return result, fmt.Errorf("decoding the request: %w", err)
	}
	return result, nil
}
