//go:build e2e

package neighbours

import (
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/harness"
)

// TestTerraformCreatesAndDestroysACluster judges the simulator: a client that was written for Azure finds nothing amiss.
func TestTerraformCreatesAndDestroysACluster(t *testing.T) {
	t.Parallel()
	sim, err := azuresim.Start(azuresim.Options{})
	require.NoError(t, err)
	defer sim.Close()
	principal := azuresim.Principal{TenantID: string(uuid.NewUUID()), ClientID: string(uuid.NewUUID()), Secret: rand.Text()}
	sim.SetPrincipal(principal)
	tofu := terraform(t, sim.URL, file(t, string(sim.CAPEM)), string(uuid.NewUUID()), principal)

	tofu("apply", "-auto-approve")
	require.Len(t, slices.DeleteFunc(sim.ResourceIDs(), func(id string) bool { return !strings.Contains(id, "/agentPools/") }), 3)
	// With this flag a plan that is not empty is an error.
	tofu("plan", "-detailed-exitcode")
	tofu("destroy", "-auto-approve")
	require.Empty(t, sim.ResourceIDs())
}

// terraform returns a way to run Terraform on testdata, against a simulator.
func terraform(t *testing.T, url, caFile, subscription string, principal azuresim.Principal) func(args ...string) {
	install(t, "tofu", "terraform-plugins")
	// Go sends nothing for a loopback address to a proxy, so this one gets only what must not be sent at all.
	fence := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("Terraform tried to reach %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(fence.Close)
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata")))
	env := []string{
		"HTTPS_PROXY=" + fence.URL, "HTTP_PROXY=" + fence.URL, "CHECKPOINT_DISABLE=1", "SSL_CERT_FILE=" + caFile,
		"ARM_METADATA_HOSTNAME=" + strings.TrimPrefix(url, "https://"), "ARM_USE_CLI=false", "ARM_USE_MSI=false", "ARM_USE_OIDC=false",
		"ARM_SUBSCRIPTION_ID=" + subscription, "ARM_TENANT_ID=" + principal.TenantID,
		"ARM_CLIENT_ID=" + principal.ClientID, "ARM_CLIENT_SECRET=" + principal.Secret,
	}
	tofu := func(args ...string) {
		t.Helper()
		output, err := run(t, env, "tofu", slices.Concat([]string{"-chdir=" + dir}, args, []string{"-no-color", "-input=false"})...)
		require.NoError(t, err, output)
	}

	tofu("init", "-plugin-dir="+harness.Bin("terraform-plugins"))
	return tofu
}
