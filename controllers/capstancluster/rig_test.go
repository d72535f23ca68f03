package capstancluster

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/record"
	testingclock "k8s.io/utils/clock/testing"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/workload"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/eventtest"
)

const (
	subscriptionID = "0a0b0c0d-0000-4000-8000-000000000001"
	tenantID       = "0a0b0c0d-0000-4000-8000-000000000002"
	clientID       = "0a0b0c0d-0000-4000-8000-000000000003"

	groupsID     = "/subscriptions/" + subscriptionID + "/resourceGroups/"
	groupID      = groupsID + "prod"
	networkID    = groupID + "/providers/Microsoft.Network"
	computeID    = groupID + "/providers/Microsoft.Compute"
	vnetID       = networkID + "/virtualNetworks/prod-vnet"
	ownerTagJSON = `"capstan-cluster": "team/prod"`

	// enoughPasses is more than the longest chain of steps takes.
	enoughPasses = 30
)

var key = client.ObjectKey{Namespace: "team", Name: "prod"}

// rig runs the reconciler by hand, against the simulator and an in-memory API server.
type rig struct {
	*testing.T
	*Reconciler
	sim       *azuresim.Simulator
	clock     *testingclock.FakeClock
	recorder  *record.FakeRecorder
	workload  *workloadCluster
	transport *interceptor
	// seen is the last request that writes and reads have returned.
	seen int
}

// workloadCluster is unreachable until it has a client.
type workloadCluster struct {
	clustercache.ClusterCache
	client client.Client
}

func (w *workloadCluster) GetUncachedClient(context.Context, client.ObjectKey) (client.Client, error) {
	if w.client == nil {
		return nil, clustercache.ErrClusterNotConnected
	}
	return w.client, nil
}

// interceptor lets a test act just before the manager's first write to one resource.
type interceptor struct {
	next   *http.Client
	id     string
	action func()
}

func (i *interceptor) Do(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodPut && request.URL.Path == i.id {
		i.action()
	}
	return i.next.Do(request)
}

func (r *rig) beforeWrite(id string, action func()) {
	r.transport.id, r.transport.action = id, sync.OnceFunc(action)
}

func aksSpec() infrav1.CapstanClusterSpec {
	return infrav1.CapstanClusterSpec{
		IdentityRef: infrav1.IdentityReference{Name: "platform"}, SubscriptionID: strings.ToUpper(subscriptionID), Location: "West Europe",
	}
}

func vmSpec(server infrav1.APIServer) infrav1.CapstanClusterSpec {
	spec := aksSpec()
	spec.APIServer = &server
	return spec
}

func publicSpec() infrav1.CapstanClusterSpec {
	return vmSpec(infrav1.APIServer{Type: infrav1.APIServerPublic})
}

func privateSpec() infrav1.CapstanClusterSpec {
	return vmSpec(infrav1.APIServer{Type: infrav1.APIServerInternal, PrivateDNS: &infrav1.PrivateDNS{ZoneName: "prod.capstan.internal"}})
}

func newRig(t *testing.T, spec infrav1.CapstanClusterSpec) *rig {
	t.Parallel()
	sim, err := azuresim.Start(azuresim.Options{OperationTime: 2 * time.Millisecond, PageSize: 3})
	require.NoError(t, err)
	t.Cleanup(sim.Close)
	sim.SetPrincipal(azuresim.Principal{TenantID: tenantID, ClientID: clientID, Secret: "right"})

	scheme := runtime.NewScheme()
	require.NoError(t, errors.Join(corev1.AddToScheme(scheme), clusterv1.AddToScheme(scheme), infrav1.AddToScheme(scheme)))
	mapper := meta.NewDefaultRESTMapper([]schema.GroupVersion{controlPlanes})
	for _, kind := range []string{kubeadmKind, rke2Kind} {
		mapper.Add(controlPlanes.WithKind(kind), meta.RESTScopeNamespace)
	}
	api := fake.NewClientBuilder().WithScheme(scheme).WithRESTMapper(mapper).WithStatusSubresource(&infrav1.CapstanCluster{}).WithObjects(
		&corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: "capstan-system", Name: "platform"},
			Data:       map[string][]byte{infrav1.ClientSecretKey: []byte("right")},
		},
		&infrav1.CapstanIdentity{ObjectMeta: metav1.ObjectMeta{Name: "platform"}, Spec: infrav1.CapstanIdentitySpec{
			Type: infrav1.ClientSecretIdentity, TenantID: tenantID, ClientID: clientID,
			SecretRef:         infrav1.SecretReference{Name: "platform"},
			AllowedNamespaces: infrav1.AllowedNamespaces{Names: []string{key.Namespace}},
			Cloud:             infrav1.Cloud{Name: infrav1.CustomCloud, AuthorityHost: sim.URL, ResourceManagerEndpoint: sim.URL, CABundle: sim.CAPEM},
		}},
		&clusterv1.Cluster{
			ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Finalizers: []string{clusterv1.ClusterFinalizer}},
			Spec:       clusterv1.ClusterSpec{InfrastructureRef: clusterv1.ContractVersionedObjectReference{Kind: "CapstanCluster", Name: key.Name}},
		},
	).Build()

	r := &rig{
		T: t, sim: sim, transport: &interceptor{next: sim.Client()}, workload: &workloadCluster{}, recorder: record.NewFakeRecorder(100),
		clock: testingclock.NewFakeClock(time.Date(2026, time.January, 1, 0, 0, 1, 0, time.UTC)),
	}
	r.restart(api)
	r.apply(spec)
	return r
}

