package compute

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// maxCustomDataBytes is Azure's limit on decoded custom data (OSProfile.CustomData in the Compute SDK).
const maxCustomDataBytes = 65535

var fullVersion = regexp.MustCompile(`^v?(\d+\.\d+\.\d+)([-+].*)?$`)

// VMSpec is everything needed to create a VM and its network interface.
type VMSpec struct {
	Group, Name, Location string
	Shape                 infrav1.CapstanMachineShape
	// Size is what the region says of Shape.VMSize.
	Size Size
	// KubernetesVersion selects the image when the shape does not.
	KubernetesVersion string
	Zone              string
	AvailabilitySet   string
	SubnetID          string
	BackendPoolID     string
	// Tags include the cluster's owner tag.
	Tags          map[string]string
	BootstrapData []byte
}

// Validate returns every reason why Azure would refuse the VM that can be known without asking it.
func (s VMSpec) Validate() error {
	var problems []string
	refuse := func(refused bool, format, value string) {
		if refused {
			problems = append(problems, fmt.Sprintf(format, value))
		}
	}
	shape, size := s.Shape, s.Size
	inSet := s.AvailabilitySet != ""

	refuse(size.Closed,
		"%s: choose another size or region, or ask Azure support for access", fmt.Sprintf("%s does not offer %s to this subscription", s.Location, size.Name))
	refuse(inSet && shape.Spot != nil,
		"Azure refuses Spot VMs in an availability set (%s): remove spot, or do not use a set", s.AvailabilitySet)
	refuse(inSet && s.Zone != "",
		"a VM cannot be in both zone %s and an availability set: remove the failure domain or the placement", s.Zone)
	refuse(s.Zone != "" && !size.Closed && !slices.Contains(size.Zones, s.Zone),
		"%s: choose another zone or size", fmt.Sprintf("%s offers %s in zones %v, not in zone %s", s.Location, size.Name, size.Zones, s.Zone))
	refuse(ptr.Deref(shape.Network.AcceleratedNetworking, false) && !size.AcceleratedNetworking,
		"%s has no accelerated networking: remove network.acceleratedNetworking or choose another size", size.Name)
	refuse(shape.OSDisk.Ephemeral != "" && !size.EphemeralOSDisk,
		"%s has no ephemeral OS disks: remove osDisk.ephemeral or choose another size", size.Name)
	refuse(shape.OSDisk.Ephemeral != "" && shape.Spot != nil && shape.Spot.EvictionPolicy == "Deallocate",
		"a VM with an ephemeral OS disk (%s) cannot be deallocated: remove spot.evictionPolicy", shape.OSDisk.Ephemeral)
	refuse(shape.TrustedLaunch != nil && !size.TrustedLaunch,
		"%s has no trusted launch: remove trustedLaunch or choose another size", size.Name)
	refuse(size.MaxDataDisks > 0 && len(shape.DataDisks) > size.MaxDataDisks,
		"%s: remove some or choose another size", fmt.Sprintf("%s takes at most %d dataDisks", size.Name, size.MaxDataDisks))
	refuse(s.usesPremiumStorage() && !size.PremiumStorage,
		"%s has no premium storage: remove storageAccountType or choose another size", size.Name)
	refuse(shape.Image == nil && size.Architecture == "arm64",
		"the reference image is for amd64 and %s is arm64: set image", size.Name)
	refuse(len(s.BootstrapData) > maxCustomDataBytes,
		"%s: make the bootstrap config smaller", fmt.Sprintf("the bootstrap data is %d bytes and Azure takes %d", len(s.BootstrapData), maxCustomDataBytes))
	refuse(len(s.Tags) > maxTags,
		"%s: remove some", fmt.Sprintf("the cluster's, the machine's and Capstan's tags come to %d and Azure takes %d", len(s.Tags), maxTags))
	_, versionErr := s.imageVersion()
	_, vmErr := vmPatch(shape)
	_, nicErr := nicPatch(shape)
	if err := errors.Join(versionErr, vmErr, nicErr); err != nil {
		problems = append(problems, strings.Split(err.Error(), "\n")...)
	}

	if len(problems) == 0 {
		return nil
	}
	return errors.New(strings.Join(problems, "; "))
}

func (s VMSpec) usesPremiumStorage() bool {
	return strings.HasPrefix(s.Shape.OSDisk.StorageAccountType, "Premium") ||
		slices.ContainsFunc(s.Shape.DataDisks, func(disk infrav1.MachineDataDisk) bool {
			return strings.HasPrefix(disk.StorageAccountType, "Premium")
		})
}

// imageVersion is the version of a gallery image, and empty for any other kind.
func (s VMSpec) imageVersion() (string, error) {
	if image := s.Shape.Image; image != nil {
		if image.Gallery == nil {
			return "", nil
		}
		if image.Gallery.Version != "" {
			return string(image.Gallery.Version), nil
		}
	}
	match := fullVersion.FindStringSubmatch(s.KubernetesVersion)
	if match == nil {
		return "", fmt.Errorf("the Kubernetes version %q does not select an image: give a full version such as v1.34.2, or name an image and its version", s.KubernetesVersion)
	}
	return match[1], nil
}
