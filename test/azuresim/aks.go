package azuresim

import (
	"net/http"
	"regexp"
	"strings"
	"time"
)

const (
	providerAKS     = "microsoft.containerservice"
	typeCluster     = "Microsoft.ContainerService/managedClusters"
	typePool        = typeCluster + "/agentPools"
	typeMaintenance = typeCluster + "/maintenanceConfigurations"

	stateUpgrading = "Upgrading"
	powerPath      = "properties.powerState.code"
	powerRunning   = "Running"
	powerStopped   = "Stopped"
)

func aksKinds() []*kind {
	etag := func(c *call, r *resource) string {
		if c.behaviour.AKSOmitsETags {
			return ""
		}
		return r.etag
	}
	return []*kind{
		{
			name: typeCluster, names: regexp.MustCompile(`^[a-zA-Z0-9]([-\w]{0,61}[a-zA-Z0-9])?$`), longRunning: true,
			etag: etag, etagPath: "eTag", show: (*call).showCluster, destroyed: (*Simulator).clusterDestroyed,
			put: (*call).putCluster, patch: (*call).patchCluster, remove: (*call).removeCluster,
		},
		{
			name: typePool, names: regexp.MustCompile(`^[a-z][a-z0-9]{0,11}$`), longRunning: true, proxy: true,
			etag: etag, etagPath: "properties.eTag", show: (*call).showPool, destroyed: (*Simulator).removeNodes,
			put: (*call).putPool, remove: (*call).removePool,
		},
		{
			name: typeMaintenance, names: regexp.MustCompile(`^(default|aksManagedAutoUpgradeSchedule|aksManagedNodeOSUpgradeSchedule)$`), proxy: true,
			put: (*call).putMaintenance, remove: (*call).removeMaintenance,
		},
	}
}

func (s *Simulator) addAKSRoutes() {
	operation, reads := route{longRunning: true}, route{reads: true}
	s.on(http.MethodGet, "Microsoft.ContainerService/locations/kubernetesVersions", route{serve: (*call).listVersions})

	s.onSubject(http.MethodPost, typeCluster+"/listClusterAdminCredential", reads, (*call).adminCredentials)
	s.onSubject(http.MethodPost, typeCluster+"/listClusterUserCredential", reads, (*call).userCredentials)
	s.onSubject(http.MethodPost, typeCluster+"/stop", operation, (*call).stopCluster)
	s.onSubject(http.MethodPost, typeCluster+"/start", operation, (*call).startCluster)
	s.onSubject(http.MethodPost, typeCluster+"/abort", route{}, (*call).abort)
	s.onSubject(http.MethodGet, typeCluster+"/upgradeProfiles/*", route{}, (*call).clusterUpgrades)
	s.onSubject(http.MethodGet, typeCluster+"/availableAgentPoolVersions", route{}, (*call).poolVersions)

	s.onSubject(http.MethodPost, typePool+"/deleteMachines", operation, (*call).deleteMachines)
	s.onSubject(http.MethodPost, typePool+"/upgradeNodeImageVersion", operation, (*call).upgradeNodeImage)
	s.onSubject(http.MethodPost, typePool+"/abort", route{}, (*call).abort)
	s.onSubject(http.MethodGet, typePool+"/upgradeProfiles/*", route{}, (*call).poolUpgrades)
	s.onSubject(http.MethodGet, typePool+"/machines", route{}, (*call).listMachines)
	s.onSubject(http.MethodGet, typePool+"/machines/*", route{}, (*call).getMachine)
}

func (s *Simulator) poolsOf(cluster *resource) []*resource { return s.children(cluster.id, typePool) }

// checkIdle refuses while any of the resources has an operation.
func checkIdle(resources ...*resource) *refusal {
	for _, r := range resources {
		if r.operation != nil {
			return conflict(codeOperationNotAllowed, "Operation is not allowed because there's an in progress operation (%s) on %s '%s'. Wait for it to finish.",
				r.state(), r.kind.name, r.name)
		}
	}
	return nil
}

