package aks

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/mergepatch"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
)

// testCloud is a simulator that holds one resource group for each cluster.
type testCloud struct {
	sim    *azuresim.Simulator
	client *Client
	groups atomic.Int32
}

func startCloud(t *testing.T, behaviour azuresim.Behaviour) *testCloud {
	t.Helper()
	sim, session := azuretest.Start(t, azuresim.Options{})
	sim.SetBehaviour(azuretest.SubscriptionID, behaviour)
	client, err := For(session)
	require.NoError(t, err)
	return &testCloud{sim: sim, client: client}
}

// testCluster keeps the record of applied fields as the controller does.
type testCluster struct {
	*testCloud
	t       *testing.T
	ref     ClusterRef
	applied Applied
}

func (cloud *testCloud) create(t *testing.T, settings string) *testCluster {
	t.Helper()
	c := &testCluster{testCloud: cloud, t: t, ref: ClusterRef{Group: fmt.Sprint("group", cloud.groups.Add(1)), Name: "c", OwnerTag: "ns/c"}}
	c.admin(http.MethodPut, azure.GroupID(azuretest.SubscriptionID, c.ref.Group)+"?api-version=2021-04-01", `{"location":"westeurope"}`)
	var err error
	c.applied, err = c.spec(settings).Applied()
	require.NoError(t, err)
	require.NoError(t, errOf(c.client.CreateCluster(t.Context(), c.ref, c.spec(settings), systemPool())))
	c.settle()
	return c
}

func (c *testCluster) spec(settings string) ClusterSpec {
	spec := ClusterSpec{Version: "v1.33.2", Location: "westeurope", OwnerTag: c.ref.OwnerTag}
	require.NoError(c.t, yaml.UnmarshalStrict([]byte(settings), &spec.AKSClusterSettings))
	return spec
}

func (c *testCluster) admin(method, path, body string) []byte {
	c.t.Helper()
	status, answer, err := c.sim.Admin(c.t.Context(), method, path, body)
	require.NoError(c.t, err)
	require.Less(c.t, status, 300, string(answer))
	return answer
}

func (c *testCluster) url(suffix string) string {
	return c.client.ClusterID(c.ref) + suffix + "?api-version=" + apiVersion
}

func (c *testCluster) settle() { require.NoError(c.t, c.sim.Settle(c.t.Context())) }

func (c *testCluster) writes() []azuresim.Request {
	return c.sim.Requests(azuresim.Filter{Caller: "manager", Writes: true, Path: regexp.MustCompile("(?i)/" + c.ref.Group + "/")})
}

func (c *testCluster) apply(settings string) ClusterPlan {
	c.t.Helper()
	plan, state, err := c.client.UpdateCluster(c.t.Context(), c.ref, c.spec(settings), ClusterPlan{Diff: Diff{Pending: c.applied}}, false)
	requireSentOrNothingToSend(c.t, plan, err)
	if c.applied = plan.Pending; state == azure.Sent {
		c.applied = plan.Sent
	}
	c.settle()
	return plan
}

// requireField compares a field in Azure with JSON. Azure may leave out a value that is empty.
func (c *testCluster) requireField(pointer, want string) {
	c.t.Helper()
	got, _ := mergepatch.Parse(c.admin(http.MethodGet, c.url(""), "")).LookUp(pointer)
	if got != nil || !slices.Contains([]string{"false", "[]", `"none"`}, want) {
		require.Equal(c.t, want, string(got), pointer)
	}
}

// requireAtRest shows that nothing more is written, with the record or after its loss.
func (c *testCluster) requireAtRest(settings string) {
	c.t.Helper()
	writes := len(c.writes())
	again := c.apply(settings)
	takenBack, _, err := c.client.UpdateCluster(c.t.Context(), c.ref, c.spec(settings), ClusterPlan{}, false)
	requireSentOrNothingToSend(c.t, takenBack, err)
	require.Empty(c.t, slices.Concat(FieldNames(again.Changes), FieldNames(takenBack.Changes)), settings)
	require.Len(c.t, c.writes(), writes, settings)
	require.Equal(c.t, slices.Sorted(maps.Keys(takenBack.Pending)), slices.Sorted(maps.Keys(c.applied)), "the record keeps nothing that was cleared")
}

