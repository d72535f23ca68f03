package resources

import (
	"context"

	"github.com/capstan-provider/capstan/internal/azure"
)

const (
	// NetworkAPIVersion is the version whose shapes armnetwork's models have.
	NetworkAPIVersion = "2025-03-01"
	// PrivateDNSAPIVersion is the version for private DNS zones and their children.
	PrivateDNSAPIVersion = "2024-06-01"

	// These serve only reads of the envelope and deletes, so they need not follow the SDK.
	groupsAPIVersion  = "2025-04-01"
	computeAPIVersion = "2024-11-01"
	disksAPIVersion   = "2024-03-02"
	aksAPIVersion     = "2025-02-01"
)

// Group is one cluster's view of its resource group.
type Group struct {
	client *client
	owner  Owner
	// ID is the group's resource ID.
	ID string
}

type client struct {
	groups *Kind[struct{}]
	// byType reads and removes the types that Capstan makes, by lower-case type.
	byType map[string]*Kind[struct{}]
}

// NewGroup returns the named group of the session's subscription. It calls nothing.
func NewGroup(session *azure.Session, name string, owner Owner) (*Group, error) {
	shared, err := azure.Shared(session, func(session *azure.Session) (*client, error) {
		return &client{groups: NewKind[struct{}](session, groupsAPIVersion, "/resourcegroups"), byType: knownKinds(session)}, nil
	})
	return &Group{client: shared, owner: owner, ID: azure.GroupID(session.SubscriptionID, name)}, err
}

// Ownership says whose a resource group is.
type Ownership int

const (
	// Missing groups do not exist.
	Missing Ownership = iota
	// Owned groups carry the cluster's mark.
	Owned
	// Brought groups carry no mark. They are used, and never changed or deleted.
	Brought
)

// Ownership reads the group. One that carries another cluster's mark is a ConflictError.
func (g *Group) Ownership(ctx context.Context, freshness azure.Freshness) (Ownership, error) {
	group, found, err := g.client.groups.Get(ctx, g.ID, freshness)
	switch mark := azure.Tag(group.Tags, azure.MarkTag); {
	case !found:
		return Missing, err
	case mark == "":
		return Brought, nil
	case mark == g.owner.Mark:
		return Owned, nil
	default:
		return Missing, &ConflictError{ID: g.ID, Mark: mark}
	}
}

// Ensure creates the group if it is missing, and keeps the tags of one that is ours.
// It returns Missing until the group can be used.
func (g *Group) Ensure(ctx context.Context, location string) (Ownership, error) {
	if azure.Location(location) == "" {
		return Missing, azure.ErrNoLocation
	}
	ownership, err := g.Ownership(ctx, azure.Cached)
	if err != nil || ownership == Missing {
		ownership, err = g.Ownership(ctx, azure.Fresh)
	}
	if err != nil || ownership == Brought {
		return ownership, err
	}
	group, err := g.client.groups.Ensure(ctx, g.owner, Wanted[struct{}]{ID: g.ID, Location: location})
	if group == nil {
		return Missing, err
	}
	return Owned, err
}

// Remove deletes the group if it is ours and empty, since Azure would delete whatever is in it.
// It returns what keeps an owned group, and counts such a group as done with.
func (g *Group) Remove(ctx context.Context) (done bool, kept []Item, err error) {
	group, found, err := g.client.groups.Get(azure.Urgent(ctx), g.ID, azure.Fresh)
	if !found || !azure.Marked(group.Tags, g.owner.Mark) {
		return err == nil, nil, err
	}
	listed, err := g.Contents(ctx)
	if err != nil {
		return false, nil, err
	}
	for _, item := range listed {
		presence, err := g.Confirm(ctx, item.ID)
		if err != nil || presence == Going {
			return false, nil, err
		}
		if presence == Present {
			kept = append(kept, item)
		}
	}
	if len(kept) > 0 {
		return true, kept, nil
	}
	done, err = g.client.groups.Remove(ctx, g.owner.Mark, g.ID)
	return done, nil, err
}
