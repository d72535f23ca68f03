package main

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/harness"
)

const (
	clusters = 10
	// criticalPathMinutes is the longest chain of simulated operations, of a minute each: public IP,
	// NAT gateway, virtual network, control plane VM, worker VM. An AKS cluster and its pool take three.
	criticalPathMinutes = 5
	// Resource Manager's bucket for writes is the first that the fleet empties.
	writeBucket, writesPerSecond = 200, 10
	// settling outlasts the time for which the manager reads what it wrote to singly, in case lists lag.
	settling = 2*time.Minute + 15*time.Second
	// periodsPerHour and periodsPerScan are those of the default settings.
	periodsPerHour, periodsPerScan = 6, 6

	vmParts = "/(virtualMachines|networkInterfaces|disks)/"
	// scanLists are the calls of the scan for leftovers, which alone lists single resource groups.
	scanLists = `/resourceGroups/[^/]+/providers/[^/]+/[^/?]+\?`
)

// run is the fleet at one size. Half its clusters are AKS and half are VMs, all of the same size.
type run struct {
	*harness.World
	settings
	figures
	machines int
	started  time.Time
}

// measure calls converged when the busiest part is over, or has failed.
func measure(chosen settings, machines int, converged func()) (figures, error) {
	defer converged()
	sandbox, err := harness.Start(filepath.Join(harness.Root(), ".sandbox", fmt.Sprint("bench-", machines)),
		"--rate-limits", "--page-size=50", "--gateway-api=false", "--operation-time="+chosen.azureMinute.String(),
		"--set=CAPSTAN_SYNC_PERIOD="+chosen.syncPeriod.String(), "--set=CAPSTAN_POLL_INTERVAL="+chosen.pollInterval.String(),
		// The scan runs in every period so that one period shows its cost. It is then weighed as hourly.
		"--set=CAPSTAN_LEFTOVER_SCAN_PERIOD="+chosen.syncPeriod.String())
	if err != nil {
		return figures{}, err
	}
	defer sandbox.Stop()
	r := &run{settings: chosen, machines: machines, started: time.Now()}
	script := &harness.Script{Print: func(text string) { r.say("%s", text) }}
	if !script.Run(func() {
		r.World = sandbox.World(script, "bench")
		r.converge()
		converged()
		r.rest()
		r.notice()
		r.remove()
		r.total()
	}) {
		return figures{}, fmt.Errorf("the run with %d machines failed", machines)
	}
	return r.figures, nil
}

func (r *run) say(format string, args ...any) {
	fmt.Printf("[%4d machines, %4.0fs] %s\n", r.machines, time.Since(r.started).Seconds(), fmt.Sprintf(format, args...))
}

func (r *run) vms() float64 { return float64(r.machines) / 2 }

// slowly polls seldom, since the benchmark shares its processors with what it measures.
func (r *run) slowly(what string, done func() bool) {
	ticker := time.NewTicker(3 * time.Second)
	defer ticker.Stop()
	r.Until(what, func() bool {
		<-ticker.C
		return done()
	})
}

