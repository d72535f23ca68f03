package network

import (
	"context"
	"fmt"

	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/resources"
)

// readUserProvided checks a resource that the user brings. What is wrong with it is confirmed before it is reported.
func readUserProvided[P any](ctx context.Context, kind *resources.Kind[P], id string, missing error, check func(resources.Resource[P]) error) error {
	read := func(freshness azure.Freshness) error {
		resource, found, err := kind.Get(ctx, id, freshness)
		switch {
		case err != nil:
			return err
		case !found:
			return fmt.Errorf("%w: %s", missing, id)
		default:
			return check(resource)
		}
	}
	if read(azure.Cached) == nil {
		return nil
	}
	return read(azure.Fresh)
}

// noAccess reports whether the identity lacks a role on a resource, or does not see its subscription at all.
func noAccess(err error) bool {
	return azure.Forbidden(err) || azure.HasCode(err, "SubscriptionNotFound", "InvalidAuthenticationTokenTenant")
}
