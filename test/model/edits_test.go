//go:build e2e

package model

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/harness"
)

// longestGap is how long an edit waits for writes that the last one may never cause.
const longestGap = 2 * operationTime

// playEdits returns how many edits came while an operation of Azure's was running.
func (r *run) playEdits() (overlapped int) {
	for i, e := range r.edits {
		before := r.Writes("", "")
		if accepted := before.Accepted(); time.Since(accepted[len(accepted)-1].Time) < operationTime {
			overlapped++
		}
		r.note("edit %d: %s", i+1, e.action)
		r.apply(e)
		if i == 0 && r.beginsHalfway {
			r.Until("the first batch to begin", func() bool { return slices.ContainsFunc(r.poolNodes(), outdated) })
		}
		// Azure's progress sets the pace, so that a seed overlaps the same steps on a slow machine as on a fast one.
		began := time.Now()
		r.Until("Azure to be at work", func() bool { return len(r.Writes("", "")) >= len(before)+e.writes || time.Since(began) > longestGap })
		r.checkReady()
		r.stopIfBroken()
	}
	return overlapped
}

func (r *run) apply(e edit) {
	r.guard.block(e.blocks)
	r.Behave(e.shortage.in(r.behaviour))
	if e.resumes {
		r.resume()
	}
	if e.action == autoscale {
		r.autoscale(e)
	}
	r.sync(e.revision)

	var options []client.DeleteOption
	if e.foreground {
		options = append(options, harness.Foreground)
	}
	switch e.action {
	case pauseCluster:
		r.Patch("Cluster", "", "spec: {paused: true}")
	case pausePool:
		r.annotate(r.kind.pool, e.revision.name, clusterv1.PausedAnnotation, `"true"`)
	case deletePool:
		r.keeper.releaseAll()
		r.remove(r.Ref(r.kind.pool, e.revision.name), options...)
	case deleteOwner:
		r.keeper.releaseAll()
		r.remove(r.Ref("MachinePool", workers), options...)
	case deleteMachine:
		if machine := r.pickMachine(e, func(machine *clusterv1.Machine) bool { return machine.DeletionTimestamp.IsZero() }); machine != nil {
			r.keeper.release(machine.Name)
			r.remove(machine, options...)
		}
	case failMachine:
		if machine := r.pickMachine(e, harness.InService); machine != nil {
			r.keeper.fail(machine, e.revision)
		}
	case loseInAzure:
		r.lose(e)
	}
}

func (r *run) pickMachine(e edit, eligible func(*clusterv1.Machine) bool) *clusterv1.Machine {
	machines := slices.DeleteFunc(r.Machines(workers), func(machine clusterv1.Machine) bool { return !eligible(&machine) })
	if len(machines) == 0 {
		r.note("there is no such Machine")
		return nil
	}
	machine := &machines[e.pick%len(machines)]
	r.note("picked Machine %s", machine.Name)
	return machine
}

func (r *run) resume() {
	r.Patch("Cluster", "", "spec: {paused: null}")
	for name := range poolNames {
		r.annotate(r.kind.pool, name, clusterv1.PausedAnnotation, "null")
	}
}

// autoscale has AKS's autoscaler add a node. For a set it marks a Machine, as the cluster autoscaler does before it lowers the replicas.
func (r *run) autoscale(e edit) {
	if r.kind == set {
		if machine := r.pickMachine(e, harness.InService); machine != nil {
			r.annotate("Machine", machine.Name, clusterv1.DeleteMachineAnnotation, `"true"`)
		}
		return
	}
	for _, pool := range r.agentPools() {
		if p := pool.Properties; p.EnableAutoScaling && p.ProvisioningState == succeeded && p.Count < p.MaxCount {
			r.note("the autoscaler takes %s to %d", path.Base(pool.ID), p.Count+1)
			r.act(azuresim.Action{Action: azuresim.Autoscale, ID: pool.ID, Count: p.Count + 1})
		}
	}
}

// lose deletes a VM, or a whole agent pool, behind the manager's back.
func (r *run) lose(e edit) {
	if r.kind == set {
		if machine := r.pickMachine(e, harness.InService); machine != nil {
			id := strings.TrimPrefix(machine.Spec.ProviderID, "azure://")
			r.guard.excuse(machine.Status.NodeRef.Name)
			r.losses.add(id)
			r.TryARM(http.MethodDelete, id, "")
		}
		return
	}
	if pools := r.agentPools(); len(pools) > 0 {
		id := pools[e.pick%len(pools)].ID
		r.guard.excuse(fmt.Sprintf("aks-%s-", path.Base(id)))
		r.losses.add(id)
		status, _ := r.TryARM(http.MethodDelete, id+"?api-version=2026-01-01&ignore-pod-disruption-budget=true", "")
		r.note("deleting %s in Azure gave %d", path.Base(id), status)
	}
}

// act plays an action of Azure's own, which Azure refuses if the resource has moved on since it was read.
func (r *run) act(action azuresim.Action) {
	body := fmt.Sprintf(`{"action": %q, "id": %q, "count": %d}`, action.Action, action.ID, action.Count)
	response, err := r.HTTP.Post(r.Env["SIM_URL"]+"/sim/actions", "application/json", strings.NewReader(body))
	require.NoError(r.T, err)
	defer response.Body.Close()
	r.note("Azure answered %s", response.Status)
}
