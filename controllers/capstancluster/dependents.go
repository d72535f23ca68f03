package capstancluster

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
)

// dependentKind is a kind whose objects keep things in the shared infrastructure.
type dependentKind struct {
	name   string
	object client.Object
	list   client.ObjectList
}

func dependentKinds() []dependentKind {
	return []dependentKind{
		{"AKSControlPlane", &infrav1.AKSControlPlane{}, &infrav1.AKSControlPlaneList{}},
		{"AKSMachinePool", &infrav1.AKSMachinePool{}, &infrav1.AKSMachinePoolList{}},
		{"CapstanMachineSet", &infrav1.CapstanMachineSet{}, &infrav1.CapstanMachineSetList{}},
		{"AKSMachine", &infrav1.AKSMachine{}, &infrav1.AKSMachineList{}},
		{"CapstanMachine", &infrav1.CapstanMachine{}, &infrav1.CapstanMachineList{}},
	}
}

// dependents names the objects that must go before the shared infrastructure. The cache is
// enough to keep waiting, but only the API server can say that there are none.
func (r *Reconciler) dependents(ctx context.Context, cluster *infrav1.CapstanCluster) ([]string, error) {
	if names, err := listDependents(ctx, r.Client, cluster); err != nil || len(names) > 0 {
		return names, err
	}
	return listDependents(ctx, r.Client.Live, cluster)
}

func listDependents(ctx context.Context, reader client.Reader, cluster *infrav1.CapstanCluster) ([]string, error) {
	var names []string
	for _, kind := range dependentKinds() {
		first := len(names)
		err := reader.List(ctx, kind.list, inClusterOf(cluster)...)
		if err == nil {
			err = meta.EachListItem(kind.list, func(item runtime.Object) error {
				// An object gets its finalizer before it makes anything.
				if object, ok := item.(client.Object); ok && len(object.GetFinalizers()) > 0 {
					names = append(names, kind.name+" "+object.GetName())
				}
				return nil
			})
		}
		if err != nil {
			return nil, fmt.Errorf("listing the cluster's %s objects: %w", kind.name, err)
		}
		slices.Sort(names[first:])
	}
	return names, nil
}

func inClusterOf(cluster *infrav1.CapstanCluster) []client.ListOption {
	return []client.ListOption{
		client.InNamespace(cluster.Namespace),
		client.MatchingLabels{clusterv1.ClusterNameLabel: controller.ClusterName(cluster)},
		client.UnsafeDisableDeepCopy,
	}
}
