package aksmachinepool

import (
	"context"
	"errors"
	"net/http"
	"path"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/azure/aks"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
)

// nodeNames returns the Nodes of the pool's Machines that are not being deleted.
func (r *rig) nodeNames(pool string) []string {
	var names []string
	for _, machine := range r.machines(pool) {
		if machine.DeletionTimestamp.IsZero() {
			names = append(names, path.Base(machine.Spec.ProviderID))
		}
	}
	return names
}

func (r *rig) breakNodes(pool string) {
	for _, machine := range r.machines(pool) {
		node := r.node(machine)
		node.Status.Conditions[0].Status = corev1.ConditionFalse
		require.NoError(r, r.guest.API.Status().Update(r.Context(), node))
	}
}

var lies = map[string][]azuresim.Fault{
	"a 404 from the machines API":    {azuretest.WrongNotFound("/agentPools/workers/machines")},
	"an empty list of machines":      {azuretest.WrongEmptyList("/agentPools/workers/machines$")},
	"a 404 for the cluster":          {azuretest.WrongEmptyList("/subscriptions/[^/]+/providers/"), azuretest.WrongNotFound("/managedClusters/prod$")},
	"a 404 for all that is in Azure": {azuretest.WrongNotFound("")},
}

func TestAReadThatLiesRemovesNoMachine(t *testing.T) {
	t.Parallel()
	for lie, faults := range lies {
		for nodes, arrange := range map[string]func(*rig){
			"Ready Nodes":  func(*rig) {},
			"broken Nodes": func(r *rig) { r.breakNodes("workers") },
			"unseen Nodes": func(r *rig) { r.guest.Disconnected = true },
		} {
			t.Run(lie+" with "+nodes, func(t *testing.T) {
				r := runningRig(t, 2, "")
				names, ids := r.nodeNames("workers"), r.pool("workers").Spec.ProviderIDList
				arrange(r)
				for _, fault := range faults {
					r.fault(fault)
				}
				r.clock.Step(r.SyncPeriod)
				r.passes(4)
				assert.Equal(t, names, r.nodeNames("workers"))
				assert.Equal(t, ids, r.pool("workers").Spec.ProviderIDList)
				assert.Empty(t, r.writes())
				if nodes == "Ready Nodes" {
					assert.Contains(t, r.says("workers", infrav1.ReadyCondition), "True")
				}
			})
		}
	}
}

func TestAReadThatLiesReleasesNoDeletedPool(t *testing.T) {
	t.Parallel()
	for lie, faults := range lies {
		t.Run(lie, func(t *testing.T) {
			r := runningRig(t, 1, "")
			r.guest.Guard(r.node(r.machines("workers")[0]).Name)
			for _, fault := range faults {
				r.fault(fault)
			}
			r.clock.Step(r.SyncPeriod)
			r.remove(r.pool("workers"))
			r.passes(4)
			require.Len(t, r.nodeNames("workers"), 1)
			require.Empty(t, r.writes())

			r.sim.ClearFaults("")
			r.until("workers", infrav1.DeletingCondition, "BlockedByPodDisruptionBudget")
		})
	}
}

func TestAnEmptyListLeavesNoScaleDownToAKS(t *testing.T) {
	r := runningRig(t, 3, "")
	for _, machine := range r.machines("workers") {
		// As just after an adoption.
		for _, object := range []client.Object{&clusterv1.Machine{}, &infrav1.AKSMachine{}} {
			r.patch(object, machine.Name, "metadata: {finalizers: null}")
			r.remove(object)
		}
	}
	r.fault(azuretest.WrongEmptyList("/machines$"))
	r.clock.Step(r.SyncPeriod)
	r.scale("workers", 1)
	r.passes(3)
	assert.Empty(t, r.writes())
}

func TestAnEmptyListInTheClusterSkipsNoDrain(t *testing.T) {
	t.Parallel()
	for name, empty := range map[string]func(client.ObjectList, *client.ListOptions) bool{
		"of a Node's pods": func(list client.ObjectList, options *client.ListOptions) bool {
			_, pods := list.(*corev1.PodList)
			return pods && options.FieldSelector != nil
		},
		"of Nodes": func(list client.ObjectList, _ *client.ListOptions) bool {
			_, nodes := list.(*corev1.NodeList)
			return nodes
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := runningRig(t, 1, "")
			r.guest.Guard(r.node(r.machines("workers")[0]).Name)
			r.guest.Empty = empty
			r.scale("workers", 0)
			r.passes(6)
			assert.Empty(t, r.writes())
		})
	}
}

