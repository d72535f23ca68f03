package assets

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func healthScripts(t *testing.T) map[string]string {
	t.Helper()
	var settings corev1.ConfigMap
	require.NoError(t, yaml.UnmarshalStrict([]byte(read(t, "templates/gitops/argocd/health.yaml")), &settings))
	require.NotEmpty(t, settings.Data)
	return settings.Data
}

// Argo CD runs health checks on this interpreter, with the object as obj and no libraries but the base and tables.
func health(t *testing.T, script, status string) string {
	t.Helper()
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	lua.OpenBase(state)
	require.NoError(t, state.DoString("obj = {metadata = {generation = 2}, status = "+status+"}"))
	require.NoError(t, state.DoString(script))
	return state.GetField(state.Get(-1), "status").String() + ": " + state.GetField(state.Get(-1), "message").String()
}

func TestArgoCDHealthFollowsTheConditions(t *testing.T) {
	status := func(generation int, conditions ...string) string {
		for i, condition := range conditions {
			parts := strings.Fields(condition)
			conditions[i] = fmt.Sprintf(`{type = %q, status = %q, reason = %q, message = %q}`, parts[0], parts[1], parts[2], parts[2])
		}
		return fmt.Sprintf("{observedGeneration = %d, conditions = {%s}}", generation, strings.Join(conditions, ", "))
	}
	for _, script := range healthScripts(t) {
		for given, want := range map[string]string{
			"nil":                                                      "Progressing: Waiting for Capstan",
			"{observedGeneration = -1}":                                "Progressing: Waiting for Capstan",
			status(1, "Ready True Ready"):                              "Progressing: Waiting for Capstan",
			status(2, "Ready True Ready"):                              "Healthy: Ready",
			status(2, "Ready False Provisioning"):                      "Progressing: Provisioning",
			status(2, "Ready False AgentPoolFailed"):                   "Degraded: AgentPoolFailed",
			status(2, "Ready False ManagedClusterStopped"):             "Suspended: ManagedClusterStopped",
			status(1, "Ready True Ready", "Paused True Paused"):        "Suspended: Paused",
			status(2, "Ready True Ready", "Reconciling True NotFound"): "Progressing: NotFound",
			status(2, "Ready False Deleting", "Deleting True BlockedByPodDisruptionBudget"): "Progressing: BlockedByPodDisruptionBudget",
		} {
			require.Equal(t, want, health(t, script, given), given)
		}
	}
}

func TestArgoCDHealthNamesRealKindsAndReasons(t *testing.T) {
	for key, script := range healthScripts(t) {
		_, kind, _ := strings.Cut(key, "infrastructure.cluster.x-k8s.io_")
		require.Contains(t, read(t, "docs/api.md"), "\n## "+kind+"\n")
		var reasons []string
		for _, use := range regexp.MustCompile(`(\w+) = true`).FindAllStringSubmatch(script, -1) {
			reasons = append(reasons, use[1])
		}
		requireReasons(t, reasons)
	}
}
