package capstanidentity

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/manager"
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
