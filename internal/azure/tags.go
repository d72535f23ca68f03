package azure

import (
	"maps"
	"strings"
)

const (
	// MarkTag is the tag that says which cluster a resource belongs to.
	MarkTag = "capstan-cluster"
	// ReservedTagPrefix starts the key of every tag that only Capstan may set.
	ReservedTagPrefix = "capstan-"
)

// Mark is the value of MarkTag for a cluster. It holds no UID, so it survives a move and a re-apply.
func Mark(namespace, clusterName string) string { return namespace + "/" + clusterName }

// Tag returns a tag's value. Azure matches tag keys without case.
func Tag(tags map[string]string, key string) string {
	for candidate, value := range tags {
		if strings.EqualFold(candidate, key) {
			return value
		}
	}
	return ""
}

// Marked reports whether tags carry a cluster's mark.
func Marked(tags map[string]string, mark string) bool {
	return mark != "" && Tag(tags, MarkTag) == mark
}

// MergeTags lays sets of tags over each other. Later ones win, whatever the case of their keys.
func MergeTags(layers ...map[string]string) map[string]string {
	merged := map[string]string{}
	for _, layer := range layers {
		for key, value := range layer {
			maps.DeleteFunc(merged, func(existing, _ string) bool { return strings.EqualFold(existing, key) })
			merged[key] = value
		}
	}
	return merged
}

// FromPointers turns the SDK's form of a map into a plain one.
func FromPointers(pointers map[string]*string) map[string]string {
	plain := make(map[string]string, len(pointers))
	for key, value := range pointers {
		if value != nil {
			plain[key] = *value
		}
	}
	return plain
}

// ToPointers turns a plain map into the SDK's form. The result is never nil, so it is always sent.
func ToPointers(plain map[string]string) map[string]*string {
	pointers := make(map[string]*string, len(plain))
	for key, value := range plain {
		pointers[key] = &value
	}
	return pointers
}
