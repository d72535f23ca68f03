package v1beta1

import "k8s.io/apimachinery/pkg/runtime"

// AKSClusterSettings are the settings of a managed cluster that a template can hold too. A field that
// was never set is left as Azure has it. Removing a field that was set returns it to Azure's default.
// +kubebuilder:validation:XValidation:rule="!has(self.workloadIdentity) || !self.workloadIdentity || (has(self.oidcIssuer) && self.oidcIssuer)",message="workloadIdentity needs the OIDC issuer: set oidcIssuer: true"
// +kubebuilder:validation:XValidation:rule="!has(self.supportPlan) || self.supportPlan != 'AKSLongTermSupport' || (has(self.tier) && self.tier == 'Premium')",message="supportPlan: AKSLongTermSupport needs tier: Premium"
// +kubebuilder:validation:XValidation:rule="!has(self.nodeProvisioning) || !has(self.nodeProvisioning.mode) || self.nodeProvisioning.mode != 'Auto' || !has(self.powerState) || self.powerState != 'Stopped'",message="AKS cannot stop a cluster with node auto-provisioning: remove powerState: Stopped"
type AKSClusterSettings struct {
	// managedClusterName is the cluster's name in Azure. By default it derives from the Cluster's name.
	// It can change only while adoption is Observe and no cluster has been found.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self.matches('^[a-zA-Z0-9]([-_a-zA-Z0-9]*[a-zA-Z0-9])?$')",message="Azure refuses this managedClusterName: use letters, digits, - and _, with a letter or digit at each end"
	ManagedClusterName string `json:"managedClusterName,omitempty"`

	// adoption takes over a cluster that already exists, if the CapstanIdentity has allowAdoption.
	// Start with Observe, read status.differences here and the conditions of each pool, then set Confirmed.
	// While it is set, no cluster is ever created.
	// +optional
	Adoption AKSAdoption `json:"adoption,omitempty"`

	// powerState keeps the cluster Running or Stopped. Unset, Capstan leaves a stop or start made by
	// others in place, and starts the cluster only if the manifest had stopped it.
	// +optional
	// +kubebuilder:validation:Enum=Running;Stopped
	PowerState AKSPowerState `json:"powerState,omitempty"`

	// tier is the pricing tier. Azure's default is Free, which has no uptime SLA.
	// +optional
	// +kubebuilder:validation:Enum=Free;Standard;Premium
	Tier string `json:"tier,omitempty"`

	// supportPlan selects long-term support, under which an upgrade may skip minor versions.
	// +optional
	// +kubebuilder:validation:Enum=KubernetesOfficial;AKSLongTermSupport
	SupportPlan string `json:"supportPlan,omitempty"`

	// dnsPrefix starts the API server's host name. By default it derives from the cluster's name.
	// Azure fixes it at creation.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=54
	// +kubebuilder:validation:XValidation:rule="self.matches('^[a-zA-Z0-9]([-a-zA-Z0-9]*[a-zA-Z0-9])?$')",message="Azure refuses this dnsPrefix: use letters, digits and -, with a letter or digit at each end"
	DNSPrefix string `json:"dnsPrefix,omitempty"`

	// nodeResourceGroup names the group that AKS creates for nodes, and deletes with the cluster.
	// The CapstanIdentity must allow it. Azure fixes it at creation.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=80
	NodeResourceGroup string `json:"nodeResourceGroup,omitempty"`

	// tags are added to the CapstanCluster's, and win over them.
	// +optional
	Tags Tags `json:"tags,omitempty"`

	// network configures pod and service networking. Nodes get their subnet from the CapstanCluster or their pool.
	// +optional
	Network AKSNetwork `json:"network,omitempty,omitzero"`

	// apiServer says who can reach the API server.
	// +optional
	APIServer AKSAPIServer `json:"apiServer,omitempty,omitzero"`

	// entraID turns on sign-in through Microsoft Entra ID. Azure cannot turn it off again.
	// +optional
	EntraID *AKSEntraID `json:"entraID,omitempty"`

	// oidcIssuer publishes an OIDC issuer for service account tokens. Azure cannot turn it off again.
	// +optional
	OIDCIssuer *bool `json:"oidcIssuer,omitempty"`

	// workloadIdentity lets pods sign in to Entra ID with their service account. It needs oidcIssuer.
	// +optional
	WorkloadIdentity *bool `json:"workloadIdentity,omitempty"`

	// identity names user-assigned identities. Without it, AKS makes its own.
	// +optional
	Identity AKSIdentity `json:"identity,omitempty,omitzero"`

	// autoUpgrade lets AKS upgrade the cluster by itself.
	// +optional
	AutoUpgrade AKSAutoUpgrade `json:"autoUpgrade,omitempty,omitzero"`

	// maintenanceWindows limit when AKS does so.
	// +optional
	// +listType=map
	// +listMapKey=for
	// +kubebuilder:validation:MaxItems=3
	MaintenanceWindows []AKSMaintenanceWindow `json:"maintenanceWindows,omitempty"`

	// addons are AKS add-ons. One that is removed from the list is disabled.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=32
	Addons []AKSAddon `json:"addons,omitempty"`

	// autoscalerProfile tunes AKS's cluster autoscaler, for every pool that uses it.
	// +optional
	AutoscalerProfile AKSAutoscalerProfile `json:"autoscalerProfile,omitempty,omitzero"`

	// nodeProvisioning lets AKS add and remove nodes outside any pool. Capstan leaves those nodes alone.
	// +optional
	NodeProvisioning AKSNodeProvisioning `json:"nodeProvisioning,omitempty,omitzero"`

	// windows gives Windows nodes their administrator. Set it when the cluster is created, since Azure cannot add it later.
	// +optional
	Windows AKSWindows `json:"windows,omitempty,omitzero"`

	// patch is a JSON merge patch on the managed cluster, as AKS API 2026-01-01 spells it, for fields that
	// have no setting here. It wins over those that have. An unknown field is an error, and so are the
	// version, agentPoolProfiles, secrets and capstan- tags.
	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	// +kubebuilder:validation:Type=object
	Patch *runtime.RawExtension `json:"patch,omitempty"`
}

