package aks

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capstan-provider/capstan/internal/azure/mergepatch"
	"github.com/capstan-provider/capstan/internal/drift"
)

// Change is one field in which Azure differs from the manifest.
type Change struct {
	// Field is Azure's name for it, such as sku.tier.
	Field string

	pointer string
	// from is nil if Azure has no value, and to is null if the field is to be removed.
	from, to json.RawMessage
	// hidden values come from a patch, which may hold a secret such as a proxy's password.
	hidden bool
}

// String describes the change without quoting what a patch set.
func (c Change) String() string { return c.difference().String() }

func (c Change) difference() drift.Difference {
	return drift.Difference{Field: c.Field, Have: c.from, Want: c.to, Hidden: c.hidden}
}

// FieldNames returns the names of the changed fields, for an Event.
func FieldNames(changes []Change) []string {
	names := make([]string, len(changes))
	for i, change := range changes {
		names[i] = change.Field
	}
	return names
}

// rules are what is particular to one type of resource.
type rules struct {
	// defaults is the JSON to send when a field is cleared, by pointer. Any other boolean turns false,
	// a list is emptied, and the rest is left out.
	defaults  map[string]string
	couplings []coupling
	// fixed, if set, reports a change that Azure cannot make.
	fixed func(Change) bool
	// failed means that the last write has failed, so that what it sent may not have arrived.
	failed bool
}

// Diff is how an Azure resource differs from its manifest.
type Diff struct {
	// Changes need a write.
	Changes []Change
	// Implied are fields that the manifest does not set, and that AKS needs changed along with those.
	Implied []Change
	// Fixed are differences that Azure cannot remove. They are never sent.
	Fixed []Change
	// Kept are fields that left the manifest and that Azure cannot clear.
	Kept []Change
	// Accepted words the differences that are known to need no write.
	Accepted []string
	// Pending is the record to store now, before any write. Sent replaces it once Azure accepts the write.
	Pending, Sent Applied
}

// diffOf compares an SDK value from Azure with the settings, and returns it with the changes made.
// All that the manifest does not set goes back as Azure has it.
func diffOf[T any](live T, want settings, last Applied, r rules) (T, Diff, error) {
	var body T
	document, err := json.Marshal(live)
	if err != nil {
		return body, Diff{}, fmt.Errorf("encoding what Azure holds: %w", err)
	}
	diff := Diff{Pending: Applied{}, Sent: Applied{}, Accepted: want.leftOut()}
	found := mergepatch.Parse(document)
	diff.clear(found, diff.set(found, want, last, r), last, r)

	changed := fields{}
	for _, change := range diff.Changes {
		changed[change.pointer] = change.to
	}
	if body, err = mergepatch.Overlay(live, changed); err != nil || len(changed) == 0 {
		return body, diff, err
	}
	body, implied, err := couple(r.couplings, live, body, want)
	diff.imply(found, implied, want)
	return body, diff, err
}

// imply takes in the values that couplings have given. One may hold a field that was to be cleared where it is.
func (d *Diff) imply(live parsed, implied fields, want settings) {
	for _, pointer := range implied.Pointers() {
		from, _ := live.LookUp(pointer)
		inside := func(change Change) bool { return mergepatch.Within(change.pointer, pointer) }
		switch {
		case sameJSON(from, implied[pointer]):
			d.Changes = slices.DeleteFunc(d.Changes, inside)
			for _, record := range []Applied{d.Pending, d.Sent} {
				maps.DeleteFunc(record, func(entry, _ string) bool { return mergepatch.Within(entry, pointer) && want.values[entry] == nil })
			}
		case !slices.ContainsFunc(d.Changes, inside):
			d.Implied = append(d.Implied, Change{Field: mergepatch.FieldName(pointer), pointer: pointer, from: from, to: implied[pointer]})
		}
	}
}

// applied returns the record of a resource that is created with the settings.
func (s settings) applied() Applied {
	applied := Applied{}
	for pointer, value := range s.values {
		applied[pointer] = ""
		if s.patched[pointer] {
			applied[pointer] = digest(value)
		}
	}
	return applied
}

