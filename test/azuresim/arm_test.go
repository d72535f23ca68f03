package azuresim

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestResourceGroups(t *testing.T) {
	w := newComputeWorld(t)
	require.Equal(t, groupID, w.get(strings.ToUpper(groupID)+"?api-version=1").text("id"))
	w.put(groupID, `{"location": "West Europe", "tags": {"a": "1"}}`)
	require.Equal(t, document{"b": "2"}, w.do(http.MethodPatch, groupID, `{"tags": {"b": "2"}}`).body.object("tags"))
	w.do(http.MethodPatch, groupID+"/providers/Microsoft.Resources/tags/default", `{"operation": "Merge", "properties": {"tags": {"c": "3"}}}`)
	require.Equal(t, document{"b": "2", "c": "3"}, w.get(groupID).object("tags"))
	w.refused("409 InvalidResourceGroupLocation", http.MethodPut, groupID, `{"location": "eastus"}`)
	w.refused("400 LocationNotAvailableForResourceGroup", http.MethodPut, groupID+"2", `{"location": "atlantis"}`)
	w.refused("400 InvalidTagNameCharacters", http.MethodPatch, groupID, `{"tags": {"a/b": "1"}}`)
	w.refused("400 InvalidRequestContent", http.MethodPut, groupID, `{"location"`)
	w.refused("400 MissingApiVersionParameter", http.MethodGet, w.URL+groupID, "")
	w.refused("404 ResourceNotFound", http.MethodGet, vmID, "")
	require.Equal(t, http.StatusNoContent, w.do(http.MethodDelete, vmID, "").status)

	w.put(vmID, vmWith(`{}`))
	w.put(clusterID, newCluster(`{}`))
	release := w.fault(Fault{Method: "DELETE", Effect: Hold})
	deletion := w.do(http.MethodDelete, groupID, "")
	require.Empty(t, deletion.header.Get("Azure-AsyncOperation"))
	require.Equal(t, http.StatusAccepted, w.send(http.MethodGet, deletion.header.Get("Location"), "").status)
	w.refused("409 ResourceGroupBeingDeleted", http.MethodPut, setID, alignedSet)
	release()
	require.Equal(t, http.StatusOK, w.send(http.MethodGet, deletion.header.Get("Location"), "").status)
	require.Empty(t, w.ResourceIDs())
	require.Empty(t, w.guests.hosts())
	w.refused("404 ResourceGroupNotFound", http.MethodDelete, vmID, "")
	w.refused("404 ResourceGroupNotFound", http.MethodDelete, groupID, "")
}

func TestGroupWhoseSubnetIsUsedElsewhereStays(t *testing.T) {
	w := newNetworkWorld(t, Options{})
	w.put(groupID+"2", inRegion)
	w.put(groupID+"2/providers/"+typeNIC+"/nic", nicWith(""))
	w.refused("409 ResourceGroupDeletionBlocked", http.MethodGet, w.do(http.MethodDelete, groupID, "").header.Get("Location"), "")
	require.Equal(t, "Succeeded", w.get(groupID).text(statePath))
}

func TestProvidersAreRegistered(t *testing.T) {
	w := newWorld(t, Options{})
	provider := subscriptionID + "/providers/Microsoft.Compute"
	w.do(http.MethodPost, provider+"/register", "")
	require.Equal(t, "Registered", w.get(provider).text("registrationState"))
}

func TestLocks(t *testing.T) {
	w := newAKSWorld(t)
	const lock = "/providers/Microsoft.Authorization/locks/keep"
	w.put(clusterID+lock, `{"properties": {"level": "CanNotDelete"}}`)
	w.put(workersID, basePool)
	for _, id := range []string{groupID, clusterID, workersID} {
		require.True(t, w.refused("409 ScopeLocked", http.MethodDelete, id, "").body.has("error"))
	}
	w.do(http.MethodDelete, clusterID+lock, "")
	w.do(http.MethodDelete, workersID, "")

	w.put(groupID+lock, `{"properties": {"level": "ReadOnly"}}`)
	w.refused("409 ScopeLocked", http.MethodPut, setID, alignedSet)
	w.refused("409 ScopeLocked", http.MethodPost, clusterID+"/listClusterAdminCredential", "")
}

