package account

import (
	"testing"

	"github.com/stretchr/testify/require"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

func TestAnIdentitysLimitsCoverUserProvidedResources(t *testing.T) {
	account := Account{identity: &infrav1.CapstanIdentity{Spec: infrav1.CapstanIdentitySpec{
		AllowedSubscriptions: []infrav1.GUID{"AB"}, AllowedResourceGroups: []string{"Team-*", "network"},
	}}}
	require.NoError(t, account.Allows("", "/subscriptions/ab/resourceGroups/team-a/providers/x/y/z", "/subscriptions/ab/resourceGroups/NETWORK/providers/x/y/z"))
	require.ErrorContains(t, account.Allows("/subscriptions/cd/resourceGroups/team-a/providers/x/y/z"), "subscription cd")
	require.ErrorContains(t, account.Allows("/subscriptions/ab/resourceGroups/networks/providers/x/y/z"), "resource group networks")
	require.ErrorContains(t, account.Allows("/subscriptions/ab/resourceGroups/team-a/providers"), "does not allow")
}
