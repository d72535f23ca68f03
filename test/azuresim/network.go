package azuresim

import (
	"net/http"
	"regexp"
	"slices"
	"time"
)

const (
	providerNetwork   = "microsoft.network"
	typeVNet          = "Microsoft.Network/virtualNetworks"
	typeSubnet        = typeVNet + "/subnets"
	typeSecurityGroup = "Microsoft.Network/networkSecurityGroups"
	typeRouteTable    = "Microsoft.Network/routeTables"
	typeNATGateway    = "Microsoft.Network/natGateways"
	typePublicIP      = "Microsoft.Network/publicIPAddresses"
	typeLoadBalancer  = "Microsoft.Network/loadBalancers"
	typeFrontend      = typeLoadBalancer + "/frontendIPConfigurations"
	typeBackendPool   = typeLoadBalancer + "/backendAddressPools"
	typeBalancingRule = typeLoadBalancer + "/loadBalancingRules"
	typeNIC           = "Microsoft.Network/networkInterfaces"
	typeIPConfig      = typeNIC + "/ipConfigurations"
)

var networkNames = regexp.MustCompile(`^[a-zA-Z0-9]([-\w.]{0,78}\w)?$`)

// backLinks are read-only members that list who refers to a resource or a child.
var backLinks = map[string][]struct{ member, userType string }{
	key(typeSubnet):        {{"ipConfigurations", typeIPConfig}, {"ipConfigurations", typeFrontend}},
	key(typeSecurityGroup): {{"subnets", typeSubnet}, {"networkInterfaces", typeNIC}},
	key(typeRouteTable):    {{"subnets", typeSubnet}},
	key(typeNATGateway):    {{"subnets", typeSubnet}},
	key(typeFrontend):      {{"loadBalancingRules", typeBalancingRule}, {"outboundRules", typeLoadBalancer + "/outboundRules"}},
	key(typeBackendPool): {
		{"backendIPConfigurations", typeIPConfig}, {"loadBalancingRules", typeBalancingRule}, {"outboundRules", typeLoadBalancer + "/outboundRules"},
	},
	key(typeLoadBalancer + "/probes"): {{"loadBalancingRules", typeBalancingRule}},
}

// holders are read-only members that name the one resource which uses another.
var holders = map[string][]struct{ member, userType string }{
	key(typePublicIP): {{"ipConfiguration", typeFrontend}, {"ipConfiguration", typeIPConfig}, {"natGateway", typeNATGateway}},
	key(typeNIC):      {{"virtualMachine", typeVM}},
}

var inUseCodes = map[string]string{
	key(typeSubnet):        "InUseSubnetCannotBeDeleted",
	key(typeSecurityGroup): "InUseNetworkSecurityGroupCannotBeDeleted",
	key(typeRouteTable):    "InUseRouteTableCannotBeDeleted",
	key(typeNATGateway):    "CannotDeleteNatGatewayAssociatedToSubnet",
	key(typePublicIP):      "PublicIPAddressCannotBeDeleted",
	key(typeBackendPool):   "LoadBalancerBackendAddressPoolInUse",
	key(typeFrontend):      "CannotDeleteLoadBalancerWithPrivateLinkService",
	key(typeNIC):           "NicInUse",
}

func networkKinds() []*kind {
	kinds := []*kind{
		{name: typeVNet, names: regexp.MustCompile(`^[a-zA-Z0-9][-\w.]{0,62}\w$`), destroyed: (*Simulator).matchPeerings, embeds: []collection{
			{"subnets", true}, {"virtualNetworkPeerings", true},
		}},
		{name: typePrivateLink, embeds: []collection{{"ipConfigurations", false}, {"privateEndpointConnections", true}}},
		{name: typeSecurityGroup, embeds: []collection{{"securityRules", true}}},
		{name: typeRouteTable, embeds: []collection{{"routes", true}}},
		{name: typeNATGateway},
		{name: typePublicIP},
		{name: typeNIC, embeds: []collection{{"ipConfigurations", false}}},
		{name: typeLoadBalancer, destroyed: (*Simulator).leaveDeletedPools, embeds: []collection{
			{"frontendIPConfigurations", false}, {"backendAddressPools", true}, {"probes", false},
			{"loadBalancingRules", false}, {"outboundRules", false}, {"inboundNatRules", true},
		}},
	}
	for _, k := range kinds {
		if k.names == nil {
			k.names = networkNames
		}
		k.longRunning, k.etag = true, weakETag
		k.put, k.remove, k.show = (*call).putNetwork, (*call).removeNetwork, (*call).showNetwork
	}
	return kinds
}

