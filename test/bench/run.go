package main

import (
	"fmt"
	"path/filepath"
	"time"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/harness"
)

// run is one part at work in its sandbox.
type run struct {
	*harness.World
	settings
	figures figures
	part    string
	started time.Time
	// ended is what the manager's earlier processes used.
	ended usage
}

// run returns what it has measured also when it fails.
func (p part) run(chosen settings) (figures, error) {
	sandbox, err := harness.Start(filepath.Join(harness.Root(), ".sandbox", "bench-"+p.name), append(p.sandbox,
		"--set=CAPSTAN_AZURE_RATE_FACTOR=1", "--page-size=50", "--gateway-api=false", "--operation-time="+chosen.azureMinute.String(),
		"--set=CAPSTAN_SYNC_PERIOD="+chosen.syncPeriod.String(), "--set=CAPSTAN_POLL_INTERVAL="+chosen.pollInterval.String(),
		"--set=CAPSTAN_LEFTOVER_SCAN_PERIOD="+(periodsPerHour*chosen.syncPeriod).String())...)
	if err != nil {
		return nil, err
	}
	defer sandbox.Stop()
	r := &run{settings: chosen, figures: figures{}, part: p.name, started: time.Now()}
	script := &harness.Script{Print: func(text string) { r.say("%s", text) }}
	// The sandbox ends with the part, so the world's clean-up is not run.
	if !script.Prepare(func() {
		r.World = sandbox.World(script, "bench")
		r.Behave(azuresim.Behaviour{RateLimits: true})
		p.measure(r)
	}) {
		return r.figures, fmt.Errorf("the part %s failed; its logs are in %s/logs", p.name, sandbox.Dir)
	}
	return r.figures, nil
}

func (r *run) say(format string, args ...any) {
	fmt.Printf("[%-5s %4.0fs] %s\n", r.part, time.Since(r.started).Seconds(), fmt.Sprintf(format, args...))
}

// slowly polls seldom, since the benchmark shares its processors with what it measures.
func (r *run) slowly(what string, done func() bool) {
	ticker := time.NewTicker(3 * time.Second)
	defer ticker.Stop()
	r.Until(what, func() bool {
		<-ticker.C
		return done()
	})
}

// waitMachines waits until Cluster API counts so many Machines as ready.
func (r *run) waitMachines(count int) {
	shown := time.Now()
	r.slowly("every machine to be Ready", func() bool {
		ready := r.readyMachines()
		if time.Since(shown) > 30*time.Second {
			shown = time.Now()
			r.say("%d of %d machines are Ready", ready, count)
		}
		return ready == count
	})
}

func (r *run) readyMachines() int {
	var ready int32
	for _, pool := range harness.List[clusterv1.MachinePoolList](r.World).Items {
		ready += ptr.Deref(pool.Status.ReadyReplicas, 0)
	}
	for _, cluster := range harness.List[clusterv1.ClusterList](r.World).Items {
		if plane := cluster.Status.ControlPlane; plane != nil {
			ready += ptr.Deref(plane.ReadyReplicas, 0)
		}
	}
	return int(ready)
}

// waitSilence waits until the manager has not called Azure for so long.
func (r *run) waitSilence(length time.Duration) {
	mark, since := r.Mark(), time.Now()
	r.Until("the manager to fall silent", func() bool {
		if latest := r.Mark(); latest != mark {
			mark, since = latest, time.Now()
		}
		return time.Since(since) >= length
	})
}
