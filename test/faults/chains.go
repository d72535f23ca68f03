package main

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/harness"
)

const (
	workers = "-workers"
	// anyWorker and anyNode are parts of provider IDs.
	anyWorker = "workers"
	anyNode   = "/"
	// newSize is what the workers are rolled to.
	newSize = "Standard_D2s_v5"
	// anothersMark is the mark of a cluster of the same name in another namespace.
	anothersMark = `"capstan-cluster": "elsewhere/$NAME"`
)

// chain is the lifecycles of one cluster, in order.
type chain struct {
	name   string
	stages []stage
}

// stage leads from one state of rest to the next.
type stage struct {
	name string
	play func(*run)
	// makes is the most that the stage may make of each counted type.
	makes map[string]int
	// removes is part of the name of everything in Azure that must be gone afterwards.
	removes string
	// ends is part of the provider ID of every node that may go. The others must stay, with their Machines.
	ends string
	// reimages is true if Azure takes every Node away for a moment, and stopped if it ends with no API server.
	reimages, stopped bool
	// last is true if the whole cluster must be gone.
	last bool
}

// pickChain returns a chain, without the stages after until.
func pickChain(name, until string) (chain, error) {
	stages := map[string][]stage{"aks": aksStages, "batches": batchStages, "adopt": adoptStages, "vm": vmStages, "md": deploymentStages}[name]
	if stages == nil {
		return chain{}, fmt.Errorf("-chain %q is not one of aks, batches, adopt, vm and md", name)
	}
	if until == "" {
		return chain{name, stages}, nil
	}
	var names []string
	for _, stage := range stages {
		names = append(names, stage.name)
	}
	if !slices.Contains(names, until) {
		return chain{}, fmt.Errorf("-until %q is not a stage of the chain %s, which has %v", until, name, names)
	}
	return chain{name, stages}.until(until), nil
}

func (c chain) until(last string) chain {
	return chain{c.name, c.stages[:slices.IndexFunc(c.stages, func(s stage) bool { return s.name == last })+1]}
}

// pinWorkers puts a pod on each worker, under a budget that allows no eviction.
func (r *run) pinWorkers(name string) {
	held := r.WaitMachines(workers, 2)
	r.app = r.PinnedApp(name, held...)
	r.promises.respect(r.app, held)
}

// reshape points the workers at a new template and prunes the old one, and waits for a budget to block that.
func (r *run) reshape(kind, templateKind string) {
	r.pinWorkers("shop")
	r.Apply(r.Parse(fmt.Sprintf(`
apiVersion: %s
kind: %s
metadata: {name: $NAME-new}
spec: {template: {spec: {vmSize: %s}}}`, infrav1.GroupVersion, templateKind, newSize)))
	r.Patch(kind, workers, "spec: {templateRef: {name: $NAME-new}}")
	r.Delete(templateKind, workers)
	r.WaitCondition(kind, workers, infrav1.DeletingCondition, r.app.Budget)
	r.restart()
}

// restart gives the run a manager with empty caches. Only then are the Nodes listed, and Azure's lists used at once.
func (r *run) restart() {
	r.Until("the faults of reads to end", func() bool { return r.injector.reserve("nodes") })
	if own := r.injector.managers; own.elect {
		own.handOver(own.leader())
	} else {
		own.kill(own.leader())
	}
	r.Until("the new manager to list the Nodes", func() bool {
		require.NoError(r.T, r.Ctx.Err())
		return !r.injector.reserved()
	})
}

// finishReshaping lifts the budget, and waits for the old workers to be replaced.
func (r *run) finishReshaping(kind string) {
	old := r.Machines(workers)[:2]
	r.promises.release(false)
	r.app.DeleteBudget()
	for _, machine := range old {
		r.WaitGone("Machine", machine.Name)
	}
	r.waitPool(kind, workers, 2)
}

// deleteWorkers deletes the pool without its template, and overrides the budget once that has blocked it.
func (r *run) deleteWorkers(kind, templateKind string) {
	r.pinWorkers("till")
	r.Delete(templateKind, "-new")
	r.Delete("MachinePool", workers)
	r.WaitCondition(kind, workers, infrav1.DeletingCondition, r.app.Budget)
	r.promises.release(true)
	r.Patch(kind, workers, "spec: {deletion: {podDisruptionBudgets: Ignore}}")
	r.WaitGone("MachinePool", workers)
	r.Until("the workers' Machines to be gone", func() bool { return len(r.Machines(workers)) == 0 })
}

func (r *run) waitPool(kind, name string, count int) {
	r.WaitMachines(name, count)
	r.WaitReady(kind, name)
}

// deleteCluster also waits for the garbage collector.
func (r *run) deleteCluster() {
	r.Delete("Cluster", "")
	r.WaitNoObjects()
	r.Until("the Secrets to be gone", func() bool { return len(harness.List[corev1.SecretList](r.World).Items) == 0 })
}

// plantAccount puts a bystander into the cluster's group, of a type that Capstan knows only from lists.
func (r *run) plantAccount() {
	id := r.ID("Microsoft.Storage/storageAccounts", "ledger")
	r.promises.spare(id)
	r.ARM(http.MethodPut, id, `{"location": "`+r.Env["AZURE_LOCATION"]+`"}`)
}

// plantDisk makes a bystander in the group of a world.
func (r *run) plantDisk(in *harness.World, name, tags string) {
	r.promises.spare(in.ID("Microsoft.Compute/disks", name))
	in.PutDisk(name, r.Expand(tags))
}
