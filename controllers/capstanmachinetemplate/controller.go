// Package capstanmachinetemplate publishes what one machine of a template offers, so that a group can scale up from zero.
package capstanmachinetemplate

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/placement"
)

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=capstanmachinetemplates,verbs=get;list;watch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=capstanmachinetemplates/status,verbs=patch

// Reconciler reconciles CapstanMachineTemplates.
type Reconciler struct {
	*controller.Frame
	Accounts account.Resolver
}

// SetupWithManager adds the controller to a manager.
func (r *Reconciler) SetupWithManager(_ context.Context, mgr ctrl.Manager) error {
	// Templates belong to a Cluster by an owner reference and carry no label, so Builder would not find them.
	return ctrl.NewControllerManagedBy(mgr).Named("capstanmachinetemplate").For(&infrav1.CapstanMachineTemplate{}).WithOptions(r.Options()).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(r.templatesBeside), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Complete(r)
}

func (r *Reconciler) templatesBeside(ctx context.Context, cluster client.Object) []ctrl.Request {
	return r.Requests(ctx, &infrav1.CapstanMachineTemplateList{}, client.InNamespace(cluster.GetNamespace()))
}

// Reconcile makes one pass over an object.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	return controller.Run(ctx, r.Frame, request, &infrav1.CapstanMachineTemplate{}, r.reconcile)
}

func (r *Reconciler) reconcile(ctx context.Context, s *controller.Scope[*infrav1.CapstanMachineTemplate]) (ctrl.Result, error) {
	template := s.Object
	switch {
	case s.Deleting(), s.ClusterDeleting():
		return ctrl.Result{}, nil
	case len(template.Status.Capacity) > 0:
		// Neither the template's size nor what a size offers ever changes.
	case s.Cluster == nil:
		// An unused template is not broken, and a GitOps tool must not wait for it.
		controller.SetReady(template, controller.True(infrav1.ReadyCondition, infrav1.TemplateUnusedReason, "Capacity is published once a Cluster uses the template"))
		return ctrl.Result{}, nil
	default:
		if err := r.publish(ctx, s.Cluster, template); err != nil {
			controller.SetReady(template, controller.Failed(infrav1.ReadyCondition, err))
			return ctrl.Result{}, err
		}
	}
	controller.SetReady(template, controller.True(infrav1.ReadyCondition, infrav1.ReadyReason, ""))
	return ctrl.Result{}, nil
}

func (r *Reconciler) publish(ctx context.Context, cluster *clusterv1.Cluster, template *infrav1.CapstanMachineTemplate) error {
	acct, err := r.Accounts.For(ctx, cluster.Namespace, cluster.Name)
	if err == nil {
		template.Status.Capacity, template.Status.NodeInfo, err = placement.Capacity(ctx, acct, template.Spec.Template.Spec.VMSize, corev1.Linux)
	}
	return err
}
