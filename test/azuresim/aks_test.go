package azuresim

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const baseCluster = `{"location": "West Europe", "identity": {"type": "SystemAssigned"}, "properties": {"dnsPrefix": "aks"}}`

var clusterID = idOf(typeCluster, "aks")

func clusterWith(properties string) string {
	return merged(baseCluster, `{"properties": {`+properties+`}}`)
}

func newCluster(overlay string) string {
	return merged(clusterWith(`"kubernetesVersion": "1.33.2",
		"agentPoolProfiles": [{"name": "system", "mode": "System", "count": 1, "vmSize": "Standard_D2s_v3"}]`), overlay)
}

func newAKSWorld(t *testing.T) *world {
	t.Helper()
	w := newWorld(t, Options{})
	w.put(clusterID, newCluster(`{}`))
	return w
}

func TestClusterLife(t *testing.T) {
	w := newWorld(t, Options{})
	created := w.put(clusterID, newCluster(`{"tags": {"team": "a"}, "properties": {"oidcIssuerProfile": {"enabled": true}}}`))
	require.Equal(t, http.StatusCreated, created.status)
	require.Equal(t, "Creating", created.body.text(statePath))
	require.Empty(t, created.header.Get("Retry-After"))
	require.Equal(t, "Succeeded", w.outcome(created).text("status"))

	cluster := w.get(clusterID)
	require.Contains(t, cluster.text("id"), "/resourcegroups/rg/")
	require.Equal(t, "MC_rg_aks_westeurope", cluster.text(nodeGroupPath))
	require.Equal(t, "overlay", cluster.text(networkPath+"networkPluginMode"))
	require.NotEmpty(t, cluster.text("properties.oidcIssuerProfile.issuerURL"))
	require.NotEmpty(t, cluster.text(kubeletPath+".objectId"))
	require.Equal(t, "Succeeded", cluster.objects(profilesPath)[0].text("provisioningState"))
	require.True(t, w.holds(subscriptionID+"/resourceGroups/MC_rg_aks_westeurope"))
	require.Equal(t, "1.33.2", w.guests.hosts()[0].Version)

	w.put(clusterID, baseCluster)
	updated := w.get(clusterID)
	require.Equal(t, "a", updated.text("tags.team"))
	require.Equal(t, cluster.text("identity.principalId"), updated.text("identity.principalId"))
	require.NotEqual(t, cluster.objects(profilesPath)[0].text("eTag"), updated.objects(profilesPath)[0].text("eTag"))
	w.refused("412 PreconditionFailed", http.MethodPut, clusterID, baseCluster, "If-Match", cluster.text("eTag"))

	deleted := w.do(http.MethodDelete, clusterID, "")
	require.Equal(t, http.StatusNoContent, w.send(http.MethodGet, deleted.header.Get("Location"), "").status)
	require.Equal(t, []string{groupID}, w.ResourceIDs())
	require.Empty(t, w.guests.hosts())
	require.Empty(t, w.guests.clusters)
	require.Empty(t, w.guests.drained)
}

func TestClusterRefusals(t *testing.T) {
	w := newWorld(t, Options{})
	for properties, want := range map[string]string{
		`"agentPoolProfiles": []`:                                "400 InvalidParameter",
		`"agentPoolProfiles": [{"name": "a", "mode": "User"}]`:   "400 MustDefineAtLeastOneSystemPool",
		`"agentPoolProfiles": [{"name": "A", "mode": "System"}]`: "400 InvalidParameter",
		`"kubernetesVersion": "v1.33.2"`:                         "400 AgentPoolK8sVersionNotSupported",
		`"dnsPrefix": "a.b"`:                                     "400 InvalidParameter",
		`"nodeResourceGroup": "rg"`:                              "400 NodeResourceGroupAlreadyExists",
		`"nodeResourceGroup": "` + strings.Repeat("n", 81) + `"`: "400 InvalidParameter",
		`"disableLocalAccounts": true`:                           "400 BadRequest",
		`"networkProfile": {"serviceCidr": "172.16.0.0/16"}`:     "400 DnsServiceIpOutOfServiceCidr",
	} {
		w.refused(want, http.MethodPut, clusterID, newCluster(`{"properties": {`+properties+`}}`))
	}
	require.Equal(t, []string{groupID}, w.ResourceIDs())

	w.put(clusterID, newCluster(`{"properties": {"oidcIssuerProfile": {"enabled": true}}}`))
	w.put(workersID, basePool)
	for properties, want := range map[string]string{
		`"dnsPrefix": "other"`:                                   "400 PropertyChangeNotAllowed",
		`"oidcIssuerProfile": {"enabled": false}`:                "400 OIDCIssuerFeatureCannotBeDisabled",
		`"kubernetesVersion": "1.33.1"`:                          "400 OperationNotAllowed",
		`"kubernetesVersion": "1.35.0"`:                          "400 OperationNotAllowed",
		`"agentPoolProfiles": [{"name": "new", "mode": "User"}]`: "400 BadRequest",
		`"agentPoolProfiles": [{"name": "system", "mode": "System", "orchestratorVersion": "1.33.2"}, {"name": "workers", "mode": "User"}]`: "400 NotAllAgentPoolOrchestratorVersionSpecifiedAndUnchanged",
	} {
		flat := w.refused(want, http.MethodPut, clusterID, clusterWith(properties))
		require.False(t, flat.body.has("error"))
	}
}

