// Package subscription asks a subscription what it would allow.
package subscription

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/resources"
)

// Registered reports whether a resource provider, such as Microsoft.Compute, may be used. Azure takes requests
// in a region as soon as a registration has reached it, so one that is under way counts.
// https://learn.microsoft.com/azure/azure-resource-manager/management/resource-providers-and-types
func Registered(ctx context.Context, session *azure.Session, namespace string) (bool, error) {
	provider, err := azure.Get[struct{ RegistrationState string }](ctx, session,
		azure.URI("/subscriptions/"+session.SubscriptionID+"/providers/"+namespace, azure.GroupsAPIVersion))
	return strings.HasPrefix(provider.RegistrationState, "Register"), err
}

// Permissions has an entry for each role that the caller has at a scope. Deny assignments are not in it.
type Permissions []struct{ Actions, NotActions []string }

// PermissionsAt returns none for a caller who may not even ask.
// https://learn.microsoft.com/rest/api/authorization/permissions
func PermissionsAt(ctx context.Context, session *azure.Session, scope string) (Permissions, error) {
	all, err := azure.List[struct{ Actions, NotActions []string }](ctx, session, azure.URI(scope+"/providers/Microsoft.Authorization/permissions", "2022-04-01"))
	if azure.Forbidden(err) {
		return nil, nil
	}
	return all, err
}

// Allow reports whether some role grants an action and does not take it out again.
func (p Permissions) Allow(action string) bool {
	covers := func(pattern string) bool {
		return regexp.MustCompile("(?i)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString(action)
	}
	for _, role := range p {
		if slices.ContainsFunc(role.Actions, covers) && !slices.ContainsFunc(role.NotActions, covers) {
			return true
		}
	}
	return false
}

// The quotas that are no family's. Spot VMs count against the second alone.
// https://learn.microsoft.com/azure/quotas/spot-quota
const (
	RegionalCores = "cores"
	SpotCores     = "lowprioritycores"
)

// Quota is a limit on vCPUs.
type Quota struct {
	Name                struct{ Value, LocalizedValue string }
	CurrentValue, Limit int64
}

// Quotas returns a region's, by lower-case name.
func Quotas(ctx context.Context, session *azure.Session, location string) (map[string]Quota, error) {
	all, err := azure.List[Quota](ctx, session,
		azure.URI("/subscriptions/"+session.SubscriptionID+"/providers/Microsoft.Compute/locations/"+location+"/usages", resources.ComputeAPIVersion))
	byName := map[string]Quota{}
	for _, quota := range all {
		byName[strings.ToLower(quota.Name.Value)] = quota
	}
	return byName, err
}
