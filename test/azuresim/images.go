package azuresim

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"
)

const marketplaceVersions = "Microsoft.Compute/locations/publishers/artifacttypes/offers/skus/versions"

var marketplacePath = regexp.MustCompile(`(?i)/publishers/([^/]+)/artifacttypes/vmimage/offers/([^/]+)/skus/([^/]+)/versions/?([^/]*)$`)

var imageTypes = []string{
	marketplaceVersions, "Microsoft.Compute/images", "Microsoft.Compute/galleries/images", "Microsoft.Compute/galleries/images/versions",
	"Microsoft.Compute/locations/communityGalleries/images", "Microsoft.Compute/locations/communityGalleries/images/versions",
}

func (s *Simulator) addImageRoutes() {
	for _, typeName := range imageTypes {
		s.on(http.MethodGet, typeName+"/*", route{serve: (*call).getImage})
	}
	s.on(http.MethodGet, marketplaceVersions, route{serve: (*call).getImage})
}

func (c *call) getImage() response {
	name := c.id
	if parts := marketplacePath.FindStringSubmatch(c.id); parts != nil {
		name = strings.Join(parts[1:], ":")
	}
	generation := "V2"
	if selects(c.behaviour.Generation1Images, name) {
		generation = "V1"
	}
	switch {
	case selects(c.behaviour.MissingImages, name):
		return refuse(http.StatusNotFound, codeNotFound, "The image '%s' was not found.", name)
	case c.name == "":
		return ok(document{bareList: []document{{"name": "1.0.0"}}})
	case strings.HasSuffix(c.typeName, "/images/versions"):
		return ok(document{"name": c.name})
	default:
		return ok(document{"name": c.name, "properties": document{"hyperVGeneration": generation}})
	}
}

// checkImage refuses a VM whose image is missing, or of a generation that its size does not boot.
func (c *call) checkImage(body document) *refusal {
	image := body.object("properties.storageProfile.imageReference")
	name := cmp.Or(image.text("id"), image.text("communityGalleryImageId"),
		strings.Join([]string{image.text("publisher"), image.text("offer"), image.text("sku"), image.text("version")}, ":"))
	switch size := sizeNamed(body.text(vmSizePath)); {
	case selects(c.behaviour.MissingImages, name):
		return refuse(http.StatusNotFound, "GalleryImageNotFound", "The image '%s' is not available in this region.", name)
	case selects(c.behaviour.Generation1Images, name) && size != nil && size.generations() == "V2":
		return badRequest(codeBadRequest, "The selected VM size '%s' cannot boot Hypervisor Generation '1'.", size.name)
	default:
		return nil
	}
}
