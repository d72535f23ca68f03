package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/capstan-provider/capstan/internal/azure/network"
)

var symbols = map[Action]string{Create: "+", Update: "!", Replace: "!", Refuse: "-", Delete: "-", Orphan: "!"}

// Pending reports whether applying would change or be refused anything.
func (p Plan) Pending() bool { return len(p.Changes) > 0 }

// Summary counts the changes.
func (p Plan) Summary() string {
	counts := map[Action]int{}
	for _, change := range p.Changes {
		counts[change.Action]++
	}
	var parts []string
	for _, action := range []Action{Create, Update, Replace, Delete, Orphan, Refuse} {
		if counts[action] > 0 {
			parts = append(parts, fmt.Sprintf("%d to %s", counts[action], action))
		}
	}
	summary := "Plan: " + cmp.Or(strings.Join(parts, ", "), "no change in Azure") + "."
	if len(p.NotCovered) > 0 {
		summary += fmt.Sprintf(" Not covered: %d.", len(p.NotCovered))
	}
	return summary
}

// Lines words all but the summary. A change starts with the symbol that a diff would have.
func (p Plan) Lines() []string {
	var lines []string
	for _, change := range p.Changes {
		lines = append(append(lines, change.lines()...), "")
	}
	lines = append(lines, List("In the management cluster, and no longer in the manifests:", p.Removed)...)
	lines = append(lines, List("Not covered:", p.NotCovered)...)
	return append(lines, List("Notes:", p.Notes)...)
}

// List words items under a title, or nothing if there are none.
func List(title string, items []string) []string {
	if len(items) == 0 {
		return nil
	}
	return append(append([]string{title}, Indented(items...)...), "")
}

// Indented also indents the further lines of a text.
func Indented(texts ...string) []string {
	var lines []string
	for line := range strings.SplitSeq(strings.Join(texts, "\n"), "\n") {
		lines = append(lines, "    "+line)
	}
	return lines
}

func (c Change) lines() []string {
	head := fmt.Sprintf("%s %s %s", symbols[c.Action], c.Action, c.Object)
	if c.Resource != "" {
		head = fmt.Sprintf("%s %s %s, for %s", symbols[c.Action], c.Action, shortID(c.Resource), c.Object)
	}
	if c.Unconfirmed {
		head += ", once its adoption is Confirmed"
	}
	var details []string
	for _, field := range c.Fields {
		switch {
		case field.Hidden:
			details = append(details, field.Name+": (not shown, since it may be a secret)")
		case c.Action == Create:
			details = append(details, field.Name+": "+shown(field.New))
		default:
			details = append(details, field.Name+": "+shown(field.Old)+" -> "+shown(field.New))
		}
	}
	if c.Reason != "" {
		details = append(details, c.Reason)
	}
	if drain := c.Drain; drain != nil {
		batches := ""
		if drain.Batch > 0 {
			batches = fmt.Sprintf(" in batches of %d", drain.Batch)
		}
		details = append(details, fmt.Sprintf("Nodes to drain: %d%s, under %s", drain.Nodes, batches, drain.Policy))
		if len(drain.Budgets) > 0 {
			details = append(details, "PodDisruptionBudgets that refuse an eviction from this pool now: "+strings.Join(drain.Budgets, ", "))
		}
	}
	if len(details) == 0 {
		return []string{head}
	}
	return append([]string{head}, Indented(details...)...)
}

// shortID starts at the resource's type.
func shortID(id string) string {
	if _, rest, found := strings.Cut(id, "/providers/"); found {
		_, rest, _ = strings.Cut(rest, "/")
		return rest
	}
	return strings.Join(strings.Split(id, "/")[3:], "/")
}

func shown(value json.RawMessage) string {
	if value == nil || string(value) == "null" {
		return "unset"
	}
	return strings.NewReplacer(`"`+network.NewAddress+`"`, "(a new address)", `"`+network.NewAddress+`/32"`, "(a new address)").Replace(string(value))
}
