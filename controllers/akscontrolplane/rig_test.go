package akscontrolplane

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	testingclock "k8s.io/utils/clock/testing"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
	"github.com/capstan-provider/capstan/test/eventtest"
	"github.com/capstan-provider/capstan/test/workloadtest"
)

// meddledRig runs the reconciler by hand against the simulator, with PUTs that can be changed on their way.
type meddledRig struct {
	*testing.T
	*Reconciler
	*azuretest.Meddler
	api      client.Client
	sim      *azuresim.Simulator
	clock    *testingclock.FakeClock
	recorder *record.FakeRecorder
	// written is the number of writes that have been counted.
	written int
}

const (
	meddledGroup   = "/subscriptions/" + azuretest.SubscriptionID + "/resourceGroups/prod"
	meddledCluster = meddledGroup + "/providers/Microsoft.ContainerService/managedClusters/prod"
)

var meddledKey = client.ObjectKey{Namespace: "team", Name: "prod"}

// newMeddledRig has an AKSControlPlane with a spec, and no managed cluster yet.
func newMeddledRig(t *testing.T, spec string) *meddledRig {
	t.Parallel()
	r := &meddledRig{T: t, clock: testingclock.NewFakeClock(time.Now()), recorder: record.NewFakeRecorder(1000)}
	r.sim, _ = azuretest.Start(t, azuresim.Options{OperationTime: time.Millisecond})
	r.Meddler = &azuretest.Meddler{Next: r.sim.Client()}
	r.admin(http.MethodPut, meddledGroup, azuretest.Body{"location": "eastus"})

	meta := metav1.ObjectMeta{Namespace: "team", Name: "prod", Labels: map[string]string{clusterv1.ClusterNameLabel: "prod"}}
	identity := azuretest.Identity(r.sim)
	identity.Spec.AllowedNamespaces.Names = []string{meta.Namespace}
	machinePool := &clusterv1.MachinePool{ObjectMeta: meta, Spec: clusterv1.MachinePoolSpec{ClusterName: meta.Name}}
	machinePool.Spec.Template.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{Kind: "AKSMachinePool", Name: meta.Name}
	infra := &infrav1.CapstanCluster{ObjectMeta: meta, Spec: infrav1.CapstanClusterSpec{
		IdentityRef: infrav1.IdentityReference{Name: identity.Name}, SubscriptionID: azuretest.SubscriptionID, Location: "eastus",
	}}
	infra.Status.Initialization.Provisioned = new(true)
	r.api = workloadtest.NewAPI().WithStatusSubresource(&infrav1.AKSControlPlane{}).WithObjects(infra, machinePool,
		&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: meta.Namespace, Name: identity.Spec.SecretRef.Name}, Data: identity.Secret},
		&infrav1.CapstanIdentity{ObjectMeta: metav1.ObjectMeta{Name: identity.Name}, Spec: identity.Spec},
		&clusterv1.Cluster{ObjectMeta: meta, Spec: clusterv1.ClusterSpec{
			InfrastructureRef: clusterv1.ContractVersionedObjectReference{Kind: "CapstanCluster", Name: meta.Name},
			ControlPlaneRef:   clusterv1.ContractVersionedObjectReference{Kind: "AKSControlPlane", Name: meta.Name},
		}},
		&infrav1.AKSMachinePool{ObjectMeta: meta, Spec: infrav1.AKSMachinePoolSpec{
			Mode: infrav1.AKSPoolModeSystem, Machine: &infrav1.AKSMachineShape{VMSize: "Standard_D4s_v5"},
		}},
		&infrav1.AKSControlPlane{ObjectMeta: meta},
	).Build()
	r.edit("{version: v1.34.2}")
	r.edit(spec)
	r.move()
	return r
}

func runningMeddledRig(t *testing.T, spec string) *meddledRig {
	r := newMeddledRig(t, spec)
	r.requireReady()
	require.Equal(t, 1, r.writes())
	return r
}

