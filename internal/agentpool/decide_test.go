package agentpool

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/aks"
)

const version = "1.34.2"

// pool is a settled pool whose nodes are Ready and named after it: a0, a1 and so on.
func pool(name string, revision int, shape string, nodes int32, edits ...func(*Pool)) Pool {
	p := Pool{Pool: aks.Pool{
		Name: name, Revision: revision, Shape: shape, State: "Succeeded", Count: nodes,
		Version: version, TargetVersion: version, NodeImage: "AKSUbuntu-2204gen2containerd-202510.03.0",
	}}
	for i := range nodes {
		p.Nodes = append(p.Nodes, Node{Name: fmt.Sprint(name, i), Ready: true})
	}
	for _, edit := range edits {
		edit(&p)
	}
	return p
}

func system(p *Pool)        { p.System = true }
func autoscaled(p *Pool)    { p.Autoscaling = &infrav1.AKSAutoscaling{MinCount: 1, MaxCount: 9} }
func firstDeleting(p *Pool) { p.Nodes[0].Deleting = true }
func firstUnready(p *Pool)  { p.Nodes[0].Ready = false }
func failed(p *Pool)        { p.State, p.Failure = "Failed", "AllocationFailed" }
func drifted(p *Pool)       { p.Drift = []string{"tags.team"} }

func count(n int32) *aks.PoolChange { return &aks.PoolChange{Count: &n} }

type decisionCase struct {
	wanted   Wanted
	seen     Seen
	pools    []Pool
	steps    []Step
	create   *Creation
	replicas *int32
	draining string
	reason   string
}

func check(t *testing.T, cases map[string]decisionCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			c.seen.Pools, c.seen.ControlPlaneVersion = c.pools, cmp.Or(c.seen.ControlPlaneVersion, version)
			plan := Decide(c.wanted, c.seen)
			assert.Equal(t, c.steps, plan.Steps)
			assert.Equal(t, c.create, plan.Create)
			assert.Equal(t, c.replicas, plan.Replicas)
			assert.Equal(t, c.draining, plan.Draining)
			assert.Equal(t, c.reason, plan.Reason, plan.Message)
		})
	}
}

func TestScaling(t *testing.T) {
	const scaling = infrav1.AgentPoolScalingReason
	check(t, map[string]decisionCase{
		"at rest": {wanted: Wanted{Shape: "x", Replicas: 2}, pools: []Pool{pool("a", 1, "x", 2)}},
		"up without a template": {wanted: Wanted{Replicas: 3}, pools: []Pool{pool("a", 1, "x", 2)},
			steps: []Step{{Pool: "a", Update: count(3)}}, reason: scaling},
		"down names nodes and sends no count": {wanted: Wanted{Replicas: 0}, pools: []Pool{pool("a", 1, "x", 2)},
			steps: []Step{{Pool: "a", DeleteMachines: []string{"a1", "a0"}}}, reason: scaling},
		"down takes marked, then broken, then newest": {wanted: Wanted{Replicas: 1},
			pools: []Pool{pool("a", 1, "x", 4, firstUnready, func(p *Pool) { p.Nodes[1].MarkedForDeletion = true })},
			steps: []Step{{Pool: "a", DeleteMachines: []string{"a1", "a0", "a3"}}}, reason: scaling},
		"a deleting node counts towards a scale-down": {wanted: Wanted{Replicas: 1}, pools: []Pool{pool("a", 1, "x", 2, firstDeleting)},
			steps: []Step{{Pool: "a", Drain: []string{"a0"}}}, reason: scaling},
		"down by count when Azure refills named nodes": {wanted: Wanted{Replicas: 1},
			pools: []Pool{pool("a", 1, "x", 2, func(p *Pool) { p.Refilled = true })},
			steps: []Step{{Pool: "a", Update: count(1)}}, reason: scaling},
		"an invalid manifest still scales": {wanted: Wanted{Replicas: 3, Invalid: "bad"}, pools: []Pool{pool("a", 1, "x", 2, drifted)},
			steps: []Step{{Pool: "a", Update: count(3)}}, reason: infrav1.AgentPoolInvalidReason},
		"new nodes do not depend on a setting": {wanted: Wanted{Replicas: 3}, pools: []Pool{pool("a", 1, "x", 2, drifted)},
			steps: []Step{{Pool: "a", Update: count(3), Later: []aks.PoolChange{{Settings: true}}}}, reason: scaling},
		"the last System node gets its replacement first": {wanted: Wanted{Replicas: 1}, pools: []Pool{pool("a", 1, "x", 1, system, firstDeleting)},
			steps: []Step{{Pool: "a", Update: count(2)}}, reason: infrav1.LastSystemNodeReason},
		"and waits until that is Ready": {wanted: Wanted{Replicas: 1},
			pools:  []Pool{pool("a", 1, "x", 2, system, firstDeleting, func(p *Pool) { p.Nodes[1].Ready = false })},
			reason: infrav1.LastSystemNodeReason},
		"a System pool keeps a node": {wanted: Wanted{Replicas: 0}, pools: []Pool{pool("a", 1, "x", 1, system)}, reason: infrav1.AgentPoolInvalidReason},
		"the last System pool is not demoted": {wanted: Wanted{Replicas: 1, Mode: infrav1.AKSPoolModeUser},
			pools: []Pool{pool("a", 1, "x", 1, system, drifted)}, reason: infrav1.LastSystemPoolReason},
		"unhealthy nodes go one at a time": {wanted: Wanted{Replicas: 2},
			pools: []Pool{pool("a", 1, "x", 2, func(p *Pool) { p.Nodes[0].NeedsRemediation, p.Nodes[1].NeedsRemediation = true, true })},
			steps: []Step{{Pool: "a", DeleteMachines: []string{"a0"}}}, reason: scaling},
		"no pool is made without a template": {wanted: Wanted{Replicas: 1}, reason: infrav1.NotFoundReason},
	})
}

