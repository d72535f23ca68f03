package capstanidentity

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/manager"
)

func TestASecretIsHeldForAClusterThatTheCacheLacks(t *testing.T) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "capstan-system", Name: "prod", Finalizers: []string{infrav1.IdentityFinalizer}}}
	identity := &infrav1.CapstanIdentity{ObjectMeta: metav1.ObjectMeta{Name: "prod"}}
	identity.Spec.SecretRef.Name = secret.Name
	cluster := &infrav1.CapstanCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "elsewhere", Name: "shop"}}
	cluster.Spec.IdentityRef.Name = identity.Name
	cached := fake.NewClientBuilder().WithScheme(manager.Scheme()).WithObjects(secret, identity).Build()
	live := fake.NewClientBuilder().WithScheme(manager.Scheme()).WithObjects(cluster).Build()
	secrets := secretReconciler{&Reconciler{Frame: &controller.Frame{Client: controller.Client{Client: cached, Live: live}}, Accounts: account.Resolver{Client: controller.Client{Client: cached}, Secrets: cached}}}
	finalizers := func() []string {
		_, err := secrets.Reconcile(t.Context(), ctrl.Request{NamespacedName: client.ObjectKeyFromObject(secret)})
		require.NoError(t, err)
		require.NoError(t, cached.Get(t.Context(), client.ObjectKeyFromObject(secret), secret))
		return secret.Finalizers
	}

	require.Equal(t, []string{infrav1.IdentityFinalizer}, finalizers())
	require.NoError(t, live.Delete(t.Context(), cluster))
	require.Empty(t, finalizers())
}
