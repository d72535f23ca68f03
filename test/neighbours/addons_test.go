//go:build e2e

package neighbours

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/capstan-provider/capstan/test/harness"
)

// Neither controller runs, since each would fetch charts. The API server judges by their CRDs.
func TestTheAddOnManifestsFitTheirCRDs(t *testing.T) {
	w := newWorld(t, "addons")
	installCRDs(t, "helm-addon-crds", "flux-helm-crds", "flux-source-crds")
	for name, field := range map[string]string{"addons-helm-chart-proxies.yaml": "valuesTemplate:", "addons-flux.yaml": "storageNamespace:"} {
		text, err := os.ReadFile(filepath.Join(harness.Root(), "templates", name))
		require.NoError(t, err)
		manifest := strings.ReplaceAll(string(text), "${CLUSTER_NAME}", w.Name)
		_, err = w.DryRun(w.Parse(manifest))
		require.NoError(t, err, name)
		_, err = w.DryRun(w.Parse(strings.Replace(manifest, field, "misspelt:", 1)))
		require.ErrorContains(t, err, "misspelt", name)
	}
}