// checkClusterIdle guards a cluster operation, which any pool's operation blocks.
func (s *Simulator) checkClusterIdle(cluster *resource) *refusal {
	return checkIdle(append([]*resource{cluster}, s.poolsOf(cluster)...)...)
}

func (c *call) checkRunning(cluster *resource) *refusal {
	if cluster.body.is(powerPath, powerStopped) {
		return c.notAllowed("Managed cluster '" + cluster.name + "' is stopped. Only start and delete are allowed.")
	}
	return nil
}

// notAllowed is a lasting refusal that shares its code with "busy".
func (c *call) notAllowed(message string) *refusal {
	if c.behaviour.AKSRefusalsConflict {
		return conflict(codeOperationNotAllowed, "%s", message)
	}
	return badRequest(codeOperationNotAllowed, "%s", message)
}

// inheritOmitted gives a PUT what AKS keeps when it is left out. sent still has its nulls.
func (c *call) inheritOmitted(body, sent, old document, alwaysKept ...string) {
	body.inherit(old, alwaysKept...)
	if c.behaviour.ResetOmittedFields {
		return
	}
	for name := range old.object("properties") {
		if _, mentioned := sent[name]; !mentioned {
			body.inherit(old, "properties."+name)
		}
	}
}

// showFailure explains a state of Failed to whoever reads the resource.
func showFailure(r *resource, body document) {
	if r.state() == stateFailed && r.failure != nil {
		body.set("properties.status.provisioningError", r.failure.describe())
	}
}

func refuseChange(path string) *refusal {
	if path == "" {
		return nil
	}
	return badRequest(codePropertyFixed, "Changing property '%s' is not allowed.", path)
}

// abort cancels the running operation and rolls nothing back.
func (c *call) abort(r *resource) response {
	if r.operation == nil {
		return conflict(codeOperationNotAllowed, "'%s' has no running operation to abort.", r.name)
	}
	r.operation.displace("OperationAborted")
	aborting := c.start(r, plan{state: "Canceling", takes: 30 * time.Second, ended: func(*refusal) { r.setState(stateCanceled) }}, nil)
	c.announce(aborting)
	return reply{status: http.StatusAccepted}
}

func (c *call) checkMaintainable(configuration *resource) *refusal {
	cluster := c.find(configuration.parentID)
	if cluster.state() == stateDeleting {
		return checkIdle(cluster)
	}
	return c.checkRunning(cluster)
}

func (c *call) putMaintenance(r *resource, body document) response {
	if refused := firstRefusal(c.checkMaintainable(r), checkMaintenanceWindow(r.name, body)); refused != nil {
		return refused
	}
	if window := body.object("properties.maintenanceWindow"); window != nil {
		window.fill(document{"utcOffset": "+00:00", "startDate": time.Now().UTC().Format(time.DateOnly)})
		window.removeEmpty("notAllowedDates")
	}
	c.save(r, body)
	return c.present(http.StatusOK, r)
}

func checkMaintenanceWindow(name string, body document) *refusal {
	window := body.object("properties.maintenanceWindow")
	_, timeErr := time.Parse("15:04", window.text("startTime"))
	switch {
	case window == nil && strings.EqualFold(name, "default") && body.has("properties.timeInWeek"):
		return nil
	case len(window.object("schedule")) != 1:
		return invalid("maintenanceWindow.schedule needs exactly one of daily, weekly, absoluteMonthly and relativeMonthly.")
	case window.number("durationHours") < 4 || window.number("durationHours") > 24:
		return invalid("maintenanceWindow.durationHours must be from 4 to 24.")
	case timeErr != nil:
		return invalid("maintenanceWindow.startTime must have the form HH:MM.")
	}
	return nil
}

func (c *call) removeMaintenance(r *resource) response {
	if refused := c.checkMaintainable(r); refused != nil {
		return refused
	}
	c.destroy(r)
	return ok(nil)
}
