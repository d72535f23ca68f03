package controller

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

func TestWhichManagerServesAnObject(t *testing.T) {
	machine := func(cluster, label string) client.Object {
		return &infrav1.CapstanMachine{ObjectMeta: metav1.ObjectMeta{
			Namespace: key.Namespace, Labels: map[string]string{clusterv1.ClusterNameLabel: cluster, clusterv1.WatchLabel: label},
		}}
	}
	identity := func(label string) client.Object {
		return &infrav1.CapstanIdentity{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{clusterv1.WatchLabel: label}}}
	}
	for name, test := range map[string]struct {
		clusterLabel string
		object       client.Object
		want         []string
	}{
		"it follows its Cluster":         {"blue", machine(key.Name, ""), []string{"blue"}},
		"its Cluster was handed over":    {"blue", machine(key.Name, "green"), []string{"blue"}},
		"only the object has a label":    {"", machine(key.Name, "green"), []string{"green"}},
		"its Cluster is gone":            {"blue", machine("gone", "green"), []string{"green"}},
		"nothing has a label":            {"", machine(key.Name, ""), nil},
		"an identity without a label":    {"", identity(""), []string{"blue", "green"}},
		"an identity that has the label": {"", identity("green"), []string{"green"}},
	} {
		frame, cluster := testFrame(false), &clusterv1.Cluster{}
		require.NoError(t, frame.Client.Get(t.Context(), key, cluster))
		cluster.Labels[clusterv1.WatchLabel] = test.clusterLabel
		require.NoError(t, frame.Client.Update(t.Context(), cluster))
		var serving []string
		for _, frame.WatchFilter = range []string{"blue", "green"} {
			serves, err := frame.Serves(t.Context(), test.object)
			require.NoError(t, err)
			if serves {
				serving = append(serving, frame.WatchFilter)
			}
		}
		assert.Equal(t, test.want, serving, name)
	}
}
