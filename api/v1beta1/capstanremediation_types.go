package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// CapstanRemediationTemplateKind is the kind that a MachineHealthCheck names to have Capstan remediate.
const CapstanRemediationTemplateKind = "CapstanRemediationTemplate"

// Annotations of machine preservation.
const (
	// PreserveAnnotation, on a Machine or its Node, is "now", "when-failed" or "false". The Node's wins.
	PreserveAnnotation = "capstan.cluster.x-k8s.io/preserve"
	// PreserveUntilAnnotation, on a Machine, is when its preservation ends, in RFC 3339. An operator may edit it.
	PreserveUntilAnnotation = "capstan.cluster.x-k8s.io/preserve-until"
	// PreservationAnnotation, on a Machine, is Capstan's record of what it decided. It is not for editing.
	PreservationAnnotation = "capstan.cluster.x-k8s.io/preservation"
	// PreservationChangesAnnotation, on a Node, lists what Capstan changed there and will undo.
	PreservationChangesAnnotation = "capstan.cluster.x-k8s.io/preservation-changes"
)

// BootLogKey is the key of the serial log in a preserved machine's boot log Secret.
const BootLogKey = "serial.log"

// Preservation says how many failed machines are kept for debugging, and for how long.
type Preservation struct {
	// maxMachines is how many failed machines of one MachinePool or MachineDeployment are kept without being
	// annotated. Lowering it releases those that expire first. The default is 0.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=10000
	MaxMachines *int32 `json:"maxMachines,omitempty"`

	// maxExtraMachines is how many preserved failed machines a CapstanMachineSet replaces while it keeps them.
	// Any more hold a replica each, so that a bad image cannot pile up VMs. The default is 3.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=10000
	MaxExtraMachines *int32 `json:"maxExtraMachines,omitempty"`

	// durationSeconds is how long a preservation lasts. A change applies to later preservations only.
	// The default is 345600, which is 96 hours.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=31536000
	DurationSeconds *int32 `json:"durationSeconds,omitempty"`
}

// CapstanRemediationSpec says what to do with a failed machine.
type CapstanRemediationSpec struct {
	// preservation says which failed machines are kept. The others are deleted, so that they are replaced.
	// Capstan follows the template's present values, and a request's copy only while the template is missing.
	// +optional
	Preservation Preservation `json:"preservation,omitempty,omitzero"`
}

// CapstanRemediationStatus is what became of a request.
type CapstanRemediationStatus struct {
	// conditions are Ready, which is true once the machine is preserved or being deleted, and Paused.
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
}

// CapstanRemediation is a MachineHealthCheck's request to preserve or replace the Machine of the same name.
// The health check creates it, and deletes it when the Machine recovers.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=capstanremediations,scope=Namespaced,categories=cluster-api
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels['cluster\.x-k8s\.io/cluster-name']`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Outcome",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type CapstanRemediation struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is a copy of the template's at the time of the request.
	// +optional
	Spec CapstanRemediationSpec `json:"spec,omitempty,omitzero"`

	// status is what became of the request.
	// +optional
	// +kubebuilder:default={}
	Status CapstanRemediationStatus `json:"status,omitempty,omitzero"`
}

// GetConditions returns the request's conditions.
func (r *CapstanRemediation) GetConditions() []metav1.Condition { return r.Status.Conditions }

// SetConditions replaces the request's conditions.
func (r *CapstanRemediation) SetConditions(conditions []metav1.Condition) {
	r.Status.Conditions = conditions
}

// CapstanRemediationList is a list of CapstanRemediations.
// +kubebuilder:object:root=true
type CapstanRemediationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []CapstanRemediation `json:"items"`
}

// CapstanRemediationTemplateSpec holds the template.
type CapstanRemediationTemplateSpec struct {
	// template describes the requests that a health check makes. It may be edited at any time.
	// +required
	Template CapstanRemediationTemplateResource `json:"template"`
}

// CapstanRemediationTemplateResource describes the CapstanRemediations that a template makes.
type CapstanRemediationTemplateResource struct {
	// metadata holds labels and annotations for each request.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// spec says what to do with a failed machine.
	// +optional
	Spec CapstanRemediationSpec `json:"spec,omitempty,omitzero"`
}

// CapstanRemediationTemplate is what a MachineHealthCheck names in spec.remediation.templateRef,
// so that failed machines can be kept for debugging.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=capstanremediationtemplates,scope=Namespaced,categories=cluster-api
// +kubebuilder:printcolumn:name="Max",type=integer,JSONPath=`.spec.template.spec.preservation.maxMachines`
// +kubebuilder:printcolumn:name="Max extra",type=integer,JSONPath=`.spec.template.spec.preservation.maxExtraMachines`
// +kubebuilder:printcolumn:name="Seconds",type=integer,JSONPath=`.spec.template.spec.preservation.durationSeconds`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type CapstanRemediationTemplate struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the template.
	// +required
	Spec CapstanRemediationTemplateSpec `json:"spec"`
}

// CapstanRemediationTemplateList is a list of CapstanRemediationTemplates.
// +kubebuilder:object:root=true
type CapstanRemediationTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []CapstanRemediationTemplate `json:"items"`
}

func init() {
	register(&CapstanRemediation{}, &CapstanRemediationList{}, &CapstanRemediationTemplate{}, &CapstanRemediationTemplateList{})
}
