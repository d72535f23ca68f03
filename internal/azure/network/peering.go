package network

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/utils/ptr"

	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/resources"
)

type peering = armnetwork.VirtualNetworkPeeringPropertiesFormat

const peeringsPath = "/virtualNetworkPeerings"

// direction is one half of a peering. Peerings have no tags, so ours are known by a name that derives from where they lead.
type direction struct{ from, to string }

func (d direction) name() string    { return "capstan-" + azure.Hash(strings.ToLower(d.to)) }
func (d direction) id() string      { return d.from + peeringsPath + "/" + d.name() }
func (d direction) back() direction { return direction{from: d.to, to: d.from} }

func (d direction) ours(name string) bool { return strings.EqualFold(name, d.name()) }

func (d direction) matches(p peering) bool { return azure.SameID(remoteOf(p), d.to) }

// among returns the peering that leads this way, whoever made it, or nil.
func (d direction) among(peerings []resources.Item) *resources.Item {
	for i, item := range peerings {
		if azure.SameID(item.Properties.RemoteVirtualNetwork.ID, d.to) {
			return &peerings[i]
		}
	}
	return nil
}

// command is the Azure CLI's, for a peering of this direction.
func (d direction) command(verb, name string) string {
	from, _ := azure.ParseID(d.from)
	return fmt.Sprintf("az network vnet peering %s --subscription %s --resource-group '%s' --vnet-name %s --name %s", verb, from.SubscriptionID, from.Group, from.Name, name)
}

func remoteOf(p peering) string { return ptr.Deref(ensured(&p.RemoteVirtualNetwork).ID, "") }

func inState(item *resources.Item, state armnetwork.VirtualNetworkPeeringState) bool {
	return item != nil && strings.EqualFold(item.Properties.PeeringState, string(state))
}

// IncompletePeerings says what others must do before traffic crosses the peerings. Call it once the steps are done.
func (n *Infrastructure) IncompletePeerings() []string { return n.incomplete }

func (n *Infrastructure) towards(remoteID string) direction {
	return direction{from: n.ids.virtualNetwork, to: remoteID}
}

