// Package capstanidentity checks identities, and holds them and their Secrets while clusters need them.
package capstanidentity

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/controller"
)

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=capstanidentities,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=capstanidentities/status,verbs=patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=capstanclusters,verbs=get;list;watch

// Reconciler reconciles CapstanIdentities and their Secrets.
type Reconciler struct {
	*controller.Frame
	Accounts account.Resolver
}

// SetupWithManager adds the controllers of identities and of their Secrets to the manager.
func (r *Reconciler) SetupWithManager(_ context.Context, mgr ctrl.Manager) error {
	all := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) []ctrl.Request {
		return r.Requests(ctx, &infrav1.CapstanIdentityList{})
	})
	err := ctrl.NewControllerManagedBy(mgr).For(&infrav1.CapstanIdentity{}).WithOptions(r.Options()).
		Watches(&infrav1.CapstanCluster{}, all, builder.WithPredicates(controller.OnChange(useChanged))).
		Watches(&corev1.Secret{}, all, builder.WithPredicates(inNamespace(r.Accounts.Namespace))).
		Complete(r)
	if err != nil {
		return fmt.Errorf("setting up the CapstanIdentity controller: %w", err)
	}
	return r.setupSecrets(mgr)
}

func inNamespace(namespace string) predicate.Predicate {
	return predicate.NewPredicateFuncs(func(object client.Object) bool { return object.GetNamespace() == namespace })
}

// Reconcile makes one pass over an object.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	// Run would also forget an identity that is labelled for another manager, though our clusters may use it.
	if apierrors.IsNotFound(r.Client.Get(ctx, request.NamespacedName, &infrav1.CapstanIdentity{})) {
		r.Accounts.Azure.Forget(request.Name)
	}
	return controller.Run(ctx, r.Frame, request, &infrav1.CapstanIdentity{}, r.reconcile)
}

func (r *Reconciler) reconcile(ctx context.Context, s *controller.Scope[*infrav1.CapstanIdentity]) (ctrl.Result, error) {
	identity := s.Object
	controller.SetReady(identity, r.check(ctx, identity))
	if !s.Deleting() {
		conditions.Set(identity, controller.False(infrav1.DeletingCondition, infrav1.NotDeletingReason, ""))
		return ctrl.Result{}, s.AddFinalizer(ctx, infrav1.IdentityFinalizer)
	}

	users, err := r.clustersUsing(ctx, r.Client.Live, *identity)
	if err != nil {
		return ctrl.Result{}, err
	}
	if len(users) > 0 {
		conditions.Set(identity, controller.True(infrav1.DeletingCondition, infrav1.IdentityInUseReason,
			"Still needed by CapstanCluster "+strings.Join(users, ", ")))
		return r.Resync(), nil
	}
	controllerutil.RemoveFinalizer(identity, infrav1.IdentityFinalizer)
	return ctrl.Result{}, nil
}

func (r *Reconciler) check(ctx context.Context, identity *infrav1.CapstanIdentity) metav1.Condition {
	secret := &corev1.Secret{}
	// Credentials reports a Secret that is missing.
	_ = r.Accounts.Secrets.Get(ctx, client.ObjectKey{Namespace: r.Accounts.Namespace, Name: identity.Spec.SecretRef.Name}, secret)
	identity.Status.SecretResourceVersion = secret.ResourceVersion

	credentials, err := r.Accounts.Credentials(ctx, identity)
	if err != nil {
		return controller.Failed(infrav1.ReadyCondition, err)
	}
	if err := r.Accounts.Azure.Check(credentials); err != nil {
		return controller.False(infrav1.ReadyCondition, infrav1.CredentialsInvalidReason, err.Error())
	}
	return controller.True(infrav1.ReadyCondition, infrav1.ReadyReason, "")
}

// clustersUsing names the CapstanClusters that have written to Azure with one of the identities, or may be about to.
// Each outlives all else of its cluster. One that never had access does not count, so that a tenant
// cannot hold an identity just by naming it.
func (r *Reconciler) clustersUsing(ctx context.Context, reader client.Reader, identities ...infrav1.CapstanIdentity) ([]string, error) {
	clusters := &infrav1.CapstanClusterList{}
	if err := reader.List(ctx, clusters); err != nil {
		return nil, fmt.Errorf("listing CapstanClusters: %w", err)
	}
	var users []string
	for i := range clusters.Items {
		cluster := &clusters.Items[i]
		named := slices.IndexFunc(identities, func(identity infrav1.CapstanIdentity) bool { return identity.Name == cluster.Spec.IdentityRef.Name })
		if named >= 0 && r.needs(ctx, cluster, &identities[named]) {
			users = append(users, client.ObjectKeyFromObject(cluster).String())
		}
	}
	slices.Sort(users)
	return users, nil
}

// needs counts a cluster whose access could not be checked.
func (r *Reconciler) needs(ctx context.Context, cluster *infrav1.CapstanCluster, identity *infrav1.CapstanIdentity) bool {
	return cluster.ReachedAzure() ||
		controller.Reason(r.Accounts.Allowed(ctx, identity, cluster, controller.ClusterName(cluster))) != infrav1.IdentityNotAllowedReason
}

// useChanged also passes a refused cluster that has been let in, which changes nothing in its spec.
func useChanged(before, after *infrav1.CapstanCluster) bool {
	return before.Spec.IdentityRef != after.Spec.IdentityRef || before.ReachedAzure() != after.ReachedAzure()
}
