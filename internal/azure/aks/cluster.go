package aks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
)

// entraScope is the application of every AKS API server that signs in through Entra ID.
// https://learn.microsoft.com/azure/aks/kubelogin-authentication
const entraScope = "6dae42f8-4368-4678-94ff-3960e28e3630/.default"

// Cluster is a managed cluster as Azure has it.
type Cluster struct {
	ID, Location string
	// OwnerTag names the Cluster that it belongs to, if any.
	OwnerTag          string
	ProvisioningState string
	// Failure is Azure's account of a failed operation, or nil.
	Failure error
	Power   infrav1.AKSPowerState
	// Version is the full version that Azure reports as current, without the v.
	Version               string
	NodeResourceGroup     string
	OIDCIssuerURL         string
	Identities            []infrav1.AKSIdentityStatus
	LocalAccountsDisabled bool
	// Windows means that the cluster has an administrator for Windows nodes, without which it takes no Windows pool.
	Windows                bool
	PodCIDRs, ServiceCIDRs []string

	model *armcontainerservice.ManagedCluster
}

// Succeeded reports whether the cluster's latest operation ended well.
func (c *Cluster) Succeeded() bool { return c.ProvisioningState == "Succeeded" }

// Busy reports whether an operation on the cluster is running.
func (c *Cluster) Busy() bool { return !azure.Settled(c.ProvisioningState) }

// Failed reports whether the cluster's latest operation failed or was aborted.
func (c *Cluster) Failed() bool { return !c.Busy() && !c.Succeeded() }

// Creating reports whether Azure is still making the cluster.
func (c *Cluster) Creating() bool { return c.ProvisioningState == stateCreating }

// Upgrading reports whether Azure is changing the cluster's version.
func (c *Cluster) Upgrading() bool { return c.ProvisioningState == "Upgrading" }

// Deleting reports whether Azure is deleting the cluster.
func (c *Cluster) Deleting() bool { return c.ProvisioningState == "Deleting" }

// Cluster returns a managed cluster, or nil if it does not exist.
func (c *Client) Cluster(ctx context.Context, ref ClusterRef, freshness azure.Freshness) (*Cluster, error) {
	model, err := c.managedCluster(ctx, ref, freshness)
	if model == nil {
		return nil, err
	}
	return clusterOf(model), nil
}

func clusterOf(model *armcontainerservice.ManagedCluster) *Cluster {
	properties, network := model.Properties, value(model.Properties.NetworkProfile)
	return &Cluster{
		ID: value(model.ID), Location: value(model.Location),
		OwnerTag:              azure.Tag(azure.FromPointers(model.Tags), azure.OwnerTagKey),
		ProvisioningState:     provisioningState(model),
		Failure:               failureOf(provisioningState(model), value(properties.Status).ProvisioningError),
		Power:                 powerState(model),
		Version:               cmp.Or(value(properties.CurrentKubernetesVersion), value(properties.KubernetesVersion)),
		NodeResourceGroup:     value(properties.NodeResourceGroup),
		OIDCIssuerURL:         value(value(properties.OidcIssuerProfile).IssuerURL),
		Identities:            identitiesOf(model),
		LocalAccountsDisabled: value(properties.DisableLocalAccounts),
		Windows:               properties.WindowsProfile != nil,
		PodCIDRs:              rangesOf(network.PodCidr, network.PodCidrs),
		ServiceCIDRs:          rangesOf(network.ServiceCidr, network.ServiceCidrs),
		model:                 model,
	}
}

func rangesOf(first *string, all []*string) []string {
	var ranges []string
	for _, block := range append([]*string{first}, all...) {
		if value(block) != "" && !slices.Contains(ranges, *block) {
			ranges = append(ranges, *block)
		}
	}
	return ranges
}

func identitiesOf(model *armcontainerservice.ManagedCluster) []infrav1.AKSIdentityStatus {
	var identities []infrav1.AKSIdentityStatus
	add := func(name string, principalID, clientID *string) {
		if value(principalID) != "" {
			identities = append(identities, infrav1.AKSIdentityStatus{Name: name, PrincipalID: *principalID, ClientID: value(clientID)})
		}
	}
	own := value(model.Identity)
	if ids := slices.Sorted(maps.Keys(own.UserAssignedIdentities)); len(ids) > 0 {
		assigned := value(own.UserAssignedIdentities[ids[0]])
		add("cluster", assigned.PrincipalID, assigned.ClientID)
	} else {
		add("cluster", own.PrincipalID, nil)
	}
	kubelet := value(model.Properties.IdentityProfile[kubeletIdentity])
	add("kubelet", kubelet.ObjectID, kubelet.ClientID)
	for _, name := range slices.Sorted(maps.Keys(model.Properties.AddonProfiles)) {
		addon := value(value(model.Properties.AddonProfiles[name]).Identity)
		add(name, addon.ObjectID, addon.ClientID)
	}
	return identities
}

