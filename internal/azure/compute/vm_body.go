package compute

import (
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"golang.org/x/crypto/ssh"
	"k8s.io/utils/ptr"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
)

const (
	adminUsername = "capstan"

	defaultEvictionPolicy  = "Delete"
	defaultOSDiskCaching   = "ReadWrite"
	defaultDataDiskCaching = "None"

	// Cluster API's reference images, with one version for each Kubernetes release
	// (azure/defaults.go in kubernetes-sigs/cluster-api-provider-azure).
	referenceGallery = "ClusterAPI-f72ceb4f-5159-4c26-a0fe-2ea738f0d019"
	referenceImage   = "capi-ubun2-2404"
)

// unusablePublicKey satisfies Azure, which wants a password or a key on every Linux VM.
// The private half is thrown away.
var unusablePublicKey = sync.OnceValues(func() (string, error) {
	private, err := rsa.GenerateKey(rand.Reader, 3072)
	if err != nil {
		return "", err
	}
	public, err := ssh.NewPublicKey(&private.PublicKey)
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(public))), nil
})

// vmBody asks Azure to delete the network interface and the disks with the VM, so that one DELETE removes all.
func (c *Client) vmBody(spec VMSpec) (armcompute.VirtualMachine, error) {
	image, plan, err := c.image(spec)
	if err != nil {
		return armcompute.VirtualMachine{}, err
	}
	osProfile, err := osProfile(spec)
	if err != nil {
		return armcompute.VirtualMachine{}, err
	}
	properties := &armcompute.VirtualMachineProperties{
		HardwareProfile: &armcompute.HardwareProfile{VMSize: new(armcompute.VirtualMachineSizeTypes(spec.Size.Name))},
		StorageProfile:  &armcompute.StorageProfile{ImageReference: image, OSDisk: osDisk(spec), DataDisks: dataDisks(spec)},
		OSProfile:       osProfile,
		NetworkProfile: &armcompute.NetworkProfile{NetworkInterfaces: []*armcompute.NetworkInterfaceReference{{
			ID:         new(c.nicID(spec.Group, spec.Name)),
			Properties: &armcompute.NetworkInterfaceReferenceProperties{Primary: new(true), DeleteOption: new(armcompute.DeleteOptionsDelete)},
		}}},
		DiagnosticsProfile: &armcompute.DiagnosticsProfile{BootDiagnostics: &armcompute.BootDiagnostics{
			Enabled: new(spec.Shape.BootDiagnostics != infrav1.BootDiagnosticsDisabled),
		}},
		SecurityProfile: securityProfile(spec.Shape),
	}
	if spec.AvailabilitySet != "" {
		properties.AvailabilitySet = &armcompute.SubResource{ID: new(c.availabilitySetID(spec.Group, spec.AvailabilitySet))}
	}
	for _, disk := range spec.Shape.DataDisks {
		if disk.StorageAccountType == string(armcompute.StorageAccountTypesUltraSSDLRS) {
			properties.AdditionalCapabilities = &armcompute.AdditionalCapabilities{UltraSSDEnabled: new(true)}
		}
	}
	if spot := spec.Shape.Spot; spot != nil {
		price, err := maxPrice(spot)
		if err != nil {
			return armcompute.VirtualMachine{}, fmt.Errorf("reading spot.maxPrice: %w", err)
		}
		properties.Priority = new(armcompute.VirtualMachinePriorityTypesSpot)
		properties.EvictionPolicy = new(armcompute.VirtualMachineEvictionPolicyTypes(cmp.Or(spot.EvictionPolicy, defaultEvictionPolicy)))
		properties.BillingProfile = &armcompute.BillingProfile{MaxPrice: &price}
	}

	vm := armcompute.VirtualMachine{
		Location:   &spec.Location,
		Tags:       azure.ToPointers(spec.Tags),
		Plan:       plan,
		Identity:   identity(spec.Shape.UserAssignedIdentityIDs),
		Properties: properties,
	}
	if spec.Zone != "" {
		vm.Zones = []*string{&spec.Zone}
	}
	return patched(vm, spec.Shape, vmPatch)
}

func maxPrice(spot *infrav1.MachineSpot) (float64, error) {
	return strconv.ParseFloat(cmp.Or(spot.MaxPrice, "-1"), 64)
}

func imageOf(shape infrav1.CapstanMachineShape) infrav1.MachineImage {
	return ptr.Deref(shape.Image, infrav1.MachineImage{Gallery: &infrav1.GalleryImage{Name: referenceGallery, Image: referenceImage}})
}

func (c *Client) image(spec VMSpec) (*armcompute.ImageReference, *armcompute.Plan, error) {
	version, err := spec.imageVersion()
	if err != nil {
		return nil, nil, err
	}
	image := imageOf(spec.Shape)

	switch gallery, market := image.Gallery, image.Marketplace; {
	case market != nil:
		reference := &armcompute.ImageReference{
			Publisher: new(string(market.Publisher)),
			Offer:     new(string(market.Offer)),
			SKU:       new(string(market.SKU)),
			Version:   new(string(market.Version)),
		}
		if !ptr.Deref(market.PurchasePlan, false) {
			return reference, nil, nil
		}
		return reference, &armcompute.Plan{Publisher: reference.Publisher, Product: reference.Offer, Name: reference.SKU}, nil
	case gallery == nil:
		return &armcompute.ImageReference{ID: new(string(image.ID))}, nil, nil
	case gallery.ResourceGroup == "":
		id := fmt.Sprintf("/CommunityGalleries/%s/Images/%s/Versions/%s", gallery.Name, gallery.Image, version)
		return &armcompute.ImageReference{CommunityGalleryImageID: &id}, nil, nil
	default:
		id := fmt.Sprintf("/subscriptions/%s/resourceGroups/%s/providers/Microsoft.Compute/galleries/%s/images/%s",
			cmp.Or(string(gallery.SubscriptionID), c.session.SubscriptionID), gallery.ResourceGroup, gallery.Name, gallery.Image)
		// The ID of an image definition stands for its latest version.
		if !strings.EqualFold(version, "latest") {
			id += "/versions/" + version
		}
		return &armcompute.ImageReference{ID: &id}, nil, nil
	}
}

