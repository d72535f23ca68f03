package v1beta1

import "k8s.io/apimachinery/pkg/runtime"

// CapstanMachineShape is what VMs made from one template have in common.
type CapstanMachineShape struct {
	// vmSize is the Azure VM size, such as Standard_D4s_v5, in any letter case.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z0-9_-]+$')",message="vmSize must be the name of an Azure VM size, such as Standard_D4s_v5"
	VMSize string `json:"vmSize,omitempty"`

	// image is the operating system image. The default is Cluster API's reference Ubuntu image for the machine's Kubernetes version.
	// +optional
	Image *MachineImage `json:"image,omitempty"`

	// osDisk is the disk that the VM boots from. It is deleted with the VM.
	// +optional
	OSDisk MachineOSDisk `json:"osDisk,omitempty,omitzero"`

	// dataDisks are empty disks that are created and deleted with the VM.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, b.lun == a.lun))",message="give each data disk its own lun"
	DataDisks []MachineDataDisk `json:"dataDisks,omitempty"`

	// sshPublicKey is an OpenSSH public key for the user "capstan". When it is unset or empty, nobody can log in over SSH.
	// +optional
	// +kubebuilder:validation:MaxLength=16384
	// +kubebuilder:validation:XValidation:rule="self == '' || self.matches('^(ssh-rsa|ssh-ed25519) [A-Za-z0-9+/=]+( .*)?[[:space:]]*$')",message="sshPublicKey must be one line of a .pub file, starting with ssh-rsa or ssh-ed25519; do not encode it in base64"
	SSHPublicKey string `json:"sshPublicKey,omitempty"`

	// bootDiagnostics says whether Azure keeps the VM's serial log in storage that it manages. The default is Managed.
	// +optional
	BootDiagnostics BootDiagnostics `json:"bootDiagnostics,omitempty"`

	// spot makes the VM a Spot VM, which Azure may evict at any time. Spot VMs cannot join an availability set.
	// +optional
	Spot *MachineSpot `json:"spot,omitempty"`

	// userAssignedIdentityIDs are the managed identities that the VM runs as. The generated azure.json names the first.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:XValidation:rule="self.all(id, id.matches('(?i)/providers/Microsoft[.]ManagedIdentity/userAssignedIdentities/[^/]+$'))",message="each entry must be the resource ID of a user-assigned identity, as printed by: az identity show --query id"
	UserAssignedIdentityIDs []ResourceID `json:"userAssignedIdentityIDs,omitempty"`

	// trustedLaunch boots the VM with trusted launch, which the size and the image must support.
	// +optional
	TrustedLaunch *MachineTrustedLaunch `json:"trustedLaunch,omitempty"`

	// encryptionAtHost encrypts temporary disks and disk caches on the VM's host. The subscription must have the feature enabled.
	// +optional
	EncryptionAtHost *bool `json:"encryptionAtHost,omitempty"`

	// network configures the VM's network interface.
	// +optional
	Network MachineNetwork `json:"network,omitempty,omitzero"`

	// tags are put on the VM and its network interface, over those of the CapstanCluster.
	// +optional
	Tags Tags `json:"tags,omitempty"`

	// patch is a JSON merge patch on the body that creates the VM in Azure, for what has no field here,
	// such as {properties: {licenseType: UBUNTU_PRO}}. An unknown field is an error, and so is one that Capstan depends on.
	// +optional
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Patch *runtime.RawExtension `json:"patch,omitempty"`
}

// MachineImage names an image in exactly one way.
// +kubebuilder:validation:XValidation:rule="[has(self.gallery), has(self.marketplace), has(self.id)].exists_one(set, set)",message="set exactly one of gallery, marketplace and id, or remove image to use the reference image"
type MachineImage struct {
	// gallery is an image in an Azure Compute Gallery.
	// +optional
	Gallery *GalleryImage `json:"gallery,omitempty"`

	// marketplace is an image in the Azure Marketplace.
	// +optional
	Marketplace *MarketplaceImage `json:"marketplace,omitempty"`

	// id is the resource ID of a managed image or of a gallery image version.
	// +optional
	ID ResourceID `json:"id,omitempty"`
}

