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
