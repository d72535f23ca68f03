package account

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/controller"
)

// Allowed returns a Problem if a cluster's namespace, subscription or resource group is outside an identity's limits.
func (r Resolver) Allowed(ctx context.Context, identity *infrav1.CapstanIdentity, capstanCluster *infrav1.CapstanCluster, clusterName string) error {
	if err := r.allowsNamespace(ctx, identity, capstanCluster.Namespace); err != nil {
		return err
	}
	return cmp.Or(allowsSubscription(identity, capstanCluster.Spec.SubscriptionID), allowsGroup(identity, ResourceGroup(capstanCluster, clusterName)))
}

// Allows checks the resources that a user provides by ID against the identity's limits. It skips empty IDs.
func (a *Account) Allows(ids ...infrav1.ResourceID) error {
	for _, id := range ids {
		if id == "" {
			continue
		}
		if err := a.allows(azure.Reference{Field: string(id), Value: string(id)}); err != nil {
			return err
		}
	}
	return nil
}

// AllowsReferences checks what was found in free-form settings. Some of that only resembles an ID, so an identity
// without limits leaves it all to Azure.
func (a *Account) AllowsReferences(references []azure.Reference) error {
	if len(a.identity.Spec.AllowedSubscriptions)+len(a.identity.Spec.AllowedResourceGroups) == 0 {
		return nil
	}
	for _, reference := range references {
		if err := a.allows(reference); err != nil {
			return err
		}
	}
	return nil
}

// AllowsShape checks the resources that a VM would use, with the cluster's subnets if it names none.
func (a *Account) AllowsShape(shape infrav1.CapstanMachineShape) error {
	ids := append([]infrav1.ResourceID{shape.Network.SubnetID, shape.OSDisk.DiskEncryptionSetID}, shape.UserAssignedIdentityIDs...)
	for _, disk := range shape.DataDisks {
		ids = append(ids, disk.DiskEncryptionSetID)
	}
	image := ptr.Deref(shape.Image, infrav1.MachineImage{})
	if gallery := image.Gallery; gallery != nil && gallery.ResourceGroup != "" {
		image.ID = infrav1.ResourceID(azure.ID(cmp.Or(string(gallery.SubscriptionID), a.Session.SubscriptionID),
			gallery.ResourceGroup, "Microsoft.Compute/galleries", string(gallery.Name)))
	}
	if err := cmp.Or(a.Allows(append(ids, image.ID)...), a.AllowsReferences(compute.PatchReferences(shape))); err != nil || shape.Network.SubnetID != "" {
		return err
	}
	return a.AllowsNetwork()
}

// AllowsNetwork checks the cluster's subnets, which stay in its status when the limits are narrowed.
func (a *Account) AllowsNetwork() error {
	network := a.CapstanCluster.Status.Network
	return a.Allows(infrav1.ResourceID(network.NodeSubnet.ID), infrav1.ResourceID(network.ControlPlaneSubnet.ID))
}

func (a *Account) allows(reference azure.Reference) error {
	subscription, group, err := reference.Scope()
	if err != nil {
		err = controller.Problemf(infrav1.IdentityNotAllowedReason, "CapstanIdentity %s does not allow what cannot be parsed: %v", a.identity.Name, err)
	}
	if err == nil && reference.Kind != azure.GroupName {
		err = allowsSubscription(&a.identity, subscription)
	}
	if err == nil && reference.Kind != azure.SubscriptionName {
		err = allowsGroup(&a.identity, group)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", reference.Field, err)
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

func allowsSubscription(identity *infrav1.CapstanIdentity, subscription string) error {
	allowed := identity.Spec.AllowedSubscriptions
	if len(allowed) == 0 || slices.ContainsFunc(allowed, func(id infrav1.GUID) bool { return strings.EqualFold(string(id), subscription) }) {
		return nil
	}
	return controller.Problemf(infrav1.IdentityNotAllowedReason, "CapstanIdentity %s does not allow subscription %s: add it to spec.allowedSubscriptions", identity.Name, subscription)
}

// allowsGroup takes an empty name for all of a subscription's groups.
func allowsGroup(identity *infrav1.CapstanIdentity, group string) error {
	switch allowed := identity.Spec.AllowedResourceGroups; {
	case len(allowed) == 0, slices.ContainsFunc(allowed, func(pattern string) bool { return matchesGroup(pattern, group) }):
		return nil
	case group == "":
		return controller.Problemf(infrav1.IdentityNotAllowedReason, "CapstanIdentity %s does not allow an ID outside every resource group, since it has spec.allowedResourceGroups", identity.Name)
	default:
		return controller.Problemf(infrav1.IdentityNotAllowedReason, "CapstanIdentity %s does not allow resource group %s: add it to spec.allowedResourceGroups", identity.Name, group)
	}
}

// matchesGroup wants a match in both cases, since a few letters, such as the Kelvin sign, turn into another in only one.
func matchesGroup(pattern, group string) bool {
	in := func(toCase func(string) string) bool {
		prefix, open := strings.CutSuffix(toCase(pattern), "*")
		return toCase(group) == prefix || (open && strings.HasPrefix(toCase(group), prefix))
	}
	return in(strings.ToLower) && in(strings.ToUpper)
}
