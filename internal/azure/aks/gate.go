package aks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
)

// ErrStopped holds back a write to a cluster that is stopped, stopping or starting.
var ErrStopped = errors.New("the managed cluster is not running")

// A write is sent while no other is being sent to the same cluster, and gets the cluster as Azure has it now.
type write func(live *armcontainerservice.ManagedCluster) error

// A check says why a cluster cannot take a write.
type check func(ref ClusterRef, live *armcontainerservice.ManagedCluster) error

// writePool sends a write to an agent pool, unless the cluster is busy, stopped or not ours.
// Different pools may change at once, and the caller minds its own pool's state.
// https://learn.microsoft.com/troubleshoot/azure/azure-kubernetes/create-upgrade-delete/operationnotallowed
func (c *Client) writePool(ctx context.Context, ref ClusterRef, w azure.Write, send write) (azure.WriteState, error) {
	return c.write(ctx, ref, w, send, ours, running, clusterIdle)
}

// addPool is writePool for a creation. Azure is told to refuse that if the pool exists, so the read that
// the caller has just made will do.
func (c *Client) addPool(ctx context.Context, ref ClusterRef, w azure.Write, send write) (azure.WriteState, error) {
	return c.session.Write(ctx, w, func() error { return c.gate(ctx, ref, azure.JustRead, send, ours, running, clusterIdle) })
}

// writeCluster is writePool for the cluster itself, which any pool's operation blocks too.
func (c *Client) writeCluster(ctx context.Context, ref ClusterRef, w azure.Write, send write) (azure.WriteState, error) {
	return c.write(ctx, ref, w, send, ours, running, clusterIdle, poolsIdle)
}

// write goes through the session's guard first, so that a write which is held back costs no read.
func (c *Client) write(ctx context.Context, ref ClusterRef, w azure.Write, send write, checks ...check) (azure.WriteState, error) {
	return c.session.Write(ctx, w, func() error { return c.gate(ctx, ref, azure.Fresh, send, checks...) })
}

// digestOf stands for the values that a write is made from.
func digestOf[T any](values T) string {
	// They are plain data, which always marshals.
	encoded, _ := json.Marshal(values)
	return azure.Hash(string(encoded))
}

// gate makes looking and writing one step, so that two controllers cannot both find a cluster idle.
// It asks Azure and keeps no state, so it also yields to operations that others or AKS itself began.
func (c *Client) gate(ctx context.Context, ref ClusterRef, freshness azure.Freshness, send write, checks ...check) error {
	release, err := c.takeTurn(ctx, strings.ToLower(c.ClusterID(ref)))
	if err != nil {
		return err
	}
	defer release()

	live, err := c.managedCluster(ctx, ref, freshness)
	if err != nil {
		return err
	}
	if live == nil {
		return &azure.Error{Class: azure.NotFound, Message: "managed cluster " + ref.Name + " does not exist"}
	}
	for _, check := range checks {
		if err := check(ref, live); err != nil {
			return err
		}
	}
	return send(live)
}

func (c *Client) takeTurn(ctx context.Context, id string) (release func(), err error) {
	mine := make(chan struct{})
	for {
		other, taken := c.writing.LoadOrStore(id, mine)
		if !taken {
			return func() { c.writing.Delete(id); close(mine) }, nil
		}
		select {
		case <-other.(chan struct{}): //nolint:forcetypeassert // Nothing else is stored.
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func ours(ref ClusterRef, live *armcontainerservice.ManagedCluster) error {
	return azure.CheckOwner("Managed cluster "+ref.Name, azure.FromPointers(live.Tags), ref.OwnerTag)
}

func oursOrUnowned(ref ClusterRef, live *armcontainerservice.ManagedCluster) error {
	if azure.Tag(azure.FromPointers(live.Tags), azure.OwnerTagKey) == "" {
		return nil
	}
	return ours(ref, live)
}

func running(_ ClusterRef, live *armcontainerservice.ManagedCluster) error {
	if power := powerState(live); power != infrav1.AKSRunning {
		return fmt.Errorf("%w: it is %s", ErrStopped, power)
	}
	return nil
}

func clusterIdle(ref ClusterRef, live *armcontainerservice.ManagedCluster) error {
	if state := provisioningState(live); !azure.Settled(state) {
		return &azure.Error{Class: azure.Busy, Message: fmt.Sprintf("waiting for managed cluster %s, which is %s", ref.Name, state)}
	}
	return nil
}

func poolsIdle(_ ClusterRef, live *armcontainerservice.ManagedCluster) error {
	if pool := busyPool(live); pool != nil {
		return &azure.Error{
			Class:   azure.Busy,
			Message: fmt.Sprintf("waiting for agent pool %s, which is %s", value(pool.Name), value(pool.ProvisioningState)),
		}
	}
	return nil
}

func busyPool(live *armcontainerservice.ManagedCluster) *armcontainerservice.ManagedClusterAgentPoolProfile {
	for _, pool := range live.Properties.AgentPoolProfiles {
		if profileBusy(pool) {
			return pool
		}
	}
	return nil
}

func profileBusy(pool *armcontainerservice.ManagedClusterAgentPoolProfile) bool {
	return pool.ProvisioningState != nil && !azure.Settled(*pool.ProvisioningState)
}

func provisioningState(live *armcontainerservice.ManagedCluster) string {
	return value(live.Properties.ProvisioningState)
}

// powerState reads both of Azure's states, since a stopped cluster's provisioning state is Succeeded.
func powerState(live *armcontainerservice.ManagedCluster) infrav1.AKSPowerState {
	state := infrav1.AKSPowerState(provisioningState(live))
	switch {
	case state == infrav1.AKSStopping || state == infrav1.AKSStarting:
		return state
	case value(value(live.Properties.PowerState).Code) == armcontainerservice.CodeStopped:
		return infrav1.AKSStopped
	default:
		return infrav1.AKSRunning
	}
}
