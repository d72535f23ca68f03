package aksmachinepool

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/tools/record"
	testingclock "k8s.io/utils/clock/testing"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/agentpool"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/drain"
	"github.com/capstan-provider/capstan/internal/workload"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
	"github.com/capstan-provider/capstan/test/eventtest"
	"github.com/capstan-provider/capstan/test/workloadtest"
)

const (
	namespace, clusterName = "team", "prod"
	groupID                = "/subscriptions/" + azuretest.SubscriptionID + "/resourceGroups/" + clusterName
	clusterID              = groupID + "/providers/Microsoft.ContainerService/managedClusters/" + clusterName

	// enoughPasses is more than the longest chain of steps takes, with its back-off.
	enoughPasses = 25
)

// rig runs the reconciler by hand, against the simulator and two in-memory API servers.
// It plays the parts of Cluster API and of the control plane's controller.
type rig struct {
	*testing.T
	*Reconciler
	api      client.WithWatch
	sim      *azuresim.Simulator
	guest    *guest
	clock    *testingclock.FakeClock
	recorder *record.FakeRecorder
	// seen is the last request that calls has returned.
	seen int
}

// newRig has a System pool named system, and no managed cluster yet.
func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{T: t, guest: &guest{Cluster: workloadtest.New(t), t: t}, clock: testingclock.NewFakeClock(time.Now()), recorder: record.NewFakeRecorder(1000)}
	r.sim, _ = azuretest.Start(t, azuresim.Options{OperationTime: time.Millisecond, Guests: r.guest})
	r.admin(http.MethodPut, groupID+"?api-version=2021-04-01", `{"location": "eastus"}`)

	identity := azuretest.Identity(r.sim)
	identity.Spec.AllowedNamespaces.Names, identity.Spec.AllowedResourceGroups = []string{namespace}, []string{clusterName}
	identity.Spec.AllowAdoption = true
	r.api = workloadtest.NewAPI().WithStatusSubresource(&infrav1.AKSMachinePool{}, &infrav1.AKSMachine{}).WithObjects(
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}},
		&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: identity.Spec.SecretRef.Name}, Data: identity.Secret},
		&infrav1.CapstanIdentity{ObjectMeta: metav1.ObjectMeta{Name: identity.Name}, Spec: identity.Spec},
		&clusterv1.Cluster{ObjectMeta: meta(clusterName), Spec: clusterv1.ClusterSpec{
			InfrastructureRef: clusterv1.ContractVersionedObjectReference{Kind: "CapstanCluster", Name: clusterName},
			ControlPlaneRef:   clusterv1.ContractVersionedObjectReference{Kind: "AKSControlPlane", Name: clusterName},
		}},
		&infrav1.AKSControlPlane{ObjectMeta: meta(clusterName)},
		&infrav1.CapstanCluster{ObjectMeta: meta(clusterName), Spec: infrav1.CapstanClusterSpec{
			IdentityRef: infrav1.IdentityReference{Name: identity.Name}, SubscriptionID: azuretest.SubscriptionID, Location: "eastus",
		}},
	).Build()
	r.patch(&infrav1.CapstanCluster{}, clusterName, "status: {initialization: {provisioned: true}}")
	r.restart()
	r.addPool("system", 1, "mode: System")
	return r
}

// runningRig has a managed cluster, with a pool named workers beside its System pool.
func runningRig(t *testing.T, workers int32, spec string) *rig {
	r := newRig(t)
	r.createCluster()
	r.addPool("workers", workers, spec)
	r.requireReady("workers")
	r.writes()
	return r
}

// restart forgets all that the manager holds in memory.
func (r *rig) restart() {
	settings, kube := controller.Settings{SyncPeriod: 10 * time.Minute, PollInterval: time.Second}, controller.Client{Client: r.api, Live: r.api}
	clusters := &workload.Clusters{ClusterCache: r.guest, Clock: r.clock}
	r.Reconciler = &Reconciler{
		Frame: &controller.Frame{Settings: settings, Client: kube, Clock: r.clock, Recorder: r.recorder}, Clusters: clusters, Recorder: r.recorder,
		Drainer: &drain.Drainer{Client: r.api, Clusters: clusters, Recorder: r.recorder, Clock: r.clock},
		Accounts: account.Resolver{Client: kube, Secrets: r.api, Namespace: namespace, Azure: azure.NewConnector(azure.Settings{
			SyncPeriod: settings.SyncPeriod, PollInterval: settings.PollInterval, RateFactor: 1000, Clock: r.clock,
		})},
		nodes: workload.NodeWatch{Clusters: r.guest},
	}
}

