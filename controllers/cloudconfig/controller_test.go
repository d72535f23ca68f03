package cloudconfig

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
)

var secretKey = client.ObjectKey{Namespace: "team", Name: "prod-azure-json"}

func newReconciler(t *testing.T) *Reconciler {
	scheme := runtime.NewScheme()
	require.NoError(t, errors.Join(corev1.AddToScheme(scheme), infrav1.AddToScheme(scheme)))
	return &Reconciler{Frame: &controller.Frame{Client: controller.Client{Client: fake.NewClientBuilder().WithScheme(scheme).Build()}}}
}

// generate has Capstan store a control plane's file, and returns the Secret as it then is.
func generate(t *testing.T, r *Reconciler, file string) *corev1.Secret {
	owner := &infrav1.CapstanCluster{ObjectMeta: metav1.ObjectMeta{Namespace: secretKey.Namespace, Name: "prod"}}
	require.NoError(t, r.store(t.Context(), owner, "prod", map[string][]byte{controlPlaneKey: []byte(file)}))
	secret := &corev1.Secret{}
	require.NoError(t, r.Client.Get(t.Context(), secretKey, secret))
	return secret
}

func TestAUsersOwnSecretIsNeverWritten(t *testing.T) {
	r := newReconciler(t)
	own := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: secretKey.Namespace, Name: secretKey.Name},
		Data:       map[string][]byte{workerKey: []byte("mine")},
	}
	require.NoError(t, r.Client.Create(t.Context(), own))
	assert.Equal(t, own.ResourceVersion, generate(t, r, "generated").ResourceVersion)
}

func TestAUsersEditOfTheGeneratedSecretStays(t *testing.T) {
	r := newReconciler(t)
	secret := generate(t, r, "generated")
	secret.Data[controlPlaneKey] = []byte("mine")
	require.NoError(t, r.Client.Update(t.Context(), secret))
	assert.Equal(t, "mine", string(generate(t, r, "newer").Data[controlPlaneKey]))
}

func TestTheGeneratedSecretRestsAndIsKeptCurrentAfterARestore(t *testing.T) {
	r := newReconciler(t)
	secret := generate(t, r, "generated")
	assert.Equal(t, secret.ResourceVersion, generate(t, r, "generated").ResourceVersion)

	secret.OwnerReferences = nil
	require.NoError(t, r.Client.Update(t.Context(), secret))
	secret = generate(t, r, "newer")
	assert.Equal(t, "newer", string(secret.Data[controlPlaneKey]))
	assert.Equal(t, "prod", controller.OwnerName(secret, infrav1.GroupVersion.WithKind("CapstanCluster")))
}
