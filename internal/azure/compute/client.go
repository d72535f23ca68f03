// Package compute makes, reads and removes VMs with their network interfaces, disks and availability sets.
package compute

import (
	"errors"
	"fmt"
	"sync"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/resources"
)

// Client acts for one session, and holds the reads that its callers share.
type Client struct {
	session *azure.Session

	vmAPI  *armcompute.VirtualMachinesClient
	nicAPI *armnetwork.InterfacesClient
	setAPI *armcompute.AvailabilitySetsClient
	skus   *armcompute.ResourceSKUsClient

	vms      *azure.Inventory[VM]
	nics     *azure.Inventory[NIC]
	sets     *azure.Inventory[AvailabilitySet]
	catalogs *azure.SharedReads[*catalog]
	images   *azure.SharedReads[imageTraits]

	// setUses holds each availability set that was asked for, by lower-case ID.
	setUses map[string]*setUse
	usesMu  sync.Mutex
}

// For returns the session's client.
func For(session *azure.Session) (*Client, error) { return azure.Shared(session, newClient) }

func newClient(session *azure.Session) (*Client, error) {
	factory, computeErr := armcompute.NewClientFactory(session.SubscriptionID, session.Credential, session.Options)
	nicAPI, networkErr := armnetwork.NewInterfacesClient(session.SubscriptionID, session.Credential, session.Options)
	if err := errors.Join(computeErr, networkErr); err != nil {
		return nil, fmt.Errorf("building the compute clients: %w", err)
	}
	c := &Client{
		setUses:  map[string]*setUse{},
		session:  session,
		vmAPI:    factory.NewVirtualMachinesClient(),
		nicAPI:   nicAPI,
		setAPI:   factory.NewAvailabilitySetsClient(),
		skus:     factory.NewResourceSKUsClient(),
		catalogs: azure.NewSharedReads[*catalog](session, catalogLifetime),
		images:   azure.NewSharedReads[imageTraits](session, imageLifetime),
	}
	c.vms = azure.NewInventory(session, azure.Source[VM]{
		Get: c.getVM, List: c.listVMs, Overview: c.listVMSettings, Settled: VM.settled, APIVersion: resources.ComputeAPIVersion,
	})
	// Network interfaces are not read at rest, so a list of them would never pay.
	c.nics = azure.NewInventory(session, azure.Source[NIC]{Get: c.getNIC, Settled: NIC.Settled, APIVersion: resources.NetworkAPIVersion})
	c.sets = azure.NewInventory(session, azure.Source[AvailabilitySet]{Get: c.getSet, List: c.listSets, APIVersion: resources.ComputeAPIVersion})
	return c, nil
}
