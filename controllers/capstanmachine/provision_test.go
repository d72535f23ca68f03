package capstanmachine

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/record"
	testingclock "k8s.io/utils/clock/testing"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/internal/drain"
	"github.com/capstan-provider/capstan/internal/workload"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
	"github.com/capstan-provider/capstan/test/workloadtest"
)

// rig is one machine that has all it needs for a VM, in a simulator of its own.
type rig struct {
	*Reconciler
	t     *testing.T
	sim   *azuresim.Simulator
	scope *scope
	guest *workloadtest.Cluster
	clock *testingclock.FakeClock
}

func newRig(t *testing.T, others ...client.Object) *rig {
	t.Helper()
	sim, _ := azuretest.Start(t, azuresim.Options{})
	session, vms := connect(t, sim)

	scheme := runtime.NewScheme()
	require.NoError(t, corev1.AddToScheme(scheme))
	require.NoError(t, infrav1.AddToScheme(scheme))
	require.NoError(t, clusterv1.AddToScheme(scheme))
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "bootstrap"}, Data: map[string][]byte{"value": []byte("#cloud-config")}}
	objects := fake.NewClientBuilder().WithScheme(scheme).WithStatusSubresource(&infrav1.CapstanMachine{}).WithObjects(append(others, secret)...).Build()
	kube, guest, now := controller.Client{Client: objects, Live: objects}, workloadtest.New(t), testingclock.NewFakeClock(time.Now())
	clusters, recorder := &workload.Clusters{ClusterCache: guest, Clock: now}, &record.FakeRecorder{}

	acct := &account.Account{Session: session, CapstanCluster: &infrav1.CapstanCluster{}, OwnerTag: azure.OwnerTag("", "prod"), Location: "westeurope", ResourceGroup: "prod"}
	vnetID := acct.ID("Microsoft.Network/virtualNetworks", "net")
	acct.CapstanCluster.Annotations = map[string]string{infrav1.AzureReachedAnnotation: ""}
	acct.CapstanCluster.Status.Initialization.Provisioned = new(true)
	acct.CapstanCluster.Status.Network.NodeSubnet.ID = vnetID + "/subnets/nodes"

	r := &rig{
		Reconciler: &Reconciler{
			Frame:    &controller.Frame{Settings: controller.Settings{SyncPeriod: time.Hour, PollInterval: time.Second}, Client: kube, Clock: now},
			Accounts: account.Resolver{Client: kube, Secrets: objects}, Clusters: clusters, Recorder: recorder, nodes: workload.NodeWatch{Clusters: guest},
			Drainer: &drain.Drainer{Client: objects, Clusters: clusters, Recorder: recorder, Clock: now},
		},
		t: t, sim: sim, guest: guest, clock: now,
		scope: &scope{
			Scope:  &controller.Scope[*infrav1.CapstanMachine]{Object: machineInSet("vm"), Cluster: &clusterv1.Cluster{}},
			vmName: "vm", account: acct, compute: vms,
		},
	}
	r.admin(http.MethodPut, azure.GroupID(session.SubscriptionID, "prod")+"?api-version=2021-04-01", `{"location": "westeurope"}`)
	r.admin(http.MethodPut, vnetID+"?api-version=2025-03-01", `{"location": "westeurope", "properties": {
		"addressSpace": {"addressPrefixes": ["127.64.0.0/16"]}, "subnets": [{"name": "nodes", "properties": {"addressPrefix": "127.64.0.0/20"}}]}}`)
	return r
}

func connect(t *testing.T, sim *azuresim.Simulator) (*azure.Session, *compute.Client) {
	session := azuretest.Connect(t, sim, azure.Settings{PollInterval: time.Nanosecond, SyncPeriod: 1000 * time.Hour, RateFactor: 1e6})
	vms, err := compute.For(session)
	require.NoError(t, err)
	return session, vms
}

// restart forgets all that the manager knows of Azure.
func (r *rig) restart() { r.scope.account.Session, r.scope.compute = connect(r.t, r.sim) }

func machineInSet(name string) *infrav1.CapstanMachine {
	machine := &infrav1.CapstanMachine{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: "prod"}}}
	machine.Spec = infrav1.CapstanMachineSpec{Version: "v1.34.2", BootstrapDataSecretName: "bootstrap", AvailabilitySetName: "set"}
	machine.Spec.VMSize = "Standard_D2s_v5"
	return machine
}

func (r *rig) admin(method, path, body string) {
	status, answer, err := r.sim.Admin(r.t.Context(), method, path, body)
	require.NoError(r.t, err)
	require.Less(r.t, status, 300, string(answer))
	require.NoError(r.t, r.sim.Settle(r.t.Context()))
}

// step runs one pass, lets Azure finish, and returns the reason of Ready.
func (r *rig) step() string {
	if _, err := r.provision(r.t.Context(), r.scope); err != nil {
		setFailure(r.scope, err)
	}
	require.NoError(r.t, r.sim.Settle(r.t.Context()))
	return conditions.GetReason(r.scope.Object, infrav1.ReadyCondition)
}

func (r *rig) writes() int {
	return len(r.sim.Requests(azuresim.Filter{Caller: "manager", Writes: true}))
}

