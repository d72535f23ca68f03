package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

const (
	// CapstanClusterFinalizer holds a CapstanCluster until its Azure resources are gone or orphaned.
	CapstanClusterFinalizer = "capstan.cluster.x-k8s.io/capstancluster"

	// AzureReachedAnnotation is put on a CapstanCluster before anything of its cluster is written to Azure.
	// A cluster without it has nothing to remove, so it deletes without credentials.
	AzureReachedAnnotation = "capstan.cluster.x-k8s.io/azure-reached"

	// AppliedTagsAnnotation lists, as JSON, the keys of spec.tags that may be on the shared infrastructure.
	// It is how a tag removed from the manifest is told from one that somebody else added.
	AppliedTagsAnnotation = "capstan.cluster.x-k8s.io/applied-cluster-tags"

	// APIServerPortsAnnotation holds the ports of the load balancer and of the machines, as in "443:6443".
	// Without it they are apiServer.FrontendPort and DefaultAPIServerPort.
	APIServerPortsAnnotation = "capstan.cluster.x-k8s.io/api-server-ports"
)

// CapstanClusterSpec says where a cluster lives in Azure and what its machines share.
// +kubebuilder:validation:XValidation:rule="!has(self.network) || !has(self.network.existing) || !has(self.apiServer) || !has(self.apiServer.allowedCIDRs)",message="apiServer.allowedCIDRs needs a managed network, because Capstan never writes to an existing one: put the rule in your own security group"
// +kubebuilder:validation:XValidation:rule="has(self.apiServer) || !has(self.network) || !has(self.network.managed) || !has(self.network.managed.controlPlaneSubnet)",message="without apiServer the control plane is AKS or hosted, and has no subnet: remove controlPlaneSubnet"
// +kubebuilder:validation:XValidation:rule="!has(self.apiServer) || self.apiServer.type != 'Public' || self.?network.?managed.?natGateway.?enabled.orValue(true)",message="the nodes reach a public API server through the NAT gateway: enable it, or use apiServer.type Internal"
// +kubebuilder:validation:XValidation:rule="!has(self.apiServer) || self.apiServer.type != 'Public' || !self.?network.?managed.?routeTable.?routes.hasValue() || self.network.managed.routeTable.routes.all(r, r.addressPrefix != '0.0.0.0/0' || r.nextHopType == 'Internet')",message="a route for 0.0.0.0/0 to a firewall drops the replies of a public load balancer: use apiServer.type Internal, or route narrower ranges"
type CapstanClusterSpec struct {
	// identityRef names the CapstanIdentity that acts for this cluster.
	// +required
	IdentityRef IdentityReference `json:"identityRef,omitempty,omitzero"`

	// subscriptionID is the Azure subscription, in any letter case. It cannot be changed.
	// +required
	// +kubebuilder:validation:MaxLength=36
	// +kubebuilder:validation:XValidation:rule="self.matches('^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$')",message="must be a subscription's GUID, as printed by: az account show --query id"
	SubscriptionID string `json:"subscriptionID,omitempty"`

	// location is the Azure region, such as westeurope or West Europe. It cannot be changed.
	// +required
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:XValidation:rule="self.matches('^ *[A-Za-z][A-Za-z0-9 ]*$')",message="must name an Azure region, such as westeurope"
	Location string `json:"location,omitempty"`

	// resourceGroup holds the cluster's resources, and is the Cluster's name by default. Capstan creates
	// it if it is missing. A group that Capstan did not create is used and never changed or deleted.
	// It cannot be changed.
	// +optional
	// +kubebuilder:validation:MaxLength=90
	// +kubebuilder:validation:XValidation:rule="self.matches('^[-_.()\\\\p{L}\\\\p{Nd}]+$') && !self.endsWith('.')",message="must be letters, digits, underscores, hyphens, periods and parentheses, and not end in a period"
	ResourceGroup string `json:"resourceGroup,omitempty"`

	// tags go on every Azure resource that Capstan creates for this cluster.
	// +optional
	Tags Tags `json:"tags,omitempty"`

	// network is the cluster's virtual network. Unset, a cluster with an apiServer gets a managed network
	// with default addresses, and an AKS cluster gets the network that AKS makes for itself. Workers under
	// a hosted control plane need it set.
	// +optional
	Network *Network `json:"network,omitempty"`

	// apiServer publishes the API server of a cluster of VMs. Leave it out for AKS or a hosted control plane.
	// It cannot be added or removed later.
	// +optional
	APIServer *APIServer `json:"apiServer,omitempty"`

	// failureDomains selects which of the region's zones are offered to Cluster API. By default all are.
	// +optional
	FailureDomains FailureDomains `json:"failureDomains,omitempty,omitzero"`

	// controlPlaneEndpoint is where the API server is reached. Capstan fills it in. Set it yourself
	// only to use a DNS name of your own that resolves to the load balancer.
	// +optional
	ControlPlaneEndpoint clusterv1.APIEndpoint `json:"controlPlaneEndpoint,omitempty,omitzero"`

	// deletion says what Capstan may delete in Azure.
	// +optional
	Deletion ClusterDeletionPolicy `json:"deletion,omitempty,omitzero"`
}

