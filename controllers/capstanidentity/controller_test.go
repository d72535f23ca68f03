package capstanidentity

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/manager"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
)

func TestOnlyAClusterThatHasOrHadAccessHoldsItsIdentity(t *testing.T) {
	api := fake.NewClientBuilder().WithScheme(manager.Scheme()).WithObjects(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "team"}}).Build()
	r := &Reconciler{Accounts: account.Resolver{Client: controller.Client{Client: api}}}
	identity, refused := &infrav1.CapstanIdentity{}, &infrav1.CapstanCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "team"}}
	assert.False(t, r.needs(t.Context(), refused, identity))

	shutOut := refused.DeepCopy()
	shutOut.Annotations = map[string]string{infrav1.AzureReachedAnnotation: ""}
	assert.True(t, r.needs(t.Context(), shutOut, identity), "what has reached Azure still needs its credentials")
	assert.True(t, useChanged(refused, shutOut))

	identity.Spec.AllowedNamespaces.Names = []string{"team"}
	assert.True(t, r.needs(t.Context(), refused, identity))
}

// A session holds what has been read and what is running, so losing one costs a round of reads.
func TestSessionsOutliveAnIdentityOfAnotherManagerUntilItIsDeleted(t *testing.T) {
	simulator, _ := azuretest.Start(t, azuresim.Options{})
	credentials, connector := azuretest.Identity(simulator), azure.NewConnector(azure.Settings{})
	identity := &infrav1.CapstanIdentity{ObjectMeta: metav1.ObjectMeta{Name: credentials.Name, Labels: map[string]string{clusterv1.WatchLabel: "green"}}}
	api := fake.NewClientBuilder().WithScheme(manager.Scheme()).WithObjects(identity).Build()
	r := &Reconciler{
		Frame:    &controller.Frame{Client: controller.Client{Client: api, Live: api}, Settings: controller.Settings{WatchFilter: "blue"}},
		Accounts: account.Resolver{Azure: connector},
	}
	sessionAfterAPass := func() *azure.Session {
		_, err := r.Reconcile(t.Context(), ctrl.Request{NamespacedName: client.ObjectKeyFromObject(identity)})
		require.NoError(t, err)
		session, err := connector.Connect(credentials, azuretest.SubscriptionID)
		require.NoError(t, err)
		return session
	}

	first := sessionAfterAPass()
	require.Same(t, first, sessionAfterAPass())
	require.NoError(t, api.Delete(t.Context(), identity))
	require.NotSame(t, first, sessionAfterAPass())
}
