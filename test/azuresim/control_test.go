package azuresim

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func (w *world) logged(query string) (requests []Request) {
	w.t.Helper()
	a := w.send(http.MethodGet, "/sim/requests?"+query, "")
	require.NoError(w.t, json.Unmarshal(a.raw, &requests), "%s", a.raw)
	return requests
}

func TestRequestLog(t *testing.T) {
	intercepted := make(chan string, 10)
	w := newWorld(t, Options{Intercept: func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		intercepted <- r.Method
		next.ServeHTTP(w, r)
	}})
	w.put(setID, alignedSet)
	w.refused("404 ResourceNotFound", http.MethodGet, vmID, "")
	w.refused("404 ResourceNotFound", http.MethodPost, clusterID+"/listClusterUserCredential", "")

	all := w.logged("")
	require.Len(t, all, 4)
	require.Equal(t, "admin", all[0].Caller)
	require.Equal(t, setID+"?api-version=2025-02-01", all[1].URL)
	require.JSONEq(t, alignedSet, string(all[1].Body))
	require.Equal(t, "ResourceNotFound", all[2].Code)
	for query, want := range map[string][]Request{
		"after=2": all[2:], "last=1": all[3:], "method=get|post": all[2:], "path=SETS/set$": all[1:2], "caller=manager&writes=true": all[1:2],
	} {
		require.Equal(t, want, w.logged(query), query)
	}
	require.Len(t, intercepted, len(all))
	require.JSONEq(t, `["`+setID+`"]`, string(w.do(http.MethodGet, "/sim/resources?path=compute", "").raw))
}

func TestRejectCountsAndSparesTheAdmin(t *testing.T) {
	w := newWorld(t, Options{})
	w.do(http.MethodPost, "/sim/faults", `{"method": "PUT", "path": "/set$", "effect": "reject", "skip": 1, "times": 2, "status": 429, "code": "Slow"}`)
	w.put(setID, alignedSet)
	status, _, err := w.Admin(t.Context(), http.MethodPut, setID, alignedSet)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, status)
	for range 2 {
		require.Equal(t, "1", w.refused("429 Slow", http.MethodPut, setID, merged(alignedSet, `{"tags": {"a": "1"}}`)).header.Get("Retry-After"))
	}
	require.False(t, w.get(setID).has("tags"))
	w.put(setID, alignedSet)
	require.Equal(t, 2, w.Faults()[0].Hits)
}

func TestLostResponseIsApplied(t *testing.T) {
	w := newWorld(t, Options{})
	w.fault(Fault{Method: "PUT", Effect: LoseResponse, Times: 1})
	_, err := w.try(http.MethodPut, setID, alignedSet)
	require.Error(t, err)
	require.True(t, w.holds(setID))
}

func TestHoldsAreReleasedByTheirID(t *testing.T) {
	w := newWorld(t, Options{})
	w.fault(Fault{ID: "operation", Path: "vnet$", Method: "PUT", Effect: Hold, Times: 1})
	w.fault(Fault{ID: "call", Path: "set$", Effect: Hold})
	held := w.put(vnetID, baseVNet)
	answered := make(chan int)
	go func() {
		a, _ := w.try(http.MethodPut, setID, alignedSet)
		answered <- a.status
	}()
	require.Eventually(t, func() bool { return w.Faults()[1].Hits == 1 }, time.Minute, time.Millisecond)
	require.Zero(t, w.logged("last=1")[0].Status)
	require.False(t, w.holds(setID))

	w.do(http.MethodDelete, "/sim/faults?id=call", "")
	require.Equal(t, http.StatusOK, <-answered)
	require.Equal(t, "InProgress", w.outcome(held).text("status"))
	w.do(http.MethodDelete, "/sim/faults", "")
	require.Equal(t, "Succeeded", w.outcome(held).text("status"))
}

func TestControlEndpointsNameWhatIsWrong(t *testing.T) {
	w := newWorld(t, Options{})
	for _, bad := range []struct{ method, target, body, cause string }{
		{http.MethodPost, "/sim/faults", `{"effect": "explode"}`, "explode"},
		{http.MethodPost, "/sim/faults", `{"effect": "hold", "path": "("}`, "regular expression"},
		{http.MethodPost, "/sim/faults", `{"effect": "reject", "status": 200}`, "400 to 599"},
		{http.MethodPost, "/sim/behaviour?subscription=s", `{"lateCascades": true}`, "lateCascades"},
		{http.MethodPost, "/sim/behaviour", `{}`, "subscription"},
		{http.MethodPost, "/sim/principals", `{}`, "clientID"},
		{http.MethodPost, "/sim/actions", `{"action": "autoscale", "id": "nothing"}`, "needs an agent pool"},
		{http.MethodGet, "/sim/requests?since=1", "", "since"},
	} {
		a := w.send(bad.method, bad.target, bad.body)
		require.Equal(t, http.StatusBadRequest, a.status, bad.target)
		require.Contains(t, a.body.text("error"), bad.cause)
	}
}
