package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// AKSMachineShape holds what Azure cannot change on an agent pool. A pool whose shape changes is replaced.
// +kubebuilder:validation:XValidation:rule="!has(self.osSKU) || self.osSKU.startsWith('Windows') == (has(self.osType) && self.osType == 'Windows')",message="osSKU does not fit osType: use a Windows SKU with osType: Windows, and only then"
type AKSMachineShape struct {
	// vmSize is the size of each node, such as Standard_D4s_v5, in any letter case.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z0-9_-]+$')",message="vmSize must be an Azure size name such as Standard_D4s_v5"
	VMSize string `json:"vmSize,omitempty"`

	// zones are the availability zones over which the nodes spread. Unset, a new agent pool takes the
	// MachinePool's failureDomains.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=10
	Zones []Zone `json:"zones,omitempty"`

	// osType is the nodes' operating system. The default is Linux.
	// +optional
	// +kubebuilder:validation:Enum=Linux;Windows
	OSType string `json:"osType,omitempty"`

	// osSKU is the distribution, such as Ubuntu, AzureLinux or Windows2022. Unset, AKS chooses.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	OSSKU string `json:"osSKU,omitempty"`

	// osDisk is each node's operating system disk.
	// +optional
	OSDisk AKSOSDisk `json:"osDisk,omitempty,omitzero"`

	// spot makes the nodes Spot VMs, which AKS taints kubernetes.azure.com/scalesetpriority=spot:NoSchedule.
	// Write spot: {} for the defaults. A System pool cannot be Spot.
	// +optional
	Spot *AKSSpot `json:"spot,omitempty"`

	// subnetID is the nodes' subnet. Unset, it is the cluster's.
	// +optional
	SubnetID ResourceID `json:"subnetID,omitempty"`

	// podSubnetID is the subnet from which pods get their addresses, with Azure CNI without overlay.
	// +optional
	PodSubnetID ResourceID `json:"podSubnetID,omitempty"`

	// maxPods is the most pods that a node runs. A System pool needs at least 30. Unset, AKS chooses.
	// +optional
	// +kubebuilder:validation:Minimum=10
	// +kubebuilder:validation:Maximum=1000
	MaxPods *int32 `json:"maxPods,omitempty"`

	// kubelet configures each node's kubelet.
	// +optional
	Kubelet *AKSKubelet `json:"kubelet,omitempty"`

	// encryptionAtHost encrypts temporary disks and disk caches on the host.
	// +optional
	EncryptionAtHost *bool `json:"encryptionAtHost,omitempty"`

	// fips uses a FIPS-enabled image.
	// +optional
	FIPS *bool `json:"fips,omitempty"`

	// ultraSSD lets nodes attach Ultra Disks.
	// +optional
	UltraSSD *bool `json:"ultraSSD,omitempty"`

	// nodePublicIP gives each node a public address.
	// +optional
	NodePublicIP *bool `json:"nodePublicIP,omitempty"`

	// patch is a JSON merge patch on the agent pool's Azure body, for fields that are fixed at creation
	// and have no field here, such as {properties: {linuxOSConfig: {swapFileSizeMB: 1024}}}.
	// An unknown field is an error.
	// +optional
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Patch *runtime.RawExtension `json:"patch,omitempty"`
}

// AKSOSDisk is an AKS node's operating system disk.
type AKSOSDisk struct {
	// sizeGB is the disk's size. Unset, AKS chooses by VM size.
	// +optional
	// +kubebuilder:validation:Minimum=30
	// +kubebuilder:validation:Maximum=2048
	SizeGB *int32 `json:"sizeGB,omitempty"`

	// type is Managed, or Ephemeral for the VM's local storage. Unset, AKS chooses Ephemeral where it fits.
	// +optional
	// +kubebuilder:validation:Enum=Managed;Ephemeral
	Type string `json:"type,omitempty"`
}

