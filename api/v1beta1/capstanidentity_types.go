package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// IdentityFinalizer holds a CapstanIdentity, and its Secret, while a cluster needs them.
const IdentityFinalizer = "capstan.cluster.x-k8s.io/identity"

// Keys of an identity's Secret.
const (
	// ClientSecretKey holds the client secret.
	ClientSecretKey = "clientSecret"
	// CertificateKey holds the certificate and its private key, as PEM or PKCS #12.
	CertificateKey = "certificate"
	// CertificatePasswordKey holds the password of a PKCS #12 certificate.
	CertificatePasswordKey = "password"
)

// IdentityType is a way to sign in to Entra ID.
// +kubebuilder:validation:Enum=WorkloadIdentity;ClientSecret;Certificate;ManagedIdentity
type IdentityType string

const (
	// WorkloadIdentity exchanges the manager's service account token.
	WorkloadIdentity IdentityType = "WorkloadIdentity"
	// ClientSecretIdentity uses an application's client secret.
	ClientSecretIdentity IdentityType = "ClientSecret"
	// CertificateIdentity uses an application's certificate.
	CertificateIdentity IdentityType = "Certificate"
	// ManagedIdentity uses an identity of the VM that the manager runs on.
	ManagedIdentity IdentityType = "ManagedIdentity"
)

// CloudName is an Azure cloud.
// +kubebuilder:validation:Enum=Public;USGovernment;China;Custom
type CloudName string

const (
	// PublicCloud is global Azure.
	PublicCloud CloudName = "Public"
	// USGovernmentCloud is Azure Government.
	USGovernmentCloud CloudName = "USGovernment"
	// ChinaCloud is Azure operated by 21Vianet.
	ChinaCloud CloudName = "China"
	// CustomCloud is reached at the endpoints given.
	CustomCloud CloudName = "Custom"
)

// Cloud says which Azure to talk to.
// +kubebuilder:validation:XValidation:rule="self.name != 'Custom' || (has(self.authorityHost) && has(self.resourceManagerEndpoint))",message="a Custom cloud needs authorityHost and resourceManagerEndpoint: set both"
// +kubebuilder:validation:XValidation:rule="self.name == 'Custom' || !(has(self.authorityHost) || has(self.resourceManagerEndpoint) || has(self.resourceManagerAudience) || has(self.caBundle))",message="endpoints and caBundle apply only to a Custom cloud: remove them, or set name: Custom"
type Cloud struct {
	// name of the cloud.
	// +required
	Name CloudName `json:"name,omitempty"`

	// authorityHost is the HTTPS URL of Entra ID.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^https://[^\s?#]+$`
	AuthorityHost string `json:"authorityHost,omitempty"`

	// resourceManagerEndpoint is the HTTPS URL of Azure Resource Manager.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^https://[^\s?#]+$`
	ResourceManagerEndpoint string `json:"resourceManagerEndpoint,omitempty"`

	// resourceManagerAudience is the audience of Resource Manager tokens. The default is the endpoint.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	ResourceManagerAudience string `json:"resourceManagerAudience,omitempty"`

	// caBundle holds PEM certificates, in base64, to trust beside the system's.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=262144
	CABundle []byte `json:"caBundle,omitempty"`
}

// SecretReference names a Secret in the manager's namespace.
type SecretReference struct {
	// name of the Secret.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name,omitempty"`
}

// AllowedNamespaces picks namespaces. One that is listed or selected is allowed.
type AllowedNamespaces struct {
	// names lists namespaces.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=1000
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=63
	Names []string `json:"names,omitempty"`

	// selector picks namespaces by label. An empty selector, {}, picks them all.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
}

// CapstanIdentitySpec is a set of Azure credentials and who may use them.
// +kubebuilder:validation:XValidation:rule="self.type == 'ManagedIdentity' || (has(self.tenantID) && has(self.clientID))",message="this identity type needs tenantID and clientID: set both"
// +kubebuilder:validation:XValidation:rule="has(self.secretRef) == (self.type in ['ClientSecret', 'Certificate'])",message="set secretRef for the types ClientSecret and Certificate, and for no other"
type CapstanIdentitySpec struct {
	// type is how to sign in.
	// +required
	Type IdentityType `json:"type,omitempty"`

	// tenantID is the Entra tenant.
	// +optional
	TenantID GUID `json:"tenantID,omitempty"`

	// clientID is the application or user-assigned identity. A ManagedIdentity without it is the system-assigned one.
	// +optional
	ClientID GUID `json:"clientID,omitempty"`

	// secretRef names a Secret in the manager's namespace. It has the key clientSecret, or the keys
	// certificate and, if that needs one, password.
	// +optional
	SecretRef SecretReference `json:"secretRef,omitempty,omitzero"`

	// allowedNamespaces says whose clusters may use the identity. The default is nobody's.
	// +optional
	AllowedNamespaces AllowedNamespaces `json:"allowedNamespaces,omitempty,omitzero"`

	// allowedSubscriptions limits the identity to these subscriptions. Unset, there is no limit.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=1000
	AllowedSubscriptions []GUID `json:"allowedSubscriptions,omitempty"`

	// allowedResourceGroups limits the identity to these resource groups. A trailing * matches any ending.
	// It covers an AKS cluster's nodeResourceGroup too, unless that has AKS's default name. Unset, there is no limit.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=1000
	// +kubebuilder:validation:items:MaxLength=90
	// +kubebuilder:validation:items:Pattern=`^([^*]+\*?|\*)$`
	AllowedResourceGroups []string `json:"allowedResourceGroups,omitempty"`

	// allowAdoption lets clusters that use this identity take over AKS clusters that Capstan did not create.
	// +optional
	AllowAdoption bool `json:"allowAdoption,omitempty"`

	// cloud is the Azure to talk to. The default is Public.
	// +optional
	Cloud Cloud `json:"cloud,omitempty,omitzero"`
}

// CapstanIdentityStatus is the observed state of a CapstanIdentity.
type CapstanIdentityStatus struct {
	// conditions are Ready and Deleting. Ready is false if the credentials cannot be loaded, or if Entra ID
	// refused them when a cluster last signed in. Credentials that no cluster uses are not tried.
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

	// secretResourceVersion is the version of the Secret last read. A change wakes the clusters that use it.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	SecretResourceVersion string `json:"secretResourceVersion,omitempty"`
}

// CapstanIdentity holds Azure credentials. It is cluster-scoped, so that only administrators make one.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=capstanidentities,scope=Cluster,categories=cluster-api
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Type",type=string,JSONPath=`.spec.type`
// +kubebuilder:printcolumn:name="Client",type=string,JSONPath=`.spec.clientID`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type CapstanIdentity struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the desired state.
	// +required
	Spec CapstanIdentitySpec `json:"spec,omitempty,omitzero"`

	// status is the observed state.
	// +optional
	// +kubebuilder:default={}
	Status CapstanIdentityStatus `json:"status,omitempty,omitzero"`
}

// GetConditions returns the conditions.
func (i *CapstanIdentity) GetConditions() []metav1.Condition { return i.Status.Conditions }

// SetConditions replaces the conditions.
func (i *CapstanIdentity) SetConditions(conditions []metav1.Condition) {
	i.Status.Conditions = conditions
}

// CapstanIdentityList is a list of CapstanIdentities.
// +kubebuilder:object:root=true
type CapstanIdentityList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []CapstanIdentity `json:"items"`
}

func init() { register(&CapstanIdentity{}, &CapstanIdentityList{}) }
