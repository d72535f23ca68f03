package compute

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/resources"
)

const galleriesAPIVersion = "2024-03-03"

// imageTraits are alike in a marketplace image, a gallery's image definition and a managed image.
type imageTraits struct {
	Properties struct{ HyperVGeneration, Architecture string }
}

// CheckImage returns why a VM could not boot from its image, or "".
func (c *Client) CheckImage(ctx context.Context, spec VMSpec) (string, error) {
	reference, _, err := c.image(spec)
	if err != nil {
		return "", err
	}
	region := "/subscriptions/" + c.session.SubscriptionID + "/providers/Microsoft.Compute/locations/" + spec.Location
	var traits imageTraits
	name := cmp.Or(ptr.Deref(reference.CommunityGalleryImageID, ""), ptr.Deref(reference.ID, ""))
	switch {
	case reference.CommunityGalleryImageID != nil:
		traits, err = c.galleryImage(ctx, region+name)
	case strings.Contains(strings.ToLower(name), "/galleries/"):
		traits, err = c.galleryImage(ctx, name)
	case name != "":
		traits, err = azure.Get[imageTraits](ctx, c.session, azure.URI(name, resources.ComputeAPIVersion))
	default:
		name = strings.Join([]string{*reference.Publisher, *reference.Offer, *reference.SKU, *reference.Version}, ":")
		traits, err = c.marketplaceImage(ctx, fmt.Sprintf("%s/publishers/%s/artifacttypes/vmimage/offers/%s/skus/%s/versions",
			region, *reference.Publisher, *reference.Offer, *reference.SKU), *reference.Version)
	}
	generation, isArm := traits.Properties.HyperVGeneration, strings.EqualFold(traits.Properties.Architecture, "Arm64")
	switch {
	case azure.IsNotFound(err):
		return fmt.Sprintf("%s has no image %s", spec.Location, name), nil
	case err != nil:
		return "", fmt.Errorf("reading image %s: %w", name, err)
	case generation != "" && len(spec.Size.Generations) > 0 && !slices.Contains(spec.Size.Generations, generation):
		return fmt.Sprintf("image %s is of generation %s, and %s boots only %s", name, generation, spec.Size.Name, strings.Join(spec.Size.Generations, " and ")), nil
	case generation == "V1" && spec.Shape.TrustedLaunch != nil:
		return fmt.Sprintf("image %s is of generation V1, and trustedLaunch needs V2", name), nil
	case traits.Properties.Architecture != "" && isArm != (spec.Size.Architecture == "arm64"):
		return fmt.Sprintf("image %s is for %s, and %s is %s", name, traits.Properties.Architecture, spec.Size.Name, spec.Size.Architecture), nil
	default:
		return "", nil
	}
}

// galleryImage takes the ID of a definition or of one of its versions. Only the definition has the traits.
func (c *Client) galleryImage(ctx context.Context, id string) (imageTraits, error) {
	if strings.EqualFold(path.Base(path.Dir(id)), "versions") {
		if !strings.EqualFold(path.Base(id), "latest") {
			if _, err := azure.Get[struct{}](ctx, c.session, azure.URI(id, galleriesAPIVersion)); err != nil {
				return imageTraits{}, err
			}
		}
		id = path.Dir(path.Dir(id))
	}
	return azure.Get[imageTraits](ctx, c.session, azure.URI(id, galleriesAPIVersion))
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
