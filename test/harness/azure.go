package harness

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/capstan-provider/capstan/test/azuresim"
)

var apiVersions = map[string]string{
	"microsoft.containerservice": "2026-01-01", "microsoft.compute": "2024-11-01", "microsoft.network": "2025-03-01",
	"privatednszones": "2024-06-01", "microsoft.authorization": "2020-05-01", "microsoft.managedidentity": "2023-01-31",
	"disks": "2024-03-02",
}

// GroupID is the ID of the cluster's resource group.
func (w *World) GroupID() string {
	return "/subscriptions/" + w.Subscription + "/resourceGroups/" + w.Name
}

// ID is the ID of a resource in the cluster's group, such as w.ID("Microsoft.Compute/virtualMachines", name).
func (w *World) ID(resourceType, name string) string {
	return w.GroupID() + "/providers/" + resourceType + "/" + name
}

// ManagedClusterID is the ID of the world's AKS cluster.
func (w *World) ManagedClusterID() string {
	return w.ID("Microsoft.ContainerService/managedClusters", w.Name)
}

// AgentPoolID is the ID of one of its agent pools.
func (w *World) AgentPoolID(name string) string { return w.ManagedClusterID() + "/agentPools/" + name }

func (w *World) send(method, path, body string) (int, []byte) {
	w.T.Helper()
	request, err := http.NewRequestWithContext(w.Ctx, method, w.ResourceManager+path, strings.NewReader(body))
	require.NoError(w.T, err)
	request.Header.Set("Authorization", "Bearer "+w.Env["SIM_TOKEN"])
	request.Header.Set("Content-Type", "application/json")
	response, err := w.HTTP.Do(request)
	require.NoError(w.T, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(w.T, err)
	return response.StatusCode, answer
}

// Sim calls one of the simulator's control endpoints, which must succeed, with a body of JSON.
func (w *World) Sim(method, path, body string) []byte {
	w.T.Helper()
	status, answer := w.send(method, path, w.Expand(body))
	require.Less(w.T, status, 300, "%s %s: %s", method, path, answer)
	return answer
}

// SimPost posts a value, such as an azuresim.Principal, to a control endpoint.
func SimPost[V any](w *World, path string, value V) {
	w.T.Helper()
	body, err := json.Marshal(value)
	require.NoError(w.T, err)
	w.Sim(http.MethodPost, path, string(body))
}

// WithAPIVersion adds an api-version to a path that has no query.
func WithAPIVersion(path string) string {
	if strings.Contains(path, "?") {
		return path
	}
	version := "2021-04-01"
	for segment := range strings.SplitSeq(strings.ToLower(path), "/") {
		if known := apiVersions[segment]; known != "" {
			version = known
		}
	}
	return path + "?api-version=" + version
}

// TryARM calls Resource Manager behind the manager's back. The path needs no api-version.
func (w *World) TryARM(method, path, body string) (status int, answer *unstructured.Unstructured) {
	w.T.Helper()
	status, raw := w.send(method, WithAPIVersion(path), w.Expand(body))
	answer = &unstructured.Unstructured{}
	if len(bytes.TrimSpace(raw)) > 0 {
		require.NoError(w.T, json.Unmarshal(raw, &answer.Object), string(raw))
	}
	return status, answer
}

// ARM is TryARM for a call that must succeed. It does not wait for an operation.
func (w *World) ARM(method, path, body string) *unstructured.Unstructured {
	w.T.Helper()
	status, answer := w.TryARM(method, path, body)
	require.Less(w.T, status, 300, "%s %s: %v", method, path, answer.Object)
	return answer
}

// Field reads one field of an Azure resource as text, such as w.Field(id, "properties", "count").
// It is empty if the resource or the field is missing.
func (w *World) Field(id string, path ...string) string {
	w.T.Helper()
	status, resource := w.TryARM(http.MethodGet, id, "")
	value, found, _ := unstructured.NestedFieldNoCopy(resource.Object, path...)
	if status != http.StatusOK || !found {
		return ""
	}
	return fmt.Sprint(value)
}

// WaitField waits until Field has a value.
func (w *World) WaitField(id, want string, path ...string) {
	w.T.Helper()
	w.Eventually(fmt.Sprintf("%s of %s to be %q", strings.Join(path, "."), id, want), func() error {
		if got := w.Field(id, path...); got != want {
			return fmt.Errorf("%q", got)
		}
		return nil
	})
}

// scoped limits a regular expression for paths to the world's subscription.
func (w *World) scoped(path string) string { return w.Subscription + ".*(" + path + ")" }

// Resources are the IDs of all that exists in the world's subscription.
func (w *World) Resources() []string { return w.ResourcesMatching("") }

// ResourcesMatching are those whose ID matches a regular expression, in any letter case.
func (w *World) ResourcesMatching(path string) []string {
	w.T.Helper()
	var ids []string
	require.NoError(w.T, json.Unmarshal(w.Sim(http.MethodGet, "/sim/resources?"+url.Values{"path": {w.scoped(path)}}.Encode(), ""), &ids))
	return ids
}

// Requests are ARM calls, oldest first.
type Requests []azuresim.Request

// Requests are the manager's calls to the world's subscription. The method may be "PUT|DELETE", and the
// path is a regular expression for the end of the path, or of the path and query. Empty matches all.
func (w *World) Requests(method, path string) Requests {
	w.T.Helper()
	return w.requests(url.Values{"caller": {"manager"}, "method": {method}, "path": {w.scoped(path)}})
}

// Writes are the Requests that change something.
func (w *World) Writes(method, path string) Requests {
	w.T.Helper()
	return w.requests(url.Values{"caller": {"manager"}, "method": {method}, "path": {w.scoped(path)}, "writes": {"true"}})
}

// Mark is the sequence number of the latest call, for After.
func (w *World) Mark() int {
	w.T.Helper()
	if last := w.requests(url.Values{"last": {"1"}}); len(last) > 0 {
		return last[0].Sequence
	}
	return 0
}

func (w *World) requests(query url.Values) Requests {
	w.T.Helper()
	var requests Requests
	require.NoError(w.T, json.Unmarshal(w.Sim(http.MethodGet, "/sim/requests?"+query.Encode(), ""), &requests))
	return requests
}

// After keeps the calls made after a Mark.
func (r Requests) After(mark int) Requests {
	return slices.DeleteFunc(slices.Clone(r), func(request azuresim.Request) bool { return request.Sequence <= mark })
}

// Accepted keeps the calls that Azure did not refuse.
func (r Requests) Accepted() Requests {
	return slices.DeleteFunc(slices.Clone(r), func(request azuresim.Request) bool { return request.Status >= http.StatusBadRequest })
}

// Lines writes each call as "METHOD url status code".
func (r Requests) Lines() []string {
	var lines []string
	for _, request := range r {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s %d %s", request.Method, request.URL, request.Status, request.Code)))
	}
	return lines
}

// Fault adds a fault, with its path limited to the world's subscription, and returns what clears it.
func (w *World) Fault(fault azuresim.Fault) (lift func()) {
	w.T.Helper()
	fault.ID, fault.Path = w.Subscription+"/"+string(uuid.NewUUID()), w.scoped(fault.Path)
	SimPost(w, "/sim/faults", fault)
	return func() { w.clearFault(fault.ID) }
}

// ClearFaults clears all of the world's faults.
func (w *World) ClearFaults() {
	w.T.Helper()
	var faults []azuresim.Fault
	require.NoError(w.T, json.Unmarshal(w.Sim(http.MethodGet, "/sim/faults", ""), &faults))
	for _, fault := range faults {
		if strings.HasPrefix(fault.ID, w.Subscription) {
			w.clearFault(fault.ID)
		}
	}
}

func (w *World) clearFault(id string) {
	w.Sim(http.MethodDelete, "/sim/faults?"+url.Values{"id": {id}}.Encode(), "")
}

// Behave replaces the switches of the world's subscription.
func (w *World) Behave(behaviour azuresim.Behaviour) {
	w.T.Helper()
	SimPost(w, "/sim/behaviour?subscription="+w.Subscription, behaviour)
}
