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

// DescribeSkip words the way from the version that runs, through the skipped minors, to the wanted one.
func DescribeSkip(running string, skipped []string, wanted string) string {
	return fmt.Sprintf("AKS does not go from v%s to that version in one step: set spec.version to %s, then %s", running, strings.Join(skipped, ", then "), wanted)
}

// ReviewDowngrade words an edit of a manifest's version that asks for less than runs. A manifest that AKS's own
// upgrades have left behind asks for no downgrade, and nor does one that calls off an upgrade within the running minor.
func ReviewDowngrade(running, was, wanted string) []string {
	running = AzureVersion(running)
	lowered := AzureVersion(was) != AzureVersion(wanted) && !Newer(wanted, was)
	satisfied := !Newer(running, wanted) || strings.HasPrefix(running, AzureVersion(wanted)+".")
	if !lowered || satisfied || (Newer(was, running) && minorOf(wanted) == minorOf(running)) {
		return nil
	}
	return []string{fmt.Sprintf("AKS cannot downgrade to %s, so it stays at v%s: restore the version", wanted, running)}
}

// minorOf returns 1.34 for 1.34.2, or nothing for what is no version.
func minorOf(v string) string {
	parsed, err := version.ParseGeneric(v)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%d.%d", parsed.Major(), parsed.Minor())
}