func weakETag(_ *call, r *resource) string { return `W/"` + r.etag + `"` }

// parts are a network resource's body and those of its embedded children.
func (r *resource) parts(body document) []document {
	return append([]document{body}, r.kind.embeddedIn(body)...)
}

func (r *resource) partIDs() []string {
	var ids []string
	for _, part := range r.parts(r.body) {
		ids = append(ids, part.text("id"))
	}
	return ids
}

func (c *call) showNetwork(r *resource, body document) {
	for _, part := range r.parts(body) {
		id, typeName := part.text("id"), key(part.text("type"))
		part["etag"] = weakETag(c, r)
		for _, link := range backLinks[typeName] {
			if users := c.usersOf(id, link.userType); len(users) > 0 {
				part.set("properties."+link.member, append(part.objects("properties."+link.member), links(users)...))
			}
		}
		for _, holder := range holders[typeName] {
			for _, user := range c.usersOf(id, holder.userType) {
				part.set("properties."+holder.member+".id", user)
			}
		}
	}
}

// checkNetworkIdle allows one write at a time to a resource and its children.
func checkNetworkIdle(r *resource) *refusal {
	switch {
	case r.operation == nil:
		return nil
	case r.is(typeVNet):
		return conflict("AnotherOperationInProgress", "Another operation on %s is in progress.", r.id)
	}
	return retryable("RetryableErrorDueToAnotherOperation", "Another operation on "+r.id+" is in progress.")
}

// retryable is a 429 that has nothing to do with throttling.
func retryable(code, message string) *refusal {
	refused := refuse(http.StatusTooManyRequests, "RetryableError", "A retryable error occurred.")
	refused.details = []document{{"code": code, "message": message}}
	return refused
}

func (c *call) putNetwork(r *resource, body document) response {
	status := putStatus(r)
	if r.is(typeVNet) && c.behaviour.OmittedSubnetsKept {
		body.inherit(r.body, "properties.subnets", peeringsPath)
	}
	if refused := c.prepareNetwork(r, body); refused != nil {
		return refused
	}
	c.save(r, body)
	if r.is(typeNIC) && c.pendingFault == nil {
		// A NIC is ready at once, though the reply still has an operation.
		done := c.newOperation(r, plan{ended: func(*refusal) { c.endNetworkWrite(r) }})
		done.end(stateSucceeded, nil)
		c.announce(done)
	} else {
		c.begin(r, c.networkPlan(r, r.parts(body), nil))
	}
	return c.present(status, r)
}

// networkPlan keeps the given parts Updating until it ends.
func (c *call) networkPlan(r *resource, parts []document, work func(*operation) *refusal) plan {
	for _, part := range parts {
		part.set(statePath, stateUpdating)
	}
	return plan{state: stateUpdating, retryAfter: 3 * time.Second, work: work, ended: func(*refusal) { c.endNetworkWrite(r) }}
}

func (s *Simulator) endNetworkWrite(r *resource) {
	if r.state() == stateCanceled {
		r.setState(stateFailed)
	}
	for _, child := range r.kind.embeddedIn(r.body) {
		if !child.is(statePath, stateSucceeded) {
			child.set(statePath, r.state())
		}
	}
	if r.is(typeLoadBalancer) {
		s.leaveDeletedPools(r)
	}
	if r.is(typeVNet) {
		s.matchPeerings(r)
	}
	s.refreshVMsBehind(r)
}

