package manifest

import (
	"context"
	"io/fs"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/yaml"

	"github.com/capstan-provider/capstan/config/crd"
	"github.com/capstan-provider/capstan/internal/manager"
)

// Scheme has the kinds that manifests are read as.
var Scheme = manager.Scheme()

// validator runs the API server's own validation of one kind.
type validator struct {
	structural *structuralschema.Structural
	schema     validation.SchemaValidator
	rules      *cel.Validator
}

// validators are by kind. The CRDs are built in, so a fault in one is a bug.
var validators = sync.OnceValue(func() map[string]func() validator {
	byKind := map[string]func() validator{}
	names, err := fs.Glob(crd.Files, "bases/*.yaml")
	utilruntime.Must(err)
	for _, name := range names {
		text, err := crd.Files.ReadFile(name)
		utilruntime.Must(err)
		definition := &apiextensionsv1.CustomResourceDefinition{}
		utilruntime.Must(yaml.Unmarshal(text, definition))
		byKind[definition.Spec.Names.Kind] = sync.OnceValue(func() (v validator) {
			properties := &apiextensions.JSONSchemaProps{}
			utilruntime.Must(apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(definition.Spec.Versions[0].Schema.OpenAPIV3Schema, properties, nil))
			v.structural, err = structuralschema.NewStructural(properties)
			utilruntime.Must(err)
			v.schema, _, err = validation.NewSchemaValidator(properties)
			utilruntime.Must(err)
			v.rules = cel.NewValidator(v.structural, true, celconfig.PerCallLimit)
			return v
		})
	}
	return byKind
})

// refusals are the API server's, for one of Capstan's objects. stored is nil for a new one.
func refusals(object, stored *unstructured.Unstructured) field.ErrorList {
	build, known := validators()[object.GetKind()]
	if !known {
		return nil
	}
	v := build()
	if errs := append(validation.ValidateCustomResource(nil, object.Object, v.schema), listtype.ValidateListSetsAndMaps(nil, v.structural, object.Object)...); len(errs) > 0 {
		return errs
	}
	var errs field.ErrorList
	if stored == nil {
		errs, _ = v.rules.Validate(context.Background(), nil, v.structural, object.Object, nil, celconfig.RuntimeCELCostBudget)
	} else {
		errs, _ = v.rules.Validate(context.Background(), nil, v.structural, object.Object, stored.Object, celconfig.RuntimeCELCostBudget)
	}
	return errs
}

// KindOf takes an object of a kind in Scheme.
func KindOf(object runtime.Object) schema.GroupVersionKind {
	kind, _ := apiutil.GVKForObject(object, Scheme)
	return kind
}

// Unstructured returns an object as a manifest has it: with its kind, and without a status.
func Unstructured(object runtime.Object) *unstructured.Unstructured {
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(object) // Every kind in Scheme converts.
	delete(content, "status")
	plain := &unstructured.Unstructured{Object: content}
	plain.SetGroupVersionKind(KindOf(object))
	return plain
}

// Accepts reports whether the API server would admit an object, its name aside.
func Accepts(object runtime.Object) bool { return len(refusals(Unstructured(object), nil)) == 0 }

// RefusedEdit returns why the API server would refuse to change a stored object into another, or nil.
func RefusedEdit(object, stored runtime.Object) error {
	return describe(refusals(Unstructured(object), Unstructured(stored)), func(*field.Error) string { return "" })
}
