// Package capstanidentity checks identities, and holds them and their Secrets while clusters need them.
package capstanidentity

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
)

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=capstanidentities,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=capstanidentities/status,verbs=patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=capstanclusters,verbs=get;list;watch

type reconciler struct{ *controller.Env }

// Setup adds the controllers of identities and of their Secrets to the manager.
func Setup(_ context.Context, mgr ctrl.Manager, env *controller.Env) error {
	r := reconciler{env}
	all := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) []ctrl.Request {
		return env.Requests(ctx, &infrav1.CapstanIdentityList{})
	})
	err := ctrl.NewControllerManagedBy(mgr).For(&infrav1.CapstanIdentity{}).WithOptions(env.Options()).
		Watches(&infrav1.CapstanCluster{}, all, builder.WithPredicates(controller.OnChange(useChanged))).
		Watches(&corev1.Secret{}, all, builder.WithPredicates(inNamespace(env.Namespace))).
		Complete(r)
	if err != nil {
		return fmt.Errorf("setting up the CapstanIdentity controller: %w", err)
	}
	return setupSecrets(mgr, env)
}

func inNamespace(namespace string) predicate.Predicate {
	return predicate.NewPredicateFuncs(func(object client.Object) bool { return object.GetNamespace() == namespace })
}

func (r reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	return controller.Run(ctx, r.Env, request, &infrav1.CapstanIdentity{}, r.reconcile)
}

func (r reconciler) reconcile(ctx context.Context, pass *controller.Pass[*infrav1.CapstanIdentity]) (ctrl.Result, error) {
	identity := pass.Object
	controller.SetReady(identity, r.check(ctx, identity))
	if !pass.Deleting() {
		conditions.Set(identity, controller.False(infrav1.DeletingCondition, infrav1.NotDeletingReason, ""))
		return ctrl.Result{}, pass.AddFinalizer(ctx, infrav1.IdentityFinalizer)
	}

	users, err := clustersUsing(ctx, r.Live, identity.Name)
	if err != nil {
		return ctrl.Result{}, err
	}
	if len(users) > 0 {
		conditions.Set(identity, controller.True(infrav1.DeletingCondition, infrav1.IdentityInUseReason,
			"Still needed by CapstanCluster "+strings.Join(users, ", ")))
		return r.Rest(), nil
	}
	controllerutil.RemoveFinalizer(identity, infrav1.IdentityFinalizer)
	r.Azure.Forget(identity.Name)
	return ctrl.Result{}, nil
}

func (r reconciler) check(ctx context.Context, identity *infrav1.CapstanIdentity) metav1.Condition {
	secret := &corev1.Secret{}
	// Credentials reports a Secret that is missing.
	_ = r.Secrets.Get(ctx, client.ObjectKey{Namespace: r.Namespace, Name: identity.Spec.SecretRef.Name}, secret)
	identity.Status.SecretResourceVersion = secret.ResourceVersion

	credentials, err := r.Credentials(ctx, identity)
	if err != nil {
		return controller.Failed(infrav1.ReadyCondition, err)
	}
	if err := r.Azure.Check(credentials); err != nil {
		return controller.False(infrav1.ReadyCondition, infrav1.CredentialsInvalidReason, err.Error())
	}
	return controller.True(infrav1.ReadyCondition, infrav1.ReadyReason, "")
}

// clustersUsing names the CapstanClusters that have written to Azure with one of the identities, or may be about to.
// Each outlives all else of its cluster. One that never had access does not count, so that a tenant
// cannot hold an identity just by naming it.
func clustersUsing(ctx context.Context, reader client.Reader, identities ...string) ([]string, error) {
	clusters := &infrav1.CapstanClusterList{}
	if err := reader.List(ctx, clusters); err != nil {
		return nil, fmt.Errorf("listing CapstanClusters: %w", err)
	}
	var users []string
	for i := range clusters.Items {
		cluster := &clusters.Items[i]
		if slices.Contains(identities, cluster.Spec.IdentityRef.Name) && needsIdentity(cluster) {
			users = append(users, client.ObjectKeyFromObject(cluster).String())
		}
	}
	slices.Sort(users)
	return users, nil
}

func needsIdentity(cluster *infrav1.CapstanCluster) bool {
	return cluster.ReachedAzure() || conditions.GetReason(cluster, infrav1.ReadyCondition) != infrav1.IdentityNotAllowedReason
}

// useChanged also passes a refused cluster that has been let in, which changes nothing in its spec.
func useChanged(before, after *infrav1.CapstanCluster) bool {
	return before.Spec.IdentityRef != after.Spec.IdentityRef || needsIdentity(before) != needsIdentity(after)
}
