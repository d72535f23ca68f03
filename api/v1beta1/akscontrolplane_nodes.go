package v1beta1

// AKSNodeProvisioning configures node auto-provisioning, which is AKS's managed Karpenter.
type AKSNodeProvisioning struct {
	// mode Auto turns it on. Azure's default is Manual, to which it returns only once those nodes are gone.
	// +optional
	// +kubebuilder:validation:Enum=Manual;Auto
	Mode string `json:"mode,omitempty"`

	// defaultNodePools says whether AKS keeps its own Karpenter NodePools in the cluster. Azure's default
	// is Auto. A change to None drains and deletes their nodes.
	// +optional
	// +kubebuilder:validation:Enum=Auto;None
	DefaultNodePools string `json:"defaultNodePools,omitempty"`
}

// AKSWindows is the administrator account of a cluster's Windows nodes.
type AKSWindows struct {
	// adminUsername is the account's name. Azure fixes it at creation.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=20
	AdminUsername string `json:"adminUsername,omitempty"`

	// adminPasswordSecretRef says where the account's password is. A new password there is sent to Azure.
	// +required
	AdminPasswordSecretRef SecretKeyReference `json:"adminPasswordSecretRef,omitempty,omitzero"`
}

// SecretKeyReference names one value of a Secret in the same namespace.
type SecretKeyReference struct {
	// name of the Secret.
	// +required
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name,omitempty"`

	// key in the Secret. The default is password.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z0-9]+$`
	Key string `json:"key,omitempty"`
}