func osProfile(spec VMSpec) (*armcompute.OSProfile, error) {
	key := strings.TrimSpace(spec.Shape.SSHPublicKey)
	if key == "" {
		var err error
		if key, err = unusablePublicKey(); err != nil {
			return nil, fmt.Errorf("making a placeholder SSH key: %w", err)
		}
	}
	return &armcompute.OSProfile{
		ComputerName:  &spec.Name,
		AdminUsername: new(adminUsername),
		CustomData:    new(base64.StdEncoding.EncodeToString(spec.BootstrapData)),
		LinuxConfiguration: &armcompute.LinuxConfiguration{
			DisablePasswordAuthentication: new(true),
			SSH: &armcompute.SSHConfiguration{PublicKeys: []*armcompute.SSHPublicKey{{
				Path:    new("/home/" + adminUsername + "/.ssh/authorized_keys"),
				KeyData: &key,
			}}},
		},
	}, nil
}

func osDisk(spec VMSpec) *armcompute.OSDisk {
	wanted := spec.Shape.OSDisk
	disk := &armcompute.OSDisk{
		Name:         new(osDiskName(spec.Name)),
		CreateOption: new(armcompute.DiskCreateOptionTypesFromImage),
		DeleteOption: new(armcompute.DiskDeleteOptionTypesDelete),
	}
	if wanted.SizeGiB > 0 {
		disk.DiskSizeGB = &wanted.SizeGiB
	}
	if wanted.Ephemeral != "" {
		disk.Caching = new(armcompute.CachingTypesReadOnly)
		disk.DiffDiskSettings = &armcompute.DiffDiskSettings{
			Option:    new(armcompute.DiffDiskOptionsLocal),
			Placement: new(armcompute.DiffDiskPlacement(wanted.Ephemeral)),
		}
		return disk
	}
	disk.Caching = new(cmp.Or(armcompute.CachingTypes(wanted.Caching), defaultOSDiskCaching))
	disk.ManagedDisk = managedDisk(spec.Size, wanted.StorageAccountType, wanted.DiskEncryptionSetID)
	return disk
}

func dataDisks(spec VMSpec) []*armcompute.DataDisk {
	var disks []*armcompute.DataDisk
	for _, wanted := range spec.Shape.DataDisks {
		disks = append(disks, &armcompute.DataDisk{
			Name:         new(dataDiskName(spec.Name, wanted.Name)),
			Lun:          &wanted.LUN,
			DiskSizeGB:   &wanted.SizeGiB,
			CreateOption: new(armcompute.DiskCreateOptionTypesEmpty),
			DeleteOption: new(armcompute.DiskDeleteOptionTypesDelete),
			Caching:      new(cmp.Or(armcompute.CachingTypes(wanted.Caching), defaultDataDiskCaching)),
			ManagedDisk:  managedDisk(spec.Size, wanted.StorageAccountType, wanted.DiskEncryptionSetID),
		})
	}
	return disks
}

func (s Size) bestDisk() armcompute.StorageAccountTypes {
	if s.PremiumStorage {
		return armcompute.StorageAccountTypesPremiumLRS
	}
	return armcompute.StorageAccountTypesStandardSSDLRS
}

func managedDisk(size Size, accountType string, encryptionSet infrav1.ResourceID) *armcompute.ManagedDiskParameters {
	disk := &armcompute.ManagedDiskParameters{StorageAccountType: new(cmp.Or(armcompute.StorageAccountTypes(accountType), size.bestDisk()))}
	if encryptionSet != "" {
		disk.DiskEncryptionSet = &armcompute.DiskEncryptionSetParameters{ID: new(string(encryptionSet))}
	}
	return disk
}

func securityProfile(shape infrav1.CapstanMachineShape) *armcompute.SecurityProfile {
	if shape.TrustedLaunch == nil && !ptr.Deref(shape.EncryptionAtHost, false) {
		return nil
	}
	profile := &armcompute.SecurityProfile{}
	if ptr.Deref(shape.EncryptionAtHost, false) {
		profile.EncryptionAtHost = new(true)
	}
	if launch := shape.TrustedLaunch; launch != nil {
		profile.SecurityType = new(armcompute.SecurityTypesTrustedLaunch)
		profile.UefiSettings = &armcompute.UefiSettings{
			SecureBootEnabled: new(ptr.Deref(launch.SecureBoot, true)),
			VTpmEnabled:       new(ptr.Deref(launch.VTPM, true)),
		}
	}
	return profile
}

func identity(ids []infrav1.ResourceID) *armcompute.VirtualMachineIdentity {
	if len(ids) == 0 {
		return nil
	}
	assigned := map[string]*armcompute.UserAssignedIdentitiesValue{}
	for _, id := range ids {
		assigned[string(id)] = &armcompute.UserAssignedIdentitiesValue{}
	}
	return &armcompute.VirtualMachineIdentity{Type: new(armcompute.ResourceIdentityTypeUserAssigned), UserAssignedIdentities: assigned}
}