func TestOneOwnerOfTheCount(t *testing.T) {
	bounds, five := &infrav1.AKSAutoscaling{MinCount: 1, MaxCount: 9}, new(int32(5))
	check(t, map[string]decisionCase{
		"AKS's autoscaler":           {wanted: Wanted{Replicas: 1, Autoscaling: bounds}, pools: []Pool{pool("a", 1, "x", 5, autoscaled)}, replicas: five},
		"one that others turned on":  {wanted: Wanted{Replicas: 9}, pools: []Pool{pool("a", 1, "x", 5, autoscaled)}, replicas: five},
		"an external autoscaler":     {wanted: Wanted{Replicas: 9, ScaledExternally: true}, pools: []Pool{pool("a", 1, "x", 5)}, replicas: five},
		"replicas are dropped first": {wanted: Wanted{Replicas: 1, ReplicasUndeclared: true}, pools: []Pool{pool("a", 1, "x", 5)}, replicas: five},
		"turning on sends no count": {wanted: Wanted{Replicas: 1, Autoscaling: bounds}, pools: []Pool{pool("a", 1, "x", 5)}, replicas: five,
			steps: []Step{{Pool: "a", Update: &aks.PoolChange{Autoscaling: bounds}}}, reason: infrav1.ProvisioningReason},
		"turning off keeps the size": {wanted: Wanted{Replicas: 1, AutoscalingCleared: true}, pools: []Pool{pool("a", 1, "x", 5, autoscaled)}, replicas: five,
			steps: []Step{{Pool: "a", Update: &aks.PoolChange{StopAutoscaler: true}}}, reason: infrav1.ProvisioningReason},
		"surge nodes are not noted": {wanted: Wanted{Replicas: 4, Autoscaling: bounds},
			pools: []Pool{pool("a", 1, "x", 5, autoscaled, func(p *Pool) { p.State, p.Busy = "Upgrading", true })}, reason: infrav1.AgentPoolUpgradingReason},
	})
}

func TestUpgrades(t *testing.T) {
	const newImage = "AKSUbuntu-2204gen2containerd-202511.07.0"
	one := []Pool{pool("a", 1, "x", 1)}
	check(t, map[string]decisionCase{
		"a pool never leads": {wanted: Wanted{Replicas: 1, Version: "v1.34.3"}, pools: one, reason: infrav1.WaitingForControlPlaneUpgradeReason},
		"the control plane goes alone": {wanted: Wanted{Replicas: 1, Version: "v1.34.3"}, pools: one,
			seen: Seen{ControlPlaneVersion: "1.34.3", ClusterBusy: true}, reason: infrav1.AzureBusyReason},
		"a bare minor takes the control plane's patch": {wanted: Wanted{Replicas: 1, Version: "1.35"}, pools: one, seen: Seen{ControlPlaneVersion: "1.35.0"},
			steps: []Step{{Pool: "a", Update: &aks.PoolChange{Version: "1.35.0"}}}, reason: infrav1.AgentPoolUpgradingReason},
		"no downgrade": {wanted: Wanted{Replicas: 1, Version: "v1.33.0"}, pools: one},
		"a failed pool is resubmitted": {wanted: Wanted{Replicas: 1}, pools: []Pool{pool("a", 1, "x", 1, failed)},
			steps: []Step{{Pool: "a", Update: &aks.PoolChange{}}}, reason: infrav1.AgentPoolFailedReason},
		"a failed upgrade keeps its surge node": {wanted: Wanted{Replicas: 1},
			pools: []Pool{pool("a", 1, "x", 2, failed, func(p *Pool) { p.Nodes[0].Outdated = true })},
			steps: []Step{{Pool: "a", Update: &aks.PoolChange{}}}, reason: infrav1.AgentPoolFailedReason},
		"a newer image": {wanted: Wanted{Replicas: 1, MinimumNodeImage: "202511.07.0"}, pools: one, seen: Seen{LatestNodeImage: newImage},
			steps: []Step{{Pool: "a", UpgradeImage: true}}, reason: infrav1.AgentPoolUpgradingReason},
		"an image that is not on offer": {wanted: Wanted{Replicas: 1, MinimumNodeImage: "202601.01.0"}, pools: one,
			seen: Seen{LatestNodeImage: newImage}, reason: infrav1.NodeImageUnavailableReason},
	})
}