func key(name string) client.ObjectKey { return client.ObjectKey{Namespace: namespace, Name: name} }

func meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, UID: uuid.NewUUID(), Labels: map[string]string{clusterv1.ClusterNameLabel: clusterName}}
}

func (r *rig) addPool(name string, replicas int32, spec string) {
	machinePool := &clusterv1.MachinePool{ObjectMeta: meta(name), Spec: clusterv1.MachinePoolSpec{ClusterName: clusterName, Replicas: &replicas}}
	machinePool.Finalizers = []string{clusterv1.MachinePoolFinalizer}
	machinePool.Spec.Template.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{Kind: "AKSMachinePool", Name: name}
	pool := &infrav1.AKSMachinePool{ObjectMeta: meta(name), Spec: infrav1.AKSMachinePoolSpec{Machine: &infrav1.AKSMachineShape{VMSize: "Standard_D4s_v5"}}}
	pool.OwnerReferences = []metav1.OwnerReference{{APIVersion: clusterv1.GroupVersion.String(), Kind: "MachinePool", Name: name}}
	require.NoError(r, yaml.UnmarshalStrict([]byte(spec), &pool.Spec))
	require.NoError(r, r.api.Create(r.Context(), machinePool))
	require.NoError(r, r.api.Create(r.Context(), pool))
}

func (r *rig) createCluster() { r.createClusterWith(aks.ClusterSpec{}) }

func (r *rig) createClusterWith(spec aks.ClusterSpec) {
	acct, err := r.Accounts.For(r.Context(), namespace, clusterName)
	require.NoError(r, err)
	pool := r.pool("system")
	system := agentpool.Spec(pool, pool.Spec.Machine, clusterName, acct)
	system.FirstCount = 1
	spec.Version, spec.Location, spec.OwnerTag = "v1.34.2", "eastus", acct.OwnerTag
	aksClient, err := aks.For(acct.Session)
	require.NoError(r, err)
	_, err = aksClient.CreateCluster(r.Context(), aks.ClusterRef{Group: clusterName, Name: clusterName, OwnerTag: acct.OwnerTag},
		spec, system)
	require.NoError(r, err)
	require.NoError(r, r.sim.Settle(r.Context()))
}

// admin calls Azure behind the manager's back.
func (r *rig) admin(method, url, body string) string {
	r.Helper()
	if !strings.Contains(url, "?") {
		url += "?api-version=2026-01-01"
	}
	status, answer, err := r.sim.Admin(r.Context(), method, url, body)
	require.NoError(r, err)
	require.Less(r, status, http.StatusMultipleChoices, "%s", answer)
	require.NoError(r, r.sim.Settle(r.Context()))
	return string(answer)
}

func (r *rig) inAzure(agentPool string) string {
	return r.admin(http.MethodGet, aks.PoolID(clusterID, agentPool), "")
}

func (r *rig) fault(fault azuresim.Fault) {
	_, err := r.sim.AddFault(fault)
	require.NoError(r, err)
}

func (r *rig) patch(object client.Object, name, patch string) {
	r.Helper()
	body, err := yaml.YAMLToJSON([]byte(patch))
	require.NoError(r, err)
	object.SetNamespace(namespace)
	object.SetName(name)
	require.NoError(r, r.api.Patch(r.Context(), object, client.RawPatch(types.MergePatchType, body)))
}

func (r *rig) edit(name, spec string) { r.patch(&infrav1.AKSMachinePool{}, name, "spec: "+spec) }

func (r *rig) scale(name string, replicas int) {
	r.patch(&clusterv1.MachinePool{}, name, fmt.Sprintf("spec: {replicas: %d}", replicas))
}

func (r *rig) remove(object client.Object) { require.NoError(r, r.api.Delete(r.Context(), object)) }

// pool returns nil once the AKSMachinePool is gone.
func (r *rig) pool(name string) *infrav1.AKSMachinePool {
	pool := &infrav1.AKSMachinePool{}
	err := r.api.Get(r.Context(), key(name), pool)
	if apierrors.IsNotFound(err) {
		return nil
	}
	require.NoError(r, err)
	return pool
}

func (r *rig) machines(pool string) []clusterv1.Machine {
	machines := &clusterv1.MachineList{}
	require.NoError(r, r.api.List(r.Context(), machines, client.MatchingLabels{clusterv1.MachinePoolNameLabel: pool}))
	return machines.Items
}

func (r *rig) node(machine clusterv1.Machine) *corev1.Node {
	node, err := workload.Node(r.Context(), r.guest.API, machine.Spec.ProviderID)
	require.NoError(r, err)
	return node
}

