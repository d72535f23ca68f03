package azuresim

import (
	"slices"
	"strconv"
	"strings"
)

const (
	maxPools   = 100
	modeSystem = "System"
	modePath   = "properties.mode"
	countPath  = "properties.count"
	imagePath  = "properties.nodeImageVersion"
)

type poolState struct {
	// version is what was last accepted. Each node knows what it runs.
	version version
	nodes   []*node
	// deallocated are the nodes that a scale-down has stopped. They are the first to come back.
	deallocated []*node
	// lastInstance is never reused.
	lastInstance int
	// surge is the number of extra nodes that a running upgrade has.
	surge int
	// ignoresPDBs is what the running deletion was asked.
	ignoresPDBs bool
}

// poolChange is a checked PUT that has not been applied.
type poolChange struct {
	pool    *resource
	body    document
	version version
}

func (c *call) showPool(pool *resource, body document) {
	showFailure(pool, body)
	switch {
	case pool.body.is(powerPath, powerStopped) && !c.behaviour.StoppedPoolsKeepCount:
		body.set(countPath, 0)
	case !c.behaviour.CountOmitsSurge:
		body.set(countPath, body.number(countPath)+pool.pool.surge)
	}
}

// checkPoolWritable lets other pools' operations run alongside.
func (c *call) checkPoolWritable(pool *resource) *refusal {
	cluster := c.find(pool.parentID)
	if refused := firstRefusal(checkIdle(cluster, pool), c.checkRunning(cluster)); refused != nil {
		return refused
	}
	if cluster.cluster.access.Server == "" {
		return badRequest("ControlPlaneNotFound", "The control plane of '%s' is not provisioned.", cluster.name)
	}
	return nil
}

func (c *call) putPool(pool *resource, body document) response {
	if refused := c.checkPoolWritable(pool); refused != nil {
		return refused
	}
	status := putStatus(pool)
	change, refused := c.preparePool(c.find(pool.parentID), pool, body, c.sent.object("properties"))
	if refused != nil {
		return refused
	}
	if refused := c.setPoolPower(change); refused != nil {
		return refused
	}
	c.begin(pool, poolPlan(pool, c.applyPoolChange(change)))
	return c.present(status, pool)
}

// setPoolPower stops a User pool, or starts it again with the count that it had.
// https://learn.microsoft.com/azure/aks/start-stop-nodepools
func (c *call) setPoolPower(change poolChange) *refusal {
	stopped := change.pool.body.is(powerPath, powerStopped)
	if stopped {
		change.body.set(countPath, change.pool.body.number(countPath))
	}
	switch {
	case change.pool.body == nil, c.sent.is(powerPath, powerRunning), !stopped && !c.sent.is(powerPath, powerStopped):
	case change.body.is(modePath, modeSystem):
		return c.notAllowed("System pool '" + change.pool.name + "' cannot be stopped.")
	default:
		change.body.set(powerPath, powerStopped)
	}
	return nil
}

// applyPoolChange saves a change and returns the state that the pool is now in.
func (s *Simulator) applyPoolChange(change poolChange) string {
	pool, state := change.pool, stateUpdating
	switch {
	case pool.body == nil:
		state, pool.pool = stateCreating, &poolState{}
	case pool.pool.version != change.version:
		state = stateUpgrading
	case pool.body.number(countPath) != change.body.number(countPath):
		state = "Scaling"
	}
	pool.pool.version = change.version
	s.save(pool, change.body)
	pool.setState(state)
	return state
}

func poolPlan(pool *resource, state string) plan {
	return plan{
		state: state,
		work:  func(op *operation) *refusal { return op.convergePool(pool, nil) },
		ended: func(*refusal) { pool.pool.surge = 0 },
	}
}

func (c *call) checkNotLastSystemPool(pool *resource) *refusal {
	another := slices.ContainsFunc(c.children(pool.parentID, typePool), func(other *resource) bool {
		return other != pool && other.body.is(modePath, modeSystem) && other.state() != stateDeleting
	})
	if pool.body.is(modePath, modeSystem) && !another {
		return c.notAllowed("There has to be at least one system agent pool, and '" + pool.name + "' is the last.")
	}
	return nil
}

