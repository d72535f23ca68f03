package capstanmachine

import (
	"context"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/annotations"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/workload"
)

const (
	controllerName  = "capstanmachine"
	providerIDIndex = "capstanmachine.providerID"
	// newVMIndex holds the VM's name for a machine that has no provider ID yet.
	newVMIndex = "capstanmachine.newVM"
	setIndex   = "capstanmachine.set"
)

// SetupWithManager adds the controller to a manager.
func (r *Reconciler) SetupWithManager(ctx context.Context, mgr ctrl.Manager) error {
	indexes := map[string]func(*infrav1.CapstanMachine) string{
		providerIDIndex: func(m *infrav1.CapstanMachine) string { return strings.ToLower(m.Spec.ProviderID) },
		newVMIndex: func(m *infrav1.CapstanMachine) string {
			if m.Spec.ProviderID != "" {
				return ""
			}
			return compute.VMName(m.Name)
		},
		setIndex: func(m *infrav1.CapstanMachine) string {
			return controller.OwnerName(m, infrav1.GroupVersion.WithKind(infrav1.CapstanMachineSetKind))
		},
	}
	for name, keyOf := range indexes {
		err := mgr.GetFieldIndexer().IndexField(ctx, &infrav1.CapstanMachine{}, name, func(object client.Object) []string {
			if machine, ok := object.(*infrav1.CapstanMachine); ok && keyOf(machine) != "" {
				return []string{keyOf(machine)}
			}
			return nil
		})
		if err != nil {
			return fmt.Errorf("adding index %s: %w", name, err)
		}
	}

	list := &infrav1.CapstanMachineList{}
	built, err := r.Builder(mgr, controllerName, &infrav1.CapstanMachine{}, list).
		Watches(&clusterv1.Machine{},
			handler.EnqueueRequestsFromMapFunc(util.MachineToInfrastructureMapFunc(infrav1.GroupVersion.WithKind(infrav1.CapstanMachineKind))),
			builder.WithPredicates(controller.OnChange(machineChanged))).
		Watches(&infrav1.CapstanMachineSet{}, handler.EnqueueRequestsFromMapFunc(r.machinesOfSet),
			builder.WithPredicates(controller.OnChange(setChanged))).
		WatchesRawSource(r.Clusters.GetClusterSource(controllerName, r.InCluster(list))).
		Build(r)
	if err != nil {
		return fmt.Errorf("building the %s controller: %w", controllerName, err)
	}
	r.nodes = workload.NodeWatch{Clusters: r.Clusters, Name: controllerName, Controller: built, Requests: r.machineOfNode}
	return nil
}

// machineChanged leaves out status, which changes often. Deletion raises the generation.
func machineChanged(before, after *clusterv1.Machine) bool {
	return before.Generation != after.Generation || !maps.Equal(before.Annotations, after.Annotations)
}

func setChanged(before, after *infrav1.CapstanMachineSet) bool {
	return !equality.Semantic.DeepEqual(before.Spec.Deletion, after.Spec.Deletion) || !before.DeletionTimestamp.Equal(after.DeletionTimestamp) ||
		!maps.Equal(before.Spec.Tags, after.Spec.Tags) || annotations.HasPaused(before) != annotations.HasPaused(after)
}

func (r *Reconciler) machinesOfSet(ctx context.Context, set client.Object) []ctrl.Request {
	return r.Requests(ctx, &infrav1.CapstanMachineList{}, client.InNamespace(set.GetNamespace()), client.MatchingFields{setIndex: set.GetName()})
}

func (r *Reconciler) machineOfNode(ctx context.Context, cluster client.ObjectKey, node *corev1.Node) []ctrl.Request {
	matching := func(index, key string) []ctrl.Request {
		return r.Requests(ctx, &infrav1.CapstanMachineList{}, client.InNamespace(cluster.Namespace), client.MatchingFields{index: key})
	}
	return append(matching(providerIDIndex, strings.ToLower(node.Spec.ProviderID)), matching(newVMIndex, node.Name)...)
}