// restart forgets all that the manager holds in memory.
func (r *rig) restart(api client.Client) {
	settings, kube := controller.Settings{SyncPeriod: 10 * time.Minute, PollInterval: time.Second}, controller.Client{Client: api, Live: api}
	r.Reconciler = &Reconciler{
		Frame: &controller.Frame{Settings: settings, Client: kube, Clock: r.clock, Recorder: r.recorder}, LeftoverScanPeriod: time.Hour,
		Recorder: r.recorder, Clusters: &workload.Clusters{ClusterCache: r.workload},
		Accounts: account.Resolver{Client: kube, Secrets: api, Namespace: "capstan-system", Azure: azure.NewConnector(azure.Settings{
			SyncPeriod: settings.SyncPeriod, PollInterval: settings.PollInterval, RateFactor: 1000, Clock: r.clock, Transport: r.transport,
		})},
	}
}

func memberMeta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: key.Namespace, Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: key.Name}}
}

func (r *rig) apply(spec infrav1.CapstanClusterSpec) {
	require.NoError(r, r.Client.Create(r.Context(), &infrav1.CapstanCluster{ObjectMeta: memberMeta(key.Name), Spec: spec}))
}

// object returns nil once the CapstanCluster is gone.
func (r *rig) object() *infrav1.CapstanCluster {
	cluster := &infrav1.CapstanCluster{}
	err := r.Client.Get(r.Context(), key, cluster)
	if apierrors.IsNotFound(err) {
		return nil
	}
	require.NoError(r, err)
	return cluster
}

func (r *rig) edit(change func(*infrav1.CapstanClusterSpec)) {
	cluster := r.object()
	change(&cluster.Spec)
	require.NoError(r, r.Client.Update(r.Context(), cluster))
}

func (r *rig) delete() { require.NoError(r, r.Client.Delete(r.Context(), r.object())) }

func (r *rig) condition(conditionType string) metav1.Condition {
	found := conditions.Get(r.object(), conditionType)
	require.NotNil(r, found, conditionType)
	return *found
}

// pass reconciles once, and lets Azure finish all that no fault holds. Errors show in the conditions.
func (r *rig) pass() {
	_, _ = r.Reconcile(r.Context(), ctrl.Request{NamespacedName: key})
	require.NoError(r, r.sim.Settle(r.Context()))
	r.clock.Step(3 * time.Second)
}

// settle makes passes until two in a row have changed nothing.
func (r *rig) settle() {
	r.Helper()
	state := func() (version string, writes int) {
		if cluster := r.object(); cluster != nil {
			version = cluster.ResourceVersion
		}
		return version, len(slices.DeleteFunc(r.sim.Requests(azuresim.Filter{Writes: true}), func(request azuresim.Request) bool {
			return request.Status >= http.StatusBadRequest
		}))
	}
	for quiet, passes := 0, 0; quiet < 2; passes++ {
		require.Less(r, passes, enoughPasses, "it never comes to rest")
		version, writes := state()
		r.pass()
		if newVersion, newWrites := state(); newVersion != version || newWrites != writes {
			quiet = 0
		} else {
			quiet++
		}
	}
}

// later moves on to the next scan period, and so to a new sync period, and settles.
func (r *rig) later() {
	r.Helper()
	r.clock.Step(time.Hour)
	r.settle()
}

func (r *rig) requireReady() {
	r.Helper()
	r.settle()
	ready := r.condition(infrav1.ReadyCondition)
	require.Equal(r, metav1.ConditionTrue, ready.Status, "%s: %s", ready.Reason, ready.Message)
}

func (r *rig) requireProblem(conditionType, reason string, fragments ...string) {
	r.Helper()
	found := r.condition(conditionType)
	require.Equal(r, reason, found.Reason, found.Message)
	for _, fragment := range fragments {
		require.Contains(r, found.Message, fragment)
	}
}

func (r *rig) requireGone(kept ...string) {
	r.Helper()
	r.settle()
	if cluster := r.object(); cluster != nil {
		require.Fail(r, "the CapstanCluster is still there", conditions.GetMessage(cluster, infrav1.DeletingCondition))
	}
	require.ElementsMatch(r, kept, r.existing())
}

var topLevel = regexp.MustCompile(`(?i)^/subscriptions/[^/]+/resourceGroups/[^/]+(/providers/[^/]+/[^/]+/[^/]+)?$`)

// existing names the groups and top-level resources in Azure, such as natgateways/prod-egress.
func (r *rig) existing() []string {
	var names []string
	for _, id := range r.sim.ResourceIDs() {
		if topLevel.MatchString(id) {
			names = append(names, shortName(id))
		}
	}
	return names
}

func shortName(url string) string {
	path, _, _ := strings.Cut(strings.ToLower(url), "?")
	parts := strings.Split(path, "/")
	return strings.Join(parts[len(parts)-2:], "/")
}

// requests returns the manager's calls since the last time, such as "PUT natgateways/prod-egress".
func (r *rig) requests(onlyWrites bool) []string {
	var calls []string
	for _, request := range r.sim.Requests(azuresim.Filter{After: r.seen, Caller: "manager", Writes: onlyWrites}) {
		calls = append(calls, request.Method+" "+shortName(request.URL))
	}
	r.seen = len(r.sim.Requests(azuresim.Filter{}))
	return calls
}

func (r *rig) writes() []string { return r.requests(true) }

func (r *rig) events() string { return eventtest.Take(r.recorder) }

func (r *rig) fault(fault azuresim.Fault) {
	_, err := r.sim.AddFault(fault)
	require.NoError(r, err)
}
