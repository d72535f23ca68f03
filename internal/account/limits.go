package account

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/controller"
)

// Allowed returns a Problem if a cluster's namespace, subscription or resource group is outside an identity's limits.
func (r Resolver) Allowed(ctx context.Context, identity *infrav1.CapstanIdentity, capstanCluster *infrav1.CapstanCluster, clusterName string) error {
	if err := r.allowsNamespace(ctx, identity, capstanCluster.Namespace); err != nil {
		return err
	}
	return allowsScope(identity, capstanCluster.Spec.SubscriptionID, ResourceGroup(capstanCluster, clusterName))
}

// Allows checks the resources that a user provides by ID against the identity's limits. It skips empty IDs.
func (a *Account) Allows(ids ...infrav1.ResourceID) error {
	for _, id := range ids {
		if id == "" {
			continue
		}
		// What does not parse has no subscription and no group, so any limit refuses it.
		parsed, _ := azure.ParseID(string(id))
		if err := allowsScope(a.identity, parsed.SubscriptionID, parsed.Group); err != nil {
			return fmt.Errorf("%s: %w", id, err)
		}
	}
	return nil
}

func (r Resolver) allowsNamespace(ctx context.Context, identity *infrav1.CapstanIdentity, name string) error {
	allowed := identity.Spec.AllowedNamespaces
	if slices.Contains(allowed.Names, name) {
		return nil
	}
	selector, err := metav1.LabelSelectorAsSelector(allowed.Selector)
	if err != nil {
		return controller.Problemf(infrav1.IdentityNotAllowedReason, "CapstanIdentity %s has an invalid spec.allowedNamespaces.selector: %v", identity.Name, err)
	}
	namespace := &corev1.Namespace{}
	if err := r.Client.Get(ctx, client.ObjectKey{Name: name}, namespace); err != nil {
		return fmt.Errorf("reading namespace %s: %w", name, err)
	}
	if !selector.Matches(labels.Set(namespace.Labels)) {
		return controller.Problemf(infrav1.IdentityNotAllowedReason, "CapstanIdentity %s does not allow namespace %s: add it to spec.allowedNamespaces", identity.Name, name)
	}
	return nil
}

func allowsScope(identity *infrav1.CapstanIdentity, subscription, group string) error {
	subscriptions, groups := identity.Spec.AllowedSubscriptions, identity.Spec.AllowedResourceGroups
	if len(subscriptions) > 0 && !slices.ContainsFunc(subscriptions, func(id infrav1.GUID) bool { return strings.EqualFold(string(id), subscription) }) {
		return controller.Problemf(infrav1.IdentityNotAllowedReason, "CapstanIdentity %s does not allow subscription %s: add it to spec.allowedSubscriptions", identity.Name, subscription)
	}
	if len(groups) > 0 && !slices.ContainsFunc(groups, func(pattern string) bool { return matchesGroup(pattern, group) }) {
		return controller.Problemf(infrav1.IdentityNotAllowedReason, "CapstanIdentity %s does not allow resource group %s: add it to spec.allowedResourceGroups", identity.Name, group)
	}
	return nil
}

func matchesGroup(pattern, group string) bool {
	if prefix, open := strings.CutSuffix(strings.ToLower(pattern), "*"); open {
		return strings.HasPrefix(strings.ToLower(group), prefix)
	}
	return strings.EqualFold(pattern, group)
}
