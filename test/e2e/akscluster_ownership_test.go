//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/harness"
)

// waitAKSManifestGone also waits for the templates, which garbage collection would take from the next apply.
func waitAKSManifestGone(w *harness.World) {
	w.T.Helper()
	w.WaitNoObjects()
	w.Until("the templates to be gone", func() bool { return len(harness.List[infrav1.AKSMachineTemplateList](w).Items) == 0 })
}

func TestAKSClusterOrphanedAndLost(t *testing.T) {
	w := newWorld(t, "aks-orphan")
	manifest := w.Generate("aks", 1).
		Edit("CapstanCluster", "", "spec: {tags: {site: x}, deletion: {azureResources: Orphan}}").
		Edit(aksControlPlane, "", `
spec:
  tier: Standard
  addons: [{name: azurepolicy}]
  patch: {properties: {workloadAutoScalerProfile: {keda: {enabled: true}}}}
  maintenanceWindows: [{for: ClusterUpgrades, frequency: Monthly, weekOfMonth: Last, dayOfWeek: Friday, startTime: "02:00", durationHours: 4}]`)
	up := func(w *harness.World) {
		w.Apply(manifest)
		w.WaitReady(aksControlPlane, "")
		w.WaitReady("AKSMachinePool", "-system")
		w.WaitReady("AKSMachinePool", "-workers")
	}
	up(w)

	step(t, w, "a prune and a new apply write nothing and evict nothing", func(t *testing.T, w *harness.World) {
		app := w.App("web", 2, 0, corev1.PodSpec{})
		pods, resources, mark := app.PodNames(), w.Resources(), w.Mark()
		w.HoldRestarts(func() {
			w.Kubectl(manifest.YAML(), "delete", "--wait=false", "--ignore-not-found", "-f", "-")
			w.WaitEvent("Orphaned AKSControlPlane", "/managedClusters/"+w.Name)
		})
		waitAKSManifestGone(w)

		up(w)
		w.WaitMachines("-workers", 1)
		requireKubeconfigWorks(w)
		assert.Empty(t, w.Writes("", "").After(mark).Lines())
		assert.Equal(t, resources, w.Resources())
		assert.ElementsMatch(t, pods, app.PodNames())
	})

	step(t, w, "another Cluster that names it gets a conflict and deletes nothing", func(t *testing.T, w *harness.World) {
		mark := w.Mark()
		// An untagged group may be shared, so the conflict is over the managed cluster itself.
		w.ARM(http.MethodPatch, w.GroupID(), `{"tags": {}}`)
		other := w.Named(w.Name + "-b")
		other.Apply(aksSystemOnly(other, "AZURE_RESOURCE_GROUP="+w.Name).
			Edit(aksControlPlane, "", fmt.Sprintf("spec: {managedClusterName: %s, adoption: Confirmed}", w.Name)))
		other.WaitCondition(aksControlPlane, "", "Ready", "False Conflict", "belongs to Cluster "+w.Namespace+"/"+w.Name)
		assert.False(t, other.Exists("Secret", "-kubeconfig"))
		other.Delete("Cluster", "")
		other.WaitGone("Cluster", "")
		assert.Empty(t, w.Writes("", "/managedClusters/").After(mark).Lines())
	})

	step(t, w, "a vanished cluster is reported and not rebuilt, even once status is lost", func(t *testing.T, w *harness.World) {
		mark := w.Mark()
		w.ARM(http.MethodDelete, w.ManagedClusterID(), "")
		w.WaitCondition(aksControlPlane, "", "Ready", "False ManagedClusterGone", "not made again")

		// This is what clusterctl move does to an object: it arrives paused, with no status.
		w.Patch("Cluster", "", "spec: {paused: true}")
		w.WaitCondition(aksControlPlane, "", "Paused", "True")
		require.NoError(t, w.Client.Status().Patch(w.Ctx, w.Ref(aksControlPlane, ""), client.RawPatch(types.MergePatchType, []byte(`{"status": null}`))))
		w.Patch("Cluster", "", "spec: {paused: false}")
		w.WaitCondition(aksControlPlane, "", "Ready", "False ManagedClusterGone", "not made again")
		w.WaitCondition(aksControlPlane, "", "Available", "False ManagedClusterGone")

		w.Patch("CapstanCluster", "", "spec: {deletion: null}")
		w.Delete("Cluster", "")
		w.WaitNoObjects()
		assert.Empty(t, w.Writes("", "/managedClusters/").After(mark).Lines())
	})
}

