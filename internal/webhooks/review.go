package webhooks

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// maxWarnings keeps an answer readable. The API server cuts each warning short once they pass 4 KiB together.
const maxWarnings = 10

// review collects what Capstan will not carry out of one manifest.
type review struct {
	live      client.Client
	namespace string
	findings  []string
}

func (r *review) add(findings ...string) { r.findings = append(r.findings, findings...) }

// addFault adds each line of an error, which may be nil.
func (r *review) addFault(err error) {
	if err != nil {
		r.add(strings.Split(err.Error(), "\n")...)
	}
}

// addIgnored takes the findings of package ignored, which leave it to the condition to say what they have in common.
func (r *review) addIgnored(findings []string) {
	for _, finding := range findings {
		r.add(strings.Replace(finding, ": ", " has no effect: ", 1))
	}
}

// about adds the findings of a review of another object, under that object's name.
func (r *review) about(kind, name string, check func(*review)) {
	other := &review{live: r.live, namespace: r.namespace}
	check(other)
	for _, finding := range other.findings {
		r.add(fmt.Sprintf("in %s %s, %s", kind, name, finding))
	}
}

// read reports whether a read succeeded. What is missing may come later in the same apply, so it is no finding.
func (r *review) read(err error) bool {
	if client.IgnoreNotFound(err) != nil {
		r.add("not all could be checked: " + err.Error())
	}
	return err == nil
}

func (r *review) get(ctx context.Context, name string, into client.Object) bool {
	return name != "" && r.read(r.live.Get(ctx, client.ObjectKey{Namespace: r.namespace, Name: name}, into))
}

func (r *review) list(ctx context.Context, into client.ObjectList) bool {
	return r.read(r.live.List(ctx, into, client.InNamespace(r.namespace)))
}

// warnings name their object, since kubectl prints those of all objects together.
func (r *review) warnings(kind, name string) (warnings admission.Warnings) {
	// The API server drops a warning that holds a control character, as a misspelt key may.
	printable := func(c rune) rune {
		if unicode.IsControl(c) {
			return ' '
		}
		return c
	}
	for _, finding := range r.findings {
		for _, own := range []string{kind + " " + name + " ", kind + " "} {
			if strings.HasPrefix(finding, own+"spec.") {
				finding = finding[len(own):]
			}
		}
		warning := strings.Map(printable, fmt.Sprintf("%s %s: %s.", kind, name, finding))
		if !slices.Contains(warnings, warning) {
			warnings = append(warnings, warning)
		}
	}
	if more := len(warnings) - maxWarnings; more > 0 {
		warnings = append(warnings[:maxWarnings], fmt.Sprintf("%s %s: there are %d more warnings.", kind, name, more))
	}
	return warnings
}
