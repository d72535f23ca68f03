package v1beta1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

const (
	// AKSMachinePoolFinalizer holds an AKSMachinePool until its agent pools have left Azure.
	AKSMachinePoolFinalizer = "capstan.cluster.x-k8s.io/aksmachinepool"

	// AKSPoolLabel is on a pool's Nodes and AKSMachines. Its value, the AKSMachinePool's name, stays the same
	// when the agent pool is replaced. Nodes of a ClusterClass pool get the name in the Cluster's topology.
	AKSPoolLabel = "capstan.cluster.x-k8s.io/pool"

	// InheritedFieldsAnnotation lists the settings that an adopted agent pool has and its manifest omits. Capstan
	// maintains it. If the agent pool is gone, remove it to have one made without those settings.
	InheritedFieldsAnnotation = "capstan.cluster.x-k8s.io/inherited-fields"

	// OutdatedTaint is on the Nodes that a replacement in batches has yet to drain. Its effect is PreferNoSchedule.
	OutdatedTaint = "capstan.cluster.x-k8s.io/outdated"
)

// AKSPoolMode says whether a pool hosts the cluster's system pods.
// +kubebuilder:validation:Enum=System;User
type AKSPoolMode string

const (
	// AKSPoolModeSystem hosts system pods. A cluster always needs one such pool, with at least one node.
	AKSPoolModeSystem AKSPoolMode = "System"
	// AKSPoolModeUser hosts workloads and can scale to zero.
	AKSPoolModeUser AKSPoolMode = "User"
)

