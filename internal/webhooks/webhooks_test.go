package webhooks

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/capstan-provider/capstan/internal/manifest"
)

func glob(t *testing.T, pattern string) []string {
	paths, err := filepath.Glob("../../" + pattern)
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	return paths
}

func variableOfTemplate(name string) (string, bool) {
	const subscription = "11111111-2222-3333-4444-555555555555"
	for suffix, value := range map[string]string{
		"_COUNT": "3", "_VERSION": "v1.34.2", "SUBSCRIPTION_ID": subscription, "GROUP_ID": subscription,
		"CLUSTER_NAME": "shop", "CAPSTAN_IDENTITY": "main", "_LOCATION": "westeurope",
		"IDENTITY_ID": "/subscriptions/" + subscription + "/resourceGroups/a/providers/Microsoft.ManagedIdentity/userAssignedIdentities/a",
	} {
		if strings.HasSuffix(name, suffix) {
			return value, true
		}
	}
	return "", false
}

func TestTheShippedTemplatesGetNoWarning(t *testing.T) {
	for _, path := range glob(t, "templates/cluster*.yaml") {
		objects, err := manifest.Reader{Namespace: "team", Variable: variableOfTemplate}.Read(path)
		require.NoError(t, err)
		r := newRig(t, nil)
		r.dryRun = true
		// The first round creates each object, and the second applies it again beside all the others.
		for _, object := range append(objects, objects...) {
			response := r.send(r.stored[object.String()], object.Plain)
			assert.True(t, response.Allowed, object.Place)
			assert.Empty(t, response.Warnings, object.Place)
			r.stored[object.String()] = object.Plain
		}
	}
}

func TestWhatTheReleaseStoredCanBeCreatedAgain(t *testing.T) {
	for _, path := range glob(t, "test/compat/released/objects/*.yaml") {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		object := &unstructured.Unstructured{}
		require.NoError(t, yaml.Unmarshal(text, object))
		response := newRig(t, nil).send(nil, object)
		assert.True(t, response.Allowed, "%s: %s", path, response.Result)
	}
}

func TestAManagerThatIsDownBlocksOnlyEditsOfMachineTemplates(t *testing.T) {
	text, err := os.ReadFile("../../config/webhook/manifests.yaml")
	require.NoError(t, err)
	var configuration admissionregistrationv1.ValidatingWebhookConfiguration
	require.NoError(t, yaml.UnmarshalStrict(text, &configuration))
	var blocked []string
	paths := map[string]bool{}
	for _, hook := range configuration.Webhooks {
		paths[*hook.ClientConfig.Service.Path] = true
		for _, operation := range hook.Rules[0].Operations {
			assert.Contains(t, []string{"CREATE", "UPDATE"}, string(operation), hook.Name)
			if *hook.FailurePolicy != admissionregistrationv1.Ignore {
				blocked = append(blocked, string(operation)+" "+hook.Rules[0].Resources[0])
			}
		}
	}
	assert.Equal(t, []string{"UPDATE capstanmachinetemplates"}, blocked)
	assert.Len(t, paths, len(all(nil)), "each webhook needs a kubebuilder marker")
}