// GalleryImage is an image in a community gallery or, with resourceGroup, in a private one.
// +kubebuilder:validation:XValidation:rule="!has(self.subscriptionID) || has(self.resourceGroup)",message="a private gallery needs resourceGroup; for a community gallery remove subscriptionID"
type GalleryImage struct {
	// name is the name of a private gallery or the public name of a community gallery.
	// +required
	Name ImageName `json:"name,omitempty"`

	// image is the name of the image definition.
	// +required
	Image ImageName `json:"image,omitempty"`

	// version is the image version, or "latest". The default is the machine's Kubernetes version without its "v".
	// +optional
	Version ImageName `json:"version,omitempty"`

	// resourceGroup holds a private gallery. Leave it unset for a community gallery.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=90
	// +kubebuilder:validation:Pattern=`^[^/]+$`
	ResourceGroup string `json:"resourceGroup,omitempty"`

	// subscriptionID holds a private gallery. The default is the cluster's subscription.
	// +optional
	SubscriptionID GUID `json:"subscriptionID,omitempty"`
}

// MarketplaceImage is an image in the Azure Marketplace.
type MarketplaceImage struct {
	// publisher is the organisation that made the image.
	// +required
	Publisher ImageName `json:"publisher,omitempty"`

	// offer is the publisher's name for a family of images.
	// +required
	Offer ImageName `json:"offer,omitempty"`

	// sku is one image of the offer.
	// +required
	SKU ImageName `json:"sku,omitempty"`

	// version is the image version, or "latest".
	// +required
	Version ImageName `json:"version,omitempty"`

	// purchasePlan sends the purchase plan that third-party images require. The subscription must have accepted its terms.
	// +optional
	PurchasePlan *bool `json:"purchasePlan,omitempty"`
}

// ImageName is one part of an image's name.
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=128
// +kubebuilder:validation:Pattern=`^[A-Za-z0-9][A-Za-z0-9._-]*$`
type ImageName string

// MachineOSDisk is the disk that a VM boots from.
// +kubebuilder:validation:XValidation:rule="!has(self.ephemeral) || !(has(self.storageAccountType) || has(self.caching) || has(self.diskEncryptionSetID))",message="an ephemeral OS disk lives on the host: remove storageAccountType, caching and diskEncryptionSetID"
type MachineOSDisk struct {
	// sizeGiB is the size of the disk. The default is the size of the image.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=4095
	SizeGiB int32 `json:"sizeGiB,omitempty"`

	// storageAccountType is the kind of managed disk. The default is Premium_LRS, or StandardSSD_LRS for a size without premium storage.
	// +optional
	// +kubebuilder:validation:Enum=Standard_LRS;StandardSSD_LRS;StandardSSD_ZRS;Premium_LRS;Premium_ZRS
	StorageAccountType string `json:"storageAccountType,omitempty"`

	// caching is how the host caches the disk. The default is ReadWrite.
	// +optional
	Caching DiskCaching `json:"caching,omitempty"`

	// ephemeral puts the disk on the named local storage of the host, and not on a managed disk.
	// +optional
	// +kubebuilder:validation:Enum=CacheDisk;ResourceDisk;NvmeDisk
	Ephemeral string `json:"ephemeral,omitempty"`

	// diskEncryptionSetID encrypts the disk with a key that you manage.
	// +optional
	DiskEncryptionSetID ResourceID `json:"diskEncryptionSetID,omitempty"`
}

