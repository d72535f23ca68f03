// Command faults takes clusters through their lifecycles while it faults the manager's reads and writes.
// See docs/fault-sweep.md for the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/capstan-provider/capstan/test/harness"
)

// settings say which part of the sweep runs, and how.
type settings struct {
	chains  []chain
	effects []effect
	points  *regexp.Regexp
	// The mixed effects run for so many seeds from seed on, each seed on pick of the chains, or on all if that is 0.
	seed        uint64
	seeds, pick int
	rateLimits  bool
	parallel    int
	rounds      int
	manager     string
	dir         string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	chosen, err := parseFlags(os.Args[1:])
	if err == nil {
		err = sweep(ctx, chosen)
	}
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "faults:", err)
		os.Exit(1)
	}
}

func parseFlags(args []string) (chosen settings, err error) {
	flags := flag.NewFlagSet("faults", flag.ContinueOnError)
	chainNames := flags.String("chain", "vm,md,aks,adopt,batches", "the chains of lifecycles to run")
	effectNames := flags.String("effect", "writes,reads", "the effects to run; writes and reads stand for all of their kind, and mixed and read-mixed give each point one by -seed")
	points := flags.String("point", "", "fault only the points whose name matches this regular expression")
	until := flags.String("until", "", "end each chain after the stage of this name")
	flags.Uint64Var(&chosen.seed, "seed", 1, "picks the effects of a mixed run")
	flags.IntVar(&chosen.seeds, "seeds", 1, "how many seeds to run, from -seed on")
	flags.IntVar(&chosen.pick, "pick", 0, "how many of the chains each seed runs, in turn; 0 is all")
	flags.BoolVar(&chosen.rateLimits, "rate-limits", true, "hold the simulator and the manager to Azure's documented rate limits")
	flags.IntVar(&chosen.parallel, "parallel", 8, "runs at once; each has a workload cluster and a manager")
	flags.IntVar(&chosen.rounds, "rounds", 4, "the most runs of one chain and effect; each later one faults only the points that are left")
	flags.StringVar(&chosen.manager, "manager", harness.Bin("manager"), "Capstan's binary")
	flags.StringVar(&chosen.dir, "dir", filepath.Join(harness.Root(), ".sandbox", "faults"), "the sandbox's directory, which keeps the logs")
	// A stage's lies come one after another, and each takes up to two sync periods.
	flags.DurationVar(&harness.Patience, "patience", 2*harness.Patience, "how long anything is waited for")
	if err := flags.Parse(args); err != nil {
		return chosen, err
	}
	if flags.NArg() > 0 || chosen.parallel < 1 || chosen.rounds < 1 || chosen.seeds < 1 || chosen.pick < 0 {
		return chosen, errors.New("give only flags, with -parallel, -rounds and -seeds of at least 1, and -pick of at least 0")
	}
	if chosen.points, err = regexp.Compile(*points); err != nil {
		return chosen, fmt.Errorf("-point: %w", err)
	}
	for name := range strings.SplitSeq(*effectNames, ",") {
		named, err := effectsNamed(name)
		if err != nil {
			return chosen, err
		}
		chosen.effects = append(chosen.effects, named...)
	}
	for name := range strings.SplitSeq(*chainNames, ",") {
		picked, err := pickChain(name, *until)
		if err != nil {
			return chosen, err
		}
		chosen.chains = append(chosen.chains, picked)
	}
	if chosen.manager, err = filepath.Abs(chosen.manager); err != nil {
		return chosen, err
	}
	chosen.dir, err = filepath.Abs(chosen.dir)
	return chosen, err
}

func sweep(ctx context.Context, chosen settings) error {
	started := time.Now()
	fmt.Println("Starting a sandbox in", chosen.dir)
	site, err := openSite(ctx, chosen)
	if err != nil {
		return err
	}
	defer site.stack.Close()

	outcomes, err := site.playRounds(ctx)
	if err != nil {
		return fmt.Errorf("interrupted: %w", err)
	}
	err = report(os.Stdout, outcomes, chosen.points)
	fmt.Printf("It took %s. Logs are in %s.\n", time.Since(started).Round(time.Second), filepath.Join(chosen.dir, "logs"))
	return err
}
