package aks

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// maxProblems keeps the verdict on a patch readable.
const maxProblems = 5

// PatchError says what is wrong with a manifest's JSON merge patch. It never quotes a value.
type PatchError struct {
	// Field is the field at fault, with dots.
	Field string
	// Problem says what is wrong and how to fix it.
	Problem string
}

func (e *PatchError) Error() string { return "spec.patch: " + e.Field + " " + e.Problem }

func patchError(pointer, problem string) error {
	return &PatchError{Field: dotted(pointer), Problem: problem}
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
		if within(other, pointer) && string(value) != null {
			return true
		}
	}
	return false
}

// settingsOf returns what model, an SDK value with only the user's fields set, and a JSON merge patch on
// it ask for. refused maps the pointers that the patch may not touch to the reason.
func settingsOf[T any](model T, patch []byte, maxBytes int, refused map[string]string) (settings, error) {
	if err := checkPatchSize(patch, maxBytes); err != nil {
		return settings{}, err
	}
	document, err := json.Marshal(model)
	if err != nil {
		return settings{}, fmt.Errorf("encoding settings: %w", err)
	}
	want := settings{values: flatten(document), patched: map[string]bool{}}
	if len(patch) == 0 {
		return want, nil
	}
	if _, isObject := asObject(patch); !isObject {
		return settings{}, &PatchError{Field: "its value", Problem: "must be an object"}
	}
	leaves := flatten(patch)
	var problems []error
	for _, pointer := range leaves.pointers() {
		if _, ofCluster := refused["/properties/agentPoolProfiles"]; ofCluster && slices.Contains(retiredFields, pointer) {
			if string(leaves[pointer]) == "true" {
				want.retired = append(want.retired, pointer)
			}
			continue
		}
		value, err := checkPatchField[T](pointer, leaves[pointer], refused)
		if err != nil {
			if len(problems) < maxProblems {
				problems = append(problems, err)
			}
			continue
		}
		maps.DeleteFunc(want.values, func(other string, _ json.RawMessage) bool { return within(other, pointer) })
		want.values[pointer], want.patched[pointer] = value, true
	}
	want.foldTags()
	return want, errors.Join(append(problems, checkEmptyObjects[T]("", patch))...)
}

// checkPatchField returns a patch's value as the SDK encodes it. The SDK drops what it does not know
// without a word, so a value that does not survive the round trip is misspelt.
func checkPatchField[T any](pointer string, value json.RawMessage, refused map[string]string) (json.RawMessage, error) {
	for _, root := range slices.Sorted(maps.Keys(refused)) {
		if within(pointer, root) || within(root, pointer) {
			return nil, patchError(pointer, "cannot be patched: "+refused[root])
		}
	}
	if matches(pointer, "/tags", "/properties/tags", "/tags/capstan-*", "/properties/tags/capstan-*") {
		return nil, patchError(pointer, "cannot be patched: tags starting with capstan- are reserved")
	}
	if string(value) == null {
		return value, checkKnown[T](pointer)
	}
	var model T
	if json.Unmarshal(fields{pointer: value}.nest(), &model) != nil {
		return nil, patchError(pointer, "has the wrong type: check it against the AKS API reference, and quote numbers that are strings there")
	}
	document, err := json.Marshal(model)
	if err != nil {
		return nil, fmt.Errorf("encoding the patch: %w", err)
	}
	kept, _ := parse(document).lookUp(pointer)
	if lost := lostField(pointer, value, kept); lost != "" {
		return nil, unknownField(lost)
	}
	return kept, nil
}

func unknownField(pointer string) error {
	return patchError(pointer, "is not a field of AKS API "+apiVersion+": check its spelling and letter case")
}

// checkKnown tests a pointer that has no value to follow, with a value that no field of the API accepts.
func checkKnown[T any](pointer string) error {
	var model T
	if json.Unmarshal(fields{pointer: json.RawMessage(`[[["no field takes this"]]]`)}.nest(), &model) == nil {
		return unknownField(pointer)
	}
	return nil
}

// checkEmptyObjects finds misspelt names among empty objects, which have no leaves.
func checkEmptyObjects[T any](pointer string, value json.RawMessage) error {
	object, isObject := asObject(value)
	if isObject && len(object) == 0 && pointer != "" {
		return checkKnown[T](pointer)
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if err := checkEmptyObjects[T](pointer+"/"+escapeKey.Replace(key), object[key]); err != nil {
			return err
		}
	}
	return nil
}

// lostField returns the first field of sent that kept lacks, or "".
func lostField(pointer string, sent, kept json.RawMessage) string {
	if kept == nil && string(sent) != null {
		return pointer
	}
	sentObject, _ := asObject(sent)
	keptObject, _ := asObject(kept)
	for _, key := range slices.Sorted(maps.Keys(sentObject)) {
		if lost := lostField(pointer+"/"+escapeKey.Replace(key), sentObject[key], keptObject[key]); lost != "" {
			return lost
		}
	}
	sentList, _ := asList(sent)
	keptList, _ := asList(kept)
	for i := range min(len(sentList), len(keptList)) {
		if lost := lostField(fmt.Sprintf("%s/%d", pointer, i), sentList[i], keptList[i]); lost != "" {
			return lost
		}
	}
	return ""
}
