package aks

import (
	"fmt"
	"strconv"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"
	"k8s.io/utils/ptr"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/mergepatch"
)

const kubeletIdentity = "kubeletidentity"

// ClusterSpec is what a manifest asks of a managed cluster.
type ClusterSpec struct {
	infrav1.AKSClusterSettings
	Version, Location string
	// SharedTags are the CapstanCluster's.
	SharedTags map[string]string
	OwnerTag   string
	// DefaultPodCIDR and DefaultServiceCIDR are the Cluster's. They apply at creation only.
	DefaultPodCIDR, DefaultServiceCIDR string
	// ManagedNetwork means that the nodes are behind Capstan's NAT gateway, whose address is EgressIP.
	ManagedNetwork bool
	// RoutedEgress means that they are in a managed network without one, and leave by its route table.
	RoutedEgress bool
	EgressIP     string
	// WindowsPassword is zero while its Secret cannot be read.
	WindowsPassword Password

	// Offer is nil unless an upgrade is due and AKS has said what it allows. Without it no minor is skipped.
	Offer *UpgradeOffer
	// PoolsBehind names the agent pools whose manifests do not ask for Version.
	PoolsBehind []string
}

const (
	readOnlyField = "Azure sets it"
	secretField   = "a manifest is no place for a secret, and Azure never returns it"
)

var refusedInClusterPatch = map[string]string{
	"/properties/kubernetesVersion": "set spec.version",
	"/properties/agentPoolProfiles": "declare each pool as a MachinePool",
	"/properties/powerState":        "set spec.powerState",
	"/location":                     "set the CapstanCluster's spec.location",
	"/name":                         "set spec.managedClusterName",

	passwordPointer: "a manifest is no place for a secret, so name a Secret in spec.windows",
	"/properties/servicePrincipalProfile/secret": secretField,
	"/properties/aadProfile/serverAppSecret":     secretField,

	"/id": readOnlyField, "/type": readOnlyField, "/eTag": readOnlyField, "/systemData": readOnlyField,
	"/identity/principalId": readOnlyField, "/identity/tenantId": readOnlyField,
	"/properties/azurePortalFQDN": readOnlyField, "/properties/currentKubernetesVersion": readOnlyField,
	"/properties/fqdn": readOnlyField, "/properties/privateFQDN": readOnlyField,
	"/properties/maxAgentPools": readOnlyField, "/properties/provisioningState": readOnlyField,
	"/properties/resourceUID": readOnlyField, "/properties/oidcIssuerProfile/issuerURL": readOnlyField,
	"/properties/status": readOnlyField,
}

