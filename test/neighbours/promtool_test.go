//go:build e2e

package neighbours

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/capstan-provider/capstan/test/harness"
)

func TestPromtoolAcceptsTheAlertRules(t *testing.T) {
	t.Parallel()
	install(t, "promtool")
	shipped, err := os.ReadFile(filepath.Join(harness.Root(), "config/monitoring/alerts.yaml"))
	require.NoError(t, err)
	// The spec of a PrometheusRule is a rules file.
	var object struct{ Spec json.RawMessage }
	require.NoError(t, yaml.Unmarshal(shipped, &object))

	verdict, err := run(t, nil, "promtool", "check", "rules", file(t, string(object.Spec)))
	require.NoError(t, err, verdict)
	require.Contains(t, verdict, fmt.Sprintf("SUCCESS: %d rules found", strings.Count(string(shipped), "- alert:")))

	verdict, err = run(t, nil, "promtool", "check", "rules", file(t, strings.Replace(string(object.Spec), "max by", "most by", 1)))
	require.Error(t, err, "a broken rule passes too: %s", verdict)
}