func (c *call) removePool(pool *resource) response {
	cluster := c.find(pool.parentID)
	if refused := firstRefusal(checkIdle(cluster), c.checkRunning(cluster), c.checkNotLastSystemPool(pool)); refused != nil {
		return refused
	}
	ignoresPDBs, _ := strconv.ParseBool(c.query.Get("ignore-pod-disruption-budget"))
	if deleting := pool.state() == stateDeleting; !deleting || ignoresPDBs != pool.pool.ignoresPDBs {
		if refused := checkIdle(pool); refused != nil && c.behaviour.DeleteWaitsForOperations {
			return refused
		}
		pool.operation.displace("AKSOperationPreemptedByDelete")
	}
	pool.pool.ignoresPDBs = ignoresPDBs
	return c.acceptDeletion(pool, plan{
		work: func(op *operation) *refusal {
			if !ignoresPDBs {
				if failure := op.drain(pool, pool.pool.nodes, deleteDrainMinutes, "DeleteVMSSAgentPoolFailed"); failure != nil {
					return failure
				}
			}
			return op.dropNodes(pool, pool.pool.nodes)
		},
		ended: func(failure *refusal) {
			if failure != nil && c.behaviour.BlockedDeleteLeavesSucceeded {
				pool.setState(stateSucceeded)
			}
		},
	})
}

// deleteMachines neither cordons nor drains.
func (c *call) deleteMachines(pool *resource) response {
	if refused := c.checkPoolWritable(pool); refused != nil {
		return refused
	}
	names := c.sent.texts("machineNames")
	var doomed []*node
	for _, name := range names {
		n := c.machine(pool, name)
		if n == nil && !c.behaviour.IgnoreUnknownMachines {
			return invalid("Machine '%s' was not found in agent pool '%s'.", name, pool.name)
		}
		if n != nil && !slices.Contains(doomed, n) {
			doomed = append(doomed, n)
		}
	}
	switch {
	case len(names) == 0:
		return invalid("machineNames needs at least one name.")
	case pool.body.is(modePath, modeSystem) && len(doomed) == len(pool.pool.nodes):
		return c.notAllowed("System pool '" + pool.name + "' must keep at least one node.")
	}
	return c.accept(pool, plan{state: "DeletingMachines", work: func(op *operation) *refusal {
		if failure := op.dropNodes(pool, doomed); failure != nil {
			return failure
		}
		if c.behaviour.DeleteMachinesKeepsCount {
			c.addNodes(pool, pool.body.number(countPath))
		} else {
			pool.body.set(countPath, len(pool.pool.nodes))
		}
		return nil
	}})
}

func (c *call) upgradeNodeImage(pool *resource) response {
	if refused := c.checkPoolWritable(pool); refused != nil {
		return refused
	}
	pool.body.set(imagePath, latestNodeImage(c.find(pool.parentID), pool.body))
	accepted := c.accept(pool, poolPlan(pool, "UpgradingNodeImageVersion"))
	accepted.body = c.render(pool)
	return accepted
}

// machines are the nodes that the machines API knows.
func (c *call) machines(pool *resource) []*node {
	if c.behaviour.ListDeallocatedMachines {
		return slices.Concat(pool.pool.nodes, pool.pool.deallocated)
	}
	return pool.pool.nodes
}

func (c *call) machine(pool *resource, name string) *node {
	for _, n := range c.machines(pool) {
		if strings.EqualFold(n.name, name) {
			return n
		}
	}
	return nil
}

func (c *call) listMachines(pool *resource) response {
	return pageOf(c, c.machines(pool), func(n *node) string { return n.name }, func(n *node) document {
		return n.describe(pool.id + "/machines/" + n.name)
	})
}

func (c *call) getMachine(pool *resource) response {
	n := c.machine(pool, c.name)
	if n == nil {
		return c.missing(c.id)
	}
	// AKS repeats the name in the ID of a single machine.
	return ok(n.describe(pool.id + "/machines/" + n.name + "/" + n.name))
}
