package main

import (
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/capstan-provider/capstan/test/azuresim"
)

// periodsPerHour and pollsPerPeriod are those of the default settings.
const periodsPerHour, pollsPerPeriod = 6, 60

// rest counts calls an hour, and writes, while nothing changes. Some reads are hourly, so the manager is
// hurried meanwhile. It is left running so.
func (r *run) rest() (callsPerHour, writes float64) {
	r.waitSilence(r.pollInterval)
	restarted := r.Mark()
	r.hurry()
	// A new manager reads everything once, which is not rest. The window then begins with a period, as the calls do.
	r.Until("the new manager's first call", func() bool { return r.Mark() > restarted })
	r.waitSilence(r.restPeriod / 2)
	from := time.Now().Truncate(r.restPeriod).Add(r.restPeriod)
	until := from.Add(time.Duration(r.restHours*periodsPerHour) * r.restPeriod)
	r.say("Calls of a new manager:\n%s", byShape(r.Requests("", "").After(restarted)))

	// The window is the measurement, so it is waited out.
	time.Sleep(time.Until(from))
	r.say("Watching %d periods at rest", r.restHours*periodsPerHour)
	audited := r.kubernetesWrites()
	time.Sleep(time.Until(until))
	outside := func(call azuresim.Request) bool { return call.Time.Before(from) || !call.Time.Before(until) }
	calls := slices.DeleteFunc(r.Requests("", ""), outside)
	require.NotEmpty(r.T, calls, "the manager compared nothing with Azure")
	r.say("Calls in %d hours at rest:\n%s", r.restHours, byShape(calls))
	return float64(len(calls)) / float64(r.restHours), float64(len(slices.DeleteFunc(r.Writes("", ""), outside)) + r.kubernetesWrites() - audited)
}
