// Package story narrates steps and checks each. The demo tells stories in the simulator, and make test-azure in Azure.
package story

import (
	"fmt"
	"strings"
	"time"

	"github.com/capstan-provider/capstan/test/harness"
)

// Story stands in for a test, so testify's require works on it.
type Story struct {
	*harness.World
	*harness.Script
	// Manifest is what was applied for it.
	Manifest harness.Manifest
	// Step is what was announced last.
	Step    string
	started time.Time
}

// New returns a story whose World is yet to be set. It counts its seconds from started.
func New(started time.Time) *Story {
	return &Story{Script: &harness.Script{Print: func(text string) { Show(text) }}, started: started}
}

// Say announces the next step.
func (s *Story) Say(step string) {
	s.Step = step
	fmt.Printf("\n[%3.0fs] %s\n", time.Since(s.started).Seconds(), step)
}

// Show prints what a step found.
func Show(texts ...string) {
	for line := range strings.Lines(strings.TrimSpace(strings.Join(texts, "\n"))) {
		fmt.Println("       " + strings.TrimRight(line, "\n"))
	}
}

// ShowRequests prints ARM calls without the subscription and group, which are the same in all.
func (s *Story) ShowRequests(requests harness.Requests) {
	Show(strings.ReplaceAll(strings.Join(requests.Lines(), "\n"), s.GroupID()+"/providers", "..."))
}
