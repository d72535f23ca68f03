package main

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/harness"
)

const (
	// mixedClusters are of equal size. Half are AKS and half are VMs.
	mixedClusters = 10
	// criticalPathMinutes is the longest chain of simulated operations, of a minute each: public IP,
	// NAT gateway, virtual network, control plane VM, worker VM. An AKS cluster and its pool take three.
	criticalPathMinutes = 5
	// Resource Manager's bucket for writes is the first that so many machines empty.
	writeBucket, writesPerSecond = 200, 10

	vmParts = "/(virtualMachines|networkInterfaces|disks)/"
)

// measureMachines takes ten clusters through creation, rest and deletion.
func (r *run) measureMachines(machines int, rested func()) {
	vms := float64(machines) / 2
	r.converge(machines)
	r.figures["writesPerCreate"] = float64(len(r.Writes("", vmParts))) / vms

	r.figures["idleCallsPerHour"], r.figures["idleWrites"] = r.rest()
	rested()
	r.stopHurrying()
	r.sandboxCommand("start-manager")
	r.waitSilence(r.afterthought())
	r.notice()
	r.figures["writesPerDelete"] = float64(r.remove()) / vms

	calls := r.Requests("", "")
	throttled := 0
	for _, call := range calls {
		if call.Status == http.StatusTooManyRequests {
			throttled++
		}
	}
	r.figures["throttledShare"] = float64(throttled) / float64(len(calls))
	used := r.used()
	r.figures["peakMiB"], r.figures["cpuPerMachine"] = used.peakMiB, used.cpuSeconds/float64(machines)
	r.say("The manager used %.1f s of processor time, and %.0f MiB at most", used.cpuSeconds, used.peakMiB)
}

func (r *run) converge(machines int) {
	all := r.Parse("")
	for i := range mixedClusters / 2 {
		// Each cluster's other machine is its System node, or its control plane.
		workers := machines/mixedClusters - 1
		all = all.Plus(r.Named(fmt.Sprint("aks-", i)).Generate("aks", workers), r.Named(fmt.Sprint("vms-", i)).Generate("machineset", workers))
	}
	r.say("Creating %d clusters", mixedClusters)
	began, path := time.Now(), criticalPathMinutes*r.azureMinute
	r.Apply(all)
	profiled := r.profile("cpu", fmt.Sprintf("profile?seconds=%.0f", 1.3*path.Seconds()))
	r.waitMachines(machines)
	took := time.Since(began)

	// The two add up, since no worker can be written before its control plane is up.
	writing := time.Duration(max(len(r.Writes("", "").Accepted())-writeBucket, 0)) * time.Second / writesPerSecond
	r.figures["convergeOverFloor"] = took.Seconds() / (path + writing).Seconds()
	r.say("All Ready after %s; the operations need %s, and the write limit %s. Calls:\n%s",
		took.Round(time.Second), path, writing, byShape(r.Requests("", "")))
	r.say("Processor time so far:\n%s", r.processorShares())
	profiled()
	r.profile("heap", "heap?gc=1")()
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
	r.figures["noticeSeconds"] = time.Since(lastReady).Seconds()
}

// remove deletes the clusters, and counts the writes to VMs and their parts.
func (r *run) remove() int {
	r.say("Deleting the clusters")
	since := r.Mark()
	require.NoError(r.T, r.Client.DeleteAllOf(r.Ctx, &clusterv1.Cluster{}, client.InNamespace(r.Namespace)))
	r.slowly("the VMs and their parts to be gone", func() bool { return len(r.ResourcesMatching(vmParts)) == 0 })
	r.say("The VMs are gone. Calls:\n%s", byShape(r.Requests("", "").After(since)))
	return len(r.Writes("", vmParts).After(since))
}
