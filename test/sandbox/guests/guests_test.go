package guests

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/sandbox/pki"
)

const vmID = "/subscriptions/AB/resourcegroups/Prod/providers/Microsoft.Compute/virtualMachines/Vm-1"

func newGuests(t *testing.T) *Guests {
	t.Helper()
	g, err := New(Options{Dir: t.TempDir(), EtcdURL: "http://127.0.0.1:1"})
	require.NoError(t, err)
	t.Cleanup(g.Close)
	return g
}

func post(g *Guests, path, body string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	g.Handlers()["POST "+path].ServeHTTP(response, httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)))
	return response
}

// addStandInCluster puts a plain web server where a cluster's API server would be.
func addStandInCluster(t *testing.T, g *Guests, id, endpoint string, frontend azuresim.Frontend) (*cluster, *httptest.Server) {
	t.Helper()
	backend := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, id) }))
	t.Cleanup(backend.Close)
	ca, err := pki.NewCA("test")
	require.NoError(t, err)
	g.mu.Lock()
	defer g.mu.Unlock()
	c, err := g.addCluster(clusterSpec{id: id, ca: ca})
	require.NoError(t, err)
	c.endpoint, c.door = endpoint, newDoor(backend.Listener.Addr().String())
	c.kubeadm = &kubeadmCluster{controlPlane: map[string]*host{
		"first": {running: true, Host: azuresim.Host{Frontends: []azuresim.Frontend{frontend}}},
	}}
	c.rebalance()
	return c, backend
}

func TestTheProxyTunnelsOnlyToSimulatedClusters(t *testing.T) {
	g := newGuests(t)
	frontend := azuresim.Frontend{Address: "127.77.0.4", Port: freePort(t)}
	_, backend := addStandInCluster(t, g, vmID, "api.capstan.test:6443", frontend)
	proxy, err := url.Parse(g.ProxyURL())
	require.NoError(t, err)
	trusting, ok := backend.Client().Transport.(*http.Transport)
	require.True(t, ok)
	transport := trusting.Clone()
	transport.Proxy, transport.TLSClientConfig.ServerName = http.ProxyURL(proxy), "example.com"
	t.Cleanup(transport.CloseIdleConnections)
	get := func(address string) error {
		response, err := (&http.Client{Transport: transport}).Get("https://" + address)
		if err == nil {
			_, _ = io.Copy(io.Discard, response.Body)
			return response.Body.Close()
		}
		return err
	}

	require.NoError(t, get("API.capstan.test:6443"))
	require.NoError(t, get(g.cluster(vmID).kubeadm.frontends[0]))
	require.ErrorContains(t, get(backend.Listener.Addr().String()), "Forbidden")

	require.Equal(t, http.StatusOK, post(g, "/sim/clusters", `{"cluster": "prod", "reachable": false}`).Code)
	require.Error(t, get("API.capstan.test:6443"), "an established connection must end too")
	require.Equal(t, http.StatusOK, post(g, "/sim/clusters", `{"cluster": "PROD", "reachable": true}`).Code)
	require.NoError(t, get("api.capstan.test:6443"))

	addStandInCluster(t, g, vmID+"-twin", "api.capstan.test:6443", azuresim.Frontend{Address: "127.77.0.5", Port: frontend.Port})
	transport.CloseIdleConnections()
	require.ErrorContains(t, get("api.capstan.test:6443"), "Conflict")
}

func freePort(t *testing.T) int {
	t.Helper()
	listener, err := listenOnLoopback()
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return int(netip.MustParseAddrPort(listener.Addr().String()).Port())
}

