package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"text/tabwriter"
)

// figures are what one part measured, by JSON key.
type figures map[string]float64

// results are the figures of each part that ran.
type results map[string]figures

// targets are the most that each figure may be.
var targets = []struct {
	part, key, name string
	most            float64
}{
	{"vm", "callsPerVM", "ARM calls to create and delete a VM", 12},
	{"aks", "readsPerAKSCreate", "Reads, polls aside, to create an AKS cluster", 15},
	{"large", "idleCallsPerHour", "ARM calls an hour at rest", 80},
	{"large", "idleWrites", "Writes at rest", 0},
	{"large", "writesPerCreate", "ARM writes per VM created", 2},
	{"large", "writesPerDelete", "ARM writes per VM deleted", 1},
	{"large", "throttledShare", "Share of calls answered 429", 0.01},
	{"large", "convergeOverFloor", "Time to all Ready, over its floor", 1.15},
	{"large", "noticeSeconds", "Seconds to notice a stopped VM", 10},
	{"large", "peakMiB", "Peak memory, MiB", 200},
	{"large", "cpuGrowth", "Processor time per machine, over the small part's", 1.3},
	{"fleet", "fleetPeakMiB", "Fleet: peak memory, MiB", 300},
	{"fleet", "fleetIdleCallsPerHour", "Fleet: ARM calls an hour at rest", 150},
	{"fleet", "fleetRestartSeconds", "Fleet: seconds from a restart until an edit reaches Azure", 15},
}

// report prints the figures that were measured beside their targets, and writes them to a file of JSON.
func (r results) report(out io.Writer, file string) error {
	if large, small := r["large"]["cpuPerMachine"], r["small"]["cpuPerMachine"]; large > 0 && small > 0 {
		r["large"]["cpuGrowth"] = large / small
	}
	text := func(part, key string) string {
		if value, measured := r[part][key]; measured {
			return fmt.Sprintf("%.4g", value)
		}
		return ""
	}
	kept := figures{}
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "\nFigure\tKey\tValue\tTarget\t\tAt %d machines\n", fewMachines)
	for _, target := range targets {
		verdict := ""
		if value, measured := r[target.part][target.key]; measured {
			if kept[target.key], verdict = value, "met"; value > target.most {
				verdict = "MISSED"
			}
		}
		if small := text("small", target.key); verdict != "" || small != "" {
			fmt.Fprintf(table, "%s\t%s\t%s\t%g\t%s\t%s\n", target.name, target.key, text(target.part, target.key), target.most, verdict, small)
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}
	encoded, err := json.MarshalIndent(kept, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(file, append(encoded, '\n'), 0o644)
}
