package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

const (
	// CapstanMachineKind is the kind of a CapstanMachine.
	CapstanMachineKind = "CapstanMachine"
	// CapstanMachineFinalizer holds a CapstanMachine until its Node is drained and its Azure resources are gone.
	CapstanMachineFinalizer = "capstan.cluster.x-k8s.io/machine"
)

// Annotations by which a CapstanMachine tells its set what has become of its VM.
const (
	// VMAcceptedAnnotation is on a machine from when Azure accepts its VM until that has run or has failed.
	VMAcceptedAnnotation = "capstan.cluster.x-k8s.io/vm-accepted"
	// ShortageAnnotation is what Azure lacked for a VM that has never run: "capacity" or "quota".
	ShortageAnnotation = "capstan.cluster.x-k8s.io/shortage"
	// JoinTokenLapsedAnnotation is on a machine whose failed VM is no longer retried, since it could not join.
	JoinTokenLapsedAnnotation = "capstan.cluster.x-k8s.io/join-token-lapsed"
	// EvictedAnnotation is on a machine whose Spot VM Azure has taken back.
	EvictedAnnotation = "capstan.cluster.x-k8s.io/evicted"
)

// MachinePlacement says where the VMs of a MachineDeployment or a control plane go.
// +kubebuilder:validation:Enum=AvailabilitySet;NoAvailabilitySet
type MachinePlacement string

const (
	// MachinePlacementAvailabilitySet insists on the group's availability set.
	MachinePlacementAvailabilitySet MachinePlacement = "AvailabilitySet"
	// MachinePlacementNoAvailabilitySet uses the Machine's failure domain if it has one, and else leaves the choice to Azure.
	MachinePlacementNoAvailabilitySet MachinePlacement = "NoAvailabilitySet"
)

// TemplatedMachineSpec is the part of a CapstanMachine's spec that a template gives.
// +kubebuilder:validation:XValidation:rule="!has(self.spot) || !has(self.placement) || self.placement != 'AvailabilitySet'",message="Azure refuses Spot VMs in an availability set: remove spot or placement"
type TemplatedMachineSpec struct {
	CapstanMachineShape `json:",inline"`

	// placement applies under a MachineDeployment or a control plane; a CapstanMachineSet has its own.
	// When it is unset, a Machine with a failure domain goes to that zone, a Spot VM goes where Azure
	// chooses, and any other joins the availability set of its MachineDeployment or control plane.
	// +optional
	Placement MachinePlacement `json:"placement,omitempty"`
}

