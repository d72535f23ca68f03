package azuresim

import (
	"net/http"
	"testing"
)

func TestAnUnregisteredProviderTakesNoWrite(t *testing.T) {
	w := newWorld(t, Options{})
	w.behave(Behaviour{UnregisteredProviders: "Microsoft.Network"})
	w.refused("409 MissingSubscriptionRegistration", http.MethodPut, publicIPID, basePublicIP)
}

func TestAVMNeedsAnOpenSizeItsFamilysQuotaAndAnImageThatBoots(t *testing.T) {
	w := newComputeWorld(t)
	for behaviour, want := range map[Behaviour]string{
		{ClosedSizes: "_A100_"}:          "409 SkuNotAvailable",
		{FamilyCoreQuota: 23}:            "409 OperationNotAllowed",
		{MissingImages: `1\.34\.2`}:      "404 GalleryImageNotFound",
		{Generation1Images: "/Images/i"}: "400 BadRequest",
	} {
		w.behave(behaviour)
		w.refused(want, http.MethodPut, vmID, vmWith(`{"properties": {"hardwareProfile": {"vmSize": "Standard_NC24ads_A100_v4"}}}`))
	}
	w.behave(Behaviour{ClosedSizes: "_A100_", FamilyCoreQuota: 2, Generation1Images: "/Images/i"})
	w.put(vmID, vmWith("{}"))
}
