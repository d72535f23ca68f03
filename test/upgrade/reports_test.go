//go:build e2e

package upgrade

import (
	"fmt"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-provider/capstan/test/harness"
)

const staleMessage = "Not reported on since the upgrade."

// object names one of Capstan's objects in a world's namespace.
type object struct{ kind, name string }

// reconciled are the objects for which the manager writes to Azure.
func reconciled(w *harness.World) []object {
	w.T.Helper()
	var objects []object
	for _, kind := range []string{"CapstanCluster", "AKSControlPlane", "AKSMachinePool", "CapstanMachineSet", "CapstanMachine"} {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(w.Ref(kind+"List", "").GroupVersionKind())
		require.NoError(w.T, w.Client.List(w.Ctx, list, client.InNamespace(w.Namespace)))
		for _, item := range list.Items {
			objects = append(objects, object{kind, item.GetName()})
		}
	}
	return objects
}

// awaitFreshReports waits until the running manager has written a condition of each object. One that agrees
// with its predecessor writes nothing, so the message is spoilt first. The reason and the time of the
// last transition stay, since controllers keep state in them.
func awaitFreshReports(w *harness.World, conditionType string, objects ...object) {
	w.T.Helper()
	for _, o := range objects {
		w.Eventually(fmt.Sprintf("%s of %v to be spoilt", conditionType, o), func() error { return spoilMessage(w, o, conditionType) })
	}
	for _, o := range objects {
		w.Until(fmt.Sprintf("the new manager to report %s of %v", conditionType, o), func() bool {
			condition := w.Condition(o.kind, o.name, conditionType)
			return condition.Status != "" && condition.Message != staleMessage
		})
	}
}

func spoilMessage(w *harness.World, o object, conditionType string) error {
	stored := w.Ref(o.kind, o.name)
	require.NoError(w.T, w.Client.Get(w.Ctx, client.ObjectKeyFromObject(stored), stored))
	all, err := conditions.UnstructuredGetAll(stored)
	require.NoError(w.T, err)
	for i, condition := range all {
		if condition.Type == conditionType {
			return w.Client.Status().Patch(w.Ctx, stored, client.RawPatch(types.JSONPatchType, fmt.Appendf(nil, `[
				{"op": "test", "path": "/status/conditions/%[1]d/type", "value": %[2]q},
				{"op": "replace", "path": "/status/conditions/%[1]d/message", "value": %[3]q}]`, i, conditionType, staleMessage)))
		}
	}
	return fmt.Errorf("it has only %v", all)
}
