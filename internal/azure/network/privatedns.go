package network

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/resources"
)

const (
	dnsLocation   = "global"
	dnsTTLSeconds = 60
)

// dnsTagLimits are those of zones and links. Azure accepts a key with a space or a colon and drops it, and
// documents that parentheses, a leading digit and characters outside ASCII are not supported either.
// https://learn.microsoft.com/azure/azure-resource-manager/management/tag-resources#limitations
var dnsTagLimits = &resources.TagLimits{Most: 15, BadKeys: regexp.MustCompile(`^\d|[ :()[:^ascii:]]`)}

// dnsLink and dnsRecord are the properties of a private DNS zone's children.
// https://learn.microsoft.com/rest/api/dns/privatedns/operation-groups
type dnsLink struct {
	VirtualNetwork struct {
		ID string `json:"id"`
	} `json:"virtualNetwork"`
	RegistrationEnabled bool   `json:"registrationEnabled"`
	ResolutionPolicy    string `json:"resolutionPolicy,omitempty"`
}

type dnsRecord struct {
	TTL       int64             `json:"ttl"`
	Addresses []dnsAddress      `json:"aRecords"`
	Metadata  map[string]string `json:"metadata,omitempty"`
}

type dnsAddress struct {
	IP string `json:"ipv4Address"`
}

func (n *Infrastructure) dnsZoneID() string {
	dns := n.spec.APIServer.PrivateDNS
	return cmp.Or(dns.ZoneID, n.spec.GroupID+"/providers/"+resources.PrivateDNSZones+"/"+dns.ZoneName)
}

func (n *Infrastructure) dnsRecordName() string {
	return cmp.Or(n.spec.APIServer.PrivateDNS.RecordName, apiServerName)
}

func (n *Infrastructure) dnsRecordID() string { return n.dnsZoneID() + "/A/" + n.dnsRecordName() }

func (n *Infrastructure) ensureDNSZone(ctx context.Context) (bool, error) {
	found, err := n.dnsZones.Ensure(ctx, n.spec.Owner, resources.Wanted[struct{}]{ID: n.dnsZoneID(), Location: dnsLocation, TagLimits: dnsTagLimits})
	return found != nil, err
}

func (n *Infrastructure) ensureDNSRecord(ctx context.Context) (bool, error) {
	found, err := n.dnsRecords.Ensure(ctx, n.spec.Owner, resources.Wanted[dnsRecord]{
		ID: n.dnsRecordID(), CheckOwner: n.checkRecordOwner,
		Shape: func(record *dnsRecord) error {
			if record.Metadata == nil {
				record.Metadata = n.recordMarks()
			}
			if record.TTL == 0 {
				record.TTL = dnsTTLSeconds
			}
			record.Addresses = []dnsAddress{{IP: n.status.APIServerIP}}
			return nil
		},
	})
	if found != nil && !slices.Contains(found.Properties.Addresses, dnsAddress{IP: n.status.APIServerIP}) {
		return false, notKept("the record's address", n.status.APIServerIP)
	}
	return found != nil, err
}

func (n *Infrastructure) dnsLinksID() string { return n.dnsZoneID() + "/virtualNetworkLinks" }

// ensureDNSLinks names each link after its network, so that one dropped from the manifest can be found.
// A zone takes one link to a network, so one that somebody else has made serves as it is.
func (n *Infrastructure) ensureDNSLinks(ctx context.Context) (bool, error) {
	links, err := n.dnsLinks.Children(ctx, n.dnsLinksID(), azure.Cached)
	if err != nil {
		return false, err
	}
	var (
		wanted []string
		errs   []error
	)
	linked := true
	for _, networkID := range append([]string{n.status.VirtualNetworkID}, n.spec.APIServer.PrivateDNS.AdditionalVirtualNetworkIDs...) {
		id := n.dnsLinksID() + "/" + n.linkPrefix() + azure.Hash(strings.ToLower(networkID))
		if slices.ContainsFunc(links, func(link resources.Item) bool {
			return azure.SameID(link.Properties.VirtualNetwork.ID, networkID) && !azure.SameID(link.ID, id) && !n.ownsLink(link)
		}) {
			continue
		}
		found, err := n.dnsLinks.Ensure(ctx, n.spec.Owner, resources.Wanted[dnsLink]{
			ID: id, Location: dnsLocation, TagLimits: dnsTagLimits,
			Shape: func(link *dnsLink) error {
				if link.VirtualNetwork.ID == "" {
					link.VirtualNetwork.ID = networkID
				}
				return nil
			},
		})
		wanted, linked, errs = append(wanted, id), linked && found != nil, append(errs, err)
	}
	unlinked, err := n.deleteDNSLinksExcept(ctx, wanted, azure.Cached)
	return linked && unlinked, errors.Join(append(errs, err)...)
}

func (n *Infrastructure) deleteDNSLinks(ctx context.Context) (bool, error) {
	return n.deleteDNSLinksExcept(ctx, nil, azure.Fresh)
}

func (n *Infrastructure) deleteDNSLinksExcept(ctx context.Context, keep []string, freshness azure.Freshness) (bool, error) {
	links, err := n.dnsLinks.Children(ctx, n.dnsLinksID(), freshness)
	gone, errs := true, []error{err}
	for _, link := range links {
		if n.ownsLink(link) && !containsID(keep, link.ID) {
			if n.foreseeDelete(link.ID) {
				continue
			}
			removed, err := n.dnsLinks.Delete(ctx, n.spec.Owner.OwnerTag, link.ID)
			gone, errs = gone && removed, append(errs, err)
		}
	}
	return gone, errors.Join(errs...)
}
