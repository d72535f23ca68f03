package compat

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
)

// A CEL rule that may cost too much makes the API server refuse the whole CRD.
func TestAnAPIServerWouldInstallTheCRDs(t *testing.T) {
	for kind, definition := range readCRDs(t, currentCRDs) {
		apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(definition)
		internal := &apiextensions.CustomResourceDefinition{}
		require.NoError(t, apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(definition, internal, nil))
		assert.NoError(t, validation.ValidateCustomResourceDefinition(t.Context(), internal).ToAggregate(), kind)
	}
}
