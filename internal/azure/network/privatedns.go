package network

import (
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
	TTL       int64        `json:"ttl"`
	Addresses []dnsAddress `json:"aRecords"`
}

type dnsAddress struct {
	IP string `json:"ipv4Address"`
}

func (n *Infrastructure) dnsZoneID() string {
	return n.spec.GroupID + "/providers/" + resources.PrivateDNSZones + "/" + n.spec.APIServer.PrivateDNS.ZoneName
}

func (n *Infrastructure) ensureDNSZone(ctx context.Context) (bool, error) {
	found, err := n.dnsZones.Ensure(ctx, n.spec.Owner, resources.Wanted[struct{}]{ID: n.dnsZoneID(), Location: dnsLocation, TagLimits: dnsTagLimits})
	return found != nil, err
}

func (n *Infrastructure) ensureDNSRecord(ctx context.Context) (bool, error) {
	found, err := n.dnsRecords.Ensure(ctx, n.spec.Owner, resources.Wanted[dnsRecord]{
		ID: n.dnsZoneID() + "/A/" + apiServerName,
		Shape: func(record *dnsRecord) error {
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
func (n *Infrastructure) ensureDNSLinks(ctx context.Context) (bool, error) {
	var (
		wanted []string
		errs   []error
	)
	linked := true
	for _, networkID := range append([]string{n.status.VirtualNetworkID}, n.spec.APIServer.PrivateDNS.AdditionalVirtualNetworkIDs...) {
		id := n.dnsLinksID() + "/capstan-" + azure.Hash(strings.ToLower(networkID))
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
		if azure.OwnedBy(link.Tags, n.spec.Owner.OwnerTag) && !slices.ContainsFunc(keep, func(id string) bool { return azure.SameID(id, link.ID) }) {
			if journal := n.spec.Owner.Journal; journal.Previewing() {
				journal.Foresee(resources.Foreseen{ID: link.ID, Deletes: true})
				continue
			}
			removed, err := n.dnsLinks.Delete(ctx, n.spec.Owner.OwnerTag, link.ID)
			gone, errs = gone && removed, append(errs, err)
		}
	}
	return gone, errors.Join(errs...)
}
