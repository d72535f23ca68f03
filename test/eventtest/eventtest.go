// Package eventtest reads the Events that a controller has recorded in a unit test.
package eventtest

import (
	"strings"

	"k8s.io/client-go/tools/record"
)

// Take returns the Events since the last call, one to a line.
func Take(recorder *record.FakeRecorder) string {
	var all []string
	for len(recorder.Events) > 0 {
		all = append(all, <-recorder.Events)
	}
	return strings.Join(all, "\n")
}