func TestABootRuleHoldsOnlyTheHostsThatItNames(t *testing.T) {
	g := newGuests(t)
	require.Equal(t, http.StatusOK, post(g, "/sim/boot-rules", `{"cluster": "prod", "name": "^bad-", "effect": "never-join"}`).Code)
	isHeld := func(group, name string) bool {
		id := "/subscriptions/a/resourceGroups/" + group + "/providers/Microsoft.Compute/virtualMachines/" + name
		g.Boot(azuresim.Host{ID: id, ComputerName: name})
		return strings.Contains(g.SerialLog(id), "boot rule")
	}
	require.True(t, isHeld("prod", "bad-1"))
	require.False(t, isHeld("prod", "good-1"))
	require.False(t, isHeld("dev", "bad-1"))
	require.Equal(t, http.StatusOK, post(g, "/sim/boot-rules", `{"cluster": "prod", "name": "^bad-", "effect": "none"}`).Code)
	require.False(t, isHeld("prod", "bad-2"))
}

func TestControlsNameWhatIsWrongWithARequest(t *testing.T) {
	g := newGuests(t)
	for _, tc := range []struct {
		path, body string
		status     int
		cause      string
	}{
		{"/sim/nodes", `{"providerID": "azure:///x"}`, http.StatusBadRequest, "ready must be"},
		{"/sim/nodes", `{"providerID": "azure:///x", "ready": true}`, http.StatusNotFound, "azure:///x"},
		{"/sim/nodes", `{"healthy": true}`, http.StatusBadRequest, "healthy"},
		{"/sim/clusters", `{"cluster": "prod", "reachable": true}`, http.StatusNotFound, "prod"},
		{"/sim/boot-rules", `{"name": "(", "effect": "never-join"}`, http.StatusBadRequest, "regular expression"},
		{"/sim/boot-rules", `{"effect": "explode"}`, http.StatusBadRequest, "join-unready"},
		{"/sim/add-ons", `{"cluster": "prod", "addOn": "dns"}`, http.StatusBadRequest, "cloud-provider or cni"},
		{"/sim/add-ons", `{"cluster": "prod", "addOn": "cni"}`, http.StatusNotFound, "prod"},
	} {
		response := post(g, tc.path, tc.body)
		require.Equal(t, tc.status, response.Code, tc.body)
		require.Contains(t, response.Body.String(), tc.cause)
	}
}

func TestAProviderIDHasItsSubscriptionAndGroupInLowerCase(t *testing.T) {
	require.Equal(t, "azure:///subscriptions/ab/resourceGroups/prod/providers/Microsoft.Compute/virtualMachines/Vm-1", providerID(vmID))
}

func TestAKubeletLeavesOthersLabelsAndTaintsAlone(t *testing.T) {
	before := node{health: ready, labels: map[string]string{"old": "1"}, taints: parseTaints([]string{"startup:NoSchedule"})}
	after := node{health: unready, labels: map[string]string{"new": "1"}, taints: before.taints}
	object := &corev1.Node{}
	object.Labels = map[string]string{"old": "1", "theirs": "1"}
	object.Spec.Taints = parseTaints([]string{"theirs:NoSchedule"})

	applyChanges(object, before, after)
	require.Equal(t, map[string]string{"new": "1", "theirs": "1"}, object.Labels)
	require.Equal(t, parseTaints([]string{
		"theirs:NoSchedule", "node.kubernetes.io/not-ready:NoSchedule", "node.kubernetes.io/not-ready:NoExecute",
	}), object.Spec.Taints)
}

func TestAReimagedHostGetsANewNodeHoweverSoonItIsBack(t *testing.T) {
	api := fake.NewClientset(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "host"}, Spec: corev1.NodeSpec{Unschedulable: true}})
	k, running := newKubelets(api, logr.Discard()), node{health: ready, boot: 1}
	k.retire("host")
	k.set("host", running)

	require.NoError(t, k.syncNode(t.Context(), "host", running, k.wanted["host"]))
	registered, err := api.CoreV1().Nodes().Get(t.Context(), "host", metav1.GetOptions{})
	require.NoError(t, err)
	require.False(t, registered.Spec.Unschedulable)
}