// pass reconciles each pool once, and lets Azure and Cluster API answer. Errors show in the conditions.
func (r *rig) pass() {
	pools := &infrav1.AKSMachinePoolList{}
	require.NoError(r, r.api.List(r.Context(), pools))
	for _, pool := range pools.Items {
		_, _ = r.Reconcile(ctrl.LoggerInto(r.Context(), logr.Discard()), ctrl.Request{NamespacedName: key(pool.Name)})
	}
	require.NoError(r, r.sim.Settle(r.Context()))
	r.playClusterAPI(r.Context())
	r.clock.Step(3 * time.Second)
}

func (r *rig) passes(count int) {
	for range count {
		r.pass()
	}
}

// playClusterAPI gives each AKSMachine a Machine, and deletes the AKSMachine of a Machine that no hook holds.
func (r *rig) playClusterAPI(ctx context.Context) {
	infras, machines := &infrav1.AKSMachineList{}, &clusterv1.MachineList{}
	require.NoError(r, r.api.List(ctx, infras))
	require.NoError(r, r.api.List(ctx, machines))
	for _, infra := range infras.Items {
		machine := &clusterv1.Machine{ObjectMeta: meta(infra.Name), Spec: clusterv1.MachineSpec{
			ProviderID: infra.Spec.ProviderID, InfrastructureRef: clusterv1.ContractVersionedObjectReference{Kind: "AKSMachine", Name: infra.Name},
		}}
		machine.Labels, machine.Finalizers = infra.Labels, []string{clusterv1.MachineFinalizer}
		machine.Annotations = map[string]string{drain.Hook: "capstan"}
		require.NoError(r, client.IgnoreAlreadyExists(r.api.Create(ctx, machine)))
	}
	for _, machine := range machines.Items {
		if machine.DeletionTimestamp.IsZero() || drain.HasHook(&machine) {
			continue
		}
		if apierrors.IsNotFound(r.api.Delete(ctx, &infrav1.AKSMachine{ObjectMeta: meta(machine.Name)})) {
			r.patch(&clusterv1.Machine{}, machine.Name, "metadata: {finalizers: null}")
		}
	}
}

// says returns a pool's condition as "Status Reason: message".
func (r *rig) says(name, conditionType string) string {
	pool := r.pool(name)
	if pool == nil {
		return "gone"
	}
	if found := conditions.Get(pool, conditionType); found != nil {
		return fmt.Sprintf("%s %s: %s", found.Status, found.Reason, found.Message)
	}
	return ""
}

// until makes passes until a pool's condition holds each of the texts.
func (r *rig) until(name, conditionType string, texts ...string) {
	r.Helper()
	for range enoughPasses {
		r.pass()
		if !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(r.says(name, conditionType), text) }) {
			return
		}
	}
	require.Failf(r, "the condition never came", "want %q, have %q", texts, r.says(name, conditionType))
}

func (r *rig) requireReady(name string) {
	r.Helper()
	r.until(name, infrav1.ReadyCondition, "True Ready")
}

func (r *rig) requireGone(name string) {
	r.Helper()
	r.until(name, infrav1.DeletingCondition, "gone")
}

// requireAtRest shows that a new sync period writes nothing, to Azure or to the pool.
func (r *rig) requireAtRest(name string) {
	r.Helper()
	r.passes(2)
	r.writes()
	version := r.pool(name).ResourceVersion
	r.clock.Step(r.SyncPeriod)
	r.passes(2)
	assert.Empty(r, r.writes())
	assert.Equal(r, version, r.pool(name).ResourceVersion)
}

// calls returns the manager's requests since the last time, such as "PUT workers" or "DELETE workers ignoring budgets".
func (r *rig) calls(onlyWrites bool) []string {
	var calls []string
	for _, request := range r.sim.Requests(azuresim.Filter{After: r.seen, Caller: "manager", Writes: onlyWrites}) {
		url, query, _ := strings.Cut(request.URL, "?")
		call := request.Method + " " + path.Base(url)
		if strings.Contains(query, "ignore-pod-disruption-budget=true") {
			call += " ignoring budgets"
		}
		calls = append(calls, call)
	}
	r.seen = len(r.sim.Requests(azuresim.Filter{}))
	return calls
}

func (r *rig) writes() []string { return r.calls(true) }

func (r *rig) events() string { return eventtest.Take(r.recorder) }

func (r *rig) play(action azuresim.Action) {
	require.NoError(r, r.sim.Act(action))
	require.NoError(r, r.sim.Settle(r.Context()))
	r.clock.Step(r.SyncPeriod)
}
