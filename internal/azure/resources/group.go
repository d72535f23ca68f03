package resources

import (
	"cmp"
	"context"
	"time"

	"github.com/capstan-provider/capstan/internal/azure"
)

const (
	// NetworkAPIVersion is the version whose shapes armnetwork's models have.
	NetworkAPIVersion = "2025-03-01"
	// PrivateDNSAPIVersion is the version for private DNS zones and their children.
	PrivateDNSAPIVersion = "2024-06-01"
	// ComputeAPIVersion serves only reads of the envelope and deletes, so it need not follow the SDK. Nor need those below.
	ComputeAPIVersion = "2024-11-01"

	disksAPIVersion = "2024-03-02"
	aksAPIVersion   = "2026-01-01"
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
	// tagged holds the subscription's resources that have any owner tag, by type.
	tagged *azure.SharedReads[[]Item]
}

// NewGroup returns the named group of the session's subscription. It calls nothing.
func NewGroup(session *azure.Session, name string, owner Owner) (*Group, error) {
	shared, err := azure.Shared(session, func(session *azure.Session) (*client, error) {
		return &client{
			groups: NewKind[struct{}](session, azure.GroupsAPIVersion, "/resourcegroups"), byType: knownKinds(session),
			tagged: azure.NewSharedReads[[]Item](session, time.Hour),
		}, nil
	})
	return &Group{client: shared, owner: owner, ID: azure.GroupID(session.SubscriptionID, name)}, err
}

// Ownership says whose a resource group is.
type Ownership int

const (
	// Missing groups do not exist.
	Missing Ownership = iota
	// Owned groups carry the cluster's owner tag.
	Owned
	// UserProvided groups carry no owner tag. They are used, and never changed or deleted.
	UserProvided
)

// Ownership reads the group. One that carries another cluster's owner tag is an azure.ConflictError.
func (g *Group) Ownership(ctx context.Context, freshness azure.Freshness) (Ownership, error) {
	group, found, err := g.client.groups.Get(ctx, g.ID, freshness)
	switch ownerTag := azure.Tag(group.Tags, azure.OwnerTagKey); {
	case !found:
		return Missing, err
	case ownerTag == "":
		return UserProvided, nil
	case ownerTag == g.owner.OwnerTag:
		return Owned, nil
	default:
		return Missing, azure.CheckOwner(g.ID, group.Tags, g.owner.OwnerTag)
	}
}

// Ensure creates the group if it is missing, and keeps the tags of one that is ours.
// It returns Missing until the group can be used.
func (g *Group) Ensure(ctx context.Context, location string) (Ownership, error) {
	if azure.Location(location) == "" {
		return Missing, azure.ErrNoLocation
	}
	ownership, err := g.Ownership(ctx, azure.Cached)
	if err != nil {
		ownership, err = g.Ownership(ctx, azure.Fresh)
	}
	if err != nil || ownership == UserProvided {
		return ownership, err
	}
	group, err := g.client.groups.Ensure(ctx, g.owner, Wanted[struct{}]{ID: g.ID, Location: location})
	if azure.IsConflict(err) && ownership == Missing {
		// Ensure has read it afresh, and found that someone else has made it.
		return g.Ownership(ctx, azure.Cached)
	}
	if group == nil {
		return Missing, err
	}
	return Owned, err
}

// Delete deletes the group if it is ours and empty, since Azure would delete whatever is in it.
// It returns what keeps an owned group, and counts such a group as done with.
func (g *Group) Delete(ctx context.Context) (done bool, kept []Item, err error) {
	group, found, err := g.client.groups.Get(azure.Urgent(ctx), g.ID, azure.Fresh)
	if !found || !azure.OwnedBy(group.Tags, g.owner.OwnerTag) {
		return err == nil, nil, err
	}
	listed, ownErr, subscriptionErr := g.contents(ctx)
	for _, item := range listed {
		current, found, err := g.Confirm(ctx, item)
		if err != nil || current.Deleting() {
			return false, nil, err
		}
		if found {
			kept = append(kept, item)
		}
	}
	if len(kept) > 0 {
		return true, kept, nil
	}
	// One list is enough to keep the group, and it takes both to call it empty.
	if err := cmp.Or(ownErr, subscriptionErr); err != nil {
		return false, nil, err
	}
	done, err = g.client.groups.Delete(ctx, g.owner.OwnerTag, g.ID)
	return done, nil, err
}
