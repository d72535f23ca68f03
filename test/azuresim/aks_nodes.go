package azuresim

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"time"
)

// How long AKS tries to drain, in Azure minutes.
const (
	deleteDrainMinutes  = 10
	upgradeDrainMinutes = 30
)

// node is one instance of a pool's scale set.
type node struct {
	id, name, zone string
	instance       int
	version        version
	image          string
}

// describe tells nothing of the node's state, as AKS does not.
func (n *node) describe(id string) document {
	address := fmt.Sprintf("127.224.%d.%d", n.instance/250, 4+n.instance%250)
	machine := document{"id": id, "name": n.name, "type": typePool + "/machines", "properties": document{
		"resourceId": n.id,
		"network":    document{"ipAddresses": []document{{"family": "IPv4", "ip": address}}},
	}}
	if n.zone != "" {
		machine["zones"] = []string{n.zone}
	}
	return machine
}

// addNodes boots nodes until the pool has so many.
func (s *Simulator) addNodes(pool *resource, count int) {
	scaleSet := fmt.Sprintf("aks-%s-%08d-vmss", pool.name, crc32.ChecksumIEEE([]byte(pool.id+pool.created.String()))%1e8)
	zones := pool.body.texts("properties.availabilityZones")
	for len(pool.pool.nodes) < count && len(pool.pool.deallocated) > 0 {
		n := pool.pool.deallocated[0]
		pool.pool.nodes, pool.pool.deallocated = append(pool.pool.nodes, n), pool.pool.deallocated[1:]
		s.bootNode(pool, n)
	}
	for len(pool.pool.nodes) < count {
		pool.pool.lastInstance++
		instance := pool.pool.lastInstance
		n := &node{
			id:       fmt.Sprintf("%s/providers/Microsoft.Compute/virtualMachineScaleSets/%s/virtualMachines/%d", nodeGroupID(s.find(pool.parentID)), scaleSet, instance),
			name:     fmt.Sprintf("%s%06s", scaleSet, strconv.FormatInt(int64(instance), 36)),
			instance: instance, version: pool.pool.version, image: pool.body.text(imagePath),
		}
		if len(zones) > 0 {
			n.zone = zones[(instance-1)%len(zones)]
		}
		pool.pool.nodes = append(pool.pool.nodes, n)
		s.bootNode(pool, n)
	}
}

func (s *Simulator) bootNode(pool *resource, n *node) {
	cluster := s.find(pool.parentID)
	labels := map[string]string{
		"agentpool":                               pool.name,
		"kubernetes.azure.com/agentpool":          pool.name,
		"kubernetes.azure.com/mode":               key(pool.body.text(modePath)),
		"kubernetes.azure.com/cluster":            labelValue(cluster.body.text(nodeGroupPath)),
		"kubernetes.azure.com/node-image-version": n.image,
		"kubernetes.io/os":                        key(pool.body.text("properties.osType")),
	}
	for name, value := range pool.body.object("properties.nodeLabels") {
		labels[name] = fmt.Sprint(value)
	}
	host := Host{
		ID: n.id, ComputerName: n.name, Size: pool.body.text("properties.vmSize"), Location: cluster.location(), Zone: n.zone,
		ClusterID: cluster.id, Version: n.version.String(), Labels: labels, Taints: pool.body.texts("properties.nodeTaints"),
	}
	s.tell(n.id, func(g Guests) { g.Boot(host) })
}

// labelValue cuts a group's name to what Kubernetes accepts.
func labelValue(groupName string) string {
	value := strings.NewReplacer("(", "", ")", "").Replace(groupName)
	return strings.Trim(value[:min(63, len(value))], "-_.")
}

func without(nodes []*node, n *node) []*node {
	return slices.DeleteFunc(slices.Clone(nodes), func(other *node) bool { return other == n })
}

func (s *Simulator) removeNode(pool *resource, n *node) {
	pool.pool.nodes, pool.pool.deallocated = without(pool.pool.nodes, n), without(pool.pool.deallocated, n)
	s.tell(n.id, func(g Guests) { g.Remove(n.id) })
}

// scaleDown ends a node that a lower count has no room for. A deallocated one stays as an unready Node.
// https://learn.microsoft.com/azure/aks/scale-down-mode
func (s *Simulator) scaleDown(pool *resource, n *node) {
	if !pool.body.is("properties.scaleDownMode", "Deallocate") || pool.pool.surge > 0 {
		s.removeNode(pool, n)
		return
	}
	pool.pool.nodes, pool.pool.deallocated = without(pool.pool.nodes, n), append(pool.pool.deallocated, n)
	s.tell(n.id, func(g Guests) { g.PowerOff(n.id) })
}