// CapstanMachineSpec describes one VM. It is applied once, when the VM is created.
// +kubebuilder:validation:XValidation:rule="!has(self.zone) || !(has(self.availabilitySetName) || (has(self.placement) && self.placement == 'AvailabilitySet'))",message="a VM is in a zone or in an availability set, never both: remove one"
// +kubebuilder:validation:XValidation:rule="!has(self.spot) || !has(self.availabilitySetName)",message="Azure refuses Spot VMs in an availability set: remove spot or availabilitySetName"
// +kubebuilder:validation:XValidation:rule="!has(self.availabilitySetName) || !has(self.placement) || self.placement == 'AvailabilitySet'",message="placement NoAvailabilitySet contradicts availabilitySetName: remove one"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || (has(self.providerID) && self.providerID == oldSelf.providerID)",message="providerID records the VM that ran and cannot change: delete the Machine to replace it"
// +kubebuilder:validation:XValidation:rule="self.vmSize == oldSelf.vmSize",message="vmSize cannot change: delete the Machine to replace it"
// +kubebuilder:validation:XValidation:rule="has(self.image) ? has(oldSelf.image) && self.image == oldSelf.image : !has(oldSelf.image)",message="image cannot change: delete the Machine to replace it"
// +kubebuilder:validation:XValidation:rule="has(self.osDisk) ? has(oldSelf.osDisk) && self.osDisk == oldSelf.osDisk : !has(oldSelf.osDisk)",message="osDisk cannot change: delete the Machine to replace it"
// +kubebuilder:validation:XValidation:rule="has(self.dataDisks) ? has(oldSelf.dataDisks) && self.dataDisks == oldSelf.dataDisks : !has(oldSelf.dataDisks)",message="dataDisks cannot change: delete the Machine to replace it"
// +kubebuilder:validation:XValidation:rule="(has(self.sshPublicKey) ? self.sshPublicKey : \"\") == (has(oldSelf.sshPublicKey) ? oldSelf.sshPublicKey : \"\")",message="sshPublicKey cannot change: delete the Machine to replace it"
// +kubebuilder:validation:XValidation:rule="has(self.bootDiagnostics) ? has(oldSelf.bootDiagnostics) && self.bootDiagnostics == oldSelf.bootDiagnostics : !has(oldSelf.bootDiagnostics)",message="bootDiagnostics cannot change: delete the Machine to replace it"
// +kubebuilder:validation:XValidation:rule="has(self.spot) ? has(oldSelf.spot) && self.spot == oldSelf.spot : !has(oldSelf.spot)",message="spot cannot change: delete the Machine to replace it"
// +kubebuilder:validation:XValidation:rule="has(self.userAssignedIdentityIDs) ? has(oldSelf.userAssignedIdentityIDs) && self.userAssignedIdentityIDs == oldSelf.userAssignedIdentityIDs : !has(oldSelf.userAssignedIdentityIDs)",message="userAssignedIdentityIDs cannot change: delete the Machine to replace it"
// +kubebuilder:validation:XValidation:rule="has(self.trustedLaunch) ? has(oldSelf.trustedLaunch) && self.trustedLaunch == oldSelf.trustedLaunch : !has(oldSelf.trustedLaunch)",message="trustedLaunch cannot change: delete the Machine to replace it"
// +kubebuilder:validation:XValidation:rule="has(self.encryptionAtHost) ? has(oldSelf.encryptionAtHost) && self.encryptionAtHost == oldSelf.encryptionAtHost : !has(oldSelf.encryptionAtHost)",message="encryptionAtHost cannot change: delete the Machine to replace it"
// +kubebuilder:validation:XValidation:rule="has(self.network) ? has(oldSelf.network) && self.network == oldSelf.network : !has(oldSelf.network)",message="network cannot change: delete the Machine to replace it"
// +kubebuilder:validation:XValidation:rule="has(self.tags) ? has(oldSelf.tags) && self.tags == oldSelf.tags : !has(oldSelf.tags)",message="tags cannot change: delete the Machine to replace it"
// +kubebuilder:validation:XValidation:rule="has(self.patch) ? has(oldSelf.patch) && self.patch == oldSelf.patch : !has(oldSelf.patch)",message="patch cannot change: delete the Machine to replace it"
// +kubebuilder:validation:XValidation:rule="has(self.placement) ? has(oldSelf.placement) && self.placement == oldSelf.placement : !has(oldSelf.placement)",message="placement cannot change: delete the Machine to replace it"
// +kubebuilder:validation:XValidation:rule="has(self.version) ? has(oldSelf.version) && self.version == oldSelf.version : !has(oldSelf.version)",message="version cannot change: delete the Machine to replace it"
// +kubebuilder:validation:XValidation:rule="has(self.zone) ? has(oldSelf.zone) && self.zone == oldSelf.zone : !has(oldSelf.zone)",message="zone cannot change: delete the Machine to replace it"
// +kubebuilder:validation:XValidation:rule="has(self.availabilitySetName) ? has(oldSelf.availabilitySetName) && self.availabilitySetName == oldSelf.availabilitySetName : !has(oldSelf.availabilitySetName)",message="availabilitySetName cannot change: delete the Machine to replace it"
type CapstanMachineSpec struct {
	TemplatedMachineSpec `json:",inline"`

	// providerID identifies the VM as its Node does. Capstan sets it once the VM has run, and never creates the VM again after that.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	ProviderID string `json:"providerID,omitempty"`

	// version is the Kubernetes version, such as v1.34.2, that selects the image. The default is the Machine's.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Version string `json:"version,omitempty"`

	// bootstrapDataSecretName is the Secret whose "value" the VM boots with. The default is the Machine's.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	BootstrapDataSecretName string `json:"bootstrapDataSecretName,omitempty"`

	// zone is the VM's availability zone. The default is the Machine's failure domain.
	// +optional
	Zone Zone `json:"zone,omitempty"`

	// availabilitySetName is the Azure name of the availability set that the VM joins. Capstan creates the set when it is missing.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=80
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9_])?$`
	AvailabilitySetName string `json:"availabilitySetName,omitempty"`
}

// VMPowerState is a VM's power state as Azure reports it, such as Running, Stopped or Deallocated.
// +kubebuilder:validation:MaxLength=64
type VMPowerState string

// The power states in which a VM stays. Azure also reports passing ones, such as Starting.
const (
	VMRunning     VMPowerState = "Running"
	VMStopped     VMPowerState = "Stopped"
	VMDeallocated VMPowerState = "Deallocated"
)

// MachinePreservationStatus shows that a machine is kept for debugging. The Machine's annotations are the record.
type MachinePreservationStatus struct {
	// mode is why the machine is kept: "now" or "when-failed" from its annotation, or "automatic".
	// +optional
	// +kubebuilder:validation:MaxLength=32
	Mode string `json:"mode,omitempty"`

	// until is when the preservation ends.
	// +optional
	Until metav1.Time `json:"until,omitempty,omitzero"`

	// bootLogSecretName is the Secret that holds the VM's serial log.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	BootLogSecretName string `json:"bootLogSecretName,omitempty"`
}

// CapstanMachineStatus is what Capstan last saw of a VM.
type CapstanMachineStatus struct {
	// conditions are Ready, AvailabilitySetReady, MatchesSpec, Preserved, Paused and Deleting.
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

	// initialization tells Cluster API that the VM has been created.
	// +optional
	Initialization Initialization `json:"initialization,omitempty,omitzero"`

	// addresses are the VM's host name and private addresses.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Addresses []clusterv1.MachineAddress `json:"addresses,omitempty"`

	// failureDomain is the zone that the VM is in.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	FailureDomain string `json:"failureDomain,omitempty"`

	// interruptible is true for a Spot VM. Cluster API labels the Node accordingly.
	// +optional
	Interruptible *bool `json:"interruptible,omitempty"`

	// vmName is the name of the VM, of its host and of its Node.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	VMName string `json:"vmName,omitempty"`

	// availabilitySetName is the availability set that the VM is in or will join.
	// +optional
	// +kubebuilder:validation:MaxLength=80
	AvailabilitySetName string `json:"availabilitySetName,omitempty"`

	// powerState is the VM's power state, such as Running, Stopped or Deallocated.
	// +optional
	PowerState VMPowerState `json:"powerState,omitempty"`

	// preservation is set while the machine is kept for debugging.
	// +optional
	Preservation *MachinePreservationStatus `json:"preservation,omitempty"`
}

// CapstanMachine is one Azure VM with its network interface and disks.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=capstanmachines,scope=Namespaced,categories=cluster-api
// +kubebuilder:subresource:status
// +kubebuilder:storageversion
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels['cluster\.x-k8s\.io/cluster-name']`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Power",type=string,JSONPath=`.status.powerState`
// +kubebuilder:printcolumn:name="Size",type=string,JSONPath=`.spec.vmSize`
// +kubebuilder:printcolumn:name="Preserved",type=string,JSONPath=`.status.preservation.mode`
// +kubebuilder:printcolumn:name="Until",type=string,JSONPath=`.status.preservation.until`
// +kubebuilder:printcolumn:name="Zone",type=string,JSONPath=`.status.failureDomain`,priority=1
// +kubebuilder:printcolumn:name="Availability set",type=string,JSONPath=`.status.availabilitySetName`,priority=1
// +kubebuilder:printcolumn:name="Provider ID",type=string,JSONPath=`.spec.providerID`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type CapstanMachine struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec describes the VM.
	// +required
	Spec CapstanMachineSpec `json:"spec,omitempty,omitzero"`

	// status is what Capstan last saw of the VM.
	// +optional
	// +kubebuilder:default={}
	Status CapstanMachineStatus `json:"status,omitempty,omitzero"`
}

// GetConditions returns the machine's conditions.
func (m *CapstanMachine) GetConditions() []metav1.Condition { return m.Status.Conditions }

// SetConditions replaces the machine's conditions.
func (m *CapstanMachine) SetConditions(conditions []metav1.Condition) {
	m.Status.Conditions = conditions
}

// CapstanMachineList is a list of CapstanMachines.
// +kubebuilder:object:root=true
type CapstanMachineList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []CapstanMachine `json:"items"`
}

func init() { register(&CapstanMachine{}, &CapstanMachineList{}) }
