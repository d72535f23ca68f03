// Package account gives a cluster its access to Azure, within the limits of its identity. It needs no manager.
package account

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/controller"
)

// Account is a cluster's place in Azure, and its access to it.
type Account struct {
	Session        *azure.Session
	CapstanCluster *infrav1.CapstanCluster
	// OwnerTag is the value of the capstan-cluster tag.
	OwnerTag string
	// Location is the region's short name.
	Location      string
	ResourceGroup string
	AllowAdoption bool

	identity infrav1.CapstanIdentity
}

// Resolver finds the accounts of clusters.
type Resolver struct {
	Client controller.Client
	// Secrets reads the Secrets of identities, which are in Namespace.
	Secrets   client.Reader
	Namespace string
	Azure     *azure.Connector
	// SignIn, if set, gives each account its session. The limits of the cluster's identity still apply.
	SignIn func(ctx context.Context, subscriptionID string) (*azure.Session, error)
}

// ID returns the ID of a resource in the cluster's group.
func (a *Account) ID(resourceType, name string) string {
	return azure.ID(a.Session.SubscriptionID, a.ResourceGroup, resourceType, name)
}

// Principal names the identity with whom it signs in as. It stays the same when the identity's Secret changes.
func (a *Account) Principal() string {
	spec := a.identity.Spec
	return fmt.Sprintf("CapstanIdentity %s (tenant %s, client %s)", a.identity.Name,
		strings.ToLower(cmp.Or(string(spec.TenantID), "unset")), strings.ToLower(cmp.Or(string(spec.ClientID), "unset")))
}

// Tags returns the tags for a resource: the cluster's, then the object's own, then the owner tag.
func (a *Account) Tags(own infrav1.Tags) map[string]string {
	return azure.MergeTags(a.CapstanCluster.Spec.Tags.Strings(), own.Strings(), map[string]string{azure.OwnerTagKey: a.OwnerTag})
}

// CapstanCluster returns a cluster's CapstanCluster, or nil if there is none.
func (r Resolver) CapstanCluster(ctx context.Context, namespace, clusterName string) (*infrav1.CapstanCluster, error) {
	if clusterName == "" {
		return nil, nil
	}
	cluster, err := r.Client.Cluster(ctx, namespace, clusterName)
	if err != nil {
		return nil, err
	}
	if cluster != nil && cluster.Spec.InfrastructureRef.Kind == "CapstanCluster" {
		capstanCluster := &infrav1.CapstanCluster{}
		if found, err := r.Client.Find(ctx, client.ObjectKey{Namespace: namespace, Name: cluster.Spec.InfrastructureRef.Name}, capstanCluster); !found {
			return nil, err
		}
		return capstanCluster, nil
	}
	// Someone may have forced the Cluster away. Its infrastructure still knows its name.
	labelled := &infrav1.CapstanClusterList{}
	err = r.Client.List(ctx, labelled, client.InNamespace(namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: clusterName})
	if err != nil || len(labelled.Items) != 1 {
		return nil, err
	}
	return &labelled.Items[0], nil
}

// For returns a cluster's access to Azure. It calls nothing there. Its errors suit controller.Failed.
func (r Resolver) For(ctx context.Context, namespace, clusterName string) (*Account, error) {
	capstanCluster, err := r.CapstanCluster(ctx, namespace, clusterName)
	if err != nil {
		return nil, err
	}
	if capstanCluster == nil {
		return nil, controller.Waitingf(infrav1.WaitingForClusterReason, "Waiting for a Cluster whose infrastructureRef names a CapstanCluster")
	}
	return r.Of(ctx, capstanCluster, clusterName)
}

// Of is For for a caller that has the CapstanCluster at hand.
func (r Resolver) Of(ctx context.Context, capstanCluster *infrav1.CapstanCluster, clusterName string) (*Account, error) {
	spec := capstanCluster.Spec
	account := &Account{
		CapstanCluster: withSubnets(capstanCluster),
		OwnerTag:       azure.OwnerTag(capstanCluster.Namespace, clusterName),
		Location:       azure.Location(spec.Location),
		ResourceGroup:  ResourceGroup(capstanCluster, clusterName),
	}
	if account.Location == "" {
		return nil, fmt.Errorf("CapstanCluster %s: %w", capstanCluster.Name, azure.ErrNoLocation)
	}
	if err := r.Client.Get(ctx, client.ObjectKey{Name: spec.IdentityRef.Name}, &account.identity); apierrors.IsNotFound(err) {
		return nil, controller.Problemf(infrav1.IdentityNotFoundReason, "CapstanIdentity %s does not exist", spec.IdentityRef.Name)
	} else if err != nil {
		return nil, fmt.Errorf("reading CapstanIdentity %s: %w", spec.IdentityRef.Name, err)
	}
	if err := r.Allowed(ctx, &account.identity, capstanCluster, clusterName); err != nil {
		return nil, err
	}
	account.AllowAdoption = account.identity.Spec.AllowAdoption
	if r.SignIn != nil {
		var err error
		account.Session, err = r.SignIn(ctx, spec.SubscriptionID)
		return account, err
	}
	credentials, err := r.Credentials(ctx, &account.identity)
	if err != nil {
		return nil, err
	}
	if account.Session, err = r.Azure.Connect(credentials, spec.SubscriptionID); err != nil {
		return nil, controller.Problemf(infrav1.CredentialsInvalidReason, "CapstanIdentity %s: %v", account.identity.Name, err)
	}
	return account, nil
}

// ResourceGroup returns the name of a cluster's resource group.
func ResourceGroup(capstanCluster *infrav1.CapstanCluster, clusterName string) string {
	return cmp.Or(capstanCluster.Spec.ResourceGroup, clusterName)
}

// Credentials joins an identity with its Secret.
func (r Resolver) Credentials(ctx context.Context, identity *infrav1.CapstanIdentity) (azure.Identity, error) {
	credentials := azure.Identity{Name: identity.Name, Spec: identity.Spec}
	if identity.Spec.SecretRef.Name == "" {
		return credentials, nil
	}
	key, secret := client.ObjectKey{Namespace: r.Namespace, Name: identity.Spec.SecretRef.Name}, &corev1.Secret{}
	if err := r.Secrets.Get(ctx, key, secret); apierrors.IsNotFound(err) {
		return credentials, controller.Problemf(infrav1.CredentialsInvalidReason, "Secret %s of CapstanIdentity %s does not exist", key, identity.Name)
	} else if err != nil {
		return credentials, fmt.Errorf("reading Secret %s: %w", key, err)
	}
	credentials.Secret = secret.Data
	return credentials, nil
}