// settings returns the fields that the manifest sets, the version aside.
func (s ClusterSpec) settings() (settings, error) {
	model := armcontainerservice.ManagedCluster{
		Tags: azure.ToPointers(azure.MergeTags(s.SharedTags, s.Tags.Strings(), map[string]string{azure.OwnerTagKey: s.OwnerTag})),
		SKU:  &armcontainerservice.ManagedClusterSKU{Tier: text[armcontainerservice.ManagedClusterSKUTier](s.Tier)},
		Properties: &armcontainerservice.ManagedClusterProperties{
			SupportPlan:       text[armcontainerservice.KubernetesSupportPlan](s.SupportPlan),
			DNSPrefix:         text[string](s.DNSPrefix),
			NodeResourceGroup: text[string](s.NodeResourceGroup),
			NetworkProfile:    networkProfile(s.Network),
			APIServerAccessProfile: &armcontainerservice.ManagedClusterAPIServerAccessProfile{
				EnablePrivateCluster:           s.APIServer.Private,
				PrivateDNSZone:                 text[string](s.APIServer.PrivateDNSZone),
				EnablePrivateClusterPublicFQDN: s.APIServer.PublicFQDN,
				AuthorizedIPRanges:             texts(s.APIServer.AuthorizedIPRanges),
				EnableVnetIntegration:          s.APIServer.VNetIntegration,
				SubnetID:                       text[string](s.APIServer.SubnetID),
			},
			OidcIssuerProfile: &armcontainerservice.ManagedClusterOIDCIssuerProfile{Enabled: s.OIDCIssuer},
			SecurityProfile: &armcontainerservice.ManagedClusterSecurityProfile{
				WorkloadIdentity: &armcontainerservice.ManagedClusterSecurityProfileWorkloadIdentity{Enabled: s.WorkloadIdentity},
			},
			AutoUpgradeProfile: &armcontainerservice.ManagedClusterAutoUpgradeProfile{
				UpgradeChannel:       text[armcontainerservice.UpgradeChannel](s.AutoUpgrade.Channel),
				NodeOSUpgradeChannel: text[armcontainerservice.NodeOSUpgradeChannel](s.AutoUpgrade.NodeOSChannel),
			},
			NodeProvisioningProfile: &armcontainerservice.ManagedClusterNodeProvisioningProfile{
				Mode:             text[armcontainerservice.NodeProvisioningMode](s.NodeProvisioning.Mode),
				DefaultNodePools: text[armcontainerservice.NodeProvisioningDefaultNodePools](s.NodeProvisioning.DefaultNodePools),
			},
			WindowsProfile:    &armcontainerservice.ManagedClusterWindowsProfile{AdminUsername: text[string](s.Windows.AdminUsername)},
			AddonProfiles:     addonProfiles(s.Addons),
			AutoScalerProfile: autoscalerProfile(s.AutoscalerProfile),
		},
	}
	if entra := s.EntraID; entra != nil {
		model.Properties.DisableLocalAccounts = entra.DisableLocalAccounts
		model.Properties.AADProfile = &armcontainerservice.ManagedClusterAADProfile{
			Managed: new(true), EnableAzureRBAC: entra.AzureRBAC, AdminGroupObjectIDs: texts(entra.AdminGroupIDs),
		}
	}
	if id := string(s.Identity.Cluster); id != "" {
		model.Identity = &armcontainerservice.ManagedClusterIdentity{
			Type:                   new(armcontainerservice.ResourceIdentityTypeUserAssigned),
			UserAssignedIdentities: map[string]*armcontainerservice.ManagedServiceIdentityUserAssignedIdentitiesValue{id: {}},
		}
	}
	if id := string(s.Identity.Kubelet); id != "" {
		model.Properties.IdentityProfile = map[string]*armcontainerservice.UserAssignedIdentity{kubeletIdentity: {ResourceID: &id}}
	}
	want, err := settingsOf(model, mergepatch.Raw(s.Patch), maxClusterBytes, refusedInClusterPatch)
	want.authorize(s.EgressIP)
	return want, err
}

func networkProfile(network infrav1.AKSNetwork) *armcontainerservice.NetworkProfile {
	return &armcontainerservice.NetworkProfile{
		NetworkPlugin:     text[armcontainerservice.NetworkPlugin](network.Plugin),
		NetworkPluginMode: text[armcontainerservice.NetworkPluginMode](network.PluginMode),
		NetworkPolicy:     text[armcontainerservice.NetworkPolicy](network.Policy),
		NetworkDataplane:  text[armcontainerservice.NetworkDataplane](network.Dataplane),
		PodCidr:           text[string](network.PodCIDR),
		ServiceCidr:       text[string](network.ServiceCIDR),
		DNSServiceIP:      text[string](network.DNSServiceIP),
		OutboundType:      text[armcontainerservice.OutboundType](network.OutboundType),
	}
}

func addonProfiles(addons []infrav1.AKSAddon) map[string]*armcontainerservice.ManagedClusterAddonProfile {
	profiles := make(map[string]*armcontainerservice.ManagedClusterAddonProfile, len(addons))
	for _, addon := range addons {
		profile := &armcontainerservice.ManagedClusterAddonProfile{Enabled: new(ptr.Deref(addon.Enabled, true)), Config: map[string]*string{}}
		// AKS drops the options of an add-on that is off.
		if *profile.Enabled {
			for key, option := range addon.Config {
				profile.Config[key] = new(string(option))
			}
		}
		profiles[addon.Name] = profile
	}
	return profiles
}

