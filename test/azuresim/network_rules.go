package azuresim

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
)

const (
	privateIPPath = "properties.privateIPAddress"
	publicIPPath  = "properties.publicIPAddress.id"
	subnetPath    = "properties.subnet.id"
	ipConfigsPath = "properties.ipConfigurations"
)

// applyNetworkRules fills in and checks what is particular to each type.
func (c *call) applyNetworkRules(r *resource, body document) *refusal {
	if r.body != nil && body.keepFixed(r.body, "zones") != "" {
		return badRequest("ResourceAvailabilityZonesCannotBeModified", "The zones of %s cannot change.", r.id)
	}
	if refused := firstRefusal(checkZones(body.text("location"), body.texts("zones")), c.checkPublicIPsFree(r, body)); refused != nil {
		return refused
	}
	switch r.kind.name {
	case typeVNet:
		return c.prepareVNet(r, body)
	case typeSecurityGroup:
		return checkSecurityRules(body)
	case typeRouteTable:
		return prepareRouteTable(body)
	case typePrivateLink:
		return c.checkPrivateLink(body)
	case typeNATGateway:
		return prepareNATGateway(body)
	case typePublicIP:
		return c.preparePublicIP(r, body)
	case typeLoadBalancer:
		return c.prepareLoadBalancer(r, body)
	case typeNIC:
		return c.prepareNIC(r, body)
	}
	return nil
}

// prefixOf is a subnet's first block. It is not valid if the subnet has none that parses.
func prefixOf(subnet document) netip.Prefix {
	text := subnet.text("properties.addressPrefix")
	if many := subnet.texts("properties.addressPrefixes"); text == "" && len(many) > 0 {
		text = many[0]
	}
	prefix, _ := netip.ParsePrefix(text)
	return prefix
}

func (c *call) prepareVNet(r *resource, body document) *refusal {
	var space []netip.Prefix
	for _, text := range body.texts("properties.addressSpace.addressPrefixes") {
		prefix, err := netip.ParsePrefix(text)
		if err != nil || prefix != prefix.Masked() {
			return badRequest("InvalidCIDRNotation", "The address prefix %s is not a CIDR block that starts at its first address.", text)
		}
		space = append(space, prefix)
	}
	if len(space) == 0 {
		return badRequest("InvalidRequestFormat", "Virtual network %s needs an address space.", r.name)
	}
	body.setDefault("properties.enableDdosProtection", false)
	var taken []netip.Prefix
	for _, subnet := range body.objects("properties.subnets") {
		prefix, name := prefixOf(subnet), subnet.text("name")
		old := r.kind.embedded(r.body, subnet.text("id"))
		switch {
		case !prefix.IsValid() || prefix != prefix.Masked() || (prefix.Addr().Is4() && prefix.Bits() > 29):
			return badRequest("InvalidCIDRNotation", "Subnet '%s' needs a CIDR block of at least 8 addresses that starts at its first address.", name)
		case !slices.ContainsFunc(space, func(p netip.Prefix) bool { return p.Contains(prefix.Addr()) && p.Bits() <= prefix.Bits() }):
			return badRequest("NetcfgSubnetRangeOutsideVnet", "Subnet '%s' is outside the address space of virtual network '%s'.", name, r.name)
		case slices.ContainsFunc(taken, prefix.Overlaps):
			return badRequest("NetcfgSubnetRangesOverlap", "Subnet '%s' overlaps another in virtual network '%s'.", name, r.name)
		case old != nil && prefixOf(old) != prefix && len(c.referencesTo(subnet.text("id"))) > 0:
			return badRequest("InUseSubnetCannotBeUpdated", "Subnet '%s' is in use, so its addresses cannot change.", name)
		}
		taken = append(taken, prefix)
		subnet.object("properties").fill(document{"delegations": []string{}, "privateEndpointNetworkPolicies": "Disabled", "privateLinkServiceNetworkPolicies": "Enabled"})
		if c.query.Get("api-version") >= "2025-07-01" && old == nil {
			subnet.setDefault("properties.defaultOutboundAccess", false)
		}
	}
	return c.preparePeerings(r, body, space)
}

func checkSecurityRules(body document) *refusal {
	taken := map[string]string{}
	for _, rule := range body.objects("properties.securityRules") {
		p, name := rule.object("properties"), rule.text("name")
		slot := fmt.Sprint(key(p.text("direction")), p.number("priority"))
		for _, member := range []string{"access", "direction", "protocol"} {
			if !p.has(member) {
				return badRequest("SecurityRuleParametersMissing", "Security rule '%s' needs %s.", name, member)
			}
		}
		for _, member := range []string{"sourcePortRange", "destinationPortRange", "sourceAddressPrefix", "destinationAddressPrefix"} {
			if (p.text(member) != "") == (len(p.texts(member+"s"))+len(p.texts(member+"es")) > 0) {
				return badRequest("SecurityRuleParametersMissing", "Security rule '%s' needs either %s or its plural.", name, member)
			}
		}
		switch {
		case p.number("priority") < 100 || p.number("priority") > 4096:
			return badRequest("SecurityRuleInvalidPriority", "Security rule '%s' needs a priority from 100 to 4096.", name)
		case taken[slot] != "":
			return badRequest("SecurityRuleConflict", "Security rules '%s' and '%s' have the same priority and direction.", name, taken[slot])
		}
		taken[slot] = name
		p.fill(literal(`{"sourcePortRanges": [], "destinationPortRanges": [], "sourceAddressPrefixes": [], "destinationAddressPrefixes": []}`))
	}
	return nil
}

