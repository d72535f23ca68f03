package aksmachinepool

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
)

// With three workers the rig's cluster uses 16 vCPUs, all of one family.
func TestAReplacementThatLacksQuotaSaysWhatFits(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		quota azuresim.Behaviour
		size  string
		says  []string
	}{
		"the region's": {azuresim.Behaviour{CoreQuota: 25}, newSize, []string{
			`The quota "Total Regional vCPUs" in eastus is 3 vCPUs short: the replacement needs 12 more, and 9 of 25 are left`, "maxSurge that fits is 2",
		}},
		"the family's, with larger nodes": {azuresim.Behaviour{FamilyCoreQuota: 33}, "Standard_D8s_v5", []string{
			`"standardDSv5Family vCPUs" in eastus is 7 vCPUs short`, "maxSurge that fits is 1",
		}},
		"another family's, which the old nodes do not free": {azuresim.Behaviour{FamilyCoreQuota: 16}, "Standard_E8s_v5", []string{
			`"standardESv5Family vCPUs" in eastus is 8 vCPUs short`, "No spec.replacement.maxSurge fits",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			r := runningRig(t, 3, "")
			r.sim.SetBehaviour(azuretest.SubscriptionID, c.quota)
			r.resize("workers", c.size)
			r.until("workers", infrav1.ReadyCondition, append(c.says, "False AzureRefused", "ErrCode_InsufficientVCPUQuota")...)
			said := r.says("workers", infrav1.ReadyCondition)
			r.passes(3)
			assert.Equal(t, said, r.says("workers", infrav1.ReadyCondition), "the advice lasts through the back-off")
			assert.Len(t, r.nodesOf("workers"), 3)
		})
	}
}

func TestAReplacementThatRunsOutOfQuotaHalfwayEndsWithTheSurgeThatFits(t *testing.T) {
	r := runningRig(t, 4, "replacement: {maxSurge: 2}")
	// The cluster uses 20 vCPUs. The first batch brings that to 36, and the second would to 44.
	r.sim.SetBehaviour(azuretest.SubscriptionID, azuresim.Behaviour{CoreQuota: 40})
	r.resize("workers", "Standard_D8s_v5")
	r.until("workers", infrav1.ReadyCondition, "4 vCPUs short: the replacement needs 16 more, and 12 of 40 are left", "maxSurge that fits is 1")
	r.edit("workers", "{"+oneAtATime+"}")
	r.replaceByOnes("workers", 4, "Standard_D8s_v5")
}

func TestQuotaThatCannotBeReadStillGivesAHint(t *testing.T) {
	r := runningRig(t, 2, "")
	r.fault(azuresim.Fault{Method: "GET", Path: "/usages", Effect: azuresim.Reject, Status: http.StatusForbidden, Code: "AuthorizationFailed"})
	r.fault(azuresim.Fault{Method: "PUT", Path: "/agentPools/", Effect: azuresim.FailOperation, Code: "QuotaExceeded"})
	r.resize("workers", newSize)
	r.until("workers", infrav1.ReadyCondition, "False AgentPoolFailed", "QuotaExceeded", "A lower spec.replacement.maxSurge needs less quota")
}