// AKSMachinePoolSpec describes one AKS node pool. Replicas and version come from the owning MachinePool.
// +kubebuilder:validation:XValidation:rule="has(self.templateRef) != has(self.machine)",message="set exactly one of templateRef and machine: name an AKSMachineTemplate, or give the shape inline"
// +kubebuilder:validation:XValidation:rule="!has(self.mode) || self.mode != 'System' || !has(self.machine) || !has(self.machine.spot)",message="a System pool cannot be Spot: remove machine.spot or set mode: User"
// +kubebuilder:validation:XValidation:rule="!has(self.mode) || self.mode != 'System' || !has(self.machine) || !has(self.machine.osType) || self.machine.osType == 'Linux'",message="a System pool must run Linux: remove machine.osType or set mode: User"
// +kubebuilder:validation:XValidation:rule="!has(self.mode) || self.mode != 'System' || !has(self.machine) || !has(self.machine.maxPods) || self.machine.maxPods >= 30",message="a System pool needs room for system pods: set machine.maxPods to 30 or more"
// +kubebuilder:validation:XValidation:rule="!has(self.mode) || self.mode != 'System' || !has(self.autoscaling) || self.autoscaling.minCount >= 1",message="a System pool needs a node: set autoscaling.minCount to 1 or more"
// +kubebuilder:validation:XValidation:rule="!has(self.poolName) || !has(self.machine) || !has(self.machine.osType) || self.machine.osType != 'Windows' || size(self.poolName) <= 6",message="Azure allows a Windows pool 6 characters: shorten poolName"
// +kubebuilder:validation:XValidation:rule="!has(self.mode) || self.mode != 'System' || !has(self.upgrade) || !has(self.upgrade.maxUnavailable) || self.upgrade.maxUnavailable == '0'",message="a System pool always surges: remove upgrade.maxUnavailable or set mode: User"
type AKSMachinePoolSpec struct {
	// mode is System or User. Unset, a new pool is a User pool and an adopted pool keeps its mode.
	// +optional
	Mode AKSPoolMode `json:"mode,omitempty"`

	// poolName is the pool's first name in Azure, or the name of the pool to adopt. A replacement gets
	// another name: see status.pools. Unset, it derives from this object's name. It cannot be changed.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z][a-z0-9]{0,11}$')",message="Azure refuses this poolName: use at most 12 lower-case letters and digits, starting with a letter"
	PoolName string `json:"poolName,omitempty"`

	// adoption takes over the agent pool that poolName names, in a cluster that Capstan manages already, if the
	// CapstanIdentity has allowAdoption. Under Observe nothing is written to this pool, not even when it is deleted,
	// and Ready says what Confirmed would change. An AKSControlPlane that observes overrules it.
	// +optional
	Adoption AKSAdoption `json:"adoption,omitempty"`

	// templateRef names the AKSMachineTemplate that gives the nodes' shape. A different shape replaces the pool.
	// +optional
	TemplateRef TemplateReference `json:"templateRef,omitempty,omitzero"`

	// machine gives the nodes' shape inline, in place of templateRef. A different shape replaces the pool.
	// +optional
	Machine *AKSMachineShape `json:"machine,omitempty"`

	// nodeLabels are put on every Node, in place.
	// +optional
	// +kubebuilder:validation:MaxProperties=100
	// +kubebuilder:validation:XValidation:rule=`self.all(k, k.matches('^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))`,message="each key of nodeLabels must be a Kubernetes label key, such as team or example.com/team"
	// +kubebuilder:validation:XValidation:rule=`self.all(k, !k.matches('^(kubernetes[.]azure[.]com/|kubernetes[.]io/|capstan[.]cluster[.]x-k8s[.]io/)'))`,message="labels under kubernetes.azure.com/, kubernetes.io/ and capstan.cluster.x-k8s.io/ are reserved: choose another prefix"
	NodeLabels map[string]AKSLabelValue `json:"nodeLabels,omitempty"`

	// nodeTaints are put on every Node, in place.
	// +optional
	// +listType=map
	// +listMapKey=key
	// +listMapKey=effect
	// +kubebuilder:validation:MaxItems=64
	NodeTaints []AKSTaint `json:"nodeTaints,omitempty"`

	// tags are put on the agent pool, in place, over those of the CapstanCluster.
	// +optional
	Tags Tags `json:"tags,omitempty"`

	// autoscaling hands the node count to AKS's autoscaler. Capstan then writes the live count to the
	// MachinePool's replicas, so leave replicas out of the manifest.
	// +optional
	Autoscaling *AKSAutoscaling `json:"autoscaling,omitempty"`

	// upgrade says how AKS rolls the nodes in a Kubernetes or node image upgrade.
	// +optional
	Upgrade AKSPoolUpgrade `json:"upgrade,omitempty,omitzero"`

	// replacement says how the nodes are exchanged when their shape changes.
	// +optional
	Replacement AKSPoolReplacement `json:"replacement,omitempty,omitzero"`

	// minimumNodeImageVersion asks for a node image upgrade when the pool's image is older. Copy it from
	// status.nodeImage.latest, or give only the numbers, such as 202510.03.0. AKS always installs its latest.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule="self.matches('^(.*-)?[0-9]{1,9}([.][0-9]{1,9})+$')",message="minimumNodeImageVersion must end in a version such as 202510.03.0: copy it from status.nodeImage.latest"
	MinimumNodeImageVersion string `json:"minimumNodeImageVersion,omitempty"`

	// patch is a JSON merge patch on the agent pool's Azure body, for fields that change in place and have
	// no field here, such as {properties: {securityProfile: {enableVTPM: true}}}. An unknown field is an error,
	// and so are the count and the version.
	// +optional
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Patch *runtime.RawExtension `json:"patch,omitempty"`

	// deletion says how nodes are removed, and whether deleting this object deletes them.
	// +optional
	Deletion DeletionPolicy `json:"deletion,omitempty,omitzero"`

	// providerIDList holds the provider IDs of the nodes. Capstan writes it for Cluster API.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=10000
	// +kubebuilder:validation:items:MaxLength=512
	ProviderIDList []string `json:"providerIDList,omitempty"`
}

