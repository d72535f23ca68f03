package v1beta1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

const (
	// CapstanMachineSetKind is the kind of a CapstanMachineSet.
	CapstanMachineSetKind = "CapstanMachineSet"
	// CapstanMachineSetFinalizer holds a CapstanMachineSet until its machines and its availability set are gone.
	CapstanMachineSetFinalizer = "capstan.cluster.x-k8s.io/machine-set"
)

// Annotations that a CapstanMachineSet keeps. They are metadata so that they survive clusterctl move.
const (
	// StampedAtAnnotation is when a set made a CapstanMachine. It orders machines from newest to oldest.
	StampedAtAnnotation = "capstan.cluster.x-k8s.io/stamped-at"
	// BootstrapRefAnnotation is the bootstrap config or Secret, as Kind/name, that a CapstanMachine was made for.
	BootstrapRefAnnotation = "capstan.cluster.x-k8s.io/bootstrap-ref"
	// AvailabilitySetAnnotation is the Azure name of the availability set that a CapstanMachineSet may have
	// created and has not yet seen gone.
	AvailabilitySetAnnotation = "capstan.cluster.x-k8s.io/availability-set"
	// VMSizeAnnotation is the size that a CapstanMachineSet's shape last had, which outlasts its template.
	VMSizeAnnotation = "capstan.cluster.x-k8s.io/vm-size"
	// ShortagesAnnotation lists what Azure has lately refused a CapstanMachineSet, and until when that is avoided.
	ShortagesAnnotation = "capstan.cluster.x-k8s.io/shortages"
	// InPlaceOfAnnotation is the size, Spot terms and zone that a fallback CapstanMachine stands in for.
	InPlaceOfAnnotation = "capstan.cluster.x-k8s.io/in-place-of"
)

// SetPlacement says how a set spreads its VMs.
// +kubebuilder:validation:Enum=AvailabilitySet;Zones
type SetPlacement string

const (
	// SetPlacementAvailabilitySet puts every VM in one availability set.
	SetPlacementAvailabilitySet SetPlacement = "AvailabilitySet"
	// SetPlacementZones spreads the VMs evenly over availability zones.
	SetPlacementZones SetPlacement = "Zones"
)

// SetRollout bounds the replacement of outdated machines.
// +kubebuilder:validation:XValidation:rule="!has(self.maxSurge) || !(string(self.maxSurge) in ['0', '0%']) || (has(self.maxUnavailable) && !(string(self.maxUnavailable) in ['0', '0%']))",message="with maxSurge and maxUnavailable both 0 no machine could be replaced: raise one of them"
type SetRollout struct {
	// maxSurge is how many machines may exist beyond replicas, those being deleted included.
	// It is a number, or a percentage of replicas that is rounded up. The default is 1.
	// +optional
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? (self >= 0 && self <= 10000) : self.matches('^(100|[1-9]?[0-9])%$')",message="maxSurge must be a number from 0 to 10000, without quotes, or a percentage such as 25%"
	MaxSurge *intstr.IntOrString `json:"maxSurge,omitempty"`

	// maxUnavailable is how far below replicas a rollout may take the number of ready machines.
	// It is a number, or a percentage of replicas that is rounded down. The default is 0.
	// +optional
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? (self >= 0 && self <= 10000) : self.matches('^(100|[1-9]?[0-9])%$')",message="maxUnavailable must be a number from 0 to 10000, without quotes, or a percentage such as 25%"
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
}

// TemplatedMachineSetSpec is the part of a CapstanMachineSet's spec that the user writes.
// +kubebuilder:validation:XValidation:rule="has(self.templateRef) != has(self.machine)",message="set exactly one of templateRef and machine"
// +kubebuilder:validation:XValidation:rule="!has(self.machine) || !has(self.machine.spot) || !has(self.placement) || self.placement != 'AvailabilitySet'",message="Azure refuses Spot VMs in an availability set: remove machine.spot, or set placement: Zones"
type TemplatedMachineSetSpec struct {
	// templateRef names the CapstanMachineTemplate that gives the machines their shape.
	// Naming a template of another shape replaces them.
	// +optional
	TemplateRef TemplateReference `json:"templateRef,omitempty,omitzero"`

	// machine gives the shape in place of a template. Changing it replaces the machines.
	// +optional
	Machine *CapstanMachineShape `json:"machine,omitempty"`

	// placement spreads the VMs over one availability set or over zones. The zones are the MachinePool's
	// failureDomains, or else all of the region's that offer the size. Unset, it is Zones for Spot VMs
	// and for a MachinePool with failureDomains, and otherwise AvailabilitySet. Changing it replaces the machines.
	// +optional
	Placement SetPlacement `json:"placement,omitempty"`

	// tags are put on the VMs, their network interfaces and their disks, over those of the CapstanCluster and
	// of the shape. They change in place, and one that is removed here is removed in Azure.
	// +optional
	Tags Tags `json:"tags,omitempty"`

	// fallback says what else to use when Azure has no capacity or quota for a new machine. Changing it replaces no machine.
	// +optional
	Fallback SetFallback `json:"fallback,omitempty,omitzero"`

	// rollout bounds the replacement of outdated machines.
	// +optional
	Rollout SetRollout `json:"rollout,omitempty,omitzero"`

	// deletion says how nodes are drained, and whether deleting the set deletes its VMs.
	// +optional
	Deletion DeletionPolicy `json:"deletion,omitempty,omitzero"`
}

// CapstanMachineSetSpec describes a group of VMs. Their number, Kubernetes version and bootstrap data
// come from the MachinePool.
type CapstanMachineSetSpec struct {
	TemplatedMachineSetSpec `json:",inline"`

	// providerIDList names every VM of the set, preserved ones included. Capstan writes it: leave it out of manifests.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=10000
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=512
	ProviderIDList []string `json:"providerIDList,omitempty"`
}

