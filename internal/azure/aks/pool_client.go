package aks

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	"github.com/capstan-provider/capstan/internal/azure"
)

// poolClient is the part of a session's access to AKS that serves pools.
type poolClient struct {
	pools    *armcontainerservice.AgentPoolsClient
	machines *armcontainerservice.MachinesClient
	lists    *azure.Inventory[MachineList]
	byName   *azure.Inventory[struct{}]
	images   *azure.SharedReads[string]
}

func (c *Client) poolClient() *poolClient {
	// Building it cannot fail.
	shared, _ := azure.Shared(c.session, func(session *azure.Session) (*poolClient, error) {
		p := &poolClient{pools: c.factory.NewAgentPoolsClient(), machines: c.factory.NewMachinesClient()}
		p.lists = azure.NewInventory(session, azure.Source[MachineList]{Get: c.listMachines})
		p.byName = azure.NewInventory(session, azure.Source[struct{}]{Get: c.getMachine})
		p.images = azure.NewSharedReads[string](session, imageLifetime)
		return p, nil
	})
	return shared
}

// poolPut holds all that a PUT is made from, so that a corrected manifest is sent without waiting.
func (c *Client) poolPut(ref ClusterRef, name string, spec PoolSpec, change PoolChange) azure.Write {
	spec.Applied, spec.Spec.ProviderIDList, spec.DefaultSubnetID = nil, nil, ""
	return azure.Write{Method: http.MethodPut, ID: PoolID(c.ClusterID(ref), name), Digest: digestOf(spec) + digestOf(change)}
}

// PoolChangeDue reports whether CreatePool or UpdatePool would send a change now, or let it back off.
func (c *Client) PoolChangeDue(ref ClusterRef, name string, spec PoolSpec, change PoolChange) bool {
	return c.session.Due(c.poolPut(ref, name, spec, change))
}

// CreatePool begins to make one revision of a pool, with what it inherits from its predecessor, if it has one.
func (c *Client) CreatePool(ctx context.Context, ref ClusterRef, spec PoolSpec, revision int, predecessor *Pool, change PoolChange) (azure.WriteState, error) {
	properties, err := spec.creation(revision, predecessor, change)
	if err != nil {
		return azure.Failed, err
	}
	name := spec.Name(revision)
	return c.addPool(ctx, ref, c.poolPut(ref, name, spec, change), func(live *armcontainerservice.ManagedCluster) error {
		if slices.ContainsFunc(live.Properties.AgentPoolProfiles, func(p *armcontainerservice.ManagedClusterAgentPoolProfile) bool {
			return value(p.Name) == name
		}) {
			return justChanged("agent pool " + name)
		}
		ctx, answer := Listen(ctx)
		_, err := c.poolClient().pools.BeginCreateOrUpdate(ctx, ref.Group, ref.Name, name, armcontainerservice.AgentPool{Properties: &properties},
			&armcontainerservice.AgentPoolsClientBeginCreateOrUpdateOptions{IfNoneMatch: new("*")})
		if err == nil {
			c.noteNewPool(ref, live, name, answer)
		}
		return err
	})
}

// UpdatePool begins a change to a pool, unless its count has moved since it was seen. It returns the names
// of the fields that change.
func (c *Client) UpdatePool(ctx context.Context, ref ClusterRef, spec PoolSpec, seen Pool, change PoolChange) (changed []string, state azure.WriteState, err error) {
	state, err = c.writeSeenPool(ctx, ref, seen, c.poolPut(ref, seen.Name, spec, change), func(pool Pool) (err error) {
		if err := poolIdle(pool); err != nil {
			return err
		}
		if change.Count != nil && pool.Count != seen.Count {
			return justChanged("agent pool " + pool.Name)
		}
		var properties poolProperties
		if properties, changed, err = spec.update(pool, change); err != nil {
			return err
		}
		// The ETag keeps this from undoing a change of count, or of anything else, made since the read.
		_, err = c.poolClient().pools.BeginCreateOrUpdate(ctx, ref.Group, ref.Name, pool.Name, armcontainerservice.AgentPool{Properties: &properties},
			&armcontainerservice.AgentPoolsClientBeginCreateOrUpdateOptions{IfMatch: pool.properties.ETag})
		return err
	})
	return changed, state, err
}

