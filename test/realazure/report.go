package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// answer is Azure's to one question, unless err is set.
type answer struct {
	question
	flipped bool
	err     error
}

// outcome is how one story went. failedAt is its last step if it failed.
type outcome struct{ title, failedAt string }

// report is made of this program's own sentences and Azure's error codes alone, so that anyone can share it.
type report struct {
	aksVersion string
	answers    []answer
	outcomes   []outcome
}

func (a answer) differs() bool { return (a.flipped && a.err == nil) || errors.Is(a.err, errAccepted) }

func (a answer) unanswered() bool { return a.err != nil && !a.differs() }

func (a answer) inAzure() string {
	switch {
	case errors.Is(a.err, errAccepted):
		return "**Differs.** It is accepted."
	case a.err != nil:
		return "Not answered: " + anonymous(a.err) + "."
	case a.flipped:
		return "**Differs.** " + a.on
	default:
		return "The same."
	}
}

// complete does not count a difference as a failure: Capstan is meant to work either way.
func (r *report) complete() bool {
	return !slices.ContainsFunc(r.answers, answer.unanswered) && !slices.ContainsFunc(r.outcomes, func(o outcome) bool { return o.failedAt != "" })
}

func (r *report) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "# Capstan and Azure\n\nAKS ran Kubernetes %s.\n\n| Story | Result |\n|---|---|\n", r.aksVersion)
	for _, o := range r.outcomes {
		result := "Passed."
		if o.failedAt != "" {
			result = "**Failed** at: " + o.failedAt
		}
		fmt.Fprintf(&text, "| %s | %s |\n", o.title, result)
	}
	text.WriteString("\n| Question | In the simulator | In Azure |\n|---|---|---|\n")
	differences := 0
	for _, a := range r.answers {
		fmt.Fprintf(&text, "| `%s` | %s | %s |\n", a.name, a.off, a.inAzure())
		if a.differs() {
			differences++
		}
	}
	fmt.Fprintf(&text, "\nAzure and the simulator differ in %d of %d questions.\n", differences, len(r.answers))
	return text.String()
}
