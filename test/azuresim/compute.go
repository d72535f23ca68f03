package azuresim

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

const (
	providerCompute     = "microsoft.compute"
	typeVM              = "Microsoft.Compute/virtualMachines"
	typeDisk            = "Microsoft.Compute/disks"
	typeAvailabilitySet = "Microsoft.Compute/availabilitySets"

	faultDomainsPath  = "properties.platformFaultDomainCount"
	updateDomainsPath = "properties.platformUpdateDomainCount"
	setPath           = "properties.availabilitySet.id"
	maxVMsInSet       = 200
)

func computeKinds() []*kind {
	return []*kind{
		{
			name: typeVM, names: regexp.MustCompile(`^[a-zA-Z0-9]([-\w.]{0,62}\w)?$`), longRunning: true,
			etag: func(_ *call, vm *resource) string { return strconv.Quote(vm.etag) },
			put:  (*call).putVM, patch: (*call).patchVM, remove: (*call).removeVM, show: (*call).showVM, destroyed: (*Simulator).vmDestroyed,
		},
		{name: typeDisk, names: networkNames, longRunning: true, put: (*call).putDisk, remove: (*call).removeDisk, show: (*call).showDisk},
		{name: typeAvailabilitySet, names: networkNames, put: (*call).putSet, remove: (*call).removeSet, show: (*call).showSet},
	}
}

func (s *Simulator) addComputeRoutes() {
	operation := route{longRunning: true}
	s.on(http.MethodGet, "Microsoft.Compute/skus", route{serve: (*call).listSKUs})
	s.on(http.MethodGet, typeVM, route{serve: (*call).listVMs})
	s.onSubject(http.MethodGet, typeVM+"/instanceView", route{}, func(_ *call, vm *resource) response { return ok(instanceView(vm, true)) })
	s.onSubject(http.MethodPost, typeVM+"/retrieveBootDiagnosticsData", route{reads: true}, (*call).bootDiagnostics)
	s.onSubject(http.MethodPost, typeVM+"/powerOff", operation, powerAction("stopping", "stopped"))
	s.onSubject(http.MethodPost, typeVM+"/deallocate", operation, powerAction("deallocating", vmDeallocated))
	s.onSubject(http.MethodPost, typeVM+"/start", operation, powerAction("starting", vmRunning))
	s.onSubject(http.MethodPost, typeVM+"/restart", operation, powerAction("starting", vmRunning))
	s.onSubject(http.MethodPost, typeVM+"/simulateEviction", route{}, (*call).simulateEviction)
}

// refuseForSet has a status that no public source gives.
func (c *call) refuseForSet(likely *refusal) *refusal {
	if c.behaviour.ComputeRefusalsBadRequest {
		likely.status = http.StatusBadRequest
	}
	return likely
}

// putSet answers 200 even for a new set, which has no provisioning state.
func (c *call) putSet(set *resource, body document) response {
	body.remove("properties.virtualMachines")
	body.setDefault("sku.name", "Classic")
	if set.body != nil {
		if changed := body.keepFixed(set.body, faultDomainsPath, updateDomainsPath); changed != "" {
			return conflict(codePropertyFixed, "Changing property '%s' is not allowed.", changed)
		}
	}
	most := 3
	if body.is("sku.name", "Aligned") {
		most = regionNamed(body.text("location")).faultDomains
	}
	body.setDefault(faultDomainsPath, 3)
	body.setDefault(updateDomainsPath, 5)
	if count := body.number(faultDomainsPath); count < 1 || count > most {
		return invalid("The specified fault domain count %d must fall in the range 1 to %d.", count, most)
	}
	if count := body.number(updateDomainsPath); count < 1 || count > 20 {
		return invalid("The specified update domain count %d must fall in the range 1 to 20.", count)
	}
	c.save(set, body)
	return ok(body)
}

// showSet lists the members, which a subscription-wide list gives only when asked to.
func (c *call) showSet(set *resource, body document) {
	if c.group == "" && !strings.Contains(c.query.Get("$expand"), "virtualMachines") {
		return
	}
	members := c.usersOf(set.id, typeVM)
	for i, id := range members {
		members[i] = withUpperName(id)
	}
	body.set("properties.virtualMachines", links(members))
}

func (c *call) removeSet(set *resource) response {
	if members := c.usersOf(set.id, typeVM); len(members) > 0 {
		return c.refuseForSet(conflict(codeOperationNotAllowed, "Availability Set '%s' cannot be deleted while it contains VMs.", set.name))
	}
	c.destroy(set)
	return ok(nil)
}

func (c *call) checkJoinsSet(vm *resource, body document) *refusal {
	id := body.text(setPath)
	set := c.findOfType(id, typeAvailabilitySet)
	switch {
	case id == "":
		return nil
	case len(body.texts("zones")) > 0:
		return badRequest(codeBadRequest, "A virtual machine cannot have both an availability set and a zone.")
	case isSpotVM(body):
		return badRequest("AzureSpotVMNotSupportedInAvailabilitySet", "Azure Spot virtual machines are not supported in availability sets.")
	case set == nil || set.location() != body.text("location"):
		return c.refuseForSet(refuse(http.StatusNotFound, codeNotFound, "The Availability Set '%s' cannot be found.", id))
	case !strings.EqualFold(set.group, vm.group):
		return invalid("Availability Set '%s' is not in the resource group of the VM.", set.name)
	case !set.body.is("sku.name", "Aligned"):
		return badRequest(codeBadRequest, "A VM with managed disks cannot be added to the non-managed Availability Set '%s'.", set.name)
	case len(c.byTarget[key(id)]) >= maxVMsInSet:
		return c.refuseForSet(conflict(codeOperationNotAllowed, "Availability Set '%s' already has %d VMs.", set.name, maxVMsInSet))
	}
	body.set(setPath, withUpperName(set.id))
	return nil
}
