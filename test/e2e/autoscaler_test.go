//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/scale"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/harness"
)

var machinePools = clusterv1.GroupVersion.WithResource("machinepools")

// autoscaler makes the calls that cluster-autoscaler's clusterapi provider makes for a MachinePool, through the same
// kinds of client, with no right but the shipped role in one namespace.
// https://github.com/kubernetes/autoscaler/tree/55c37cd5eb55/cluster-autoscaler/cloudprovider/clusterapi
type autoscaler struct {
	*harness.World
	pool    string
	objects dynamic.Interface
	scales  scale.ScaleInterface
}

func newAutoscaler(w *harness.World, suffix string) autoscaler {
	w.Kubectl("", "create", "rolebinding", "autoscaler", "--clusterrole=capstan-cluster-autoscaler", "--user=autoscaler")
	config, err := clientcmd.BuildConfigFromFlags("", w.Env["KUBECONFIG"])
	require.NoError(w.T, err)
	config.Impersonate.UserName, config.QPS = "autoscaler", -1
	served := discovery.NewDiscoveryClientForConfigOrDie(config)
	groups, err := restmapper.GetAPIGroupResources(served)
	require.NoError(w.T, err)
	objects := dynamic.NewForConfigOrDie(config)
	scales, err := scale.NewForConfig(config, restmapper.NewDiscoveryRESTMapper(groups), dynamic.LegacyAPIPathResolverFunc, scale.NewDiscoveryScaleKindResolver(served))
	require.NoError(w.T, err)
	return autoscaler{World: w, pool: w.Name + suffix, objects: objects, scales: scales.Scales(w.Namespace)}
}

// inform lists and watches, as its informers do. It waits for ever for one that is refused.
func (a autoscaler) inform(resource schema.GroupVersionResource) []unstructured.Unstructured {
	var list *unstructured.UnstructuredList
	api := a.objects.Resource(resource).Namespace(a.Namespace)
	a.Eventually("the autoscaler to list "+resource.Resource, func() (err error) {
		list, err = api.List(a.Ctx, metav1.ListOptions{})
		return err
	})
	watcher, err := api.Watch(a.Ctx, metav1.ListOptions{ResourceVersion: list.GetResourceVersion()})
	require.NoError(a.T, err)
	watcher.Stop()
	return list.Items
}

func (a autoscaler) find(resource schema.GroupVersionResource, want string, field ...string) *unstructured.Unstructured {
	items := a.inform(resource)
	i := slices.IndexFunc(items, func(item unstructured.Unstructured) bool {
		value, _, _ := unstructured.NestedString(item.Object, field...)
		return value == want
	})
	require.GreaterOrEqual(a.T, i, 0, "none of the %s has %v %s", resource.Resource, field, want)
	return &items[i]
}

func (a autoscaler) machinePool() map[string]any {
	return a.find(machinePools, a.pool, "metadata", "name").Object
}

// newNode follows the MachinePool's infrastructureRef, whose resource it guesses from the kind.
func (a autoscaler) newNode() (capacity, info map[string]string) {
	ref, _, err := unstructured.NestedStringMap(a.machinePool(), "spec", "template", "spec", "infrastructureRef")
	require.NoError(a.T, err)
	resource := schema.GroupVersionResource{Group: ref["apiGroup"], Version: infrav1.GroupVersion.Version, Resource: strings.ToLower(ref["kind"]) + "s"}
	pool := a.find(resource, ref["name"], "metadata", "name").Object
	capacity, _, err = unstructured.NestedStringMap(pool, "status", "capacity")
	require.NoError(a.T, err)
	info, _, err = unstructured.NestedStringMap(pool, "status", "nodeInfo")
	require.NoError(a.T, err)
	return capacity, info
}

func (a autoscaler) resizeBy(delta int32) {
	current, err := a.scales.Get(a.Ctx, machinePools.GroupResource(), a.pool, metav1.GetOptions{})
	require.NoError(a.T, err)
	patch := fmt.Appendf(nil, `{"spec": {"replicas": %d}}`, current.Spec.Replicas+delta)
	_, err = a.scales.Patch(a.Ctx, machinePools, a.pool, types.MergePatchType, patch, metav1.PatchOptions{})
	require.NoError(a.T, err)
}

// deleteNode knows only the Node's provider ID, and compares that in its exact letter case.
func (a autoscaler) deleteNode(providerID string) {
	a.Until("the MachinePool to list "+providerID, func() bool {
		ids, _, _ := unstructured.NestedStringSlice(a.machinePool(), "spec", "providerIDList")
		return slices.Contains(ids, providerID)
	})
	machines := clusterv1.GroupVersion.WithResource("machines")
	name, api := a.find(machines, providerID, "spec", "providerID").GetName(), a.objects.Resource(machines).Namespace(a.Namespace)
	a.Eventually("the Machine to be marked", func() error {
		machine, err := api.Get(a.Ctx, name, metav1.GetOptions{})
		if err == nil {
			annotations.AddAnnotations(machine, map[string]string{clusterv1.DeleteMachineAnnotation: time.Now().String()})
			_, err = api.Update(a.Ctx, machine, metav1.UpdateOptions{})
		}
		return err
	})
	a.resizeBy(-1)
}

// autoscaleFromZero takes an empty pool named -workers to two nodes, and back one named node at a time.
func autoscaleFromZero(t *testing.T, w *harness.World) {
	w.Patch("MachinePool", "-workers", fmt.Sprintf(`metadata: {annotations: {%s: "0", %s: "3"}}`, clusterv1.AutoscalerMinSizeAnnotation, clusterv1.AutoscalerMaxSizeAnnotation))
	a := newAutoscaler(w, "-workers")
	for _, resource := range []schema.GroupVersionResource{
		clusterv1.GroupVersion.WithResource("machinedeployments"), clusterv1.GroupVersion.WithResource("machinesets"),
		infrav1.GroupVersion.WithResource("capstanmachinetemplates"),
	} {
		a.inform(resource)
	}
	require.True(t, apierrors.IsForbidden(a.objects.Resource(machinePools).Namespace(w.Namespace).Delete(w.Ctx, a.pool, metav1.DeleteOptions{})))

	capacity, info := a.newNode()
	require.NotEmpty(t, capacity["cpu"])
	require.NotEmpty(t, capacity["memory"])
	require.Equal(t, map[string]string{"architecture": "amd64", "operatingSystem": "linux"}, info)

	a.resizeBy(1)
	oldest := w.WaitMachines("-workers", 1)[0]
	a.resizeBy(1)
	w.WaitMachines("-workers", 2)
	// Unmarked, the newest would go.
	a.deleteNode(w.Node(oldest).Spec.ProviderID)
	last := w.WaitMachines("-workers", 1)[0]
	require.NotEqual(t, oldest.Name, last.Name)
	a.deleteNode(w.Node(last).Spec.ProviderID)
	w.WaitMachines("-workers", 0)
}
