package azuresim

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	testSubscription = "11111111-aaaa-1111-1111-111111111111"
	testTenant       = "22222222-2222-2222-2222-222222222222"
	testClient       = "33333333-3333-3333-3333-333333333333"

	subscriptionID = "/subscriptions/" + testSubscription
	groupID        = subscriptionID + "/resourceGroups/rg"
	inRegion       = `{"location": "westeurope"}`
)

func idOf(typeName, name string) string { return groupID + "/providers/" + typeName + "/" + name }

// world is a simulator with one resource group, and a manager that has a token.
type world struct {
	*Simulator
	t      *testing.T
	token  string
	guests *recordingGuests
}

type answer struct {
	status int
	header http.Header
	body   document
	raw    []byte
}

func (a answer) code() string { return a.body.text("code") + a.body.text("error.code") }

func newWorld(t *testing.T, options Options) *world {
	t.Helper()
	t.Parallel()
	w := &world{t: t, guests: &recordingGuests{running: map[string]Host{}, clusters: map[string]GuestCluster{}}}
	options.Guests = w.guests
	var err error
	w.Simulator, err = Start(options)
	require.NoError(t, err)
	t.Cleanup(w.Close)
	w.SetPrincipal(Principal{TenantID: testTenant, ClientID: testClient, Secret: "secret"})
	w.token = w.requestToken(w.URL, url.Values{"client_secret": {"secret"}}).body.text("access_token")
	status, _, err := w.Admin(t.Context(), http.MethodPut, groupID, inRegion)
	require.NoError(t, err)
	require.Equal(t, http.StatusCreated, status)
	return w
}

func (w *world) try(method, target, body string, header ...string) (answer, error) {
	if strings.HasPrefix(target, "/subscriptions") {
		separator := map[bool]string{true: "&", false: "?"}[strings.Contains(target, "?")]
		target += separator + "api-version=2025-02-01"
	}
	request, err := http.NewRequestWithContext(w.t.Context(), method, w.URL+strings.TrimPrefix(target, w.URL), strings.NewReader(body))
	if err != nil {
		return answer{}, err
	}
	request.Header.Set("Authorization", "Bearer "+w.token)
	for pair := range slices.Chunk(header, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := w.Client().Do(request)
	if err != nil {
		return answer{}, err
	}
	defer func() { _ = response.Body.Close() }()
	a := answer{status: response.StatusCode, header: response.Header}
	a.raw, err = io.ReadAll(response.Body)
	_ = json.Unmarshal(a.raw, &a.body)
	return a, err
}

func (w *world) send(method, target, body string, header ...string) answer {
	w.t.Helper()
	a, err := w.try(method, target, body, header...)
	require.NoError(w.t, err)
	return a
}

func (w *world) requestToken(resource string, form url.Values) answer {
	w.t.Helper()
	form.Set("grant_type", "client_credentials")
	form.Set("client_id", testClient)
	form.Set("scope", resource+"/.default openid offline_access profile")
	return w.send(http.MethodPost, "/"+testTenant+"/oauth2/v2.0/token", form.Encode(), "Content-Type", "application/x-www-form-urlencoded")
}

func (w *world) settle() {
	w.t.Helper()
	require.NoError(w.t, w.Settle(w.t.Context()))
}

// do sends a call that must be accepted, and lets its operation run.
func (w *world) do(method, target, body string) answer {
	w.t.Helper()
	a := w.send(method, target, body)
	require.Less(w.t, a.status, 300, "%s %s: %s", method, target, a.raw)
	w.settle()
	return a
}

func (w *world) put(id, body string) answer {
	w.t.Helper()
	return w.do(http.MethodPut, id, body)
}

func (w *world) get(target string) document {
	w.t.Helper()
	a := w.send(http.MethodGet, target, "")
	require.Equal(w.t, http.StatusOK, a.status, "GET %s: %s", target, a.raw)
	return a.body
}

// outcome polls the operation that a call started.
func (w *world) outcome(a answer) document {
	w.t.Helper()
	return w.get(a.header.Get("Azure-AsyncOperation"))
}

// refused expects a status and code, such as "409 ScopeLocked".
func (w *world) refused(want, method, target, body string, header ...string) answer {
	w.t.Helper()
	a := w.send(method, target, body, header...)
	require.Equal(w.t, want, fmt.Sprint(a.status, " ", a.code()), "%s %s %s: %s", method, target, body, a.raw)
	return a
}

func (w *world) fault(fault Fault) (release func()) {
	w.t.Helper()
	armed, err := w.AddFault(fault)
	require.NoError(w.t, err)
	return func() {
		w.ClearFaults(armed.ID)
		w.settle()
	}
}

func (w *world) behave(behaviour Behaviour) { w.SetBehaviour(testSubscription, behaviour) }

func (w *world) holds(id string) bool {
	return slices.ContainsFunc(w.ResourceIDs(), func(other string) bool { return strings.EqualFold(id, other) })
}

// merged lays JSON over a base. Objects merge, and all else is replaced.
func merged(base, overlay string) string {
	body := literal(overlay)
	body.fill(literal(base))
	encoded, _ := json.Marshal(body)
	return string(encoded)
}

func namesIn(list []document) []string {
	names := []string{}
	for _, item := range list {
		names = append(names, item.text("name"))
	}
	return names
}

// recordingGuests remember what runs. Their drains are blocked by the pods in stuck.
type recordingGuests struct {
	InertGuests
	mu       sync.Mutex
	running  map[string]Host
	clusters map[string]GuestCluster
	drained  []string
	stuck    []string
}

func (g *recordingGuests) locked(do func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	do()
}

func (g *recordingGuests) RunCluster(ctx context.Context, cluster GuestCluster) (ClusterAccess, error) {
	g.locked(func() { g.clusters[key(cluster.ID)] = cluster })
	return g.InertGuests.RunCluster(ctx, cluster)
}

func (g *recordingGuests) StopCluster(id string)   { g.locked(func() { delete(g.clusters, key(id)) }) }
func (g *recordingGuests) DeleteCluster(id string) { g.StopCluster(id) }
func (g *recordingGuests) Boot(host Host)          { g.locked(func() { g.running[host.ID] = host }) }
func (g *recordingGuests) PowerOff(id string)      { g.locked(func() { delete(g.running, id) }) }
func (g *recordingGuests) Remove(id string)        { g.PowerOff(id) }

func (g *recordingGuests) Drain(_ context.Context, _ string, nodes []string) (remaining []string, _ error) {
	g.locked(func() { g.drained, remaining = append(g.drained, nodes...), g.stuck })
	return remaining, nil
}

// hosts are those that run, in the order of their IDs.
func (g *recordingGuests) hosts() (hosts []Host) {
	g.locked(func() {
		for _, id := range slices.Sorted(maps.Keys(g.running)) {
			hosts = append(hosts, g.running[id])
		}
	})
	return hosts
}