// AKSLabelValue is the value of a node label or taint. Quote values that look like numbers or booleans.
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$`
type AKSLabelValue string

// AKSTaint is a taint on a pool's Nodes.
type AKSTaint struct {
	// key of the taint.
	// +required
	// +kubebuilder:validation:MaxLength=317
	// +kubebuilder:validation:Pattern=`^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$`
	Key string `json:"key,omitempty"`

	// value of the taint.
	// +optional
	Value AKSLabelValue `json:"value,omitempty"`

	// effect on pods that do not tolerate the taint.
	// +required
	// +kubebuilder:validation:Enum=NoSchedule;PreferNoSchedule;NoExecute
	Effect string `json:"effect,omitempty"`
}

// AKSAutoscaling bounds AKS's autoscaler for one pool.
// +kubebuilder:validation:XValidation:rule="self.minCount <= self.maxCount",message="minCount is above maxCount: lower it, or raise maxCount"
type AKSAutoscaling struct {
	// minCount is the fewest nodes.
	// +required
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	MinCount int32 `json:"minCount"`

	// maxCount is the most nodes.
	// +required
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	MaxCount int32 `json:"maxCount"`
}

// AKSPoolUpgrade says how AKS rolls a pool's nodes.
// +kubebuilder:validation:XValidation:rule="!has(self.maxSurge) || !has(self.maxUnavailable) || self.maxUnavailable == '0'",message="AKS either surges or upgrades in place: remove maxSurge or maxUnavailable"
type AKSPoolUpgrade struct {
	// maxSurge is how many extra nodes an upgrade adds, as a quoted number or a percentage.
	// AKS's default is 10%.
	// +optional
	// +kubebuilder:validation:MaxLength=8
	// +kubebuilder:validation:XValidation:rule="self.matches('^([1-9][0-9]{0,2}|1000|([1-9][0-9]?|100)%)$')",message="maxSurge must be a number of nodes such as \"2\", or a percentage from 1% to 100%"
	MaxSurge string `json:"maxSurge,omitempty"`

	// maxUnavailable is how many nodes an upgrade takes out at once, as a quoted number or a percentage.
	// Above "0" the upgrade adds no node, so it needs no spare quota. System and Spot pools cannot use it.
	// +optional
	// +kubebuilder:validation:MaxLength=8
	// +kubebuilder:validation:XValidation:rule="self.matches('^(0|[1-9][0-9]{0,2}|1000|([1-9][0-9]?|100)%)$')",message="maxUnavailable must be a number of nodes such as \"2\", or a percentage from 1% to 100%"
	MaxUnavailable string `json:"maxUnavailable,omitempty"`

	// undrainableNodeBehavior is what an upgrade does with a node that does not drain in time. Schedule, AKS's
	// default, puts it back in service. Cordon sets it aside and goes on with the others.
	// +optional
	// +kubebuilder:validation:Enum=Schedule;Cordon
	UndrainableNodeBehavior string `json:"undrainableNodeBehavior,omitempty"`

	// drainTimeoutMinutes is how long AKS waits for one node to drain before the upgrade fails.
	// AKS's default is 30.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1440
	DrainTimeoutMinutes *int32 `json:"drainTimeoutMinutes,omitempty"`

	// nodeSoakMinutes is how long AKS waits after draining a node before it moves on. AKS's default is 0.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=30
	NodeSoakMinutes *int32 `json:"nodeSoakMinutes,omitempty"`
}

// AKSPoolReplacement bounds the replacement of an agent pool with one of another shape.
type AKSPoolReplacement struct {
	// maxSurge is how many nodes may exist beyond replicas, those being deleted included. It is a number, or a
	// percentage of replicas that is rounded up. The default, 100%, makes the whole new pool before any old node is
	// drained. Less replaces the pool in batches, and needs less quota. It can be changed at any time.
	// +optional
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? (self >= 1 && self <= 1000) : self.matches('^(100|[1-9][0-9]?)%$')",message="maxSurge must be a number from 1 to 1000, without quotes, or a percentage from 1% to 100%"
	MaxSurge *intstr.IntOrString `json:"maxSurge,omitempty"`
}

// AKSMachinePoolStatus is the observed state of a pool.
type AKSMachinePoolStatus struct {
	// conditions are Ready, TemplateAvailable, RollingOut, ScalingDown, AzureDiffers, FieldsIgnored, Deleting and Paused.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	TroubleStatus `json:",inline"`

	// initialization tells Cluster API that the pool has existed.
	// +optional
	Initialization Initialization `json:"initialization,omitempty,omitzero"`

	// ready repeats initialization.provisioned, for Cluster API's MachinePool controller. It stays true;
	// the Ready condition tells the present state.
	// +optional
	Ready bool `json:"ready,omitempty"`

	// replicas is the number of nodes in Azure.
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`

	// readyReplicas is the number of the pool's Machines that are Ready.
	// +optional
	ReadyReplicas *int32 `json:"readyReplicas,omitempty"`

	// availableReplicas is the number of the pool's Machines that are Available.
	// +optional
	AvailableReplicas *int32 `json:"availableReplicas,omitempty"`

	// versions counts the pool's Machines by the version of their kubelet.
	// +optional
	// +listType=map
	// +listMapKey=version
	// +kubebuilder:validation:MaxItems=100
	Versions []clusterv1.StatusVersion `json:"versions,omitempty"`

	// infrastructureMachineKind tells Cluster API to make a Machine for each AKSMachine.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	InfrastructureMachineKind string `json:"infrastructureMachineKind,omitempty"`

	// pools are the agent pools in Azure, newest first. There are two during a replacement.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	Pools []AKSAgentPoolStatus `json:"pools,omitempty"`

	// podDisruptionBudgets is the policy in force: that of spec.deletion, or its default.
	// +optional
	PodDisruptionBudgets PodDisruptionBudgetPolicy `json:"podDisruptionBudgets,omitempty"`

	// nodeImage tells whether a node image upgrade is on offer.
	// +optional
	NodeImage AKSNodeImageStatus `json:"nodeImage,omitempty,omitzero"`

	// capacity is the processors, memory and GPUs of one node, for the cluster autoscaler to scale up from zero.
	// It is missing if the identity may not list the region's VM sizes.
	// +optional
	Capacity corev1.ResourceList `json:"capacity,omitempty"`

	// nodeInfo is the architecture and operating system of one node.
	// +optional
	NodeInfo MachineNodeInfo `json:"nodeInfo,omitempty,omitzero"`

	// observedGeneration is the generation that this status describes.
	// +optional
	// +kubebuilder:default=-1
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
}