// UpdateCluster sends a plan that changes something, or resubmits a failed cluster. It plans again against the
// cluster as it is now, and returns that plan. Only with adopt does it write to a cluster that has no owner tag.
func (c *Client) UpdateCluster(ctx context.Context, ref ClusterRef, spec ClusterSpec, seen ClusterPlan, adopt bool) (ClusterPlan, azure.WriteState, error) {
	owned := ours
	if adopt {
		owned = oursOrUnowned
	}
	var plan ClusterPlan
	w := azure.Write{Method: http.MethodPut, ID: c.ClusterID(ref), Digest: digestOf(spec) + azure.Hash(fmt.Sprint(seen.Changes))}
	state, err := c.write(ctx, ref, w, func(live *armcontainerservice.ManagedCluster) (err error) {
		cluster := clusterOf(live)
		if seen.cluster != nil && !slices.Equal(cluster.Aborts(), seen.cluster.Aborts()) {
			return justChanged("managed cluster " + ref.Name)
		}
		if plan, err = PlanCluster(cluster, spec, seen.Pending); err != nil {
			return err
		}
		if plan, err = plan.Without(seen.writes); err != nil {
			return err
		}
		if len(plan.Changes) == 0 && !cluster.Failed() {
			return justChanged("managed cluster " + ref.Name)
		}
		if err = c.putCluster(ctx, ref, plan); !plan.refusedWithoutPools(err) {
			return err
		}
		if len(spec.PoolsBehind) > 0 {
			return &PoolsBehindError{Pools: spec.PoolsBehind, refusal: err}
		}
		plan.WithPools = true
		return c.putCluster(ctx, ref, plan)
	}, owned, running, clusterIdle, poolsIdle)
	return plan, state, err
}

func (c *Client) putCluster(ctx context.Context, ref ClusterRef, plan ClusterPlan) error {
	body, err := plan.request()
	if err != nil {
		return err
	}
	// The ETag keeps this from undoing an upgrade or an edit made since the read.
	options := &armcontainerservice.ManagedClustersClientBeginCreateOrUpdateOptions{IfMatch: plan.cluster.model.ETag}
	_, err = c.clusters.BeginCreateOrUpdate(ctx, ref.Group, ref.Name, body, options)
	return err
}

// StopCluster begins to stop a running cluster.
func (c *Client) StopCluster(ctx context.Context, ref ClusterRef) (azure.WriteState, error) {
	w := azure.Write{Method: http.MethodPost, ID: c.ClusterID(ref), Action: "stop"}
	return c.writeCluster(ctx, ref, w, func(*armcontainerservice.ManagedCluster) error {
		_, err := c.clusters.BeginStop(ctx, ref.Group, ref.Name, nil)
		return err
	})
}

// StartCluster begins to start a stopped cluster.
func (c *Client) StartCluster(ctx context.Context, ref ClusterRef) (azure.WriteState, error) {
	w := azure.Write{Method: http.MethodPost, ID: c.ClusterID(ref), Action: "start"}
	return c.write(ctx, ref, w, func(live *armcontainerservice.ManagedCluster) error {
		if powerState(live) != infrav1.AKSStopped {
			return justChanged("managed cluster " + ref.Name)
		}
		_, err := c.clusters.BeginStart(ctx, ref.Group, ref.Name, nil)
		return err
	}, ours, clusterIdle)
}

// DeleteCluster begins to delete a cluster with all its pools. It waits for nothing: Azure lets a
// DELETE displace any running operation, and takes one for a stopped cluster.
func (c *Client) DeleteCluster(ctx context.Context, ref ClusterRef) (azure.WriteState, error) {
	ctx = azure.Urgent(ctx)
	state, err := c.write(ctx, ref, azure.Write{Method: http.MethodDelete, ID: c.ClusterID(ref)}, func(live *armcontainerservice.ManagedCluster) error {
		if clusterOf(live).Deleting() {
			return nil
		}
		_, err := c.clusters.BeginDelete(ctx, ref.Group, ref.Name, nil)
		return err
	}, ours)
	return state, azure.IgnoreNotFound(err)
}

// DeleteFailure returns why the last DELETE of a cluster or an agent pool failed, also while it is tried again.
func (c *Client) DeleteFailure(ctx context.Context, id string) error {
	if last := c.session.Operation(ctx, id); last.Method == http.MethodDelete {
		return last.LastFailure
	}
	return nil
}

// RefreshKubeconfig calls fetch, unless that was done too recently for AKS to have another kubeconfig.
func (c *Client) RefreshKubeconfig(ref ClusterRef, fetch func() error) (azure.WriteState, error) {
	return c.session.Try(azure.Write{Method: http.MethodPost, ID: c.ClusterID(ref) + "/kubeconfig"}, fetch)
}

// Kubeconfig returns AKS's admin kubeconfig. With local accounts off there is none, and it returns the
// user kubeconfig, of which only the server and its certificate authority are of use.
func (c *Client) Kubeconfig(ctx context.Context, ref ClusterRef, localAccountsDisabled bool) ([]byte, error) {
	var results armcontainerservice.CredentialResults
	if localAccountsDisabled {
		response, err := c.clusters.ListClusterUserCredentials(ctx, ref.Group, ref.Name, nil)
		if err != nil {
			return nil, fmt.Errorf("reading the user kubeconfig: %w", err)
		}
		results = response.CredentialResults
	} else {
		response, err := c.clusters.ListClusterAdminCredentials(ctx, ref.Group, ref.Name, nil)
		if err != nil {
			return nil, fmt.Errorf("reading the admin kubeconfig: %w", err)
		}
		results = response.CredentialResults
	}
	if len(results.Kubeconfigs) == 0 {
		return nil, errors.New("no kubeconfig came back from Azure")
	}
	return results.Kubeconfigs[0].Value, nil
}

// EntraToken returns a bearer token for API servers that sign in through Entra ID, and when it expires.
func (c *Client) EntraToken(ctx context.Context) (string, time.Time, error) {
	return c.session.Token(ctx, entraScope)
}

// ClusterOperation returns the last write that this process made to the cluster itself.
func (c *Client) ClusterOperation(ctx context.Context, ref ClusterRef) azure.Operation {
	return c.session.Operation(ctx, c.ClusterID(ref))
}