// ClusterDeletionPolicy says what Capstan may delete in Azure for a cluster.
type ClusterDeletionPolicy struct {
	// azureResources is Delete (the default) or Orphan, which leaves everything in Azure when the
	// objects are deleted. Pools follow it unless they set their own. It can be set during a deletion.
	// +optional
	AzureResources AzureResourcesPolicy `json:"azureResources,omitempty"`

	// leftovers says what happens, while the cluster lives, to a VM, network interface or disk that has
	// its owner tag and no object: Report (the default) or Delete. Leftovers always go with the cluster.
	// +optional
	Leftovers LeftoverPolicy `json:"leftovers,omitempty"`
}

// LeftoverPolicy says what the periodic scan does with leftovers.
// +kubebuilder:validation:Enum=Report;Delete
type LeftoverPolicy string

const (
	// ReportLeftovers names leftovers in status and in an Event.
	ReportLeftovers LeftoverPolicy = "Report"
	// DeleteLeftovers also deletes those that the workload cluster does not use.
	DeleteLeftovers LeftoverPolicy = "Delete"
)

// FailureDomains selects the zones that Cluster API may place machines in.
type FailureDomains struct {
	// zones limits the failure domains to these zones of the region.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	Zones []Zone `json:"zones,omitempty"`

	// controlPlane, if false, keeps control plane machines out of zones, so that they can share an
	// availability set. The default is true.
	// +optional
	ControlPlane *bool `json:"controlPlane,omitempty"`
}

// CapstanClusterStatus is what Capstan last saw in Azure.
type CapstanClusterStatus struct {
	// conditions are Ready, ResourceGroupReady, NetworkReady, LoadBalancerReady, GatewayRouteReady,
	// PeeringIncomplete, SecurityGroupShared, Deleting and Paused.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	TroubleStatus `json:",inline"`

	// observedGeneration is the generation that this status describes.
	// +optional
	// +kubebuilder:default=-1
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// initialization tells Cluster API that the infrastructure has been provisioned once.
	// +optional
	Initialization Initialization `json:"initialization,omitempty,omitzero"`

	// failureDomains are the zones that machines can be placed in.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=100
	FailureDomains []clusterv1.FailureDomain `json:"failureDomains,omitempty"`

	// resourceGroup is the cluster's resource group.
	// +optional
	ResourceGroup ResourceGroupStatus `json:"resourceGroup,omitempty,omitzero"`

	// network is what machines and node pools attach to.
	// +optional
	Network NetworkStatus `json:"network,omitempty,omitzero"`

	// leftovers are the first 100 VMs, network interfaces and disks that had this cluster's owner tag and
	// no object at the last scan.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=1024
	Leftovers []string `json:"leftovers,omitempty"`
}

// ResourceGroupStatus describes a cluster's resource group.
type ResourceGroupStatus struct {
	// name is the group's name in Azure.
	// +optional
	// +kubebuilder:validation:MaxLength=90
	Name string `json:"name,omitempty"`

	// owned is true if Capstan created the group for this cluster, and so deletes it with the cluster.
	// +optional
	Owned *bool `json:"owned,omitempty"`
}