func TestAReadyThatCannotBeCheckedDoesNotCoverANewManifest(t *testing.T) {
	r := runningRig(t, 1, "")
	r.fault(azuresim.Fault{Method: http.MethodGet, Path: "/managedClusters", Effect: azuresim.Reject})
	r.clock.Step(r.SyncPeriod)
	r.until("workers", infrav1.ReadyCondition, "True", "Azure cannot be read")
	r.scale("workers", 2)
	r.until("workers", infrav1.ReadyCondition, "Unknown AzureUnavailable")
}

func TestAConflictOnAMachineKeepsNoReadyForAPoolThatIsGone(t *testing.T) {
	r := runningRig(t, 1, "")
	r.Drainer.Client = interceptor.NewClient(r.api, interceptor.Funcs{
		Delete: func(context.Context, client.WithWatch, client.Object, ...client.DeleteOption) error {
			return apierrors.NewConflict(schema.GroupResource{}, "machine", errors.New("it has changed"))
		},
	})
	r.admin(http.MethodDelete, aks.PoolID(clusterID, "workers"), "")
	r.clock.Step(r.SyncPeriod)
	r.pass()
	assert.Contains(t, r.says("workers", infrav1.ReadyCondition), "False")
}

func TestAPoolThatLosesManyNodesFollowsWithinAzuresLimits(t *testing.T) {
	t.Parallel()
	const nodes = 120
	for name, reachable := range map[string]bool{"with its Nodes in sight": true, "without": false} {
		t.Run(name, func(t *testing.T) {
			r := runningRig(t, nodes, "autoscaling: {minCount: 1, maxCount: 200}")
			r.passes(3)
			require.Len(t, r.nodeNames("workers"), nodes)
			r.Accounts.Azure = azure.NewConnector(azure.Settings{SyncPeriod: r.SyncPeriod, PollInterval: r.PollInterval, Clock: r.clock})
			require.NoError(t, r.sim.Act(azuresim.Action{Action: azuresim.Autoscale, ID: aks.PoolID(clusterID, "workers"), Count: 2}))
			require.NoError(t, r.sim.Settle(t.Context()))
			r.guest.Disconnected = !reachable
			r.calls(false)

			r.pass()
			assert.Len(t, r.nodeNames("workers"), nodes-maxChanges, "a pass does bounded work")
			r.passes(2)
			assert.Len(t, r.nodeNames("workers"), 2)
			assert.Less(t, len(r.calls(false)), 15, "a quarter of what AKS allows at once")
		})
	}
}

func TestAPoolOrClusterWithoutItsTagsHoldsThePoolsDeletion(t *testing.T) {
	t.Parallel()
	const ownTags = `"capstan-cluster": "team/prod", "capstan-pool": "workers"`
	for name, test := range map[string]struct {
		retag func(r *rig, tags string)
		says  string
	}{
		"cluster": {func(r *rig, tags string) { r.admin(http.MethodPatch, clusterID, `{"tags": {`+tags+`}}`) }, "--tags 'capstan-cluster=team/prod'"},
		"pool": {func(r *rig, tags string) {
			r.admin(http.MethodPut, aks.PoolID(clusterID, "workers"), `{"properties": {"mode": "User", "count": 1, "vmSize": "Standard_D4s_v5", "tags": {`+tags+`}}}`)
		}, "capstan-cluster=team/prod capstan-pool=workers"},
	} {
		held := func(t *testing.T) *rig {
			r := runningRig(t, 1, "")
			test.retag(r, `"owner": "finance"`)
			r.clock.Step(r.SyncPeriod)
			r.remove(r.pool("workers"))
			r.until("workers", infrav1.DeletingCondition, "True OwnerTagLost", test.says, "Orphan")
			return r
		}
		t.Run(name+" until they are restored", func(t *testing.T) {
			r := held(t)
			test.retag(r, ownTags)
			r.requireGone("workers")
			assert.Equal(t, []string{"DELETE workers"}, r.writes())
		})
		t.Run(name+" until it is orphaned", func(t *testing.T) {
			r := held(t)
			r.edit("workers", "{deletion: {azureResources: Orphan}}")
			r.requireGone("workers")
			assert.Empty(t, r.writes())
		})
	}
}
