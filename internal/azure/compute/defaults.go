package compute

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// Defaults are what the unset fields of a shape depend on.
type Defaults struct {
	Size                                        Size
	KubernetesVersion, SubscriptionID, SubnetID string
}

// Spell returns a shape with every default filled in and with one spelling of each value, so that two shapes
// which make the same VM come out equal. The result is only for comparing.
func (d Defaults) Spell(original infrav1.CapstanMachineShape) infrav1.CapstanMachineShape {
	shape := *original.DeepCopy()
	shape.VMSize, shape.SSHPublicKey = strings.ToLower(shape.VMSize), strings.TrimSpace(shape.SSHPublicKey)
	shape.BootDiagnostics = cmp.Or(shape.BootDiagnostics, infrav1.BootDiagnosticsManaged)
	shape.EncryptionAtHost = orElse(shape.EncryptionAtHost, false)
	shape.Patch, shape.Network.Patch = spellPatch(shape.Patch), spellPatch(shape.Network.Patch)
	shape.Network.SubnetID = lower(cmp.Or(shape.Network.SubnetID, infrav1.ResourceID(d.SubnetID)))
	shape.Network.AcceleratedNetworking = orElse(shape.Network.AcceleratedNetworking, d.Size.AcceleratedNetworking)
	shape.Network.IPForwarding = orElse(shape.Network.IPForwarding, false)
	for i, id := range shape.UserAssignedIdentityIDs {
		shape.UserAssignedIdentityIDs[i] = lower(id)
	}
	if launch := shape.TrustedLaunch; launch != nil {
		launch.SecureBoot, launch.VTPM = orElse(launch.SecureBoot, true), orElse(launch.VTPM, true)
	}
	if spot := shape.Spot; spot != nil {
		spot.EvictionPolicy = cmp.Or(spot.EvictionPolicy, defaultEvictionPolicy)
		if price, err := maxPrice(spot); err == nil {
			spot.MaxPrice = strconv.FormatFloat(price, 'f', -1, 64)
		}
	}
	d.spellDisks(&shape)
	d.spellImage(&shape)
	return shape
}

func (d Defaults) spellDisks(shape *infrav1.CapstanMachineShape) {
	if disk := &shape.OSDisk; disk.Ephemeral == "" {
		disk.StorageAccountType = cmp.Or(disk.StorageAccountType, string(d.Size.bestDisk()))
		disk.Caching, disk.DiskEncryptionSetID = cmp.Or(disk.Caching, defaultOSDiskCaching), lower(disk.DiskEncryptionSetID)
	}
	for i := range shape.DataDisks {
		disk := &shape.DataDisks[i]
		disk.StorageAccountType = cmp.Or(disk.StorageAccountType, string(d.Size.bestDisk()))
		disk.Caching, disk.DiskEncryptionSetID = cmp.Or(disk.Caching, defaultDataDiskCaching), lower(disk.DiskEncryptionSetID)
	}
	slices.SortFunc(shape.DataDisks, func(a, b infrav1.MachineDataDisk) int { return cmp.Compare(a.LUN, b.LUN) })
}

func (d Defaults) spellImage(shape *infrav1.CapstanMachineShape) {
	// A Kubernetes version that selects no image leaves the image's unset.
	version, _ := VMSpec{Shape: *shape, KubernetesVersion: d.KubernetesVersion}.imageVersion()
	image := imageOf(*shape)
	image.ID = lower(image.ID)
	if gallery := image.Gallery; gallery != nil {
		gallery.Version = infrav1.ImageName(version)
		if gallery.ResourceGroup != "" {
			gallery.SubscriptionID = lower(cmp.Or(gallery.SubscriptionID, infrav1.GUID(d.SubscriptionID)))
		}
	}
	if market := image.Marketplace; market != nil {
		market.PurchasePlan = orElse(market.PurchasePlan, false)
	}
	shape.Image = &image
}

// spellPatch puts the keys in order, and takes an empty patch for none.
func spellPatch(patch *runtime.RawExtension) *runtime.RawExtension {
	var members map[string]any
	if patch == nil || json.Unmarshal(patch.Raw, &members) != nil {
		return patch
	}
	if len(members) == 0 {
		return nil
	}
	ordered, _ := json.Marshal(members) //nolint:errchkjson // It was read from JSON.
	return &runtime.RawExtension{Raw: ordered}
}

func orElse(set *bool, fallback bool) *bool { return new(ptr.Deref(set, fallback)) }

func lower[Text ~string](text Text) Text { return Text(strings.ToLower(string(text))) }