// AKSAddressRange is an address range in CIDR notation.
// +kubebuilder:validation:MaxLength=49
// +kubebuilder:validation:XValidation:rule="isCIDR(self)",message="write a range in CIDR notation, such as 192.0.2.0/24, or 192.0.2.7/32 for one address"
type AKSAddressRange string

// AKSNetwork configures pod and service networking.
// +kubebuilder:validation:XValidation:rule="!has(self.pluginMode) || (has(self.plugin) && self.plugin == 'azure')",message="pluginMode: overlay needs plugin: azure"
// +kubebuilder:validation:XValidation:rule="!has(self.policy) || self.policy != 'cilium' || (has(self.dataplane) && self.dataplane == 'cilium')",message="policy: cilium needs dataplane: cilium"
// +kubebuilder:validation:XValidation:rule="!has(self.dnsServiceIP) || !has(self.serviceCIDR) || cidr(self.serviceCIDR).containsIP(self.dnsServiceIP)",message="dnsServiceIP must be an address in serviceCIDR"
type AKSNetwork struct {
	// plugin is the CNI plugin. After creation Azure allows only the move from kubenet to azure with overlay.
	// +optional
	// +kubebuilder:validation:Enum=azure;kubenet;none
	Plugin string `json:"plugin,omitempty"`

	// pluginMode overlay gives pods addresses from podCIDR and not from the nodes' subnet. Azure cannot undo it.
	// +optional
	// +kubebuilder:validation:Enum=overlay
	PluginMode string `json:"pluginMode,omitempty"`

	// policy is the engine that enforces NetworkPolicies.
	// +optional
	// +kubebuilder:validation:Enum=azure;calico;cilium;none
	Policy string `json:"policy,omitempty"`

	// dataplane can move from azure to cilium, and not back. cilium brings the policy cilium with it.
	// +optional
	// +kubebuilder:validation:Enum=azure;cilium
	Dataplane string `json:"dataplane,omitempty"`

	// podCIDR is the range of pod addresses. A new cluster defaults to the Cluster's clusterNetwork.pods.
	// Azure fixes it once it is set.
	// +optional
	PodCIDR AKSAddressRange `json:"podCIDR,omitempty"`

	// serviceCIDR is the range of service addresses. A new cluster defaults to the Cluster's
	// clusterNetwork.services. Azure fixes it at creation.
	// +optional
	ServiceCIDR AKSAddressRange `json:"serviceCIDR,omitempty"`

	// dnsServiceIP is the cluster DNS address, by default the tenth of serviceCIDR. Azure fixes it at creation.
	// +optional
	// +kubebuilder:validation:MaxLength=45
	// +kubebuilder:validation:XValidation:rule="isIP(self)",message="write dnsServiceIP as one address, such as 172.16.0.10"
	DNSServiceIP string `json:"dnsServiceIP,omitempty"`

	// outboundType is how nodes reach the internet. The default is loadBalancer, or userAssignedNATGateway
	// on a network that Capstan manages.
	// +optional
	// +kubebuilder:validation:Enum=loadBalancer;managedNATGateway;userAssignedNATGateway;userDefinedRouting;none
	OutboundType string `json:"outboundType,omitempty"`
}

