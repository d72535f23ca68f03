package main

import (
	"time"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/harness"
)

const (
	setSize = 30
	// polls are the calls that follow an operation.
	polls = "/operation(s|Results)/"
)

// afterthought is a silence that shows that no call is still to follow from a change.
func (r *run) afterthought() time.Duration { return 3 * r.pollInterval }

// measureVMCalls counts every call while a set goes from 0 to 30 to 0.
func (r *run) measureVMCalls() {
	r.Apply(r.Generate("machineset", 0))
	r.waitMachines(1)
	r.waitSilence(r.afterthought())

	began := r.Mark()
	r.Scale("MachinePool", "-workers", setSize)
	r.waitMachines(1 + setSize)
	r.waitSilence(r.afterthought())
	r.say("Calls to create %d VMs:\n%s", setSize, byShape(r.Requests("", "").After(began)))

	created := r.Mark()
	r.Scale("MachinePool", "-workers", 0)
	r.slowly("the workers to be gone", func() bool { return len(harness.List[infrav1.CapstanMachineList](r.World).Items) == 1 })
	r.waitSilence(r.afterthought())
	calls := r.Requests("", "")
	r.say("Calls to delete them:\n%s", byShape(calls.After(created)))
	r.figures["callsPerVM"] = float64(len(calls.After(began))) / setSize
}

// measureAKSReads creates a cluster with a System and a User pool, under a manager that has read nothing yet.
func (r *run) measureAKSReads() {
	const workers = 2
	r.Apply(r.Generate("aks", workers))
	r.waitMachines(1 + workers)
	r.WaitReady("AKSControlPlane", "")
	r.waitSilence(r.afterthought())
	calls := r.Requests("", "")
	r.say("Calls to create an AKS cluster:\n%s", byShape(calls))
	r.figures["readsPerAKSCreate"] = float64(len(calls) - len(r.Writes("", "")) - len(r.Requests("GET", polls)))
}
