package agentpool

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/aks"
)

func TestBatches(t *testing.T) {
	const replacing = infrav1.AgentPoolReplacingReason
	bounds := &infrav1.AKSAutoscaling{MinCount: 1, MaxCount: 9}
	byTwo, halfway := Wanted{Shape: "y", Replicas: 5, Replacement: maxSurge("2")}, Seen{Batches: Batches{From: "a", Size: 5}}
	with := func(edit func(*Wanted)) Wanted {
		wanted := byTwo
		edit(&wanted)
		return wanted
	}
	firstBatch := func(nodes int32) *Creation {
		return &Creation{Revision: 2, Predecessor: "a", PoolChange: aks.PoolChange{Settings: true, Count: &nodes, Version: version}}
	}
	old, next := pool("a", 1, "x", 5), pool("b", 2, "y", 2)
	check(t, map[string]decisionCase{
		"a percentage is rounded up": {wanted: with(func(w *Wanted) { w.Replacement = maxSurge("21%") }), pools: []Pool{old}, create: firstBatch(2), reason: replacing},
		"100% is the default":        {wanted: with(func(w *Wanted) { w.Replacement = maxSurge("100%") }), pools: []Pool{old}, create: firstBatch(5), reason: replacing},
		"lower replicas make room first": {wanted: with(func(w *Wanted) { w.Replicas = 3 }), pools: []Pool{old},
			steps: []Step{{Pool: "a", DeleteMachines: []string{"a4", "a3"}}}, reason: replacing},
		"so do the surge nodes of a failed upgrade": {wanted: byTwo, pools: []Pool{pool("a", 1, "x", 7, failed, func(p *Pool) { p.Nodes[0].Outdated = true })},
			steps: []Step{{Pool: "a", DeleteMachines: []string{"a6", "a5"}}}, reason: replacing},
		"no node goes before the whole batch is Ready": {wanted: byTwo, pools: []Pool{pool("b", 2, "y", 2, firstUnready), old}, reason: replacing},
		"unready nodes go first, then marked ones": {wanted: byTwo,
			pools: []Pool{next, pool("a", 1, "x", 5, firstUnready, func(p *Pool) { p.Nodes[1].MarkedForDeletion = true })},
			steps: []Step{{Pool: "a", DeleteMachines: []string{"a0", "a1"}}}, reason: replacing},
		"a node that a budget holds takes only its own part of the surge": {wanted: byTwo, seen: halfway, pools: []Pool{next, pool("a", 1, "x", 4, firstDeleting)},
			steps: []Step{{Pool: "a", Drain: []string{"a0"}}, {Pool: "b", Update: count(3)}}, reason: replacing},
		"an upgrade waits for the end": {wanted: with(func(w *Wanted) { w.Version = "v1.34.3" }), seen: Seen{ControlPlaneVersion: "1.34.3"}, pools: []Pool{next, old},
			steps: []Step{{Pool: "a", DeleteMachines: []string{"a4", "a3"}}}, reason: replacing},
		"the surge nodes of AKS's own upgrade replace nothing": {wanted: with(func(w *Wanted) { w.Shape = "x" }), seen: halfway,
			pools: []Pool{pool("b", 2, "y", 3), pool("a", 1, "x", 5, func(p *Pool) { p.State, p.Busy = "Upgrading", true })}, reason: replacing},
		"a third shape takes the pool back first": {wanted: with(func(w *Wanted) { w.Shape = "z" }), seen: halfway, pools: []Pool{next, pool("a", 1, "x", 3)},
			steps: []Step{{Pool: "a", Update: count(5)}}, reason: replacing},
		"without maxSurge the rest comes at once": {wanted: Wanted{Shape: "y", Replicas: 5}, seen: halfway, pools: []Pool{next, pool("a", 1, "x", 3)},
			steps: []Step{{Pool: "b", Update: count(5)}}, reason: replacing},
		"minCount raises the size while the autoscaler is off": {
			wanted: with(func(w *Wanted) { w.Autoscaling = &infrav1.AKSAutoscaling{MinCount: 7, MaxCount: 9} }), seen: halfway, pools: []Pool{next, pool("a", 1, "x", 3)},
			steps: []Step{{Pool: "b", Update: count(6)}}, replicas: new(int32(7)), reason: replacing},
		"without the record an autoscaled pool's size comes from both pools": {
			wanted: with(func(w *Wanted) { w.Autoscaling, w.Replicas = bounds, 1 }), pools: []Pool{pool("b", 2, "y", 4), pool("a", 1, "x", 3)},
			steps: []Step{{Pool: "a", DeleteMachines: []string{"a2", "a1"}}}, replicas: new(int32(5)), reason: replacing},
		"an external autoscaler's count is kept": {wanted: with(func(w *Wanted) { w.ScaledExternally, w.Replicas = true, 3 }), seen: halfway,
			pools: []Pool{next, pool("a", 1, "x", 3)}, steps: []Step{{Pool: "b", Update: count(4)}}, replicas: new(int32(5)), reason: replacing},
		"the last System pool gives no node to a User pool": {wanted: with(func(w *Wanted) { w.Mode = infrav1.AKSPoolModeUser }),
			pools: []Pool{next, pool("a", 1, "x", 5, system)}, reason: infrav1.LastSystemPoolReason},
	})
}

func TestAnAutoscalerThatOthersTurnOffBeforeTheFirstBatchStaysOff(t *testing.T) {
	c := newCloud(t, Wanted{Shape: "x", Replicas: 3, Replacement: maxSurge("1")}, autoscaled)
	c.Shape = "y"
	c.pass()
	c.pass()
	c.pool("a").Autoscaling = nil
	for range enoughPasses {
		c.proceed()
		c.pass()
	}
	require.Len(t, c.Pools, 1)
	assert.Equal(t, "y", c.Pools[0].Shape)
	assert.Nil(t, c.Pools[0].Autoscaling)
}
