package network

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/resources"
	"github.com/capstan-provider/capstan/internal/graph"
)

// placeKey holds zoneMark in a record's metadata.
const placeKey = azure.ReservedTagPrefix + "place"

var (
	// ErrZoneNotFound means that a private DNS zone that the user brings does not exist.
	ErrZoneNotFound = errors.New("no such private DNS zone")
	// ErrRecordTaken means that a zone has a record of the wanted name that is not the cluster's.
	ErrRecordTaken = errors.New("the record is somebody else's")
)

func (n *Infrastructure) existingZone() bool { return n.spec.APIServer.PrivateDNS.ZoneID != "" }

// zoneMark tells the clusters of one zone apart. The owner tag does not: two management clusters can each have
// a Cluster of one name, in different resource groups.
func (n *Infrastructure) zoneMark() string {
	return azure.Hash(strings.ToLower(n.spec.GroupID) + " " + n.spec.Owner.OwnerTag)
}

// recordMarks are none in our own zone, where the record follows its parent.
func (n *Infrastructure) recordMarks() map[string]string {
	if !n.existingZone() {
		return nil
	}
	return map[string]string{azure.OwnerTagKey: n.spec.Owner.OwnerTag, placeKey: n.zoneMark()}
}

func (n *Infrastructure) checkRecordOwner(record dnsRecord) error {
	for key, value := range n.recordMarks() {
		if azure.Tag(record.Metadata, key) != value {
			return fmt.Errorf("%w, so it is left alone: remove %s, or create the cluster with another privateDNS.recordName", ErrRecordTaken, n.dnsRecordID())
		}
	}
	return nil
}

func (n *Infrastructure) linkPrefix() string {
	if n.existingZone() {
		return "capstan-" + n.zoneMark() + "-"
	}
	return "capstan-"
}

func (n *Infrastructure) ownsLink(link resources.Item) bool {
	return azure.OwnedBy(link.Tags, n.spec.Owner.OwnerTag) &&
		(!n.existingZone() || strings.HasPrefix(strings.ToLower(path.Base(link.ID)), n.linkPrefix()))
}

func (n *Infrastructure) readDNSZone(ctx context.Context) (bool, error) {
	err := readUserProvided(ctx, n.dnsZones, n.dnsZoneID(), ErrZoneNotFound, func(resources.Resource[struct{}]) error { return nil })
	return err == nil, err
}

func (n *Infrastructure) deleteDNSRecord(ctx context.Context) (bool, error) {
	return n.dnsRecords.DeleteChild(ctx, n.dnsRecordID(), func(record dnsRecord) bool { return n.checkRecordOwner(record) == nil })
}

// leaveZone does without a zone that the identity may no longer touch, or has never been able to use.
// zoneID cannot be corrected, so a wrong one must not hold the teardown.
func (n *Infrastructure) leaveZone(remove graph.Action) graph.Action {
	return func(ctx context.Context) (bool, error) {
		if !n.spec.Allows(n.dnsZoneID()) {
			return true, nil
		}
		done, err := remove(ctx)
		if !n.spec.Provisioned && noAccess(err) && !azure.FromWrite(err) {
			return true, nil
		}
		return done, err
	}
}
