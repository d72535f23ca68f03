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
	harness.T
	started time.Time
}

func tell(sandbox *harness.Sandbox, c chapter, started time.Time) error {
	script := &harness.Script{Print: func(text string) { show(text) }}
	if !script.Run(func() { c.tell(&story{World: sandbox.World(script, c.name), T: script, started: started}) }) {
		return fmt.Errorf("a check in the chapter %q did not hold", c.name)
	}
	return nil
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
