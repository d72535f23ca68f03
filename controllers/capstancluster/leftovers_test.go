package capstancluster

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

var lostVM = []string{"disks/lost_osdisk", "virtualmachines/lost", "networkinterfaces/lost-nic"}

// withLeftovers has one VM with a CapstanMachine, one without, and two disks that are not the cluster's.
func withLeftovers(t *testing.T) *rig {
	r := newRig(t, publicSpec())
	r.requireReady()
	require.NoError(t, r.Client.Create(t.Context(), &infrav1.CapstanMachine{ObjectMeta: memberMeta("worker")}))
	r.putVM("worker")
	r.putVM("lost")
	r.putDisk("pvc-1", ownerTagJSON+`, "k8s-azure-created-by": "kubernetes-azure-dd"`)
	r.putDisk("neighbours", `"capstan-cluster": "team/other"`)
	r.writes()
	return r
}

func (r *rig) leftovers() []string {
	var names []string
	for _, id := range r.object().Status.Leftovers {
		names = append(names, shortName(id))
	}
	return names
}

func (r *rig) reachable(nodes ...client.Object) {
	r.workload.client = fake.NewClientBuilder().WithScheme(r.Client.Scheme()).WithObjects(nodes...).Build()
}

func deleteLeftovers(spec *infrav1.CapstanClusterSpec) {
	spec.Deletion.Leftovers = infrav1.DeleteLeftovers
}

func TestLeftoversAreReportedOnceAndKept(t *testing.T) {
	r := withLeftovers(t)
	r.reachable()
	r.clock.Step(10 * time.Minute)
	r.settle()
	assert.Empty(t, r.leftovers(), "the scan is hourly")

	r.later()
	assert.Equal(t, lostVM, r.leftovers())
	assert.Regexp(t, "^Warning LeftoversFound .*VM lost", r.events())

	version := r.object().ResourceVersion
	r.later()
	assert.Equal(t, version, r.object().ResourceVersion)
	assert.Empty(t, r.events())
	assert.Empty(t, r.writes())
}

func TestOptingInDeletesLeftoversAndNothingElse(t *testing.T) {
	r := withLeftovers(t)
	r.reachable()
	r.edit(deleteLeftovers)
	r.settle()
	assert.ElementsMatch(t, prefixed("DELETE", lostVM...), r.writes())
	assert.Empty(t, r.leftovers())
	assert.Contains(t, r.events(), "Deleting leftovers: VM lost")
}

func TestOptingInKeepsLeftoversThatMayBeInUse(t *testing.T) {
	for name, arrange := range map[string]func(*rig){
		"the cluster is unreachable": func(*rig) {},
		"a Node has the provider ID": func(r *rig) {
			providerID := "azure://" + strings.ToUpper(computeID+"/virtualMachines/lost")
			r.reachable(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "renamed"}, Spec: corev1.NodeSpec{ProviderID: providerID}})
		},
		"a Node without a provider ID has the name": func(r *rig) {
			r.reachable(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "lost"}})
		},
		"the cluster is paused": func(r *rig) {
			r.reachable()
			cluster := &clusterv1.Cluster{}
			require.NoError(r, r.Client.Get(r.Context(), key, cluster))
			cluster.Spec.Paused = new(true)
			require.NoError(r, r.Client.Update(r.Context(), cluster))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := withLeftovers(t)
			r.later()
			require.Equal(t, lostVM, r.leftovers())
			arrange(r)
			r.edit(deleteLeftovers)
			r.later()
			assert.Empty(t, r.writes())
		})
	}
}