// AKSAPIServer says who can reach a managed cluster's API server. The management cluster must be among them.
// +kubebuilder:validation:XValidation:rule="!has(self.private) || !self.private || !has(self.authorizedIPRanges) || size(self.authorizedIPRanges) == 0",message="a private cluster has no public address to limit: remove authorizedIPRanges"
// +kubebuilder:validation:XValidation:rule="(has(self.private) && self.private) || (!has(self.privateDNSZone) && !has(self.publicFQDN))",message="privateDNSZone and publicFQDN apply to private clusters: set private: true, or remove them"
// +kubebuilder:validation:XValidation:rule="!has(self.subnetID) || (has(self.vnetIntegration) && self.vnetIntegration)",message="subnetID is the API server's subnet under VNet integration: set vnetIntegration: true, or remove it"
type AKSAPIServer struct {
	// private gives the API server an address in the nodes' network only. Azure fixes it at creation,
	// except that a cluster with vnetIntegration can turn private later.
	// +optional
	Private *bool `json:"private,omitempty"`

	// privateDNSZone is system, none, or the resource ID of a private DNS zone.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	PrivateDNSZone string `json:"privateDNSZone,omitempty"`

	// publicFQDN says whether public DNS also has a name for the private address. Azure's default is true.
	// +optional
	PublicFQDN *bool `json:"publicFQDN,omitempty"`

	// authorizedIPRanges are the only sources that a public API server answers. On a network that Capstan
	// manages, the nodes' egress address is added.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=200
	AuthorizedIPRanges []AKSAddressRange `json:"authorizedIPRanges,omitempty"`

	// vnetIntegration puts the API server in a subnet of the nodes' network. Azure cannot turn it off again.
	// An existing cluster must be stopped and started after it is turned on.
	// +optional
	VNetIntegration *bool `json:"vnetIntegration,omitempty"`

	// subnetID is that subnet, which must be delegated to Microsoft.ContainerService/managedClusters.
	// Only a new cluster in a network that AKS makes can do without it. Azure fixes it once it is set.
	// +optional
	SubnetID ResourceID `json:"subnetID,omitempty"`
}

// AKSEntraID configures sign-in through Microsoft Entra ID.
type AKSEntraID struct {
	// azureRBAC authorizes requests by Azure role assignments as well as by Kubernetes RBAC.
	// +optional
	AzureRBAC *bool `json:"azureRBAC,omitempty"`

	// adminGroupIDs are the object IDs of the Entra groups whose members are cluster admins.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=100
	AdminGroupIDs []GUID `json:"adminGroupIDs,omitempty"`

	// disableLocalAccounts turns off the admin certificate. The kubeconfig Secret then holds an Entra token
	// of the CapstanIdentity, which must be a cluster admin.
	// +optional
	DisableLocalAccounts *bool `json:"disableLocalAccounts,omitempty"`
}

// AKSIdentity names the user-assigned identities of a managed cluster.
// +kubebuilder:validation:XValidation:rule="!has(self.kubelet) || has(self.cluster)",message="a kubelet identity needs a user-assigned cluster identity: set identity.cluster"
type AKSIdentity struct {
	// cluster is the identity with which AKS manages load balancers, disks and routes.
	// +optional
	Cluster ResourceID `json:"cluster,omitempty"`

	// kubelet is the identity with which nodes pull images. It can be replaced, but not given back to AKS.
	// +optional
	Kubelet ResourceID `json:"kubelet,omitempty"`
}

// AKSAutoUpgrade selects the upgrades that AKS starts by itself.
type AKSAutoUpgrade struct {
	// channel is for Kubernetes versions. Azure's default is none.
	// +optional
	// +kubebuilder:validation:Enum=none;patch;stable;rapid;node-image
	Channel string `json:"channel,omitempty"`

	// nodeOSChannel is for the nodes' operating system. Azure's default is NodeImage.
	// +optional
	// +kubebuilder:validation:Enum=None;Unmanaged;SecurityPatch;NodeImage
	NodeOSChannel string `json:"nodeOSChannel,omitempty"`
}

// AKSAddonValue is the value of an add-on's option.
// +kubebuilder:validation:MaxLength=2048
type AKSAddonValue string

// AKSAddon is one AKS add-on.
type AKSAddon struct {
	// name is Azure's name for it, such as azurepolicy, omsagent or azureKeyvaultSecretsProvider.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	Name string `json:"name,omitempty"`

	// enabled defaults to true. False keeps the add-on off, whoever turns it on.
	// +optional
	Enabled *bool `json:"enabled,omitempty"`

	// config holds the add-on's options.
	// +optional
	// +kubebuilder:validation:MaxProperties=32
	Config map[string]AKSAddonValue `json:"config,omitempty"`
}

