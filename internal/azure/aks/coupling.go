package aks

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/capstan-provider/capstan/internal/azure/mergepatch"
	"github.com/capstan-provider/capstan/internal/drift"
)

// A coupling is a rule of AKS about fields that exclude or require each other. It is looked at only when a
// request changes one of its fields, since whatever Azure already holds is right.
type coupling struct {
	when []term
	then term
	// fix is the JSON that makes then true. It is used unless the manifest sets that field.
	fix string
	// conflict says what to change if then stays false. Without it the request goes as it is.
	conflict string
}

// A term is a claim about one field.
type term struct {
	pointer string
	holds   func(json.RawMessage) bool
}

func is(pointer string, values ...string) term {
	return term{pointer, func(value json.RawMessage) bool {
		return slices.ContainsFunc(values, func(other string) bool { return bytes.EqualFold(value, []byte(other)) })
	}}
}

func not(t term) term {
	return term{t.pointer, func(value json.RawMessage) bool { return !t.holds(value) }}
}

func absent(pointer string) term { return is(pointer, "") }
func blank(pointer string) term  { return is(pointer, "", `""`, "[]", "{}") }
func set(pointer string) term    { return not(blank(pointer)) }
func on(pointer string) term     { return is(pointer, "true") }

// changing is always true, and has the coupling looked at when the field changes.
func changing(pointer string) term { return not(is(pointer)) }

// CouplingError names settings that AKS refuses together. It never quotes a value.
type CouplingError struct{ conflict string }

func (e *CouplingError) Error() string { return e.conflict }

// ForCluster says what comes of the conflict for a managed cluster.
func (e *CouplingError) ForCluster() string {
	return "AKS would refuse the settings, so none is sent: " + e.conflict
}

// broken reports whether a request breaks the rule, given the resource before it.
func (c coupling) broken(before, request parsed) bool {
	holds := func(t term) bool {
		value, _ := request.LookUp(t.pointer)
		return t.holds(value)
	}
	changes := func(t term) bool {
		from, _ := before.LookUp(t.pointer)
		to, _ := request.LookUp(t.pointer)
		return !sameJSON(from, to)
	}
	return !holds(c.then) && !slices.ContainsFunc(c.when, func(t term) bool { return !holds(t) }) &&
		(slices.ContainsFunc(c.when, changes) || (c.conflict != "" && changes(c.then)))
}

func sameJSON(a, b json.RawMessage) bool { return bytes.Equal(drift.Canonical(a), drift.Canonical(b)) }

// couple returns a request that keeps the rules, and the fields that it has given a value for that.
func couple[T any](couplings []coupling, before, request T, want settings) (T, fields, error) {
	// SDK values always marshal.
	old, _ := json.Marshal(before)
	document, _ := json.Marshal(request)
	was, fixed, implied := mergepatch.Parse(old), mergepatch.Parse(document), fields{}
	for _, c := range couplings {
		if c.fix == "" || !c.broken(was, fixed) || want.sets(c.then.pointer) {
			continue
		}
		implied[c.then.pointer] = json.RawMessage(c.fix)
		patched, err := jsonpatch.MergePatch(fixed.Root, fields{c.then.pointer: implied[c.then.pointer]}.Nest())
		if err != nil {
			return request, nil, fmt.Errorf("setting %s: %w", mergepatch.FieldName(c.then.pointer), err)
		}
		fixed = mergepatch.Parse(patched)
	}
	for _, c := range couplings {
		if c.conflict != "" && c.broken(was, fixed) {
			return request, nil, &CouplingError{c.conflict}
		}
	}
	var coupled T
	if err := json.Unmarshal(fixed.Root, &coupled); err != nil {
		return request, nil, fmt.Errorf("decoding the request: %w", err)
	}
	return coupled, implied, nil
}
