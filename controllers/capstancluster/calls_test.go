package capstancluster

import (
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure/compute"
	"github.com/capstan-provider/capstan/test/azuresim"
)

func TestANewResourceGroupCostsFourReads(t *testing.T) {
	r := newRig(t, aksSpec())
	r.requireReady()
	assert.Len(t, slices.DeleteFunc(r.requests(false), func(call string) bool { return strings.HasPrefix(call, "PUT") }), 4)
}

func TestAnHourAtRestCostsSixListsOfEachTypeAndOneScan(t *testing.T) {
	r := newRig(t, publicSpec())
	r.requireReady()
	require.NoError(t, r.Client.Create(t.Context(), &infrav1.CapstanMachine{ObjectMeta: memberMeta("worker")}))
	r.putVM("worker")
	r.sim.SetBehaviour(subscriptionID, azuresim.Behaviour{PageSize: 50})
	r.requests(false)
	for range 6 {
		r.clock.Step(10 * time.Minute)
		r.settle()
	}

	// Another scan in that hour finds all that it needs.
	acct, err := r.Accounts.Of(t.Context(), r.object(), key.Name)
	require.NoError(t, err)
	vms, err := compute.For(acct.Session)
	require.NoError(t, err)
	_, err = vms.OwnedSince(t.Context(), acct.ResourceGroup, acct.OwnerTag, r.clock.Now().Truncate(time.Hour), sets.New("worker-nic"))
	require.NoError(t, err)

	counts := map[string]int{}
	for _, call := range r.requests(false) {
		counts[path.Base(call)]++
	}
	assert.Equal(t, map[string]int{
		"resourcegroups": 6, "virtualnetworks": 6, "networksecuritygroups": 6, "natgateways": 6, "publicipaddresses": 6, "loadbalancers": 6,
		"virtualmachines": 1, "resources": 1,
	}, counts)
}

func TestTheScanFallsBackToTheGroupsOwnLists(t *testing.T) {
	r := withLeftovers(t)
	r.fault(azuresim.Fault{Method: http.MethodGet, Path: subscriptionID + "/resources$", Effect: azuresim.Reject, Status: http.StatusForbidden})
	r.later()
	assert.Equal(t, lostVM, r.leftovers())
}

func TestALoneInterfaceIsALeftover(t *testing.T) {
	r := withLeftovers(t)
	r.putNIC("refused-nic", ownerTagJSON)
	r.putNIC("neighbours-nic", "")
	r.later()
	assert.Equal(t, slices.Concat(lostVM, []string{"networkinterfaces/refused-nic"}), r.leftovers())
}

func TestAPartOfAnotherNameIsNoLeftoverWhileItsVMHasAMachine(t *testing.T) {
	r := withLeftovers(t)
	r.putDisk("extra", ownerTagJSON)
	r.admin(http.MethodPatch, computeID+"/virtualMachines/worker",
		`{"properties": {"storageProfile": {"dataDisks": [{"lun": 5, "createOption": "Attach", "managedDisk": {"id": "`+computeID+`/disks/extra"}}]}}}`)
	r.later()
	assert.Equal(t, lostVM, r.leftovers())
}

func TestAGroupThatSomeoneHasJustMadeIsUsedAsItIs(t *testing.T) {
	r := newRig(t, aksSpec())
	// The first two reads find the group missing, and it appears while the third is refused.
	r.fault(azuresim.Fault{Method: http.MethodGet, Effect: azuresim.Reject, Status: http.StatusInternalServerError, Skip: 2, Times: 1})
	r.pass()
	require.Empty(t, r.writes())
	r.put(groupID, `{"location": "westeurope"}`)
	r.pass()
	assert.Equal(t, metav1.ConditionTrue, r.condition(infrav1.ReadyCondition).Status)
	assert.Empty(t, r.writes())
}
