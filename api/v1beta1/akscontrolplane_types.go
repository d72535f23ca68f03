package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

const (
	// AKSControlPlaneFinalizer holds an AKSControlPlane until its managed cluster is deleted or orphaned.
	AKSControlPlaneFinalizer = "capstan.cluster.x-k8s.io/akscontrolplane"

	// AppliedFieldsAnnotation lists the Azure fields that the manifest has set, so that removing one from
	// the manifest resets it while a field that was never set is left alone. Capstan maintains it.
	AppliedFieldsAnnotation = "capstan.cluster.x-k8s.io/applied-fields"

	// ManagedClusterAnnotation records how far the managed cluster has come: requested, or created.
	// It is metadata so that it survives clusterctl move. Capstan maintains it.
	ManagedClusterAnnotation = "capstan.cluster.x-k8s.io/managed-cluster"

	// ResumeAnnotation resumes an operation that was aborted in Azure, each time that it gets a new value.
	// On an AKSMachinePool it resumes that pool. On an AKSControlPlane it resumes the cluster and all its pools.
	ResumeAnnotation = "capstan.cluster.x-k8s.io/resume"
)

// AKSAdoption is a stage of taking over a managed cluster that Capstan did not create.
// +kubebuilder:validation:Enum=Observe;Confirmed
type AKSAdoption string

const (
	// AKSAdoptionObserve reports how the manifest differs from Azure, and writes nothing.
	AKSAdoptionObserve AKSAdoption = "Observe"
	// AKSAdoptionConfirmed marks the cluster and its declared pools as Capstan's, and manages them.
	AKSAdoptionConfirmed AKSAdoption = "Confirmed"
)

// AKSPowerState says whether a managed cluster runs.
type AKSPowerState string

const (
	// AKSRunning is a cluster that runs.
	AKSRunning AKSPowerState = "Running"
	// AKSStopping is a cluster on its way to Stopped.
	AKSStopping AKSPowerState = "Stopping"
	// AKSStopped is a cluster whose control plane and nodes are deallocated.
	AKSStopped AKSPowerState = "Stopped"
	// AKSStarting is a cluster on its way to Running.
	AKSStarting AKSPowerState = "Starting"
)

// AKSControlPlaneSpec describes an AKS managed cluster.
// +kubebuilder:validation:XValidation:rule="(has(oldSelf.adoption) && oldSelf.adoption == 'Observe' && !has(oldSelf.controlPlaneEndpoint)) || (has(self.managedClusterName) == has(oldSelf.managedClusterName) && (!has(self.managedClusterName) || self.managedClusterName == oldSelf.managedClusterName))",message="managedClusterName cannot change, since Azure cannot rename a cluster: restore it, or make a new Cluster"
type AKSControlPlaneSpec struct {
	// version is the least Kubernetes version to run: v1.34.2 or 1.34.2, or "1.34" for any patch of that minor.
	// Raise it to a version that AKS offers, mostly one minor at a time. A cluster that Azure has upgraded further is left as it is.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule=`self.matches(r'^v?[1-9][0-9]{0,3}(\.(0|[1-9][0-9]{0,3})){1,2}$')`,message="write version as v1.34.2 or 1.34.2, or as \"1.34\" for any patch of that minor"
	Version string `json:"version,omitempty"`

	// controlPlaneEndpoint is the API server's address. Capstan sets it.
	// +optional
	ControlPlaneEndpoint clusterv1.APIEndpoint `json:"controlPlaneEndpoint,omitempty,omitzero"`

	AKSClusterSettings `json:",inline"`
}

