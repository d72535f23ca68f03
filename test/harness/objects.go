package harness

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// groupVersionOf knows the kinds that tests name. A kind it does not know is taken for a core one.
func groupVersionOf(kind string) schema.GroupVersion {
	switch {
	case strings.HasPrefix(kind, "Capstan"), strings.HasPrefix(kind, "AKS"):
		return schema.GroupVersion{Group: "infrastructure.cluster.x-k8s.io", Version: "v1beta1"}
	case strings.HasPrefix(kind, "Cluster"), strings.HasPrefix(kind, "Machine"):
		return schema.GroupVersion{Group: "cluster.x-k8s.io", Version: "v1beta2"}
	case strings.HasPrefix(kind, "KubeadmConfig"):
		return schema.GroupVersion{Group: "bootstrap.cluster.x-k8s.io", Version: "v1beta2"}
	case strings.HasPrefix(kind, "KubeadmControlPlane"):
		return schema.GroupVersion{Group: "controlplane.cluster.x-k8s.io", Version: "v1beta2"}
	default:
		return corev1.SchemeGroupVersion
	}
}

// key expands a name. One that starts with a hyphen, or is empty, follows the cluster's name.
func (w *World) key(name string) client.ObjectKey {
	if name == "" || strings.HasPrefix(name, "-") {
		name = w.Name + name
	}
	return client.ObjectKey{Namespace: w.Namespace, Name: name}
}

// Ref is an empty object of a kind. In all of World's methods the name "" means the cluster's name,
// and "-workers" means the cluster's name with that ending.
func (w *World) Ref(kind, name string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(groupVersionOf(kind).WithKind(kind))
	object.SetNamespace(w.Namespace)
	object.SetName(w.key(name).Name)
	return object
}

// Get reads an object that must exist: harness.Get[infrav1.AKSMachinePool](w, "-workers").
func Get[O any, P interface {
	*O
	client.Object
}](w *World, name string) P {
	w.T.Helper()
	object := P(new(O))
	require.NoError(w.T, w.Client.Get(w.Ctx, w.key(name), object))
	return object
}

// List reads the namespace's objects of a kind: harness.List[clusterv1.MachineList](w).Items.
func List[L any, P interface {
	*L
	client.ObjectList
}](w *World, options ...client.ListOption) P {
	w.T.Helper()
	list := P(new(L))
	require.NoError(w.T, w.Client.List(w.Ctx, list, append(options, client.InNamespace(w.Namespace))...))
	return list
}

// Patch applies a merge patch, in YAML.
func (w *World) Patch(kind, name, patch string) {
	w.T.Helper()
	patchJSON, err := yaml.YAMLToJSON([]byte(w.Expand(patch)))
	require.NoError(w.T, err)
	w.ThroughRestarts(func() error {
		return w.Client.Patch(w.Ctx, w.Ref(kind, name), client.RawPatch(types.MergePatchType, patchJSON))
	})
}

// Scale sets the replicas of a MachinePool, MachineDeployment or KubeadmControlPlane.
func (w *World) Scale(kind, name string, replicas int) {
	w.T.Helper()
	w.Patch(kind, name, fmt.Sprintf("spec: {replicas: %d}", replicas))
}

// Foreground makes Delete remove dependants first, as Argo CD does.
var Foreground = client.PropagationPolicy(metav1.DeletePropagationForeground)

// Delete deletes an object that must exist, and does not wait.
func (w *World) Delete(kind, name string, options ...client.DeleteOption) {
	w.T.Helper()
	require.NoError(w.T, w.Client.Delete(w.Ctx, w.Ref(kind, name), options...))
}

// WaitDeletable asks the API server, without deleting, until it gives the verdict. It returns a refusal's text.
func (w *World) WaitDeletable(kind, name string, want bool) (refusal string) {
	w.T.Helper()
	w.Until("the API server's verdict on deleting "+kind+" "+name, func() bool {
		output, err := w.TryKubectl("", "delete", "--dry-run=server", kind, w.Ref(kind, name).GetName())
		refusal = output
		return (err == nil) == want && (want || strings.Contains(output, "is protected"))
	})
	return refusal
}

// Exists reports whether an object exists.
func (w *World) Exists(kind, name string) bool {
	w.T.Helper()
	err := w.Client.Get(w.Ctx, w.key(name), w.Ref(kind, name))
	require.NoError(w.T, client.IgnoreNotFound(err))
	return !apierrors.IsNotFound(err)
}

// WaitGone waits until an object does not exist.
func (w *World) WaitGone(kind, name string) {
	w.T.Helper()
	w.Until(fmt.Sprintf("%s %s to be gone", kind, w.key(name).Name), func() bool { return !w.Exists(kind, name) })
}

// Condition returns an object's condition. It is empty if the object or the condition is missing, or is out of date.
func (w *World) Condition(kind, name, conditionType string) metav1.Condition {
	w.T.Helper()
	object := w.Ref(kind, name)
	require.NoError(w.T, client.IgnoreNotFound(w.Client.Get(w.Ctx, w.key(name), object)))
	condition, _ := conditions.UnstructuredGet(object, conditionType)
	if condition == nil || (condition.ObservedGeneration != 0 && condition.ObservedGeneration != object.GetGeneration()) {
		return metav1.Condition{}
	}
	return *condition
}

// WaitCondition waits until a condition, written as "Status Reason: message", holds each of the texts.
// For example: w.WaitCondition("AKSMachinePool", "-workers", "TemplateAvailable", "False NotFound").
func (w *World) WaitCondition(kind, name, conditionType string, texts ...string) metav1.Condition {
	w.T.Helper()
	var condition metav1.Condition
	w.Eventually(fmt.Sprintf("%s of %s %s to say %q", conditionType, kind, w.key(name).Name, texts), func() error {
		condition = w.Condition(kind, name, conditionType)
		if !Says(condition, texts...) {
			return fmt.Errorf("%q", describe(condition))
		}
		return nil
	})
	return condition
}

// WaitReady waits until an object's Ready condition is true.
func (w *World) WaitReady(kind, name string) {
	w.T.Helper()
	w.Eventually(fmt.Sprintf("%s %s to be Ready", kind, w.key(name).Name), func() error {
		if ready := w.Condition(kind, name, "Ready"); ready.Status != metav1.ConditionTrue {
			return fmt.Errorf("%q", describe(ready))
		}
		return nil
	})
}

// Says reports whether a condition, written as for WaitCondition, holds each of the texts.
func Says(condition metav1.Condition, texts ...string) bool {
	return containsAll(describe(condition), texts)
}

func describe(condition metav1.Condition) string {
	return fmt.Sprintf("%s %s: %s", condition.Status, condition.Reason, condition.Message)
}

func containsAll(text string, parts []string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

// Events returns the namespace's Events that, written as "Type Reason Kind/name: message", hold each of the texts.
func (w *World) Events(texts ...string) []string {
	w.T.Helper()
	var lines []string
	for _, event := range List[corev1.EventList](w).Items {
		line := fmt.Sprintf("%s %s %s/%s: %s", event.Type, event.Reason, event.InvolvedObject.Kind, event.InvolvedObject.Name, event.Message)
		if containsAll(line, texts) {
			lines = append(lines, line)
		}
	}
	return lines
}

// WaitEvent waits for an Event that Events would return. A manager that is killed may lose its last Events,
// so wrap the action and this wait in HoldRestarts.
func (w *World) WaitEvent(texts ...string) string {
	w.T.Helper()
	w.Until(fmt.Sprintf("an Event with %q", texts), func() bool { return len(w.Events(texts...)) > 0 })
	return w.Events(texts...)[0]
}
