package main

import (
	"fmt"
	"net/http"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/capstan-provider/capstan/internal/manager"
	"github.com/capstan-provider/capstan/test/harness"
)

// A cluster of the fleet has a System pool of one node, and two User pools.
const userPoolSize, machinesPerCluster = 2, 1 + 2*userPoolSize

func (r *run) member(i int) *harness.World { return r.Named(fmt.Sprintf("aks-%03d", i)) }

// measureFleet grows in clusters, where measureMachines grows in machines.
func (r *run) measureFleet() {
	fleet := r.Parse("")
	for i := range r.fleetClusters {
		fleet = fleet.Plus(r.member(i).Generate("aks", userPoolSize), r.member(i).AKSPool("batch", userPoolSize))
	}
	r.say("Creating %d AKS clusters", r.fleetClusters)
	r.Apply(fleet)
	r.waitMachines(r.fleetClusters * machinesPerCluster)
	r.waitWatches()
	r.say("All Ready. Calls:\n%s\nProcessor time so far:\n%s", byShape(r.Requests("", "")), r.processorShares())
	r.profile("heap", "heap?gc=1")()

	r.figures["fleetIdleCallsPerHour"], _ = r.rest()
	r.waitWatches()
	r.stopHurrying()
	r.figures["fleetRestartSeconds"] = r.restart().Seconds()
	r.waitWatches()
	r.figures["fleetPeakMiB"] = r.used().peakMiB
}

// waitWatches shows that the shared API server spares the manager nothing: it watches the Nodes of each cluster.
func (r *run) waitWatches() {
	r.slowly("the manager to watch every cluster's Nodes", func() bool { return len(r.WatchedClusters(manager.Name)) == r.fleetClusters })
}

// restart starts the manager, and scales a pool as soon as it leads. It returns the time from the
// start until Azure has the write.
func (r *run) restart() time.Duration {
	last, since, began := r.member(r.fleetClusters-1), r.Mark(), time.Now()
	r.sandboxCommand("start-manager")
	last.Scale("MachinePool", "-workers", userPoolSize+1)
	edited := time.Since(began)
	var writes harness.Requests
	r.Until("the edit to reach Azure", func() bool {
		writes = r.Writes(http.MethodPut, last.Name+"/agentPools/workers").After(since).Accepted()
		return len(writes) > 0
	})
	took := writes[0].Time.Sub(began)
	r.say("An edit made %s after the start reached Azure after %s. Calls:\n%s",
		edited.Round(time.Second/10), took.Round(time.Second/10), byShape(r.Requests("", "").After(since)))
	r.waitMachines(r.fleetClusters*machinesPerCluster + 1)
	require.Len(r.T, r.Writes("", "").After(since).Accepted().Lines(), 1, "writes since the restart")
	return took
}
