package compute

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/utils/ptr"

	"github.com/capstan-provider/capstan/internal/azure"
)

// NIC is what Azure says of a network interface.
type NIC struct {
	ID, ProvisioningState string
	Addresses             []string
	Tags                  map[string]string
}

// Succeeded reports whether a VM can use the network interface.
func (n NIC) Succeeded() bool { return strings.EqualFold(n.ProvisioningState, "Succeeded") }

// Settled reports whether Azure has stopped working on the network interface.
func (n NIC) Settled() bool { return azure.Settled(n.ProvisioningState) }

// NIC reads the network interface of a VM.
func (c *Client) NIC(ctx context.Context, group, vmName string, freshness azure.Freshness) (NIC, bool, error) {
	nic, found, err := c.nics.Get(ctx, c.nicID(group, vmName), freshness)
	if err != nil {
		return NIC{}, false, fmt.Errorf("reading network interface %s: %w", NICName(vmName), err)
	}
	return nic, found, nil
}

// EnsureNIC returns the VM's network interface, creating it if it is missing and resubmitting it if it failed.
// One that lacks the owner tag is returned as it is, for the caller to report.
func (c *Client) EnsureNIC(ctx context.Context, spec VMSpec) (NIC, error) {
	id := c.nicID(spec.Group, spec.Name)
	nic, found, err := c.nics.GetUnconfirmed(ctx, id, azure.Cached)
	if err != nil {
		return NIC{}, fmt.Errorf("reading network interface %s: %w", NICName(spec.Name), err)
	}
	if found && (nic.Succeeded() || !nic.Settled() || !azure.OwnedBy(nic.Tags, azure.Tag(spec.Tags, azure.OwnerTagKey))) {
		return nic, nil
	}
	body, err := patched(nicBody(spec), spec.Shape, nicPatch)
	if err != nil {
		return NIC{}, err
	}
	// Azure's reply usually shows the interface as finished, with its address, which saves a read.
	var response *http.Response
	state, err := c.session.Write(ctx, azure.Write{Method: http.MethodPut, ID: id, Digest: spec.SubnetID}, func() error {
		ctx := policy.WithCaptureResponse(ctx, &response)
		if !found {
			ctx = policy.WithHTTPHeader(ctx, http.Header{"If-None-Match": {"*"}})
		}
		_, err := c.nicAPI.BeginCreateOrUpdate(ctx, spec.Group, NICName(spec.Name), body, nil)
		return err
	})
	if err != nil {
		return NIC{}, fmt.Errorf("creating network interface %s: %w", NICName(spec.Name), err)
	}
	if state != azure.Sent {
		return NIC{ID: id, Tags: spec.Tags}, nil
	}
	var created armnetwork.Interface
	if err := runtime.UnmarshalAsJSON(response, &created); err != nil {
		return NIC{}, fmt.Errorf("reading Azure's reply for network interface %s: %w", NICName(spec.Name), err)
	}
	return readNIC(&created), nil
}

func nicBody(spec VMSpec) armnetwork.Interface {
	address := &armnetwork.InterfaceIPConfigurationPropertiesFormat{
		Primary:                   new(true),
		PrivateIPAllocationMethod: new(armnetwork.IPAllocationMethodDynamic),
		Subnet:                    &armnetwork.Subnet{ID: &spec.SubnetID},
	}
	if spec.BackendPoolID != "" {
		address.LoadBalancerBackendAddressPools = []*armnetwork.BackendAddressPool{{ID: &spec.BackendPoolID}}
	}
	return armnetwork.Interface{
		Location: &spec.Location,
		Tags:     azure.ToPointers(spec.Tags),
		Properties: &armnetwork.InterfacePropertiesFormat{
			EnableAcceleratedNetworking: new(ptr.Deref(spec.Shape.Network.AcceleratedNetworking, spec.Size.AcceleratedNetworking)),
			EnableIPForwarding:          new(ptr.Deref(spec.Shape.Network.IPForwarding, false)),
			IPConfigurations:            []*armnetwork.InterfaceIPConfiguration{{Name: new("primary"), Properties: address}},
		},
	}
}

func (c *Client) getNIC(ctx context.Context, id string) (NIC, error) {
	group, name := locate(id)
	response, err := c.nicAPI.Get(ctx, group, name, nil)
	if err != nil {
		return NIC{}, err
	}
	return readNIC(&response.Interface), nil
}

func readNIC(from *armnetwork.Interface) NIC {
	properties := ptr.Deref(from.Properties, armnetwork.InterfacePropertiesFormat{})
	nic := NIC{
		ID:                ptr.Deref(from.ID, ""),
		ProvisioningState: string(ptr.Deref(properties.ProvisioningState, "")),
		Tags:              azure.FromPointers(from.Tags),
	}
	for _, configuration := range properties.IPConfigurations {
		if configuration.Properties != nil && configuration.Properties.PrivateIPAddress != nil {
			nic.Addresses = append(nic.Addresses, *configuration.Properties.PrivateIPAddress)
		}
	}
	return nic
}
