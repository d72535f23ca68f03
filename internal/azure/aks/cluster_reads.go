package aks

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	"github.com/capstan-provider/capstan/internal/azure"
)

// longestJoin is how long a pass waits for another's read of the same cluster, before it makes its own.
const longestJoin = time.Second

// managedCluster returns nil if the cluster does not exist. The result is shared and must not be changed.
// Its Properties are never nil.
func (c *Client) managedCluster(ctx context.Context, ref ClusterRef, freshness azure.Freshness) (*armcontainerservice.ManagedCluster, error) {
	id := c.ClusterID(ref)
	if freshness != azure.Fresh {
		defer c.joinRead(strings.ToLower(id))()
	}
	model, _, err := c.inventory.Get(ctx, id, freshness)
	if err != nil {
		return nil, fmt.Errorf("reading managed cluster %s: %w", ref.Name, err)
	}
	return model, nil
}

// joinRead lets a control plane and its pools, which wake together, share one read of their cluster.
func (c *Client) joinRead(id string) (done func()) {
	mine := make(chan struct{})
	other, taken := c.reading.LoadOrStore(id, mine)
	if !taken {
		return func() { c.reading.Delete(id); close(mine) }
	}
	select {
	case <-other.(chan struct{}): //nolint:forcetypeassert // Nothing else is stored.
	case <-time.After(longestJoin):
	}
	return func() {}
}

// needsNoWatching reports whether all that is changing in a cluster is an operation of ours, whose poll tells its end.
func (c *Client) needsNoWatching(model *armcontainerservice.ManagedCluster) bool {
	id := value(model.ID)
	if !azure.Settled(provisioningState(model)) {
		if !c.session.Following(id) {
			return false
		}
		if provisioningState(model) == stateCreating {
			// Its first pool is part of that operation.
			return true
		}
	}
	return !slices.ContainsFunc(model.Properties.AgentPoolProfiles, func(pool *armcontainerservice.ManagedClusterAgentPoolProfile) bool {
		return profileBusy(pool) && !c.session.Following(PoolID(id, value(pool.Name)))
	})
}

// noteNewCluster saves the read that would only repeat Azure's answer to a creation.
func (c *Client) noteNewCluster(ref ClusterRef, answer *Answer) {
	id, cluster := c.ClusterID(ref), answer.Cluster()
	if cluster != nil && cluster.Creating() && cluster.OwnerTag == ref.OwnerTag && c.session.Following(id) {
		c.inventory.Answered(id, cluster.model)
	}
}

// noteNewPool is noteNewCluster for a pool, which joins the cluster as the gate saw it.
func (c *Client) noteNewPool(ref ClusterRef, live *armcontainerservice.ManagedCluster, name string, answer *Answer) {
	id := c.ClusterID(ref)
	pool, _ := answer.Pool()
	profile, err := profileOf(name, pool.properties)
	if err != nil || !pool.Creating() || pool.OwnerTag != ref.OwnerTag || !c.session.Following(PoolID(id, name)) {
		return
	}
	model, properties := *live, *live.Properties
	properties.AgentPoolProfiles = append(slices.Clip(properties.AgentPoolProfiles), profile)
	model.Properties = &properties
	c.inventory.Answered(id, &model)
}

func (c *Client) getCluster(ctx context.Context, id string) (*armcontainerservice.ManagedCluster, error) {
	parsed, err := arm.ParseResourceID(id)
	if err != nil {
		return nil, err
	}
	response, err := c.clusters.Get(ctx, parsed.ResourceGroupName, parsed.Name, nil)
	return withProperties(&response.ManagedCluster), err
}

func (c *Client) listClusters(ctx context.Context) (map[string]*armcontainerservice.ManagedCluster, error) {
	byID := map[string]*armcontainerservice.ManagedCluster{}
	err := azure.EachPage(ctx, c.clusters.NewListPager(nil), func(page armcontainerservice.ManagedClustersClientListResponse) {
		for _, model := range page.Value {
			byID[strings.ToLower(value(model.ID))] = withProperties(model)
		}
	})
	return byID, err
}

func withProperties(model *armcontainerservice.ManagedCluster) *armcontainerservice.ManagedCluster {
	if model.Properties == nil {
		model.Properties = &armcontainerservice.ManagedClusterProperties{}
	}
	return model
}
