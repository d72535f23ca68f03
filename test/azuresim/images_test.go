package azuresim

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

const referenceImage = "/CommunityGalleries/ClusterAPI-f72ceb4f-5159-4c26-a0fe-2ea738f0d019/Images/capi-ubun2-2404"

func referenceVM(version, properties string) string {
	return merged(vmWith(`{"properties": {`+properties+`}}`),
		`{"properties": {"storageProfile": {"imageReference": {"communityGalleryImageId": "`+referenceImage+`/Versions/`+version+`"}}}}`)
}

func TestTheReferenceImagesAreOfGeneration1InSomeRegions(t *testing.T) {
	w := newComputeWorld(t)
	in := func(location string) string {
		return "/subscriptions/" + testSubscription + "/providers/Microsoft.Compute/locations/" + location + referenceImage
	}
	assert.Equal(t, "V1", w.get(in("westeurope")).text("properties.hyperVGeneration"))
	w.get(in("westeurope") + "/Versions/1.34.2")
	w.refused("404 NotFound", http.MethodGet, in("westeurope")+"/Versions/1.28.3", "")
	w.refused("404 NotFound", http.MethodGet, in("swedencentral")+"/Versions/1.34.2", "")

	w.refused("404 GalleryImageNotFound", http.MethodPut, vmID, referenceVM("1.28.3", ""))
	w.refused("400 BadRequest", http.MethodPut, vmID, referenceVM("1.34.2", `"hardwareProfile": {"vmSize": "Standard_D2s_v6"}`))
	w.refused("400 BadRequest", http.MethodPut, vmID, referenceVM("1.34.2", `"securityProfile": {"securityType": "TrustedLaunch"}`))
	w.put(vmID, referenceVM("1.34.2", ""))
}
