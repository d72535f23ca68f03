package assets

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/capstan-provider/capstan/internal/trouble"
)

func healthScripts(t *testing.T) map[string]string {
	t.Helper()
	var settings corev1.ConfigMap
	require.NoError(t, yaml.UnmarshalStrict([]byte(read(t, "templates/gitops/argocd/health.yaml")), &settings))
	require.NotEmpty(t, settings.Data)
	return settings.Data
}

// Argo CD runs health checks on this interpreter, with the object as obj and no libraries but the base and tables.
func health(t *testing.T, script, status string, metadata ...string) string {
	t.Helper()
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	lua.OpenBase(state)
	require.NoError(t, state.DoString("obj = {metadata = {generation = 2, "+strings.Join(metadata, ", ")+"}, status = "+status+"}"))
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

func TestArgoCDShowsEachReasonAsItsMarkerSays(t *testing.T) {
	script := healthScripts(t)["resource.customizations.health.infrastructure.cluster.x-k8s.io_CapstanCluster"]
	status := func(reason string, lasted bool, conditions string) string {
		return fmt.Sprintf(`{observedGeneration = 2, troubles = {{reason = %[1]q, needsPerson = %[2]t}}, conditions = {%[3]s reason = %[1]q, message = "why"}}}`,
			reason, lasted, conditions)
	}
	const onReady, besideReady = `{type = "Ready", status = "False",`, `{type = "Ready", status = "True", reason = "Ready", message = "fine"}, {type = "Other", status = "True",`
	for reason, class := range trouble.Classes() {
		atFirst, later, beside := "Progressing: why", "Progressing: why", "Healthy: fine"
		switch {
		case class.Kind == trouble.Intended:
			atFirst, later = "Suspended: why", "Suspended: why"
		case class.After > 0:
			later, beside = "Degraded: why", "Degraded: why"
		case class.Kind == trouble.Fault:
			atFirst, later, beside = "Degraded: why", "Degraded: why", "Degraded: why"
		}
		assert.Equal(t, atFirst, health(t, script, status(reason, false, onReady)), reason)
		assert.Equal(t, later, health(t, script, status(reason, true, onReady)), reason)
		assert.Equal(t, beside, health(t, script, status(reason, true, besideReady)), reason)
	}

	const deleted, deleting = `deletionTimestamp = "2026-01-02T03:00:00Z"`, `{type = "Deleting", status = "True",`
	assert.Equal(t, "Degraded: why", health(t, script, status("AzureRefused", true, deleting), deleted))
	assert.Equal(t, "Progressing: going", health(t, script, status("NotFound", true, deleting+` reason = "Draining", message = "going"}, {type = "TemplateAvailable",`), deleted))
	assert.Equal(t, "Progressing: why", health(t, script, status("AzureRefused", true, onReady+" observedGeneration = 1,")), "a verdict on an older manifest")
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
