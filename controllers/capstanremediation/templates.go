package capstanremediation

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/labels"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/poolmachine"
	"github.com/capstan-provider/capstan/internal/preserve"
)

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=capstanremediationtemplates,verbs=patch

// moveLabel makes clusterctl move take an object that no Cluster owns.
const moveLabel = "clusterctl.cluster.x-k8s.io/move"

// templateReconciler ties each health check's remediation template to its Cluster. Cluster API does not, so
// clusterctl move would leave the template behind.
type templateReconciler struct{ *Reconciler }

func (r templateReconciler) setup(mgr ctrl.Manager) error {
	inNamespace := func(ctx context.Context, template client.Object) []ctrl.Request {
		return r.Requests(ctx, &clusterv1.MachineHealthCheckList{}, client.InNamespace(template.GetNamespace()))
	}
	return r.Builder(mgr, "capstanremediationtemplate", &clusterv1.MachineHealthCheck{}, &clusterv1.MachineHealthCheckList{}).
		Watches(&infrav1.CapstanRemediationTemplate{}, handler.EnqueueRequestsFromMapFunc(inNamespace)).
		Complete(r)
}

func (r templateReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	return r.Requeue(ctrl.Result{}, client.IgnoreNotFound(r.setOwner(ctx, request.NamespacedName)))
}

func (r templateReconciler) setOwner(ctx context.Context, key client.ObjectKey) error {
	check, cluster, template := &clusterv1.MachineHealthCheck{}, &clusterv1.Cluster{}, &infrav1.CapstanRemediationTemplate{}
	if err := r.Client.Get(ctx, key, check); err != nil || preserve.TemplateName(check) == "" {
		return err
	}
	key.Name = check.Spec.ClusterName
	if err := r.Client.Get(ctx, key, cluster); err != nil || ptr.Deref(cluster.Spec.Paused, false) || !r.ServesCluster(cluster) {
		return err
	}
	key.Name = preserve.TemplateName(check)
	if !labels.IsTopologyOwned(check) {
		_, err := poolmachine.Template(ctx, r.Client, cluster, key.Name, template)
		return err
	}
	// This template belongs to a ClusterClass. Owned by the Cluster, it would be collected with it.
	if err := r.Client.Get(ctx, key, template); err != nil || metav1.HasLabel(template.ObjectMeta, moveLabel) {
		return err
	}
	labelled := template.DeepCopy()
	metav1.SetMetaDataLabel(&labelled.ObjectMeta, moveLabel, "")
	return r.Client.Patch(ctx, labelled, controller.Locked(template))
}
