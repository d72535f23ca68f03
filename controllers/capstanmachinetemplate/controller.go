// Package capstanmachinetemplate publishes what one machine of a template offers, so that a group can scale up from zero.
package capstanmachinetemplate

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/controller"
)

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=capstanmachinetemplates,verbs=get;list;watch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=capstanmachinetemplates/status,verbs=patch

const gpuResource corev1.ResourceName = "nvidia.com/gpu"

type reconciler struct{ *controller.Env }

// Setup adds the controller to a manager.
func Setup(_ context.Context, mgr ctrl.Manager, env *controller.Env) error {
	r := reconciler{env}
	// Templates belong to a Cluster by an owner reference and carry no label, so env.Builder would not find them.
	return ctrl.NewControllerManagedBy(mgr).Named("capstanmachinetemplate").For(&infrav1.CapstanMachineTemplate{}).WithOptions(env.Options()).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(r.templatesBeside), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Complete(r)
}

func (r reconciler) templatesBeside(ctx context.Context, cluster client.Object) []ctrl.Request {
	return r.Requests(ctx, &infrav1.CapstanMachineTemplateList{}, client.InNamespace(cluster.GetNamespace()))
}

func (r reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	return controller.Run(ctx, r.Env, request, &infrav1.CapstanMachineTemplate{}, r.reconcile)
}

func (r reconciler) reconcile(ctx context.Context, pass *controller.Pass[*infrav1.CapstanMachineTemplate]) (ctrl.Result, error) {
	template := pass.Object
	switch {
	case pass.Deleting(), pass.ClusterDeleting():
		return ctrl.Result{}, nil
	case len(template.Status.Capacity) > 0:
		// Neither the template's size nor what a size offers ever changes.
	case pass.Cluster == nil:
		// An unused template is not broken, and a GitOps tool must not wait for it.
		controller.SetReady(template, controller.True(infrav1.ReadyCondition, infrav1.TemplateUnusedReason, "Capacity is published once a Cluster uses the template"))
		return ctrl.Result{}, nil
	default:
		size, err := r.size(ctx, pass.Cluster, template.Spec.Template.Spec.VMSize)
		if err != nil {
			controller.SetReady(template, controller.Failed(infrav1.ReadyCondition, err))
			return ctrl.Result{}, err
		}
		template.Status.Capacity = capacity(size)
		template.Status.NodeInfo = infrav1.MachineNodeInfo{Architecture: size.Architecture, OperatingSystem: "linux"}
	}
	controller.SetReady(template, controller.True(infrav1.ReadyCondition, infrav1.ReadyReason, ""))
	return ctrl.Result{}, nil
}

func (r reconciler) size(ctx context.Context, cluster *clusterv1.Cluster, name string) (compute.Size, error) {
	account, err := r.Account(ctx, cluster.Namespace, cluster.Name)
	if err != nil {
		return compute.Size{}, err
	}
	vms, err := compute.For(account.Session)
	if err != nil {
		return compute.Size{}, err
	}
	size, err := vms.Size(ctx, account.Location, name)
	if unknown, ok := errors.AsType[*compute.UnknownSizeError](err); ok {
		err = controller.Problemf(infrav1.VMSizeUnknownReason, "%v", unknown)
	}
	return size, err
}

func capacity(size compute.Size) corev1.ResourceList {
	offered := corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewQuantity(size.CPUs, resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(size.MemoryMiB<<20, resource.BinarySI),
	}
	if size.GPUs > 0 {
		offered[gpuResource] = *resource.NewQuantity(size.GPUs, resource.DecimalSI)
	}
	return offered
}
