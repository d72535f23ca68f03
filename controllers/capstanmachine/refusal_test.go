package capstanmachine

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
)

func (r *rig) behave(behaviour azuresim.Behaviour) {
	r.sim.SetBehaviour(azuretest.SubscriptionID, behaviour)
}

func TestWhatCannotBootIsRefusedBeforeAnyWrite(t *testing.T) {
	type spec = infrav1.CapstanMachineSpec
	for message, spoil := range map[string]func(*spec){
		"westeurope has no image":                    func(s *spec) { s.Version = "v1.28.3" },
		"Standard_D2s_v6 boots only V2":              func(s *spec) { s.VMSize = "Standard_D2s_v6" },
		"trustedLaunch needs V2":                     func(s *spec) { s.TrustedLaunch = &infrav1.MachineTrustedLaunch{} },
		"offer Standard_E2s_v5 to this subscription": func(s *spec) { s.VMSize = "Standard_E2s_v5" },
		"in zones [1 3], not in zone 2":              func(s *spec) { s.AvailabilitySetName, s.Zone = "", "2" },
		"network.patch: properties.ipConfigurations ": func(s *spec) {
			s.Network.Patch = &runtime.RawExtension{Raw: []byte(`{"properties":{"ipConfigurations":[]}}`)}
		},
		"runs Windows": func(s *spec) {
			s.Image = &infrav1.MachineImage{Marketplace: &infrav1.MarketplaceImage{Publisher: "MicrosoftWindowsServer", Offer: "o", SKU: "s", Version: "latest"}}
		},
	} {
		r := newRig(t)
		r.behave(azuresim.Behaviour{ClosedSizes: "E2s_v5", ClosedZones: "D2s_v5/2"})
		spoil(&r.scope.Object.Spec)
		assert.Equal(t, infrav1.VMInvalidReason, r.step(), message)
		assert.Contains(t, conditions.GetMessage(r.scope.Object, infrav1.ReadyCondition), message)
		assert.Zero(t, r.writes(), message)
	}
}

func TestAnImageThatMayNotBeReadIsNoRefusal(t *testing.T) {
	for want, fault := range map[string]azuresim.Fault{
		infrav1.ProvisioningReason:     {Status: http.StatusForbidden, Code: "AuthorizationFailed"},
		infrav1.AzureUnavailableReason: {Status: http.StatusServiceUnavailable},
	} {
		r := newRig(t)
		fault.Method, fault.Path, fault.Effect = http.MethodGet, "/CommunityGalleries/", "reject"
		_, err := r.sim.AddFault(fault)
		require.NoError(t, err)
		assert.Equal(t, want, r.step())
	}
}
