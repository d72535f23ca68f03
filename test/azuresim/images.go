package azuresim

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

const (
	marketplaceVersions = "Microsoft.Compute/locations/publishers/artifacttypes/offers/skus/versions"
	communityVersions   = "Microsoft.Compute/locations/communityGalleries/images/versions"
	privateVersions     = "Microsoft.Compute/galleries/images/versions"
	managedImages       = "Microsoft.Compute/images"
)

var marketplacePath = regexp.MustCompile(`(?i)/publishers/([^/]+)/artifacttypes/vmimage/offers/([^/]+)/skus/([^/]+)/versions/?([^/]*)$`)

// Cluster API's reference images are of generation 1, in these regions, with a version for each recent Kubernetes
// release (.github/workflows/build-azure-sig.yaml in kubernetes-sigs/image-builder).
var (
	referencePath    = regexp.MustCompile(`(?i)/communityGalleries/ClusterAPI-f72ceb4f-5159-4c26-a0fe-2ea738f0d019/images/[^/]+(?:/versions/([^/]+))?$`)
	referenceRegions = []string{
		"australiaeast", "canadacentral", "eastus", "eastus2", "francecentral", "germanywestcentral",
		"northcentralus", "northeurope", "switzerlandnorth", "uksouth", "westeurope", "westus2",
	}
)

var locationInPath = regexp.MustCompile(`(?i)/providers/Microsoft.Compute/locations/([^/]+)/`)

// homeOfUnreplicated is the one region that has Behaviour.UnreplicatedImages.
const homeOfUnreplicated = "West Central US"

var imageTypes = []string{
	marketplaceVersions, communityVersions, privateVersions, managedImages,
	"Microsoft.Compute/galleries/images", "Microsoft.Compute/locations/communityGalleries/images",
}

func (s *Simulator) addImageRoutes() {
	for _, typeName := range imageTypes {
		s.on(http.MethodGet, typeName+"/*", route{serve: (*call).getImage})
	}
	s.on(http.MethodGet, marketplaceVersions, route{serve: (*call).getImage})
}

// image is what a region has under an image's name.
type image struct {
	missing, unreplicated bool
	generation, osType    string
}

// imageNamed takes an ID, or publisher:offer:sku:version.
func (c *call) imageNamed(name, location string) image {
	found := image{
		missing: selects(c.behaviour.MissingImages, name), unreplicated: selects(c.behaviour.UnreplicatedImages, name),
		generation: "V2", osType: "Linux",
	}
	reference := referencePath.FindStringSubmatch(name)
	if reference != nil {
		wanted := reference[1]
		published := wanted == "" || strings.EqualFold(wanted, "latest") || len(versionsWhere(func(v version) bool { return v.String() == wanted })) > 0
		found.missing = found.missing || !published || !slices.Contains(referenceRegions, regionName(location))
	}
	if reference != nil || selects(c.behaviour.Generation1Images, name) {
		found.generation = "V1"
	}
	if selects(c.behaviour.WindowsImages, name) || selects("^MicrosoftWindows", name) {
		found.osType = "Windows"
	}
	return found
}

func (c *call) getImage() response {
	name, location := c.id, ""
	if parts := locationInPath.FindStringSubmatch(c.id); parts != nil {
		location = parts[1]
	}
	if parts := marketplacePath.FindStringSubmatch(c.id); parts != nil {
		name = strings.Join(parts[1:], ":")
	}
	found, body := c.imageNamed(name, location), document{"name": c.name}
	switch {
	case found.missing:
		return refuse(http.StatusNotFound, codeNotFound, "The image '%s' was not found.", name)
	case c.name == "":
		return ok(document{bareList: []document{{"name": "1.0.0"}}})
	case c.is(privateVersions):
		body.set("properties.publishingProfile.targetRegions", found.targetRegions())
		return ok(body)
	case c.is(communityVersions):
		return ok(body)
	case c.is(marketplaceVersions):
		body.set("properties.osDiskImage.operatingSystem", found.osType)
	case c.is(managedImages):
		body.set("properties.storageProfile.osDisk.osType", found.osType)
		if found.unreplicated {
			body.set("location", regionName(homeOfUnreplicated))
		}
	default:
		body.set("properties.osType", found.osType)
	}
	body.set("properties.hyperVGeneration", found.generation)
	return ok(body)
}

func (i image) targetRegions() []document {
	if i.unreplicated {
		return []document{{"name": homeOfUnreplicated}}
	}
	var targets []document
	for _, r := range regions {
		targets = append(targets, document{"name": r.name})
	}
	return targets
}

// checkImage refuses a VM whose image is missing from its region, or would not boot as the VM asks.
// https://learn.microsoft.com/azure/virtual-machines/generation-2
func (c *call) checkImage(body document) *refusal {
	reference, location := body.object("properties.storageProfile.imageReference"), body.text("location")
	name := cmp.Or(reference.text("id"), reference.text("communityGalleryImageId"),
		strings.Join([]string{reference.text("publisher"), reference.text("offer"), reference.text("sku"), reference.text("version")}, ":"))
	found, security := c.imageNamed(name, location), body.text("properties.securityProfile.securityType")
	switch size := sizeNamed(body.text(vmSizePath)); {
	case found.missing, found.unreplicated && location != regionName(homeOfUnreplicated):
		return refuse(http.StatusNotFound, "GalleryImageNotFound", "The image '%s' is not available in this region.", name)
	case found.generation == "V1" && size != nil && size.generations() == "V2":
		return badRequest(codeBadRequest, "The selected VM size '%s' cannot boot Hypervisor Generation '1'.", size.name)
	case found.generation == "V1" && selects("^(TrustedLaunch|ConfidentialVM)$", security):
		return badRequest(codeBadRequest, "The security type '%s' is not supported for an image of Hypervisor Generation '1'.", security)
	case found.osType == "Windows" && body.has("properties.osProfile.linuxConfiguration"):
		return invalid("The value of parameter linuxConfiguration is invalid.")
	default:
		return nil
	}
}
