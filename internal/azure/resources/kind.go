package resources

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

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
	source := azure.Source[*document]{Get: calls.get, Settled: (*document).settled, APIVersion: apiVersion}
	if listPath != "" {
		source.List = func(ctx context.Context) (map[string]*document, error) {
			listed, err := azure.List[*document](ctx, session, azure.URI("/subscriptions/"+session.SubscriptionID+listPath, apiVersion))
			byID := make(map[string]*document, len(listed))
			for _, found := range listed {
				byID[found.id] = found
			}
			return byID, err
		}
	}
	collections := azure.Source[[]Item]{Get: calls.items}
	return &Kind[P]{api: calls, inventory: azure.NewInventory(session, source), collections: azure.NewInventory(session, collections)}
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

// All returns the subscription's resources from this sync period's list, read since a time. It is for a Kind that has a list.
func (k *Kind[P]) All(ctx context.Context, since time.Time) ([]Resource[P], error) {
	listed, err := k.inventory.ListSince(ctx, since)
	if err != nil {
		return nil, err
	}
	all := make([]Resource[P], 0, len(listed))
	for _, found := range listed {
		resource, err := decode[P](found)
		if err != nil {
			return nil, err
		}
		all = append(all, resource)
	}
	return all, nil
}

// Children lists a collection under a resource. A missing parent has none.
func (k *Kind[P]) Children(ctx context.Context, collectionID string, freshness azure.Freshness) ([]Item, error) {
	children, _, err := k.collections.Get(ctx, collectionID, freshness)
	return children, err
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
	case item.Is(PrivateLinks) && len(item.Properties.Connections) > 0:
		// Azure keeps a service that has any. cloud-provider-azure drops them too when it deletes a Service's.
		return false, k.sendDelete(ctx, item.Properties.Connections[0])
	default:
		return false, k.sendDelete(ctx, item)
	}
}

// DeleteChild is Delete for a child without tags under somebody else's resource. Its properties say whether it is ours.
func (k *Kind[P]) DeleteChild(ctx context.Context, id string, ours func(P) bool) (gone bool, err error) {
	ctx = azure.Urgent(ctx)
	k.api.session.Operation(ctx, id)
	current, found, err := k.inventory.Get(ctx, id, azure.Fresh)
	if !found {
		return err == nil, err
	}
	child, err := decode[P](current)
	if err != nil || !ours(child.Properties) {
		return err == nil, err
	}
	item := Item{ID: id}
	item.Properties.ProvisioningState = current.state
	return false, k.sendDelete(ctx, item)
}

// item always asks Azure.
func (k *Kind[P]) item(ctx context.Context, id string) (Item, bool, error) {
	current, found, err := k.inventory.Get(ctx, id, azure.Fresh)
	if !found {
		return Item{}, false, err
	}
	return itemOf(id, current)
}

func itemOf(id string, current *document) (Item, bool, error) {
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
