package preserve

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/record"
	testingclock "k8s.io/utils/clock/testing"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/metrics"
	"github.com/capstan-provider/capstan/internal/workload"
)

// rig is a pool with a health check. One in-memory API server holds its Machines and their Nodes.
type rig struct {
	*testing.T
	store    *Store
	api      *refusingAPI
	recorder *record.FakeRecorder
	template *infrav1.CapstanRemediationTemplate
	group    Group
}

// refusingAPI refuses to patch one object, as an admission policy might.
type refusingAPI struct {
	client.Client
	refused string
}

func (a *refusingAPI) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.PatchOption) error {
	if object.GetName() == a.refused {
		return errors.New("denied by policy")
	}
	return a.Client.Patch(ctx, object, patch, options...)
}

type oneCluster struct {
	clustercache.ClusterCache
	api client.Client
}

func (c oneCluster) GetReader(context.Context, client.ObjectKey) (client.Reader, error) {
	return c.api, nil
}

func (c oneCluster) GetUncachedClient(context.Context, client.ObjectKey) (client.Client, error) {
	return c.api, nil
}

func newRig(t *testing.T, limits infrav1.Preservation) *rig {
	scheme := runtime.NewScheme()
	require.NoError(t, errors.Join(corev1.AddToScheme(scheme), clusterv1.AddToScheme(scheme), infrav1.AddToScheme(scheme)))
	index := workload.ProviderIDIndex
	r := &rig{
		T: t, recorder: record.NewFakeRecorder(100),
		api:   &refusingAPI{Client: fake.NewClientBuilder().WithScheme(scheme).WithIndex(index.Object, index.Field, index.ExtractValue).Build()},
		group: Group{Namespace: t.Name(), Cluster: "prod", Label: clusterv1.MachinePoolNameLabel, Name: "workers"},
	}
	r.store = &Store{
		Client: controller.Client{Client: r.api, Live: r.api}, Clusters: &workload.Clusters{ClusterCache: oneCluster{api: r.api}}, Recorder: r.recorder, Clock: testingclock.NewFakeClock(time.Unix(1_800_000_000, 0)),
	}
	r.template = &infrav1.CapstanRemediationTemplate{ObjectMeta: r.named("workers")}
	r.template.Spec.Template.Spec.Preservation = limits
	check := &clusterv1.MachineHealthCheck{ObjectMeta: r.named("workers"), Spec: clusterv1.MachineHealthCheckSpec{ClusterName: "prod"}}
	check.Spec.Remediation.TemplateRef = clusterv1.MachineHealthCheckRemediationTemplateReference{Kind: infrav1.CapstanRemediationTemplateKind, Name: "workers"}
	r.create(r.template, check)
	return r
}

func (r *rig) named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: r.group.Namespace, Name: name, Labels: r.group.selector()}
}

func (r *rig) create(objects ...client.Object) {
	for _, object := range objects {
		require.NoError(r, r.api.Create(r.Context(), object))
	}
}

// addMachine adds one that has no Node yet.
func (r *rig) addMachine(name string) {
	r.create(&clusterv1.Machine{ObjectMeta: r.named(name), Spec: clusterv1.MachineSpec{
		ClusterName: "prod", ProviderID: name, InfrastructureRef: clusterv1.ContractVersionedObjectReference{Kind: infrav1.CapstanMachineKind},
	}})
}

func (r *rig) addNode(name string, annotations map[string]string) {
	r.create(&corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: annotations}, Spec: corev1.NodeSpec{ProviderID: name},
		Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	})
}

// addFailed adds a machine with the request that a health check would make for it.
func (r *rig) addFailed(name string) *infrav1.CapstanRemediation {
	r.addMachine(name)
	request := &infrav1.CapstanRemediation{ObjectMeta: r.named(name), Spec: r.template.Spec.Template.Spec}
	r.create(request)
	return request
}

func (r *rig) settle(scalingDown ...string) ([]string, error) {
	return r.store.Reconcile(r.Context(), &clusterv1.Cluster{}, r.group, scalingDown...)
}

func (r *rig) preserved() []*clusterv1.Machine {
	list := &clusterv1.MachineList{}
	require.NoError(r, r.api.List(r.Context(), list))
	var machines []*clusterv1.Machine
	for i, machine := range list.Items {
		if RecordOf(machine.Annotations).Preserved() {
			machines = append(machines, &list.Items[i])
		}
	}
	return machines
}

func TestTheCapHoldsWhenControllersDecideAtOnce(t *testing.T) {
	r := newRig(t, infrav1.Preservation{MaxMachines: new(int32(2))})
	var controllers sync.WaitGroup
	for i := range 8 {
		r.addFailed(fmt.Sprint(9 - i))
		controllers.Go(func() {
			_, err := r.settle()
			assert.NoError(t, err)
		})
	}
	controllers.Wait()
	assert.Len(t, r.preserved(), 2)
}

func TestAMachineThatCannotBeWrittenIsKeptAndHoldsUpNoOther(t *testing.T) {
	r := newRig(t, infrav1.Preservation{MaxMachines: new(int32(2))})
	r.addFailed("a")
	r.addFailed("b")
	r.addMachine("surplus")
	r.api.refused = "a"

	cleared, err := r.settle("a", "surplus")
	require.ErrorContains(t, err, "denied by policy")
	assert.Len(t, r.preserved(), 1)
	assert.Empty(t, cleared, "the caller has to count again")

	cleared, err = r.settle("a", "surplus")
	require.Error(t, err)
	assert.Equal(t, []string{"surplus"}, cleared)
}

func TestANodesRequestIsStoredBeforeItsMachineMayGo(t *testing.T) {
	r := newRig(t, infrav1.Preservation{})
	r.addMachine("a")
	r.addNode("a", map[string]string{infrav1.PreserveAnnotation: "now"})
	cleared, err := r.settle("a")
	require.NoError(t, err)
	assert.Empty(t, cleared)
	assert.Len(t, r.preserved(), 1)
}

func TestEventsAndMetricsMarkStartAndRecovery(t *testing.T) {
	r := newRig(t, infrav1.Preservation{MaxMachines: new(int32(1))})
	expect := func(event string, change Change) {
		counter := metrics.PreservationChanges.WithLabelValues(r.group.Namespace, "prod", string(change))
		before := testutil.ToFloat64(counter)
		_, err := r.settle()
		require.NoError(t, err)
		require.Len(t, r.recorder.Events, 1)
		assert.Contains(t, <-r.recorder.Events, event)
		assert.InDelta(t, before+1, testutil.ToFloat64(counter), 0)
	}
	request := r.addFailed("a")
	expect(StartedEvent, Started)

	r.addNode("a", nil)
	require.NoError(t, r.api.Delete(t.Context(), request))
	expect(RecoveredEvent, Recovered)
	assert.Empty(t, r.preserved())
}

func TestAPrunedTemplateKeepsItsLimitOfExtraMachines(t *testing.T) {
	r := newRig(t, infrav1.Preservation{MaxMachines: new(int32(1)), MaxExtraMachines: new(int32(0))})
	r.addFailed("a")
	_, err := r.settle()
	require.NoError(t, err)
	require.NoError(t, r.api.Delete(t.Context(), r.template))

	extra, err := MaxExtra(t.Context(), r.api, r.preserved())
	require.NoError(t, err)
	assert.Zero(t, extra)
}
