package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// AKSMachineFinalizer holds an AKSMachine until its node has left Azure.
const AKSMachineFinalizer = "capstan.cluster.x-k8s.io/aksmachine"

// AKSMachineSpec identifies one node. Capstan writes it.
type AKSMachineSpec struct {
	// providerID is the Node's provider ID.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	ProviderID string `json:"providerID,omitempty"`

	// agentPool is the Azure name of the agent pool that holds the node.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=12
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="agentPool cannot be changed: an AKSMachine only mirrors a node, so edit its AKSMachinePool"
	AgentPool string `json:"agentPool,omitempty"`

	// machineName is the node's name in Azure.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="machineName cannot be changed: an AKSMachine only mirrors a node, so edit its AKSMachinePool"
	MachineName string `json:"machineName,omitempty"`
}

// AKSMachineStatus is the observed state of one node.
type AKSMachineStatus struct {
	// conditions are Ready, Deleting and Paused.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	TroubleStatus `json:",inline"`

	// initialization tells Cluster API that the node exists.
	// +optional
	Initialization Initialization `json:"initialization,omitempty,omitzero"`

	// addresses are the Node's host name and addresses.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Addresses []clusterv1.MachineAddress `json:"addresses,omitempty"`

	// failureDomain is the zone that the node is in.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	FailureDomain string `json:"failureDomain,omitempty"`

	// interruptible is true for a Spot node. Cluster API labels the Node accordingly.
	// +optional
	Interruptible *bool `json:"interruptible,omitempty"`

	// observedGeneration is the generation that this status describes.
	// +optional
	// +kubebuilder:default=-1
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
}

// AKSMachine mirrors one node of an AKSMachinePool. Capstan creates it. Deleting it, or its Machine,
// drains that node and removes it.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=aksmachines,scope=Namespaced,categories=cluster-api
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=".metadata.labels['cluster\\.x-k8s\\.io/cluster-name']"
// +kubebuilder:printcolumn:name="Agent Pool",type=string,JSONPath=".spec.agentPool"
// +kubebuilder:printcolumn:name="Node",type=string,JSONPath=".spec.machineName"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type AKSMachine struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec identifies the node.
	// +required
	Spec AKSMachineSpec `json:"spec,omitempty,omitzero"`

	// status is the observed state.
	// +optional
	// +kubebuilder:default={}
	Status AKSMachineStatus `json:"status,omitempty,omitzero"`
}

// GetConditions returns the conditions.
func (m *AKSMachine) GetConditions() []metav1.Condition { return m.Status.Conditions }

// SetConditions replaces the conditions.
func (m *AKSMachine) SetConditions(conditions []metav1.Condition) { m.Status.Conditions = conditions }

// AKSMachineList is a list of AKSMachines.
// +kubebuilder:object:root=true
type AKSMachineList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AKSMachine `json:"items"`
}

func init() { register(&AKSMachine{}, &AKSMachineList{}) }
