package azuresim

import (
	"net/http"
	"net/netip"
	"slices"
)

const (
	typePeering = typeVNet + "/virtualNetworkPeerings"

	peeringsPath     = "properties.virtualNetworkPeerings"
	remotePath       = "properties.remoteVirtualNetwork.id"
	peeringStatePath = "properties.peeringState"

	peeringInitiated    = "Initiated"
	peeringConnected    = "Connected"
	peeringDisconnected = "Disconnected"
)

// preparePeerings checks the peerings that a write adds. The others keep their state.
// https://learn.microsoft.com/azure/virtual-network/virtual-network-manage-peering
func (c *call) preparePeerings(r *resource, body document, space []netip.Prefix) *refusal {
	seen := map[string]bool{}
	for _, peering := range body.objects(peeringsPath) {
		remoteID := peering.text(remotePath)
		if seen[key(remoteID)] {
			return badRequest("AnotherPeeringAlreadyReferencesRemoteVnet", "Another peering of %s already references %s.", r.id, remoteID)
		}
		seen[key(remoteID)] = true
		peering.object("properties").fill(document{
			"allowVirtualNetworkAccess": true, "allowForwardedTraffic": false, "allowGatewayTransit": false, "useRemoteGateways": false,
		})
		old := r.kind.embedded(r.body, peering.text("id"))
		if old == nil {
			peering.set(peeringStatePath, peeringInitiated)
			if refused := c.checkNewPeering(r, remoteID, space); refused != nil {
				return refused
			}
			continue
		}
		if !old.is(remotePath, remoteID) {
			return badRequest("ChangingRemoteVirtualNetworkNotAllowed", "The remote network of peering '%s' cannot change.", peering.text("name"))
		}
		peering.set(peeringStatePath, old.text(peeringStatePath))
	}
	return nil
}

func (c *call) checkNewPeering(r *resource, remoteID string, space []netip.Prefix) *refusal {
	remote := c.findOfType(remoteID, typeVNet)
	switch {
	case !c.maySee(remoteID):
		return refuse(http.StatusForbidden, "LinkedAuthorizationFailed", "The client '%s' may not perform 'peer/action' on the linked scope '%s'.", c.principal.ClientID, remoteID)
	case remote == nil:
		return badRequest("InvalidResourceReference", "Resource %s referenced by resource %s was not found.", remoteID, r.id)
	case remote.state() != stateSucceeded:
		return retryable("ReferencedResourceNotProvisioned", "Resource "+remoteID+" is in state "+remote.state()+", not Succeeded.")
	case peeringTo(remote, r.id).is(peeringStatePath, peeringDisconnected):
		return badRequest("RemotePeeringIsDisconnected", "The peering of %s to %s is Disconnected, and must be made again.", remoteID, r.id)
	}
	for _, text := range remote.body.texts("properties.addressSpace.addressPrefixes") {
		if prefix, _ := netip.ParsePrefix(text); slices.ContainsFunc(space, prefix.Overlaps) {
			return badRequest("VnetAddressSpacesOverlap", "Virtual networks %s and %s cannot be peered, because their address spaces overlap.", r.id, remoteID)
		}
	}
	return nil
}

// peeringTo returns nil if the network is missing or has no such peering.
func peeringTo(network *resource, remoteID string) document {
	if network == nil {
		return nil
	}
	for _, peering := range network.body.objects(peeringsPath) {
		if peering.is(remotePath, remoteID) {
			return peering
		}
	}
	return nil
}

// matchPeerings connects the peerings of a network that have met their other half, and disconnects those that have lost it.
func (s *Simulator) matchPeerings(network *resource) {
	for _, ref := range slices.Concat(network.references, s.referencesTo(network.id)) {
		if !parseAddress(ref.from).is(typePeering) {
			continue
		}
		peering, other := peeringTo(ref.owner, ref.to), peeringTo(s.find(ref.to), ref.owner.id)
		switch {
		case peering.is(peeringStatePath, peeringInitiated) && other != nil:
			peering.set(peeringStatePath, peeringConnected)
		case peering.is(peeringStatePath, peeringConnected) && other == nil:
			peering.set(peeringStatePath, peeringDisconnected)
		default:
			continue
		}
		ref.owner.touch()
	}
}
