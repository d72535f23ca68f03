// Package azuretest connects unit tests of the provider to an in-process simulator.
package azuretest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/test/azuresim"
)

// The principal and subscription of every test.
const (
	TenantID       = "11111111-1111-1111-1111-111111111111"
	ClientID       = "22222222-2222-2222-2222-222222222222"
	SubscriptionID = "33333333-3333-3333-3333-333333333333"
	ClientSecret   = "a-secret~for.tests"
)

// Start runs a simulator until the test ends, and returns a session that polls at once and is never throttled.
func Start(t *testing.T, options azuresim.Options) (*azuresim.Simulator, *azure.Session) {
	t.Helper()
	simulator, err := azuresim.Start(options)
	require.NoError(t, err)
	t.Cleanup(simulator.Close)
	simulator.SetPrincipal(azuresim.Principal{TenantID: TenantID, ClientID: ClientID, Secret: ClientSecret})
	return simulator, Connect(t, simulator, azure.Settings{PollInterval: time.Nanosecond, SyncPeriod: 1000 * time.Hour, RateFactor: 1e6})
}

// Connect returns a new session, which remembers nothing, as after a restart.
func Connect(t *testing.T, simulator *azuresim.Simulator, settings azure.Settings) *azure.Session {
	t.Helper()
	session, err := azure.NewConnector(settings).Connect(Identity(simulator), SubscriptionID)
	require.NoError(t, err)
	return session
}

// Identity is the identity that Start's simulator accepts.
func Identity(simulator *azuresim.Simulator) azure.Identity {
	return azure.Identity{
		Name: "test",
		Spec: infrav1.CapstanIdentitySpec{
			Type: infrav1.ClientSecretIdentity, TenantID: TenantID, ClientID: ClientID, SecretRef: infrav1.SecretReference{Name: "test"},
			Cloud: infrav1.Cloud{Name: infrav1.CustomCloud, AuthorityHost: simulator.URL, ResourceManagerEndpoint: simulator.URL, CABundle: simulator.CAPEM},
		},
		Secret: map[string][]byte{infrav1.ClientSecretKey: []byte(ClientSecret)},
	}
}
