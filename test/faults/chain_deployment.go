package main

var deploymentStages = []stage{
	{name: "create", play: createDeployment, makes: vms(3)},
	{name: "rest", play: (*run).restart},
	{name: "shrink", play: shrinkDeployment, ends: anyWorker},
	{name: "teardown", play: (*run).deleteCluster, ends: anyNode, last: true},
}

// createDeployment picks a region without zones, where machines get availability sets.
func createDeployment(r *run) {
	r.Apply(r.Generate("machinedeployment", 2, "AZURE_LOCATION=northcentralus"))
	r.WaitReady("CapstanCluster", "")
	r.plantAccount()
	for _, machine := range r.WaitMachines(workers, 2) {
		r.WaitReady("CapstanMachine", machine.Spec.InfrastructureRef.Name)
	}
}

func shrinkDeployment(r *run) {
	r.Delete(machineTemplate, workers)
	r.Scale("MachineDeployment", workers, 1)
	r.WaitMachines(workers, 1)
}