func autoscalerProfile(profile infrav1.AKSAutoscalerProfile) *armcontainerservice.ManagedClusterPropertiesAutoScalerProfile {
	return &armcontainerservice.ManagedClusterPropertiesAutoScalerProfile{
		BalanceSimilarNodeGroups:      printed(profile.BalanceSimilarNodeGroups),
		Expander:                      text[armcontainerservice.Expander](profile.Expander),
		MaxEmptyBulkDelete:            printed(profile.MaxEmptyBulkDelete),
		MaxGracefulTerminationSec:     printed(profile.MaxGracefulTerminationSeconds),
		MaxNodeProvisionTime:          text[string](profile.MaxNodeProvisionTime),
		MaxTotalUnreadyPercentage:     printed(profile.MaxTotalUnreadyPercentage),
		NewPodScaleUpDelay:            text[string](profile.NewPodScaleUpDelay),
		OkTotalUnreadyCount:           printed(profile.OKTotalUnreadyCount),
		ScaleDownDelayAfterAdd:        text[string](profile.ScaleDownDelayAfterAdd),
		ScaleDownDelayAfterDelete:     text[string](profile.ScaleDownDelayAfterDelete),
		ScaleDownDelayAfterFailure:    text[string](profile.ScaleDownDelayAfterFailure),
		ScaleDownUnneededTime:         text[string](profile.ScaleDownUnneededTime),
		ScaleDownUnreadyTime:          text[string](profile.ScaleDownUnreadyTime),
		ScaleDownUtilizationThreshold: text[string](profile.ScaleDownUtilizationThreshold),
		ScanInterval:                  text[string](profile.ScanInterval),
		SkipNodesWithLocalStorage:     printed(profile.SkipNodesWithLocalStorage),
		SkipNodesWithSystemPods:       printed(profile.SkipNodesWithSystemPods),
	}
}

// printed returns a number or a boolean as the string that the autoscaler profile wants.
func printed[T bool | int32](v *T) *string {
	if v == nil {
		return nil
	}
	return new(fmt.Sprint(*v))
}

// clusterDefaults are what Azure gives a field that was never set, as JSON.
var clusterDefaults = func() map[string]string {
	defaults := map[string]string{
		"/sku/tier":      `"Free"`,
		"/identity/type": `"SystemAssigned"`,

		"/properties/supportPlan":                             `"KubernetesOfficial"`,
		"/properties/networkProfile/networkPolicy":            `"none"`,
		"/properties/networkProfile/networkDataplane":         `"azure"`,
		"/properties/networkProfile/outboundType":             `"loadBalancer"`,
		"/properties/autoUpgradeProfile/upgradeChannel":       `"none"`,
		"/properties/autoUpgradeProfile/nodeOSUpgradeChannel": `"NodeImage"`,

		"/properties/nodeProvisioningProfile/mode":             `"Manual"`,
		"/properties/nodeProvisioningProfile/defaultNodePools": `"Auto"`,

		"/properties/httpProxyConfig/enabled":                                 "true",
		"/properties/apiServerAccessProfile/enablePrivateClusterPublicFQDN":   "true",
		"/properties/autoScalerProfile/daemonset-eviction-for-occupied-nodes": "true",
		"/properties/storageProfile/diskCSIDriver/enabled":                    "true",
		"/properties/storageProfile/fileCSIDriver/enabled":                    "true",
		"/properties/storageProfile/snapshotController/enabled":               "true",
	}
	// https://learn.microsoft.com/azure/aks/cluster-autoscaler#cluster-autoscaler-profile-settings
	for flag, setting := range map[string]string{
		"balance-similar-node-groups": "false", "expander": "random", "max-empty-bulk-delete": "10",
		"max-graceful-termination-sec": "600", "max-node-provision-time": "15m", "max-total-unready-percentage": "45",
		"new-pod-scale-up-delay": "0s", "ok-total-unready-count": "3", "scale-down-delay-after-add": "10m",
		"scale-down-delay-after-delete": "10s", "scale-down-delay-after-failure": "3m", "scale-down-unneeded-time": "10m",
		"scale-down-unready-time": "20m", "scale-down-utilization-threshold": "0.5", "scan-interval": "10s",
		"skip-nodes-with-local-storage": "false", "skip-nodes-with-system-pods": "true",
	} {
		defaults["/properties/autoScalerProfile/"+flag] = strconv.Quote(setting)
	}
	return defaults
}()
