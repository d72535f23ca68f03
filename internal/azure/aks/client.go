// Package aks reads and writes AKS managed clusters, their agent pools and their machines.
package aks

import (
	"fmt"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"
	"k8s.io/utils/ptr"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
)

const (
	apiVersion     = "2026-01-01"
	clusterType    = "Microsoft.ContainerService/managedClusters"
	maxClusterName = 63
	stateCreating  = "Creating"
)

// ClusterRef names a managed cluster, and the owner tag that it must carry to be written to.
type ClusterRef struct {
	Group, Name, OwnerTag string
}

// ClusterName returns a managed cluster's name in Azure. It derives from the Cluster's name, because a
// ClusterClass gives the AKSControlPlane a new random name each time that it is applied.
func ClusterName(controlPlane *infrav1.AKSControlPlane, clusterName string) string {
	if controlPlane.Spec.ManagedClusterName != "" {
		return controlPlane.Spec.ManagedClusterName
	}
	return azure.Name(clusterName, maxClusterName)
}

// Client is one session's access to AKS.
type Client struct {
	session     *azure.Session
	factory     *armcontainerservice.ClientFactory
	clusters    *armcontainerservice.ManagedClustersClient
	maintenance *armcontainerservice.MaintenanceConfigurationsClient

	inventory *azure.Inventory[*armcontainerservice.ManagedCluster]
	windows   *azure.Inventory[*armcontainerservice.MaintenanceWindow]
	upgrades  *azure.Inventory[armcontainerservice.ManagedClusterPoolUpgradeProfile]
	// minors holds, by region, the minor versions that have community support.
	minors *azure.Inventory[[]string]

	// writing holds the lower-case ID of each cluster to which a write is being sent, with a channel
	// that closes when it has been.
	writing sync.Map
	// reading is the same for reads.
	reading sync.Map
	began   time.Time
}

// For returns the session's client.
func For(session *azure.Session) (*Client, error) { return azure.Shared(session, newClient) }

func newClient(session *azure.Session) (*Client, error) {
	factory, err := armcontainerservice.NewClientFactory(session.SubscriptionID, session.Credential, session.Options)
	if err != nil {
		return nil, fmt.Errorf("building the AKS client: %w", err)
	}
	c := &Client{
		session: session, factory: factory, began: session.Now(),
		clusters: factory.NewManagedClustersClient(), maintenance: factory.NewMaintenanceConfigurationsClient(),
	}
	c.inventory = azure.NewInventory(session, azure.Source[*armcontainerservice.ManagedCluster]{
		Get: c.getCluster, List: c.listClusters, APIVersion: apiVersion, Settled: c.needsNoWatching,
	})
	c.windows = azure.NewInventory(session, azure.Source[*armcontainerservice.MaintenanceWindow]{Get: c.getWindow, APIVersion: apiVersion})
	c.upgrades = azure.NewInventory(session, azure.Source[armcontainerservice.ManagedClusterPoolUpgradeProfile]{Get: c.getUpgradeProfile})
	c.minors = azure.NewInventory(session, azure.Source[[]string]{Get: c.getSupportedMinors})
	return c, nil
}

// ClusterID returns a managed cluster's resource ID.
func (c *Client) ClusterID(ref ClusterRef) string {
	return azure.ID(c.session.SubscriptionID, ref.Group, clusterType, ref.Name)
}

// value reads one of the SDK's optional fields.
func value[T any](pointer *T) T {
	var zero T
	return ptr.Deref(pointer, zero)
}

// text returns a string as one of the SDK's optional strings or enums, leaving it unset if it is empty.
func text[T, S ~string](s S) *T {
	if s == "" {
		return nil
	}
	return new(T(s))
}

// texts returns strings as one of the SDK's lists, leaving it unset if there are none.
func texts[S ~string](values []S) []*string {
	var pointers []*string
	for _, s := range values {
		pointers = append(pointers, new(string(s)))
	}
	return pointers
}
