package azuresim

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnUnregisteredProviderTakesNoWrite(t *testing.T) {
	w := newWorld(t, Options{})
	w.behave(Behaviour{UnregisteredProviders: "Microsoft.Network"})
	w.refused("409 MissingSubscriptionRegistration", http.MethodPut, publicIPID, basePublicIP)
}

func TestAVMNeedsAnOpenSizeItsFamilysQuotaAndAnImageThatBoots(t *testing.T) {
	w := newComputeWorld(t)
	for behaviour, want := range map[Behaviour]string{
		{ClosedSizes: "_A100_"}:           "409 SkuNotAvailable",
		{FamilyCoreQuota: 23}:             "409 OperationNotAllowed",
		{MissingImages: `1\.34\.2`}:       "404 GalleryImageNotFound",
		{Generation1Images: "/Images/i"}:  "400 BadRequest",
		{UnreplicatedImages: "/Images/i"}: "404 GalleryImageNotFound",
		{WindowsImages: "/Images/i"}:      "400 InvalidParameter",
	} {
		w.behave(behaviour)
		w.refused(want, http.MethodPut, vmID, vmWith(`{"properties": {"hardwareProfile": {"vmSize": "Standard_NC24ads_A100_v4"},
			"osProfile": {"linuxConfiguration": {"provisionVMAgent": true}}}}`))
	}
	w.behave(Behaviour{ClosedSizes: "_A100_", FamilyCoreQuota: 2, Generation1Images: "/Images/i"})
	w.put(vmID, vmWith("{}"))
}

func TestAZoneCanBeClosedOrFull(t *testing.T) {
	w := newComputeWorld(t)
	w.behave(Behaviour{ClosedZones: "D2s_v3/1", FullZones: "D2s_v3/2"})
	w.refused("409 SkuNotAvailable", http.MethodPut, vmID, vmWith(`{"zones": ["1"]}`))

	accepted := w.put(vmID, vmWith(`{"zones": ["2"]}`))
	assert.Equal(t, "ZonalAllocationFailed", w.outcome(accepted).text("error.code"))
	assert.Equal(t, stateFailed, w.get(vmID).text(statePath))

	w.put(vmID, vmWith(`{"zones": ["2"], "properties": {"hardwareProfile": {"vmSize": "Standard_D2s_v5"}}}`))
	assert.Equal(t, stateSucceeded, w.get(vmID).text(statePath))
}

func TestASizeCanBeFullEverywhereOrAsSpot(t *testing.T) {
	w := newComputeWorld(t)
	w.behave(Behaviour{FullSizes: "D2s_v3", FullSpot: "D2s_v5(/1)?$"})
	const spot = `"properties": {"priority": "Spot", "hardwareProfile": {"vmSize": "Standard_D2s_v5"}}`
	w.refused("409 SkuNotAvailable", http.MethodPut, vmID, vmWith(`{`+spot+`}`))
	w.refused("409 SkuNotAvailable", http.MethodPut, vmID, vmWith(`{"zones": ["1"], `+spot+`}`))

	assert.Equal(t, "AllocationFailed", w.outcome(w.put(vmID, vmWith("{}"))).text("error.code"))
	w.put(vmID, vmWith(`{"properties": {"hardwareProfile": {"vmSize": "Standard_D2s_v5"}}}`))
	assert.Equal(t, stateSucceeded, w.get(vmID).text(statePath))
}