// CapstanMachineSetStatus is what Capstan last saw of a set.
type CapstanMachineSetStatus struct {
	// conditions are Ready, TemplateAvailable, AvailabilitySetReady, RollingOut, ScalingDown, Paused and Deleting.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	TroubleStatus `json:",inline"`

	// observedGeneration is the generation of the spec that this status describes.
	// +optional
	// +kubebuilder:default=-1
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// initialization tells Cluster API that the set is in use.
	// +optional
	Initialization Initialization `json:"initialization,omitempty,omitzero"`

	// ready repeats initialization.provisioned, because Cluster API copies a pool's provider IDs only while
	// it is true. The Ready condition tells the present state.
	// +optional
	Ready *bool `json:"ready,omitempty"`

	// infrastructureMachineKind makes Cluster API create a Machine for each CapstanMachine.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	InfrastructureMachineKind string `json:"infrastructureMachineKind,omitempty"`

	// replicas counts the machines, but for preserved failed ones that the set replaces.
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`

	// readyReplicas counts the Machines that are Ready, as the MachinePool does.
	// +optional
	ReadyReplicas *int32 `json:"readyReplicas,omitempty"`

	// availableReplicas counts the Machines that are Available, as the MachinePool does.
	// +optional
	AvailableReplicas *int32 `json:"availableReplicas,omitempty"`

	// upToDateReplicas counts the machines in service that a rollout would leave alone.
	// +optional
	UpToDateReplicas *int32 `json:"upToDateReplicas,omitempty"`

	// preservedMachines counts the machines that are kept for debugging, failed or not.
	// +optional
	PreservedMachines *int32 `json:"preservedMachines,omitempty"`

	// placement is how new machines are spread: as spec.placement says, or by its default.
	// +optional
	Placement SetPlacement `json:"placement,omitempty"`

	// fallbacks say what was used in place of what, for the machines that Azure had no capacity or quota for.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Fallbacks []SetFallbackStatus `json:"fallbacks,omitempty"`

	// capacity is the processors, memory and GPUs of one machine of the shape's own size, for the cluster
	// autoscaler to scale up from zero.
	// +optional
	Capacity corev1.ResourceList `json:"capacity,omitempty"`

	// nodeInfo is the architecture and operating system of one machine.
	// +optional
	NodeInfo MachineNodeInfo `json:"nodeInfo,omitempty,omitzero"`
}

// CapstanMachineSet is the infrastructure of a MachinePool: VMs in one availability set or spread over zones.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=capstanmachinesets,scope=Namespaced,categories=cluster-api
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels['cluster\.x-k8s\.io/cluster-name']`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Replicas",type=integer,JSONPath=`.status.replicas`
// +kubebuilder:printcolumn:name="Available",type=integer,JSONPath=`.status.availableReplicas`
// +kubebuilder:printcolumn:name="Up-to-date",type=integer,JSONPath=`.status.upToDateReplicas`
// +kubebuilder:printcolumn:name="Preserved",type=integer,JSONPath=`.status.preservedMachines`
// +kubebuilder:printcolumn:name="Template",type=string,JSONPath=`.spec.templateRef.name`,priority=1
// +kubebuilder:printcolumn:name="Placement",type=string,JSONPath=`.status.placement`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type CapstanMachineSet struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec describes the VMs.
	// +required
	Spec CapstanMachineSetSpec `json:"spec,omitempty,omitzero"`

	// status is what Capstan last saw of the set.
	// +optional
	// +kubebuilder:default={}
	Status CapstanMachineSetStatus `json:"status,omitempty,omitzero"`
}

// GetConditions returns the set's conditions.
func (s *CapstanMachineSet) GetConditions() []metav1.Condition { return s.Status.Conditions }

// SetConditions replaces the set's conditions.
func (s *CapstanMachineSet) SetConditions(conditions []metav1.Condition) {
	s.Status.Conditions = conditions
}

// CapstanMachineSetList is a list of CapstanMachineSets.
// +kubebuilder:object:root=true
type CapstanMachineSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []CapstanMachineSet `json:"items"`
}

// CapstanMachineSetTemplateSpec holds the template.
type CapstanMachineSetTemplateSpec struct {
	// template describes the CapstanMachineSets to make.
	// +required
	Template CapstanMachineSetTemplateResource `json:"template,omitempty,omitzero"`
}

// CapstanMachineSetTemplateResource describes the CapstanMachineSets that a template makes.
type CapstanMachineSetTemplateResource struct {
	// metadata holds labels and annotations for each set.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// spec describes each set. Use machine and not templateRef, which a ClusterClass neither copies nor patches.
	// +required
	Spec TemplatedMachineSetSpec `json:"spec,omitempty,omitzero"`
}

// CapstanMachineSetTemplate describes the CapstanMachineSets of a ClusterClass.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=capstanmachinesettemplates,scope=Namespaced,categories=cluster-api
// +kubebuilder:printcolumn:name="Size",type=string,JSONPath=`.spec.template.spec.machine.vmSize`
// +kubebuilder:printcolumn:name="Placement",type=string,JSONPath=`.spec.template.spec.placement`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type CapstanMachineSetTemplate struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the template.
	// +required
	Spec CapstanMachineSetTemplateSpec `json:"spec,omitempty,omitzero"`
}

// CapstanMachineSetTemplateList is a list of CapstanMachineSetTemplates.
// +kubebuilder:object:root=true
type CapstanMachineSetTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []CapstanMachineSetTemplate `json:"items"`
}

func init() {
	register(&CapstanMachineSet{}, &CapstanMachineSetList{}, &CapstanMachineSetTemplate{}, &CapstanMachineSetTemplateList{})
}