func (s *Simulator) removeNodes(pool *resource) {
	for _, n := range slices.Concat(pool.pool.nodes, pool.pool.deallocated) {
		s.removeNode(pool, n)
	}
}

// dropNodes removes nodes without a drain, and waits until they are gone.
func (op *operation) dropNodes(pool *resource, nodes []*node) *refusal {
	for _, n := range nodes {
		op.sim.removeNode(pool, n)
	}
	return op.waitForNodes(nodes)
}

func (op *operation) waitForNodes(nodes []*node) *refusal {
	for _, n := range nodes {
		if !op.waitForGuests(n.id) {
			return errDisplaced
		}
	}
	return nil
}

// convergePool makes a pool's nodes match its body.
func (op *operation) convergePool(pool *resource, surgeHold *activeFault) *refusal {
	s, count := op.sim, pool.body.number(countPath)
	if pool.body.is(powerPath, powerStopped) {
		return op.dropNodes(pool, pool.pool.nodes)
	}
	if failure := firstRefusal(s.checkNodeCapacity(pool), s.checkEgress(pool)); failure != nil && count > len(pool.pool.nodes) {
		return failure
	}
	for _, n := range pool.pool.nodes {
		s.bootNode(pool, n)
	}
	s.addNodes(pool, count)
	if failure := op.reimageOutdated(pool, surgeHold); failure != nil {
		return failure
	}
	behaviour, nodes := s.behaviours[pool.subscription], pool.pool.nodes
	extra := nodes[min(count, len(nodes)):]
	if behaviour.ScaleDownOldestFirst && pool.pool.surge == 0 {
		extra = nodes[:len(extra)]
	}
	if failure := op.drain(pool, extra, deleteDrainMinutes, "ScaleVMSSAgentPoolFailed"); failure == errDisplaced || (failure != nil && !behaviour.ScaleDownIgnoresPDBs) {
		return failure
	}
	for _, n := range extra {
		s.scaleDown(pool, n)
	}
	pool.pool.surge = 0
	return op.waitForNodes(slices.Concat(extra, pool.pool.nodes))
}

// reimageOutdated adds a surge node, then drains and reimages one node at a time. Each keeps its
// name. Spot pools neither surge nor drain, and a pool with maxUnavailable does not surge.
func (op *operation) reimageOutdated(pool *resource, surgeHold *activeFault) *refusal {
	s, image := op.sim, pool.body.text(imagePath)
	outdated := slices.DeleteFunc(slices.Clone(pool.pool.nodes), func(n *node) bool { return n.version == pool.pool.version && n.image == image })
	careful := !isSpot(pool.body)
	if len(outdated) > 0 && !isZero(pool.body.text(surgePath)) {
		pool.pool.surge = 1
		s.addNodes(pool, pool.body.number(countPath)+1)
		if !op.waitFor(surgeHold) || !op.sleep(time.Minute) {
			return errDisplaced
		}
	}
	minutes := cmp.Or(pool.body.number("properties.upgradeSettings.drainTimeoutInMinutes"), upgradeDrainMinutes)
	for _, n := range outdated {
		if careful {
			if failure := op.drain(pool, []*node{n}, minutes, "UpgradeFailed"); failure != nil {
				return failure
			}
		}
		n.version, n.image = pool.pool.version, image
		s.tell(n.id, func(g Guests) { g.Remove(n.id) })
		s.bootNode(pool, n)
		if !op.waitForGuests(n.id) || !op.sleep(15*time.Second) {
			return errDisplaced
		}
	}
	return nil
}

// drain evicts until no pod remains, or fails with code when its time is up.
func (op *operation) drain(pool *resource, nodes []*node, minutes int, code string) *refusal {
	minutes = cmp.Or(op.sim.behaviours[pool.subscription].DrainMinutes, minutes)
	deadline := time.Now().Add(op.sim.scaled(time.Duration(minutes) * time.Minute))
	for len(nodes) > 0 {
		remaining, err := op.drainOnce(pool, nodes)
		switch late := time.Now().After(deadline); {
		case op.ctx.Err() != nil:
			return errDisplaced
		case err == nil && len(remaining) == 0:
			return nil
		case late && err != nil:
			return conflict(code, `Drain of agent pool %s failed. Code="PodDrainFailure" Message="%v"`, pool.name, err)
		case late:
			return conflict(code, `Drain of agent pool %s failed. Code="PodDrainFailure" Message="Evicting pods %s failed with Too Many Requests. `+
				`This is often caused by a restrictive Pod Disruption Budget (PDB) policy."`, pool.name, strings.Join(remaining, ", "))
		case !op.sleep(30 * time.Second):
			return errDisplaced
		}
	}
	return nil
}
