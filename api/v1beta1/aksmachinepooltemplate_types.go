package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// AKSMachinePoolTemplateResource describes the AKSMachinePools that a ClusterClass makes.
type AKSMachinePoolTemplateResource struct {
	// metadata holds labels and annotations for each pool.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// spec is each pool's spec. Give the shape inline as machine, so that ClusterClass patches reach it.
	// +required
	Spec AKSMachinePoolSpec `json:"spec,omitempty,omitzero"`
}

// AKSMachinePoolTemplateSpec holds the template.
type AKSMachinePoolTemplateSpec struct {
	// template describes the pools.
	// +required
	Template AKSMachinePoolTemplateResource `json:"template,omitempty,omitzero"`
}

// AKSMachinePoolTemplate is the infrastructure of a machine pool class in a ClusterClass.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=aksmachinepooltemplates,scope=Namespaced,categories=cluster-api
// +kubebuilder:printcolumn:name="Mode",type=string,JSONPath=".spec.template.spec.mode"
// +kubebuilder:printcolumn:name="Size",type=string,JSONPath=".spec.template.spec.machine.vmSize"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type AKSMachinePoolTemplate struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the template.
	// +required
	Spec AKSMachinePoolTemplateSpec `json:"spec,omitempty,omitzero"`
}

// AKSMachinePoolTemplateList is a list of AKSMachinePoolTemplates.
// +kubebuilder:object:root=true
type AKSMachinePoolTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AKSMachinePoolTemplate `json:"items"`
}

func init() { register(&AKSMachinePoolTemplate{}, &AKSMachinePoolTemplateList{}) }
