package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/harness"
)

const (
	machineSet      = infrav1.CapstanMachineSetKind
	machineTemplate = "CapstanMachineTemplate"
	spareSize       = "Standard_E2s_v5"
)

var vmStages = []stage{
	{name: "create", play: createVMs, makes: vms(3)},
	{name: "rest", play: (*run).restart},
	{name: "surge", play: func(r *run) { r.reshape(machineSet, machineTemplate) }, makes: vms(1), ends: anyWorker},
	{name: "roll", play: func(r *run) { r.finishReshaping(machineSet) }, makes: vms(1), ends: anyWorker},
	{name: "preserve", play: preserveWorker, makes: vms(1)},
	{name: "expire", play: expireWorker, ends: anyWorker},
	{name: "fallback", play: growIntoAShortage, makes: vms(2)},
	{name: "shrink", play: dropTheFallback, ends: anyWorker},
	{name: "delete", play: func(r *run) { r.deleteWorkers(machineSet, machineTemplate) }, removes: workers, ends: anyWorker},
	{name: "teardown", play: tearDownVMs, ends: anyNode, last: true},
}

func vms(count int) map[string]int {
	return map[string]int{machines: count, virtualMachines: count, interfaces: count}
}

func createVMs(r *run) {
	r.Apply(r.Generate("machineset", 2).
		Edit("CapstanCluster", "", "spec: {apiServer: {type: Gateway}, deletion: {leftovers: Delete}}").
		Edit("MachineHealthCheck", workers, harness.PromptChecks(2)))
	r.acceptRoute()
	r.WaitReady("CapstanCluster", "")
	r.plantDisk(r.World, r.Name+workers+"-unmarked", "")
	r.plantDisk(r.World, r.Name+workers+"-theirs", anothersMark)
	r.waitPool(machineSet, workers, 2)
}

func preserveWorker(r *run) {
	r.kept = r.WaitMachines(workers, 2)[0]
	r.PinnedApp("cache", r.kept).DeleteBudget()
	r.promises.keep(r.kept.Name)
	r.Patch("Machine", r.kept.Name, fmt.Sprintf("metadata: {annotations: {%s: when-failed}}", infrav1.PreserveAnnotation))
	r.SetNodeReady(r.kept.Spec.ProviderID, false)

	r.WaitCondition("CapstanMachine", r.kept.Spec.InfrastructureRef.Name, infrav1.PreservedCondition, "True PreservedFailed")
	r.Until("its replacement", func() bool {
		return len(slices.DeleteFunc(r.Machines(workers), func(m clusterv1.Machine) bool {
			return m.Name == r.kept.Name || !harness.InService(&m)
		})) == 2
	})
	r.WaitReady(machineSet, workers)
	r.Until("its boot log", func() bool { return r.Exists("Secret", r.kept.Name+"-boot-log") })
}

func expireWorker(r *run) {
	r.promises.keep("")
	r.Patch("Machine", r.kept.Name, fmt.Sprintf("metadata: {annotations: {%s: %q}}", infrav1.PreserveUntilAnnotation, time.Now().Format(time.RFC3339)))
	r.WaitGone("Machine", r.kept.Name)
	r.WaitGone("Secret", r.kept.Name+"-boot-log")
	r.WaitGone("CapstanRemediation", r.kept.Name)
	r.waitPool(machineSet, workers, 2)
}

// growIntoAShortage makes two machines: one that Azure fails, and its fallback.
func growIntoAShortage(r *run) {
	r.behaviour.FullSizes = newSize
	r.Behave(r.behaviour)
	r.Patch(machineSet, workers, "spec: {fallback: {vmSizes: ["+spareSize+"]}}")
	r.Scale("MachinePool", workers, 3)
	r.waitPool(machineSet, workers, 3)
	require.Equal(r.T, []infrav1.SetFallbackStatus{{
		Used: infrav1.MachineSlot{VMSize: spareSize}, InPlaceOf: infrav1.MachineSlot{VMSize: newSize}, Machines: 1,
	}}, harness.Get[infrav1.CapstanMachineSet](r.World, workers).Status.Fallbacks)
}

func dropTheFallback(r *run) {
	r.Scale("MachinePool", workers, 2)
	r.waitPool(machineSet, workers, 2)
	require.Empty(r.T, harness.Get[infrav1.CapstanMachineSet](r.World, workers).Status.Fallbacks)
}

func tearDownVMs(r *run) {
	r.deleteCluster()
	r.waitUnpublished()
}
