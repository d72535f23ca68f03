package compat

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

func TestStoredObjectsOfEveryKindOpenWhole(t *testing.T) {
	files, err := filepath.Glob("released/objects/*.yaml")
	require.NoError(t, err)
	current, seen := readCRDs(t, currentCRDs), map[string]bool{}
	for _, path := range files {
		t.Run(filepath.Base(path), func(t *testing.T) {
			content, err := os.ReadFile(path)
			require.NoError(t, err)
			stored, err := yaml.YAMLToJSON(content)
			require.NoError(t, err)
			object := &unstructured.Unstructured{}
			require.NoError(t, object.UnmarshalJSON(stored))
			seen[object.GetKind()] = true

			requireAdmitted(t, schemaOf(t, current[object.GetKind()]), object)
			require.JSONEq(t, string(stored), throughGoTypes(t, object))
		})
	}
	require.ElementsMatch(t, slices.Collect(maps.Keys(readCRDs(t, releasedCRDs))), slices.Collect(maps.Keys(seen)))
}

// requireAdmitted runs the API server's own pruning and validation, as for a restore and then for an update.
func requireAdmitted(t *testing.T, external *schema, object *unstructured.Unstructured) {
	t.Helper()
	internal := &apiextensions.JSONSchemaProps{}
	require.NoError(t, apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(external, internal, nil))
	structural, err := structuralschema.NewStructural(internal)
	require.NoError(t, err)
	dropped := pruning.PruneWithOptions(object.DeepCopy().Object, structural, true, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	require.Empty(t, dropped, "fields that would be dropped")

	validator, _, err := validation.NewSchemaValidator(internal)
	require.NoError(t, err)
	require.Empty(t, validation.ValidateCustomResource(nil, object.Object, validator))
	rules := cel.NewValidator(structural, true, celconfig.PerCallLimit)
	refusals, _ := rules.Validate(t.Context(), nil, structural, object.Object, nil, celconfig.RuntimeCELCostBudget)
	require.Empty(t, refusals)
	refusals, _ = rules.Validate(t.Context(), nil, structural, object.Object, object.Object, celconfig.RuntimeCELCostBudget)
	require.Empty(t, refusals)
}

func throughGoTypes(t *testing.T, object *unstructured.Unstructured) string {
	t.Helper()
	scheme := runtime.NewScheme()
	require.NoError(t, infrav1.AddToScheme(scheme))
	typed, err := scheme.New(object.GroupVersionKind())
	require.NoError(t, err)
	require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed))
	written, err := json.Marshal(typed)
	require.NoError(t, err)
	return string(written)
}
