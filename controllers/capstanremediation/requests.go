package capstanremediation

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/preserve"
)

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=capstanremediations/status,verbs=patch

// setupRequests shows on each request what became of its Machine. Capstan never deletes a request: a health
// check marks a Machine healthy again only when it finds one to withdraw.
func (r *Reconciler) setupRequests(mgr ctrl.Manager) error {
	report := func(ctx context.Context, scope *controller.Scope[*infrav1.CapstanRemediation]) (ctrl.Result, error) {
		machine := &clusterv1.Machine{}
		if err := r.Client.Get(ctx, client.ObjectKeyFromObject(scope.Object), machine); err != nil {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
		controller.SetReady(scope.Object, outcome(machine))
		return ctrl.Result{}, nil
	}
	return r.Builder(mgr, "capstanremediation", &infrav1.CapstanRemediation{}, &infrav1.CapstanRemediationList{}).
		Watches(&clusterv1.Machine{}, &handler.EnqueueRequestForObject{}).
		Complete(reconcile.Func(func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
			return controller.Run(ctx, r.Frame, request, &infrav1.CapstanRemediation{}, report)
		}))
}

func outcome(machine *clusterv1.Machine) metav1.Condition {
	s := snapshot{machine: machine, record: preserve.RecordOf(machine.Annotations)}
	_, supported := preserve.GroupOf(machine)
	switch {
	case !supported:
		return controller.False(infrav1.ReadyCondition, infrav1.RemediationUnsupportedReason,
			"Capstan remediates only the CapstanMachines of a MachinePool or MachineDeployment. Give this Machine a MachineHealthCheck without spec.remediation.templateRef.")
	case !machine.DeletionTimestamp.IsZero():
		return controller.True(infrav1.ReadyCondition, infrav1.RemediationReplacingReason, "The Machine is being deleted.")
	case s.record.Preserved():
		reason, message := s.explain()
		return controller.True(infrav1.ReadyCondition, reason, message)
	default:
		return controller.False(infrav1.ReadyCondition, infrav1.RemediationWaitingReason, "The Machine stays until it can be replaced.")
	}
}
