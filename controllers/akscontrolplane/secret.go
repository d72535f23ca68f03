package akscontrolplane

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/cluster-api/util/secret"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
)

// ensureKubeconfig returns what the Secret holds, which may be usable even if replacing it failed.
func (r *Reconciler) ensureKubeconfig(ctx context.Context, s *scope, managed *managedCluster) (kubeconfig, error) {
	now, wantToken := r.Clock.Now(), managed.live.LocalAccountsDisabled
	serves := func(k kubeconfig) bool { return k.usable(now) && k.hasToken() == wantToken }

	stored, err := readSecret(ctx, r.Accounts.Secrets, s.Cluster)
	if err == nil && !serves(kubeconfigIn(stored)) {
		stored, err = readSecret(ctx, r.Client.Live, s.Cluster)
	}
	if err != nil {
		return kubeconfig{}, err
	}
	current, replaced := kubeconfigIn(stored), false
	replace := func() error {
		fresh, err := r.fetchKubeconfig(ctx, managed, current)
		if err == nil {
			err = writeSecret(ctx, r.Client, s.Cluster, stored, fresh)
		}
		if err == nil {
			current, replaced = fresh, true
		}
		return err
	}
	if !serves(current) {
		err = replace()
	} else if r.worthAskingAgain(s, current) {
		if state, refreshErr := managed.client.RefreshKubeconfig(managed.ref, replace); state == azure.Failed {
			err = refreshErr
		}
	}
	if err == nil && !replaced {
		err = controller.EnsureOwner(ctx, r.Client, stored, controller.ClusterOwner(s.Cluster))
	}
	return current, err
}

// worthAskingAgain reports that AKS may have a newer kubeconfig: the certificate is old, or the
// connection has long been lost, as it is after someone rotates the cluster's certificates.
func (r *Reconciler) worthAskingAgain(s *scope, current kubeconfig) bool {
	now := r.Clock.Now()
	probe := conditions.Get(s.Cluster, clusterv1.ClusterRemoteConnectionProbeCondition)
	lost := everReached(s.Object) && probe != nil && probe.Status == metav1.ConditionFalse && now.Sub(probe.LastTransitionTime.Time) > r.SyncPeriod/2
	aging := !current.hasToken() && current.expires.Sub(now) < min(certificateMargin, current.expires.Sub(current.renewAt()))
	return lost || aging
}

// certificateMargin is how long before its expiry AKS is asked for a new admin certificate.
const certificateMargin = 30 * 24 * time.Hour

func (r *Reconciler) fetchKubeconfig(ctx context.Context, managed *managedCluster, current kubeconfig) (kubeconfig, error) {
	data, err := managed.client.Kubeconfig(ctx, managed.ref, managed.live.LocalAccountsDisabled)
	if err != nil {
		return kubeconfig{}, err
	}
	fresh, err := parseKubeconfig(data)
	if err != nil {
		return kubeconfig{}, fmt.Errorf("reading Azure's answer: %w", err)
	}
	if managed.live.LocalAccountsDisabled {
		token, expires, err := managed.client.EntraToken(ctx)
		if err != nil {
			return kubeconfig{}, fmt.Errorf("getting a token for the API server: %w", err)
		}
		if current.hasToken() {
			fresh.user, fresh.issued, fresh.expires = current.user, current.issued, current.expires
		}
		fresh = fresh.withToken(token, r.Clock.Now(), expires)
	}
	if !fresh.usable(r.Clock.Now()) {
		return kubeconfig{}, errors.New("the kubeconfig from Azure has no valid credential: rotate the cluster's certificates")
	}
	return fresh, nil
}

// readSecret returns the kubeconfig Secret, or a new one without a resource version.
func readSecret(ctx context.Context, reader client.Reader, cluster *clusterv1.Cluster) (*corev1.Secret, error) {
	key := client.ObjectKey{Namespace: cluster.Namespace, Name: secret.Name(cluster.Name, secret.Kubeconfig)}
	stored := &corev1.Secret{}
	if err := reader.Get(ctx, key, stored); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading Secret %s: %w", key.Name, err)
	} else if err != nil {
		stored.Namespace, stored.Name, stored.Type = key.Namespace, key.Name, clusterv1.ClusterSecretType
	}
	return stored, nil
}

// writeSecret makes the Cluster the owner, so that the Secret outlives an AKSControlPlane deleted by mistake.
func writeSecret(ctx context.Context, writer client.Client, cluster *clusterv1.Cluster, stored *corev1.Secret, k kubeconfig) error {
	updated := stored.DeepCopy()
	metav1.SetMetaDataLabel(&updated.ObjectMeta, clusterv1.ClusterNameLabel, cluster.Name)
	updated.OwnerReferences = util.EnsureOwnerRef(updated.OwnerReferences, controller.ClusterOwner(cluster))
	err := k.storeIn(updated, cluster.Name)
	switch {
	case err != nil:
	case stored.ResourceVersion == "":
		err = writer.Create(ctx, updated)
	case !equality.Semantic.DeepEqual(stored, updated):
		err = writer.Patch(ctx, updated, controller.Locked(stored))
	}
	if err != nil {
		return fmt.Errorf("writing Secret %s: %w", stored.Name, err)
	}
	return nil
}

// tokenRenewer replaces the Entra token in a kubeconfig before it expires. It is a controller of its own and
// never calls Resource Manager, so that neither throttling nor a failing update can make it late.
type tokenRenewer struct {
	*controller.Frame
	Accounts account.Resolver
}

// Reconcile renews one cluster's token if that is due.
func (t *tokenRenewer) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	return controller.Run(ctx, t.Frame, request, &infrav1.AKSControlPlane{}, func(ctx context.Context, s *scope) (ctrl.Result, error) {
		if !isControlPlaneOf(s.Cluster, s.Object) || s.ClusterDeleting() {
			return ctrl.Result{}, nil
		}
		stored, err := readSecret(ctx, t.Accounts.Secrets, s.Cluster)
		if err != nil {
			return ctrl.Result{}, err
		}
		current := kubeconfigIn(stored)
		if !current.hasToken() {
			return t.Resync(), nil
		}
		if !t.Clock.Now().Before(current.renewAt()) {
			if current, err = t.renew(ctx, s.Cluster, stored, current); err != nil {
				return ctrl.Result{}, err
			}
		}
		return ctrl.Result{RequeueAfter: nextRenewal(current, t.Clock.Now())}, nil
	})
}

func (t *tokenRenewer) renew(ctx context.Context, cluster *clusterv1.Cluster, stored *corev1.Secret, current kubeconfig) (kubeconfig, error) {
	acct, err := t.Accounts.For(ctx, cluster.Namespace, cluster.Name)
	if err != nil {
		return current, err
	}
	azureClient, err := aks.For(acct.Session)
	if err != nil {
		return current, err
	}
	token, expires, err := azureClient.EntraToken(ctx)
	if err != nil {
		return current, fmt.Errorf("renewing the kubeconfig's token: %w", err)
	}
	current = current.withToken(token, t.Clock.Now(), expires)
	return current, writeSecret(ctx, t.Client, cluster, stored, current)
}

// nextRenewal halves the time left, since the SDK hands out its cached token until shortly before it expires.
func nextRenewal(k kubeconfig, now time.Time) time.Duration {
	if now.Before(k.renewAt()) {
		return k.renewAt().Sub(now)
	}
	return max(k.expires.Sub(now)/2, time.Second)
}
