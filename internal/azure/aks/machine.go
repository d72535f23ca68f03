package aks

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	"github.com/capstan-provider/capstan/internal/azure"
)

// Machine is one node of an agent pool.
type Machine struct {
	Name       string
	ProviderID string
}

// MachineList holds a pool's machines in the order of their creation. It is shared and must not be changed.
type MachineList struct {
	Machines []Machine
	ReadAt   time.Time
}

// Machines lists a pool's machines. A list can lag or be wrong, so it alone never shows that one is gone.
func (c *Client) Machines(ctx context.Context, pool Pool, freshness azure.Freshness) (MachineList, error) {
	list, _, err := c.poolClient().lists.Get(ctx, pool.ID, freshness)
	if err != nil {
		return MachineList{}, fmt.Errorf("listing the machines of agent pool %s: %w", pool.Name, err)
	}
	return list, nil
}

// CanSpareMachines reports whether listing a pool's machines again would leave other pools their budget.
func (c *Client) CanSpareMachines(pool Pool) bool { return c.session.CanSpare(pool.ID + "/machines") }

func (c *Client) listMachines(ctx context.Context, poolID string) (MachineList, error) {
	ref, pool, err := splitPoolID(poolID)
	if err != nil {
		return MachineList{}, err
	}
	list := MachineList{ReadAt: c.session.Now()}
	err = azure.EachPage(ctx, c.poolClient().machines.NewListPager(ref.Group, ref.Name, pool, nil), func(page armcontainerservice.MachinesClientListResponse) {
		for _, model := range page.Value {
			if id := value(value(model.Properties).ResourceID); id != "" {
				list.Machines = append(list.Machines, Machine{Name: value(model.Name), ProviderID: azure.ProviderID(id)})
			}
		}
	})
	if azure.IsNotFound(err) {
		// Either this answer is wrong, or the pool has gone since its cluster was read.
		c.session.Invalidate(poolID)
	}
	if err != nil {
		return MachineList{}, azure.MustExist(err)
	}
	// Names end in the scale set's instance number, padded to one width.
	slices.SortFunc(list.Machines, func(a, b Machine) int { return cmp.Compare(a.Name, b.Name) })
	list.Machines = slices.Compact(list.Machines)
	return list, nil
}

// MachineExists asks Azure for one machine, once a sync period. All pools of a subscription share one small
// budget for such calls, so it is refused as throttled unless that is nearly whole.
func (c *Client) MachineExists(ctx context.Context, pool Pool, name string) (bool, error) {
	_, found, err := c.poolClient().byName.Get(azure.Optional(ctx), pool.ID+"/machines/"+name, azure.Cached)
	if err != nil {
		return false, fmt.Errorf("reading machine %s: %w", name, err)
	}
	return found, nil
}

func (c *Client) getMachine(ctx context.Context, id string) (struct{}, error) {
	ref, pool, err := splitPoolID(path.Dir(path.Dir(id)))
	if err == nil {
		_, err = c.poolClient().machines.Get(ctx, ref.Group, ref.Name, pool, path.Base(id), nil)
	}
	return struct{}{}, err
}

// DeleteMachines begins to delete exactly the named machines. Azure does not drain them.
// https://learn.microsoft.com/azure/aks/delete-node-pool#remove-specific-vms-in-an-existing-node-pool
func (c *Client) DeleteMachines(ctx context.Context, ref ClusterRef, seen Pool, names []string) (azure.WriteState, error) {
	ctx = azure.Urgent(ctx)
	state, err := c.writeSeenPool(ctx, ref, seen, machineDeletion(seen, names), func(pool Pool) error {
		if err := poolIdle(pool); err != nil {
			return err
		}
		_, err := c.poolClient().pools.BeginDeleteMachines(ctx, ref.Group, ref.Name, pool.Name,
			armcontainerservice.AgentPoolDeleteMachinesParameter{MachineNames: texts(names)}, nil)
		return err
	})
	if state == azure.Failed {
		// Azure may have refused because one of them has already gone.
		c.session.Invalidate(seen.ID)
	}
	return state, err
}

// MachinesDeleted reports whether a pool's last operation has deleted these machines, which a list may still show.
func MachinesDeleted(last azure.Operation, names []string) bool {
	return last.Is(machineDeletion(Pool{}, names)) && last.Succeeded()
}

func machineDeletion(pool Pool, names []string) azure.Write {
	return azure.Write{Method: http.MethodPost, ID: pool.ID, Action: "deletemachines", Digest: digestOf(names)}
}

func splitPoolID(poolID string) (cluster ClusterRef, pool string, err error) {
	parsed, err := arm.ParseResourceID(poolID)
	if err != nil {
		return ClusterRef{}, "", err
	}
	return ClusterRef{Group: parsed.ResourceGroupName, Name: parsed.Parent.Name}, parsed.Name, nil
}