// prepareNetwork completes and checks the whole body of a network resource, whichever part was written.
func (c *call) prepareNetwork(r *resource, body document) *refusal {
	if refused := firstRefusal(checkNetworkIdle(r), identifyChildren(r, body)); refused != nil {
		return refused
	}
	for _, part := range r.parts(body) {
		for _, link := range slices.Concat(backLinks[key(part.text("type"))], holders[key(part.text("type"))]) {
			part.remove("properties." + link.member)
		}
	}
	body.set("properties.resourceGuid", stableGUID("network", r.id))
	dropped := slices.DeleteFunc(r.partIDs(), func(id string) bool { return id == "" || id == r.id || r.kind.embedded(body, id) != nil })
	if refused := firstRefusal(c.checkNetworkReferences(r, body), c.checkUnused(dropped, r.id)); refused != nil {
		return refused
	}
	return c.applyNetworkRules(r, body)
}

func identifyChildren(r *resource, body document) *refusal {
	for _, collection := range r.kind.embeds {
		body.setDefault(collection.path(), []document{})
		seen := map[string]bool{}
		for _, child := range body.objects(collection.path()) {
			name := child.text("name")
			if !networkNames.MatchString(name) || seen[key(name)] {
				return badRequest("InvalidResourceName", "The name '%s' in %s is not valid, or is used twice.", name, collection.member)
			}
			seen[key(name)] = true
			child.remove("etag")
			child["id"], child["type"] = r.id+"/"+collection.member+"/"+name, r.kind.name+"/"+collection.member
			child.set(statePath, stateUpdating)
			if old := r.kind.embedded(r.body, child.text("id")); old != nil {
				child.set(statePath, old.text(statePath))
			}
		}
	}
	return nil
}

func (c *call) checkNetworkReferences(r *resource, body document) *refusal {
	for _, ref := range referencesIn(r, r.id, body) {
		owner, target := c.lookUp(ref.to)
		switch {
		case parseAddress(ref.to).name == "":
			return badRequest("LinkedInvalidPropertyId", "'%s' is not a resource ID.", ref.to)
		case parseAddress(ref.from).is(typePeering):
			// A peering may cross regions and outlive its remote network, so it has rules of its own.
		case within(ref.to, r.id) && r.kind.embedded(body, ref.to) != nil:
		case within(ref.to, r.id) || target == nil || owner.location() != body.text("location"):
			return badRequest("InvalidResourceReference", "Resource %s referenced by resource %s was not found. It must exist, in the same region.", ref.to, ref.from)
		case !target.is(statePath, stateSucceeded):
			return retryable("ReferencedResourceNotProvisioned", "Resource "+ref.to+" is in state "+target.text(statePath)+", not Succeeded.")
		}
	}
	return nil
}

// checkUnused refuses to delete parts that something outside the scope refers to.
func (c *call) checkUnused(ids []string, scope string) *refusal {
	for _, id := range ids {
		code := inUseCodes[parseAddress(id).typeName]
		if code == "" || (parseAddress(id).is(typeBackendPool) && c.behaviour.DeleteBackendPoolsInUse) {
			continue
		}
		for _, ref := range c.referencesTo(id) {
			if !within(ref.from, scope) {
				return badRequest(code, "%s is in use by %s and cannot be deleted.", id, ref.from)
			}
		}
	}
	return nil
}

func (c *call) removeNetwork(r *resource) response {
	if refused := firstRefusal(c.checkUnused(r.partIDs(), r.id), checkUnconnected(r)); refused != nil {
		return refused
	}
	if time.Now().Before(r.reservedUntil) {
		return badRequest("NicReservedForAnotherVm", "%s is reserved for another virtual machine for 180 seconds. Try again later.", r.id)
	}
	if r.is(typeNIC) && c.behaviour.NICDeleteSynchronous && c.pendingFault == nil {
		c.destroy(r)
		return ok(nil)
	}
	accepted := c.acceptDeletion(r, plan{retryAfter: 10 * time.Second, ended: func(*refusal) { c.endNetworkWrite(r) }})
	for _, child := range r.kind.embeddedIn(r.body) {
		child.set(statePath, stateDeleting)
	}
	return accepted
}
