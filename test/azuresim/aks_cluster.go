package azuresim

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"time"
)

const (
	clusterTime   = 2 * time.Minute
	versionPath   = "properties.kubernetesVersion"
	nodeGroupPath = "properties.nodeResourceGroup"
	profilesPath  = "properties.agentPoolProfiles"
)

type clusterState struct {
	// version is what was last accepted. running is what the API server runs.
	version, running version
	access           ClusterAccess
	imageReleases    int
	// provisioned counts the nodes that node auto-provisioning has made.
	provisioned int
}

func nodeGroupID(cluster *resource) string {
	return "/subscriptions/" + cluster.subscription + "/resourceGroups/" + cluster.body.text(nodeGroupPath)
}

func (c *call) showCluster(cluster *resource, body document) {
	body["type"] = "Microsoft.ContainerService/ManagedClusters"
	profiles := []document{}
	for _, pool := range c.poolsOf(cluster) {
		profile := c.render(pool).object("properties")
		profile["name"] = pool.name
		profiles = append(profiles, profile)
	}
	body.set(profilesPath, profiles)
	showFailure(cluster, body)
}

func (c *call) putCluster(cluster *resource, body document) response {
	status, profiles := putStatus(cluster), body.objects(profilesPath)
	body.remove(profilesPath)
	if cluster.body != nil {
		if refused := firstRefusal(c.checkClusterIdle(cluster), c.checkRunning(cluster)); refused != nil {
			return refused
		}
	}
	target, refused := c.prepareCluster(cluster, body)
	if refused != nil {
		return refused
	}
	// Pools are judged against the cluster as it will be.
	future := &resource{address: cluster.address, body: body, cluster: &clusterState{version: target, running: target}}
	if cluster.cluster != nil {
		future.cluster.imageReleases = cluster.cluster.imageReleases
	}
	changes, refused := c.prepareProfiles(cluster, future, profiles)
	if refused = firstRefusal(refused, c.checkPoolsFollow(cluster, future, changes), c.checkNodeProvisioning(cluster, body)); refused != nil {
		return refused
	}

	state := stateUpdating
	switch {
	case cluster.body == nil:
		state, cluster.cluster = stateCreating, &clusterState{}
	case cluster.cluster.version != target:
		state = stateUpgrading
	}
	cluster.cluster.version = target
	c.save(cluster, body)
	c.ensureNodeGroup(cluster)
	c.tagOutboundAddresses(cluster)
	for _, change := range changes {
		c.applyPoolChange(change)
	}
	c.begin(cluster, c.clusterPlan(cluster, state, nil))
	return c.present(status, cluster)
}

// prepareProfiles turns the pools inside a cluster's body into changes.
func (c *call) prepareProfiles(cluster, future *resource, profiles []document) ([]poolChange, *refusal) {
	creating := cluster.body == nil
	if refused := checkProfiles(profiles, creating); refused != nil {
		return nil, refused
	}
	var changes []poolChange
	for _, profile := range profiles {
		pool := c.find(cluster.id + "/agentPools/" + profile.text("name"))
		if pool == nil && !creating {
			return nil, badRequest(codeBadRequest, "A new agent pool '%s' was introduced. Add agent pools through the agent pool API.", profile.text("name"))
		}
		if pool == nil {
			pool = c.newResource(typePool, cluster.id, profile.text("name"))
		}
		profile.remove("name")
		if !creating && cluster.cluster.version != future.cluster.version {
			profile.setDefault("orchestratorVersion", future.body.text(versionPath))
		}
		change, refused := c.preparePool(future, pool, pool.identify(document{"properties": profile.clone()}), profile)
		if refused = firstRefusal(checkName(pool), refused); refused != nil {
			return nil, refused
		}
		if !creating && change.version != pool.pool.version && change.version != future.cluster.version {
			return nil, refuseMixedVersions()
		}
		changes = append(changes, change)
	}
	for _, pool := range c.poolsOf(cluster) {
		if !slices.ContainsFunc(changes, func(change poolChange) bool { return change.pool == pool }) {
			if refused := checkSkew(pool.name, pool.pool.version, future.cluster.version); refused != nil {
				return nil, refused
			}
		}
	}
	return changes, nil
}

// checkPoolsFollow refuses to upgrade the control plane alone where AKS upgrades only whole clusters.
// https://learn.microsoft.com/azure/aks/supported-kubernetes-versions, https://learn.microsoft.com/azure/aks/auto-upgrade-cluster
func (c *call) checkPoolsFollow(cluster, future *resource, changes []poolChange) *refusal {
	target := future.cluster.version
	whole := len(changes) == len(c.poolsOf(cluster)) && !slices.ContainsFunc(changes, func(change poolChange) bool { return change.version != target })
	channel := future.body.text("properties.autoUpgradeProfile.upgradeChannel")
	switch {
	case cluster.body == nil || cluster.cluster.version == target || whole:
	case !c.supportOf(c.subscription, future.body).covers(cluster.cluster.version):
		return badRequest(codeOperationNotAllowed, "Version %s is out of support, so the control plane cannot be upgraded without its pools.", cluster.cluster.version)
	case c.behaviour.AutoUpgradeNeedsPools && slices.Contains([]string{"patch", "stable", "rapid"}, channel):
		return refuseMixedVersions()
	}
	return nil
}