// remotes are the wanted networks, each once however it is spelt.
func (n *Infrastructure) remotes() []string {
	var ids []string
	for _, id := range n.spec.Network.Managed.Peering.VirtualNetworkIDs {
		if !containsID(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

func containsID(ids []string, id string) bool {
	return slices.ContainsFunc(ids, func(other string) bool { return azure.SameID(id, other) })
}

// peeredAsWanted goes by what the network itself shows, so that peerings at rest cost no call.
func (n *Infrastructure) peeredAsWanted(peerings []*armnetwork.VirtualNetworkPeering) bool {
	wanted, connected := n.remotes(), 0
	for _, found := range peerings {
		p := *ensured(&found.Properties)
		switch isWanted := containsID(wanted, remoteOf(p)); {
		case isWanted && strings.EqualFold(string(ptr.Deref(p.PeeringState, "")), string(armnetwork.VirtualNetworkPeeringStateConnected)):
			connected++
		case !isWanted && n.towards(remoteOf(p)).ours(ptr.Deref(found.Name, "")):
			return false
		}
	}
	return connected == len(wanted)
}

// ensurePeerings removes first, since a new peer may have the range of one that has left the manifest.
func (n *Infrastructure) ensurePeerings(ctx context.Context) (bool, error) {
	if n.peered {
		return true, nil
	}
	current, err := n.peerings.Children(ctx, n.ids.virtualNetwork+peeringsPath, azure.Fresh)
	if err != nil {
		return false, err
	}
	wanted := n.remotes()
	dropped := slices.DeleteFunc(n.peeredByUs(current), func(id string) bool { return containsID(wanted, id) })
	removed, removalErr := oneAtATime(dropped, func(id string) (bool, error) { return n.unpeer(ctx, n.towards(id)) })
	if !removed && removalErr == nil {
		return false, nil
	}
	done, err := oneAtATime(wanted, func(id string) (bool, error) { return n.peer(ctx, n.towards(id), current) })
	return done, errors.Join(removalErr, err)
}

// deletePeerings also serves a network that is gone, whose peers still hold their halves.
func (n *Infrastructure) deletePeerings(ctx context.Context) (bool, error) {
	ctx = azure.Urgent(ctx)
	network, found, err := n.virtualNetworks.Get(ctx, n.ids.virtualNetwork, azure.Fresh)
	if err != nil || (found && !azure.OwnedBy(network.Tags, n.spec.Owner.OwnerTag)) {
		return err == nil, err
	}
	remotes := n.remotes()
	for _, peered := range network.Properties.VirtualNetworkPeerings {
		if id := remoteOf(*ensured(&peered.Properties)); n.towards(id).ours(ptr.Deref(peered.Name, "")) && !containsID(remotes, id) {
			remotes = append(remotes, id)
		}
	}
	return oneAtATime(remotes, func(id string) (bool, error) { return n.unpeer(ctx, n.towards(id)) })
}

func (n *Infrastructure) peeredByUs(peerings []resources.Item) []string {
	var ids []string
	for _, item := range peerings {
		if id := item.Properties.RemoteVirtualNetwork.ID; n.towards(id).ours(path.Base(item.ID)) {
			ids = append(ids, id)
		}
	}
	return ids
}

// oneAtATime stops at a peer that is under way, since a network takes one write at a time. One that fails stops no other.
func oneAtATime(remotes []string, act func(id string) (bool, error)) (bool, error) {
	var errs []error
	for _, id := range remotes {
		switch done, err := act(id); {
		case err != nil:
			errs = append(errs, fmt.Errorf("%s: %w", path.Base(id), err))
		case !done:
			return false, errors.Join(errs...)
		}
	}
	return len(errs) == 0, errors.Join(errs...)
}

// half is a direction and what was seen of it.
type half struct {
	direction
	found *resources.Item
	// unread is why its network could not be looked at.
	unread error
}

// peer makes both directions. It counts as done when only somebody else can do the rest.
func (n *Infrastructure) peer(ctx context.Context, out direction, current []resources.Item) (bool, error) {
	if inState(out.among(current), armnetwork.VirtualNetworkPeeringStateConnected) {
		return true, nil
	}
	theirs, err := n.peerings.Children(ctx, out.to+peeringsPath, azure.Fresh)
	if err != nil && !noAccess(err) {
		return false, err
	}
	halves := []half{{direction: out, found: out.among(current)}, {direction: out.back(), found: out.back().among(theirs), unread: err}}

	// A half that has lost the other never connects again, and Azure makes no new one beside it.
	// https://learn.microsoft.com/azure/virtual-network/virtual-network-troubleshoot-peering-issues
	for i, h := range halves {
		if !inState(h.found, armnetwork.VirtualNetworkPeeringStateDisconnected) {
			continue
		}
		name := path.Base(h.found.ID)
		if h.ours(name) {
			gone, err := n.deleteHalf(ctx, h.direction)
			if gone {
				halves[i].found = nil
				continue
			}
			if !noAccess(err) {
				return false, err
			}
		}
		n.incomplete = append(n.incomplete, fmt.Sprintf("The peering from %s to %s is disconnected, and Capstan may not replace it. Run: %s",
			path.Base(h.from), path.Base(h.to), h.command("delete", name)))
		return true, nil
	}

	for _, h := range halves {
		switch done, err := n.ensureHalf(ctx, h); {
		case noAccess(err):
			n.incomplete = append(n.incomplete, fmt.Sprintf("The identity may not peer %s with %s (%s). Run: %s --remote-vnet '%s' --allow-vnet-access",
				path.Base(h.from), path.Base(h.to), azure.AsError(err).Code, h.command("create", h.name()), h.to))
		case !done:
			return false, err
		}
	}
	return true, nil
}

func (n *Infrastructure) ensureHalf(ctx context.Context, h half) (bool, error) {
	switch {
	case h.unread != nil:
		return false, h.unread
	case h.found != nil && (!h.ours(path.Base(h.found.ID)) || strings.EqualFold(h.found.Properties.ProvisioningState, "Succeeded")):
		return true, nil
	}
	// The list is newer than what was read of it before.
	n.session.Invalidate(h.id())
	found, err := n.peerings.Ensure(ctx, n.spec.Owner, resources.Wanted[peering]{
		ID: h.id(),
		Shape: func(p *peering) error {
			if p.RemoteVirtualNetwork == nil {
				// What a hub's firewall passes on is forwarded traffic. The peer is opened to none from here.
				p.AllowVirtualNetworkAccess, p.AllowForwardedTraffic = new(true), new(h.from == n.ids.virtualNetwork)
			}
			return attach("the remote network of peering "+h.name(), &ensured(&p.RemoteVirtualNetwork).ID, h.to)
		},
	})
	return found != nil, err
}

// unpeer removes the peer's half first, since ours is the only record of it. One that the identity may not touch stays.
func (n *Infrastructure) unpeer(ctx context.Context, out direction) (bool, error) {
	if n.spec.Allows(out.to) {
		if gone, err := n.deleteHalf(ctx, out.back()); !gone && !noAccess(err) {
			return false, err
		}
	}
	return n.deleteHalf(ctx, out)
}

func (n *Infrastructure) deleteHalf(ctx context.Context, d direction) (bool, error) {
	if !n.spec.Owner.Journal.Previewing() {
		return n.peerings.DeleteChild(ctx, d.id(), d.matches)
	}
	current, found, err := n.peerings.Get(ctx, d.id(), azure.Fresh)
	if found && d.matches(current.Properties) {
		n.foreseeDelete(d.id())
	}
	return err == nil, err
}