func TestWritesToOneClusterNeverCollide(t *testing.T) {
	c := startCloud(t, azuresim.Behaviour{}).create(t, "")
	_, err := c.sim.AddFault(azuresim.Fault{Method: "PUT|POST", Effect: azuresim.Hold})
	require.NoError(t, err)
	ctx, spec, before := t.Context(), c.spec("tier: Standard"), len(c.writes())

	writers := []func() error{
		func() error { _, _, err := c.client.UpdateCluster(ctx, c.ref, spec, ClusterPlan{}, false); return err },
		func() error { return errOf(c.client.StopCluster(ctx, c.ref)) },
		func() error {
			return errOf(c.client.writePool(ctx, c.ref, azure.Write{ID: "pool"}, func(*armcontainerservice.ManagedCluster) error {
				_, err := c.client.factory.NewAgentPoolsClient().BeginUpgradeNodeImageVersion(ctx, c.ref.Group, c.ref.Name, "system", nil)
				return err
			}))
		},
	}
	var group sync.WaitGroup
	for _, write := range writers {
		group.Go(func() {
			err := write()
			assert.True(t, err == nil || azure.IsBusy(err) || errors.Is(err, ErrStopped), "%v", err)
		})
	}
	group.Wait()

	writes := c.writes()[before:]
	require.Len(t, writes, 1)
	assert.Less(t, writes[0].Status, 300)
}

func TestOnlyAMarkedClusterIsWrittenTo(t *testing.T) {
	c := startCloud(t, azuresim.Behaviour{}).create(t, "")
	ctx, before, other := t.Context(), len(c.writes()), c.ref
	other.OwnerTag = "other/c"

	_, _, err := c.client.UpdateCluster(ctx, other, c.spec("tier: Standard"), ClusterPlan{}, true)
	require.ErrorAs(t, err, new(*azure.ConflictError))
	require.ErrorAs(t, errOf(c.client.StopCluster(ctx, other)), new(*azure.ConflictError))
	require.ErrorAs(t, errOf(c.client.StartCluster(ctx, other)), new(*azure.ConflictError))
	require.ErrorAs(t, errOf(c.client.DeleteCluster(ctx, other)), new(*azure.ConflictError))
	require.ErrorAs(t, errOf(c.client.SetWindow(ctx, other, infrav1.AKSMaintenanceAKSReleases, nil)), new(*azure.ConflictError))
	require.Error(t, errOf(c.client.CreateCluster(ctx, other, c.spec(""), systemPool())))
	assert.Len(t, c.writes(), before)
}

func TestEveryMaintenanceScheduleConverges(t *testing.T) {
	c := startCloud(t, azuresim.Behaviour{}).create(t, "")
	const hours = `startTime: "02:00", durationHours: 4, `
	for kind, schedules := range map[infrav1.AKSMaintenanceKind][]string{
		infrav1.AKSMaintenanceAKSReleases: {hours + "frequency: Weekly, dayOfWeek: Monday", ""},
		infrav1.AKSMaintenanceNodeOSUpgrades: {
			hours + "frequency: Daily",
			hours + `frequency: Daily, interval: 2, utcOffset: "-05:00"`,
			hours + `frequency: Daily, interval: 2, notAllowedDates: [{start: "2027-12-23", end: "2027-12-27"}]`,
			hours + "frequency: Daily, interval: 2",
			"",
		},
		infrav1.AKSMaintenanceClusterUpgrades: {
			hours + "frequency: Weekly, dayOfWeek: Friday",
			hours + "frequency: Monthly, dayOfMonth: 15",
			hours + "frequency: Monthly, weekOfMonth: Last, dayOfWeek: Friday",
			"",
		},
	} {
		for _, schedule := range schedules {
			var window *infrav1.AKSMaintenanceWindow
			if schedule != "" {
				require.NoError(t, yaml.UnmarshalStrict([]byte("{"+schedule+"}"), &window))
			}
			differs, err := c.client.WindowDifferences(t.Context(), c.ref, kind, window)
			require.NoError(t, err)
			require.NotEmpty(t, differs, schedule)
			require.NoError(t, errOf(c.client.SetWindow(t.Context(), c.ref, kind, window)), schedule)
			differs, err = c.client.WindowDifferences(t.Context(), c.ref, kind, window)
			require.NoError(t, err)
			assert.Empty(t, differs, schedule)
		}
	}
}

func errOf(_ azure.WriteState, err error) error { return err }

// A controller sends only a plan with changes, so to UpdateCluster an empty one means that the cluster has just changed.
func requireSentOrNothingToSend(t *testing.T, plan ClusterPlan, err error) {
	t.Helper()
	if len(plan.Changes) > 0 || !azure.IsBusy(err) {
		require.NoError(t, err)
	}
}

func TestTheKubeconfigIsAskedForAgainWithBackOff(t *testing.T) {
	sim, _ := azuretest.Start(t, azuresim.Options{})
	client, err := For(azuretest.Connect(t, sim, azure.Settings{PollInterval: time.Hour, SyncPeriod: time.Hour}))
	require.NoError(t, err)
	fetches := 0
	for range 2 {
		_, err := client.RefreshKubeconfig(ClusterRef{Group: "g", Name: "c"}, func() error { fetches++; return nil })
		require.NoError(t, err)
	}
	require.Equal(t, 1, fetches)
}