func (r *run) converge() {
	fleet := r.Parse("")
	for i := range clusters / 2 {
		// Each cluster's other machine is its System node, or its control plane.
		workers := r.machines/clusters - 1
		fleet = fleet.Plus(r.Named(fmt.Sprint("aks-", i)).Generate("aks", workers), r.Named(fmt.Sprint("vms-", i)).Generate("machineset", workers))
	}
	r.say("Creating %d clusters", clusters)
	began, shown := time.Now(), time.Now()
	r.Apply(fleet)
	profiled := r.profile("cpu", fmt.Sprintf("profile?seconds=%.0f", (1.5*criticalPathMinutes)*r.azureMinute.Seconds()))
	r.slowly("every machine to be Ready", func() bool {
		ready := r.readyMachines()
		if time.Since(shown) > 30*time.Second {
			shown = time.Now()
			r.say("%d Ready; %d VMs exist", ready, len(r.ResourcesMatching("/virtualMachines/[^/]+$")))
		}
		return ready == r.machines
	})
	took := time.Since(began)

	floor := time.Duration(len(r.Writes("", "").Accepted())-writeBucket) * time.Second / writesPerSecond
	r.ConvergeRatio = took.Seconds() / max(floor, criticalPathMinutes*r.azureMinute).Seconds()
	r.WritesPerCreate = float64(len(r.Writes("", vmParts))) / r.vms()
	r.say("All Ready after %s; the rate limits allow %s, the operations %s. Calls:\n%s",
		took.Round(time.Second), max(floor, 0), criticalPathMinutes*r.azureMinute, byShape(r.Requests("", "")))
	r.say("Processor time so far:\n%s", r.processorShares())
	profiled()
	r.profile("heap", "heap?gc=1")()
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

// rest counts the calls of exactly one sync period. The window is the measurement, so it is waited out.
func (r *run) rest() {
	writes := r.Writes("", "")
	time.Sleep(time.Until(writes[len(writes)-1].Time.Add(r.azureMinute + settling)))
	// A period's calls come at its start. The window must not begin or end in the middle of them.
	if into := time.Since(time.Now().Truncate(r.syncPeriod)); into < r.syncPeriod/5 {
		time.Sleep(r.syncPeriod/5 - into)
	}
	r.say("Watching %s at rest", r.syncPeriod)
	since, audited := r.Mark(), r.kubernetesWrites()
	time.Sleep(r.syncPeriod)

	calls, scans := r.Requests("", "").After(since), r.Requests("GET", scanLists).After(since)
	require.NotEmpty(r.T, scans, "the window holds no scan for leftovers")
	r.IdleCallsPerHour = periodsPerHour * (float64(len(calls)-len(scans)) + float64(len(scans))/periodsPerScan)
	r.IdleWrites = float64(len(r.Writes("", "").After(since)) + r.kubernetesWrites() - audited)
	r.say("Calls at rest:\n%s", byShape(calls))
}

// notice stops a worker VM behind Capstan's back.
func (r *run) notice() {
	cluster := r.Named("vms-0")
	machine, workload := cluster.Machines("-workers")[0], cluster.Workload()
	// The last look at which the Node was ready is the start, so that the figure errs on the high side.
	lastReady := time.Now()
	r.ARM(http.MethodPost, strings.TrimPrefix(machine.Spec.ProviderID, "azure://")+"/powerOff", "")
	r.Until("the Node to turn unready", func() bool {
		node, looked := &corev1.Node{}, time.Now()
		require.NoError(r.T, workload.Get(r.Ctx, client.ObjectKey{Name: machine.Status.NodeRef.Name}, node))
		unready := slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue
		})
		if !unready {
			lastReady = looked
		}
		return unready
	})
	r.Until("the status to show it", func() bool {
		return harness.Get[infrav1.CapstanMachine](r.World, machine.Spec.InfrastructureRef.Name).Status.PowerState == infrav1.VMStopped
	})
	r.NoticeSeconds = time.Since(lastReady).Seconds()
}

func (r *run) remove() {
	r.say("Deleting the clusters")
	since := r.Mark()
	require.NoError(r.T, r.Client.DeleteAllOf(r.Ctx, &clusterv1.Cluster{}, client.InNamespace(r.Namespace)))
	r.slowly("the VMs and their parts to be gone", func() bool { return len(r.ResourcesMatching(vmParts)) == 0 })
	r.WritesPerDelete = float64(len(r.Writes("", vmParts).After(since))) / r.vms()
	r.say("The VMs are gone. Calls:\n%s", byShape(r.Requests("", "").After(since)))
}

func (r *run) total() {
	calls := r.Requests("", "")
	throttled := 0
	for _, call := range calls {
		if call.Status == http.StatusTooManyRequests {
			throttled++
		}
	}
	r.ThrottledShare = float64(throttled) / float64(len(calls))
	pid := r.managerPID()
	r.PeakMiB, r.cpuPerMachine = r.peakMiB(pid), cpuSeconds(pid)/float64(r.machines)
	r.say("The manager used %.1f s of processor time, and %.0f MiB at most", cpuSeconds(pid), r.PeakMiB)
}
