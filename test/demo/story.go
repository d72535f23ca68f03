package main

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/capstan-provider/capstan/test/harness"
)

// story is a chapter being told. It stands in for a test, so testify's require works on it.
type story struct {
	*harness.World
	started  time.Time
	failed   bool
	cleanups []func()
}

func tell(sandbox *harness.Sandbox, c chapter, started time.Time) error {
	s := &story{started: started}
	s.guarded(func() {
		s.World = sandbox.World(s, c.name)
		c.tell(s)
	})
	for _, cleanup := range slices.Backward(s.cleanups) {
		s.guarded(cleanup)
	}
	if s.failed {
		return fmt.Errorf("a check in the chapter %q did not hold", c.name)
	}
	return nil
}

// guarded runs steps on a goroutine of their own, which FailNow can end.
func (s *story) guarded(steps func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		steps()
	}()
	<-done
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

func (s *story) Errorf(format string, args ...any) {
	s.failed = true
	s.Logf(format, args...)
}

func (s *story) FailNow() {
	s.failed = true
	runtime.Goexit()
}

func (s *story) Logf(format string, args ...any) { show(fmt.Sprintf(format, args...)) }
func (s *story) Cleanup(cleanup func())          { s.cleanups = append(s.cleanups, cleanup) }
func (s *story) Failed() bool                    { return s.failed }
func (s *story) Helper()                         {}
