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
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-provider/capstan/internal/azure"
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
	now, since := r.Clock.Now(), lostSince(s.Cluster)
	lost := everReached(s.Object) && !since.IsZero() && now.Sub(since) > r.SyncPeriod/2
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
		fresh.principal = managed.account.Principal()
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
