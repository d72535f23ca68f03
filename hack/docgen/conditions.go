package main

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"
)

//go:embed conditions_introduction.md
var conditionsIntroduction string

// reference returns docs/conditions.md.
func (v vocabulary) reference() string {
	var page strings.Builder
	page.WriteString(conditionsIntroduction + "\n## Conditions\n\n| Condition | Meaning |\n|---|---|\n")
	for _, condition := range slices.Sorted(maps.Keys(v.conditions)) {
		fmt.Fprintf(&page, "| `%s` | %s |\n", condition, either(v.conditions[condition]))
	}
	page.WriteString("\n## Reasons\n\n| Reason | What it means, and what to do | Needs a person | Alert |\n|---|---|---|---|\n")
	for _, reason := range slices.Sorted(maps.Keys(v.reasons)) {
		class, runbook := v.classes[reason], ""
		if class.alert != "" {
			runbook = fmt.Sprintf("[%s](operations.md#%s)", class.alert, strings.ToLower(class.alert))
		}
		fmt.Fprintf(&page, "| `%s` | %s | %s | %s |\n", reason, either(v.reasons[reason]), class.needsPerson(), runbook)
	}
	return page.String()
}

func either(meanings []string) string {
	return strings.Join(slices.Sorted(slices.Values(meanings)), " Or: ")
}

func (c class) needsPerson() string {
	switch {
	case c.kind == "normal":
		return "No"
	case c.kind == "intended":
		return "No, it is intended"
	case c.kind == "notice":
		return "Yes, but it works"
	case c.kind == "wait":
		return "After " + c.after
	case c.after != "":
		return "After " + c.after + ", with a Warning at once"
	default:
		return "Yes"
	}
}
