package gateway_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capstan-provider/capstan/internal/gateway"
)

// Routes that exist are found by these names, and certificates hold the host. Never change a value here.
func TestGoldenNames(t *testing.T) {
	prod := types.NamespacedName{Namespace: "team", Name: "prod"}
	assert.Equal(t, "apiserver-team-prod-71879f889fcfbfb4585f", gateway.Name(prod))
	assert.Equal(t, "apiserver-team-prod-eu-with-a-name-too-lon-89b2cd39bae1e1eafca3",
		gateway.Name(types.NamespacedName{Namespace: "team", Name: "prod.eu-with-a-name-too-long-to-show"}))

	host, err := gateway.Host(prod, "clusters.test")
	require.NoError(t, err)
	assert.Equal(t, "prod.team.clusters.test", host)
}