// MachineDataDisk is an empty managed disk that lives as long as its VM.
type MachineDataDisk struct {
	// name tells the disk from the machine's others. It ends the disk's name in Azure.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([a-z0-9-]*[a-z0-9])?$`
	Name string `json:"name,omitempty"`

	// lun is the disk's logical unit number. On a SCSI controller the disk is /dev/disk/azure/scsi1/lun<N>.
	// +required
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=63
	LUN int32 `json:"lun"`

	// sizeGiB is the size of the disk.
	// +required
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65536
	SizeGiB int32 `json:"sizeGiB,omitempty"`

	// storageAccountType is the kind of managed disk. The default is Premium_LRS, or StandardSSD_LRS for a size without premium storage.
	// +optional
	// +kubebuilder:validation:Enum=Standard_LRS;StandardSSD_LRS;StandardSSD_ZRS;Premium_LRS;Premium_ZRS;PremiumV2_LRS;UltraSSD_LRS
	StorageAccountType string `json:"storageAccountType,omitempty"`

	// caching is how the host caches the disk. The default is None.
	// +optional
	Caching DiskCaching `json:"caching,omitempty"`

	// diskEncryptionSetID encrypts the disk with a key that you manage.
	// +optional
	DiskEncryptionSetID ResourceID `json:"diskEncryptionSetID,omitempty"`
}

// DiskCaching is how a VM's host caches a disk.
// +kubebuilder:validation:Enum=None;ReadOnly;ReadWrite
type DiskCaching string

// BootDiagnostics says whether Azure keeps a VM's serial log.
// +kubebuilder:validation:Enum=Managed;Disabled
type BootDiagnostics string

const (
	// BootDiagnosticsManaged keeps the log in storage that Azure manages.
	BootDiagnosticsManaged BootDiagnostics = "Managed"
	// BootDiagnosticsDisabled keeps no log.
	BootDiagnosticsDisabled BootDiagnostics = "Disabled"
)

// MachineSpot holds the terms of a Spot VM. It may be empty.
type MachineSpot struct {
	// maxPrice is the most to pay, in US dollars an hour, such as "0.05". The default, "-1", pays up to the on-demand price.
	// +optional
	// +kubebuilder:validation:MaxLength=16
	// +kubebuilder:validation:XValidation:rule="self == '-1' || (self.matches('^[0-9]+([.][0-9]{1,5})?$') && self.matches('[1-9]'))",message="maxPrice must be -1, or a price above zero with at most five decimals"
	MaxPrice string `json:"maxPrice,omitempty"`

	// evictionPolicy is what Azure does with an evicted VM. The default is Delete; a deallocated VM keeps its disks and its quota.
	// +optional
	// +kubebuilder:validation:Enum=Delete;Deallocate
	EvictionPolicy string `json:"evictionPolicy,omitempty"`
}

// MachineTrustedLaunch holds the settings of trusted launch. It may be empty.
type MachineTrustedLaunch struct {
	// secureBoot lets only signed boot loaders, kernels and drivers run. The default is true.
	// +optional
	SecureBoot *bool `json:"secureBoot,omitempty"`

	// vTPM gives the VM a virtual Trusted Platform Module. The default is true.
	// +optional
	VTPM *bool `json:"vTPM,omitempty"`
}

// MachineNetwork configures a VM's network interface.
type MachineNetwork struct {
	// subnetID is a subnet to join in place of the cluster's node or control plane subnet.
	// +optional
	SubnetID ResourceID `json:"subnetID,omitempty"`

	// acceleratedNetworking gives the VM a hardware network interface. The default is true where the size supports it.
	// +optional
	AcceleratedNetworking *bool `json:"acceleratedNetworking,omitempty"`

	// ipForwarding lets the VM send from addresses that are not its own, as a CNI without an overlay needs. The default is false.
	// +optional
	IPForwarding *bool `json:"ipForwarding,omitempty"`

	// patch is a JSON merge patch on the body that creates the network interface in Azure, such as
	// {properties: {dnsSettings: {dnsServers: [10.0.0.4]}}}. An unknown field is an error, and so is one that Capstan depends on.
	// +optional
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Patch *runtime.RawExtension `json:"patch,omitempty"`
}
