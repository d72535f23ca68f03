package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	strictjson "sigs.k8s.io/json"
	kubeyaml "sigs.k8s.io/yaml"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// Object is one object of the manifests.
type Object struct {
	Plain *unstructured.Unstructured
	// Typed is nil unless it is of a kind of Capstan's or Cluster API's own, a Secret or a Namespace.
	Typed client.Object
	// Place is its file and line.
	Place string
}

func (o Object) String() string { return Name(o.Plain.GetKind(), o.Plain) }

// Name words an object for a message.
func Name(kind string, object metav1.Object) string {
	return kind + " " + strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/")
}

// Errorf returns an error that names the object and its place.
func (o Object) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %s: %w", o.Place, o, fmt.Errorf(format, args...))
}

func (r Reader) decode(path string, node *yaml.Node) (Object, error) {
	o := Object{Plain: &unstructured.Unstructured{}, Place: fmt.Sprintf("%s:%d", path, node.Line)}
	_, apiVersion := member(node, "apiVersion")
	_, kindName := member(node, "kind")
	if apiVersion == nil || kindName == nil {
		return o, fmt.Errorf("%s: this is no Kubernetes object, since it lacks apiVersion or kind", o.Place)
	}
	kind := schema.FromAPIVersionAndKind(apiVersion.Value, kindName.Value)
	_, ofCapstan := validators()[kind.Kind]
	ofCapstan = ofCapstan || (kind.Group == infrav1.GroupVersion.Group && (strings.HasPrefix(kind.Kind, "Capstan") || strings.HasPrefix(kind.Kind, "AKS")))
	ofClusterAPI := kind.Group == clusterv1.GroupVersion.Group
	if r.Variable != nil && (ofCapstan || strings.HasSuffix(kind.Group, clusterv1.GroupVersion.Group)) {
		if err := r.substitute(path, node); err != nil {
			return o, err
		}
	}
	// This finds a key that is there twice, and an alias that explodes.
	if err := node.Decode(&o.Plain.Object); err != nil {
		return o, syntaxError(path, err, func() int { return node.Line })
	}
	// kubectl reads YAML 1.1, in which yes is a boolean.
	text, err := yaml.Marshal(node)
	if err == nil {
		text, err = kubeyaml.YAMLToJSON(text)
	}
	if o.Plain.Object = nil; err == nil {
		err = utiljson.Unmarshal(text, &o.Plain.Object)
	}
	if err != nil {
		return o, fmt.Errorf("%s: %w", o.Place, err)
	}
	delete(o.Plain.Object, "status")
	if o.Plain.GetNamespace() == "" && kind.Kind != "Namespace" && kind.Kind != "CapstanIdentity" {
		o.Plain.SetNamespace(r.Namespace)
	}
	if !ofCapstan && !ofClusterAPI && (kind.Group != "" || (kind.Kind != "Secret" && kind.Kind != "Namespace")) {
		return o, nil
	}
	if o.Plain.GetName() == "" {
		return o, fmt.Errorf("%s: this %s has no metadata.name", o.Place, kind.Kind)
	}
	return o, o.validate(path, node, kind)
}

// validate sets Typed.
func (o *Object) validate(path string, node *yaml.Node, kind schema.GroupVersionKind) error {
	empty, err := Scheme.New(kind)
	typed, isObject := empty.(client.Object)
	if err != nil || !isObject {
		return o.Errorf("%s has no such kind. Capstan's are in %s, and it reads Cluster API's as %s", kind.GroupVersion(), infrav1.GroupVersion, clusterv1.GroupVersion)
	}
	text, err := o.Plain.MarshalJSON()
	if err != nil {
		return o.Errorf("%w", err)
	}
	var errs field.ErrorList
	unknown, err := strictjson.UnmarshalStrict(text, typed, strictjson.DisallowUnknownFields)
	for _, problem := range unknown {
		if at, ok := problem.(strictjson.FieldError); ok { //nolint:errorlint // The library wraps none.
			errs = append(errs, &field.Error{Field: at.FieldPath(), Detail: "unknown field: check its spelling, letter case and indentation"})
		}
	}
	if len(errs) == 0 {
		errs = append(validation.ValidateObjectMetaAccessor(o.Plain, o.Plain.GetNamespace() != "", validation.NameIsDNSSubdomain, field.NewPath("metadata")), refusals(o.Plain, nil)...)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && len(errs) == 0 {
		errs = append(errs, &field.Error{Field: wrong.Field, Detail: fmt.Sprintf("it must be of the type %s, and is of the type %.6s", wrong.Type.Kind(), wrong.Value)})
	} else if err != nil && len(errs) == 0 {
		return o.Errorf("%w", err)
	}
	o.Typed = typed
	return describe(errs, func(e *field.Error) string { return fmt.Sprintf("%s:%d: %s: ", path, lineOf(node, e.Field), o) })
}

// describe leaves out the values, since a patch may hold a secret.
func describe(errs field.ErrorList, prefix func(*field.Error) string) error {
	var all []error
	for _, e := range errs {
		cause := strings.TrimPrefix(e.Detail, e.Field+" in body ")
		if cause == "" {
			cause = strings.ToLower(e.Type.String())
		}
		all = append(all, fmt.Errorf("%s%s: %s", prefix(e), e.Field, cause))
	}
	return errors.Join(all...)
}