// AKSAutoscalerDuration is a whole number of seconds, minutes or hours, such as 10s or 15m.
// +kubebuilder:validation:MaxLength=8
// +kubebuilder:validation:Pattern=`^[0-9]+[smh]$`
type AKSAutoscalerDuration string

// AKSAutoscalerProfile tunes AKS's cluster autoscaler. Each field is the autoscaler flag of the same name.
type AKSAutoscalerProfile struct {
	// balanceSimilarNodeGroups keeps pools of one shape at the same size. Azure's default is false.
	// +optional
	BalanceSimilarNodeGroups *bool `json:"balanceSimilarNodeGroups,omitempty"`

	// expander picks the pool to grow. Azure's default is random.
	// +optional
	// +kubebuilder:validation:Enum=least-waste;most-pods;priority;random
	Expander string `json:"expander,omitempty"`

	// maxEmptyBulkDelete is how many empty nodes may go at once. Azure's default is 10.
	// +optional
	// +kubebuilder:validation:Minimum=1
	MaxEmptyBulkDelete *int32 `json:"maxEmptyBulkDelete,omitempty"`

	// maxGracefulTerminationSeconds is how long pods get to stop. Azure's default is 600.
	// +optional
	// +kubebuilder:validation:Minimum=0
	MaxGracefulTerminationSeconds *int32 `json:"maxGracefulTerminationSeconds,omitempty"`

	// maxNodeProvisionTime is how long to wait for a new node, in minutes. Azure's default is 15m.
	// +optional
	MaxNodeProvisionTime AKSAutoscalerDuration `json:"maxNodeProvisionTime,omitempty"`

	// maxTotalUnreadyPercentage is the share of unready nodes at which scaling halts. Azure's default is 45.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	MaxTotalUnreadyPercentage *int32 `json:"maxTotalUnreadyPercentage,omitempty"`

	// newPodScaleUpDelay is how old a pending pod must be to count. Azure's default is 0s.
	// +optional
	NewPodScaleUpDelay AKSAutoscalerDuration `json:"newPodScaleUpDelay,omitempty"`

	// okTotalUnreadyCount is how many unready nodes never halt scaling. Azure's default is 3.
	// +optional
	// +kubebuilder:validation:Minimum=0
	OKTotalUnreadyCount *int32 `json:"okTotalUnreadyCount,omitempty"`

	// scaleDownDelayAfterAdd is the pause after a scale-up, in minutes. Azure's default is 10m.
	// +optional
	ScaleDownDelayAfterAdd AKSAutoscalerDuration `json:"scaleDownDelayAfterAdd,omitempty"`

	// scaleDownDelayAfterDelete is the pause after removing a node. Azure's default is 10s.
	// +optional
	ScaleDownDelayAfterDelete AKSAutoscalerDuration `json:"scaleDownDelayAfterDelete,omitempty"`

	// scaleDownDelayAfterFailure is the pause after a failed scale-down, in minutes. Azure's default is 3m.
	// +optional
	ScaleDownDelayAfterFailure AKSAutoscalerDuration `json:"scaleDownDelayAfterFailure,omitempty"`

	// scaleDownUnneededTime is how long a node is idle before it goes, in minutes. Azure's default is 10m.
	// +optional
	ScaleDownUnneededTime AKSAutoscalerDuration `json:"scaleDownUnneededTime,omitempty"`

	// scaleDownUnreadyTime is the same for an unready node. Azure's default is 20m.
	// +optional
	ScaleDownUnreadyTime AKSAutoscalerDuration `json:"scaleDownUnreadyTime,omitempty"`

	// scaleDownUtilizationThreshold is the requested share below which a node is idle. Azure's default is "0.5".
	// +optional
	// +kubebuilder:validation:MaxLength=8
	// +kubebuilder:validation:Pattern=`^(0(\.[0-9]+)?|1(\.0+)?)$`
	ScaleDownUtilizationThreshold string `json:"scaleDownUtilizationThreshold,omitempty"`

	// scanInterval is how often the autoscaler looks, in seconds. Azure's default is 10s.
	// +optional
	ScanInterval AKSAutoscalerDuration `json:"scanInterval,omitempty"`

	// skipNodesWithLocalStorage keeps nodes whose pods use emptyDir or hostPath. Azure's default is false.
	// +optional
	SkipNodesWithLocalStorage *bool `json:"skipNodesWithLocalStorage,omitempty"`

	// skipNodesWithSystemPods keeps nodes with kube-system pods, DaemonSets aside. Azure's default is true.
	// +optional
	SkipNodesWithSystemPods *bool `json:"skipNodesWithSystemPods,omitempty"`
}
