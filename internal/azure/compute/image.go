package compute

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"k8s.io/utils/ptr"

	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/resources"
)

const (
	galleriesAPIVersion = "2024-03-03"
	// imageLifetime lets the machines of a rollout share one look at their image.
	imageLifetime = 5 * time.Minute
)

// imageTraits are read from a marketplace image, a gallery's image definition or a managed image.
type imageTraits struct {
	Location   string
	Properties struct {
		HyperVGeneration, Architecture string
		// Each of the three names the operating system in a place of its own.
		OSDiskImage    struct{ OperatingSystem string }
		OSType         string
		StorageProfile struct{ OSDisk struct{ OSType string } }
	}
	// regions are those that have the image. They are empty if Azure does not say.
	regions []string
}

func (t imageTraits) windows() bool {
	return strings.EqualFold(cmp.Or(t.Properties.OSDiskImage.OperatingSystem, t.Properties.OSType, t.Properties.StorageProfile.OSDisk.OSType), "Windows")
}

// CheckImage returns why a VM could not boot from its image, or "".
func (c *Client) CheckImage(ctx context.Context, spec VMSpec) (string, error) {
	reference, _, err := c.image(spec)
	if err != nil {
		return "", err
	}
	name := imageName(reference)
	traits, err := c.images.Get(ctx, strings.ToLower(spec.Location+" "+name), c.session.Now().Add(-imageLifetime), func(ctx context.Context) (imageTraits, error) {
		return c.readImage(ctx, spec.Location, reference)
	})
	generation, isArm := traits.Properties.HyperVGeneration, strings.EqualFold(traits.Properties.Architecture, "Arm64")
	switch missing := azure.IsNotFound(err); {
	case missing && spec.Shape.Image == nil:
		return fmt.Sprintf("%s has no image %s: Cluster API publishes its reference image only in some regions and for recent Kubernetes versions, "+
			"so choose another region or version, or set image", spec.Location, name), nil
	case missing:
		return fmt.Sprintf("%s has no image %s: check its name and version", spec.Location, name), nil
	case err != nil:
		return "", fmt.Errorf("reading image %s: %w", name, err)
	case len(traits.regions) > 0 && !slices.Contains(traits.regions, azure.Location(spec.Location)):
		return fmt.Sprintf("%s has no image %s, which is only in %s: copy it to this region", spec.Location, name, strings.Join(traits.regions, ", ")), nil
	case traits.windows():
		return fmt.Sprintf("image %s runs Windows: %s", name, onlyLinux), nil
	case generation != "" && len(spec.Size.Generations) > 0 && !slices.Contains(spec.Size.Generations, generation):
		return fmt.Sprintf("image %s is of generation %s, and %s boots only %s: choose another image or size",
			name, generation, spec.Size.Name, strings.Join(spec.Size.Generations, " and ")), nil
	case generation == "V1" && secureLaunch(spec.Shape) != "":
		return fmt.Sprintf("image %s is of generation V1, and %s needs V2: set image to one of generation V2", name, secureLaunch(spec.Shape)), nil
	case traits.Properties.Architecture != "" && isArm != (spec.Size.Architecture == "arm64"):
		return fmt.Sprintf("image %s is for %s, and %s is %s", name, traits.Properties.Architecture, spec.Size.Name, spec.Size.Architecture), nil
	default:
		return "", nil
	}
}

// ImageUnreadable reports whether an error of CheckImage means that this identity will never be told of the image.
// It may be able to boot from it all the same.
func ImageUnreadable(err error) bool {
	return azure.Is(err, azure.Refused) || azure.HasCode(err, "InvalidAuthenticationTokenTenant")
}

func imageName(reference *armcompute.ImageReference) string {
	if reference.Publisher != nil {
		return strings.Join([]string{*reference.Publisher, *reference.Offer, *reference.SKU, *reference.Version}, ":")
	}
	return cmp.Or(ptr.Deref(reference.CommunityGalleryImageID, ""), ptr.Deref(reference.ID, ""))
}

func (c *Client) readImage(ctx context.Context, location string, reference *armcompute.ImageReference) (imageTraits, error) {
	region := "/subscriptions/" + c.session.SubscriptionID + "/providers/Microsoft.Compute/locations/" + location
	switch name := imageName(reference); {
	case reference.Publisher != nil:
		return c.marketplaceImage(ctx, fmt.Sprintf("%s/publishers/%s/artifacttypes/vmimage/offers/%s/skus/%s/versions",
			region, *reference.Publisher, *reference.Offer, *reference.SKU), *reference.Version)
	case reference.CommunityGalleryImageID != nil:
		return c.galleryImage(ctx, region+name)
	case strings.Contains(strings.ToLower(name), "/galleries/"):
		return c.galleryImage(ctx, name)
	default:
		traits, err := azure.Get[imageTraits](ctx, c.session, azure.URI(name, resources.ComputeAPIVersion))
		if traits.Location != "" {
			traits.regions = []string{azure.Location(traits.Location)}
		}
		return traits, err
	}
}

// galleryVersion names regions only in a private gallery. A community gallery is asked in the region itself.
type galleryVersion struct {
	Properties struct {
		PublishingProfile struct{ TargetRegions []struct{ Name string } }
	}
}

// galleryImage takes the ID of a definition or of one of its versions. Only the definition has the traits.
func (c *Client) galleryImage(ctx context.Context, id string) (_ imageTraits, err error) {
	var version galleryVersion
	if strings.EqualFold(path.Base(path.Dir(id)), "versions") {
		if !strings.EqualFold(path.Base(id), "latest") {
			if version, err = azure.Get[galleryVersion](ctx, c.session, azure.URI(id, galleriesAPIVersion)); err != nil {
				return imageTraits{}, err
			}
		}
		id = path.Dir(path.Dir(id))
	}
	traits, err := azure.Get[imageTraits](ctx, c.session, azure.URI(id, galleriesAPIVersion))
	for _, target := range version.Properties.PublishingProfile.TargetRegions {
		traits.regions = append(traits.regions, azure.Location(target.Name))
	}
	return traits, err
}

// marketplaceImage looks up the latest version itself, as the Azure CLI does.
func (c *Client) marketplaceImage(ctx context.Context, versions, version string) (imageTraits, error) {
	if strings.EqualFold(version, "latest") {
		newest, err := azure.Get[[]struct{ Name string }](ctx, c.session, azure.URI(versions, resources.ComputeAPIVersion)+"&$top=1&$orderby=name%20desc")
		if err != nil || len(newest) == 0 {
			return imageTraits{}, cmp.Or[error](err, &azure.Error{Class: azure.NotFound})
		}
		version = newest[0].Name
	}
	return azure.Get[imageTraits](ctx, c.session, azure.URI(versions+"/"+version, resources.ComputeAPIVersion))
}

// SizesInUse counts a cluster's VMs by lower-case size.
func (c *Client) SizesInUse(ctx context.Context, group, ownerTag string) (map[string]int32, error) {
	vms, err := azure.List[struct {
		Tags       map[string]string
		Properties struct{ HardwareProfile struct{ VMSize string } }
	}](ctx, c.session, azure.URI(azure.GroupID(c.session.SubscriptionID, group)+"/providers/"+resources.VirtualMachines, resources.ComputeAPIVersion))
	counts := map[string]int32{}
	for _, vm := range vms {
		if azure.OwnedBy(vm.Tags, ownerTag) {
			counts[strings.ToLower(vm.Properties.HardwareProfile.VMSize)]++
		}
	}
	return counts, azure.IgnoreNotFound(err)
}
