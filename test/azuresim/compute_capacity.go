package azuresim

import "strings"

// checkCapacity fails an allocation. No catalogue shows it beforehand.
// https://learn.microsoft.com/troubleshoot/azure/virtual-machines/windows/allocation-failure
func (s *Simulator) checkCapacity(vm *resource) *refusal {
	return allocate(s.behaviours[vm.subscription], vm.body.text(vmSizePath), zoneOf(vm.body))
}

// checkNodeCapacity fails a pool that is to grow in a full zone. AKS passes Compute's error on.
// https://github.com/jenkins-infra/helpdesk/issues/4337
func (s *Simulator) checkNodeCapacity(pool *resource) *refusal {
	behaviour, size := s.behaviours[pool.subscription], pool.body.text("properties.vmSize")
	for _, zone := range pool.body.texts("properties.availabilityZones") {
		if failure := allocate(behaviour, size, zone); failure != nil {
			return failure
		}
	}
	return allocate(behaviour, size, "")
}

func allocate(behaviour Behaviour, size, zone string) *refusal {
	switch {
	case !selects(behaviour.FullSizes, size) && !selectsZone(behaviour.FullZones, size, zone):
		return nil
	case zone == "":
		return conflict("AllocationFailed", "Allocation failed. We do not have sufficient capacity for the requested VM size in this region.")
	default:
		return conflict("ZonalAllocationFailed", "Allocation failed. We do not have sufficient capacity for the requested VM size in this zone.")
	}
}

// checkSpotCapacity refuses the request itself.
// https://github.com/Azure/karpenter-provider-azure/pull/43
func (c *call) checkSpotCapacity(body document) *refusal {
	size := body.text(vmSizePath)
	if isSpotVM(body) && selects(c.behaviour.FullSpot, strings.TrimSuffix(size+"/"+zoneOf(body), "/")) {
		return conflict("SkuNotAvailable", "The requested VM size for resource 'Following SKUs have failed for Capacity Restrictions: %s' "+
			"is currently not available in location '%s'.", size, body.text("location"))
	}
	return nil
}

// checkSetHardware ties an availability set to the hardware of its allocated VMs.
// https://github.com/rancher/rancher/issues/14555
func (c *call) checkSetHardware(vm *resource, body document) *refusal {
	set, size := c.findOfType(body.text(setPath), typeAvailabilitySet), body.text(vmSizePath)
	if set == nil || c.behaviour.SeparateHardware == "" {
		return nil
	}
	for _, id := range c.usersOf(set.id, typeVM) {
		member := c.find(id)
		allocated := member.vm.power != "" && member.vm.power != vmDeallocated
		if allocated && selects(c.behaviour.SeparateHardware, member.body.text(vmSizePath)) != selects(c.behaviour.SeparateHardware, size) {
			return invalid("Unable to create the VM '%s' in availability set '%s' because the requested size %s is not available in the current hardware cluster.",
				vm.name, set.name, size)
		}
	}
	return nil
}
