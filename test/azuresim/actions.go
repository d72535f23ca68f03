package azuresim

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// ActionName is something that Azure does unasked.
type ActionName string

// The actions that can be played.
const (
	// Autoscale sets an agent pool's count at once.
	Autoscale ActionName = "autoscale"
	// AutoUpgrade upgrades a cluster, and then its pools with surge nodes.
	AutoUpgrade ActionName = "auto-upgrade"
	// PublishNodeImage makes a newer node image available to a cluster's pools.
	PublishNodeImage ActionName = "publish-node-image"
	// SecurityPatch moves a cluster's pools to a patched copy of their image, as the SecurityPatch channel does.
	SecurityPatch ActionName = "security-patch"
	// AutoProvision adds a node that belongs to no agent pool, as node auto-provisioning does.
	AutoProvision ActionName = "auto-provision"
	// ReplaceNode puts a new AKS node in the place of one.
	ReplaceNode ActionName = "replace-node"
	// Evict takes back a spot VM or a spot AKS node.
	Evict ActionName = "evict"
)

// Action asks for one of Azure's own actions.
type Action struct {
	Action ActionName `json:"action"`
	// ID is a resource ID or a provider ID.
	ID      string `json:"id"`
	Count   int    `json:"count,omitempty"`
	Version string `json:"version,omitempty"`
	// Hold pauses an auto-upgrade once a surge node exists, until the faults with this ID are cleared.
	Hold string `json:"hold,omitempty"`
}

// Act plays an action. It is no ARM call, so it is not in the request log.
func (s *Simulator) Act(action Action) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := strings.TrimPrefix(action.ID, "azure://")
	cluster, pool, vm := s.findOfType(id, typeCluster), s.findOfType(id, typePool), s.findOfType(id, typeVM)
	owner, n := s.findNode(id)
	switch {
	case action.Action == Autoscale && pool != nil:
		return s.autoscale(pool, action.Count)
	case action.Action == AutoUpgrade && cluster != nil:
		return s.autoUpgrade(cluster, action)
	case action.Action == PublishNodeImage && cluster != nil:
		cluster.cluster.imageReleases++
	case action.Action == SecurityPatch && cluster != nil:
		s.securityPatch(cluster)
	case action.Action == AutoProvision && cluster != nil && cluster.body.is(provisioningPath, "Auto"):
		s.autoProvision(cluster)
	case action.Action == ReplaceNode && n != nil:
		s.removeNode(owner, n)
		s.addNodes(owner, len(owner.pool.nodes)+1)
	case action.Action == Evict && n != nil && isSpot(owner.body):
		s.removeNode(owner, n)
		owner.body.set(countPath, len(owner.pool.nodes))
		owner.touch()
	case action.Action == Evict && vm != nil && isSpotVM(vm.body):
		s.evict(vm)
	default:
		return fmt.Errorf("cannot %q %q: autoscale needs an agent pool, auto-upgrade, publish-node-image and security-patch a cluster, "+
			"auto-provision a cluster with node auto-provisioning, replace-node an AKS node, and evict a spot VM or node", action.Action, action.ID)
	}
	return nil
}

func (s *Simulator) findNode(id string) (pool *resource, found *node) {
	for _, pool := range s.ofType(parseAddress(id).subscription, typePool) {
		for _, n := range pool.pool.nodes {
			if strings.EqualFold(n.id, id) {
				return pool, n
			}
		}
	}
	return nil, nil
}

// autoscale also serves pools without AKS's autoscaler, for which it plays one that the user runs.
func (s *Simulator) autoscale(pool *resource, count int) error {
	if count < 0 || pool.body.is(powerPath, powerStopped) || pool.state() == stateCreating || pool.state() == stateDeleting {
		return errors.New("autoscale needs a running pool and a count of 0 or more")
	}
	pool.body.set(countPath, count)
	pool.touch()
	s.addNodes(pool, count)
	for _, n := range pool.pool.nodes[count:] {
		s.scaleDown(pool, n)
	}
	return nil
}

// https://learn.microsoft.com/azure/aks/auto-upgrade-node-os-image
func (s *Simulator) securityPatch(cluster *resource) {
	const suffix = "-2026.01.15"
	for _, pool := range s.poolsOf(cluster) {
		image := strings.TrimSuffix(pool.body.text(imagePath), suffix) + suffix
		pool.body.set(imagePath, image)
		pool.touch()
		for _, n := range pool.pool.nodes {
			n.image = image
			s.bootNode(pool, n)
		}
	}
}

// autoProvision boots a VM outside every scale set. It lasts as long as its cluster.
func (s *Simulator) autoProvision(cluster *resource) {
	cluster.cluster.provisioned++
	name := fmt.Sprintf("aks-default-%05d", cluster.cluster.provisioned)
	host := Host{
		ID: nodeGroupID(cluster) + "/providers/" + typeVM + "/" + name, ComputerName: name, Size: "Standard_D4s_v5",
		Location: cluster.location(), ClusterID: cluster.id, Version: cluster.cluster.running.String(),
		Labels: map[string]string{"karpenter.sh/nodepool": "default", "kubernetes.azure.com/mode": "user"},
	}
	s.tell(host.ID, func(g Guests) { g.Boot(host) })
}

var matchNothing = regexp.MustCompile(`^$`)

func (s *Simulator) autoUpgrade(cluster *resource, action Action) error {
	target, refused := resolveVersion(action.Version)
	if refused = firstRefusal(refused, s.supportOf(cluster.subscription, cluster.body).checkTarget(cluster.cluster.version, target), s.checkClusterIdle(cluster)); refused != nil {
		return refused
	}
	if cluster.body.is(powerPath, powerStopped) {
		return errors.New("a stopped cluster is not upgraded")
	}
	advance := func(body document, askedPath, currentPath string) {
		if !body.is(askedPath, target.alias()) {
			body.set(askedPath, target.String())
		}
		body.set(currentPath, target.String())
	}
	cluster.cluster.version = target
	advance(cluster.body, versionPath, "properties.currentKubernetesVersion")
	for _, pool := range s.poolsOf(cluster) {
		pool.pool.version = target
		advance(pool.body, poolVersionPath, "properties.currentOrchestratorVersion")
		pool.body.set(imagePath, latestNodeImage(cluster, pool.body))
		pool.setState(stateUpgrading)
	}
	var hold *activeFault
	if action.Hold != "" {
		hold = s.arm(Fault{ID: action.Hold, Path: matchNothing.String(), Effect: Hold})
		hold.filter.Path = matchNothing
	}
	s.start(cluster, s.clusterPlan(cluster, stateUpgrading, hold), nil)
	return nil
}