// checkNodeProvisioning guards the change of mode, in both directions.
// https://learn.microsoft.com/azure/aks/use-node-auto-provisioning
func (c *call) checkNodeProvisioning(cluster *resource, body document) *refusal {
	autoscaled := slices.ContainsFunc(c.poolsOf(cluster), func(pool *resource) bool { return pool.body.flag(autoscalingPath) })
	switch was, is := cluster.body.is(provisioningPath, "Auto"), body.is(provisioningPath, "Auto"); {
	case is && !was && autoscaled:
		return invalid("Node auto-provisioning cannot be enabled while a pool has the cluster autoscaler.")
	case was && !is && cluster.cluster.provisioned > 0:
		return invalid("Node auto-provisioning cannot be disabled while it has nodes.")
	}
	return nil
}

func checkProfiles(profiles []document, creating bool) *refusal {
	names, versioned, system := map[string]bool{}, 0, false
	for _, profile := range profiles {
		names[key(profile.text("name"))] = true
		system = system || profile.is("mode", modeSystem)
		if profile.has("orchestratorVersion") {
			versioned++
		}
	}
	switch {
	case creating && len(profiles) == 0:
		return invalid("Required parameter agentPoolProfiles is missing.")
	case creating && !system:
		return badRequest("MustDefineAtLeastOneSystemPool", "A cluster needs at least one pool with the mode System.")
	case len(names) < len(profiles):
		return badRequest("DuplicateAgentPoolName", "Agent pool names must be unique.")
	case !creating && versioned > 0 && versioned < len(profiles):
		return refuseMixedVersions()
	}
	return nil
}

func refuseMixedVersions() *refusal {
	return badRequest("NotAllAgentPoolOrchestratorVersionSpecifiedAndUnchanged",
		"In a cluster PUT, pool versions must be all unset or all set, each unchanged or that of the control plane.")
}

// ensureNodeGroup makes the group that AKS owns. It gets the cluster's tags.
func (s *Simulator) ensureNodeGroup(cluster *resource) {
	group := s.find(nodeGroupID(cluster))
	if group == nil {
		group = s.newResource(typeGroup, "/subscriptions/"+cluster.subscription, cluster.body.text(nodeGroupPath))
	}
	tags := cluster.body.object("tags").clone()
	tags["aks-managed-cluster-name"], tags["aks-managed-cluster-rg"] = cluster.name, cluster.group
	body := group.identify(document{"location": cluster.location(), "managedBy": cluster.id, "tags": tags})
	body.set(statePath, stateSucceeded)
	s.save(group, body)
}

// tagOutboundAddresses copies the cluster's tags to the public addresses that the user brings. Earlier copies stay.
// https://learn.microsoft.com/azure/aks/use-tags
func (s *Simulator) tagOutboundAddresses(cluster *resource) {
	for _, reference := range cluster.body.objects("properties.networkProfile.loadBalancerProfile.outboundIPs.publicIPs") {
		if address := s.findOfType(reference.text("id"), typePublicIP); address != nil {
			tags := address.body.object("tags").clone()
			maps.Copy(tags, cluster.body.object("tags"))
			address.body["tags"] = tags
			address.touch()
		}
	}
}

// clusterPlan runs the API server, then brings along every pool that is not Succeeded.
// surgeHold pauses it once a surge node exists.
func (s *Simulator) clusterPlan(cluster *resource, state string, surgeHold *activeFault) plan {
	for _, pool := range s.poolsOf(cluster) {
		pool.touch()
	}
	return plan{
		state: state,
		takes: clusterTime,
		work: func(op *operation) *refusal {
			if failure := op.runAPIServer(cluster); failure != nil {
				return failure
			}
			for _, pool := range s.poolsOf(cluster) {
				if pool.state() == stateSucceeded {
					continue
				}
				if failure := op.convergePool(pool, surgeHold); failure != nil {
					return failure
				}
				pool.setState(stateSucceeded)
			}
			return nil
		},
		ended: func(*refusal) { s.settlePools(cluster) },
	}
}

// settlePools gives the cluster's outcome to the pools that its operation had not finished.
func (s *Simulator) settlePools(cluster *resource) {
	for _, pool := range s.poolsOf(cluster) {
		if !slices.Contains([]string{stateSucceeded, stateFailed, stateCanceled}, pool.state()) {
			pool.setState(cluster.state())
			pool.failure = cluster.failure
		}
		pool.pool.surge = 0
		pool.touch()
	}
}