// set adds the fields that differ from the settings. It returns their pointers as Azure spells them.
func (d *Diff) set(live parsed, want settings, last Applied, r rules) []string {
	var wanted []string
	for _, pointer := range want.values.Pointers() {
		value := want.values[pointer]
		from, spelled := live.LookUp(pointer)
		wanted = append(wanted, spelled)

		if string(value) == null && from != nil {
			value = r.cleared(pointer, from)
		}
		met := equivalent(pointer, from, value)
		d.Pending[pointer], d.Sent[pointer] = "", ""
		if want.patched[pointer] {
			met = d.patch(pointer, from, want.values[pointer], last[pointer], met, r)
		}
		if met {
			continue
		}
		change := Change{Field: mergepatch.FieldName(pointer), pointer: spelled, from: from, to: value, hidden: want.patched[pointer]}
		if r.fixed != nil && r.fixed(change) {
			d.Fixed = append(d.Fixed, change)
		} else {
			d.Changes = append(d.Changes, change)
		}
	}
	return wanted
}

// patch records a patched field, and reports whether it needs no write. last is its entry in the last record,
// and met says whether Azure has its value.
func (d *Diff) patch(pointer string, live, value json.RawMessage, last string, met bool, r rules) bool {
	entry := digest(value)
	if pointer == noProxyPointer {
		entry = digest(drift.Canonical(value))
	}
	lastDigest, wasReturned := strings.CutSuffix(last, returned)
	sent := lastDigest == entry || lastDigest == digest(value)
	d.Pending[pointer], d.Sent[pointer] = cmp.Or(last, unsent), entry
	switch {
	case met:
	case sent && !r.failed && !wasReturned && (live == nil || string(value) == null):
		d.Accepted = append(d.Accepted, mergepatch.FieldName(pointer)+": differs from spec.patch (it was sent, and Azure does not show it)")
		return true
	// An entry that has left the manifest looks like one of AKS's, so an edited list is sent whatever Azure has.
	case pointer == noProxyPointer && live != nil && !r.failed && (sent || last == "" || last == unsent) && contains(pointer, live, value):
		d.Accepted = append(d.Accepted, mergepatch.FieldName(pointer)+": has entries beside those of spec.patch (AKS adds its own)")
	default:
		if sent && wasReturned {
			d.Sent[pointer] = last
		}
		return false
	}
	d.Pending[pointer], d.Sent[pointer] = entry+returned, entry+returned
	return true
}

// clear adds the fields that the manifest used to set and no longer does.
func (d *Diff) clear(live parsed, wanted []string, last Applied, r rules) {
	for _, pointer := range slices.Sorted(maps.Keys(last)) {
		from, spelled := live.LookUp(pointer)
		stillWanted := slices.ContainsFunc(wanted, func(other string) bool { return mergepatch.Within(other, spelled) || mergepatch.Within(spelled, other) })
		// The record holds leaves. An object in a leaf's place has fields that are not ours.
		_, isObject := mergepatch.AsObject(from)
		if from == nil || (isObject && !mergepatch.IsEntry(pointer)) || stillWanted || mergepatch.Matches(pointer, "/tags/capstan-*", "/properties/tags/capstan-*") {
			continue
		}
		change := Change{Field: mergepatch.FieldName(spelled), pointer: spelled, from: from, to: r.cleared(pointer, from), hidden: last[pointer] != ""}
		switch {
		case satisfies(pointer, from, change.to):
		case r.fixed != nil && r.fixed(change):
			d.Kept = append(d.Kept, change)
		default:
			d.Changes = append(d.Changes, change)
			d.Pending[pointer] = last[pointer]
			// It stays on record until Azure shows it cleared, unless it was only left out, which Azure may ignore,
			// or is a list that AKS fills again.
			if (string(change.to) != null || mergepatch.IsEntry(pointer)) && pointer != noProxyPointer {
				d.Sent[pointer] = last[pointer]
			}
		}
	}
}

// cleared returns the value that clears a field. AKS keeps much of what a PUT leaves out, so an
// explicit value is sent wherever one is known.
func (r rules) cleared(pointer string, live json.RawMessage) json.RawMessage {
	if value, known := r.defaults[pointer]; known {
		return json.RawMessage(value)
	}
	_, isList := mergepatch.AsList(live)
	switch {
	case mergepatch.IsEntry(pointer):
		return json.RawMessage(null)
	case isList:
		return json.RawMessage("[]")
	case string(live) == "true", string(live) == "false":
		return json.RawMessage("false")
	}
	return json.RawMessage(null)
}

func digest(value json.RawMessage) string {
	sum := sha256.Sum256(value)
	return hex.EncodeToString(sum[:4])
}
