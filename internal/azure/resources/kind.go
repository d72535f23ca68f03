package resources

import (
	"bytes"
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
	case k.backingOff(operation, http.MethodPut):
		return nil, operation.Err
	}
	written, err := put(ctx, k.api, want.ID, next)
	if err != nil {
		return nil, err
	}
	if operation = k.api.session.Operation(ctx, want.ID); operation.Running || written.raw == nil || !written.healthy() {
		return nil, operation.LastFailure
	}
	next, err = decode[P](written)
	return &next, err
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
		if tagged && !azure.Marked(next.Tags, owner.Mark) {
			return next, false, &ConflictError{ID: want.ID, Mark: azure.Tag(next.Tags, azure.MarkTag)}
		}
		if tagged {
			if err := CheckLocation(want.Location, next.Location); err != nil {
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

// Remove starts deleting a resource if it carries the mark, and reports whether nothing of ours is left there.
func (k *Kind[P]) Remove(ctx context.Context, mark, id string) (gone bool, err error) {
	ctx = azure.Urgent(ctx)
	// The operation is polled first, so that what is read after it is at least as recent.
	operation := k.api.session.Operation(ctx, id)
	current, found, err := k.inventory.Get(ctx, id, azure.Fresh)
	if !found {
		return err == nil, err
	}
	resource, err := decode[P](current)
	switch {
	case err != nil:
		return false, err
	case !azure.Marked(resource.Tags, mark):
		return true, nil
	case operation.Method == http.MethodDelete && operation.Running:
		return false, operation.LastFailure
	case k.backingOff(operation, http.MethodDelete):
		return false, operation.Err
	case current.deleting() && operation.Err == nil:
		return false, nil
	}
	if err := k.api.delete(ctx, id); err != nil {
		return false, err
	}
	return false, k.api.session.Operation(ctx, id).LastFailure
}

func (k *Kind[P]) backingOff(operation azure.Operation, method string) bool {
	return operation.Method == method && operation.Err != nil && k.api.session.Now().Before(operation.RetryAt)
}