func TestAKSClusterWhoseTagsAreReplaced(t *testing.T) {
	w := newWorld(t, "aks-retag")
	location, address := fmt.Sprintf(`"location": %q`, w.Env["AZURE_LOCATION"]), w.ID("Microsoft.Network/publicIPAddresses", "static")
	w.ARM(http.MethodPut, w.GroupID(), "{"+location+"}")
	w.ARM(http.MethodPut, address, "{"+location+`, "sku": {"name": "Standard"}, "properties": {"publicIPAllocationMethod": "Static"}}`)
	w.Apply(aksSystemOnly(w).Edit(aksControlPlane, "",
		`spec: {patch: {properties: {networkProfile: {loadBalancerProfile: {outboundIPs: {publicIPs: [{id: "`+address+`"}]}}}}}}`))
	w.WaitReady(aksControlPlane, "")
	w.WaitReady("AKSMachinePool", "-system")
	ownerTag := w.Namespace + "/" + w.Name
	require.Equal(t, ownerTag, w.Field(address, "tags", "capstan-cluster"), "AKS copies its tags to the address")

	step(t, w, "its deletion waits and says how to go on", func(t *testing.T, w *harness.World) {
		w.ARM(http.MethodPatch, w.ManagedClusterID(), `{"tags": {"owner": "finance"}}`)
		w.Delete("Cluster", "")
		w.WaitCondition(aksControlPlane, "", "Deleting", "True OwnerTagLost", "capstan-cluster="+ownerTag, "Orphan")
		assert.Empty(t, w.Writes(http.MethodDelete, "").Lines())
	})
	step(t, w, "with the tag back it is deleted, and the user's address stays", func(t *testing.T, w *harness.World) {
		w.ARM(http.MethodPatch, w.ManagedClusterID(), `{"tags": {`+w.MarkTag()+`}}`)
		w.WaitNoObjects()
		assert.Empty(t, w.ResourcesMatching("/managedClusters/"))
		assert.Len(t, w.ResourcesMatching("/publicIPAddresses/static$"), 1)
	})
}

// shortLivedIdentity makes a CapstanIdentity named after the world, whose tokens last for the given time.
func shortLivedIdentity(t *testing.T, w *harness.World, life time.Duration) *infrav1.CapstanIdentity {
	t.Helper()
	identity := &infrav1.CapstanIdentity{}
	require.NoError(t, w.Client.Get(w.Ctx, client.ObjectKey{Name: w.Env["CAPSTAN_IDENTITY"]}, identity))
	identity.ObjectMeta, identity.Status = metav1.ObjectMeta{Name: w.Name}, infrav1.CapstanIdentityStatus{}
	identity.Spec.ClientID, identity.Spec.AllowAdoption = infrav1.GUID(uuid.NewUUID()), false
	harness.SimPost(w, "/sim/principals", azuresim.Principal{
		TenantID: string(identity.Spec.TenantID), ClientID: string(identity.Spec.ClientID),
		Secret: w.Env["AZURE_CLIENT_SECRET"], TokenSeconds: int(life.Seconds()),
	})
	require.NoError(t, w.Client.Create(w.Ctx, identity))
	t.Cleanup(func() { _ = w.Client.Delete(w.Ctx, identity) })
	return identity
}

