// Command bench measures what Capstan costs at 100 and at 1,000 machines. See docs/benchmark.md for the method.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/capstan-provider/capstan/test/harness"
)

// settings are the same for both sizes. Anything but the defaults is for quick trials.
type settings struct {
	azureMinute, syncPeriod, pollInterval time.Duration
}

// figures are the results at one size.
type figures struct {
	IdleCallsPerHour float64 `json:"idleCallsPerHour"`
	IdleWrites       float64 `json:"idleWrites"`
	WritesPerCreate  float64 `json:"writesPerCreate"`
	WritesPerDelete  float64 `json:"writesPerDelete"`
	ThrottledShare   float64 `json:"throttledShare"`
	ConvergeRatio    float64 `json:"convergeRatio"`
	NoticeSeconds    float64 `json:"noticeSeconds"`
	PeakMiB          float64 `json:"peakMiB"`
	CPUGrowth        float64 `json:"cpuGrowth"`

	cpuPerMachine float64
}

func main() {
	var chosen settings
	flag.DurationVar(&chosen.azureMinute, "azure-minute", time.Minute, "what one minute of an Azure operation takes")
	flag.DurationVar(&chosen.syncPeriod, "sync-period", 10*time.Minute, "the manager's sync period")
	flag.DurationVar(&chosen.pollInterval, "poll-interval", 10*time.Second, "the manager's poll interval")
	machines := flag.Int("machines", 1000, "machines in the large run, a multiple of 10; the small run has 100")
	flag.Parse()
	if err := bench(chosen, *machines); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func bench(chosen settings, machines int) error {
	const fewMachines = 100
	if machines <= fewMachines || machines%clusters != 0 {
		return fmt.Errorf("-machines is %d: give a multiple of %d above %d", machines, clusters, fewMachines)
	}
	harness.Patience = 45 * time.Minute
	var small, large figures
	var smallErr, largeErr error
	// Most of a run is waiting, so the two overlap. Only the large one's creation needs all the processors.
	var runs sync.WaitGroup
	startSmall := sync.OnceFunc(func() {
		runs.Go(func() { small, smallErr = measure(chosen, fewMachines, func() {}) })
	})
	large, largeErr = measure(chosen, machines, startSmall)
	runs.Wait()
	if err := errors.Join(smallErr, largeErr); err != nil {
		return err
	}
	small.CPUGrowth, large.CPUGrowth = 1, large.cpuPerMachine/small.cpuPerMachine

	printTable(small, large, fewMachines, machines)
	encoded, err := json.MarshalIndent(large, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(harness.Bin("bench.json"), append(encoded, '\n'), 0o644)
}

func printTable(small, large figures, few, many int) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "\nFigure\t%d machines\t%d machines\tTarget\t\n", few, many)
	for _, row := range []struct {
		name               string
		small, large, most float64
	}{
		{"ARM calls an hour at rest", small.IdleCallsPerHour, large.IdleCallsPerHour, 400},
		{"Writes at rest", small.IdleWrites, large.IdleWrites, 0},
		{"ARM writes per VM created", small.WritesPerCreate, large.WritesPerCreate, 2},
		{"ARM writes per VM deleted", small.WritesPerDelete, large.WritesPerDelete, 1},
		{"Share of calls answered 429", small.ThrottledShare, large.ThrottledShare, 0.01},
		{"Time to all Ready, over the least possible", small.ConvergeRatio, large.ConvergeRatio, 1.5},
		{"Seconds to notice a stopped VM", small.NoticeSeconds, large.NoticeSeconds, 10},
		{"Peak memory, MiB", small.PeakMiB, large.PeakMiB, 200},
		{"CPU per machine, over the small run's", small.CPUGrowth, large.CPUGrowth, 1.3},
	} {
		verdict := "met"
		if row.large > row.most {
			verdict = "MISSED"
		}
		fmt.Fprintf(table, "%s\t%.4g\t%.4g\t%g\t%s\n", row.name, row.small, row.large, row.most, verdict)
	}
	_ = table.Flush()
}
