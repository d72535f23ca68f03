package capstanmachineset

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/record"
	testingclock "k8s.io/utils/clock/testing"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/drain"
	"github.com/capstan-provider/capstan/internal/preserve"
	"github.com/capstan-provider/capstan/internal/workload"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
	"github.com/capstan-provider/capstan/test/workloadtest"
)

const (
	namespace = "team"
	workers   = "workers"
)

// rig runs the reconciler by hand, against the simulator and an in-memory API server, and plays Cluster API's part.
type rig struct {
	*testing.T
	*Reconciler
	guest *workloadtest.Cluster
	api   client.WithWatch
	cache *laggingCache
	clock *testingclock.FakeClock
	sim   *azuresim.Simulator
}

// laggingCache has yet to hear of any CapstanMachine while it is behind.
type laggingCache struct {
	client.Client
	behind bool
}

func (c *laggingCache) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	if _, machines := list.(*infrav1.CapstanMachineList); machines && c.behind {
		return nil
	}
	return c.Client.List(ctx, list, options...)
}

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: "prod"}}
}

func newRig(t *testing.T, replicas int32) *rig {
	t.Parallel()
	sim, _ := azuretest.Start(t, azuresim.Options{})
	status, answer, err := sim.Admin(t.Context(), http.MethodPut, azure.GroupID(azuretest.SubscriptionID, "prod")+"?api-version=2021-04-01", `{"location": "westeurope"}`)
	require.NoError(t, err)
	require.Less(t, status, http.StatusMultipleChoices, string(answer))

	scheme := runtime.NewScheme()
	require.NoError(t, errors.Join(clientgoscheme.AddToScheme(scheme), clusterv1.AddToScheme(scheme), infrav1.AddToScheme(scheme)))
	api := fake.NewClientBuilder().WithScheme(scheme).WithStatusSubresource(&infrav1.CapstanMachineSet{}).WithObjects(manifests(sim, replicas)...).Build()

	r := &rig{T: t, api: api, cache: &laggingCache{Client: api}, sim: sim, clock: testingclock.NewFakeClock(time.Now())}
	r.guest = workloadtest.New(t)
	kube, recorder := controller.Client{Client: r.cache, Live: api}, &record.FakeRecorder{}
	clusters := &workload.Clusters{ClusterCache: r.guest, Clock: r.clock}
	r.Reconciler = &Reconciler{
		Frame:    &controller.Frame{Settings: controller.Settings{SyncPeriod: time.Hour, PollInterval: time.Second}, Client: kube, Clock: r.clock, Recorder: recorder},
		Clusters: clusters, Recorder: recorder,
		Drainer: &drain.Drainer{Client: api, Clusters: clusters, Clock: r.clock},
		Store:   &preserve.Store{Client: kube, Clusters: clusters, Recorder: recorder, Clock: r.clock},
		Accounts: account.Resolver{Client: kube, Secrets: api, Namespace: namespace,
			Azure: azure.NewConnector(azure.Settings{SyncPeriod: time.Hour, PollInterval: time.Second, RateFactor: 1e6})},
	}
	return r
}

func manifests(sim *azuresim.Simulator, replicas int32) []client.Object {
	credentials := azuretest.Identity(sim)
	identity := &infrav1.CapstanIdentity{ObjectMeta: metav1.ObjectMeta{Name: credentials.Name}, Spec: credentials.Spec}
	identity.Spec.AllowedNamespaces.Names = []string{namespace}

	cluster := &clusterv1.Cluster{ObjectMeta: named("prod")}
	cluster.Status.Initialization.InfrastructureProvisioned = new(true)

	pool := &clusterv1.MachinePool{ObjectMeta: named(workers), Spec: clusterv1.MachinePoolSpec{ClusterName: "prod", Replicas: &replicas}}
	pool.Spec.Template.Spec = clusterv1.MachineSpec{Version: "v1.34.2", Bootstrap: clusterv1.Bootstrap{DataSecretName: new("bootstrap")}}
	pool.Spec.Template.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{Kind: infrav1.CapstanMachineSetKind, Name: workers}

	set := &infrav1.CapstanMachineSet{ObjectMeta: named(workers)}
	set.OwnerReferences = []metav1.OwnerReference{{APIVersion: clusterv1.GroupVersion.String(), Kind: "MachinePool", Name: workers}}
	set.Spec.Machine = &infrav1.CapstanMachineShape{VMSize: "Standard_D2s_v5"}

	return []client.Object{
		identity, cluster, pool, set,
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}},
		&corev1.Secret{ObjectMeta: named(credentials.Spec.SecretRef.Name), Data: credentials.Secret},
		&corev1.Secret{ObjectMeta: named("bootstrap"), Data: map[string][]byte{"value": []byte("#cloud-config")}},
		&infrav1.CapstanCluster{ObjectMeta: named("prod"), Spec: infrav1.CapstanClusterSpec{
			IdentityRef: infrav1.IdentityReference{Name: identity.Name}, SubscriptionID: azuretest.SubscriptionID, Location: "westeurope",
		}},
	}
}

