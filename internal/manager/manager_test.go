package manager

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/capstan-provider/capstan/internal/workload"
)

func TestOfTenantsSecretsOnlyKubeconfigsAreCachedWithTheirData(t *testing.T) {
	options, err := Settings{Namespace: "capstan-system"}.CacheOptions()
	require.NoError(t, err)
	var tenants cache.Config
	for object, settings := range options.ByObject {
		if _, isSecret := object.(*corev1.Secret); isSecret {
			tenants = settings.Namespaces[cache.AllNamespaces]
		}
	}
	require.NotNil(t, tenants.LabelSelector)
	assert.True(t, tenants.LabelSelector.Matches(labels.Set{clusterv1.ClusterNameLabel: "prod"}))
	assert.False(t, tenants.LabelSelector.Matches(labels.Set{"app": "shop"}))

	for name, keepsData := range map[string]bool{"prod-kubeconfig": true, "prod-ca": false, "prod-workers": false} {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string][]byte{"value": []byte("text")}}
		_, err := tenants.Transform(secret)
		require.NoError(t, err)
		assert.Equal(t, keepsData, secret.Data != nil, name)
	}
}

func TestACachedNodeKeepsOnlyWhatIsRead(t *testing.T) {
	needed := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "worker", Labels: map[string]string{"pool": "workers"}},
		Spec:       corev1.NodeSpec{ProviderID: "azure:///worker", Unschedulable: true},
		Status: corev1.NodeStatus{
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
			Addresses:  []corev1.NodeAddress{{Type: corev1.NodeHostName, Address: "worker"}},
			NodeInfo:   corev1.NodeSystemInfo{KubeletVersion: "v1.34.2"},
		},
	}
	node := needed.DeepCopy()
	node.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "kubelet"}}
	node.Status.Images = []corev1.ContainerImage{{Names: []string{"shop"}}}
	node.Status.NodeInfo.OSImage = "Ubuntu"

	cached, err := trimming(workload.Trim)(node)
	require.NoError(t, err)
	assert.Equal(t, needed, cached)
}
