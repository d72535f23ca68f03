package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// AKSBootstrapConfigSpec is empty: AKS bootstraps its nodes itself.
type AKSBootstrapConfigSpec struct{}

// AKSBootstrapConfigStatus tells Cluster API that there is nothing to wait for.
type AKSBootstrapConfigStatus struct {
	// conditions are Ready and Paused.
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

	// initialization is the state that Cluster API reads.
	// +optional
	Initialization AKSBootstrapConfigInitialization `json:"initialization,omitempty,omitzero"`

	// dataSecretName is empty, since there is no bootstrap data.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	DataSecretName *string `json:"dataSecretName,omitempty"`
}

// AKSBootstrapConfigInitialization is the state that Cluster API reads.
// +kubebuilder:validation:MinProperties=1
type AKSBootstrapConfigInitialization struct {
	// dataSecretCreated is true as soon as Capstan has seen the object.
	// +optional
	DataSecretCreated *bool `json:"dataSecretCreated,omitempty"`
}

// AKSBootstrapConfig does nothing. A ClusterClass requires a bootstrap template for each pool, even on AKS.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=aksbootstrapconfigs,scope=Namespaced,categories=cluster-api
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels['cluster\.x-k8s\.io/cluster-name']`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type AKSBootstrapConfig struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is empty.
	// +optional
	Spec AKSBootstrapConfigSpec `json:"spec"`

	// status tells Cluster API that there is nothing to wait for.
	// +optional
	// +kubebuilder:default={}
	Status AKSBootstrapConfigStatus `json:"status,omitempty,omitzero"`
}

// GetConditions returns the object's conditions.
func (c *AKSBootstrapConfig) GetConditions() []metav1.Condition { return c.Status.Conditions }

// SetConditions replaces the object's conditions.
func (c *AKSBootstrapConfig) SetConditions(conditions []metav1.Condition) {
	c.Status.Conditions = conditions
}

// AKSBootstrapConfigList is a list of AKSBootstrapConfigs.
// +kubebuilder:object:root=true
type AKSBootstrapConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AKSBootstrapConfig `json:"items"`
}

// AKSBootstrapConfigTemplateSpec holds the template.
type AKSBootstrapConfigTemplateSpec struct {
	// template is what each AKSBootstrapConfig is made from.
	// +required
	Template AKSBootstrapConfigTemplateResource `json:"template"`
}

// AKSBootstrapConfigTemplateResource is what each AKSBootstrapConfig is made from.
type AKSBootstrapConfigTemplateResource struct {
	// metadata holds labels and annotations for the AKSBootstrapConfig.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// spec is empty.
	// +optional
	Spec AKSBootstrapConfigSpec `json:"spec"`
}

// AKSBootstrapConfigTemplate is the bootstrap template of an AKS pool in a ClusterClass.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=aksbootstrapconfigtemplates,scope=Namespaced,categories=cluster-api
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type AKSBootstrapConfigTemplate struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the template.
	// +required
	Spec AKSBootstrapConfigTemplateSpec `json:"spec"`
}

// AKSBootstrapConfigTemplateList is a list of AKSBootstrapConfigTemplates.
// +kubebuilder:object:root=true
type AKSBootstrapConfigTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AKSBootstrapConfigTemplate `json:"items"`
}

func init() {
	register(&AKSBootstrapConfig{}, &AKSBootstrapConfigList{}, &AKSBootstrapConfigTemplate{}, &AKSBootstrapConfigTemplateList{})
}
