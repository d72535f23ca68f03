// Command bench measures what Capstan costs in calls, time and memory. See docs/benchmark.md for the method.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/capstan-provider/capstan/test/harness"
)

const fewMachines = 100

// settings are the same for all parts. Anything but the defaults is for quick trials.
type settings struct {
	azureMinute, syncPeriod, pollInterval time.Duration
	// restPeriod stands for the default sync period while calls at rest are counted, for restHours.
	restPeriod time.Duration
	restHours  int

	manyMachines, fleetClusters int
}

// part is what one sandbox measures.
type part struct {
	name    string
	sandbox []string
	measure func(*run)
	// alone makes it wait until the parts before it have ended.
	alone bool
}

// parts calls timingOver once the large part has created its machines and watched them at rest.
func (s settings) parts(timingOver func()) []part {
	return []part{
		{name: "large", measure: func(r *run) { r.measureMachines(s.manyMachines, timingOver) }},
		{name: "small", measure: func(r *run) { r.measureMachines(fewMachines, func() {}) }},
		{name: "vm", measure: (*run).measureVMCalls},
		{name: "aks", measure: (*run).measureAKSReads},
		{name: "fleet", measure: (*run).measureFleet, alone: true, sandbox: []string{"--share-api-server"}},
	}
}

func main() {
	var chosen settings
	names := flag.String("parts", "large,small,vm,aks,fleet", "the parts to run")
	flag.DurationVar(&chosen.azureMinute, "azure-minute", time.Minute, "what one minute of an Azure operation takes")
	flag.DurationVar(&chosen.syncPeriod, "sync-period", 10*time.Minute, "the manager's sync period")
	flag.DurationVar(&chosen.pollInterval, "poll-interval", 10*time.Second, "the manager's poll interval")
	flag.DurationVar(&chosen.restPeriod, "rest-period", 30*time.Second, "what stands for ten minutes while calls at rest are counted")
	flag.IntVar(&chosen.restHours, "rest-hours", 2, "for how many hours, of six such periods each, they are counted")
	flag.IntVar(&chosen.manyMachines, "machines", 1000, "machines in the large part, a multiple of 10; the small part has 100")
	flag.IntVar(&chosen.fleetClusters, "clusters", 100, "AKS clusters in the fleet")
	flag.Parse()
	if err := bench(chosen, strings.Split(*names, ",")); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (s settings) check(names []string) error {
	for _, name := range names {
		if !slices.ContainsFunc(s.parts(nil), func(p part) bool { return p.name == name }) {
			return fmt.Errorf("-parts names %q: choose from large, small, vm, aks and fleet", name)
		}
	}
	switch {
	case s.manyMachines <= fewMachines || s.manyMachines%mixedClusters != 0:
		return fmt.Errorf("-machines is %d: give a multiple of %d above %d", s.manyMachines, mixedClusters, fewMachines)
	case s.fleetClusters <= 0 || s.restHours <= 0 || s.restPeriod <= 0:
		return errors.New("-clusters, -rest-hours and -rest-period must be above zero")
	}
	return nil
}

func bench(chosen settings, names []string) error {
	if err := chosen.check(names); err != nil {
		return err
	}
	harness.Patience = 45 * time.Minute
	// Most of a part is waiting, so some overlap. The large one's creation and the fleet need all the processors.
	// So does the large one's rest: a hurried manager gives up on a slow list after seconds, and makes other calls.
	timed := make(chan struct{})
	timingOver := sync.OnceFunc(func() { close(timed) })
	if !slices.Contains(names, "large") {
		timingOver()
	}
	var (
		running sync.WaitGroup
		mu      sync.Mutex
		errs    []error
		results = results{}
	)
	for _, p := range chosen.parts(timingOver) {
		if !slices.Contains(names, p.name) {
			continue
		}
		if p.alone {
			running.Wait()
		}
		running.Go(func() {
			if p.name == "large" {
				defer timingOver()
			} else {
				<-timed
			}
			measured, err := p.run(chosen)
			mu.Lock()
			defer mu.Unlock()
			results[p.name], errs = measured, append(errs, err)
		})
	}
	running.Wait()
	return errors.Join(append(errs, results.report(os.Stdout, harness.Bin("bench.json")))...)
}
