package akscontrolplane

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
)

const entraKubeconfig = `
current-context: shop
contexts: [{name: shop, context: {cluster: shop, user: me}}]
clusters: [{name: shop, cluster: {server: "https://shop.example.invalid"}}]
users: [{name: me, user: {exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: kubelogin}}}]
`

func TestTokenKubeconfigHasNoExecPluginAndKeepsItsTimes(t *testing.T) {
	now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	parsed, err := parseKubeconfig([]byte(entraKubeconfig))
	require.NoError(t, err)
	assert.False(t, parsed.usable(now))

	stored := &corev1.Secret{}
	require.NoError(t, parsed.withToken("bearer", now, now.Add(time.Hour)).storeIn(stored, "shop"))
	assert.NotContains(t, string(stored.Data["value"]), "kubelogin")

	read := kubeconfigIn(stored)
	assert.Equal(t, clusterv1.APIEndpoint{Host: "shop.example.invalid", Port: 443}, read.endpoint)
	assert.True(t, read.usable(now.Add(59*time.Minute)))
	assert.False(t, read.usable(now.Add(time.Hour)))
	assert.Equal(t, read.renewAt(), read.withToken("bearer", now.Add(40*time.Minute), now.Add(time.Hour)).renewAt(), "the same token is no renewal")
}

func TestRenewalIsTriedWhileTheSDKWouldIssueANewToken(t *testing.T) {
	// The SDK serves its cached token until the last five minutes.
	const cacheMargin = 5 * time.Minute
	for _, life := range []time.Duration{10 * time.Second, 6 * time.Minute, time.Hour, 24 * time.Hour} {
		now := time.Unix(0, 0)
		current := kubeconfig{issued: now, expires: now.Add(life)}
		tries := 0
		for ; tries == 0 || current.expires.Sub(now) > cacheMargin; tries++ {
			now = now.Add(nextRenewal(current, now))
		}
		assert.GreaterOrEqual(t, current.expires.Sub(now), min(life, cacheMargin)/2, life)
		assert.Less(t, tries, 10, life)
	}
}

func TestAKSIsAskedAgainOnlyForAnOldCertificateOrALostConnection(t *testing.T) {
	const day = 24 * time.Hour
	for name, test := range map[string]struct {
		left, lostFor time.Duration
		asks          bool
	}{
		"at rest":             {left: 400 * day},
		"near its expiry":     {left: 20 * day, asks: true},
		"a brief outage":      {left: 400 * day, lostFor: time.Minute},
		"rotated certificate": {left: 400 * day, lostFor: time.Hour, asks: true},
	} {
		t.Run(name, func(t *testing.T) {
			clock := clocktesting.NewFakeClock(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC))
			r := &Reconciler{Frame: &controller.Frame{Settings: controller.Settings{SyncPeriod: 10 * time.Minute}, Clock: clock}}
			p := &scope{Object: &infrav1.AKSControlPlane{}, Cluster: &clusterv1.Cluster{}}
			p.Object.Status.Initialization.ControlPlaneInitialized = new(true)
			if test.lostFor > 0 {
				p.Cluster.Status.Conditions = []metav1.Condition{{
					Type: clusterv1.ClusterRemoteConnectionProbeCondition, Status: metav1.ConditionFalse,
					LastTransitionTime: metav1.NewTime(clock.Now().Add(-test.lostFor)),
				}}
			}
			current := kubeconfig{issued: clock.Now().Add(-300 * day), expires: clock.Now().Add(test.left)}

			assert.Equal(t, test.asks, r.worthAskingAgain(p, current))
		})
	}
}

func TestUnreadableKubeconfigIsNeverQuoted(t *testing.T) {
	for _, data := range []string{"", "users: hunter2", "current-context: hunter2", "\x00hunter2"} {
		_, err := parseKubeconfig([]byte(data))
		require.Error(t, err)
		assert.NotContains(t, err.Error(), "hunter2")
		assert.False(t, kubeconfigIn(&corev1.Secret{Data: map[string][]byte{"value": []byte(data)}}).usable(time.Now()))
	}
}