// AKSAgentPoolStatus describes one agent pool in Azure.
type AKSAgentPoolStatus struct {
	// name in Azure.
	// +required
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name,omitempty"`

	// provisioningState is Azure's, such as Succeeded, Upgrading or Failed.
	// +optional
	// +kubebuilder:validation:MaxLength=128
	ProvisioningState string `json:"provisioningState,omitempty"`

	// count is the number of nodes that Azure aims for.
	// +optional
	Count *int32 `json:"count,omitempty"`

	// mode is System or User, as Azure has it.
	// +optional
	Mode AKSPoolMode `json:"mode,omitempty"`

	// stopped is true while the agent pool is stopped in Azure.
	// +optional
	Stopped bool `json:"stopped,omitempty"`

	// version is the oldest Kubernetes version that the nodes run. For a pool without nodes it is Azure's.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	Version string `json:"version,omitempty"`

	// vmSize is the size of the nodes.
	// +optional
	// +kubebuilder:validation:MaxLength=128
	VMSize string `json:"vmSize,omitempty"`

	// zones are the availability zones of the nodes.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=10
	Zones []Zone `json:"zones,omitempty"`

	// shape is a hash of the shape from which the pool was made.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	Shape string `json:"shape,omitempty"`
}

// AKSNodeImageStatus compares a pool's node image with the newest.
type AKSNodeImageStatus struct {
	// current is the image that the nodes run. During an upgrade it is the oldest.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	Current string `json:"current,omitempty"`

	// latest is the image that an upgrade would install.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	Latest string `json:"latest,omitempty"`
}

// AKSMachinePool is the infrastructure of a MachinePool on AKS: one node pool, with a Machine for each node.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=aksmachinepools,scope=Namespaced,categories=cluster-api
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=".metadata.labels['cluster\\.x-k8s\\.io/cluster-name']"
// +kubebuilder:printcolumn:name="Mode",type=string,JSONPath=".status.pools[0].mode"
// +kubebuilder:printcolumn:name="Agent Pool",type=string,JSONPath=".status.pools[0].name"
// +kubebuilder:printcolumn:name="Size",type=string,JSONPath=".status.pools[0].vmSize"
// +kubebuilder:printcolumn:name="Nodes",type=integer,JSONPath=".status.replicas"
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=".status.pools[0].version"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="PDB Policy",type=string,JSONPath=".status.podDisruptionBudgets",priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type AKSMachinePool struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the desired state.
	// +required
	// +kubebuilder:validation:XValidation:rule="has(self.poolName) == has(oldSelf.poolName) && (!has(self.poolName) || self.poolName == oldSelf.poolName)",message="poolName cannot be added, changed or removed: create another MachinePool and AKSMachinePool"
	Spec AKSMachinePoolSpec `json:"spec,omitempty,omitzero"`

	// status is the observed state.
	// +optional
	// +kubebuilder:default={}
	Status AKSMachinePoolStatus `json:"status,omitempty,omitzero"`
}

// GetConditions returns the conditions.
func (p *AKSMachinePool) GetConditions() []metav1.Condition { return p.Status.Conditions }

// SetConditions replaces the conditions.
func (p *AKSMachinePool) SetConditions(conditions []metav1.Condition) {
	p.Status.Conditions = conditions
}

// AKSMachinePoolList is a list of AKSMachinePools.
// +kubebuilder:object:root=true
type AKSMachinePoolList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AKSMachinePool `json:"items"`
}

func init() { register(&AKSMachinePool{}, &AKSMachinePoolList{}) }
