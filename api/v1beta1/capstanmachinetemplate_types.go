package v1beta1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// CapstanMachineTemplateKind is the kind of a CapstanMachineTemplate.
const CapstanMachineTemplateKind = "CapstanMachineTemplate"

// CapstanMachineTemplateSpec holds the template.
type CapstanMachineTemplateSpec struct {
	// template describes the CapstanMachines to make.
	// +required
	Template CapstanMachineTemplateResource `json:"template,omitempty,omitzero"`
}

// CapstanMachineTemplateResource describes the CapstanMachines that a template makes.
type CapstanMachineTemplateResource struct {
	// metadata holds labels and annotations for each CapstanMachine.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// spec describes each VM. It cannot change: make a new template and refer to that.
	// +required
	Spec TemplatedMachineSpec `json:"spec,omitempty,omitzero"`
}

// MachineNodeInfo describes the Node that a template's machines become.
type MachineNodeInfo struct {
	// architecture is the processor architecture.
	// +optional
	// +kubebuilder:validation:Enum=amd64;arm64
	Architecture string `json:"architecture,omitempty"`

	// operatingSystem is the operating system.
	// +optional
	// +kubebuilder:validation:MaxLength=32
	OperatingSystem string `json:"operatingSystem,omitempty"`
}

// CapstanMachineTemplateStatus lets the cluster autoscaler scale a group up from zero.
type CapstanMachineTemplateStatus struct {
	// conditions are Ready and Paused.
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

	// capacity is the processors, memory and GPUs of one machine. It is known once a Cluster uses the template.
	// +optional
	Capacity corev1.ResourceList `json:"capacity,omitempty"`

	// nodeInfo is the architecture and operating system of one machine.
	// +optional
	NodeInfo MachineNodeInfo `json:"nodeInfo,omitempty,omitzero"`
}

// CapstanMachineTemplate describes the VMs of a CapstanMachineSet, a MachineDeployment or a control plane.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=capstanmachinetemplates,scope=Namespaced,categories=cluster-api
// +kubebuilder:subresource:status
// +kubebuilder:storageversion
// +kubebuilder:printcolumn:name="Size",type=string,JSONPath=`.spec.template.spec.vmSize`
// +kubebuilder:printcolumn:name="CPU",type=string,JSONPath=`.status.capacity.cpu`
// +kubebuilder:printcolumn:name="Memory",type=string,JSONPath=`.status.capacity.memory`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type CapstanMachineTemplate struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the template.
	// +required
	Spec CapstanMachineTemplateSpec `json:"spec,omitempty,omitzero"`

	// status describes one machine of the template.
	// +optional
	// +kubebuilder:default={}
	Status CapstanMachineTemplateStatus `json:"status,omitempty,omitzero"`
}

// GetConditions returns the template's conditions.
func (t *CapstanMachineTemplate) GetConditions() []metav1.Condition { return t.Status.Conditions }

// SetConditions replaces the template's conditions.
func (t *CapstanMachineTemplate) SetConditions(conditions []metav1.Condition) {
	t.Status.Conditions = conditions
}

// CapstanMachineTemplateList is a list of CapstanMachineTemplates.
// +kubebuilder:object:root=true
type CapstanMachineTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []CapstanMachineTemplate `json:"items"`
}

func init() { register(&CapstanMachineTemplate{}, &CapstanMachineTemplateList{}) }
