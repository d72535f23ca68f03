package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// CapstanClusterTemplateSpec holds the template.
type CapstanClusterTemplateSpec struct {
	// template is the CapstanCluster to create.
	// +required
	Template CapstanClusterTemplateResource `json:"template,omitempty,omitzero"`
}

// CapstanClusterTemplateResource describes the CapstanCluster that a ClusterClass creates.
type CapstanClusterTemplateResource struct {
	// metadata holds labels and annotations for the CapstanCluster.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// spec is the CapstanCluster's spec.
	// +required
	Spec CapstanClusterSpec `json:"spec,omitempty,omitzero"`
}

// CapstanClusterTemplate is the infrastructure template of a ClusterClass.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=capstanclustertemplates,scope=Namespaced,categories=cluster-api
// +kubebuilder:storageversion
// +kubebuilder:printcolumn:name="Location",type=string,JSONPath=".spec.template.spec.location"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type CapstanClusterTemplate struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the template.
	// +required
	Spec CapstanClusterTemplateSpec `json:"spec,omitempty,omitzero"`
}

// CapstanClusterTemplateList is a list of CapstanClusterTemplates.
// +kubebuilder:object:root=true
type CapstanClusterTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard list metadata.
	// +optional
	metav1.ListMeta `json:"metadata,omitempty"`
	// items are the CapstanClusterTemplates.
	Items []CapstanClusterTemplate `json:"items"`
}

func init() { register(&CapstanClusterTemplate{}, &CapstanClusterTemplateList{}) }
