package guests

import (
	"net/http"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/capstan-provider/capstan/test/azuresim"
)

func TestAnUninitializedNodeWaitsForEachAddOn(t *testing.T) {
	g, api := newGuests(t), fake.NewClientset()
	c, _ := addStandInCluster(t, g, vmID, "api.capstan.test:6443", azuresim.Frontend{Address: "127.77.0.6", Port: freePort(t)})
	c.kubelets = newKubelets(api, logr.Discard())
	require.Equal(t, http.StatusOK, post(g, "/sim/boot-rules", `{"cluster": "prod", "effect": "join-uninitialized"}`).Code)
	join := func(name string) {
		g.Boot(azuresim.Host{ID: vmID + name, ComputerName: name})
		g.mu.Lock()
		defer g.mu.Unlock()
		require.NoError(t, g.join(t.Context(), g.hosts[key(vmID+name)], c))
	}
	sync := func(name string) *corev1.Node {
		require.NoError(t, c.kubelets.syncNode(t.Context(), name, c.kubelets.reported[name], c.kubelets.wanted[name]))
		c.kubelets.reported[name] = c.kubelets.wanted[name]
		object, err := api.CoreV1().Nodes().Get(t.Context(), name, metav1.GetOptions{})
		require.NoError(t, err)
		return object
	}
	notReady := parseTaints([]string{"node.kubernetes.io/not-ready:NoSchedule", "node.kubernetes.io/not-ready:NoExecute"})

	join("early")
	born := sync("early")
	require.Empty(t, born.Spec.ProviderID)
	require.NotContains(t, born.Labels, corev1.LabelTopologyZone)
	require.ElementsMatch(t, append(parseTaints([]string{uninitializedTaint + "=true:NoSchedule"}), notReady...), born.Spec.Taints)

	require.Equal(t, http.StatusOK, post(g, "/sim/add-ons", `{"cluster": "prod", "addOn": "cloud-provider"}`).Code)
	initialized := sync("early")
	require.Equal(t, providerID(vmID+"early"), initialized.Spec.ProviderID)
	require.Contains(t, initialized.Labels, corev1.LabelTopologyZone)
	require.Equal(t, notReady, initialized.Spec.Taints)

	require.Equal(t, http.StatusOK, post(g, "/sim/add-ons", `{"cluster": "prod", "addOn": "cni"}`).Code)
	join("late")
	for _, name := range []string{"early", "late"} {
		require.Equal(t, providerID(vmID+name), sync(name).Spec.ProviderID)
		require.Empty(t, sync(name).Spec.Taints)
	}
}