// move loses the manager's memory and the object's status, as clusterctl move does.
func (r *meddledRig) move() {
	settings, kube := controller.Settings{SyncPeriod: 10 * time.Minute, PollInterval: time.Second}, controller.Client{Client: r.api, Live: r.api}
	r.Reconciler = &Reconciler{
		Frame: &controller.Frame{Settings: settings, Client: kube, Clock: r.clock, Recorder: r.recorder}, Recorder: r.recorder,
		Accounts: account.Resolver{Client: kube, Secrets: r.api, Namespace: meddledKey.Namespace, Azure: azure.NewConnector(azure.Settings{
			SyncPeriod: settings.SyncPeriod, PollInterval: settings.PollInterval, RateFactor: 1000, Clock: r.clock, Transport: r.Meddler,
		})},
	}
	object := r.object()
	object.Status = infrav1.AKSControlPlaneStatus{}
	require.NoError(r, r.api.Status().Update(r.Context(), object))
}

func (r *meddledRig) object() *infrav1.AKSControlPlane {
	object := &infrav1.AKSControlPlane{}
	require.NoError(r, r.api.Get(r.Context(), meddledKey, object))
	return object
}

func (r *meddledRig) edit(spec string) {
	r.patch(&infrav1.AKSControlPlane{}, "spec: "+spec)
}

// patch edits the rig's one object of a kind.
func (r *meddledRig) patch(object client.Object, text string) {
	patch, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(r, err)
	object.SetNamespace(meddledKey.Namespace)
	object.SetName(meddledKey.Name)
	require.NoError(r, r.api.Patch(r.Context(), object, client.RawPatch(types.MergePatchType, patch)))
}

func (r *meddledRig) admin(method, id string, body azuretest.Body) string {
	r.Helper()
	var sent []byte
	if body != nil {
		sent, _ = json.Marshal(body)
	}
	status, answer, err := r.sim.Admin(r.Context(), method, id+"?api-version=2026-01-01", string(sent))
	require.NoError(r, err)
	require.Less(r, status, http.StatusMultipleChoices, "%s", answer)
	require.NoError(r, r.sim.Settle(r.Context()))
	return string(answer)
}

func (r *meddledRig) inAzure() string { return r.admin(http.MethodGet, meddledCluster, nil) }

// changeInAzure changes the cluster behind the manager's back, and moves on to the next sync period.
func (r *meddledRig) changeInAzure(change func(azuretest.Body)) {
	var body azuretest.Body
	require.NoError(r, json.Unmarshal([]byte(r.inAzure()), &body))
	body.Set(nil, "properties", "agentPoolProfiles")
	change(body)
	r.admin(http.MethodPut, meddledCluster, body)
	r.clock.Step(r.SyncPeriod)
}

func (r *meddledRig) pass() {
	_, _ = r.Reconcile(ctrl.LoggerInto(r.Context(), logr.Discard()), ctrl.Request{NamespacedName: meddledKey})
	require.NoError(r, r.sim.Settle(r.Context()))
	r.clock.Step(3 * time.Second)
}

func (r *meddledRig) requireReady() {
	r.Helper()
	r.until("True")
}

// until makes passes until Ready, as "Status Reason: message", holds each of the texts.
func (r *meddledRig) until(texts ...string) {
	r.Helper()
	var says string
	for range 25 {
		r.pass()
		ready := conditions.Get(r.object(), infrav1.ReadyCondition)
		says = fmt.Sprintf("%s %s: %s", ready.Status, ready.Reason, ready.Message)
		if !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(says, text) }) {
			return
		}
	}
	require.Failf(r, "Ready never says so", "want %q, have %q", texts, says)
}

func (r *meddledRig) events() string { return eventtest.Take(r.recorder) }

func (r *meddledRig) fault(fault azuresim.Fault) {
	_, err := r.sim.AddFault(fault)
	require.NoError(r, err)
}

// lastPut returns the body of the manager's last PUT.
func (r *meddledRig) lastPut() string {
	puts := r.sim.Requests(azuresim.Filter{Caller: "manager", Method: http.MethodPut})
	return string(puts[len(puts)-1].Body)
}

// writes counts the manager's PUTs and DELETEs since the last time.
func (r *meddledRig) writes() int {
	before := r.written
	r.written = len(r.sim.Requests(azuresim.Filter{Caller: "manager", Method: "PUT|DELETE"}))
	return r.written - before
}