func (r *rig) try() error { return r.reconcileSet(workers) }

func (r *rig) reconcileSet(name string) error {
	r.clock.Step(time.Second)
	_, err := r.Reconcile(r.Context(), ctrl.Request{NamespacedName: client.ObjectKey{Namespace: namespace, Name: name}})
	return err
}

// pass reconciles once and returns the set.
func (r *rig) pass() *infrav1.CapstanMachineSet {
	r.Helper()
	require.NoError(r, r.try())
	return get(r, workers, &infrav1.CapstanMachineSet{})
}

func get[T client.Object](r *rig, name string, into T) T {
	r.Helper()
	require.NoError(r, r.api.Get(r.Context(), client.ObjectKey{Namespace: namespace, Name: name}, into))
	return into
}

func edit[T client.Object](r *rig, name string, into T, change func(T)) {
	r.Helper()
	change(get(r, name, into))
	require.NoError(r, r.api.Update(r.Context(), into))
}

func (r *rig) editPool(change func(*clusterv1.MachinePoolSpec)) {
	edit(r, workers, &clusterv1.MachinePool{}, func(pool *clusterv1.MachinePool) { change(&pool.Spec) })
}

func (r *rig) machine(name string) *clusterv1.Machine { return get(r, name, &clusterv1.Machine{}) }

func (r *rig) setCondition(name, conditionType string, status metav1.ConditionStatus, reason string) {
	edit(r, name, &clusterv1.Machine{}, func(machine *clusterv1.Machine) {
		conditions.Set(machine, metav1.Condition{Type: conditionType, Status: status, Reason: reason, LastTransitionTime: metav1.Unix(1, 0)})
	})
}

func (r *rig) infras() []infrav1.CapstanMachine {
	list := &infrav1.CapstanMachineList{}
	require.NoError(r, r.api.List(r.Context(), list))
	return list.Items
}

// join gives each new CapstanMachine a VM and a Machine whose Node is ready, and returns their names.
func (r *rig) join() []string {
	var names []string
	for _, infra := range slices.DeleteFunc(r.infras(), func(infra infrav1.CapstanMachine) bool { return infra.Spec.ProviderID != "" }) {
		infra.Spec.ProviderID = "azure:///" + infra.Name
		controller.SetReady(&infra, controller.True(infrav1.ReadyCondition, infrav1.ReadyReason, ""))
		require.NoError(r, r.api.Update(r.Context(), &infra))
		require.NoError(r, r.api.Create(r.Context(), &clusterv1.Machine{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: namespace, Name: infra.Name, Labels: map[string]string{clusterv1.ClusterNameLabel: "prod", clusterv1.MachinePoolNameLabel: workers},
				Annotations: map[string]string{drain.Hook: "capstan"}, Finalizers: []string{clusterv1.MachineFinalizer},
			},
			Spec: clusterv1.MachineSpec{
				ClusterName: "prod", ProviderID: infra.Spec.ProviderID,
				InfrastructureRef: clusterv1.ContractVersionedObjectReference{Kind: infrav1.CapstanMachineKind, Name: infra.Name},
			},
		}))
		r.setCondition(infra.Name, clusterv1.MachineNodeReadyCondition, metav1.ConditionTrue, clusterv1.MachineNodeReadyReason)
		names = append(names, infra.Name)
	}
	return names
}

// start brings the set up, and returns its machines' names.
func (r *rig) start() []string {
	r.pass()
	names := r.join()
	require.True(r, conditions.IsTrue(r.pass(), infrav1.ReadyCondition))
	return names
}

// remove deletes an object past its finalizers.
func remove[T client.Object](r *rig, name string, into T) {
	edit(r, name, into, func(object T) { object.SetFinalizers(nil) })
	require.NoError(r, client.IgnoreNotFound(r.api.Delete(r.Context(), into)))
}

func (r *rig) finishDeletion(name string) {
	require.NotNil(r, r.machine(name).DeletionTimestamp)
	remove(r, name, &infrav1.CapstanMachine{})
	remove(r, name, &clusterv1.Machine{})
}
