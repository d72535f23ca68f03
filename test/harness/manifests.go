package harness

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// Manifest is a list of objects. Its methods return a changed copy.
type Manifest struct {
	Objects []*unstructured.Unstructured
	t       T
}

// Generate runs clusterctl generate cluster for the world's cluster. Variables are NAME=value pairs.
func (w *World) Generate(flavor string, workers int, variables ...string) Manifest {
	w.T.Helper()
	command := w.Command(w.Ctx, append([]string{"AZURE_SUBSCRIPTION_ID=" + w.Subscription}, variables...),
		"clusterctl", "generate", "cluster", w.Name, "--config", w.Env["CLUSTERCTL_CONFIG"], "--infrastructure", "capstan",
		"--flavor", flavor, "--target-namespace", w.Namespace, "--worker-machine-count", strconv.Itoa(workers))
	var complaints bytes.Buffer
	command.Stderr = &complaints
	output, err := command.Output()
	require.NoError(w.T, err, complaints.String())
	return w.Parse(string(output))
}

// Parse reads YAML documents. $NAME, $NAMESPACE and $SUBSCRIPTION in them stand for the world's.
func (w *World) Parse(documents string) Manifest {
	w.T.Helper()
	manifest := Manifest{t: w.T}
	decoder := utilyaml.NewYAMLOrJSONDecoder(strings.NewReader(w.Expand(documents)), 4096)
	for {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(&object.Object)
		if errors.Is(err, io.EOF) {
			return manifest
		}
		require.NoError(w.T, err)
		if len(object.Object) > 0 {
			manifest.Objects = append(manifest.Objects, object)
		}
	}
}

// Expand replaces $NAME, $NAMESPACE and $SUBSCRIPTION with the world's.
func (w *World) Expand(text string) string {
	return strings.NewReplacer("$NAMESPACE", w.Namespace, "$NAME", w.Name, "$SUBSCRIPTION", w.Subscription).Replace(text)
}

// is matches a kind and the end of a name, so that "-workers" or "" will do.
func is(kind, nameSuffix string) func(*unstructured.Unstructured) bool {
	return func(object *unstructured.Unstructured) bool {
		return (kind == "" || object.GetKind() == kind) && strings.HasSuffix(object.GetName(), nameSuffix)
	}
}

// Only keeps the objects of a kind whose names end in a suffix. Either may be empty.
func (m Manifest) Only(kind, nameSuffix string) Manifest {
	m.Objects = slices.DeleteFunc(slices.Clone(m.Objects), func(object *unstructured.Unstructured) bool { return !is(kind, nameSuffix)(object) })
	return m
}

// Without drops the objects that Only would keep.
func (m Manifest) Without(kind, nameSuffix string) Manifest {
	m.Objects = slices.DeleteFunc(slices.Clone(m.Objects), is(kind, nameSuffix))
	return m
}

// Plus adds the objects of other manifests.
func (m Manifest) Plus(others ...Manifest) Manifest {
	for _, other := range others {
		m.Objects = slices.Concat(m.Objects, other.Objects)
	}
	return m
}

// Edit applies a merge patch, in YAML, to the objects that Only would keep. There must be one.
func (m Manifest) Edit(kind, nameSuffix, patch string) Manifest {
	m.t.Helper()
	require.NotEmpty(m.t, m.Only(kind, nameSuffix).Objects, "the manifest has no %s *%s", kind, nameSuffix)
	patchJSON, err := yaml.YAMLToJSON([]byte(patch))
	require.NoError(m.t, err)
	m.Objects = slices.Clone(m.Objects)
	for i, object := range m.Objects {
		if !is(kind, nameSuffix)(object) {
			continue
		}
		original, err := object.MarshalJSON()
		require.NoError(m.t, err)
		patched, err := jsonpatch.MergePatch(original, patchJSON)
		require.NoError(m.t, err)
		m.Objects[i] = &unstructured.Unstructured{}
		require.NoError(m.t, m.Objects[i].UnmarshalJSON(patched))
	}
	return m
}

// YAML is the manifest as one stream.
func (m Manifest) YAML() string {
	var documents []string
	for _, object := range m.Objects {
		document, err := yaml.Marshal(object.Object)
		require.NoError(m.t, err)
		documents = append(documents, string(document))
	}
	return strings.Join(documents, "---\n")
}

// Clusterctl runs a clusterctl command that must succeed, and returns all that it printed.
func (w *World) Clusterctl(args ...string) string {
	w.T.Helper()
	output, err := w.Run("", "clusterctl", append(args, "--config", w.Env["CLUSTERCTL_CONFIG"])...)
	require.NoError(w.T, err)
	return output
}

// TryKubectl runs kubectl in the world's namespace, and returns all that it printed, warnings too.
func (w *World) TryKubectl(stdin string, args ...string) (string, error) {
	return w.Run(stdin, "kubectl", append([]string{"--namespace", w.Namespace, "--cache-dir", w.Dir + "/kubectl-cache"}, args...)...)
}

// Kubectl is TryKubectl for a command that must succeed. It is repeated while a webhook is away.
func (w *World) Kubectl(stdin string, args ...string) string {
	w.T.Helper()
	output, err := w.KubectlVerdict(stdin, args...)
	require.NoError(w.T, err)
	return output
}

// KubectlVerdict is TryKubectl, repeated while a webhook is away because another test is restarting the manager.
func (w *World) KubectlVerdict(stdin string, args ...string) (output string, err error) {
	w.T.Helper()
	w.throughRestarts(func() error {
		output, err = w.TryKubectl(stdin, args...)
		return err
	})
	return output, err
}

// throughRestarts keeps each try apart from any restart: most of Capstan's webhooks fail open,
// so a write that meets no manager would pass without its refusal or its warning.
func (w *World) throughRestarts(write func() error) {
	w.T.Helper()
	w.Eventually("the webhooks to answer", func() error {
		w.restarts.writes.RLock()
		defer w.restarts.writes.RUnlock()
		if err := write(); err != nil && strings.Contains(err.Error(), "failed calling webhook") {
			return err
		}
		return nil
	})
}

// Apply applies a manifest on the server side, and returns what kubectl printed.
func (w *World) Apply(manifest Manifest) string {
	w.T.Helper()
	return w.Kubectl(manifest.YAML(), "apply", "--server-side", "--force-conflicts", "-f", "-")
}

// DryRun asks the API server what it makes of a manifest, and returns warnings and refusals as kubectl prints them.
func (w *World) DryRun(manifest Manifest) (string, error) {
	w.T.Helper()
	return w.KubectlVerdict(manifest.YAML(), "apply", "--server-side", "--force-conflicts", "--dry-run=server", "-f", "-")
}

// ThroughRestarts repeats a write while a webhook is away, and fails the test on any other error.
func (w *World) ThroughRestarts(write func() error) {
	w.T.Helper()
	var err error
	w.throughRestarts(func() error {
		err = write()
		return err
	})
	require.NoError(w.T, err)
}
