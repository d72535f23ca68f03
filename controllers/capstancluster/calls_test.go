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
	r.sim.SetBehaviour(subscriptionID, azuresim.Behaviour{PageSize: 50})
	r.requests(false)
	for range 6 {
		r.clock.Step(10 * time.Minute)
		r.settle()
	}

	// Another cluster's scan finds all that it needs.
	acct, err := r.Accounts.Of(t.Context(), r.object(), key.Name)
	require.NoError(t, err)
	vms, err := compute.For(acct.Session)
	require.NoError(t, err)
	_, err = vms.OwnedSince(t.Context(), "other", "team/other", r.clock.Now().Truncate(time.Hour))
	require.NoError(t, err)

	counts := map[string]int{}
	for _, call := range r.requests(false) {
		counts[path.Base(call)]++
	}
	assert.Equal(t, map[string]int{
		"resourcegroups": 6, "virtualnetworks": 6, "networksecuritygroups": 6, "natgateways": 6, "publicipaddresses": 6, "loadbalancers": 6,
		"virtualmachines": 1, "resources": 2,
	}, counts)
}

func TestTheScanFallsBackToTheGroupsOwnLists(t *testing.T) {
	r := withLeftovers(t)
	r.fault(azuresim.Fault{Method: http.MethodGet, Path: subscriptionID + "/resources$", Effect: azuresim.Reject, Status: http.StatusForbidden})
	r.later()
	assert.Equal(t, lostVM, r.leftovers())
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
