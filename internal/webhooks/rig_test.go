package webhooks

import (
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
	"sigs.k8s.io/yaml"

	"github.com/capstan-provider/capstan/internal/manager"
)

var scheme = manager.Scheme()

func (v validator[T]) handler() (kind string, _ admission.Handler) {
	gvk, _ := apiutil.GVKForObject(v.kind, scheme)
	return gvk.Kind, admission.WithValidator[T](scheme, v)
}

// rig sends requests to all webhooks, as an API server that stores some objects would.
type rig struct {
	*testing.T
	// stored is keyed by "Kind name".
	stored map[string]*unstructured.Unstructured
	// manager and dryRun go into each request.
	manager string
	dryRun  bool
}

// newRig takes objects by "Kind name", each with the rest of its manifest.
func newRig(t *testing.T, objects map[string]string) *rig {
	r := &rig{T: t, stored: map[string]*unstructured.Unstructured{}, manager: "kubectl"}
	for id, body := range objects {
		r.store(id, body)
	}
	return r
}

func (r *rig) store(id, patch string) { r.stored[id] = r.patched(id, patch) }

func (r *rig) patched(id, patch string) *unstructured.Unstructured {
	object := r.stored[id].DeepCopy()
	if object == nil {
		kind, name, _ := strings.Cut(id, " ")
		object = &unstructured.Unstructured{}
		object.SetAPIVersion("infrastructure.cluster.x-k8s.io/v1beta1")
		switch kind {
		case "Cluster", "ClusterClass", "MachinePool":
			object.SetAPIVersion("cluster.x-k8s.io/v1beta2")
		case "Namespace":
			object.SetAPIVersion("v1")
		}
		object.SetKind(kind)
		object.SetName(name)
		if kind != "Namespace" && kind != "CapstanIdentity" {
			object.SetNamespace("team")
		}
	}
	spec := encode(object.Object["spec"])
	changes, err := yaml.YAMLToJSON([]byte(patch))
	require.NoError(r, err, patch)
	document, err := jsonpatch.MergePatch(encode(object), changes)
	require.NoError(r, err)
	require.NoError(r, object.UnmarshalJSON(document))
	if string(spec) != string(encode(object.Object["spec"])) {
		object.SetGeneration(object.GetGeneration() + 1)
	}
	return object
}

// apply merges a patch into an object, or creates it. It returns the warnings, and stores nothing.
func (r *rig) apply(id, patch string) []string {
	r.Helper()
	response := r.send(r.stored[id], r.patched(id, patch))
	require.True(r, response.Allowed, "%s is refused: %s", id, response.Result)
	return response.Warnings
}

func (r *rig) send(before, after *unstructured.Unstructured) admission.Response {
	builder := fake.NewClientBuilder().WithScheme(scheme)
	for _, object := range r.stored {
		if scheme.Recognizes(object.GroupVersionKind()) {
			builder.WithObjects(object.DeepCopy())
		}
	}
	request := admissionv1.AdmissionRequest{
		Operation: admissionv1.Create, Kind: metav1.GroupVersionKind(after.GroupVersionKind()), DryRun: &r.dryRun,
		Object: runtime.RawExtension{Raw: encode(after)}, Options: runtime.RawExtension{Raw: encode(metav1.UpdateOptions{FieldManager: r.manager})},
	}
	if before != nil {
		request.Operation, request.OldObject.Raw = admissionv1.Update, encode(before)
	}
	for _, hook := range all(builder.Build()) {
		served, ok := hook.(interface {
			handler() (string, admission.Handler)
		})
		require.True(r, ok)
		if kind, handler := served.handler(); kind == after.GetKind() {
			return handler.Handle(r.Context(), admission.Request{AdmissionRequest: request})
		}
	}
	return admission.Allowed("")
}

// A commit is an edit of one object, with a part of the one warning that it gets, or "" if it gets none.
type commit struct {
	// given are edits that were stored earlier, by object.
	given        map[string]string
	object, edit string
	want         string
}

func checkCommits(t *testing.T, objects map[string]string, commits map[string]commit) {
	for name, c := range commits {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, objects)
			for id, patch := range c.given {
				r.store(id, patch)
			}
			warnings := r.apply(c.object, c.edit)
			if c.want == "" {
				assert.Empty(t, warnings)
				return
			}
			require.Len(t, warnings, 1)
			assert.Contains(t, warnings[0], c.want)
			assert.True(t, strings.HasPrefix(warnings[0], c.object+": "), "%q names no object", warnings[0])
			assert.NotContains(t, warnings[0], secret)
		})
	}
}

// secret stands in the patches for what no warning may quote.
const secret = "hunter2"