func TestReplacement(t *testing.T) {
	const replacing = infrav1.AgentPoolReplacingReason
	bounds := &infrav1.AKSAutoscaling{MinCount: 1, MaxCount: 9}
	successor := func(nodes int32, ifRefused ...Step) *Creation {
		creation := &Creation{Revision: 2, Predecessor: "a", PoolChange: aks.PoolChange{Settings: true, Count: &nodes, Version: version}}
		if len(ifRefused) > 0 {
			creation.IfRefused = &ifRefused[0]
		}
		return creation
	}
	deletePool := func(name string) []Step { return []Step{{Pool: name, DeletePool: true}} }
	old, next := pool("a", 1, "x", 2), pool("b", 2, "y", 2)
	check(t, map[string]decisionCase{
		"the old pool is left as it is, and its version kept": {wanted: Wanted{Shape: "y", Replicas: 3, Version: "v1.33.0"},
			pools: []Pool{pool("a", 1, "x", 2, drifted)}, create: successor(3, Step{Pool: "a", Update: count(3)}), reason: replacing},
		"an autoscaled pool is replaced at its live size": {wanted: Wanted{Shape: "y", Replicas: 5, Autoscaling: bounds},
			pools: []Pool{pool("a", 1, "x", 5, autoscaled)}, create: successor(5), reason: replacing},
		"which the new pool follows until it takes over": {wanted: Wanted{Shape: "y", Replicas: 3, Autoscaling: bounds},
			pools: []Pool{next, pool("a", 1, "x", 3, autoscaled)}, steps: []Step{{Pool: "b", Update: count(3)}}, reason: replacing},
		"no drain before the nodes are Ready": {wanted: Wanted{Shape: "y", Replicas: 2}, pools: []Pool{pool("b", 2, "y", 2, firstUnready), old}, reason: replacing},
		"then the old pool goes":              {wanted: Wanted{Shape: "y", Replicas: 2}, pools: []Pool{next, old}, steps: deletePool("a"), draining: "a", reason: replacing},
		"also without a template":             {wanted: Wanted{Replicas: 2}, pools: []Pool{next, old}, steps: deletePool("a"), draining: "a", reason: replacing},
		"a failed new pool leaves the old untouched": {wanted: Wanted{Shape: "y", Replicas: 2}, pools: []Pool{pool("b", 2, "y", 2, failed), old},
			steps: []Step{{Pool: "b", Update: &aks.PoolChange{}}}, reason: infrav1.AgentPoolFailedReason},
		"the old pool scales while the new one is refused": {wanted: Wanted{Shape: "y", Replicas: 1}, pools: []Pool{old},
			create: successor(1, Step{Pool: "a", DeleteMachines: []string{"a1"}}), reason: replacing},
		"a revert removes the new pool": {wanted: Wanted{Shape: "x", Replicas: 2}, pools: []Pool{next, old}, seen: Seen{Draining: "a"},
			steps: deletePool("b"), draining: "b", reason: replacing},
		"unless the old one's Machines are all being deleted": {wanted: Wanted{Shape: "x", Replicas: 1},
			pools: []Pool{next, pool("a", 1, "x", 1, firstDeleting)}, seen: Seen{Draining: "a"},
			steps: append(deletePool("a"), Step{Pool: "b", DeleteMachines: []string{"b1"}}), draining: "a", reason: replacing},
		"a second change drops the pool in between": {wanted: Wanted{Shape: "z", Replicas: 2}, pools: []Pool{next, old},
			steps: deletePool("b"), draining: "b", reason: replacing},
		"or finishes a drain that has begun": {wanted: Wanted{Shape: "z", Replicas: 2}, pools: []Pool{next, old}, seen: Seen{Draining: "a"},
			steps: deletePool("a"), draining: "a", reason: replacing},
		"the last System pool is not replaced by a User pool": {wanted: Wanted{Shape: "y", Replicas: 2, Mode: infrav1.AKSPoolModeUser},
			pools: []Pool{next, pool("a", 1, "x", 2, system)}, reason: infrav1.LastSystemPoolReason},
	})
}
