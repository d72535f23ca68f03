package capstanidentity

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
)

// +kubebuilder:rbac:groups="",resources=secrets,verbs=patch

const identityKind = "CapstanIdentity"

// secretReconciler keeps a finalizer on the Secrets that identities name.
type secretReconciler struct{ *Reconciler }

func (r *Reconciler) setupSecrets(mgr ctrl.Manager) error {
	secrets := secretReconciler{r}
	changed := builder.WithPredicates(predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.LabelChangedPredicate{}))
	all := handler.EnqueueRequestsFromMapFunc(secrets.allSecrets)
	err := ctrl.NewControllerManagedBy(mgr).Named("identitysecret").WithOptions(r.Options()).
		For(&corev1.Secret{}, builder.WithPredicates(inNamespace(r.Accounts.Namespace))).
		Watches(&infrav1.CapstanIdentity{}, all, changed).
		Watches(&infrav1.CapstanCluster{}, all, builder.WithPredicates(controller.OnChange(useChanged))).
		Complete(secrets)
	if err != nil {
		return fmt.Errorf("setting up the controller of identities' Secrets: %w", err)
	}
	return nil
}

func (r secretReconciler) allSecrets(ctx context.Context, _ client.Object) []ctrl.Request {
	secrets := &corev1.SecretList{}
	if err := r.Accounts.Secrets.List(ctx, secrets, client.InNamespace(r.Accounts.Namespace)); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Could not list the Secrets to wake")
	}
	var requests []ctrl.Request
	for i := range secrets.Items {
		requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&secrets.Items[i])})
	}
	return requests
}

func (r secretReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	stored, identities := &corev1.Secret{}, &infrav1.CapstanIdentityList{}
	if err := r.Accounts.Secrets.Get(ctx, request.NamespacedName, stored); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if err := r.Client.List(ctx, identities); err != nil {
		return ctrl.Result{}, fmt.Errorf("listing CapstanIdentities: %w", err)
	}
	naming := slices.DeleteFunc(identities.Items, func(identity infrav1.CapstanIdentity) bool { return identity.Spec.SecretRef.Name != stored.Name })
	users, err := r.clustersUsing(ctx, r.Client, naming...)
	// A cache may lag, and under --namespace it lacks the clusters of other managers.
	if err == nil && len(users) == 0 && controllerutil.ContainsFinalizer(stored, infrav1.IdentityFinalizer) {
		users, err = r.clustersUsing(ctx, r.Client.Live, naming...)
	}
	if err != nil {
		return ctrl.Result{}, err
	}

	secret := stored.DeepCopy()
	// Only a Secret in use is held, so that Capstan can be uninstalled, with its namespace, once its clusters are gone.
	if len(users) == 0 {
		controllerutil.RemoveFinalizer(secret, infrav1.IdentityFinalizer)
	} else if secret.DeletionTimestamp.IsZero() {
		controllerutil.AddFinalizer(secret, infrav1.IdentityFinalizer)
	}
	secret.OwnerReferences = ownersForMove(secret.OwnerReferences, naming)
	if equality.Semantic.DeepEqual(secret.ObjectMeta, stored.ObjectMeta) {
		return ctrl.Result{}, nil
	}
	return r.Requeue(ctrl.Result{}, client.IgnoreNotFound(r.Client.Patch(ctx, secret, controller.Locked(stored))))
}

// ownersForMove makes an identity its Secret's owner only while an administrator has labelled it to
// travel with clusterctl move, which follows owner references.
func ownersForMove(owners []metav1.OwnerReference, identities []infrav1.CapstanIdentity) []metav1.OwnerReference {
	owners = slices.DeleteFunc(owners, isIdentity)
	slices.SortFunc(identities, func(a, b infrav1.CapstanIdentity) int { return cmp.Compare(a.Name, b.Name) })
	for _, identity := range identities {
		if metav1.HasLabel(identity.ObjectMeta, clusterctlv1.ClusterctlMoveHierarchyLabel) && identity.DeletionTimestamp.IsZero() {
			owners = append(owners, metav1.OwnerReference{APIVersion: infrav1.GroupVersion.String(), Kind: identityKind, Name: identity.Name, UID: identity.UID})
		}
	}
	return owners
}

func isIdentity(owner metav1.OwnerReference) bool { return owner.Kind == identityKind }
