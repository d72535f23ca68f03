//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/capstan-provider/capstan/test/azuresim"
)

func TestAThrottledSubscriptionHoldsUpNoOther(t *testing.T) {
	const moreThanTheWorkers = 12
	throttled := newWorld(t, "throttled")
	other := sandbox.World(t, "unthrottled")
	throttled.Fault(azuresim.Fault{Effect: azuresim.Reject, Status: http.StatusTooManyRequests, Code: "SubscriptionRequestsThrottled", RetryAfterSeconds: 3600})
	one, fleet := bareInfrastructure(throttled, "aks"), throttled.Parse("")
	for i := range moreThanTheWorkers {
		name := fmt.Sprint("waiting-", i)
		fleet = fleet.Plus(one.Edit("", "", "metadata: {name: "+name+"}").Edit("Cluster", "", "spec: {infrastructureRef: {name: "+name+"}}"))
	}

	// A restart rightly forgets how long Azure asked for.
	throttled.HoldRestarts(func() {
		throttled.Apply(fleet)
		for _, cluster := range fleet.Only("CapstanCluster", "").Objects {
			throttled.WaitCondition("CapstanCluster", cluster.GetName(), "Ready", "Unknown AzureThrottled")
		}
		since := throttled.Mark()
		other.Apply(bareInfrastructure(other, "aks"))
		other.WaitReady("CapstanCluster", "")
		require.Empty(t, throttled.Requests("", "").After(since).Lines(), "calls before Retry-After had passed")
	})
}