func TestANewVMCostsFourReads(t *testing.T) {
	r := newRig(t)
	require.Equal(t, infrav1.ProvisioningReason, r.step())
	require.Equal(t, infrav1.ReadyReason, r.step())

	r.scope.Object, r.scope.vmName = machineInSet("second"), "second"
	require.Equal(t, infrav1.ProvisioningReason, r.step())
	require.Equal(t, infrav1.ReadyReason, r.step())

	// By now what all machines share has been read.
	before := len(r.sim.Requests(azuresim.Filter{}))
	r.scope.Object, r.scope.vmName = machineInSet("third"), "third"
	require.Equal(t, infrav1.ProvisioningReason, r.step())
	require.Equal(t, infrav1.ReadyReason, r.step())
	assert.Len(t, r.sim.Requests(azuresim.Filter{After: before, Method: http.MethodGet}), 4)
	assert.Len(t, r.sim.Requests(azuresim.Filter{After: before, Writes: true}), 2)
}

func TestNoVMJoinsAControlPlaneThatHasNoObjects(t *testing.T) {
	r := newRig(t)
	r.scope.Object.Labels[clusterv1.MachineControlPlaneLabel] = ""
	r.scope.account.CapstanCluster.Status.Network.ControlPlaneSubnet = r.scope.account.CapstanCluster.Status.Network.NodeSubnet
	r.step()
	require.Equal(t, infrav1.ReadyReason, r.step())
	founder, writes := r.scope.Object, r.writes()

	r.scope.account.CapstanCluster.Spec.APIServer = &infrav1.APIServer{}
	r.scope.Cluster.Status.Initialization.ControlPlaneInitialized = new(true)
	r.scope.Object, r.scope.vmName = machineInSet("worker"), "worker"
	assert.Equal(t, infrav1.ControlPlaneVMsExistReason, r.step())
	assert.Equal(t, writes, r.writes())

	require.NoError(t, r.Client.Create(t.Context(), founder))
	assert.Equal(t, infrav1.ProvisioningReason, r.step())
}

func TestAVMThatVanishesBeforeItIsFirstSeenIsNotRebuilt(t *testing.T) {
	for _, restart := range []bool{false, true} {
		r := newRig(t)
		r.step()
		writes := r.writes()
		r.admin(http.MethodDelete, r.scope.compute.VMID("prod", "vm")+"?api-version=2024-11-01", "")
		if restart {
			r.restart()
		}
		assert.Equal(t, infrav1.VMGoneReason, r.step(), "restart: %t", restart)
		assert.NotEmpty(t, r.scope.Object.Spec.ProviderID)
		assert.Equal(t, writes, r.writes())
	}
}

func TestARefusedVMIsStillCreatedAfterARestart(t *testing.T) {
	r := newRig(t)
	_, err := r.sim.AddFault(azuresim.Fault{Method: http.MethodPut, Path: "virtualMachines", Effect: "reject", Status: 409, Code: "OperationNotAllowed", Times: 1})
	require.NoError(t, err)
	require.Equal(t, infrav1.AzureRefusedReason, r.step())
	r.restart()
	r.step()
	assert.Equal(t, infrav1.ReadyReason, r.step())
}

func TestAPreservedFailedVMIsLeftAsItIs(t *testing.T) {
	r := newRig(t)
	_, err := r.sim.AddFault(azuresim.Fault{Method: http.MethodPut, Path: "virtualMachines", Effect: "fail-operation", Code: "AllocationFailed", Times: 1})
	require.NoError(t, err)
	r.step()
	writes := r.writes()

	r.scope.Object.Status.Preservation = &infrav1.MachinePreservationStatus{}
	for range 3 {
		assert.Equal(t, infrav1.VMFailedReason, r.step())
	}
	assert.Equal(t, writes, r.writes())

	r.scope.Object.Status.Preservation = nil
	r.step()
	assert.Equal(t, infrav1.ReadyReason, r.step())
}

func TestAFullSetIsRefusedBeforeAnyWrite(t *testing.T) {
	var members []client.Object
	for i := range compute.MaxVMsInAvailabilitySet {
		members = append(members, machineInSet(fmt.Sprintf("member-%d", i)))
	}
	r := newRig(t, members...)
	assert.Equal(t, infrav1.AvailabilitySetFullReason, r.step())
	assert.Zero(t, r.writes())
}

func TestAMachineThatMayNotBeCreatedWritesNothing(t *testing.T) {
	for reason, spoil := range map[string]func(*scope){
		infrav1.WaitingForClusterReason:         func(s *scope) { s.Cluster.DeletionTimestamp = new(metav1.Now()) },
		infrav1.VMWaitingForBootstrapDataReason: func(s *scope) { s.Object.Spec.BootstrapDataSecretName = "pruned" },
		infrav1.VMWaitingForMachineReason:       func(s *scope) { s.Object.Labels[clusterv1.MachinePoolNameLabel] = "gone" },
		infrav1.VMInvalidReason:                 func(s *scope) { s.Object.Spec.Spot = &infrav1.MachineSpot{} },
	} {
		r := newRig(t)
		spoil(r.scope)
		assert.Equal(t, reason, r.step())
		assert.Zero(t, r.writes(), reason)
	}
}

// The change of the message is what wakes the bootstrap provider.
func TestAWorkersWaitForBootstrapDataFollowsTheControlPlane(t *testing.T) {
	r := newRig(t)
	r.scope.Object.Spec.BootstrapDataSecretName = ""
	for _, initialized := range []bool{false, true} {
		r.scope.Cluster.Status.Initialization.ControlPlaneInitialized = &initialized
		require.Equal(t, infrav1.VMWaitingForBootstrapDataReason, r.step())
		message := conditions.GetMessage(r.scope.Object, infrav1.ReadyCondition)
		assert.Equal(t, !initialized, strings.Contains(message, "not initialized"), message)
	}
}