// CapstanCluster is the Azure infrastructure that a cluster's machines share: its resource group,
// network and API server load balancer. It serves AKS clusters and clusters of VMs.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=capstanclusters,scope=Namespaced,categories=cluster-api
// +kubebuilder:storageversion
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=".metadata.labels['cluster\\.x-k8s\\.io/cluster-name']"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Location",type=string,JSONPath=".spec.location"
// +kubebuilder:printcolumn:name="Group",type=string,JSONPath=".status.resourceGroup.name"
// +kubebuilder:printcolumn:name="Endpoint",type=string,JSONPath=".spec.controlPlaneEndpoint.host",priority=10
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=10
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type CapstanCluster struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the desired state.
	// +required
	// +kubebuilder:validation:XValidation:rule="self.subscriptionID.lowerAscii() == oldSelf.subscriptionID.lowerAscii()",message="subscriptionID cannot be changed: create a new cluster instead"
	// +kubebuilder:validation:XValidation:rule="self.location.lowerAscii().replace(' ', '') == oldSelf.location.lowerAscii().replace(' ', '')",message="location cannot be changed: create a new cluster instead"
	// +kubebuilder:validation:XValidation:rule="has(self.resourceGroup) == has(oldSelf.resourceGroup) && (!has(self.resourceGroup) || self.resourceGroup.lowerAscii() == oldSelf.resourceGroup.lowerAscii())",message="resourceGroup cannot be set, changed or removed later: create a new cluster instead"
	// +kubebuilder:validation:XValidation:rule="has(self.apiServer) == has(oldSelf.apiServer)",message="apiServer cannot be added or removed later: create a new cluster instead"
	// +kubebuilder:validation:XValidation:rule="has(self.apiServer) || has(self.network) == has(oldSelf.network)",message="network cannot be added or removed later: create a new cluster instead"
	// +kubebuilder:validation:XValidation:rule="self.?network.?existing.hasValue() == oldSelf.?network.?existing.hasValue()",message="network.existing cannot be set or removed later: create a new cluster instead"
	// +kubebuilder:validation:XValidation:rule="self.?network.?managed.?cidrBlock.hasValue() == oldSelf.?network.?managed.?cidrBlock.hasValue() || [self, oldSelf].all(s, s.?network.?managed.?cidrBlock.orValue('10.1.0.0/16') == '10.1.0.0/16')",message="network.managed.cidrBlock cannot be set or removed later, unless it is the default 10.1.0.0/16: create a new cluster instead"
	// +kubebuilder:validation:XValidation:rule="self.?network.?managed.?nodeSubnet.?cidrBlock.hasValue() == oldSelf.?network.?managed.?nodeSubnet.?cidrBlock.hasValue()",message="network.managed.nodeSubnet.cidrBlock cannot be set or removed later: create a new cluster instead"
	// +kubebuilder:validation:XValidation:rule="self.?network.?managed.?controlPlaneSubnet.?cidrBlock.hasValue() == oldSelf.?network.?managed.?controlPlaneSubnet.?cidrBlock.hasValue()",message="network.managed.controlPlaneSubnet.cidrBlock cannot be set or removed later: create a new cluster instead"
	// +kubebuilder:validation:XValidation:rule="self.?network.?managed.?natGateway.?enabled.orValue(true) == oldSelf.?network.?managed.?natGateway.?enabled.orValue(true)",message="network.managed.natGateway.enabled cannot be changed: create a new cluster instead"
	// +kubebuilder:validation:XValidation:rule="self.?network.?managed.?routeTable.hasValue() || !oldSelf.?network.?managed.?routeTable.hasValue()",message="network.managed.routeTable cannot be removed: remove its routes instead"
	Spec CapstanClusterSpec `json:"spec,omitempty,omitzero"`

	// status is the observed state.
	// +optional
	// +kubebuilder:default={}
	Status CapstanClusterStatus `json:"status,omitempty,omitzero"`
}

// GetConditions returns the conditions.
func (c *CapstanCluster) GetConditions() []metav1.Condition { return c.Status.Conditions }

// SetConditions replaces the conditions.
func (c *CapstanCluster) SetConditions(conditions []metav1.Condition) {
	c.Status.Conditions = conditions
}

// ExternallyManaged reports whether another system keeps this object and its infrastructure. Cluster API's
// code looks for an annotation, and its contract speaks of a label, so either counts.
func (c *CapstanCluster) ExternallyManaged() bool {
	return metav1.HasAnnotation(c.ObjectMeta, clusterv1.ManagedByAnnotation) || metav1.HasLabel(c.ObjectMeta, clusterv1.ManagedByAnnotation)
}

// ReachedAzure reports whether anything of this cluster may exist in Azure. Capstan can keep no record of
// that on an externally managed one.
func (c *CapstanCluster) ReachedAzure() bool {
	_, reached := c.Annotations[AzureReachedAnnotation]
	provisioned := c.Status.Initialization.Provisioned
	return reached || c.ExternallyManaged() || provisioned != nil && *provisioned
}

// CapstanClusterList is a list of CapstanClusters.
// +kubebuilder:object:root=true
type CapstanClusterList struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard list metadata.
	// +optional
	metav1.ListMeta `json:"metadata,omitempty"`
	// items are the CapstanClusters.
	Items []CapstanCluster `json:"items"`
}

func init() { register(&CapstanCluster{}, &CapstanClusterList{}) }
