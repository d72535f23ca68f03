package controller

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
)

// Account is a cluster's place in Azure, and its access to it.
type Account struct {
	Session        *azure.Session
	CapstanCluster *infrav1.CapstanCluster
	// Mark is the value of the capstan-cluster tag.
	Mark string
	// Location is the region's short name.
	Location      string
	ResourceGroup string
	AllowAdoption bool

	identity *infrav1.CapstanIdentity
}

// ID returns the ID of a resource in the cluster's group.
func (a *Account) ID(resourceType, name string) string {
	return azure.ID(a.Session.SubscriptionID, a.ResourceGroup, resourceType, name)
}

// Tags returns the tags for a resource: the cluster's, then the object's own, then the mark.
func (a *Account) Tags(own infrav1.Tags) map[string]string {
	return azure.MergeTags(a.CapstanCluster.Spec.Tags.Strings(), own.Strings(), map[string]string{azure.MarkTag: a.Mark})
}

// Allows checks the resources that a user brings by ID against the identity's limits. It skips empty IDs.
func (a *Account) Allows(ids ...infrav1.ResourceID) error {
	for _, id := range ids {
		// The API admits only /subscriptions/S/resourceGroups/G/...
		if parts := strings.Split(string(id), "/"); len(parts) > 4 {
			if err := allowsScope(a.identity, parts[2], parts[4]); err != nil {
				return fmt.Errorf("%s: %w", id, err)
			}
		}
	}
	return nil
}

// CapstanCluster returns a cluster's CapstanCluster, or nil if there is none.
func (e *Env) CapstanCluster(ctx context.Context, namespace, clusterName string) (*infrav1.CapstanCluster, error) {
	if clusterName == "" {
		return nil, nil
	}
	cluster := &clusterv1.Cluster{}
	found, err := e.Find(ctx, client.ObjectKey{Namespace: namespace, Name: clusterName}, cluster)
	if err != nil {
		return nil, err
	}
	if ref := cluster.Spec.InfrastructureRef; found && ref.Kind == "CapstanCluster" {
		capstanCluster := &infrav1.CapstanCluster{}
		if found, err = e.Find(ctx, client.ObjectKey{Namespace: namespace, Name: ref.Name}, capstanCluster); !found {
			return nil, err
		}
		return capstanCluster, nil
	}
	// Someone may have forced the Cluster away. Its infrastructure still knows its name.
	labelled := &infrav1.CapstanClusterList{}
	err = e.Client.List(ctx, labelled, client.InNamespace(namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: clusterName})
	if err != nil || len(labelled.Items) != 1 {
		return nil, err
	}
	return &labelled.Items[0], nil
}

// Account returns a cluster's access to Azure. It calls nothing there. Its errors suit Failed.
func (e *Env) Account(ctx context.Context, namespace, clusterName string) (*Account, error) {
	capstanCluster, err := e.CapstanCluster(ctx, namespace, clusterName)
	if err != nil {
		return nil, err
	}
	if capstanCluster == nil {
		return nil, Waitingf(infrav1.WaitingForClusterReason, "Waiting for a Cluster whose infrastructureRef names a CapstanCluster")
	}
	return e.AccountOf(ctx, capstanCluster, clusterName)
}

