// Package aksmachinepool reconciles AKSMachinePools. It is the only writer of their agent pools, so it also
// drains and deletes single nodes, which lets it order those writes and send many nodes in one.
package aksmachinepool

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/collections"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/poolmachine"
	"github.com/capstan-provider/capstan/internal/workload"
)

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=aksmachinepools;aksmachinetemplates,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=aksmachinepools/status,verbs=patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=aksmachines,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=akscontrolplanes,verbs=get;list;watch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinepools,verbs=patch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines,verbs=patch;delete

const (
	controllerName = "aksmachinepool"
	// templateIndex finds pools by the name of their template.
	templateIndex = "spec.templateRef.name"

	// AKS puts these labels on every Node.
	agentPoolLabel = aks.AgentPoolLabel
	nodeImageLabel = "kubernetes.azure.com/node-image-version"
	// karpenterLabel is on the Nodes that node auto-provisioning makes.
	karpenterLabel = "karpenter.sh/nodepool"
)

// SetupWithManager adds the controller to the manager.
func (r *Reconciler) SetupWithManager(ctx context.Context, mgr ctrl.Manager) error {
	if err := mgr.GetFieldIndexer().IndexField(ctx, &infrav1.AKSMachinePool{}, templateIndex, templateName); err != nil {
		return fmt.Errorf("indexing AKSMachinePools: %w", err)
	}
	pools, concerned := &infrav1.AKSMachinePoolList{}, poolmachine.AKS.Pools(ctx, r.Client)
	wake := handler.EnqueueRequestsFromMapFunc
	built, err := r.Builder(mgr, controllerName, &infrav1.AKSMachinePool{}, pools).
		Watches(&clusterv1.MachinePool{}, wake(concerned), builder.WithPredicates(poolmachine.OnMachinePoolChange())).
		Watches(&clusterv1.Machine{}, r.Coalesced(concerned), builder.WithPredicates(controller.OnChange(machineChanged))).
		Watches(&infrav1.AKSMachine{}, r.Coalesced(concerned), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&infrav1.AKSMachineTemplate{}, wake(r.poolsOfTemplate)).
		Watches(&infrav1.AKSControlPlane{}, wake(r.InCluster(pools))).
		WatchesRawSource(r.Clusters.GetClusterSource(controllerName, r.InCluster(pools))).
		Build(r)
	if err != nil {
		return fmt.Errorf("setting up the AKSMachinePool controller: %w", err)
	}
	r.nodes = workload.NodeWatch{Clusters: r.Clusters, Name: controllerName, Controller: built, Requests: r.poolsOfNode}
	return nil
}

func templateName(object client.Object) []string {
	if pool, ok := object.(*infrav1.AKSMachinePool); ok && pool.Spec.TemplateRef.Name != "" {
		return []string{pool.Spec.TemplateRef.Name}
	}
	return nil
}

func machineChanged(before, after *clusterv1.Machine) bool {
	return !before.DeletionTimestamp.Equal(after.DeletionTimestamp) || statusOf(before) != statusOf(after) ||
		collections.IsUnhealthyAndOwnerRemediated(before) != collections.IsUnhealthyAndOwnerRemediated(after)
}

func (r *Reconciler) poolsOfTemplate(ctx context.Context, template client.Object) []ctrl.Request {
	return r.Requests(ctx, &infrav1.AKSMachinePoolList{}, client.InNamespace(template.GetNamespace()),
		client.MatchingFields{templateIndex: template.GetName()})
}

func (r *Reconciler) poolsOfNode(ctx context.Context, cluster client.ObjectKey, node *corev1.Node) []ctrl.Request {
	pools := &infrav1.AKSMachinePoolList{}
	if r.Client.List(ctx, pools, client.InNamespace(cluster.Namespace),
		client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name}, client.UnsafeDisableDeepCopy) != nil {
		return nil
	}
	for i := range pools.Items {
		if slices.ContainsFunc(pools.Items[i].Status.Pools, func(p infrav1.AKSAgentPoolStatus) bool { return inAgentPool(node, p.Name) }) {
			return []ctrl.Request{{NamespacedName: client.ObjectKeyFromObject(&pools.Items[i])}}
		}
	}
	return nil
}
