package aks

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/mergepatch"
)

const (
	maxDNSPrefix     = 54
	maxNodeGroupName = 80
	// dnsServiceOffset is where kubeadm and AKS put cluster DNS in the service range.
	dnsServiceOffset = 10
)

// Applied returns the record of a cluster that is created from the spec, or what is wrong with its patch.
func (s ClusterSpec) Applied() (Applied, error) {
	want, err := s.settings()
	applied := want.applied()
	if s.WindowsPassword.Digest != "" {
		applied[passwordPointer] = s.WindowsPassword.Digest
	}
	return applied, err
}

// CreateCluster begins to create a cluster with its first System pool. It never writes over one that exists.
func (c *Client) CreateCluster(ctx context.Context, ref ClusterRef, spec ClusterSpec, system PoolSpec) (azure.WriteState, error) {
	body, err := newCluster(ref, spec, system)
	if err != nil {
		return azure.Failed, err
	}
	state, err := c.session.Write(ctx, azure.Write{Method: http.MethodPut, ID: c.ClusterID(ref), Digest: digestOf(body)}, func() error {
		release, err := c.takeTurn(ctx, strings.ToLower(c.ClusterID(ref)))
		if err != nil {
			return err
		}
		defer release()

		if live, err := c.managedCluster(ctx, ref, azure.JustRead); err != nil {
			return err
		} else if live != nil {
			return justChanged("managed cluster " + ref.Name)
		}
		options := &armcontainerservice.ManagedClustersClientBeginCreateOrUpdateOptions{IfNoneMatch: new("*")}
		ctx, answer := Listen(ctx)
		if _, err = c.clusters.BeginCreateOrUpdate(ctx, ref.Group, ref.Name, body, options); err == nil {
			c.noteNewCluster(ref, answer)
		}
		return err
	})
	if err != nil {
		err = fmt.Errorf("creating managed cluster %s: %w", ref.Name, err)
	}
	return state, err
}

func newCluster(ref ClusterRef, spec ClusterSpec, system PoolSpec) (armcontainerservice.ManagedCluster, error) {
	want, err := spec.settings()
	if err != nil {
		return armcontainerservice.ManagedCluster{}, err
	}
	body, err := mergepatch.Overlay(armcontainerservice.ManagedCluster{
		Location: &spec.Location,
		Identity: &armcontainerservice.ManagedClusterIdentity{Type: new(armcontainerservice.ResourceIdentityTypeSystemAssigned)},
		SKU: &armcontainerservice.ManagedClusterSKU{
			Name: new(armcontainerservice.ManagedClusterSKUNameBase), Tier: new(armcontainerservice.ManagedClusterSKUTierFree),
		},
		Properties: &armcontainerservice.ManagedClusterProperties{KubernetesVersion: new(AzureVersion(spec.Version)), EnableRBAC: new(true)},
	}, want.values)
	if err != nil {
		return body, err
	}
	properties := body.Properties
	if properties.DNSPrefix == nil && properties.FqdnSubdomain == nil {
		properties.DNSPrefix = new(azure.Name(ref.Name, maxDNSPrefix))
	}
	if _, shortened := defaultNodeGroup(ref, spec.Location); properties.NodeResourceGroup == nil {
		properties.NodeResourceGroup = text[string](shortened)
	}
	properties.NetworkProfile = withDefaultRanges(value(properties.NetworkProfile), spec)

	if properties.WindowsProfile != nil {
		properties.WindowsProfile.AdminPassword = text[string](spec.WindowsPassword.text)
	}

	profile, err := system.profile()
	if err != nil {
		return body, err
	}
	properties.AgentPoolProfiles = []*armcontainerservice.ManagedClusterAgentPoolProfile{profile}
	// AKS needs the gateway or the route table on the subnet of each pool.
	if network, outbound := properties.NetworkProfile, spec.networkOutbound(want); network.OutboundType == nil && outbound != "" &&
		azure.SameID(value(profile.VnetSubnetID), system.DefaultSubnetID) {
		network.OutboundType = &outbound
	}
	body, _, err = couple(clusterCouplings, armcontainerservice.ManagedCluster{}, body, want)
	return body, err
}

// defaultNodeGroup returns AKS's name for a cluster's node group. AKS refuses that when it is too long, and then there is a shortened one.
func defaultNodeGroup(ref ClusterRef, location string) (name, shortened string) {
	name = "MC_" + ref.Group + "_" + ref.Name + "_" + location
	if len(name) > maxNodeGroupName {
		shortened = azure.Name(strings.ToLower(name), maxNodeGroupName)
	}
	return name, shortened
}

func podsUseNodeSubnet(network armcontainerservice.NetworkProfile) bool {
	return value(network.NetworkPlugin) == armcontainerservice.NetworkPluginAzure && network.NetworkPluginMode == nil
}

func withDefaultRanges(network armcontainerservice.NetworkProfile, spec ClusterSpec) *armcontainerservice.NetworkProfile {
	if network.PodCidr == nil && network.PodCidrs == nil && !podsUseNodeSubnet(network) {
		network.PodCidr = text[string](spec.DefaultPodCIDR)
	}
	if network.ServiceCidr == nil && network.ServiceCidrs == nil {
		network.ServiceCidr = text[string](spec.DefaultServiceCIDR)
	}
	// AKS's own default for the address ignores the range that it is given.
	if services, err := netip.ParsePrefix(value(network.ServiceCidr)); err == nil && network.DNSServiceIP == nil {
		address := services.Masked().Addr()
		for range dnsServiceOffset {
			address = address.Next()
		}
		network.DNSServiceIP = new(address.String())
	}
	return &network
}
