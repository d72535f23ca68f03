package main

import (
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/manifest"
	"github.com/capstan-provider/capstan/test/azuretest"
)

// With no connector, nothing could be dialled even if the refusal were lost.
func TestAManagedIdentityIsRefused(t *testing.T) {
	identity := &infrav1.CapstanIdentity{ObjectMeta: metav1.ObjectMeta{Name: "vm"}, Spec: infrav1.CapstanIdentitySpec{Type: infrav1.ManagedIdentity}}
	a := &access{identity: "vm", management: fake.NewClientBuilder().WithScheme(manifest.Scheme).WithObjects(identity).Build()}
	_, err := a.signIn(t.Context(), azuretest.SubscriptionID)
	require.ErrorContains(t, err, "CapstanIdentity vm is a managed identity")

	a.identity = "other"
	_, err = a.signIn(t.Context(), azuretest.SubscriptionID)
	require.ErrorContains(t, err, "reading CapstanIdentity other")
}
