package compute

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
)

func marketplace(sku infrav1.ImageName) *infrav1.MachineImage {
	return &infrav1.MachineImage{Marketplace: &infrav1.MarketplaceImage{Publisher: "p", Offer: "o", SKU: sku, Version: "latest"}}
}

func TestAnImageIsRefusedWhereAzureRefusesIt(t *testing.T) {
	f := newFixture(t, azuresim.Options{}, azuresim.Behaviour{WindowsImages: "win", UnreplicatedImages: "far", MissingImages: "gone"})
	gallery := func(name infrav1.ImageName) *infrav1.MachineImage {
		return &infrav1.MachineImage{Gallery: &infrav1.GalleryImage{ResourceGroup: "images", Name: "g", Image: name}}
	}
	managed := func(name string) *infrav1.MachineImage {
		return &infrav1.MachineImage{ID: infrav1.ResourceID(groupID + "/providers/Microsoft.Compute/images/" + name)}
	}
	for name, test := range map[string]struct {
		shape   shape
		problem string
	}{
		"reference":    {},
		"v6":           {shape{VMSize: "Standard_D2s_v6", Image: gallery("node"), TrustedLaunch: &infrav1.MachineTrustedLaunch{}}, ""},
		"reference-v6": {shape{VMSize: "Standard_D2s_v6"}, "boots only V2"},
		"confidential": {shape{Patch: patchOf(`{"properties":{"securityProfile":{"securityType":"ConfidentialVM"}}}`)}, "the patch's securityType needs V2"},
		"missing":      {shape{Image: gallery("gone")}, "check its name and version"},
		"far-gallery":  {shape{Image: gallery("far")}, "only in westcentralus"},
		"far-managed":  {shape{Image: managed("far")}, "only in westcentralus"},
		"win-gallery":  {shape{Image: gallery("win")}, "runs Windows"},
		"win-managed":  {shape{Image: managed("win")}, "runs Windows"},
		"win-market":   {shape{Image: marketplace("win")}, "runs Windows"},
	} {
		spec := f.spec(name, test.shape)
		problem, err := f.CheckImage(t.Context(), spec)
		require.NoError(t, err, name)
		assert.Contains(t, problem, test.problem, name)
		assert.Equal(t, problem == "", f.tryCreate(spec) == nil, "%s: %s", name, problem)
	}
}

func TestTheReferenceImageIsReadOnceAndNotInEveryRegion(t *testing.T) {
	f := newFixture(t, azuresim.Options{}, azuresim.Behaviour{})
	spec := f.spec("vm", shape{})
	check := func() string {
		problem, err := f.CheckImage(t.Context(), spec)
		require.NoError(t, err)
		return problem
	}
	assert.Len(t, f.calls(http.MethodGet, func() { assert.Empty(t, check()+check()) }), 2)
	spec.Location = "swedencentral"
	assert.Contains(t, check(), "only in some regions")
}

func TestBothKindsOfRestrictionCloseZones(t *testing.T) {
	f := newFixture(t, azuresim.Options{}, azuresim.Behaviour{ClosedSizes: "E2s_v5", ClosedZones: "D2s_v5/2"})
	assert.Equal(t, []string{"1", "3"}, f.spec("vm", shape{VMSize: "Standard_D2s_v5"}).Size.Zones)
	assert.Empty(t, f.spec("vm", shape{VMSize: "Standard_E2s_v5"}).Size.Zones)

	f.sim.SetBehaviour(f.session.SubscriptionID, azuresim.Behaviour{})
	f.clock.step(closedLifetime)
	assert.NoError(t, f.spec("vm", shape{VMSize: "Standard_E2s_v5"}).Validate(), "a size that has been opened is soon used")
}
