package akscontrolplane

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
)

func (r *meddledRig) passes(count int) {
	for range count {
		r.pass()
	}
}

func TestARefusedChangeOfAClusterHoldsBackNoOther(t *testing.T) {
	const tier, tag, version, ranges = `"tier":"Standard"`, `"team":"search"`, `"kubernetesVersion":"1.34.3"`, "192.0.2.0/24"
	for name, test := range map[string]struct {
		before, edit, refused string
		arrive, wait          []string
	}{
		"a setting":                  {"{}", "{tier: Standard, tags: {team: search}, apiServer: {authorizedIPRanges: [192.0.2.0/24]}, version: v1.34.3}", tier, []string{tag, ranges, version}, nil},
		"the version":                {"{}", "{tier: Standard, version: v1.34.3}", version, []string{tier}, nil},
		"a cleared field":            {"{tier: Standard}", "{tier: null, tags: {team: search}}", `"tier":"Free"`, []string{tag}, nil},
		"a patched field":            {"{}", "{tier: Standard, patch: {properties: {storageProfile: {blobCSIDriver: {enabled: true}}}}}", `"blobCSIDriver":{"enabled":true}`, []string{tier}, nil},
		"what another setting needs": {"{}", "{tier: Premium, supportPlan: AKSLongTermSupport, tags: {team: search}}", `"tier":"Premium"`, []string{tag}, []string{"AKSLongTermSupport"}},
		"half of a change of sign-in": {
			"{entraID: {adminGroupIDs: [11111111-1111-1111-1111-111111111111]}}",
			"{entraID: {adminGroupIDs: [22222222-2222-2222-2222-222222222222], disableLocalAccounts: true}, tags: {team: search}}",
			"22222222-", []string{tag}, []string{`"disableLocalAccounts":true`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := runningMeddledRig(t, test.before)
			r.Refuse(test.refused)
			r.edit(test.edit)
			r.passes(25)
			r.until("False AzureRefused", "RequestDisallowedByPolicy")
			for _, text := range test.arrive {
				assert.Contains(t, r.inAzure(), text)
			}
			for _, text := range test.wait {
				assert.NotContains(t, r.inAzure(), text)
			}
			assert.Equal(t, len(test.arrive), r.writes())
			assert.Nil(t, conditions.Get(r.object(), infrav1.AzureDiffersCondition), "what was not sent is not taken for unkept")

			r.Refusals()
			r.passes(10)
			assert.LessOrEqual(t, r.Refusals(), 2, "each write backs off")
			assert.Equal(t, 1, strings.Count(r.events(), "Warning AzureRefused"))

			r.Refuse()
			r.clock.Step(r.SyncPeriod)
			r.requireSettled(1, "")
			assert.Contains(t, r.inAzure(), test.refused)
			assert.Contains(t, r.events(), "Normal Resolved AzureRefused")
		})
	}
}

func TestARefusedStopHoldsBackNoSetting(t *testing.T) {
	r := runningMeddledRig(t, "{}")
	r.fault(azuresim.Fault{Method: http.MethodPost, Path: "/stop$", Effect: azuresim.Reject, Status: http.StatusBadRequest, Code: "BadRequest"})
	r.edit("{powerState: Stopped, tier: Standard}")
	r.passes(25)
	r.until("False AzureRefused", "stopping managed cluster")
	assert.Contains(t, r.inAzure(), `"tier":"Standard"`)
	assert.Less(t, len(r.sim.Requests(azuresim.Filter{Method: http.MethodPost, Writes: true})), 10, "the stop backs off")
}

func TestARefusedWindowHoldsBackNoOther(t *testing.T) {
	r := runningMeddledRig(t, "{}")
	r.Refuse("01:00")
	r.edit(`{maintenanceWindows: [{for: ClusterUpgrades, frequency: Daily, startTime: "01:00", durationHours: 4},
  {for: NodeOSUpgrades, frequency: Daily, startTime: "02:00", durationHours: 4}]}`)
	r.until("False AzureRefused", "ClusterUpgrades")
	assert.Contains(t, r.lastPut(), "02:00")
}
