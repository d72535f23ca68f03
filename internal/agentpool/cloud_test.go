package agentpool

import (
	"fmt"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/capstan-provider/capstan/internal/azure/aks"
)

// cloud is an Azure whose operations, boots and drains each end when a test says so. It plays the controller's acting too.
type cloud struct {
	t require.TestingT
	Wanted
	Seen
	// operations has the rest of each pool's running operation.
	operations map[string]func(*Pool)
	// drained names the nodes that have no pods left.
	drained []string
	// refills is the answer to the deletion of named nodes that keeps the count.
	refills bool
	serial  int
}

// newCloud has one settled pool of the wanted shape.
func newCloud(t require.TestingT, wanted Wanted, edits ...func(*Pool)) *cloud {
	return &cloud{t: t, Wanted: wanted, operations: map[string]func(*Pool){},
		Seen: Seen{ControlPlaneVersion: version, Pools: []Pool{pool("a", 1, wanted.Shape, wanted.Replicas, edits...)}}}
}

func (c *cloud) pool(name string) *Pool {
	return &c.Pools[slices.IndexFunc(c.Pools, func(p Pool) bool { return p.Name == name })]
}

// store is the part of a pass that comes before any step, and all that is left of one whose manager dies then.
func (c *cloud) store() Plan {
	plan := Decide(c.Wanted, c.Seen)
	if plan.Replicas != nil {
		c.Replicas = *plan.Replicas
	}
	c.Batches, c.Draining = plan.Batches, plan.Draining
	return plan
}

func (c *cloud) pass() Plan {
	plan := c.store()
	for _, step := range plan.Steps {
		c.take(c.pool(step.Pool), step)
	}
	if create := plan.Create; create != nil {
		c.serial++
		made := pool(fmt.Sprint("p", c.serial), create.Revision, c.Shape, 0)
		predecessor := c.pool(create.Predecessor)
		made.System, made.Autoscaling = predecessor.System, predecessor.Autoscaling
		c.Pools = slices.Insert(c.Pools, 0, made)
		c.put(&c.Pools[0], create.PoolChange)
	}
	require.LessOrEqual(c.t, len(c.Pools), 2)
	return plan
}

func (c *cloud) take(p *Pool, step Step) {
	if step.DeletePool {
		c.deletePool(p)
		return
	}
	for i := range p.Nodes {
		p.Nodes[i].Deleting = p.Nodes[i].Deleting || slices.Contains(step.DeleteMachines, p.Nodes[i].Name)
	}
	done := slices.DeleteFunc(slices.Clone(step.Drain), func(name string) bool { return !slices.Contains(c.drained, name) })
	switch {
	case len(done) > 0 && !p.Busy:
		c.start(p, func(p *Pool) {
			p.Nodes = slices.DeleteFunc(p.Nodes, func(n Node) bool { return slices.Contains(done, n.Name) })
			require.False(c.t, p.System && len(p.Nodes) == 0, "a System pool lost its last node")
			if p.Refilled = c.refills; !c.refills {
				p.Count -= int32(len(done))
			}
			c.fill(p)
		})
	case step.Update != nil:
		c.put(p, *step.Update)
	}
}

func (c *cloud) deletePool(p *Pool) {
	switch {
	case p.Busy:
	case p.Autoscaling != nil && len(p.Nodes) > 0:
		c.put(p, aks.PoolChange{StopAutoscaler: true})
	case p.count(func(n Node) bool { return !slices.Contains(c.drained, n.Name) }) > 0:
	case p.remaining() > 0:
		for i := range p.Nodes {
			p.Nodes[i].Deleting = true
		}
	default:
		p.Deleting = true
		c.start(p, nil)
	}
}

func (c *cloud) put(p *Pool, change aks.PoolChange) {
	if change.StopAutoscaler || change.Autoscaling != nil {
		p.Autoscaling = change.Autoscaling
	}
	if change.Count != nil {
		require.True(c.t, p.Refilled || int(*change.Count) >= len(p.Nodes), "a count was sent that lets Azure pick nodes")
		p.Count, p.Refilled = *change.Count, false
	}
	c.start(p, c.fill)
}

func (c *cloud) start(p *Pool, rest func(*Pool)) {
	require.False(c.t, p.Busy, "a write went to a busy pool")
	p.Busy, p.State, c.operations[p.Name] = true, "Updating", rest
}

// fill gives a pool the nodes that its count says.
func (c *cloud) fill(p *Pool) {
	for ; len(p.Nodes) < int(p.Count); c.serial++ {
		p.Nodes = append(p.Nodes, Node{Name: fmt.Sprint(p.Name, "-", c.serial)})
	}
	p.Nodes = p.Nodes[:p.Count]
}

// finish ends a pool's operation, if it has one. One that fails has had no effect on the nodes.
func (c *cloud) finish(name string, fails bool) {
	switch p := c.pool(name); {
	case !p.Busy:
	case p.Deleting:
		c.Pools = slices.DeleteFunc(c.Pools, func(p Pool) bool { return p.Name == name })
	case fails:
		p.Busy = false
		failed(p)
	default:
		p.Busy, p.State, p.Failure = false, "Succeeded", ""
		c.operations[name](p)
	}
}

// advance boots the chosen nodes, and ends their drains if those have begun.
func (c *cloud) advance(chosen func() bool) {
	for _, p := range c.Pools {
		for i, node := range p.Nodes {
			if chosen() {
				p.Nodes[i].Ready = true
				if node.Deleting || p.Name == c.Draining {
					c.drained = append(c.drained, node.Name)
				}
			}
		}
	}
}

// proceed lets all that has been started succeed.
func (c *cloud) proceed() {
	for _, p := range slices.Clone(c.Pools) {
		c.finish(p.Name, false)
	}
	c.advance(func() bool { return true })
}

// tally counts the Ready nodes that are not cordoned, and all that Azure has or has been asked for.
func (c *cloud) tally() (serving, total int32) {
	for _, p := range c.Pools {
		if p.Name != c.Draining {
			serving += p.ready()
		}
		total += max(p.Count, int32(len(p.Nodes)))
	}
	return serving, total
}
