package resources

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/capstan-provider/capstan/internal/azure"
)

// Kind manages the resources of one type, whose properties are P.
type Kind[P any] struct {
	api         api
	inventory   *azure.Inventory[*document]
	collections *azure.Inventory[[]Item]
}

// NewKind returns a Kind. Reads at rest share the subscription-wide list at listPath, such as
// /providers/Microsoft.Network/natGateways. Child types have none, and pass "".
func NewKind[P any](session *azure.Session, apiVersion, listPath string) *Kind[P] {
	calls := api{session: session, version: apiVersion}
	source := azure.Source[*document]{Get: calls.get, Settled: (*document).settled}
	if listPath != "" {
		source.List = func(ctx context.Context) (map[string]*document, error) {
			listed, err := list[*document](ctx, calls, "/subscriptions/"+session.SubscriptionID+listPath)
			byID := make(map[string]*document, len(listed))
			for _, found := range listed {
				byID[found.id] = found
			}
			return byID, err
		}
	}
	collections := azure.Source[[]Item]{Get: func(ctx context.Context, id string) ([]Item, error) { return list[Item](ctx, calls, id) }}
	return &Kind[P]{api: calls, inventory: azure.NewInventory(session, source), collections: azure.NewInventory(session, collections)}
}

// Wanted describes a resource that should exist.
type Wanted[P any] struct {
	ID string
	// Location is empty for a child that has neither location nor tags, and so follows its parent.
	Location string
	// SKU and Zones apply at creation only.
	SKU   SKU
	Zones []string
	// Shape sets what is ours in the properties, which are Azure's or else empty, and leaves the rest.
	// If it changes nothing, nothing is written.
	Shape func(*P) error
}

// Get reads a resource, whoever it belongs to.
func (k *Kind[P]) Get(ctx context.Context, id string, freshness azure.Freshness) (Resource[P], bool, error) {
	current, found, err := k.inventory.Get(ctx, id, freshness)
	if !found {
		return Resource[P]{}, false, err
	}
	resource, err := decode[P](current)
	return resource, err == nil, err
}

// Children lists a collection under a resource. A missing parent has none.
func (k *Kind[P]) Children(ctx context.Context, collectionID string, freshness azure.Freshness) ([]Item, error) {
	children, _, err := k.collections.Get(ctx, collectionID, freshness)
	return children, err
}

// Ensure starts whatever write brings a resource to the wanted state. It returns the resource once
// it is in that state, and nil until then.
func (k *Kind[P]) Ensure(ctx context.Context, owner Owner, want Wanted[P]) (*Resource[P], error) {
	operation := k.api.session.Operation(ctx, want.ID)
	if operation.Running {
		return nil, operation.LastFailure
	}
	current, _, err := k.inventory.Get(ctx, want.ID, azure.Cached)
	if err != nil {
		return nil, err
	}
	if next, changed, err := plan(current, owner, want); err == nil && !changed && current.healthy() {
		k.api.session.ResetBackOff(want.ID)
		return &next, nil
	}

	// Anything but "all is well" is confirmed before it is reported or acted on.
	if current, _, err = k.inventory.Get(ctx, want.ID, azure.Fresh); err != nil {
		return nil, err
	}
	next, changed, err := plan(current, owner, want)
	switch {
	case err != nil:
		return nil, err
	case !changed && current.healthy():
		return &next, nil
	case current != nil && !current.settled():
		return nil, nil
	}
	var written *document
	state, err := k.api.session.Write(ctx, azure.Write{Method: http.MethodPut, ID: want.ID, Digest: digest(owner, want)}, func() (err error) {
		written, err = put(ctx, k.api, want.ID, next)
		return err
	})
	if state != azure.Sent {
		return nil, err
	}
	if operation = k.api.session.Operation(ctx, want.ID); operation.Running || written.raw == nil || !written.healthy() {
		return nil, operation.LastFailure
	}
	next, err = decode[P](written)
	return &next, err
}

// digest stands for what the manifest asks of a resource. The body would not do, since it echoes Azure's ETags.
func digest[P any](owner Owner, want Wanted[P]) string {
	fresh, _, _ := plan(nil, owner, want)
	// plan has encoded it before.
	encoded, _ := json.Marshal(fresh)
	return azure.Hash(string(encoded))
}

// plan returns the resource as it should be, and whether that takes a write. current is nil if it is missing.
func plan[P any](current *document, owner Owner, want Wanted[P]) (next Resource[P], changed bool, err error) {
	next = Resource[P]{Location: azure.Location(want.Location), SKU: want.SKU, Zones: want.Zones}
	tagged := want.Location != ""
	var before []byte
	if current != nil {
		if next, err = decode[P](current); err != nil {
			return next, false, err
		}
		if tagged {
			if err := cmp.Or(azure.CheckOwner(want.ID, next.Tags, owner.OwnerTag), CheckLocation(want.Location, next.Location)); err != nil {
				return next, false, err
			}
		}
		if before, err = json.Marshal(next); err != nil {
			return next, false, fmt.Errorf("encoding %s: %w", want.ID, err)
		}
	}
	if tagged {
		next.Tags = owner.retag(next.Tags)
	}
	if want.Shape != nil {
		if err := want.Shape(&next.Properties); err != nil {
			return next, false, err
		}
	}
	after, err := json.Marshal(next)
	return next, !bytes.Equal(before, after), err
}

// Delete starts deleting a resource if it is the cluster's, and reports whether nothing of ours is left there.
func (k *Kind[P]) Delete(ctx context.Context, ownerTag, id string) (gone bool, err error) {
	ctx = azure.Urgent(ctx)
	// The operation is polled first, so that what is read after it is at least as recent.
	k.api.session.Operation(ctx, id)
	item, found, err := k.item(ctx, id)
	switch {
	case !found:
		return err == nil, err
	case !item.OwnedBy(ownerTag):
		return true, nil
	case item.InUse():
		return false, &InUseError{Item: item}
	default:
		return false, k.sendDelete(ctx, item)
	}
}

// item always asks Azure.
func (k *Kind[P]) item(ctx context.Context, id string) (Item, bool, error) {
	current, found, err := k.inventory.Get(ctx, id, azure.Fresh)
	if !found {
		return Item{}, false, err
	}
	var item Item
	if err := json.Unmarshal(current.raw, &item); err != nil {
		return Item{}, false, fmt.Errorf("decoding %s: %w", id, err)
	}
	item.ID = id
	return item, true, nil
}

// sendDelete keeps the last failure in view while a DELETE is tried again.
func (k *Kind[P]) sendDelete(ctx context.Context, item Item) error {
	session, write := k.api.session, azure.Write{Method: http.MethodDelete, ID: item.ID}
	if !item.Deleting() || session.Operation(ctx, item.ID).Err != nil {
		if _, err := session.Write(ctx, write, func() error { return k.api.delete(ctx, item.ID) }); err != nil {
			return err
		}
	}
	if last := session.Operation(ctx, item.ID); last.Is(write) {
		return last.LastFailure
	}
	return nil
}
