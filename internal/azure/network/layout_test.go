package network

import (
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

func TestUnsetRangesDeriveFromTheNetworks(t *testing.T) {
	for want, managed := range map[string]infrav1.ManagedNetwork{
		"10.1.0.0/16 10.1.0.0/26 10.1.128.0/17":          {},
		"10.0.0.0/8 10.0.0.0/26 10.128.0.0/9":            {CIDRBlock: "10.0.0.0/8"},
		"192.168.7.0/24 192.168.7.0/26 192.168.7.128/25": {CIDRBlock: "192.168.7.0/24"},
		"10.2.0.0/16 10.2.0.0/26 10.2.4.0/22":            {CIDRBlock: "10.2.0.0/16", NodeSubnet: infrav1.Subnet{CIDRBlock: "10.2.4.0/22"}},
	} {
		planned, err := planAddresses(managed, true)
		require.NoError(t, err)
		assert.Equal(t, want, planned.network.String()+" "+planned.controlPlane.String()+" "+planned.nodes.String())
	}
}

func TestOverlappingSubnetsAreRefusedUnlessOnlyOneIsMade(t *testing.T) {
	managed := infrav1.ManagedNetwork{CIDRBlock: "10.2.0.0/16", NodeSubnet: infrav1.Subnet{CIDRBlock: "10.2.0.0/20"}}
	_, err := planAddresses(managed, true)
	require.ErrorIs(t, err, ErrBadAddresses)
	assert.ErrorContains(t, err, "10.2.0.0/26 overlaps the nodes' 10.2.0.0/20")

	_, err = planAddresses(managed, false)
	assert.NoError(t, err)
}

func TestLongAndDottedNamesFitAzuresLimits(t *testing.T) {
	long := strings.Repeat("a.", 31)
	first, second := newIDs("/group", long+"x"), newIDs("/group", long+"y")
	assert.NotEqual(t, first.virtualNetwork, second.virtualNetwork)
	assert.Regexp(t, `^[a-z0-9-]{1,64}$`, path.Base(first.virtualNetwork))
	assert.Regexp(t, `^[a-z0-9-]{1,80}$`, path.Base(first.controlPlaneSecurityGroup))
}