// AKSControlPlaneStatus is what Capstan last saw of the managed cluster.
type AKSControlPlaneStatus struct {
	// conditions are Ready, Available, KubeconfigReady, RollingOut, AzureDiffers, FieldsIgnored, Deleting, Paused and Reconciling.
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

	// initialization is the first-provisioning state that Cluster API reads.
	// +optional
	Initialization AKSControlPlaneInitialization `json:"initialization,omitempty,omitzero"`

	// externalManagedControlPlane is always true. It tells Cluster API that there are no control plane Machines.
	// +optional
	ExternalManagedControlPlane *bool `json:"externalManagedControlPlane,omitempty"`

	// versions holds the version that the control plane runs. It changes when an upgrade has ended.
	// +optional
	// +listType=map
	// +listMapKey=version
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	Versions []clusterv1.StatusVersion `json:"versions,omitempty"`

	// id is the managed cluster's Azure resource ID.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	ID string `json:"id,omitempty"`

	// provisioningState is Azure's word for the cluster's latest operation, such as Succeeded or Upgrading.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	ProvisioningState string `json:"provisioningState,omitempty"`

	// powerState is Running, Stopping, Stopped or Starting.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	PowerState AKSPowerState `json:"powerState,omitempty"`

	// nodeResourceGroup is the group in which AKS keeps nodes, load balancers and disks.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	NodeResourceGroup string `json:"nodeResourceGroup,omitempty"`

	// oidcIssuerURL is the issuer to name in federated credentials for workload identity.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	OIDCIssuerURL string `json:"oidcIssuerURL,omitempty"`

	// identities are the principals to grant roles to.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	Identities []AKSIdentityStatus `json:"identities,omitempty"`

	// differences are the fields in which Azure differs from the manifest. While adoption is Observe,
	// they are what confirming would change.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=1024
	Differences []string `json:"differences,omitempty"`

	// undeclared is what Azure has and the manifests do not. Capstan leaves it alone, and a cluster that was
	// built again from the manifests would lack it. The command capstan import prints it.
	// +optional
	Undeclared AKSUndeclared `json:"undeclared,omitempty,omitzero"`

	// observedSettings is a part of the managed cluster, as Azure spells it: the settings that Azure fixes or that
	// others depend on, the version, and the System pools. The warnings at apply compare a manifest with it.
	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	// +kubebuilder:validation:Type=object
	ObservedSettings *runtime.RawExtension `json:"observedSettings,omitempty"`
}

// AKSUndeclared names parts of a managed cluster. It holds no values.
// +kubebuilder:validation:MinProperties=1
type AKSUndeclared struct {
	// agentPools are those that no AKSMachinePool declares.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=200
	// +kubebuilder:validation:items:MaxLength=256
	AgentPools []string `json:"agentPools,omitempty"`

	// settings are the first 100 that are not at AKS's default, by Azure's names. Those of a declared pool
	// start with agentPools and its name. Maintenance windows are among them only while adoption is Observe.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=1024
	Settings []string `json:"settings,omitempty"`
}

// AKSControlPlaneInitialization is the first-provisioning state that Cluster API reads.
// +kubebuilder:validation:MinProperties=1
type AKSControlPlaneInitialization struct {
	// controlPlaneInitialized turns true when the cluster first has an API server and a kubeconfig, and stays true.
	// +optional
	ControlPlaneInitialized *bool `json:"controlPlaneInitialized,omitempty"`
}

// AKSIdentityStatus is one managed identity of a cluster.
type AKSIdentityStatus struct {
	// name is cluster, kubelet, or the name of an add-on.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	Name string `json:"name,omitempty"`

	// principalID is the identity's object ID, which role assignments take.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	PrincipalID string `json:"principalID,omitempty"`

	// clientID is the identity's client ID. Azure gives none for a system-assigned identity.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	ClientID string `json:"clientID,omitempty"`
}

// AKSControlPlane is an AKS managed cluster, and the control plane of a Cluster.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=akscontrolplanes,scope=Namespaced,categories=cluster-api,shortName=akscp
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels['cluster\.x-k8s\.io/cluster-name']`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Power",type=string,JSONPath=`.status.powerState`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.versions[0].version`
// +kubebuilder:printcolumn:name="Endpoint",type=string,JSONPath=`.spec.controlPlaneEndpoint.host`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type AKSControlPlane struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec describes the managed cluster.
	// +required
	Spec AKSControlPlaneSpec `json:"spec,omitempty,omitzero"`

	// status is what Capstan last saw of it.
	// +optional
	// +kubebuilder:default={}
	Status AKSControlPlaneStatus `json:"status,omitempty,omitzero"`
}

// GetConditions returns the object's conditions.
func (c *AKSControlPlane) GetConditions() []metav1.Condition { return c.Status.Conditions }

// SetConditions replaces the object's conditions.
func (c *AKSControlPlane) SetConditions(conditions []metav1.Condition) {
	c.Status.Conditions = conditions
}

// RunningVersion returns the version that the control plane runs, such as v1.34.2, or "" if it is not known yet.
func (c *AKSControlPlane) RunningVersion() string {
	if len(c.Status.Versions) == 0 {
		return ""
	}
	return c.Status.Versions[0].Version
}

// Observing reports whether the cluster and its pools may only be read.
func (c *AKSControlPlane) Observing() bool { return c.Spec.Adoption == AKSAdoptionObserve }

// AKSControlPlaneList is a list of AKSControlPlanes.
// +kubebuilder:object:root=true
type AKSControlPlaneList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AKSControlPlane `json:"items"`
}

func init() { register(&AKSControlPlane{}, &AKSControlPlaneList{}) }
