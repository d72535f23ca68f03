package capstancluster

import (
	"path"
	"testing"

	"github.com/stretchr/testify/assert"
)

// Resources that exist are found by these names, and a DNS link under another would be deleted. Never change a value here.
func TestGoldenNamesInsideTheNetwork(t *testing.T) {
	r := newRig(t, privateSpec())
	r.requireReady()
	assert.Contains(t, r.field(zoneID+"/virtualNetworkLinks", "value"), `"name":"capstan-60b82654"`)
	network := r.object().Status.Network
	assert.Equal(t, "control-plane", path.Base(network.ControlPlaneSubnet.ID))
	assert.Equal(t, "nodes", path.Base(network.NodeSubnet.ID))
	assert.Equal(t, "control-plane", path.Base(network.APIServerBackendPoolID))
}

// A record, a link and a peering are found by these marks. Never change a value here.
func TestGoldenMarksInOthersResources(t *testing.T) {
	spec := sharedZoneSpec()
	spec.Network = peeredSpec(hubID).Network
	r := newRig(t, spec)
	r.putCorpZone()
	r.requireReady()
	assert.JSONEq(t, `{`+ownerTagJSON+`, "capstan-place": "0d0c3385"}`, r.field(corpZoneID+"/A/api.prod", "properties", "metadata"))
	assert.Contains(t, r.inside(corpZoneID), "virtualnetworklinks/capstan-0d0c3385-60b82654")
	assert.Contains(t, r.inside(hubID), "virtualnetworkpeerings/capstan-60b82654")
}