func prepareNATGateway(body document) *refusal {
	if !body.has("sku.name") {
		return badRequest("NatGatewayMustHaveSku", "A NAT gateway needs a SKU.")
	}
	body.setDefault("properties.idleTimeoutInMinutes", 4)
	return nil
}

// randomLoopbackRange keeps simulators on one machine from handing out the same addresses.
func randomLoopbackRange() netip.Addr {
	return netip.AddrFrom4([4]byte{127, byte(128 + rand.IntN(90)), byte(rand.IntN(256)), 0})
}

func (c *call) preparePublicIP(r *resource, body document) *refusal {
	body.fill(literal(`{"sku": {"name": "Standard", "tier": "Regional"}, "properties": {"publicIPAddressVersion": "IPv4", "idleTimeoutInMinutes": 4, "ipTags": []}}`))
	if !body.is("sku.name", "Standard") || !body.is("properties.publicIPAllocationMethod", "Static") {
		return badRequest("StandardSkuPublicIPAddressesMustBeStatic", "Public IP %s needs the Standard SKU and Static allocation.", r.name)
	}
	body.set("properties.ipAddress", r.body.value("properties.ipAddress"))
	for !body.has("properties.ipAddress") {
		c.lastPublicIP = c.lastPublicIP.Next()
		switch host := c.lastPublicIP.As4()[3]; {
		case host == 0 || host == 255:
		case c.behaviour.DocumentationAddresses:
			body.set("properties.ipAddress", netip.AddrFrom4([4]byte{203, 0, 113, host}).String())
		default:
			body.set("properties.ipAddress", c.lastPublicIP.String())
		}
	}
	if label := body.text("properties.dnsSettings.domainNameLabel"); label != "" {
		body.set("properties.dnsSettings.fqdn", label+"."+body.text("location")+".cloudapp.invalid")
	}
	return nil
}

// checkPublicIPsFree lets a public IP serve one resource.
func (c *call) checkPublicIPsFree(r *resource, body document) *refusal {
	for _, wanted := range referencesIn(r, r.id, body) {
		if !parseAddress(wanted.to).is(typePublicIP) {
			continue
		}
		for _, ref := range c.referencesTo(wanted.to) {
			if ref.owner != r {
				return badRequest("PublicIPAddressInUse", "Public IP %s is already in use by %s.", wanted.to, ref.from)
			}
		}
	}
	return nil
}

func (c *call) prepareNIC(r *resource, body document) *refusal {
	configurations := body.objects(ipConfigsPath)
	if len(configurations) == 0 {
		return badRequest("InvalidRequestFormat", "Network interface %s needs an IP configuration.", r.name)
	}
	for i, configuration := range configurations {
		configuration.setDefault("properties.primary", i == 0)
		if refused := c.assignPrivateIP(r, body, configuration); refused != nil {
			return refused
		}
	}
	digest := sha256.Sum256([]byte(key(r.id)))
	body.set("properties.macAddress", fmt.Sprintf("00-0D-3A-%02X-%02X-%02X", digest[0], digest[1], digest[2]))
	body.object("properties").fill(document{"enableAcceleratedNetworking": false, "enableIPForwarding": false, "nicType": "Standard"})
	return nil
}

// assignPrivateIP gives a NIC's IP configuration, or a frontend, an address of its subnet.
// Azure keeps a subnet's first four addresses and its last.
func (c *call) assignPrivateIP(r *resource, body, part document) *refusal {
	subnetID := part.text(subnetPath)
	_, subnet := c.lookUp(subnetID)
	if !parseAddress(subnetID).is(typeSubnet) {
		return badRequest("InvalidRequestFormat", "%s needs a subnet.", part.text("id"))
	}
	taken := map[string]bool{}
	for _, ref := range c.referencesTo(subnetID) {
		if ref.owner != r {
			taken[ref.owner.kind.embedded(ref.owner.body, ref.from).text(privateIPPath)] = true
		}
	}
	for _, sibling := range r.kind.embeddedIn(body) {
		if sibling.text("id") != part.text("id") {
			taken[sibling.text(privateIPPath)] = true
		}
	}
	prefix := prefixOf(subnet)
	first := prefix.Addr().Next().Next().Next().Next()
	usable := func(ip netip.Addr) bool { return prefix.Contains(ip) && prefix.Contains(ip.Next()) && !ip.Less(first) }
	part.object("properties").fill(document{"privateIPAllocationMethod": "Dynamic", "privateIPAddressVersion": "IPv4"})

	if part.is("properties.privateIPAllocationMethod", "Static") {
		ip, _ := netip.ParseAddr(part.text(privateIPPath))
		switch {
		case !prefix.Contains(ip):
			return badRequest("PrivateIPAddressNotInSubnet", "Address '%s' is not in subnet %s.", part.text(privateIPPath), prefix)
		case !usable(ip):
			return badRequest("PrivateIPAddressInReservedRange", "Address %s is reserved in subnet %s.", ip, prefix)
		case taken[ip.String()]:
			return badRequest("PrivateIPAddressInUse", "Address %s is in use.", ip)
		}
		return nil
	}
	ip, _ := netip.ParseAddr(r.kind.embedded(r.body, part.text("id")).text(privateIPPath))
	if !usable(ip) {
		for ip = first; taken[ip.String()]; {
			ip = ip.Next()
		}
	}
	if !usable(ip) {
		return badRequest("SubnetIsFull", "Subnet %s has no free address.", subnetID)
	}
	part.set(privateIPPath, ip.String())
	return nil
}
