package compute

import (
	"net/http"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/resources"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
)

const (
	group      = "Prod-RG"
	ownerTag   = "team/prod"
	syncPeriod = 10 * time.Minute
)

var (
	groupID = azure.GroupID(azuretest.SubscriptionID, group)
	vnetID  = groupID + "/providers/Microsoft.Network/virtualNetworks/net"
)

// steppingClock moves only when it is told to, and by a tick on each reading, so that no two events tie.
type steppingClock struct{ elapsed atomic.Int64 }

func (c *steppingClock) Now() time.Time                  { return time.Unix(1_800_000_000, c.elapsed.Add(1)) }
func (c *steppingClock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }
func (c *steppingClock) step(d time.Duration)            { c.elapsed.Add(int64(d)) }

// fixture is a resource group with a subnet, in a simulator of its own.
type fixture struct {
	*Client
	t     *testing.T
	sim   *azuresim.Simulator
	clock *steppingClock
}

func newFixture(t *testing.T, options azuresim.Options, behaviour azuresim.Behaviour) *fixture {
	t.Helper()
	sim, _ := azuretest.Start(t, options)
	sim.SetBehaviour(azuretest.SubscriptionID, behaviour)
	f := &fixture{t: t, sim: sim, clock: &steppingClock{}}
	f.restart()
	f.admin(http.MethodPut, groupID, `{"location": "westeurope"}`)
	f.admin(http.MethodPut, vnetID, `{"location": "westeurope", "properties": {"addressSpace": {"addressPrefixes": ["127.64.0.0/16"]},
		"subnets": [{"name": "nodes", "properties": {"addressPrefix": "127.64.0.0/20"}}]}}`)
	return f
}

func (f *fixture) restart() {
	var err error
	f.Client, err = For(azuretest.Connect(f.t, f.sim, azure.Settings{SyncPeriod: syncPeriod, RateFactor: 1e6, Clock: f.clock}))
	require.NoError(f.t, err)
}

func (f *fixture) settle() {
	require.NoError(f.t, f.sim.Settle(f.t.Context()))
	f.clock.step(30 * time.Second)
}

func (f *fixture) admin(method, id, body string) string {
	f.t.Helper()
	version := "2021-04-01"
	if strings.Contains(id, "Microsoft.Compute") {
		version = "2024-11-01"
	} else if strings.Contains(id, "Microsoft.Network") {
		version = "2025-03-01"
	}
	status, answer, err := f.sim.Admin(f.t.Context(), method, id+"?api-version="+version, body)
	require.NoError(f.t, err)
	require.Less(f.t, status, 300, string(answer))
	f.settle()
	return string(answer)
}

func (f *fixture) spec(name string, shape infrav1.CapstanMachineShape) VMSpec {
	f.t.Helper()
	if shape.VMSize == "" {
		shape.VMSize = "standard_d2ds_v5"
	}
	size, err := f.Size(f.t.Context(), "West Europe", shape.VMSize)
	require.NoError(f.t, err)
	return VMSpec{
		Group: group, Name: name, Location: "westeurope", Shape: shape, Size: size, KubernetesVersion: "v1.34.2",
		SubnetID: vnetID + "/subnets/nodes", Tags: map[string]string{azure.OwnerTagKey: ownerTag}, BootstrapData: []byte("#cloud-config"),
	}
}

func (f *fixture) tryCreate(spec VMSpec) error {
	f.t.Helper()
	require.NoError(f.t, spec.Validate())
	nic, err := f.EnsureNIC(f.t.Context(), spec)
	require.NoError(f.t, err)
	require.True(f.t, nic.Succeeded())
	require.Len(f.t, nic.Addresses, 1)
	defer f.settle()
	return f.CreateVM(f.t.Context(), spec)
}

func (f *fixture) create(spec VMSpec) {
	f.t.Helper()
	require.NoError(f.t, f.tryCreate(spec))
}

func (f *fixture) deleteAll(spec VMSpec) {
	f.t.Helper()
	require.Eventually(f.t, func() bool {
		remaining, err := f.DeleteVM(f.t.Context(), VMDeletion{Group: group, Name: spec.Name, OwnerTag: ownerTag, DataDisks: spec.Shape.DataDisks, CascadeGrace: time.Minute})
		f.settle()
		return err == nil && len(remaining) == 0
	}, time.Minute, time.Millisecond)
}

func (f *fixture) fault(fault azuresim.Fault) {
	_, err := f.sim.AddFault(fault)
	require.NoError(f.t, err)
}

// calls returns the client's calls during steps, as "METHOD last-part-of-path".
func (f *fixture) calls(method string, steps func()) []string {
	after := len(f.sim.Requests(azuresim.Filter{}))
	steps()
	var calls []string
	for _, request := range f.sim.Requests(azuresim.Filter{After: after, Caller: "manager", Method: method}) {
		url, _, _ := strings.Cut(request.URL, "?")
		calls = append(calls, request.Method+" "+path.Base(url))
	}
	return calls
}

// names are those of all that exists, but for the group and its network.
func (f *fixture) names() []string {
	var names []string
	for _, id := range f.sim.ResourceIDs() {
		if strings.Contains(id, "/providers/") && !strings.Contains(id, "virtualNetworks") {
			_, name := locate(id)
			names = append(names, name)
		}
	}
	return names
}

func (f *fixture) ownGroup() *resources.Group {
	own, err := f.group(group, ownerTag)
	require.NoError(f.t, err)
	return own
}

func (f *fixture) owned() ([]resources.Item, error) {
	return f.ownGroup().ListOwned(f.t.Context(), resources.VirtualMachines, resources.Interfaces, resources.Disks, resources.AvailabilitySets)
}
