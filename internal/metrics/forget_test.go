package metrics

import (
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/cache/informertest"
)

func TestAClustersCountersGoWithIt(t *testing.T) {
	informers := &informertest.FakeInformers{Scheme: runtime.NewScheme()}
	require.NoError(t, clusterv1.AddToScheme(informers.Scheme))
	require.NoError(t, ForgetDeletedClusters(t.Context(), informers))
	for _, cluster := range []string{"moved", "staying"} {
		BudgetOverrides.WithLabelValues("team", cluster, "shop/web").Inc()
		PreservationChanges.WithLabelValues("team", cluster, "started").Inc()
	}

	clusters, err := informers.FakeInformerFor(t.Context(), &clusterv1.Cluster{})
	require.NoError(t, err)
	clusters.Delete(&clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "moved"}})
	assert.Equal(t, 1, testutil.CollectAndCount(BudgetOverrides))
	assert.Equal(t, 1, testutil.CollectAndCount(PreservationChanges))
}
