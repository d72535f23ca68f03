package akscontrolplane

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
)

const (
	withWindows            = "{windows: {adminUsername: ops, adminPasswordSecretRef: {name: windows}}}"
	firstPassword, rotated = `Fir$t "pass" wörd-1`, "Second-password-2"
)

// windowsRig also returns the passwords that are sent, which the simulator's log leaves out.
func windowsRig(t *testing.T) (r *meddledRig, sent *[]string) {
	r, sent = newMeddledRig(t, withWindows), new([]string)
	r.Rewrite("/managedClusters/prod", func(body azuretest.Body) {
		var cluster struct {
			Properties struct {
				WindowsProfile struct{ AdminPassword string }
			}
		}
		encoded, _ := json.Marshal(body)
		require.NoError(t, json.Unmarshal(encoded, &cluster))
		*sent = append(*sent, cluster.Properties.WindowsProfile.AdminPassword)
	})
	return r, sent
}

func (r *meddledRig) setPassword(password string) *corev1.Secret {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: meddledKey.Namespace, Name: "windows"}}
	require.NoError(r, client.IgnoreNotFound(r.api.Delete(r.Context(), secret)))
	secret.Data = map[string][]byte{"password": []byte(password)}
	require.NoError(r, r.api.Create(r.Context(), secret))
	return secret
}

func TestTheWindowsPasswordComesFromItsSecret(t *testing.T) {
	r, sent := windowsRig(t)
	r.until("False WindowsPasswordUnavailable", "Secret windows")
	r.setPassword("")
	r.until("False WindowsPasswordUnavailable", "needs the key password")
	r.setPassword(firstPassword)
	r.requireSettled(1, "")
	r.admin(http.MethodPut, meddledCluster+"/agentPools/win", azuretest.Body{"properties": azuretest.Body{"mode": "User", "osType": "Windows"}})

	r.fault(azuresim.Fault{Method: http.MethodPut, Effect: azuresim.FailOperation, Times: 1})
	secret := r.setPassword(rotated)
	r.requireSettled(2, "")

	require.NoError(t, r.api.Delete(r.Context(), secret))
	r.edit("{tier: Standard}")
	r.until("False WindowsPasswordUnavailable")
	assert.Contains(t, r.inAzure(), `"tier":"Standard"`)
	r.setPassword(rotated)
	r.requireSettled(1, "")
	assert.Equal(t, []string{firstPassword, rotated, rotated, ""}, *sent)

	stored, err := json.Marshal(r.object())
	require.NoError(t, err)
	assert.NotContains(t, string(stored)+r.events(), rotated)
}

func TestAClusterThatIsTakenBackIsNotSentItsPasswordAgain(t *testing.T) {
	r, sent := windowsRig(t)
	r.setPassword(firstPassword)
	r.requireReady()
	r.patch(&infrav1.AKSControlPlane{}, "metadata: {annotations: null}")
	r.requireReady()
	r.setPassword(rotated)
	r.requireReady()
	assert.Equal(t, []string{firstPassword, rotated}, *sent)
}
