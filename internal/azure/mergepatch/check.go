package mergepatch

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
)

// maxProblems keeps the verdict on a patch readable.
const maxProblems = 5

// Error says what is wrong with a patch. It never quotes a value.
type Error struct {
	// Patch is where the manifest has the patch. The default is spec.patch.
	Patch string
	// Field is the field at fault, with dots.
	Field string
	// Problem says what is wrong and how to fix it.
	Problem string
}

func (e *Error) Error() string {
	return cmp.Or(e.Patch, "spec.patch") + ": " + e.Field + " " + e.Problem
}

// Rules are those of the patches on one kind of body.
type Rules struct {
	// Patch is as in Error.
	Patch string
	// API names the API that defines the body.
	API string
	// Refused maps the pointers that a patch may not touch to the reason.
	Refused map[string]string
	// Unchecked are pointers that pass as they are.
	Unchecked []string
}

// Fault returns the Error for a problem with a field.
func (r Rules) Fault(pointer, problem string) error {
	return &Error{Patch: r.Patch, Field: Dotted(pointer), Problem: problem}
}

// Raw returns the JSON of a manifest's patch, which may be unset.
func Raw(patch *runtime.RawExtension) json.RawMessage {
	if patch == nil {
		return nil
	}
	return patch.Raw
}

// Check returns the sound leaves of a patch on the SDK's type T, and what is wrong with the others.
// The leaves are nil only if the patch is unusable as a whole.
func Check[T any](patch []byte, maxBytes int, rules Rules) (Fields, error) {
	sound := Fields{}
	if len(patch) == 0 {
		return sound, nil
	}
	if err := rules.CheckSize(patch, maxBytes); err != nil {
		return nil, err
	}
	if _, isObject := AsObject(patch); !isObject {
		return nil, &Error{Patch: rules.Patch, Field: "its value", Problem: "must be an object"}
	}
	leaves := Flatten(patch)
	var problems []error
	for _, pointer := range leaves.Pointers() {
		if slices.Contains(rules.Unchecked, pointer) {
			sound[pointer] = leaves[pointer]
		} else if value, err := CheckField[T](pointer, leaves[pointer], rules); err == nil {
			sound[pointer] = value
		} else if len(problems) < maxProblems {
			problems = append(problems, err)
		}
	}
	return sound, errors.Join(append(problems, checkEmptyObjects[T]("", patch, rules))...)
}

// CheckField returns a patch's value as the SDK encodes it. The SDK drops what it does not know
// without a word, so a value that does not survive the round trip is misspelt.
func CheckField[T any](pointer string, value json.RawMessage, rules Rules) (json.RawMessage, error) {
	for _, root := range slices.Sorted(maps.Keys(rules.Refused)) {
		if Within(pointer, root) || Within(root, pointer) {
			return nil, rules.Fault(pointer, "cannot be patched: "+rules.Refused[root])
		}
	}
	if Matches(pointer, "/tags", "/properties/tags", "/tags/capstan-*", "/properties/tags/capstan-*") {
		return nil, rules.Fault(pointer, "cannot be patched: tags starting with capstan- are reserved")
	}
	if string(value) == Null {
		return value, checkKnown[T](pointer, rules)
	}
	var model T
	if json.Unmarshal(Fields{pointer: value}.Nest(), &model) != nil {
		return nil, rules.Fault(pointer, "has the wrong type: check it against the reference of "+rules.API+", and quote numbers that are strings there")
	}
	document, err := json.Marshal(model)
	if err != nil {
		return nil, fmt.Errorf("encoding the patch: %w", err)
	}
	kept, _ := Parse(document).LookUp(pointer)
	if lost := lostField(pointer, value, kept); lost != "" {
		return nil, rules.unknownField(lost)
	}
	return kept, nil
}

func (r Rules) unknownField(pointer string) error {
	return r.Fault(pointer, "is not a field of "+r.API+": check its spelling and letter case")
}

// checkKnown tests a pointer that has no value to follow, with a value that no field of the API accepts.
func checkKnown[T any](pointer string, rules Rules) error {
	var model T
	if json.Unmarshal(Fields{pointer: json.RawMessage(`[[["no field takes this"]]]`)}.Nest(), &model) == nil {
		return rules.unknownField(pointer)
	}
	return nil
}

// checkEmptyObjects finds misspelt names among empty objects, which have no leaves.
func checkEmptyObjects[T any](pointer string, value json.RawMessage, rules Rules) error {
	object, isObject := AsObject(value)
	if isObject && len(object) == 0 && pointer != "" {
		return checkKnown[T](pointer, rules)
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if err := checkEmptyObjects[T](pointer+"/"+Escape(key), object[key], rules); err != nil {
			return err
		}
	}
	return nil
}

// lostField returns the first field of sent that kept lacks, or "".
func lostField(pointer string, sent, kept json.RawMessage) string {
	if kept == nil && string(sent) != Null {
		return pointer
	}
	sentObject, _ := AsObject(sent)
	keptObject, _ := AsObject(kept)
	for _, key := range slices.Sorted(maps.Keys(sentObject)) {
		if lost := lostField(pointer+"/"+Escape(key), sentObject[key], keptObject[key]); lost != "" {
			return lost
		}
	}
	sentList, _ := AsList(sent)
	keptList, _ := AsList(kept)
	for i := range min(len(sentList), len(keptList)) {
		if lost := lostField(fmt.Sprintf("%s/%d", pointer, i), sentList[i], keptList[i]); lost != "" {
			return lost
		}
	}
	return ""
}
