package stack

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/capstan-provider/capstan/test/sandbox/management"
)

func TestAReinstallWaitsForTheLastInitsNamespaceToGo(t *testing.T) {
	leftover := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "cert-manager-test", DeletionTimestamp: new(metav1.Now())}}
	s := &Sandbox{Cluster: &management.Cluster{Client: fake.NewClientset(leftover)}}
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	require.ErrorContains(t, s.Reinstall(ctx), "cert-manager-test is still terminating")

	require.NoError(t, s.Cluster.Client.CoreV1().Namespaces().Delete(t.Context(), leftover.Name, metav1.DeleteOptions{}))
	require.NoError(t, s.probeNamespaceGone(t.Context()))
}