func TestOmittedClusterMembers(t *testing.T) {
	w := newAKSWorld(t)
	const channel, stable = "properties.autoUpgradeProfile.upgradeChannel", `"autoUpgradeProfile": {"upgradeChannel": "stable"}`
	w.put(clusterID, clusterWith(stable))
	require.Equal(t, "stable", w.put(clusterID, baseCluster).body.text(channel))
	require.Empty(t, w.put(clusterID, `{"location": "westeurope", "properties": {"autoUpgradeProfile": null}}`).body.text(channel))

	w.put(clusterID, clusterWith(stable))
	w.behave(Behaviour{ResetOmittedFields: true})
	require.Empty(t, w.put(clusterID, baseCluster).body.text(channel))

	before := w.get(clusterID)
	w.put(clusterID, merged(`{}`, string(w.send(http.MethodGet, clusterID, "").raw)))
	require.Equal(t, before.object("properties.networkProfile"), w.get(clusterID).object("properties.networkProfile"))
}

func TestVersions(t *testing.T) {
	w := newAKSWorld(t)
	current := func(id, member string) string { return w.get(id).text("properties.current" + member + "Version") }
	w.put(workersID, basePool)
	w.refused("400 NodePoolMcVersionIncompatible", http.MethodPut, workersID, poolWith(`"orchestratorVersion": "1.33.3"`))
	w.refused("400 AgentPoolUpgradeVersionNotAllowed", http.MethodPut, workersID, poolWith(`"orchestratorVersion": "1.33.1"`))

	w.put(clusterID, clusterWith(`"kubernetesVersion": "1.33"`))
	require.Equal(t, "1.33.2", current(clusterID, "Kubernetes"), "an alias of the same minor upgrades nothing")
	upgrade := w.put(clusterID, clusterWith(`"kubernetesVersion": "1.34"`))
	require.Equal(t, "Upgrading", upgrade.body.text(statePath))
	require.Equal(t, "1.34", upgrade.body.text(versionPath))
	require.Equal(t, "1.34.3", w.guests.clusters[key(clusterID)].Version)
	require.Equal(t, "1.33.2", current(workersID, "Orchestrator"))
	require.Len(t, w.get(clusterID+"/upgradeProfiles/default").objects("properties.controlPlaneProfile.upgrades"), 2)
	require.Len(t, w.get(subscriptionID+"/providers/Microsoft.ContainerService/locations/westeurope/kubernetesVersions").objects("values"), 7)

	names := w.machines(workersID)
	w.put(workersID, poolWith(`"orchestratorVersion": "1.34.2"`))
	require.Equal(t, names, w.machines(workersID), "nodes are reimaged in place, and the surge node goes")
	require.Subset(t, w.guests.drained, names)
	require.Equal(t, "1.34.2", w.guests.hosts()[2].Version)
}