// AccountOf is Account for a caller that has the CapstanCluster at hand.
func (e *Env) AccountOf(ctx context.Context, capstanCluster *infrav1.CapstanCluster, clusterName string) (*Account, error) {
	spec := capstanCluster.Spec
	account := &Account{
		CapstanCluster: capstanCluster,
		Mark:           azure.Mark(capstanCluster.Namespace, clusterName),
		Location:       azure.Location(spec.Location),
		ResourceGroup:  cmp.Or(spec.ResourceGroup, clusterName),
		identity:       &infrav1.CapstanIdentity{},
	}
	if account.Location == "" {
		return nil, fmt.Errorf("CapstanCluster %s: %w", capstanCluster.Name, azure.ErrNoLocation)
	}
	if err := e.Client.Get(ctx, client.ObjectKey{Name: spec.IdentityRef.Name}, account.identity); apierrors.IsNotFound(err) {
		return nil, Problemf(infrav1.IdentityNotFoundReason, "CapstanIdentity %s does not exist", spec.IdentityRef.Name)
	} else if err != nil {
		return nil, fmt.Errorf("reading CapstanIdentity %s: %w", spec.IdentityRef.Name, err)
	}
	if err := e.allowsNamespace(ctx, account.identity, capstanCluster.Namespace); err != nil {
		return nil, err
	}
	if err := allowsScope(account.identity, spec.SubscriptionID, account.ResourceGroup); err != nil {
		return nil, err
	}
	credentials, err := e.Credentials(ctx, account.identity)
	if err != nil {
		return nil, err
	}
	if account.Session, err = e.Azure.Connect(credentials, spec.SubscriptionID); err != nil {
		return nil, Problemf(infrav1.CredentialsInvalidReason, "CapstanIdentity %s: %v", account.identity.Name, err)
	}
	account.AllowAdoption = account.identity.Spec.AllowAdoption
	return account, nil
}

// Credentials joins an identity with its Secret.
func (e *Env) Credentials(ctx context.Context, identity *infrav1.CapstanIdentity) (azure.Identity, error) {
	credentials := azure.Identity{Name: identity.Name, Spec: identity.Spec}
	if identity.Spec.SecretRef.Name == "" {
		return credentials, nil
	}
	key, secret := client.ObjectKey{Namespace: e.Namespace, Name: identity.Spec.SecretRef.Name}, &corev1.Secret{}
	if err := e.Secrets.Get(ctx, key, secret); apierrors.IsNotFound(err) {
		return credentials, Problemf(infrav1.CredentialsInvalidReason, "Secret %s of CapstanIdentity %s does not exist", key, identity.Name)
	} else if err != nil {
		return credentials, fmt.Errorf("reading Secret %s: %w", key, err)
	}
	credentials.Secret = secret.Data
	return credentials, nil
}

func (e *Env) allowsNamespace(ctx context.Context, identity *infrav1.CapstanIdentity, name string) error {
	allowed := identity.Spec.AllowedNamespaces
	if slices.Contains(allowed.Names, name) {
		return nil
	}
	selector, err := metav1.LabelSelectorAsSelector(allowed.Selector)
	if err != nil {
		return Problemf(infrav1.IdentityNotAllowedReason, "CapstanIdentity %s has an invalid spec.allowedNamespaces.selector: %v", identity.Name, err)
	}
	namespace := &corev1.Namespace{}
	if err := e.Client.Get(ctx, client.ObjectKey{Name: name}, namespace); err != nil {
		return fmt.Errorf("reading namespace %s: %w", name, err)
	}
	if !selector.Matches(labels.Set(namespace.Labels)) {
		return Problemf(infrav1.IdentityNotAllowedReason, "CapstanIdentity %s does not allow namespace %s: add it to spec.allowedNamespaces", identity.Name, name)
	}
	return nil
}

func allowsScope(identity *infrav1.CapstanIdentity, subscription, group string) error {
	subscriptions, groups := identity.Spec.AllowedSubscriptions, identity.Spec.AllowedResourceGroups
	if len(subscriptions) > 0 && !slices.ContainsFunc(subscriptions, func(id infrav1.GUID) bool { return strings.EqualFold(string(id), subscription) }) {
		return Problemf(infrav1.IdentityNotAllowedReason, "CapstanIdentity %s does not allow subscription %s: add it to spec.allowedSubscriptions", identity.Name, subscription)
	}
	if len(groups) > 0 && !slices.ContainsFunc(groups, func(pattern string) bool { return matchesGroup(pattern, group) }) {
		return Problemf(infrav1.IdentityNotAllowedReason, "CapstanIdentity %s does not allow resource group %s: add it to spec.allowedResourceGroups", identity.Name, group)
	}
	return nil
}

func matchesGroup(pattern, group string) bool {
	if prefix, open := strings.CutSuffix(strings.ToLower(pattern), "*"); open {
		return strings.HasPrefix(strings.ToLower(group), prefix)
	}
	return strings.EqualFold(pattern, group)
}