func TestAKSClusterAdoption(t *testing.T) {
	w := newWorld(t, "aks-adopt")
	identity := shortLivedIdentity(t, w, 40*time.Second)
	manifest := aksSystemOnly(w, "CAPSTAN_IDENTITY="+identity.Name).Edit(aksControlPlane, "", "spec: {adoption: Observe}")
	location := fmt.Sprintf(`"location": %q`, w.Env["AZURE_LOCATION"])
	w.ARM(http.MethodPut, w.GroupID(), "{"+location+"}")

	step(t, w, "adoption never creates a cluster", func(_ *testing.T, w *harness.World) {
		w.Apply(manifest)
		w.WaitCondition(aksControlPlane, "", "Ready", "False NothingToAdopt")
	})

	step(t, w, "it needs the opt-in and the identity's leave", func(t *testing.T, w *harness.World) {
		w.ARM(http.MethodPut, w.ManagedClusterID(), `{`+location+`, "identity": {"type": "SystemAssigned"}, "tags": {"owner": "terraform"},
			"sku": {"name": "Base", "tier": "Standard"},
			"properties": {"dnsPrefix": "old", "kubernetesVersion": "`+strings.TrimPrefix(w.Env["KUBERNETES_VERSION"], "v")+`", "agentPoolProfiles": [
				{"name": "system", "mode": "System", "count": 1, "vmSize": "Standard_D4s_v5"},
				{"name": "legacy", "mode": "User", "count": 0, "vmSize": "Standard_D2s_v5"}]}}`)
		w.WaitCondition(aksControlPlane, "", "Ready", "False AdoptionNotAllowed")
		require.NoError(t, w.Client.Patch(w.Ctx, identity, client.RawPatch(types.MergePatchType, []byte(`{"spec": {"allowAdoption": true}}`))))
		w.WaitCondition(aksControlPlane, "", "Ready", "False AwaitingConfirmation", "would change no setting", "could not rebuild")
		w.Until("what the manifests lack", func() bool {
			return assert.ObjectsAreEqual(infrav1.AKSUndeclared{AgentPools: []string{"legacy"}, Settings: []string{"dnsPrefix", "sku.tier", "tags.owner"}},
				harness.Get[infrav1.AKSControlPlane](w, "").Status.Undeclared)
		})
		w.Patch(aksControlPlane, "", "spec: {adoption: null}")
		w.WaitCondition(aksControlPlane, "", "Ready", "False Conflict", "spec.adoption: Observe")
	})

	step(t, w, "observing reports differences and writes nothing, not even on deletion", func(t *testing.T, w *harness.World) {
		w.Patch(aksControlPlane, "", "spec: {adoption: Observe, tier: Premium, autoUpgrade: {channel: patch}}")
		w.WaitCondition(aksControlPlane, "", "Ready", "False AwaitingConfirmation", `sku.tier: "Standard" -> "Premium"`, "upgradeChannel")
		assert.Len(t, harness.Get[infrav1.AKSControlPlane](w, "").Status.Differences, 2)
		w.Scale("MachinePool", "-system", 2)
		w.WaitCondition("AKSMachinePool", "-system", "Ready", "False AwaitingConfirmation", "count")

		w.Delete("Cluster", "")
		waitAKSManifestGone(w)
		assert.Empty(t, w.Writes("", "").Lines())
	})

	step(t, w, "confirming applies the manifest and keeps the rest", func(t *testing.T, w *harness.World) {
		w.Apply(manifest.Edit(aksControlPlane, "", "spec: {tier: Premium}"))
		w.WaitCondition(aksControlPlane, "", "Ready", "False AwaitingConfirmation", "sku.tier")
		w.Patch(aksControlPlane, "", "spec: {adoption: Confirmed, tier: null, autoUpgrade: {channel: patch}}")
		w.WaitReady(aksControlPlane, "")
		w.WaitReady("AKSMachinePool", "-system")

		id, mark := w.ManagedClusterID(), w.Namespace+"/"+w.Name
		assert.Equal(t, mark, w.Field(id, "tags", "capstan-cluster"))
		assert.Equal(t, mark, w.Field(w.AgentPoolID("system"), "properties", "tags", "capstan-cluster"))
		assert.Equal(t, "patch", w.Field(id, "properties", "autoUpgradeProfile", "upgradeChannel"))
		assert.Equal(t, "terraform", w.Field(id, "tags", "owner"))
		assert.Equal(t, "Standard", w.Field(id, "sku", "tier"))
		assert.Len(t, w.ResourcesMatching("/agentPools/[^/]+$"), 2)
		assert.Empty(t, w.Writes("", "/agentPools/legacy").Lines())
	})

	step(t, w, "with local accounts off the kubeconfig has a token that is renewed in time", func(t *testing.T, w *harness.World) {
		w.Patch(aksControlPlane, "", "spec: {adoption: null, entraID: {azureRBAC: true, disableLocalAccounts: true}}")
		w.WaitCondition(aksControlPlane, "", "KubeconfigReady", "True", "Entra token")
		w.WaitReady(aksControlPlane, "")
		credential := func(moment string) string {
			return harness.Get[corev1.Secret](w, "-kubeconfig").Annotations["capstan.cluster.x-k8s.io/credential-"+moment]
		}
		// Renewal must not depend on Resource Manager.
		lift := w.Fault(azuresim.Fault{Path: "/managedClusters", Effect: azuresim.Reject})
		w.Until("a token that was issued before the last one expired", func() bool {
			expired := credential("expires")
			w.Until("a new token", func() bool { return credential("expires") != expired })
			return credential("issued") < expired
		})
		lift()

		kubeconfig := requireKubeconfigWorks(w)
		assert.NotContains(t, kubeconfig, "client-certificate-data")
		_, token, found := strings.Cut(kubeconfig, "token: ")
		require.True(t, found)
		status, err := json.Marshal(harness.Get[infrav1.AKSControlPlane](w, ""))
		require.NoError(t, err)
		leaked := strings.Contains(w.ManagerLog()+string(status)+strings.Join(w.Events(), ""), strings.TrimSpace(token))
		assert.False(t, leaked, "the token is in a log, a status or an Event")
	})

	step(t, w, "once confirmed it is deleted with its Cluster, and the group stays", func(t *testing.T, w *harness.World) {
		w.Delete("Cluster", "")
		w.WaitNoObjects()
		assert.Len(t, w.Resources(), 1)
	})
}
