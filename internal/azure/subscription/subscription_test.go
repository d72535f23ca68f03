package subscription

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestARoleGrantsWhatItsWildcardsCoverAndItDoesNotTakeOut(t *testing.T) {
	limited := Permissions{{Actions: []string{"*/read", "Microsoft.Network/*"}, NotActions: []string{"microsoft.network/*/Delete"}}}
	assert.True(t, limited.Allow("Microsoft.Compute/disks/read"))
	assert.True(t, limited.Allow("Microsoft.Network/virtualNetworks/subnets/join/action"))
	assert.False(t, limited.Allow("Microsoft.Compute/disks/write"))
	assert.False(t, limited.Allow("Microsoft.Network/natGateways/delete"))
	assert.True(t, append(limited, Permissions{{Actions: []string{"*"}}}...).Allow("Microsoft.Network/natGateways/delete"), "another role grants it")
}