// DeletePool begins to delete a pool. Azure drains what is left on it, and honours PodDisruptionBudgets
// unless told to ignore them. A pool that is already being deleted takes another DELETE, to change that choice.
// https://learn.microsoft.com/azure/aks/delete-node-pool
func (c *Client) DeletePool(ctx context.Context, ref ClusterRef, seen Pool, ignoreBudgets bool) (azure.WriteState, error) {
	w := azure.Write{Method: http.MethodDelete, ID: seen.ID, Digest: strconv.FormatBool(ignoreBudgets)}
	state, err := c.writeSeenPool(azure.Urgent(ctx), ref, seen, w, func(pool Pool) error {
		if err := poolIdle(pool); err != nil && !pool.Deleting() {
			return err
		}
		_, err := c.poolClient().pools.BeginDelete(azure.Urgent(ctx), ref.Group, ref.Name, pool.Name,
			&armcontainerservice.AgentPoolsClientBeginDeleteOptions{IgnorePodDisruptionBudget: &ignoreBudgets})
		return err
	})
	return state, azure.IgnoreNotFound(err)
}

// UpgradeNodeImage begins to roll a pool's nodes to the latest image.
func (c *Client) UpgradeNodeImage(ctx context.Context, ref ClusterRef, seen Pool, latest string) (azure.WriteState, error) {
	w := azure.Write{Method: http.MethodPost, ID: seen.ID, Action: "upgradenodeimageversion", Digest: latest}
	return c.writeSeenPool(ctx, ref, seen, w, func(pool Pool) error {
		if err := poolIdle(pool); err != nil {
			return err
		}
		_, err := c.poolClient().pools.BeginUpgradeNodeImageVersion(ctx, ref.Group, ref.Name, pool.Name, nil)
		return err
	})
}

// PoolOperation returns the last write that this process made to an agent pool.
func (c *Client) PoolOperation(ctx context.Context, ref ClusterRef, name string) azure.Operation {
	return c.session.Operation(ctx, PoolID(c.ClusterID(ref), name))
}

// FollowsPool reports whether an operation of ours runs on a pool, and is being polled.
func (c *Client) FollowsPool(pool Pool) bool { return c.session.Following(pool.ID) }

// ConfirmPoolAbsence returns nil only if a second witness agrees that a pool, which its cluster does not show, is gone.
func (c *Client) ConfirmPoolAbsence(ctx context.Context, ref ClusterRef, name string) error {
	return c.session.ConfirmAbsence(ctx, PoolID(c.ClusterID(ref), name), apiVersion)
}

// writeSeenPool passes the cluster's gate and gives send the pool as it is now, if its owner is still the one seen
// and nobody has aborted its operation since.
func (c *Client) writeSeenPool(ctx context.Context, ref ClusterRef, seen Pool, w azure.Write, send func(Pool) error) (azure.WriteState, error) {
	return c.writePool(ctx, ref, w, func(*armcontainerservice.ManagedCluster) error {
		response, err := c.poolClient().pools.Get(ctx, ref.Group, ref.Name, seen.Name, nil)
		if err != nil {
			return err
		}
		pool := poolOf(c.ClusterID(ref), seen.Name, value(response.Properties))
		if pool.OwnerTag != seen.OwnerTag || pool.Owner != seen.Owner || (pool.Aborted() && !seen.Aborted()) {
			return justChanged("agent pool " + pool.Name)
		}
		return send(pool)
	})
}

func poolIdle(pool Pool) error {
	if azure.Settled(pool.State) {
		return nil
	}
	return &azure.Error{Class: azure.Busy, Message: fmt.Sprintf("waiting for agent pool %s, which is %s", pool.Name, pool.State)}
}

// justChanged ends a write whose resource is no longer as it was seen.
func justChanged(what string) error {
	return &azure.Error{Class: azure.Busy, Message: what + " has just changed in Azure"}
}
