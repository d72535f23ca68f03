package agentpool

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// model is an Azure in which each planned step takes effect at once, and new nodes turn Ready a step later.
type model struct {
	Seen
	serial int
}

func (m *model) resize(p *Pool, count int32) {
	for p.Count = count; len(p.Nodes) < int(count); m.serial++ {
		p.Nodes = append(p.Nodes, Node{Name: fmt.Sprint(p.Name, "-", m.serial)})
	}
}

func (m *model) step(t *rapid.T, wanted Wanted) Plan {
	plan := Decide(wanted, m.Seen)
	m.Draining = plan.Draining
	for _, step := range plan.Steps {
		i := slices.IndexFunc(m.Pools, func(p Pool) bool { return p.Name == step.Pool })
		p := &m.Pools[i]
		if step.DeletePool {
			keep := m.Pools[1-i]
			require.True(t, keep.ready() >= wanted.Replicas || p.ready() == 0, "a pool in use was drained before there was room")
			m.Pools = slices.Delete(m.Pools, i, i+1)
			continue
		}
		for n := range p.Nodes {
			p.Nodes[n].Deleting = p.Nodes[n].Deleting || slices.Contains(step.DeleteMachines, p.Nodes[n].Name)
		}
		if len(step.Drain) > 0 {
			p.Nodes = slices.DeleteFunc(p.Nodes, func(n Node) bool { return slices.Contains(step.Drain, n.Name) })
			p.Count -= int32(len(step.Drain))
			require.False(t, p.System && len(p.Nodes) == 0, "a System pool lost its last node")
		} else if step.Update != nil && step.Update.Count != nil {
			require.GreaterOrEqual(t, int(*step.Update.Count), len(p.Nodes), "a count was sent that lets Azure pick nodes")
			m.resize(p, *step.Update.Count)
		}
	}
	if create := plan.Create; create != nil {
		m.serial++
		made := pool(fmt.Sprint("p", m.serial), create.Revision, wanted.Shape, 0)
		made.System = wanted.Mode == infrav1.AKSPoolModeSystem
		m.resize(&made, *create.Count)
		m.Pools = slices.Insert(m.Pools, 0, made)
	}
	require.LessOrEqual(t, len(m.Pools), 2)
	return plan
}

func (m *model) boot() {
	for _, p := range m.Pools {
		for n := range p.Nodes {
			p.Nodes[n].Ready = true
		}
	}
}

func TestAnyRunOfEditsConvergesSafely(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		m := &model{Seen: Seen{ControlPlaneVersion: version}}
		wanted, least := Wanted{Shape: "x", Replicas: 2}, int32(0)
		if rapid.Bool().Draw(t, "system") {
			wanted.Mode, least = infrav1.AKSPoolModeSystem, 1
		}
		t.Repeat(map[string]func(*rapid.T){
			"reshape": func(t *rapid.T) { wanted.Shape = rapid.SampledFrom([]string{"x", "y", "z", ""}).Draw(t, "shape") },
			"scale":   func(t *rapid.T) { wanted.Replicas = rapid.Int32Range(least, 4).Draw(t, "replicas") },
			"boot":    func(*rapid.T) { m.boot() },
			"step":    func(t *rapid.T) { m.step(t, wanted) },
			"delete a Machine": func(t *rapid.T) {
				for _, p := range m.Pools {
					if n := rapid.IntRange(0, 5).Draw(t, "node"); n < len(p.Nodes) {
						p.Nodes[n].Deleting = true
					}
				}
			},
		})

		wanted.Shape = cmp.Or(wanted.Shape, "x")
		for range 20 {
			m.step(t, wanted)
			m.boot()
		}
		plan := m.step(t, wanted)
		require.Equal(t, Plan{Keep: m.Pools[0].Name}, plan)
		require.Equal(t, wanted.Shape, m.Pools[0].Shape)
		require.Len(t, m.Pools[0].Nodes, int(wanted.Replicas))
	})
}