func (op *operation) runAPIServer(cluster *resource) *refusal {
	guest := GuestCluster{ID: cluster.id, Version: cluster.cluster.version.String()}
	if cluster.body.has("properties.aadProfile") {
		guest.AcceptsToken = op.sim.entra.acceptsAKSToken
	}
	var access ClusterAccess
	var err error
	if !op.wait(op.sim.tell(cluster.id, func(g Guests) { access, err = g.RunCluster(op.ctx, guest) })) {
		return errDisplaced
	}
	if err != nil {
		return refuse(http.StatusInternalServerError, "ControlPlaneProvisioningFailed", "The API server did not start: %v", err)
	}
	access.Server = cmp.Or(access.Server, op.sim.URL)
	cluster.cluster.access, cluster.cluster.running = access, cluster.cluster.version
	return nil
}

func (c *call) patchCluster(cluster *resource) response {
	if refused := firstRefusal(c.checkClusterIdle(cluster), c.checkRunning(cluster)); refused != nil {
		return refused
	}
	c.replaceTags(cluster)
	c.ensureNodeGroup(cluster)
	c.tagOutboundAddresses(cluster)
	c.begin(cluster, c.clusterPlan(cluster, stateUpdating, nil))
	return c.present(http.StatusOK, cluster)
}

func (c *call) stopCluster(cluster *resource) response {
	if refused := firstRefusal(c.checkClusterIdle(cluster), c.checkRunning(cluster)); refused != nil {
		return refused
	}
	if cluster.body.is(provisioningPath, "Auto") {
		return c.notAllowed("A cluster with node auto-provisioning cannot be stopped.")
	}
	for _, pool := range c.poolsOf(cluster) {
		pool.setState("Stopping")
	}
	return c.accept(cluster, plan{
		state: "Stopping",
		takes: clusterTime,
		work: func(op *operation) *refusal {
			for _, pool := range c.poolsOf(cluster) {
				if failure := op.dropNodes(pool, pool.pool.nodes); failure != nil {
					return failure
				}
			}
			if !op.wait(c.tell(cluster.id, func(g Guests) { g.StopCluster(cluster.id) })) {
				return errDisplaced
			}
			c.setPower(cluster, powerStopped)
			return nil
		},
		ended: func(*refusal) { c.settlePools(cluster) },
	})
}

func (c *call) startCluster(cluster *resource) response {
	if refused := c.checkClusterIdle(cluster); refused != nil {
		return refused
	}
	if !cluster.body.is(powerPath, powerStopped) && cluster.state() == stateSucceeded {
		return c.notAllowed("Managed cluster '" + cluster.name + "' is already running.")
	}
	// The power state turns Running long before the cluster is.
	c.setPower(cluster, powerRunning)
	for _, pool := range c.poolsOf(cluster) {
		pool.setState("Starting")
	}
	return c.accept(cluster, c.clusterPlan(cluster, "Starting", nil))
}

func (s *Simulator) setPower(cluster *resource, power string) {
	for _, r := range append(s.poolsOf(cluster), cluster) {
		r.body.set(powerPath, power)
	}
}

func (c *call) removeCluster(cluster *resource) response {
	if cluster.state() != stateDeleting {
		if refused := c.checkClusterIdle(cluster); refused != nil && c.behaviour.DeleteWaitsForOperations {
			return refused
		}
		cluster.operation.displace("AKSOperationPreemptedByDelete")
		for _, pool := range c.poolsOf(cluster) {
			pool.operation.displace("AKSOperationPreemptedByDelete")
			pool.setState(stateDeleting)
		}
	}
	return c.acceptDeletion(cluster, plan{
		takes: clusterTime,
		work: func(op *operation) *refusal {
			for _, pool := range c.poolsOf(cluster) {
				if c.behaviour.ClusterDeleteDrains && len(pool.pool.nodes) > 0 {
					_, _ = op.drainOnce(pool, pool.pool.nodes)
				}
			}
			if op.ctx.Err() != nil {
				return errDisplaced
			}
			return nil
		},
		ended: func(*refusal) { c.settlePools(cluster) },
	})
}

func (s *Simulator) clusterDestroyed(cluster *resource) {
	if group := s.find(nodeGroupID(cluster)); group != nil {
		s.destroy(group)
	}
	s.tell(cluster.id, func(g Guests) { g.DeleteCluster(cluster.id) })
}

// drainOnce asks the guests for one round of evictions.
func (op *operation) drainOnce(pool *resource, nodes []*node) (remaining []string, err error) {
	clusterID, names := op.sim.find(pool.parentID).id, make([]string, len(nodes))
	for i, n := range nodes {
		names[i] = n.name
	}
	op.unlocked(func() {
		ctx, cancel := context.WithTimeout(op.ctx, 30*time.Second)
		defer cancel()
		remaining, err = op.sim.options.Guests.Drain(ctx, clusterID, names)
	})
	return remaining, err
}
