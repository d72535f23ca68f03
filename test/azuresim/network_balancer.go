package azuresim

import (
	"cmp"
	"fmt"
	"slices"
)

const (
	ruleFrontendPath = "properties.frontendIPConfiguration.id"
	nicPoolsPath     = "properties.loadBalancerBackendAddressPools"
)

func (c *call) prepareLoadBalancer(r *resource, body document) *refusal {
	if !body.is("sku.name", "Standard") {
		return badRequest("BasicLoadBalancerRetired", "Load balancer %s needs the Standard SKU.", r.name)
	}
	body.setDefault("sku.tier", "Regional")
	frontends := body.objects("properties.frontendIPConfigurations")
	for _, frontend := range frontends {
		public := frontend.has(publicIPPath)
		if public == frontend.has(subnetPath) || public != frontends[0].has(publicIPPath) {
			return badRequest("LoadBalancerCannotHaveBothPublicAndPrivateFrontends", "The frontends of %s must all have a public IP, or all a subnet.", r.name)
		}
		if !public {
			if refused := firstRefusal(checkZones(body.text("location"), frontend.texts("zones")), c.assignPrivateIP(r, body, frontend)); refused != nil {
				return refused
			}
		}
	}
	for _, probe := range body.objects("properties.probes") {
		if probe.is("properties.protocol", "Tcp") == probe.has("properties.requestPath") {
			return badRequest("ProbeRequestPathIsInvalid", "Probe '%s' needs a request path with Http or Https, and none with Tcp.", probe.text("name"))
		}
		probe.object("properties").fill(document{"intervalInSeconds": 15, "numberOfProbes": 2, "probeThreshold": 1})
	}
	return prepareBalancerRules(r, body)
}

func prepareBalancerRules(r *resource, body document) *refusal {
	outbound := map[string]bool{}
	for _, rule := range body.objects("properties.outboundRules") {
		for _, frontend := range rule.objects("properties.frontendIPConfigurations") {
			if !r.kind.embedded(body, frontend.text("id")).has(publicIPPath) {
				return badRequest("OutboundRuleCannotUsePrivateFrontend", "Outbound rule '%s' needs public frontends.", rule.text("name"))
			}
			outbound[key(frontend.text("id"))] = true
		}
		rule.setDefault("properties.idleTimeoutInMinutes", 4)
	}
	listening, forwarding := map[string]bool{}, map[string]bool{}
	for _, rule := range body.objects("properties.loadBalancingRules") {
		p, name, frontend := rule.object("properties"), rule.text("name"), key(rule.text(ruleFrontendPath))
		listener := fmt.Sprint(frontend, key(p.text("protocol")), p.number("frontendPort"))
		target := fmt.Sprint(key(p.text("backendAddressPool.id")), key(p.text("protocol")), cmp.Or(p.number("backendPort"), p.number("frontendPort")))
		direct := p.has("backendAddressPool") && !p.flag("enableFloatingIP")
		switch {
		case frontend == "":
			return badRequest("InvalidRequestFormat", "Load balancing rule '%s' needs a frontend.", name)
		case listening[listener]:
			return badRequest("RulesUseSameFrontendPortProtocolAndIPConfig", "Load balancing rule '%s' has the frontend, protocol and port of another.", name)
		case direct && forwarding[target]:
			return badRequest("RulesUseSameBackendPortProtocolAndPool", "Load balancing rule '%s' has the backend pool, protocol and port of another.", name)
		case outbound[frontend] && !p.flag("disableOutboundSnat"):
			return badRequest("LoadBalancingRuleMustDisableSNATSinceSameFrontendIPConfigurationIsReferencedByOutboundRule",
				"Load balancing rule '%s' shares its frontend with an outbound rule, so it needs disableOutboundSnat.", name)
		}
		listening[listener], forwarding[target] = true, forwarding[target] || direct
		p.fill(document{"idleTimeoutInMinutes": 4, "loadDistribution": "Default", "enableFloatingIP": false, "enableTcpReset": false, "disableOutboundSnat": false})
	}
	return nil
}

// frontendsOf follows a VM's NICs through backend pools and rules to where its traffic arrives.
func (s *Simulator) frontendsOf(vm *resource) []Frontend {
	var frontends []Frontend
	for _, nic := range s.nicsOf(vm.body) {
		for _, pool := range nic.references {
			if !parseAddress(pool.to).is(typeBackendPool) {
				continue
			}
			for _, ruleID := range s.usersOf(pool.to, typeBalancingRule) {
				_, rule := s.lookUp(ruleID)
				_, frontend := s.lookUp(rule.text(ruleFrontendPath))
				_, publicIP := s.lookUp(frontend.text(publicIPPath))
				found := Frontend{Address: cmp.Or(publicIP.text("properties.ipAddress"), frontend.text(privateIPPath)), Port: rule.number("properties.frontendPort")}
				if !slices.Contains(frontends, found) {
					frontends = append(frontends, found)
				}
			}
		}
	}
	return frontends
}

// refreshVMsBehind tells running VMs that a NIC or a load balancer has changed.
func (s *Simulator) refreshVMsBehind(r *resource) {
	if !r.is(typeNIC) && !r.is(typeLoadBalancer) {
		return
	}
	for _, id := range r.partIDs() {
		for _, ref := range s.referencesTo(id) {
			if ref.owner.is(typeNIC) && ref.owner != r {
				s.refreshVMsBehind(ref.owner)
			} else if ref.owner.is(typeVM) && ref.owner.vm.power == vmRunning {
				s.bootVM(ref.owner)
			}
		}
	}
}

// leaveDeletedPools takes NICs out of the backend pools that a load balancer no longer has.
func (s *Simulator) leaveDeletedPools(balancer *resource) {
	deleted := func(id string) bool {
		_, pool := s.lookUp(id)
		return pool == nil && within(id, balancer.id)
	}
	for _, nic := range s.ofType(balancer.subscription, typeNIC) {
		if !slices.ContainsFunc(nic.references, func(ref reference) bool { return deleted(ref.to) }) {
			continue
		}
		for _, configuration := range nic.body.objects(ipConfigsPath) {
			configuration.set(nicPoolsPath, slices.DeleteFunc(configuration.objects(nicPoolsPath), func(pool document) bool { return deleted(pool.text("id")) }))
		}
		s.save(nic, nic.body)
		s.refreshVMsBehind(nic)
	}
}
