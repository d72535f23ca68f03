// Command demo shows Capstan at work in a sandbox. It checks each step, and exits non-zero if one fails.
// Its arguments pick chapters by name.
package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/capstan-provider/capstan/test/harness"
	"github.com/capstan-provider/capstan/test/story"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "\nThe demo failed:", err)
		os.Exit(1)
	}
}

func run(names []string) error {
	chosen, err := choose(names)
	if err != nil {
		return err
	}
	started := time.Now()
	fmt.Println("Starting a management cluster and a simulated Azure, and installing Capstan with clusterctl init.")
	sandbox, err := harness.Start(filepath.Join(harness.Root(), ".sandbox", "demo"))
	if err != nil {
		return err
	}
	defer sandbox.Stop()
	providers, err := sandbox.Run("", "kubectl", "get", "providers", "--all-namespaces", "-o", "custom-columns=PROVIDER:.metadata.name,VERSION:.version")
	if err != nil || !strings.Contains(providers, "infrastructure-capstan") {
		return fmt.Errorf("clusterctl did not install Capstan: %s", providers)
	}
	story.Show(providers)

	fmt.Println("Applying a cluster for each chapter, made with clusterctl generate cluster.")
	stories := make([]*story.Story, len(chosen))
	for i, c := range chosen {
		if stories[i], err = begin(sandbox, c, started); err != nil {
			return err
		}
	}
	for i, s := range stories {
		fmt.Printf("\n== %d. %s ==\n", i+1, chosen[i].title)
		if !s.Run(func() { chosen[i].tell(s) }) {
			return fmt.Errorf("a check in the chapter %q did not hold", chosen[i].name)
		}
	}
	fmt.Printf("\nEvery step was checked and passed, in %s. Azure was simulated; all else was real.\n", time.Since(started).Round(time.Second))
	return nil
}

func choose(names []string) ([]chapter, error) {
	slices.SortFunc(chapters, func(a, b chapter) int { return cmp.Compare(a.order, b.order) })
	var chosen []chapter
	var known []string
	for _, c := range chapters {
		known = append(known, c.name)
		if len(names) == 0 || slices.Contains(names, c.name) {
			chosen = append(chosen, c)
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no chapter %q: choose from %s", name, strings.Join(known, ", "))
		}
	}
	return chosen, nil
}
