package mergepatch

import (
	"bytes"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/api/validation"
)

// The limits that docs/limits.md states.
const (
	kib = 1 << 10
	// A managed cluster, the largest body, has a few hundred fields, less than 10 levels down, and Azure allows it 50 tags.
	maxDepth  = 16
	maxFields = 1000
	maxValues = 5000

	// MaxNameBytes is half of what all annotations may take. The names are recorded in one, and a manifest must be
	// able to swap every field for another.
	MaxNameBytes = validation.TotalAnnotationSizeLimitB / 2
)

// CheckSize stops at the first limit that is passed. It comes before all other work on a patch, which costs more.
func (r Rules) CheckSize(patch []byte, maxBytes int) error {
	refuse := func(format string, limit int) error {
		return &Error{Patch: r.Patch, Field: "its value", Problem: fmt.Sprintf(format+": make it smaller", limit)}
	}
	if len(patch) > maxBytes {
		return refuse("is larger than %d KiB", maxBytes/kib)
	}
	// Keys are tokens too. open holds each enclosing object or list, and whether a key comes next in it.
	type container struct{ object, keyNext bool }
	var open []container
	values := 0
	for decoder := json.NewDecoder(bytes.NewReader(patch)); ; {
		token, err := decoder.Token()
		if err != nil {
			break
		}
		if token == json.Delim('}') || token == json.Delim(']') {
			open = open[:len(open)-1]
			continue
		}
		if last := len(open) - 1; last >= 0 && open[last].object {
			if open[last].keyNext = !open[last].keyNext; !open[last].keyNext {
				continue
			}
		}
		if _, opens := token.(json.Delim); opens {
			open = append(open, container{object: token == json.Delim('{'), keyNext: true})
		}
		if len(open) > maxDepth {
			return refuse("is nested more than %d levels deep", maxDepth)
		}
		if values++; values > maxValues {
			return refuse("holds more than %d values", maxValues)
		}
	}
	// A pointer repeats the keys above it, so they are added up before any is built.
	switch fields, size := measure(patch, 0); {
	case fields > maxFields:
		return refuse("sets more than %d fields", maxFields)
	case size > MaxNameBytes:
		return refuse("has field names that take more than %d KiB", MaxNameBytes/kib)
	}
	return nil
}

// measure returns how many leaves a value has, and the length of their pointers, given that of its own.
func measure(value json.RawMessage, pointer int) (leaves, size int) {
	object, _ := AsObject(value)
	if len(object) == 0 {
		return 1, pointer
	}
	for key, child := range object {
		childLeaves, childSize := measure(child, pointer+1+len(key))
		leaves, size = leaves+childLeaves, size+childSize
	}
	return leaves, size
}
