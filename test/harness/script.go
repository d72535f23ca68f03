package harness

import (
	"fmt"
	"runtime"
	"slices"
)

// Script stands in for a test in a program, so that the harness and testify's require work there.
type Script struct {
	// Print shows a failure or a report.
	Print func(text string)

	failed   bool
	cleanups []func()
}

// Prepare runs steps that come before Run, and reports whether every check held.
func (s *Script) Prepare(steps func()) bool {
	guarded(steps)
	return !s.failed
}

// Run runs the steps and then the clean-ups, and reports whether every check held.
func (s *Script) Run(steps func()) bool {
	guarded(steps)
	for _, cleanup := range slices.Backward(s.cleanups) {
		guarded(cleanup)
	}
	return !s.failed
}

// guarded runs steps on a goroutine of their own, which FailNow can end.
func guarded(steps func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		steps()
	}()
	<-done
}

// Errorf records a failure.
func (s *Script) Errorf(format string, args ...any) {
	s.failed = true
	s.Logf(format, args...)
}

// FailNow ends the steps.
func (s *Script) FailNow() {
	s.failed = true
	runtime.Goexit()
}

// Logf prints.
func (s *Script) Logf(format string, args ...any) { s.Print(fmt.Sprintf(format, args...)) }

// Cleanup adds something to run after the steps.
func (s *Script) Cleanup(cleanup func()) { s.cleanups = append(s.cleanups, cleanup) }

// Failed reports whether a check has failed.
func (s *Script) Failed() bool { return s.failed }

// Helper does nothing: a script prints no line numbers.
func (s *Script) Helper() {}
