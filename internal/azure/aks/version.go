package aks

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
)

// AzureVersion spells a Kubernetes version as AKS does, without the v.
func AzureVersion(v string) string { return strings.TrimPrefix(v, "v") }

// Newer reports whether version a is later than b. A bare minor such as 1.34 counts as its first patch,
// so any 1.34 satisfies it. A version that cannot be read is neither newer nor older.
func Newer(a, b string) bool {
	first, errA := version.ParseGeneric(a)
	second, errB := version.ParseGeneric(b)
	return errA == nil && errB == nil && second.LessThan(first)
}

// SkippedMinors returns the minor versions that lie between running and wanted, such as v1.33.
func SkippedMinors(running, wanted string) []string {
	from, errFrom := version.ParseGeneric(running)
	to, errTo := version.ParseGeneric(wanted)
	if errFrom != nil || errTo != nil || from.Major() != to.Major() {
		return nil
	}
	var skipped []string
	for minor := from.Minor() + 1; minor < to.Minor(); minor++ {
		skipped = append(skipped, fmt.Sprintf("v%d.%d", from.Major(), minor))
	}
	return skipped
}

// minorOf returns 1.34 for 1.34.2, or nothing for what is no version.
func minorOf(v string) string {
	parsed, err := version.ParseGeneric(v)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%d.%d", parsed.Major(), parsed.Minor())
}
