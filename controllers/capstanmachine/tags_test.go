package capstanmachine

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/controller"
	"github.com/capstan-provider/capstan/test/azuresim"
)

const tagsPath = "/providers/Microsoft.Resources/tags/default"

// taggedRig has a running VM of a set, with a data disk.
func taggedRig(t *testing.T, behaviour azuresim.Behaviour) *rig {
	r := newRig(t)
	r.behave(behaviour)
	r.scope.set = &infrav1.CapstanMachineSet{}
	r.scope.account.CapstanCluster.Spec.Tags = infrav1.Tags{"env": "test", "old": "x"}
	r.scope.Object.Spec.Tags = infrav1.Tags{"team": "a"}
	r.scope.Object.Spec.DataDisks = []infrav1.MachineDataDisk{{Name: "data", SizeGiB: 8}}
	r.step()
	require.Equal(t, infrav1.ReadyReason, r.step())
	require.NoError(t, r.Client.Create(t.Context(), r.scope.Object))
	return r
}

// rest runs a pass over the stored machine, and returns how many writes Azure got.
func (r *rig) rest() int {
	before, cluster := r.writes(), r.scope.Cluster
	_, _ = controller.Run(r.t.Context(), r.Frame, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(r.scope.Object)}, &infrav1.CapstanMachine{},
		func(ctx context.Context, frame *controller.Scope[*infrav1.CapstanMachine]) (ctrl.Result, error) {
			frame.Cluster, r.scope.Scope = cluster, frame
			vm, _, err := r.scope.compute.VM(ctx, "prod", "vm", azure.Fresh)
			require.NoError(r.t, err)
			return r.report(ctx, r.scope, vm)
		})
	return r.writes() - before
}

// tagsOf leaves out Capstan's own.
func (r *rig) tagsOf(id string) map[string]string {
	_, answer, err := r.sim.Admin(r.t.Context(), http.MethodGet, id, "")
	require.NoError(r.t, err)
	var resource struct{ Tags map[string]string }
	require.NoError(r.t, json.Unmarshal(answer, &resource))
	maps.DeleteFunc(resource.Tags, func(key, _ string) bool { return strings.HasPrefix(key, azure.ReservedTagPrefix) })
	return resource.Tags
}

func TestTagsChangeInPlace(t *testing.T) {
	r := taggedRig(t, azuresim.Behaviour{})
	ids := r.scope.taggedIDs()
	require.Len(t, ids, 4)
	for _, id := range ids {
		r.admin(http.MethodPatch, id+tagsPath, `{"operation": "Merge", "properties": {"tags": {"policy": "theirs"}}}`)
	}
	assert.Zero(t, r.rest())

	r.scope.account.CapstanCluster.Spec.Tags = infrav1.Tags{"env": "prod"}
	r.scope.set.Spec.Tags = infrav1.Tags{"team": "b", "empty": ""}
	assert.Equal(t, 8, r.rest())
	for _, id := range ids {
		assert.Equal(t, map[string]string{"env": "prod", "team": "b", "empty": "", "policy": "theirs"}, r.tagsOf(id), id)
	}
	r.restart()
	assert.Zero(t, r.rest())
	assert.True(t, conditions.IsTrue(r.scope.Object, infrav1.MachineMatchesSpecCondition))

	r.scope.set.Spec.Tags = nil
	r.rest()
	assert.Equal(t, map[string]string{"env": "prod", "team": "a", "policy": "theirs"}, r.tagsOf(ids[0]))
}

func TestATagThatAzureDoesNotKeepIsSentOnce(t *testing.T) {
	r := taggedRig(t, azuresim.Behaviour{})
	r.scope.set.Spec.Tags = infrav1.Tags{"team": "b"}
	r.rest()
	r.admin(http.MethodPatch, r.scope.taggedIDs()[0]+tagsPath, `{"operation": "Merge", "properties": {"tags": {"team": "policy"}}}`)
	assert.Zero(t, r.rest())
	assert.Equal(t, `tag team is "policy" in Azure and "b" in the spec`, conditions.GetMessage(r.scope.Object, infrav1.MachineMatchesSpecCondition))
}

func TestAnInterruptedChangeOfTagsLeavesNoKeyBehind(t *testing.T) {
	r := taggedRig(t, azuresim.Behaviour{})
	_, err := r.sim.AddFault(azuresim.Fault{Method: http.MethodPatch, Path: "/disks/", Effect: "reject", Status: 403, Code: "RequestDisallowedByPolicy"})
	require.NoError(t, err)
	r.scope.set.Spec.Tags = infrav1.Tags{"first": "1"}
	r.rest()
	assert.True(t, conditions.IsTrue(r.scope.Object, infrav1.ReadyCondition))
	assert.Contains(t, conditions.GetMessage(r.scope.Object, infrav1.MachineMatchesSpecCondition), "RequestDisallowedByPolicy")

	r.sim.ClearFaults("")
	r.restart()
	r.scope.set.Spec.Tags = infrav1.Tags{"second": "2"}
	r.rest()
	for _, id := range r.scope.taggedIDs() {
		assert.Equal(t, map[string]string{"env": "test", "old": "x", "team": "a", "second": "2"}, r.tagsOf(id), id)
	}
}

func TestADiskWithoutTheOwnerTagIsNotTagged(t *testing.T) {
	r := taggedRig(t, azuresim.Behaviour{UntaggedDisks: true})
	r.scope.set.Spec.Tags = infrav1.Tags{"team": "b"}
	assert.Equal(t, 2, r.rest())
	assert.Zero(t, r.rest())
}

func TestAVMOfAnEarlierReleaseIsTaggedOnlyAtTheNextChange(t *testing.T) {
	r := taggedRig(t, azuresim.Behaviour{})
	delete(r.scope.Object.Annotations, tagsAnnotation)
	require.NoError(t, r.Client.Update(t.Context(), r.scope.Object))
	r.scope.account.CapstanCluster.Spec.Tags["env"] = "changed before the upgrade"
	assert.Zero(t, r.rest())

	r.scope.account.CapstanCluster.Spec.Tags = infrav1.Tags{"env": "prod"}
	r.rest()
	assert.Equal(t, map[string]string{"env": "prod", "team": "a"}, r.tagsOf(r.scope.taggedIDs()[0]))
}
