// Package aksbootstrapconfig tells Cluster API that an AKS pool needs no bootstrap data.
package aksbootstrapconfig

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
)

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=aksbootstrapconfigs,verbs=get;list;watch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=aksbootstrapconfigs/status,verbs=patch

// Reconciler reconciles AKSBootstrapConfigs.
type Reconciler struct{ *controller.Frame }

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(_ context.Context, mgr ctrl.Manager) error {
	return r.Builder(mgr, "aksbootstrapconfig", &infrav1.AKSBootstrapConfig{}, &infrav1.AKSBootstrapConfigList{}).
		Complete(reconcile.Func(func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
			return controller.Run(ctx, r.Frame, request, &infrav1.AKSBootstrapConfig{}, setReady)
		}))
}

func setReady(_ context.Context, s *controller.Scope[*infrav1.AKSBootstrapConfig]) (ctrl.Result, error) {
	s.Object.Status.Initialization.DataSecretCreated = new(true)
	s.Object.Status.DataSecretName = new("")
	controller.SetReady(s.Object, controller.True(infrav1.ReadyCondition, infrav1.ReadyReason, ""))
	return ctrl.Result{}, nil
}
