package azuresim

import (
	"maps"
	"net/http"
	"net/netip"
	"regexp"
)

const (
	typeDNSZone = "Microsoft.Network/privateDnsZones"
	typeDNSLink = typeDNSZone + "/virtualNetworkLinks"
	typeARecord = typeDNSZone + "/A"

	maxDNSTags = 15
)

// droppedDNSTags matches the keys that a zone, a link or a record's metadata accepts and does not keep.
// https://learn.microsoft.com/azure/azure-resource-manager/management/tag-resources#limitations
var droppedDNSTags = regexp.MustCompile(`^[0-9]|[ :()]|[^[:ascii:]]`)

func dnsKinds() []*kind {
	etag := func(_ *call, r *resource) string { return r.etag }
	return []*kind{
		{
			name: typeDNSZone, names: regexp.MustCompile(`^([-\w]{1,63}\.)+[-\w]{1,63}$`), global: true, longRunning: true, etag: etag,
			put: (*call).putDNS, patch: (*call).patchDNS, remove: (*call).removeDNS, show: (*call).showDNSZone,
		},
		{
			name: typeDNSLink, names: networkNames, global: true, longRunning: true, etag: etag,
			put: (*call).putDNSLink, patch: (*call).patchDNS, remove: (*call).removeDNS,
		},
		{name: typeARecord, names: regexp.MustCompile(`^(@|\*|[-\w.]{1,253})$`), proxy: true, etag: etag, put: (*call).putARecord},
	}
}

func (c *call) showDNSZone(zone *resource, body document) {
	// The SOA record counts too.
	body.set("properties.numberOfRecordSets", 1+len(c.children(zone.id, typeARecord)))
	body.set("properties.numberOfVirtualNetworkLinks", len(c.children(zone.id, typeDNSLink)))
}

func (c *call) putDNS(r *resource, body document) response {
	if r.operation != nil {
		return conflict("Conflict", "Another operation is pending for %s.", r.id)
	}
	if refused := keepDNSTags(body.object("tags")); refused != nil {
		return refused
	}
	status, state := putStatus(r), stateUpdating
	if status == http.StatusCreated {
		state = stateCreating
	}
	c.save(r, body)
	c.begin(r, plan{state: state})
	return c.present(status, r)
}

func (c *call) patchDNS(r *resource) response {
	if refused := keepDNSTags(c.sent.object("tags")); refused != nil {
		return refused
	}
	c.replaceTags(r)
	return c.present(http.StatusOK, r)
}

func keepDNSTags(tags document) *refusal {
	if len(tags) > maxDNSTags {
		return badRequest(codeBadRequest, "A private DNS resource can have %d tags, not %d.", maxDNSTags, len(tags))
	}
	maps.DeleteFunc(tags, func(name string, _ any) bool { return droppedDNSTags.MatchString(name) })
	return nil
}

func (c *call) checkZoneReady(child *resource) *refusal {
	if zone := c.find(child.parentID); zone.state() == stateCreating || zone.state() == stateDeleting {
		return refuse(http.StatusNotFound, "ParentResourceNotFound", "The private DNS zone '%s' is not provisioned.", zone.name)
	}
	return nil
}

func (c *call) putDNSLink(link *resource, body document) response {
	if refused := c.checkZoneReady(link); refused != nil {
		return refused
	}
	vnetID := body.text("properties.virtualNetwork.id")
	if c.findOfType(vnetID, typeVNet) == nil || !body.has("properties.registrationEnabled") {
		return badRequest(codeBadRequest, "A link needs registrationEnabled and a virtual network that exists, which '%s' may not.", vnetID)
	}
	for _, other := range c.children(link.parentID, typeDNSLink) {
		if other != link && other.body.is("properties.virtualNetwork.id", vnetID) {
			return conflict("Conflict", "The zone is already linked to %s by '%s'.", vnetID, other.name)
		}
	}
	body.set("properties.virtualNetworkLinkState", "Completed")
	return c.putDNS(link, body)
}

func (c *call) removeDNS(r *resource) response {
	if links := c.children(r.id, typeDNSLink); len(links) > 0 {
		return conflict("CannotDeleteResource", "Cannot delete a resource while nested resources exist, such as %s.", links[0].id)
	}
	return c.acceptDeletion(r, plan{})
}

func (c *call) putARecord(record *resource, body document) response {
	if refused := c.checkZoneReady(record); refused != nil {
		return refused
	}
	for _, a := range body.objects("properties.aRecords") {
		if ip, _ := netip.ParseAddr(a.text("ipv4Address")); !ip.Is4() {
			return badRequest(codeBadRequest, "'%s' is not an IPv4 address.", a.text("ipv4Address"))
		}
	}
	maps.DeleteFunc(body.object("properties.metadata"), func(name string, _ any) bool { return droppedDNSTags.MatchString(name) })
	body.set("properties.fqdn", record.name+"."+c.find(record.parentID).name+".")
	body.set("properties.isAutoRegistered", false)
	return c.putAtOnce(record, body)
}
