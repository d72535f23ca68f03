package azure_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
	"github.com/stretchr/testify/require"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
)

func TestEarlyPollsGiveWayWhenReadsAreScarce(t *testing.T) {
	const interval = 10 * time.Millisecond
	for name, test := range map[string]struct {
		otherReads, age, polls int
		urgent                 bool
	}{
		"early, with reads to spare":    {age: 4, polls: 1},
		"early, with half of them left": {otherReads: 5, age: 4},
		"early but urgent":              {otherReads: 5, age: 4, urgent: true, polls: 1},
		"no longer early":               {otherReads: 5, age: 5, polls: 1},
	} {
		t.Run(name, func(t *testing.T) {
			simulator, _ := azuretest.Start(t, azuresim.Options{OperationTime: time.Hour})
			clock := clocktesting.NewFakePassiveClock(time.Now())
			// The factor leaves a bucket of ten reads.
			session := azuretest.Connect(t, simulator, azure.Settings{PollInterval: interval, RateFactor: 0.04, Clock: clock})
			client, ctx := groups(t, session), t.Context()
			_, err := client.CreateOrUpdate(ctx, "g", armresources.ResourceGroup{Location: new("westeurope")}, nil)
			require.NoError(t, err)
			_, err = client.BeginDelete(ctx, "g", nil)
			require.NoError(t, err)
			for range test.otherReads {
				_, err = client.Get(ctx, "g", nil)
				require.NoError(t, err)
			}

			clock.SetTime(clock.Now().Add(time.Duration(test.age) * interval))
			if test.urgent {
				ctx = azure.Urgent(ctx)
			}
			require.True(t, session.Operation(ctx, azure.GroupID(azuretest.SubscriptionID, "g")).Running)
			require.Len(t, simulator.Requests(azuresim.Filter{Method: http.MethodGet}), test.otherReads+test.polls)
		})
	}
}
