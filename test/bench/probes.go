package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/capstan-provider/capstan/test/harness"
)

// clockTicks is the unit of times in /proc, which Linux fixes for user space.
const clockTicks = 100

func (r *run) control(path string) ([]byte, error) {
	response, err := http.Get(r.Env["SANDBOX_URL"] + path)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %s", path, response.Status, body)
	}
	return body, err
}

// profile starts to fetch one of the manager's profiles into bin/, and returns what waits for it.
func (r *run) profile(name, query string) (wait func()) {
	done := make(chan error, 1)
	go func() {
		profile, err := r.control("/debug/pprof/" + query)
		if err == nil {
			err = os.WriteFile(harness.Bin(fmt.Sprintf("bench-%s-%s.pprof", r.part, name)), profile, 0o644)
		}
		done <- err
	}()
	return func() { require.NoError(r.T, <-done) }
}

func (r *run) peakMiB(pid string) float64 {
	status, err := os.ReadFile("/proc/" + pid + "/status")
	require.NoError(r.T, err)
	kibibytes, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	require.NoError(r.T, err)
	return kibibytes / 1024
}

// cpuSeconds is a process's user and system time, or 0 if it has ended.
func cpuSeconds(pid string) float64 {
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	// The fields after the name, which may hold spaces, begin with the third.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) < 13 {
		return 0
	}
	user, _ := strconv.ParseFloat(fields[11], 64)
	system, _ := strconv.ParseFloat(fields[12], 64)
	return (user + system) / clockTicks
}

// processorShares shows which of the sandbox's programs the time went to.
func (r *run) processorShares() string {
	seconds := map[string]float64{}
	commands, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range commands {
		command, _ := os.ReadFile(path)
		if program, _, _ := bytes.Cut(command, []byte{0}); bytes.Contains(command, []byte(r.Dir+"/")) || bytes.Contains(command, []byte(r.Dir+"\x00")) {
			seconds[filepath.Base(string(program))] += cpuSeconds(filepath.Base(filepath.Dir(path)))
		}
	}
	return ranked(seconds, "%8.1f s  %s")
}

// kubernetesWrites counts the manager's writes to the management cluster. The audit policy leaves leases out.
func (r *run) kubernetesWrites() int {
	log, err := os.ReadFile(filepath.Join(r.Dir, "logs", "audit.log"))
	require.NoError(r.T, err)
	return bytes.Count(log, []byte("\n"))
}

// byShape counts calls by method, type of resource and status.
func byShape(calls harness.Requests) string {
	counts := map[string]float64{}
	for _, call := range calls {
		path, _, _ := strings.Cut(strings.ToLower(call.URL), "?")
		segments := strings.Split(strings.Trim(path, "/"), "/")
		shape := segments[len(segments)-1]
		// A path alternates types and names, so an even one ends in a name.
		if len(segments)%2 == 0 {
			shape = segments[len(segments)-2] + "/NAME"
		}
		counts[fmt.Sprint(call.Method, " ", shape, " ", call.Status)]++
	}
	return ranked(counts, "%8.0f  %s")
}

func ranked(values map[string]float64, format string) string {
	var lines []string
	for _, name := range slices.SortedFunc(maps.Keys(values), func(a, b string) int { return cmp.Or(cmp.Compare(values[b], values[a]), cmp.Compare(a, b)) }) {
		lines = append(lines, fmt.Sprintf(format, values[name], name))
	}
	return strings.Join(lines, "\n")
}
