package capstanidentity

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
	"github.com/capstan-provider/capstan/test/workloadtest"
)

const otherSubscription = "44444444-4444-4444-4444-444444444444"

// rig has one identity, and stands between its managers and the simulator.
type rig struct {
	*testing.T
	api    client.Client
	sim    *azuresim.Simulator
	secret *corev1.Secret
	calls  atomic.Int32
	outage atomic.Bool
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{T: t}
	r.sim, _ = azuretest.Start(t, azuresim.Options{})
	identity := azuretest.Identity(r.sim)
	r.secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "capstan-system", Name: identity.Spec.SecretRef.Name}, Data: identity.Secret}
	r.api = workloadtest.NewAPI().WithStatusSubresource(&infrav1.CapstanIdentity{}).
		WithObjects(r.secret, &infrav1.CapstanIdentity{ObjectMeta: metav1.ObjectMeta{Name: identity.Name}, Spec: identity.Spec}).Build()
	return r
}

func (r *rig) Do(request *http.Request) (*http.Response, error) {
	if r.calls.Add(1); r.outage.Load() {
		return &http.Response{StatusCode: http.StatusServiceUnavailable, Body: http.NoBody, Request: request}, nil
	}
	return r.sim.Client().Do(request)
}

func (r *rig) startManager() *Reconciler {
	kube := controller.Client{Client: r.api, Live: r.api}
	return &Reconciler{
		Frame:    &controller.Frame{Client: kube, Clock: clock.RealClock{}},
		Accounts: account.Resolver{Client: kube, Secrets: r.api, Namespace: r.secret.Namespace, Azure: azure.NewConnector(azure.Settings{Transport: r})},
	}
}

func (r *rig) identity() *infrav1.CapstanIdentity {
	identity := &infrav1.CapstanIdentity{}
	require.NoError(r, r.api.Get(r.Context(), client.ObjectKey{Name: "test"}, identity))
	return identity
}

// signIn does what a cluster in a subscription does.
func (r *rig) signIn(manager *Reconciler, subscription string) error {
	credentials, err := manager.Accounts.Credentials(r.Context(), r.identity())
	require.NoError(r, err)
	session, err := manager.Accounts.Azure.Connect(credentials, subscription)
	require.NoError(r, err)
	_, _, err = session.Token(r.Context(), r.sim.URL+"/.default")
	return err
}

// says returns Ready after a pass, and the pass that its own write brings.
func (r *rig) says(manager *Reconciler) string {
	calls := r.calls.Load()
	for range 2 {
		_, err := manager.Reconcile(r.Context(), ctrl.Request{NamespacedName: client.ObjectKey{Name: "test"}})
		require.NoError(r, err)
	}
	require.Equal(r, calls, r.calls.Load(), "an identity makes no call of its own")
	ready := conditions.Get(r.identity(), infrav1.ReadyCondition)
	return fmt.Sprintf("%s %s: %s", ready.Status, ready.Reason, ready.Message)
}

func (r *rig) register(secret string, expired bool) {
	r.sim.SetPrincipal(azuresim.Principal{TenantID: azuretest.TenantID, ClientID: azuretest.ClientID, Secret: secret, SecretExpired: expired})
}

func (r *rig) requireExpired(manager *Reconciler, why string) {
	r.Helper()
	says := r.says(manager)
	require.True(r, strings.HasPrefix(says, "False AuthenticationFailed: AADSTS7000222"), "%s: %s", why, says)
}

func TestARefusedSecretShowsUntilItIsReplaced(t *testing.T) {
	r := newRig(t)
	manager, queue := r.startManager(), workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[ctrl.Request]())
	t.Cleanup(queue.ShutDown)
	require.NoError(t, r.signIn(manager, azuretest.SubscriptionID))
	require.Equal(t, "True Ready: ", r.says(manager))
	require.NoError(t, manager.watchVerdicts(t.Context(), queue))

	r.register(azuretest.ClientSecret, true)
	require.Error(t, r.signIn(manager, otherSubscription))
	assert.Equal(t, 1, queue.Len(), "the refusal wakes the identity")
	r.requireExpired(manager, "after the refusal")

	require.NoError(t, r.signIn(manager, azuretest.SubscriptionID))
	r.requireExpired(manager, "a cached token says nothing of the secret")
	r.outage.Store(true)
	require.Error(t, r.signIn(manager, otherSubscription))
	r.requireExpired(manager, "neither does an outage")
	r.outage.Store(false)
	r.requireExpired(r.startManager(), "a restart is no news")

	r.register("renewed", false)
	r.secret.Data[infrav1.ClientSecretKey] = []byte("renewed")
	require.NoError(t, r.api.Update(t.Context(), r.secret))
	assert.Equal(t, "True Ready: ", r.says(manager))
}

func TestManagersThatShareAnIdentityShowTheLatestVerdict(t *testing.T) {
	r := newRig(t)
	first, second := r.startManager(), r.startManager()
	require.NoError(t, r.signIn(first, azuretest.SubscriptionID))
	require.Equal(t, "True Ready: ", r.says(first))

	r.register(azuretest.ClientSecret, true)
	require.Error(t, r.signIn(second, azuretest.SubscriptionID))
	r.requireExpired(second, "after the refusal")
	r.requireExpired(first, "an older token does not undo it")

	// The cause was mended in Entra ID, so the Secret has not changed.
	r.register(azuretest.ClientSecret, false)
	require.NoError(t, r.signIn(first, otherSubscription))
	assert.Equal(t, "True Ready: ", r.says(first))
	assert.Equal(t, "True Ready: ", r.says(second))
}
