package cloudconfig

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/azure"
)

// Under another digest, every Secret that exists would pass for the user's own and never be updated.
func TestGoldenDigest(t *testing.T) {
	assert.Equal(t, "capstan.cluster.x-k8s.io/generated-digest", digestAnnotation)
	assert.Equal(t, "31c2ef902e3dd2f20fb5ea907f401295b36d33db4bae80bfbc1994ede465a2e4", digest(map[string][]byte{
		"control-plane-azure.json": []byte("first"), "worker-node-azure.json": []byte("second"), "other": []byte("the user's"),
	}))
}

// Under another name, cloud-provider-azure would make a second load balancer.
func TestGoldenLoadBalancerName(t *testing.T) {
	acct := &account.Account{Session: &azure.Session{}, CapstanCluster: &infrav1.CapstanCluster{}}
	text, err := render(acct, "a-name-that-is-longer-than-any-that-azure-takes-for-a-resource-", "")
	require.NoError(t, err)
	assert.Contains(t, string(text), `"a-name-that-is-longer-than-any-that-azure-takes-for-a-82cd780e-services"`)
}
