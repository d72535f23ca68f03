package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/capstan-provider/capstan/test/harness"
)

// story is a chapter being told. It stands in for a test, so testify's require works on it.
type story struct {
	*harness.World
	*harness.Script
	chapter chapter
	// manifest is what was applied for the chapter.
	manifest harness.Manifest
	started  time.Time
}

// begin applies a chapter's manifest, so that its cluster comes up while earlier chapters are told.
func begin(sandbox *harness.Sandbox, c chapter, started time.Time) (*story, error) {
	s := &story{Script: &harness.Script{Print: func(text string) { show(text) }}, chapter: c, started: started}
	applied := s.Prepare(func() {
		s.World = sandbox.World(s.Script, c.name)
		s.manifest = c.cluster(s.World)
		s.Apply(s.manifest)
	})
	if !applied {
		return nil, fmt.Errorf("the manifest of the chapter %q could not be applied", c.name)
	}
	return s, nil
}

func (s *story) tell() error {
	if !s.Run(func() { s.chapter.tell(s) }) {
		return fmt.Errorf("a check in the chapter %q did not hold", s.chapter.name)
	}
	return nil
}

// flavor makes a chapter's cluster from the unedited output of clusterctl generate cluster.
func flavor(name string, workers int) func(*harness.World) harness.Manifest {
	return func(w *harness.World) harness.Manifest { return w.Generate(name, workers) }
}

// say announces the next step.
func (s *story) say(format string, args ...any) {
	fmt.Printf("\n[%3.0fs] %s\n", time.Since(s.started).Seconds(), fmt.Sprintf(format, args...))
}

// show prints what a step found.
func show(texts ...string) {
	for line := range strings.Lines(strings.TrimSpace(strings.Join(texts, "\n"))) {
		fmt.Println("       " + strings.TrimRight(line, "\n"))
	}
}

// showRequests prints ARM calls without the subscription and group, which are the same in all.
func (s *story) showRequests(requests harness.Requests) {
	show(strings.ReplaceAll(strings.Join(requests.Lines(), "\n"), s.GroupID()+"/providers", "..."))
}
