package main

import "net/http"

const (
	aksPool     = "AKSMachinePool"
	aksTemplate = "AKSMachineTemplate"
)

var aksStages = []stage{
	{name: "create", play: createAKS, makes: map[string]int{managedClusters: 1, agentPools: 2, machines: 3}},
	{name: "rest", play: (*run).restart},
	{name: "surge", play: func(r *run) { r.reshape(aksPool, aksTemplate) }, makes: map[string]int{agentPools: 1, machines: 2}, ends: anyWorker},
	{name: "replace", play: func(r *run) { r.finishReshaping(aksPool) }, ends: anyWorker},
	{name: "delete", play: func(r *run) { r.deleteWorkers(aksPool, aksTemplate) }, removes: "agentpools/workers", ends: anyWorker},
	{name: "teardown", play: (*run).deleteCluster, ends: anyNode, last: true},
}

// batchStages are a chain of their own, since one more replacement would spend the subscription's budget of AKS calls.
// What each may make holds the replacement to its maxSurge.
var batchStages = []stage{
	aksStages[0],
	{name: "batch", play: beginBatches, makes: map[string]int{agentPools: 1, machines: 1}, ends: anyWorker},
	{name: "last-batch", play: func(r *run) { r.finishReshaping(aksPool) }, makes: map[string]int{machines: 1}, ends: anyWorker},
	{name: "teardown", play: (*run).deleteCluster, ends: anyNode, last: true},
}

func beginBatches(r *run) {
	r.Patch(aksPool, workers, "spec: {replacement: {maxSurge: 1}}")
	r.reshape(aksPool, aksTemplate)
}

// createAKS leaves the cluster's group without bystanders, so that the teardown deletes it.
func createAKS(r *run) {
	neighbour := r.Named(r.Name + "-other")
	r.promises.spare(neighbour.GroupID())
	r.ARM(http.MethodPut, neighbour.GroupID(), `{"location": "`+r.Env["AZURE_LOCATION"]+`", "tags": {`+anothersMark+`}}`)
	r.plantDisk(neighbour, "theirs", anothersMark)

	r.Apply(r.Generate("aks", 2))
	r.waitPool(aksPool, "-system", 1)
	r.waitPool(aksPool, workers, 2)
	r.WaitReady("AKSControlPlane", "")

	theirs := r.AgentPoolID("theirs")
	r.promises.spare(theirs)
	r.ARM(http.MethodPut, theirs, `{"properties": {"mode": "User", "count": 1, "vmSize": "`+newSize+`"}}`)
	r.WaitField(theirs, "Succeeded", "properties", "provisioningState")
}
