package azuresim

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// document is a JSON object. Resources are kept as documents, not as structs, so that fields
// which the simulator has no rule for survive a round trip. Paths are member names joined by dots.
// Reading a missing member, or one of another type, gives the zero value.
type document map[string]any

// literal parses JSON that is written in this package.
func literal(text string) document {
	var d document
	if err := json.Unmarshal([]byte(text), &d); err != nil {
		panic(fmt.Sprintf("azuresim: bad literal %s: %v", text, err))
	}
	return d
}

func asDocument(value any) document {
	switch object := value.(type) {
	case document:
		return object
	case map[string]any:
		return object
	}
	return nil
}

func (d document) value(path string) any {
	name, rest, nested := strings.Cut(path, ".")
	if nested {
		return asDocument(d[name]).value(rest)
	}
	return d[name]
}

func (d document) has(path string) bool { return d.value(path) != nil }

func (d document) text(path string) string {
	text, _ := d.value(path).(string)
	return text
}

// is compares as ARM compares enums and IDs.
func (d document) is(path, text string) bool { return strings.EqualFold(d.text(path), text) }

func (d document) decimal(path string) float64 {
	number, _ := d.value(path).(float64)
	return number
}

func (d document) number(path string) int { return int(d.decimal(path)) }

func (d document) flag(path string) bool {
	flag, _ := d.value(path).(bool)
	return flag
}

func (d document) object(path string) document { return asDocument(d.value(path)) }

func (d document) objects(path string) []document {
	items, _ := d.value(path).([]any)
	var objects []document
	for _, item := range items {
		if object := asDocument(item); object != nil {
			objects = append(objects, object)
		}
	}
	return objects
}

func (d document) texts(path string) []string {
	items, _ := d.value(path).([]any)
	var texts []string
	for _, item := range items {
		texts = append(texts, fmt.Sprint(item))
	}
	return texts
}

// set stores a copy of value, and makes the objects that lead to it. Nil removes the member.
func (d document) set(path string, value any) {
	if value == nil {
		d.remove(path)
		return
	}
	name, rest, nested := strings.Cut(path, ".")
	if !nested {
		d[name] = copyValue(value)
		return
	}
	if asDocument(d[name]) == nil {
		d[name] = document{}
	}
	asDocument(d[name]).set(rest, value)
}

func (d document) setDefault(path string, value any) {
	if !d.has(path) {
		d.set(path, value)
	}
}

func (d document) remove(paths ...string) {
	for _, path := range paths {
		if name, rest, nested := strings.Cut(path, "."); nested {
			asDocument(d[name]).remove(rest)
		} else {
			delete(d, name)
		}
	}
}

// removeEmpty drops the members that are false, zero or empty.
func (d document) removeEmpty(paths ...string) {
	for _, path := range paths {
		if canonical(d.value(path)) == "" {
			d.remove(path)
		}
	}
}

// fill adds the members of defaults that d lacks, at any depth.
func (d document) fill(defaults document) {
	for name, value := range defaults {
		if d[name] == nil {
			d[name] = copyValue(value)
		} else if object := asDocument(d[name]); object != nil {
			object.fill(asDocument(value))
		}
	}
}

// inherit copies from old the given members that d lacks.
func (d document) inherit(old document, paths ...string) {
	for _, path := range paths {
		d.setDefault(path, old.value(path))
	}
}

// keepFixed inherits members that cannot change, and returns the first that d tries to change.
func (d document) keepFixed(old document, paths ...string) (changed string) {
	for _, path := range paths {
		if d.has(path) && canonical(d.value(path)) != canonical(old.value(path)) {
			return path
		}
		d.set(path, old.value(path))
	}
	return ""
}

// clone copies deeply and drops nulls. It never returns nil.
func (d document) clone() document {
	clone := make(document, len(d))
	for name, value := range d {
		if value != nil {
			clone[name] = copyValue(value)
		}
	}
	return clone
}

// walk visits d and every object inside it, parents first.
func (d document) walk(visit func(document)) {
	visit(d)
	for _, value := range d {
		items, isList := value.([]any)
		if !isList {
			items = []any{value}
		}
		for _, item := range items {
			if object := asDocument(item); object != nil {
				object.walk(visit)
			}
		}
	}
}

// copyValue also turns Go values into the types that decoded JSON has.
func copyValue(value any) any {
	switch typed := value.(type) {
	case document, map[string]any:
		return asDocument(typed).clone()
	case []any:
		return copyList(typed)
	case []document:
		return copyList(typed)
	case []string:
		return copyList(typed)
	case int:
		return float64(typed)
	}
	return value
}

func copyList[T any](items []T) []any {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = copyValue(item)
	}
	return list
}

// canonical spells a value without letter case or order. Zero and empty values spell as nothing.
func canonical(value any) string {
	var parts []string
	switch typed := value.(type) {
	case nil:
	case document, map[string]any:
		for name, member := range asDocument(typed) {
			if spelling := canonical(member); spelling != "" {
				parts = append(parts, strings.ToLower(name)+"=("+spelling+")")
			}
		}
	case []any:
		for _, item := range typed {
			parts = append(parts, canonical(item))
		}
	default:
		if value != false && value != 0.0 {
			parts = append(parts, strings.ToLower(fmt.Sprint(value)))
		}
	}
	slices.Sort(parts)
	return strings.Join(parts, ",")
}

// links spells IDs as ARM refers to other resources.
func links(ids []string) []document {
	list := make([]document, len(ids))
	for i, id := range ids {
		list[i] = document{"id": id}
	}
	return list
}