func TestAutoUpgradeShowsSurgeNodes(t *testing.T) {
	w := newAKSWorld(t)
	w.do(http.MethodPost, "/sim/actions", fmt.Sprintf(`{"action": "auto-upgrade", "id": %q, "version": "1.34.2", "hold": "surge"}`, clusterID))
	require.Equal(t, 2, w.get(systemID).number(countPath))
	require.Len(t, w.guests.hosts(), 2)
	w.refused("409 OperationNotAllowed", http.MethodPut, workersID, basePool)

	w.do(http.MethodDelete, "/sim/faults?id=surge", "")
	require.Equal(t, 1, w.get(systemID).number(countPath))
	require.Equal(t, "1.34.2", w.get(clusterID).text(versionPath))
	require.Equal(t, "1.34.2", w.guests.hosts()[0].Version)
}

func TestStopAndStart(t *testing.T) {
	w := newAKSWorld(t)
	w.do(http.MethodPost, clusterID+"/stop", "")
	stopped := w.get(clusterID)
	require.Equal(t, "Succeeded Stopped", stopped.text(statePath)+" "+stopped.text(powerPath))
	require.Zero(t, w.get(systemID).number(countPath))
	require.Empty(t, w.guests.hosts())
	require.Empty(t, w.guests.clusters)
	w.refused("400 OperationNotAllowed", http.MethodPut, clusterID, baseCluster)
	w.behave(Behaviour{AKSRefusalsConflict: true, StoppedPoolsKeepCount: true})
	w.refused("409 OperationNotAllowed", http.MethodPut, workersID, basePool)
	require.Equal(t, 1, w.get(systemID).number(countPath))

	w.do(http.MethodPost, clusterID+"/start", "")
	require.Equal(t, "Running", w.get(systemID).text(powerPath))
	require.Len(t, w.guests.hosts(), 1)
}

func TestFailedClusterRecoversByTheSamePUT(t *testing.T) {
	w := newWorld(t, Options{})
	w.fault(Fault{Method: "PUT", Effect: FailOperation, Times: 1, Code: "RequestDisallowedByPolicy"})
	require.Equal(t, "RequestDisallowedByPolicy", w.outcome(w.put(clusterID, newCluster(`{}`))).text("error.code"))
	require.Equal(t, "Failed", w.get(systemID).text(statePath))
	w.refused("400 ControlPlaneNotFound", http.MethodPost, clusterID+"/listClusterAdminCredential", "")

	w.put(clusterID, baseCluster)
	require.Equal(t, "Succeeded", w.get(systemID).text(statePath))
	require.Len(t, w.guests.hosts(), 1)
}

func TestCredentials(t *testing.T) {
	w := newAKSWorld(t)
	user := func(role string) document {
		encoded := w.do(http.MethodPost, clusterID+"/listCluster"+role+"Credential", "").body.objects("kubeconfigs")[0].text("value")
		kubeconfig, err := base64.StdEncoding.DecodeString(encoded)
		require.NoError(t, err)
		return literal(string(kubeconfig)).objects("users")[0].object("user")
	}
	require.NotEmpty(t, user("Admin").text("client-key-data"))
	require.Equal(t, user("Admin"), user("User"))

	w.put(clusterID, clusterWith(`"aadProfile": {"managed": true}, "disableLocalAccounts": true`))
	w.refused("400 BadRequest", http.MethodPost, clusterID+"/listClusterAdminCredential", "")
	require.Equal(t, "kubelogin", user("User").text("exec.command"))
	accepts := w.guests.clusters[key(clusterID)].AcceptsToken
	_, accepted := accepts(w.token)
	require.False(t, accepted)
	_, accepted = accepts(w.requestToken(audienceAKS, url.Values{"client_secret": {"secret"}}).body.text("access_token"))
	require.True(t, accepted)
}

func TestMaintenanceConfigurations(t *testing.T) {
	w := newAKSWorld(t)
	const window = `{"properties": {"maintenanceWindow": {"startTime": "01:00", "durationHours": %d, "schedule": {"daily": {"intervalDays": 1}}}}}`
	list := clusterID + "/maintenanceConfigurations"
	w.refused("400 InvalidParameter", http.MethodPut, list+"/mine", fmt.Sprintf(window, 4))
	w.refused("400 InvalidParameter", http.MethodPut, list+"/default", fmt.Sprintf(window, 3))
	w.put(list+"/default", fmt.Sprintf(window, 4))
	require.Equal(t, "+00:00", w.get(list).objects("value")[0].text("properties.maintenanceWindow.utcOffset"))
	w.do(http.MethodDelete, list+"/default", "")
	require.Empty(t, w.get(list).objects("value"))
}