// AKSSpot configures Spot nodes.
type AKSSpot struct {
	// evictionPolicy is what Azure does with an evicted VM. The default is Delete.
	// +optional
	// +kubebuilder:validation:Enum=Delete;Deallocate
	EvictionPolicy string `json:"evictionPolicy,omitempty"`

	// maxPrice is the most to pay, in US dollars an hour, as a quoted number such as "0.05".
	// Unset or "-1", it is the on-demand price.
	// +optional
	// +kubebuilder:validation:MaxLength=12
	// +kubebuilder:validation:XValidation:rule=`self == '-1' || (self.matches('^[0-9]+([.][0-9]{1,5})?$') && self.matches('[1-9]'))`,message="maxPrice must be \"-1\" or a positive number with at most 5 decimals, such as \"0.05\""
	MaxPrice string `json:"maxPrice,omitempty"`
}

// AKSKubelet is the part of the kubelet's configuration that AKS lets users set.
type AKSKubelet struct {
	// cpuManagerPolicy is none or static.
	// +optional
	// +kubebuilder:validation:Enum=none;static
	CPUManagerPolicy string `json:"cpuManagerPolicy,omitempty"`

	// cpuCFSQuota enforces containers' CPU limits.
	// +optional
	CPUCFSQuota *bool `json:"cpuCFSQuota,omitempty"`

	// cpuCFSQuotaPeriod is the period over which CPU limits are enforced, such as 100ms.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=32
	CPUCFSQuotaPeriod string `json:"cpuCFSQuotaPeriod,omitempty"`

	// imageGCHighThreshold is the percentage of disk use at which images are always collected.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	ImageGCHighThreshold *int32 `json:"imageGCHighThreshold,omitempty"`

	// imageGCLowThreshold is the percentage of disk use below which images are never collected.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	ImageGCLowThreshold *int32 `json:"imageGCLowThreshold,omitempty"`

	// topologyManagerPolicy aligns a pod's resources to NUMA nodes.
	// +optional
	// +kubebuilder:validation:Enum=none;best-effort;restricted;single-numa-node
	TopologyManagerPolicy string `json:"topologyManagerPolicy,omitempty"`

	// allowedUnsafeSysctls are the unsafe sysctls, or patterns ending in *, that pods may set.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=253
	AllowedUnsafeSysctls []string `json:"allowedUnsafeSysctls,omitempty"`

	// failSwapOn keeps the kubelet from starting on a node with swap.
	// +optional
	FailSwapOn *bool `json:"failSwapOn,omitempty"`

	// containerLogMaxSizeMB is the size at which a container's log is rotated.
	// +optional
	// +kubebuilder:validation:Minimum=1
	ContainerLogMaxSizeMB *int32 `json:"containerLogMaxSizeMB,omitempty"`

	// containerLogMaxFiles is how many log files a container keeps.
	// +optional
	// +kubebuilder:validation:Minimum=2
	ContainerLogMaxFiles *int32 `json:"containerLogMaxFiles,omitempty"`

	// podMaxPids is the most processes in a pod, or -1 for no limit.
	// +optional
	// +kubebuilder:validation:Minimum=-1
	PodMaxPids *int32 `json:"podMaxPids,omitempty"`
}

// AKSMachineTemplateResource wraps the shape, as Cluster API's templates do.
type AKSMachineTemplateResource struct {
	// spec is the shape of the nodes.
	// +required
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="an AKSMachineTemplate cannot be changed: create one with another name and point the pool's templateRef at it"
	Spec AKSMachineShape `json:"spec,omitempty,omitzero"`
}

// AKSMachineTemplateSpec holds the template.
type AKSMachineTemplateSpec struct {
	// template describes the nodes of the pools that refer to it.
	// +required
	Template AKSMachineTemplateResource `json:"template,omitempty,omitzero"`
}

// AKSMachineTemplate is an immutable shape for the nodes of AKSMachinePools.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=aksmachinetemplates,scope=Namespaced,categories=cluster-api
// +kubebuilder:printcolumn:name="Size",type=string,JSONPath=".spec.template.spec.vmSize"
// +kubebuilder:printcolumn:name="Zones",type=string,JSONPath=".spec.template.spec.zones"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type AKSMachineTemplate struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the template.
	// +required
	Spec AKSMachineTemplateSpec `json:"spec,omitempty,omitzero"`
}

// AKSMachineTemplateList is a list of AKSMachineTemplates.
// +kubebuilder:object:root=true
type AKSMachineTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AKSMachineTemplate `json:"items"`
}

func init() { register(&AKSMachineTemplate{}, &AKSMachineTemplateList{}) }
