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

// Setup registers the controller.
func Setup(_ context.Context, mgr ctrl.Manager, env *controller.Env) error {
	return env.Builder(mgr, "aksbootstrapconfig", &infrav1.AKSBootstrapConfig{}, &infrav1.AKSBootstrapConfigList{}).
		Complete(reconcile.Func(func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
			return controller.Run(ctx, env, request, &infrav1.AKSBootstrapConfig{}, markReady)
		}))
}

func markReady(_ context.Context, pass *controller.Pass[*infrav1.AKSBootstrapConfig]) (ctrl.Result, error) {
	pass.Object.Status.Initialization.DataSecretCreated = new(true)
	pass.Object.Status.DataSecretName = new("")
	controller.SetReady(pass.Object, controller.True(infrav1.ReadyCondition, infrav1.ReadyReason, ""))
	return ctrl.Result{}, nil
}
