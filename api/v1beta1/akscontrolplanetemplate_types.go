package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// AKSControlPlaneTemplateSpec holds the template.
type AKSControlPlaneTemplateSpec struct {
	// template is what each AKSControlPlane is made from.
	// +required
	Template AKSControlPlaneTemplateResource `json:"template"`
}

// AKSControlPlaneTemplateResource is an AKSControlPlane without the version, which the Cluster's topology gives.
type AKSControlPlaneTemplateResource struct {
	// metadata holds labels and annotations for the AKSControlPlane.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// spec holds the managed cluster's settings.
	// +required
	Spec AKSClusterSettings `json:"spec"`
}

// AKSControlPlaneTemplate is the control plane of a ClusterClass for AKS. Editing it changes its clusters in place.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=akscontrolplanetemplates,scope=Namespaced,categories=cluster-api
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type AKSControlPlaneTemplate struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the template.
	// +required
	Spec AKSControlPlaneTemplateSpec `json:"spec"`
}

// AKSControlPlaneTemplateList is a list of AKSControlPlaneTemplates.
// +kubebuilder:object:root=true
type AKSControlPlaneTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AKSControlPlaneTemplate `json:"items"`
}

func init() { register(&AKSControlPlaneTemplate{}, &AKSControlPlaneTemplateList{}) }
