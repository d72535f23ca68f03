package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/capstan-provider/capstan/test/azuresim"
)

const someID = "5a4db0c5-0000-4000-8000-000000000001"

func simulatedGroup(t *testing.T, options azuresim.Options) (group, *azuresim.Simulator) {
	t.Helper()
	sim, err := azuresim.Start(options)
	require.NoError(t, err)
	t.Cleanup(sim.Close)
	sim.SetPrincipal(azuresim.Principal{TenantID: someID, ClientID: someID, Secret: "hunter2"})
	g := group{name: "capstan-test-abc", settings: settings{
		tenant: someID, clientID: someID, secret: "hunter2", subscription: someID, location: "westeurope", size: "Standard_D2s_v5",
		resourceManager: sim.URL, authority: sim.URL, ca: sim.CAPEM, poll: 5 * time.Millisecond,
	}}
	g.client, err = newClient(g.settings)
	require.NoError(t, err)
	g.aksVersion, err = g.defaultAKSVersion(t.Context())
	require.NoError(t, err)
	require.NoError(t, g.create(t.Context()))
	return g, sim
}

// askAll puts every question to a simulator in which one of them, or none, has its other answer.
func askAll(t *testing.T, flipped string) *report {
	var sim *azuresim.Simulator
	g, sim := simulatedGroup(t, azuresim.Options{OperationTime: time.Millisecond, Intercept: func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(w, r)
		if r.Method == http.MethodDelete {
			sim.ClearFaults("slow")
		}
	}})
	var behaviour azuresim.Behaviour
	require.NoError(t, json.Unmarshal(fmt.Appendf(nil, `{%q: true}`, flipped), &behaviour))
	sim.SetBehaviour(someID, behaviour)
	fault := func(fault azuresim.Fault) {
		fault.Method, fault.Path, fault.Times = http.MethodPut, "/agentPools/asked", 1
		_, err := sim.AddFault(fault)
		require.NoError(t, err)
	}
	if flipped == "node label" {
		fault(azuresim.Fault{Effect: azuresim.Reject, Status: http.StatusBadRequest, Code: "InvalidNodeLabelKey"})
	}
	found := &report{}
	for _, s := range []subject{aksSubject, vmSubject} {
		g.ask(t.Context(), s, func(a answer) {
			found.answers = append(found.answers, a)
			// The next question needs an operation that lasts until its DELETE, as one does in Azure.
			if a.name == "ignoreAutoscaledCount" {
				fault(azuresim.Fault{ID: "slow", Effect: azuresim.Hold})
			}
		})
	}
	require.NoError(t, g.remove(t.Context()))
	require.Empty(t, sim.ResourceIDs())
	return found
}

func TestEachSwitchChangesItsOwnAnswerAlone(t *testing.T) {
	names := []string{"none"}
	for _, q := range append(aksSubject.questions, vmSubject.questions...) {
		names = append(names, q.name)
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, a := range askAll(t, name).answers {
				require.NoError(t, a.err, a.name)
				require.Equal(t, a.name == name, a.differs(), a.name)
			}
		})
	}
}

func TestAQuestionThatAzureRefusesIsReportedWithoutItsMessage(t *testing.T) {
	g, sim := simulatedGroup(t, azuresim.Options{OperationTime: time.Millisecond})
	_, err := sim.AddFault(azuresim.Fault{
		Method: http.MethodPut, Path: "/virtualMachines/", Effect: azuresim.Reject, Status: http.StatusConflict, Code: "QuotaExceeded", Message: "Ask for more in " + someID,
	})
	require.NoError(t, err)
	found := &report{}
	g.ask(t.Context(), vmSubject, func(a answer) { found.answers = append(found.answers, a) })

	require.False(t, found.complete())
	require.Equal(t, len(vmSubject.questions), strings.Count(found.String(), "Not answered: Azure answered 409 QuotaExceeded."))
	require.NotContains(t, found.String(), someID)
}

func TestAGroupThatCannotBeRemovedIsNamedWithItsCommand(t *testing.T) {
	g, sim := simulatedGroup(t, azuresim.Options{})
	require.ErrorContains(t, g.checkUnused(t.Context()), "exists already")
	_, err := sim.AddFault(azuresim.Fault{Method: http.MethodDelete, Effect: azuresim.Reject, Status: http.StatusForbidden, Times: 1})
	require.NoError(t, err)
	require.ErrorContains(t, g.remove(t.Context()), "az group delete --subscription "+someID+" --name "+g.name)

	_, err = sim.AddFault(azuresim.Fault{Method: http.MethodDelete, Effect: azuresim.FailOperation, Status: http.StatusConflict, Times: 2})
	require.NoError(t, err)
	require.NoError(t, g.remove(t.Context()))
	require.Empty(t, sim.ResourceIDs())
}
