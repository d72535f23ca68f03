package akscontrolplane

import (
	"fmt"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
)

const (
	withoutLocalAccounts = "{entraID: {azureRBAC: true, disableLocalAccounts: true}}"
	otherID              = "44444444-4444-4444-4444-444444444444"
)

// renewal makes a pass of the token's controller, and returns how long until the next.
func (r *meddledRig) renewal() time.Duration {
	renewer := &tokenRenewer{Frame: &controller.Frame{Settings: r.Settings, Client: r.Client, Clock: r.clock, Secondary: true}, Accounts: r.Accounts}
	result, _ := renewer.Reconcile(ctrl.LoggerInto(r.Context(), logr.Discard()), ctrl.Request{NamespacedName: meddledKey})
	return result.RequeueAfter
}

func (r *meddledRig) kubeconfigReady() string {
	ready := conditions.Get(r.object(), infrav1.KubeconfigReadyCondition)
	return fmt.Sprintf("%s %s: %s", ready.Status, ready.Reason, ready.Message)
}

func (r *meddledRig) kubeconfigSecret() *corev1.Secret {
	stored, err := readSecret(r.Context(), r.api, &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: meddledKey.Namespace, Name: meddledKey.Name}})
	require.NoError(r, err)
	return stored
}

func (r *meddledRig) identity() *infrav1.CapstanIdentity {
	identity := &infrav1.CapstanIdentity{}
	require.NoError(r, r.api.Get(r.Context(), client.ObjectKey{Name: "test"}, identity))
	return identity
}

func (r *meddledRig) register(change func(*azuresim.Principal)) {
	principal := azuresim.Principal{TenantID: azuretest.TenantID, ClientID: azuretest.ClientID, Secret: azuretest.ClientSecret}
	change(&principal)
	r.sim.SetPrincipal(principal)
}

func TestKubeconfigReadyEndsAtTheMomentOfExpiry(t *testing.T) {
	t.Parallel()
	for cause, spoil := range map[string]func(*meddledRig){
		"AADSTS7000222":                       func(r *meddledRig) { r.register(func(p *azuresim.Principal) { p.SecretExpired = true }) },
		"CapstanIdentity gone does not exist": func(r *meddledRig) { r.patch(&infrav1.CapstanCluster{}, "spec: {identityRef: {name: gone}}") },
	} {
		t.Run(cause, func(t *testing.T) {
			r := newMeddledRig(t, withoutLocalAccounts)
			// The SDK caches no token that lasts less than five minutes.
			r.register(func(p *azuresim.Principal) { p.TokenSeconds = 240 })
			r.requireReady()
			expires := kubeconfigIn(r.kubeconfigSecret()).expires
			spoil(r)
			for r.clock.Now().Before(expires) {
				wait := r.renewal()
				require.Positive(t, wait)
				require.Contains(t, r.kubeconfigReady(), "True")
				r.clock.Step(wait)
			}
			require.WithinDuration(t, expires, r.clock.Now(), 0)
			r.renewal()
			expired := r.kubeconfigReady()
			assert.Contains(t, expired, "False KubeconfigExpired")
			assert.Contains(t, expired, cause)
			r.pass()
			assert.Equal(t, expired, r.kubeconfigReady(), "the two controllers agree")

			r.register(func(*azuresim.Principal) {})
			r.patch(&infrav1.CapstanCluster{}, "spec: {identityRef: {name: test}}")
			r.renewal()
			assert.Contains(t, r.kubeconfigReady(), "True")
		})
	}
}

func TestAChangedIdentityReissuesTheToken(t *testing.T) {
	r := runningMeddledRig(t, withoutLocalAccounts)
	before := r.kubeconfigSecret()
	r.renewal()
	require.Equal(t, before, r.kubeconfigSecret(), "at rest")
	reissued := func(tenant, client string) {
		t.Helper()
		r.renewal()
		token, claims := kubeconfigIn(r.kubeconfigSecret()).user.Token, jwt.MapClaims{}
		_, _, err := jwt.NewParser().ParseUnverified(token, claims)
		require.NoError(t, err)
		assert.Equal(t, tenant+" "+client, fmt.Sprint(claims["tid"], " ", claims["appid"]))
		assert.False(t, token == kubeconfigIn(before).user.Token, "the token is the same") //nolint:testifylint // It must not be printed.
		before = r.kubeconfigSecret()
	}

	identity := r.identity()
	identity.Spec.ClientID = otherID
	require.NoError(t, r.api.Update(t.Context(), identity))
	assert.LessOrEqual(t, r.renewal(), r.SlowPoll().RequeueAfter, "a client that cannot sign in is soon tried again")
	assert.Contains(t, r.kubeconfigReady(), "True Available: It holds an Entra token of CapstanIdentity test (tenant "+azuretest.TenantID+", client "+azuretest.ClientID)
	r.register(func(p *azuresim.Principal) { p.ClientID = otherID })
	reissued(azuretest.TenantID, otherID)

	identity.Spec.TenantID = otherID
	require.NoError(t, r.api.Update(t.Context(), identity))
	r.register(func(p *azuresim.Principal) { p.TenantID, p.ClientID = otherID, otherID })
	reissued(otherID, otherID)

	identity.ObjectMeta = metav1.ObjectMeta{Name: "second"}
	require.NoError(t, r.api.Create(t.Context(), identity))
	r.patch(&infrav1.CapstanCluster{}, "spec: {identityRef: {name: second}}")
	reissued(otherID, otherID)
	assert.Contains(t, r.kubeconfigReady(), "CapstanIdentity second")
}

func TestKubeconfigReadyFollowsACertificateAndItsSecretWithoutAzure(t *testing.T) {
	r := runningMeddledRig(t, "{}")
	stored := r.kubeconfigSecret()
	require.NoError(t, r.api.Delete(t.Context(), stored))
	r.renewal()
	assert.Contains(t, r.kubeconfigReady(), "False KubeconfigMissing")
	r.pass()
	assert.Contains(t, r.kubeconfigReady(), "True")

	r.clock.SetTime(kubeconfigIn(stored).expires.Add(-time.Millisecond))
	r.clock.Step(r.renewal())
	r.renewal()
	assert.Contains(t, r.kubeconfigReady(), "False KubeconfigExpired: It holds AKS's admin certificate")
}