// pages follows next links and returns the names on each page.
func (w *world) pages(link string) (pages [][]string) {
	w.t.Helper()
	for link != "" {
		page := w.get(link)
		pages, link = append(pages, namesIn(page.objects("value"))), page.text("nextLink")
	}
	return pages
}

func TestLists(t *testing.T) {
	w := newWorld(t, Options{PageSize: 2})
	for i := range 3 {
		w.put(fmt.Sprint(setID, i), merged(alignedSet, fmt.Sprintf(`{"tags": {"n": "it's %d"}}`, i)))
	}
	everywhere := subscriptionID + "/providers/" + typeAvailabilitySet
	for _, list := range []string{everywhere, groupID + "/providers/" + typeAvailabilitySet, groupID + "/resources", subscriptionID + "/resources"} {
		require.Equal(t, [][]string{{"set0", "set1"}, {"set2"}}, w.pages(list), list)
	}
	require.Equal(t, "it's 0", w.get(groupID + "/resources").objects("value")[0].text("tags.n"))
	require.Equal(t, [][]string{{"set1"}}, w.pages(subscriptionID+"/resources?$filter=tagName+eq+'n'+and+tagValue+eq+'it''s+1'"))
	require.Equal(t, [][]string{{"rg"}}, w.pages(subscriptionID+"/resourcegroups"))
	require.Equal(t, [][]string{{}}, w.pages("/subscriptions/other/providers/"+typeAvailabilitySet))

	w.behave(Behaviour{EmptyFirstPage: true, PageSize: 3})
	require.Equal(t, [][]string{{}, {"set0", "set1", "set2"}}, w.pages(everywhere))
	w.behave(Behaviour{ListLagMilliseconds: int(time.Hour.Milliseconds())})
	require.Equal(t, [][]string{{}, {}}, w.pages(everywhere))
	require.Equal(t, "set0", w.get(setID+"0").text("name"))
}

func TestRateLimits(t *testing.T) {
	w := newWorld(t, Options{RateLimits: true})
	created := w.put(setID, alignedSet)
	require.Equal(t, "199", created.header.Get("x-ms-ratelimit-remaining-subscription-writes"))
	require.Equal(t, "Microsoft.Compute/PutVMSubscriptionMaximum;1499", created.header.Get("x-ms-ratelimit-remaining-resource"))

	for _, limit := range []struct {
		id, body, code string
		size           int
	}{{setID, alignedSet, "OperationNotAllowed", 12}, {clusterID, newCluster(`{}`), "Throttled", 20}} {
		sent, last := 0, answer{}
		for ; last.status != http.StatusTooManyRequests && sent < 100; sent++ {
			last = w.send(http.MethodPut, limit.id, limit.body)
		}
		require.InDelta(t, limit.size+2, sent, 1, "a slow machine earns a token or two")
		require.Equal(t, limit.code, last.code())
		require.NotEmpty(t, last.header.Get("Retry-After"))
	}
	status, _, err := w.Admin(t.Context(), http.MethodPut, setID, alignedSet)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, status)
}

func TestRetryAfterIsAzuresAtRealSpeed(t *testing.T) {
	w := newWorld(t, Options{OperationTime: time.Minute})
	require.Equal(t, "3", w.send(http.MethodPut, vnetID, baseVNet).header.Get("Retry-After"))
	require.Equal(t, "10", w.send(http.MethodDelete, vnetID, "").header.Get("Retry-After"))
	require.Equal(t, "15", w.send(http.MethodDelete, groupID, "").header.Get("Retry-After"))
}
